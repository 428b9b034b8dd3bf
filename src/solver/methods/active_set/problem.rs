//! The two forms in which a least-squares problem reaches the active set.

use crate::linalg::{Matrix, dot, dots, indices_where, norm, subtract_combination};
use crate::solver::certificate::{Certificate, Evidence, certify};
use crate::solver::loss::Squared;
use crate::solver::penalty::ElasticNet;
use crate::solver::{Loss, Solution, Status, Strength};

/// Round-off may move the objective by this share before a fit is redone on a QR factor.
const MOST_ROUND_OFF: f64 = 1e-7;

/// What every form knows of its columns.
pub struct Summary {
    /// `Xᵀy`.
    pub correlations: Vec<f64>,
    /// Column lengths. A column of length 0 takes no part.
    pub norms: Vec<f64>,
    pub target_norm: f64,
    /// No more columns than this can be independent.
    pub max_rank: usize,
}

impl Summary {
    /// The round-off in a gradient entry, per unit of its column's length, when the residual
    /// comes from subtracting these terms from the target.
    pub fn noise(&self, columns: &[usize], coefs: &[f64]) -> f64 {
        let terms: f64 = columns.iter().zip(coefs).map(|(&j, b)| self.norms[j] * b.abs()).sum();
        4.0 * f64::EPSILON * (self.target_norm + terms)
    }

    /// By a column's length, how far its KKT condition may be off for a certificate to meet `tol`.
    pub fn slack(
        &self,
        columns: &[usize],
        coefs: &[f64],
        at: Strength,
        tol: f64,
    ) -> impl Fn(f64) -> f64 + use<> {
        let (Strength { l1, l2 }, size) = (at, coefs.iter().map(|b| b.abs()).sum::<f64>());
        let explained: f64 = columns.iter().zip(coefs).map(|(&j, b)| self.correlations[j] * b).sum();
        let objective = 0.5 * (self.target_norm.powi(2) - explained + l1 * size);
        let residual = (2.0 * (objective - l1 * size) - l2 * dot(coefs, coefs)).max(0.0).sqrt();
        // A slip of δ adds about 2δ‖b‖₁ to the gap or, with a ridge part, δ²/2·l2 for each column.
        let without_ridge = (0.25 * tol * (objective / size).max(l1)).min(0.025 * tol.sqrt() * l1);
        let most = without_ridge.max((0.5 * tol * objective * l2 / self.norms.len() as f64).sqrt());
        move |length| (0.25 * tol * (residual * length).max(l1)).min(most)
    }

    /// `gradient` holds the columns' products with a dual point, whose squared distance from the residual is `apart`.
    pub fn certificate(
        &self,
        solution: &Solution,
        gradient: &[f64],
        squares: f64,
        apart: f64,
        noise: f64,
    ) -> Certificate {
        let loss = 0.5 * squares.max(0.0);
        let evidence = Evidence {
            unknowns: &self.occupied(),
            coefs: &solution.dense(self.norms.len()),
            gradient,
            lengths: &self.norms,
            factors: &[],
            loss,
            loss_gap: &|cut| Squared.gap(cut, loss, 0.0) + 0.5 * apart,
            residual_norm: (2.0 * loss).sqrt(),
            noise: 8.0 * noise,
        };
        certify(&ElasticNet, solution.strength, &evidence)
    }

    /// For a residual that came from subtracting the fit from the target, which may have cancelled.
    pub fn status(&self, solution: &Solution, gradient: &[f64], squares: f64, tol: f64) -> Status {
        let noise = self.noise(&solution.columns, &solution.coefs);
        let certificate = self.certificate(solution, gradient, squares, 0.0, noise);
        let round_off: f64 = solution.entries().map(|(j, b)| noise * self.norms[j] * b.abs()).sum();
        let is_trusted = round_off <= MOST_ROUND_OFF * certificate.objective;
        Status { converged: is_trusted && certificate.meets(tol), ..certificate.status(tol) }
    }

    /// The columns that take part.
    pub fn occupied(&self) -> Vec<usize> {
        indices_where(self.norms.len(), |j| self.norms[j] > 0.0)
    }
}

pub trait LeastSquares {
    fn summary(&self) -> &Summary;

    /// `X[:, left]ᵀ · X[:, right]`.
    fn cross(&self, left: &[usize], right: &[usize]) -> Matrix;

    /// Writes at least the `wanted` entries of `Xᵀ(y − Xb)`.
    fn gradient(&mut self, columns: &[usize], coefs: &[f64], wanted: &[usize], gradient: &mut [f64]);
}

