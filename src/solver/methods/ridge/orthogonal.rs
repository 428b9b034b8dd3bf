//! Ridge and minimum-norm least squares for any design, by a complete orthogonal decomposition
//! (Golub and Van Loan 2013, section 5.4.7).

use crate::linalg::{Cholesky, Matrix, PivotedQr, Svd, Triangle, axpy, dot, largest_size, norm};
use crate::solver::{Status, UNSTABLE_CONDITION};

/// The singular value decomposition serves a shift while it loses at most this factor.
const SVD_CONDITION_LIMIT: f64 = 1e6;

/// `X = U·diag(values)·rightᵀ`, without its zero singular values.
pub struct Spectrum {
    pub values: Vec<f64>,
    pub right: Matrix,
    /// `Uᵀy`.
    pub projections: Vec<f64>,
}

/// The problem reduced to a square one of full rank: `‖target − square·w‖² + shift·‖w‖²`.
pub struct Orthogonal {
    square: Matrix,
    target: Vec<f64>,
    /// `square` if the design has dependent columns, else its transpose.
    lower: Cholesky,
    /// Rotates `w` into the row space, if the design has dependent columns.
    row_space: Option<PivotedQr>,
    /// The design's column at each position.
    order: Vec<usize>,
    condition: f64,
    longest: f64,
}

impl Orthogonal {
    /// `data` holds the columns of `X`, then `y`, or any matrix with the same cross-products.
    /// `magnitudes` are the columns' lengths before centring, which set their rounding errors.
    pub fn new(mut data: Matrix, magnitudes: &[f64], rows: usize) -> Self {
        let width = magnitudes.len();
        let mut target = data.col(width).to_vec();
        data.set_cols(width);
        let lengths: Vec<f64> = (0..width).map(|j| norm(data.col(j))).collect();
        for (j, magnitude) in magnitudes.iter().enumerate() {
            data.col_mut(j).iter_mut().for_each(|x| *x /= magnitude);
        }
        let negligible = f64::EPSILON * (rows as f64).sqrt().max(width.min(rows) as f64).max(32.0);
        let qr = PivotedQr::new(data, negligible);
        let rank = qr.rank();
        qr.rotate_in(&mut target);
        target.truncate(rank);
        let centred_shares: Vec<f64> = qr.order.iter().map(|&j| lengths[j] / magnitudes[j]).collect();
        let condition = qr.leading_factor().inverse_norm(&centred_shares);
        let longest = largest_size(&lengths);
        let entry = |i: usize, position: usize| {
            let value = qr.r(i, position);
            // Round-off in a long dependent column would pass for signal beside the short ones.
            if position >= rank && value.abs() <= negligible {
                0.0
            } else {
                value * magnitudes[qr.order[position]]
            }
        };
        if rank == width {
            let square = Matrix::from_fn(rank, rank, entry);
            let lower = Cholesky::from_upper(&square, rank);
            return Self { square, target, lower, row_space: None, order: qr.order, condition, longest };
        }
        // Long rows first keeps the short ones accurate (Cox and Higham 1998).
        let mut positions: Vec<usize> = (0..width).collect();
        positions.sort_by(|&a, &b| lengths[qr.order[b]].total_cmp(&lengths[qr.order[a]]));
        let row_space = PivotedQr::new(Matrix::from_fn(width, rank, |k, i| entry(i, positions[k])), 0.0);
        let rank = row_space.rank();
        Self {
            square: Matrix::from_fn(rank, rank, |i, j| row_space.r(j, i)),
            target: row_space.order[..rank].iter().map(|&i| target[i]).collect(),
            lower: row_space.leading_factor(),
            row_space: Some(row_space),
            order: positions.into_iter().map(|position| qr.order[position]).collect(),
            condition,
            longest,
        }
    }

    pub fn rank(&self) -> usize {
        self.target.len()
    }

    /// The coefficients of the design's columns for a solution of the square problem.
    fn expand(&self, reduced: &[f64], coefs: &mut [f64]) {
        let mut ordered = reduced.to_vec();
        ordered.resize(coefs.len(), 0.0);
        if let Some(row_space) = &self.row_space {
            row_space.rotate_out(&mut ordered);
        }
        self.order.iter().zip(ordered).for_each(|(&j, b)| coefs[j] = b);
    }

