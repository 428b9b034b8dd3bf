//! Householder QR (Golub and Van Loan 2013, sections 5.2 and 5.4). faer's versions drop columns below a
//! threshold of their own, and rank decisions here need the full precision.

use faer::linalg::matmul::matmul;
use faer::{Accum, Par};

use crate::linalg::{Cholesky, Matrix, View, axpy, dot, multiply, norm};

/// Turns `(head, tail)` into `(±length, 0)`, leaving the reflector `(1, tail)` behind.
/// Returns its factor τ, for `I − τ·v·vᵀ`.
fn make_reflector(head: &mut f64, tail: &mut [f64]) -> f64 {
    let below = norm(tail);
    if below < f64::MIN_POSITIVE {
        return 0.0;
    }
    let length = -head.hypot(below).copysign(*head);
    let inverse = 1.0 / (*head - length);
    tail.iter_mut().for_each(|x| *x *= inverse);
    let tau = (length - *head) / length;
    *head = length;
    tau
}

fn reflect(tau: f64, reflector: &[f64], head: &mut f64, tail: &mut [f64]) {
    let amount = tau * (*head + dot(reflector, tail));
    *head -= amount;
    axpy(tail, -amount, reflector);
}

/// The factor `R` of all the rows absorbed so far.
#[derive(Clone)]
pub struct Triangle {
    upper: Matrix,
}

impl Triangle {
    pub fn new(width: usize) -> Self {
        Self { upper: Matrix::zeros(width, width) }
    }

    pub fn matrix(&self) -> &Matrix {
        &self.upper
    }

    pub fn absorb(&mut self, rows: View<'_>) {
        const ROWS_AT_ONCE: usize = 256;
        for first in (0..rows.nrows()).step_by(ROWS_AT_ONCE) {
            let mut block = Matrix::copy_of(rows.subrows(first, ROWS_AT_ONCE.min(rows.nrows() - first)));
            // Rows that come from another triangle start with zeros.
            let start = (0..block.cols()).take_while(|&j| block.col(j).iter().all(|&x| x == 0.0)).count();
            self.absorb_block(&mut block, start);
        }
    }

    fn absorb_block(&mut self, block: &mut Matrix, start: usize) {
        const PANEL: usize = 16;
        let (height, width) = (block.rows(), block.cols());
        for first in (start..width).step_by(PANEL) {
            let end = (first + PANEL).min(width);
            let mut taus = Vec::with_capacity(PANEL);
            for j in first..end {
                let (reflector, later) = block.values_mut()[j * height..end * height].split_at_mut(height);
                let tau = make_reflector(&mut self.upper[(j, j)], reflector);
                for (k, column) in (j + 1..).zip(later.chunks_exact_mut(height)) {
                    reflect(tau, reflector, &mut self.upper[(j, k)], column);
                }
                taus.push(tau);
            }
            if end < width {
                self.apply_panel(block, first, &taus);
            }
        }
    }

    /// Applies a panel's reflectors to all later columns with matrix products.
    fn apply_panel(&mut self, block: &mut Matrix, first: usize, taus: &[f64]) {
        let end = first + taus.len();
        let reflectors = block.view().subcols(first, taus.len());
        let overlaps = multiply(reflectors.transpose(), reflectors);
        let mut amounts = multiply(block.view().subcols(end, block.cols() - end).transpose(), reflectors);
        let later = amounts.rows();
        for (i, tau) in taus.iter().enumerate() {
            let (earlier, rest) = amounts.values_mut().split_at_mut(i * later);
            let amount = &mut rest[..later];
            for (k, earlier) in earlier.chunks_exact(later).enumerate() {
                axpy(amount, -overlaps[(k, i)], earlier);
            }
            for (k, amount) in amount.iter_mut().enumerate() {
                let head = &mut self.upper[(first + i, end + k)];
                *amount = tau * (*amount + *head);
                *head -= *amount;
            }
        }
        let (done, rest) = block.view_mut().split_at_col_mut(end);
        let reflectors = done.as_ref().subcols(first, taus.len());
        matmul(rest, Accum::Add, reflectors, amounts.view().transpose(), -1.0, Par::Seq);
    }
}

/// `A·P = Q·R`, stopped where every remaining column is negligible.
pub struct PivotedQr {
    factors: Matrix,
    taus: Vec<f64>,
    /// The column of `A` at each position of `R`.
    pub order: Vec<usize>,
}

impl PivotedQr {
    /// A column whose remainder is no longer than `negligible` depends on the earlier ones.
    pub fn new(mut a: Matrix, negligible: f64) -> Self {
        let (height, width) = (a.rows(), a.cols());
        let mut order: Vec<usize> = (0..width).collect();
        let mut lengths: Vec<f64> = (0..width).map(|j| norm(a.col(j))).collect();
        let mut taus = Vec::new();
        for step in 0..height.min(width) {
            crate::cancel::checkpoint();
            let pivot = (step..width).fold(step, |best, j| if lengths[j] > lengths[best] { j } else { best });
            if lengths[pivot] <= negligible {
                break;
            }
            order.swap(step, pivot);
            lengths.swap(step, pivot);
            let (current, later) = a.values_mut()[step * height..].split_at_mut(height);
            if pivot != step {
                current.swap_with_slice(&mut later[(pivot - step - 1) * height..][..height]);
            }
            let (head, reflector) = current[step..].split_at_mut(1);
            let tau = make_reflector(&mut head[0], reflector);
            for (column, length) in later.chunks_exact_mut(height).zip(&mut lengths[step + 1..]) {
                let (head, tail) = column[step..].split_at_mut(1);
                reflect(tau, reflector, &mut head[0], tail);
                *length = norm(tail);
            }
            taus.push(tau);
        }
        Self { factors: a, taus, order }
    }

    pub fn rank(&self) -> usize {
        self.taus.len()
    }

    /// An entry of `R`, which has `rank` rows.
    pub fn r(&self, i: usize, position: usize) -> f64 {
        if i <= position { self.factors[(i, position)] } else { 0.0 }
    }

    /// The transpose of the leading square of `R`.
    pub fn leading_factor(&self) -> Cholesky {
        Cholesky::from_upper(&self.factors, self.rank())
    }

    fn apply_reflector(&self, step: usize, x: &mut [f64]) {
        let (head, tail) = x[step..].split_at_mut(1);
        reflect(self.taus[step], &self.factors.col(step)[step + 1..], &mut head[0], tail);
    }

    /// `x ← Qᵀx`.
    pub fn rotate_in(&self, x: &mut [f64]) {
        (0..self.rank()).for_each(|step| self.apply_reflector(step, x));
    }

    /// `x ← Q·x`.
    pub fn rotate_out(&self, x: &mut [f64]) {
        (0..self.rank()).rev().for_each(|step| self.apply_reflector(step, x));
    }
}
