//! Paths for the weighted absolute loss with any penalty factors.
//!
//! Each fit works on the columns that could enter and the rows near the last fit. The other rows
//! are summed into one above and one below it (Portnoy and Koenker 1997). Whatever turns out on
//! the wrong side joins, and the duality gap is then taken on the whole problem.

mod interior;

use self::interior::Reduced;
use super::budget::Budget;
use super::{GeneralPath, Limits, Penalty, Solution, Status};
use crate::linalg::{Bands, axpy, dot, norm};

pub struct AbsolutePath<'a> {
    x: &'a Bands,
    targets: &'a [f64],
    weights: &'a [f64],
    /// What multiplies each column's penalty.
    factors: &'a [f64],
    limits: Limits,
    lengths: Vec<f64>,
    coefs: Vec<f64>,
    residuals: Vec<f64>,
    /// The root mean square of their change over the last penalty.
    movement: f64,
    /// Each column's product with the rows' weighted dual values.
    gradient: Vec<f64>,
    l1: f64,
    unpenalised: Solution,
}

impl<'a> AbsolutePath<'a> {
    /// Fits the unpenalised columns.
    pub fn new(
        x: &'a Bands,
        targets: &'a [f64],
        weights: &'a [f64],
        factors: &'a [f64],
        limits: Limits,
    ) -> Self {
        let zeros = vec![0.0; x.cols()];
        let mut path = Self {
            x,
            targets,
            weights,
            factors,
            limits,
            lengths: x.lengths(weights),
            coefs: zeros.clone(),
            residuals: targets.to_vec(),
            movement: f64::INFINITY,
            gradient: zeros,
            l1: 0.0,
            unpenalised: Solution::default(),
        };
        path.unpenalised = path.solve_on(factors.iter().map(|&factor| factor == 0.0).collect(), None);
        path.l1 = path.steepest();
        path
    }

    fn refresh_residuals(&mut self) {
        let Solution { columns, coefs, .. } = self.solution(Penalty::default());
        self.residuals = self
            .targets
            .iter()
            .zip(self.x.combine(&columns, &coefs))
            .map(|(target, fit)| target - fit)
            .collect();
    }

    fn solution(&self, penalty: Penalty) -> Solution {
        let (columns, coefs) = self.coefs.iter().copied().enumerate().filter(|&(_, b)| b != 0.0).unzip();
        Solution { penalty, columns, coefs, status: Status::default() }
    }

    /// Solves with each row on its given side, or on its own where that is 0. Returns the dual values.
    fn solve_reduced(
        &mut self,
        columns: &[usize],
        sides: &[f64],
        penalty: Penalty,
        budget: &mut Budget,
    ) -> Vec<f64> {
        let near: Vec<usize> = (0..sides.len()).filter(|&i| sides[i] == 0.0).collect();
        let summed: Vec<f64> = [1.0, -1.0].into_iter().filter(|side| sides.contains(side)).collect();
        let masks: Vec<Vec<f64>> = summed
            .iter()
            .copied()
            .map(|side| {
                sides.iter().zip(self.weights).map(|(&own, weight)| weight * f64::from(own == side)).collect()
            })
            .collect();
        let mut a = self.x.entries(&near, columns, self.weights, masks.len());
        for (row, mask) in (near.len()..).zip(&masks) {
            self.x.correlate(columns, mask).into_iter().enumerate().for_each(|(k, sum)| a[(row, k)] = sum);
        }
        // Leaving out the L1 part adds l1²/2·l2 per column to the gap. Where that is round-off, as for
        // a target in huge units, the part would only spoil the scaling of the steps.
        let size: f64 =
            self.targets.iter().zip(self.weights).map(|(target, weight)| weight * target.abs()).sum();
        let is_negligible = columns.len() as f64 * penalty.l1.powi(2) < 1e-14 * size * penalty.l2;
        let [l1, l2] = [if is_negligible { 0.0 } else { penalty.l1 }, penalty.l2]
            .map(|weight| columns.iter().map(|&j| weight * self.factors[j]).collect());
        let sums = masks.iter().map(|mask| dot(mask, self.targets));
        let y = near.iter().map(|&i| self.targets[i] * self.weights[i]).chain(sums).collect();
        // A median, so that an outlier does not set the scale of the steps.
        let typical = |values: &[f64]| {
            let mut sizes: Vec<f64> =
                near.iter().map(|&i| self.weights[i] * values[i].abs()).filter(|&size| size > 0.0).collect();
            let middle = sizes.len() / 2;
            if sizes.is_empty() { 0.0 } else { *sizes.select_nth_unstable_by(middle, f64::total_cmp).1 }
        };
        let spread = Some(typical(&self.residuals).max(1e-3 * typical(self.targets)))
            .filter(|spread| spread.is_normal())
            .unwrap_or(1.0);
        let (coefs, reduced) =
            Reduced { a, y, l1, l2 }.solve(columns.iter().map(|&j| self.coefs[j]).collect(), spread, budget);
        columns.iter().zip(coefs).for_each(|(&j, b)| self.coefs[j] = b);
        self.refresh_residuals();
        let mut duals = vec![0.0; sides.len()];
        near.iter().zip(&reduced).for_each(|(&i, &dual)| duals[i] = dual);
        for (&side, &shared) in summed.iter().zip(&reduced[near.len()..]) {
            duals
                .iter_mut()
                .zip(sides)
                .for_each(|(dual, &own)| *dual = if own == side { shared } else { *dual });
        }
        duals
    }

