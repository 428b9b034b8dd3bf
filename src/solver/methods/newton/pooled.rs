//! The step of a large ridge problem on dense columns: L-BFGS with a long memory, from `XᵀX` as every
//! output's Hessian (after Böhning 1992).

use super::Newton;
use super::direction::Step;
use super::lbfgs::{self, Secant};
use crate::linalg::{Cholesky, Matrix, axpy, pick, sum, times};
use crate::solver::Strength;

/// The secants serve many strengths, since only their ridge part changes.
const MOST_SECANTS: usize = 100;
/// The factor is renewed when its ridge weight is so many times the present one.
const STALEST_SHIFT: f64 = 3.0;

#[derive(Default)]
pub(super) struct Pooled {
    products: Matrix,
    /// Of those, with `shift` times the penalty factors on the diagonal.
    factor: Cholesky,
    shift: f64,
    /// With the ridge weight `l2` in them.
    secants: Vec<Secant>,
    l2: f64,
    /// The coefficients and the gradient at the last step.
    last: Option<[Vec<f64>; 2]>,
}

impl Pooled {
    /// Adds the secant that ends at `point`, and moves them all to a ridge weight.
    fn remember(&mut self, point: [Vec<f64>; 2], factors: &[f64], l2: f64) {
        if l2 != self.l2 {
            self.secants
                .iter_mut()
                .for_each(|[step, change]| axpy(change, l2 - self.l2, &times(factors, step)));
        }
        if let Some([before, mut change]) = self.last.replace(point.clone()) {
            let [mut step, gradient] = point;
            axpy(&mut step, -1.0, &before);
            axpy(&mut change, -1.0, &gradient);
            axpy(&mut change, l2, &times(factors, &step));
            self.secants.push([step, change]);
        }
        self.secants.drain(..self.secants.len().saturating_sub(MOST_SECANTS));
        self.l2 = l2;
    }
}

impl Newton<'_> {
    pub(super) fn by_pooled_hessian(&mut self, strength: Strength) -> Step {
        let (problem, width, point) = (self.problem, self.problem.x.cols(), self.point());
        let (step, mut changes) = self.start(self.working.clone(), strength);
        // A multinomial's loss is flat along one direction in each row.
        let directions = self.total_weight * (problem.loss.outputs() - 1).max(1) as f64;
        let curvature = sum(&problem.total_curvatures(&self.state)) / directions;
        let pooled = self.pooled.get_or_insert_with(|| {
            let mut products = problem.x.gram(&(0..width).collect::<Vec<_>>(), &problem.response.weights);
            (0..width)
                .for_each(|j| (0..width).for_each(|i| products[(i, j)] *= problem.unit(i) * problem.unit(j)));
            Pooled { products, shift: f64::INFINITY, ..Pooled::default() }
        });
        pooled.remember(point, &pick(&self.factors, &self.working), strength.l2);
        let Pooled { products, factor, shift, secants, .. } = pooled;
        if *shift > STALEST_SHIFT * strength.l2 / curvature {
            *shift = strength.l2 / curvature;
            factor.factor_shifted(products, |j| {
                (*shift * problem.factors[j]).max(1e-9 * products[(j, j)] + 1e-280)
            });
        }
        lbfgs::solve(secants, &mut changes, |x| {
            let mut all = vec![0.0; self.factors.len()];
            step.unknowns.iter().zip(&*x).for_each(|(&unknown, entry)| all[unknown] = entry / curvature);
            // A first class's coefficient that is held at zero moves like the others', and then all move back by
            // as much. Otherwise the step would stray where only the ridge part curves the objective.
            let held = || (0..width).filter(|&j| self.factors[j].is_infinite());
            held().for_each(|j| all[j] = -all[j..].iter().step_by(width).sum::<f64>());
            all.chunks_mut(width).for_each(|output| factor.solve(output));
            let moved = |&unknown: &usize| {
                let j = unknown % width;
                all[unknown] - if self.factors[j].is_infinite() { all[j] } else { 0.0 }
            };
            step.unknowns.iter().map(moved).zip(x).for_each(|(moved, x)| *x = moved);
        });
        Step { changes, ..step }
    }
}
