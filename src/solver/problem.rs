//! The two forms in which a least-squares problem reaches the path solvers.

use crate::linalg::{Matrix, dot, dots, norm, subtract_combination};

/// What every form knows of its columns.
pub(super) struct Outline {
    /// `Xᵀy`.
    pub correlations: Vec<f64>,
    /// Column lengths. A column of length 0 takes no part.
    pub norms: Vec<f64>,
    pub target_norm: f64,
    /// No more columns than this can be independent.
    pub max_rank: usize,
}

impl Outline {
    /// The round-off in a gradient entry, per unit of its column's length, when the residual
    /// comes from subtracting these terms from the target.
    pub fn noise(&self, columns: &[usize], coefs: &[f64]) -> f64 {
        let terms: f64 = columns.iter().zip(coefs).map(|(&j, b)| self.norms[j] * b.abs()).sum();
        4.0 * f64::EPSILON * (self.target_norm + terms)
    }

    /// How far the optimality conditions may be off at the minimiser of a face, with the relative
    /// gap still under `tol`. A slip of `δ` costs at most about `2δ‖b‖₁`.
    pub fn slack(&self, columns: &[usize], coefs: &[f64], l1: f64, tol: f64) -> f64 {
        let size: f64 = coefs.iter().map(|b| b.abs()).sum();
        let explained: f64 = columns.iter().zip(coefs).map(|(&j, b)| self.correlations[j] * b).sum();
        let objective = 0.5 * (self.target_norm.powi(2) - explained + l1 * size);
        (0.25 * tol * (objective / size).max(l1)).min(0.025 * tol.sqrt() * l1)
    }
}

pub(super) trait Problem {
    fn outline(&self) -> &Outline;

    /// `X[:, left]ᵀ · X[:, right]`.
    fn cross(&self, left: &[usize], right: &[usize]) -> Matrix;

    /// Writes at least the `wanted` entries of `Xᵀ(y − Xb)`.
    fn gradient(&mut self, columns: &[usize], coefs: &[f64], wanted: &[usize], gradient: &mut [f64]);
}

/// A problem given by its cross-products.
pub struct Gram {
    pub(super) products: Matrix,
    pub(super) outline: Outline,
    dense_coefs: Vec<f64>,
}

impl Gram {
    /// `products` holds the lower triangle of `[X y]ᵀ[X y]`.
    pub fn new(mut products: Matrix, max_rank: usize) -> Self {
        products.mirror_lower();
        let width = products.cols() - 1;
        let length = |j: usize| products[(j, j)].max(0.0).sqrt();
        let outline = Outline {
            correlations: products.col(width)[..width].to_vec(),
            norms: (0..width).map(length).collect(),
            target_norm: length(width),
            max_rank,
        };
        Self { products, outline, dense_coefs: vec![0.0; width] }
    }
}

impl Problem for Gram {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn cross(&self, left: &[usize], right: &[usize]) -> Matrix {
        Matrix::from_fn(left.len(), right.len(), |i, j| self.products[(left[i], right[j])])
    }

    fn gradient(&mut self, columns: &[usize], coefs: &[f64], wanted: &[usize], gradient: &mut [f64]) {
        let (products, correlations) = (&self.products, &self.outline.correlations);
        if columns.len() <= wanted.len() {
            gradient.copy_from_slice(correlations);
            subtract_combination(gradient, |j| products.col(j), columns, coefs);
        } else {
            self.dense_coefs.fill(0.0);
            columns.iter().zip(coefs).for_each(|(&j, &b)| self.dense_coefs[j] = b);
            dots(
                |j| products.col(j),
                wanted,
                &self.dense_coefs,
                |j, fitted| gradient[j] = correlations[j] - fitted,
            );
        }
    }
}

/// A problem given by its columns, which can be exchanged as a working set changes.
pub struct Columns {
    pub(super) x: Matrix,
    pub(super) y: Vec<f64>,
    pub(super) outline: Outline,
    /// As of the last gradient.
    pub(super) residual: Vec<f64>,
}

impl Columns {
    /// `data` holds the columns of `X`, then `y`.
    pub fn new(mut data: Matrix, max_rank: usize) -> Self {
        let width = data.cols() - 1;
        let y = data.col(width).to_vec();
        data.set_cols(width);
        let outline = Outline {
            correlations: (0..width).map(|j| dot(data.col(j), &y)).collect(),
            norms: (0..width).map(|j| norm(data.col(j))).collect(),
            target_norm: norm(&y),
            max_rank,
        };
        Self { x: data, residual: y.clone(), y, outline }
    }

    /// Overwrites column `slot`, or adds it if it is one past the last.
    pub(super) fn place(&mut self, slot: usize, fill: impl FnOnce(&mut [f64])) {
        if slot == self.x.cols() {
            self.x.set_cols(slot + 1);
            self.outline.correlations.push(0.0);
            self.outline.norms.push(0.0);
        }
        fill(self.x.col_mut(slot));
        self.outline.correlations[slot] = dot(self.x.col(slot), &self.y);
        self.outline.norms[slot] = norm(self.x.col(slot));
    }

    pub(super) fn vacate(&mut self, slot: usize) {
        self.outline.norms[slot] = 0.0;
    }

    pub(super) fn occupied(&self) -> Vec<usize> {
        (0..self.x.cols()).filter(|&j| self.outline.norms[j] > 0.0).collect()
    }

    pub(super) fn correlate_residual(&self, wanted: &[usize], gradient: &mut [f64]) {
        dots(|j| self.x.col(j), wanted, &self.residual, |j, product| gradient[j] = product);
    }
}

impl Problem for Columns {
    fn outline(&self) -> &Outline {
        &self.outline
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