    /// Without a penalty, only the working columns take part.
    fn solve_on(&mut self, mut is_working: Vec<bool>, penalty: Option<Penalty>) -> Solution {
        let (budget, rows, weights) =
            (&mut Budget(self.limits.max_iter.min(5000)), self.targets.len(), penalty.unwrap_or_default());
        let (start, everything) =
            ((self.coefs.clone(), self.residuals.clone()), (0..self.coefs.len()).collect::<Vec<_>>());
        let mut sizes: Vec<f64> = start.1.iter().map(|residual| residual.abs()).collect();
        let mut sides: Vec<f64> = start.1.iter().map(|residual| residual.signum()).collect();
        // Rows that tie with the nearest can't be given a side.
        let largest = sizes.iter().copied().fold(0.0, f64::max);
        let within = |limit: f64| sizes.iter().filter(|&&size| size <= limit).count();
        let (ties, width) = (within(1e-9 * largest), is_working.iter().filter(|&&is| is).count());
        let within_reach = within(4.0 * self.movement).max(ties) + width / 4 + rows.isqrt();
        let mut near = within_reach.min(ties + 4 * width + 4 * rows.isqrt());
        loop {
            let is_whole = 4 * near > 3 * rows || penalty.is_none();
            let limit =
                if is_whole { largest } else { *sizes.select_nth_unstable_by(near, f64::total_cmp).1 };
            for (side, residual) in sides.iter_mut().zip(&start.1) {
                *side = if residual.abs() <= limit { 0.0 } else { *side };
            }
            let columns: Vec<usize> =
                everything.iter().copied().filter(|&j| is_working[j] && self.lengths[j] > 0.0).collect();
            let duals = self.solve_reduced(&columns, &sides, weights, budget);
            self.gradient = self.x.correlate(
                &everything,
                &duals.iter().zip(self.weights).map(|(dual, weight)| dual * weight).collect::<Vec<_>>(),
            );
            let crossed: Vec<usize> = (0..rows).filter(|&i| sides[i] * self.residuals[i] < 0.0).collect();
            let entering: Vec<usize> = everything
                .iter()
                .copied()
                .filter(|&j| {
                    penalty.is_some()
                        && !is_working[j]
                        && self.gradient[j].abs() > weights.l1 * self.factors[j]
                })
                .collect();
            if budget.0 == 0 || (crossed.is_empty() && entering.is_empty()) {
                let support = self.solution(weights).columns;
                // Setting the smallest coefficients to zero has moved the fit off its corner.
                if support.len() < columns.len() && !self.certify(&duals, penalty).converged {
                    self.solve_reduced(&support, &sides, weights, budget);
                }
                everything.iter().filter(|&&j| self.factors[j] == 0.0).for_each(|&j| self.centre(j));
                return Solution { status: self.certify(&duals, penalty), ..self.solution(weights) };
            }
            if crossed.len() > near / 4 {
                (near, (self.coefs, self.residuals)) = (3 * near, start.clone());
            } else {
                crossed.into_iter().for_each(|i| sides[i] = 0.0);
                entering.into_iter().for_each(|j| is_working[j] = true);
            }
        }
    }

    /// Where a free coefficient is optimal over a range, as the median of an even number of rows is,
    /// takes the middle. The solver's own choice would depend on the rows that it was given.
    fn centre(&mut self, j: usize) {
        let column = self.x.combine(&[j], &[1.0]);
        let (mut lowest, mut highest, mut slope, mut size) = (f64::NEG_INFINITY, f64::INFINITY, 0.0, 0.0);
        for ((x, residual), weight) in
            column.iter().zip(&self.residuals).zip(self.weights).filter(|((x, _), _)| **x != 0.0)
        {
            let (corner, pull) = (residual / x, weight * x.abs());
            (lowest, highest) =
                if corner < 0.0 { (lowest.max(corner), highest) } else { (lowest, highest.min(corner)) };
            (slope, size) = (slope + if corner < 0.0 { pull } else { -pull }, size + pull);
        }
        let shift = lowest.midpoint(highest);
        if slope.abs() <= 1e-13 * size && shift.is_finite() {
            self.coefs[j] += shift;
            axpy(&mut self.residuals, -shift, &column);
        }
    }