    fn svd(&self) -> Option<Svd> {
        if self.rank() == 0 { None } else { Svd::new(&self.square) }
    }

    /// One column of coefficients per shift.
    pub fn solve(&self, shifts: &[f64]) -> Matrix {
        let svd = if shifts.len() > 2 { self.svd() } else { None };
        let mut coefs = Matrix::zeros(self.order.len(), shifts.len());
        for (k, &shift) in shifts.iter().enumerate() {
            let reduced = match &svd {
                _ if shift == 0.0 => self.solve_unpenalised(),
                Some(svd) if svd_suffices(&svd.values, shift) => self.solve_by_svd(svd, shift),
                _ => self.solve_by_qr(shift),
            };
            self.expand(&reduced, coefs.col_mut(k));
        }
        coefs
    }

    fn solve_unpenalised(&self) -> Vec<f64> {
        let mut reduced = self.target.clone();
        if self.row_space.is_some() {
            self.lower.forward(&mut reduced)
        } else {
            self.lower.backward(&mut reduced)
        }
        reduced
    }

    fn solve_by_svd(&self, svd: &Svd, shift: f64) -> Vec<f64> {
        let mut reduced = vec![0.0; self.rank()];
        for (k, &value) in svd.values.iter().enumerate() {
            let amount = dot(svd.left.col(k), &self.target) * value / (value * value + shift);
            axpy(&mut reduced, amount, svd.right.col(k));
        }
        reduced
    }

    /// With the penalty as extra rows. Slower, but indifferent to the columns' scales.
    fn solve_by_qr(&self, shift: f64) -> Vec<f64> {
        let rank = self.rank();
        let mut triangle = Triangle::new(rank + 1);
        let with_target = |i: usize, j: usize| if j < rank { self.square[(i, j)] } else { self.target[i] };
        triangle.absorb(Matrix::from_fn(rank, rank + 1, with_target).view());
        triangle.absorb(Matrix::from_fn(rank, rank + 1, |i, j| f64::from(i == j) * shift.sqrt()).view());
        let mut reduced = triangle.matrix().col(rank)[..rank].to_vec();
        Cholesky::from_upper(triangle.matrix(), rank).backward(&mut reduced);
        reduced
    }

    pub fn status(&self, shift: f64) -> Status {
        let condition = self.condition.min(self.longest / shift.sqrt());
        Status { unstable: condition > UNSTABLE_CONDITION, ..Status::SOLVED }
    }

    /// `x ← (XᵀX)⁻¹x`, if the columns are independent enough for that to mean something.
    pub fn into_inverse(self) -> Option<impl Fn(&mut [f64]) + Send + Sync> {
        (self.row_space.is_none() && self.condition < 1e13).then_some(move |x: &mut [f64]| {
            let mut ordered: Vec<f64> = self.order.iter().map(|&j| x[j]).collect();
            self.lower.solve(&mut ordered);
            self.expand(&ordered, x);
        })
    }

    /// The smallest non-zero and the largest eigenvalue of `XᵀX`. Where round-off would decide
    /// the smallest, a fixed share of the largest stands in for it.
    pub fn eigenvalue_range(&self) -> Option<(f64, f64)> {
        let largest = self.svd()?.values[0];
        let mut inverse = Matrix::from_fn(self.rank(), self.rank(), |i, j| f64::from(i == j));
        self.lower.forward_all(&mut inverse);
        let smallest =
            if self.condition < 1e7 { 1.0 / Svd::new(&inverse)?.values[0] } else { 1e-7 * largest };
        Some((smallest * smallest, largest * largest))
    }

    /// `None` if it would be inaccurate at `shift`.
    pub fn spectrum(&self, shift: f64) -> Option<Spectrum> {
        let svd = self.svd().filter(|svd| svd_suffices(&svd.values, shift))?;
        let mut right = Matrix::zeros(self.order.len(), self.rank());
        (0..self.rank()).for_each(|k| self.expand(svd.right.col(k), right.col_mut(k)));
        let projections = (0..self.rank()).map(|k| dot(svd.left.col(k), &self.target)).collect();
        Some(Spectrum { values: svd.values, right, projections })
    }
}

fn svd_suffices(values: &[f64], shift: f64) -> bool {
    values[0] <= SVD_CONDITION_LIMIT * values[values.len() - 1].hypot(shift.sqrt())
}
