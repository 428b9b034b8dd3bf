//! Smaller problems with the same fits, on other columns.

use crate::features::ScaledTerms;
use crate::linalg::{Cholesky, Matrix, RowBlocks, Svd, dot, multiply, norm};
use crate::solver::{Solution, UNSTABLE_CONDITION};

pub struct Basis {
    /// The new columns, then the intercept's.
    pub x: RowBlocks,
    /// Turns their coefficients into the terms'.
    back: Matrix,
    /// What was taken off the terms first.
    means: Vec<f64>,
    is_unstable: bool,
}

impl Basis {
    /// Orthogonal columns for a fit without a penalty, unless the terms are well conditioned as they
    /// are. Among dependent terms the fit then takes the smallest coefficients, relative to their lengths.
    pub fn orthogonal(x: &RowBlocks, terms: &ScaledTerms, weights: &[f64]) -> Option<Self> {
        let ((mut matrix, means), root) = (terms.centred(x, weights), (x.rows() as f64).sqrt());
        let lengths: Vec<f64> = (0..matrix.cols()).map(|j| norm(matrix.col(j))).collect();
        (0..).zip(&lengths).for_each(|(j, length)| matrix.col_mut(j).iter_mut().for_each(|x| *x /= length));
        let is_sound = || {
            Cholesky::default().factor_within(&Matrix::outer_products(matrix.view().transpose()), 0.0, 1e6)
        };
        if lengths.is_empty() || (lengths.len() <= x.rows() && is_sound()) {
            return None;
        }
        let Svd { left, values, right } = Svd::new(&matrix)?;
        let rank = values.partition_point(|&value| value > 1e-12 * values[0]);
        let back =
            Matrix::from_fn(lengths.len(), rank, |j, k| root * right[(j, k)] / (values[k] * lengths[j]));
        let x = terms.replaced_by(&Matrix::from_fn(x.rows(), rank, |i, k| root * left[(i, k)]));
        Some(Self { x, back, means, is_unstable: values[0] > UNSTABLE_CONDITION * values[rank.max(1) - 1] })
    }

    /// The span of the rows, in which every ridge fit lies (Hastie and Tibshirani 2004). The rotation keeps the penalty.
    pub fn of_rows(x: &RowBlocks, terms: &ScaledTerms, weights: &[f64]) -> Option<Self> {
        let (matrix, means) = terms.centred(x, weights);
        let lengths = (0..matrix.cols()).map(|j| norm(matrix.col(j)));
        // Short columns would drown in the kernel's round-off.
        (lengths.clone().fold(0.0, f64::max) < 1e3 * lengths.fold(f64::INFINITY, f64::min)).then_some(())?;
        let mut kernel = Matrix::outer_products(matrix.view());
        kernel.mirror_lower();
        let Svd { left, values, .. } = Svd::new(&kernel)?;
        let rank = values.partition_point(|&value| value > 1e-13 * values[0]);
        let [columns, duals] = [0.5, -0.5].map(|power| {
            let factors: Vec<f64> = values.iter().map(|value| value.powf(power)).collect();
            Matrix::from_fn(x.rows(), rank, |i, k| left[(i, k)] * factors[k])
        });
        let back = multiply(matrix.view().transpose(), duals.view());
        Some(Self { x: terms.replaced_by(&columns), back, means, is_unstable: false })
    }

    pub fn rank(&self) -> usize {
        self.back.cols()
    }

    /// Turns solutions on these columns into the same fits on the terms.
    pub fn restore(&self, solutions: &mut [Solution], outputs: usize) {
        let (width, rank) = (self.x.cols(), self.rank());
        let mut stacked = Matrix::zeros(width, solutions.len() * outputs);
        for (own, solution) in stacked.values_mut().chunks_mut((outputs * width).max(1)).zip(&*solutions) {
            solution.entries().for_each(|(unknown, b)| own[unknown] = b);
        }
        let restored = multiply(self.back.view(), stacked.view().subrows(0, rank));
        for (first, solution) in (0..).step_by(outputs).zip(solutions) {
            solution.coefs.clear();
            for k in first..first + outputs {
                solution.coefs.extend(restored.col(k));
                solution.coefs.extend(
                    stacked.col(k).get(rank).map(|intercept| intercept - dot(&self.means, restored.col(k))),
                );
            }
            solution.columns = (0..solution.coefs.len()).collect();
            solution.status.unstable |= self.is_unstable;
        }
    }
}