    fn solve_at(&mut self, penalty: Penalty) -> Solution {
        // At the top of the path, fits on both sides of zero can be optimal. Zero is the simplest.
        if penalty.l1 >= self.l1 * (1.0 - 1e-9)
            && self.solution(penalty).columns == self.unpenalised.columns
            && self.steepest() <= penalty.l1 * (1.0 + 1e-9)
        {
            return Solution { penalty, ..self.unpenalised.clone() };
        }
        let threshold = (2.0 * penalty.l1 - self.l1).max(0.7 * penalty.l1);
        let is_working = (0..self.coefs.len())
            .map(|j| self.coefs[j] != 0.0 || self.gradient[j].abs() >= threshold * self.factors[j])
            .collect();
        self.l1 = penalty.l1;
        let mut change = self.residuals.clone();
        let solution = self.solve_on(is_working, Some(penalty));
        axpy(&mut change, -1.0, &self.residuals);
        // The fit stands still between corners, so one short step says little.
        let last = norm(&change) / (change.len() as f64).sqrt();
        self.movement = if self.movement.is_finite() { last.max(0.7 * self.movement) } else { last };
        solution
    }

    /// The duality gap, at dual values that are shrunk until they are feasible.
    fn certify(&self, duals: &[f64], penalty: Option<Penalty>) -> Status {
        let Penalty { l1, l2 } = penalty.unwrap_or_default();
        let penalised = (0..self.coefs.len()).filter(|&j| penalty.is_some() && self.factors[j] > 0.0);
        // Equations hold only to round-off, which a tiny L1 weight would magnify.
        let noise = 1e-11 * self.weights.iter().sum::<f64>().sqrt();
        let shrink = penalised
            .clone()
            .filter(|_| l2 == 0.0)
            .map(|j| (l1 * self.factors[j] + noise * self.lengths[j]) / self.gradient[j].abs())
            .fold(1.0, f64::min);
        let (mut objective, mut gap, mut size) = (0.0, 0.0, 0.0);
        for (((residual, weight), dual), target) in
            self.residuals.iter().zip(self.weights).zip(duals).zip(self.targets)
        {
            objective += weight * residual.abs();
            gap += weight * (residual.abs() - shrink * dual * residual);
            size += weight * target.abs();
        }
        for j in penalised {
            let (b, slope, l1, l2) =
                (self.coefs[j], shrink * self.gradient[j], l1 * self.factors[j], l2 * self.factors[j]);
            let cost = l1 * b.abs() + 0.5 * l2 * b * b;
            objective += cost;
            gap += (cost - slope * b
                + if l2 > 0.0 { 0.5 * (slope.abs() - l1).max(0.0).powi(2) / l2 } else { 0.0 })
            .abs();
        }
        let free = (0..self.coefs.len()).filter(|&j| self.factors[j] == 0.0);
        gap += free.clone().map(|j| (self.gradient[j] * self.coefs[j]).abs()).sum::<f64>();
        let tol = self.limits.tol.max(1e-10);
        let is_feasible =
            free.into_iter().all(|j| self.gradient[j].abs() <= tol / 1e-11 * noise * self.lengths[j]);
        Status {
            gap: Some(if gap <= 0.0 { 0.0 } else { gap / objective }),
            converged: is_feasible && gap <= tol * objective + 1e-12 * size,
            ..Status::SOLVED
        }
    }
}

impl GeneralPath for AbsolutePath<'_> {
    fn unpenalised(&self) -> &Solution {
        &self.unpenalised
    }

    fn steepest(&self) -> f64 {
        self.gradient
            .iter()
            .zip(self.factors)
            .filter(|(_, factor)| **factor > 0.0)
            .fold(0.0, |a, (slope, factor)| a.max(slope.abs() / factor))
    }

    fn resume(&mut self, start: &Solution) {
        self.coefs.fill(0.0);
        start.columns.iter().zip(&start.coefs).for_each(|(&j, &b)| self.coefs[j] = b);
        self.refresh_residuals();
    }

    fn solve(mut self: Box<Self>, penalties: &[Penalty]) -> Vec<Solution> {
        penalties.iter().map(|&penalty| self.solve_at(penalty)).collect()
    }
}
