//! Where a lane's automatic grid lies.

use super::lane::LaneProblem;
use crate::linalg::{Bands, Matrix, add_outer_products, dot, eigenvalues, norm};
use crate::models::automatic::AutomaticGrid;
use crate::models::linear::Loss;

impl LaneProblem<'_> {
    pub fn automatic_grid(&self, x: &Bands) -> AutomaticGrid {
        let unit = self.penalties(&[1.0])[0];
        let curvature = match self.model.loss {
            Loss::Squared => 1.0,
            Loss::Logistic { .. } => 0.25,
            Loss::Absolute => {
                self.total_weight()
                    / self
                        .targets
                        .iter()
                        .zip(&self.weights)
                        .map(|(target, weight)| weight * target.abs())
                        .sum::<f64>()
            }
        };
        if unit.l1 > 0.0 {
            let grid = AutomaticGrid::with_l1(
                self.solver(x, &self.factors).steepest() / unit.l1,
                self.training.work.design.width() > self.targets.len(),
            );
            if unit.l2 == 0.0 {
                return grid;
            }
            let halving = curvature * self.mean_squared_length(x) / unit.l2;
            return grid.reaching_past_ridge(halving, self.terms.count());
        }
        let [smallest, largest] =
            self.eigenvalue_range(x).unwrap_or([1.0; 2]).map(|value| curvature * value / unit.l2);
        AutomaticGrid::without_l1(smallest, largest)
    }

    fn mean_squared_length(&self, x: &Bands) -> f64 {
        let lengths = &x.lengths(&self.weights)[..self.terms.count()];
        dot(lengths, lengths) / lengths.len() as f64
    }

    /// The smallest non-zero and the largest eigenvalue of the weighted `XᵀX`. For sparse terms
    /// they are estimates: a tenth of the mean, and what the power method finds.
    fn eigenvalue_range(&self, x: &Bands) -> Option<[f64; 2]> {
        let columns: Vec<usize> = (self.terms.count() > 0).then(|| (0..self.terms.count()).collect())?;
        if x.is_sparse() {
            let (mut v, mut largest) = (vec![1.0 / (columns.len() as f64).sqrt(); columns.len()], 0.0);
            for _ in 0..20 {
                v = x.correlate(
                    &columns,
                    &x.combine(&columns, &v)
                        .iter()
                        .zip(&self.weights)
                        .map(|(fit, weight)| fit * weight)
                        .collect::<Vec<_>>(),
                );
                largest = norm(&v);
                v.iter_mut().for_each(|entry| *entry /= largest);
            }
            return Some([largest.min(self.mean_squared_length(x)) / 10.0, largest]);
        }
        let (mut matrix, _) = self.terms.centred(x, &self.weights);
        matrix
            .values_mut()
            .iter_mut()
            .zip(self.weights.iter().map(|weight| weight.sqrt()).cycle())
            .for_each(|(value, root)| *value *= root);
        let shorter = if matrix.rows() < matrix.cols() { matrix.view() } else { matrix.view().transpose() };
        let mut products = Matrix::zeros(shorter.nrows(), shorter.nrows());
        add_outer_products(&mut products, 1.0, shorter);
        let values = eigenvalues(&products)?;
        let &largest = values.last()?;
        Some([*values.iter().find(|&&value| value > 1e-9 * largest)?, largest])
    }
}
