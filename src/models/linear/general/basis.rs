//! Smaller problems with the same fits, on other columns.

use super::terms::ScaledTerms;
use crate::linalg::{Bands, Cholesky, Matrix, Svd, add_outer_products, dot, multiply, norm};
use crate::solver::{Solution, UNSTABLE_CONDITION};

pub(super) struct Basis {
    /// The new columns, then the intercept's.
    pub x: Bands,
    /// Turns their coefficients into the terms'.
    back: Matrix,
    /// What was taken off the terms first.
    means: Vec<f64>,
    is_unstable: bool,
}

impl Basis {
    fn new(terms: &ScaledTerms, columns: &Matrix, back: Matrix, means: Vec<f64>, is_unstable: bool) -> Self {
        let x = Bands::dense(columns.rows(), |rows| {
            terms.with_ones(Matrix::copy_of(columns.view().subrows(rows.start, rows.len())))
        });
        Self { x, back, means, is_unstable }
    }

    /// Orthogonal columns for a fit without a penalty, unless the terms are well conditioned as they
    /// are. Among dependent terms the fit then takes the smallest coefficients, relative to their lengths.
    pub fn orthogonal(x: &Bands, terms: &ScaledTerms, weights: &[f64]) -> Option<Self> {
        let ((mut matrix, means), root) = (terms.centred(x, weights), (x.rows() as f64).sqrt());
        let lengths: Vec<f64> = (0..matrix.cols()).map(|j| norm(matrix.col(j))).collect();
        lengths
            .iter()
            .enumerate()
            .for_each(|(j, length)| matrix.col_mut(j).iter_mut().for_each(|x| *x /= length));

        if lengths.len() <= x.rows() {
            let mut products = Matrix::zeros(lengths.len(), lengths.len());
            add_outer_products(&mut products, 1.0, matrix.view().transpose());
            if lengths.is_empty() || Cholesky::default().factor_within(&products, 0.0, 1e6) {
                return None;
            }
        }
        let Svd { left, values, right } = Svd::new(&matrix)?;
        let rank = values.partition_point(|&value| value > 1e-12 * values[0]);
        let back =
            Matrix::from_fn(lengths.len(), rank, |j, k| root * right[(j, k)] / (values[k] * lengths[j]));
        Some(Self::new(
            terms,
            &Matrix::from_fn(x.rows(), rank, |i, k| root * left[(i, k)]),
            back,
            means,
            values[0] > UNSTABLE_CONDITION * values[rank.max(1) - 1],
        ))
    }

    /// The span of the rows, in which every ridge fit lies. The rotation keeps the penalty.
    pub fn of_rows(x: &Bands, terms: &ScaledTerms, weights: &[f64]) -> Option<Self> {
        let ((matrix, means), mut kernel) = (terms.centred(x, weights), Matrix::zeros(x.rows(), x.rows()));
        let lengths = (0..matrix.cols()).map(|j| norm(matrix.col(j)));
        // Short columns would drown in the kernel's round-off.
        (lengths.clone().fold(0.0, f64::max) < 1e3 * lengths.fold(f64::INFINITY, f64::min)).then_some(())?;
        add_outer_products(&mut kernel, 1.0, matrix.view());
        kernel.mirror_lower();
        let Svd { left, values, .. } = Svd::new(&kernel)?;
        let rank = values.partition_point(|&value| value > 1e-13 * values[0]);
        let [columns, duals] = [0.5, -0.5].map(|power| {
            let factors: Vec<f64> = values.iter().map(|value| value.powf(power)).collect();
            Matrix::from_fn(x.rows(), rank, |i, k| left[(i, k)] * factors[k])
        });
        Some(Self::new(terms, &columns, multiply(matrix.view().transpose(), duals.view()), means, false))
    }

    pub fn rank(&self) -> usize {
        self.back.cols()
    }

    /// The same solutions, for the terms.
    pub fn restore(&self, solutions: Vec<Solution>, outputs: usize) -> Vec<Solution> {
        let (width, rank) = (self.x.cols(), self.rank());
        let mut stacked = Matrix::zeros(width, solutions.len() * outputs);
        for (s, solution) in solutions.iter().enumerate() {
            solution
                .columns
                .iter()
                .zip(&solution.coefs)
                .for_each(|(&unknown, &b)| stacked.values_mut()[s * outputs * width + unknown] = b);
        }
        let restored = multiply(self.back.view(), stacked.view().subrows(0, rank));
        let restore = |(s, mut solution): (usize, Solution)| {
            solution.coefs = (s * outputs..(s + 1) * outputs)
                .flat_map(|k| {
                    restored.col(k).iter().copied().chain(
                        stacked
                            .col(k)
                            .get(rank)
                            .map(|intercept| intercept - dot(&self.means, restored.col(k))),
                    )
                })
                .collect();
            solution.columns = (0..solution.coefs.len()).collect();
            solution.status.unstable |= self.is_unstable;
            solution
        };
        solutions.into_iter().enumerate().map(restore).collect()
    }
}