/// A problem given by its cross-products.
pub struct Gram {
    pub products: Matrix,
    pub summary: Summary,
    dense_coefs: Vec<f64>,
}

impl Gram {
    /// `products` holds the lower triangle of `[X y]ᵀ[X y]`.
    pub fn new(mut products: Matrix, max_rank: usize) -> Self {
        products.mirror_lower();
        let width = products.cols() - 1;
        let length = |j: usize| products[(j, j)].max(0.0).sqrt();
        let summary = Summary {
            correlations: products.col(width)[..width].to_vec(),
            norms: (0..width).map(length).collect(),
            target_norm: length(width),
            max_rank,
        };
        Self { products, summary, dense_coefs: vec![0.0; width] }
    }
}

impl LeastSquares for Gram {
    fn summary(&self) -> &Summary {
        &self.summary
    }

    fn cross(&self, left: &[usize], right: &[usize]) -> Matrix {
        Matrix::from_fn(left.len(), right.len(), |i, j| self.products[(left[i], right[j])])
    }

    fn gradient(&mut self, columns: &[usize], coefs: &[f64], wanted: &[usize], gradient: &mut [f64]) {
        let (products, correlations) = (&self.products, &self.summary.correlations);
        if columns.len() <= wanted.len() {
            gradient.copy_from_slice(correlations);
            subtract_combination(gradient, |j| products.col(j), columns, coefs);
        } else {
            self.dense_coefs.fill(0.0);
            columns.iter().zip(coefs).for_each(|(&j, &b)| self.dense_coefs[j] = b);
            let found = |j: usize, fitted: f64| gradient[j] = correlations[j] - fitted;
            dots(|j| products.col(j), wanted, &self.dense_coefs, found);
        }
    }
}

/// A problem given by its columns, which can be exchanged as a working set changes.
pub struct Columns {
    pub x: Matrix,
    pub y: Vec<f64>,
    pub summary: Summary,
    /// As of the last gradient.
    pub residual: Vec<f64>,
}

impl Columns {
    /// `data` holds the columns of `X`, then `y`.
    pub fn new(mut data: Matrix, max_rank: usize) -> Self {
        let width = data.cols() - 1;
        let y = data.col(width).to_vec();
        data.set_cols(width);
        let summary = Summary {
            correlations: (0..width).map(|j| dot(data.col(j), &y)).collect(),
            norms: (0..width).map(|j| norm(data.col(j))).collect(),
            target_norm: norm(&y),
            max_rank,
        };
        Self { x: data, residual: y.clone(), y, summary }
    }

    /// Overwrites column `slot`, or adds it if it is one past the last.
    pub fn place(&mut self, slot: usize, fill: impl FnOnce(&mut [f64])) {
        if slot == self.x.cols() {
            self.x.set_cols(slot + 1);
            self.summary.correlations.push(0.0);
            self.summary.norms.push(0.0);
        }
        fill(self.x.col_mut(slot));
        self.summary.correlations[slot] = dot(self.x.col(slot), &self.y);
        self.summary.norms[slot] = norm(self.x.col(slot));
    }

    pub fn vacate(&mut self, slot: usize) {
        self.summary.norms[slot] = 0.0;
    }

    /// Of the solution whose residual it holds. A residual that `is_projected` has not cancelled.
    pub fn certify(&self, solution: &Solution, is_projected: bool, tol: f64) -> Status {
        let (summary, squares, mut gradient) =
            (&self.summary, dot(&self.residual, &self.residual), vec![0.0; self.x.cols()]);
        self.correlate_residual(&summary.occupied(), &mut gradient);
        if is_projected {
            let noise = summary.noise(&[], &[]);
            return summary.certificate(solution, &gradient, squares, 0.0, noise).status(tol);
        }
        summary.status(solution, &gradient, squares, tol)
    }

    pub fn correlate_residual(&self, wanted: &[usize], gradient: &mut [f64]) {
        dots(|j| self.x.col(j), wanted, &self.residual, |j, product| gradient[j] = product);
    }
}

impl LeastSquares for Columns {
    fn summary(&self) -> &Summary {
        &self.summary
    }

    fn cross(&self, left: &[usize], right: &[usize]) -> Matrix {
        self.x.cross(left, right)
    }

    fn gradient(&mut self, columns: &[usize], coefs: &[f64], wanted: &[usize], gradient: &mut [f64]) {
        self.residual.copy_from_slice(&self.y);
        subtract_combination(&mut self.residual, |j| self.x.col(j), columns, coefs);
        self.correlate_residual(wanted, gradient);
    }
}
