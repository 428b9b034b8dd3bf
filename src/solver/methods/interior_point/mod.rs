//! The weighted absolute or pinball loss with the elastic net, by an interior-point method on a reduced problem.
//!
//! Each fit works on the working columns and on the rows near the last fit. The other rows are summed
//! into one above and one below it (Portnoy and Koenker 1997). Any that turns out on the wrong side joins.

mod mehrotra;

use self::mehrotra::Reduced;
use super::RowSolver;
use crate::linalg::{axpy, dot, indices_where, largest_size, norm, pick, sum, times};
use crate::solver::certificate::{Evidence, certify};
use crate::solver::lockstep::run_alone;
use crate::solver::path::{Budget, PathMethod, follow};
use crate::solver::screening::Slopes;
use crate::solver::{PathRequest, Problem, Solution, Status, Strength};

pub struct InteriorPoint<'a> {
    problem: Problem<'a>,
    /// Less their offsets.
    targets: Vec<f64>,
    weights: &'a [f64],
    /// The loss at zero, which sets the size of round-off.
    size: f64,
    lengths: Vec<f64>,
    working: Vec<usize>,
    coefs: Vec<f64>,
    residuals: Vec<f64>,
    /// The residuals at the last strength, and the root mean square of their change since the one before.
    settled: Vec<f64>,
    movement: f64,
    /// Each column's product with the rows' weighted dual values, and that over its penalty factor.
    gradient: Vec<f64>,
    slopes: Vec<f64>,
    unpenalised: Solution,
}

impl<'a> InteriorPoint<'a> {
    /// Fits the unpenalised columns.
    pub fn new(problem: Problem<'a>) -> Self {
        let (mut targets, weights) = (problem.response.targets.clone(), &problem.response.weights);
        problem.response.offsets.iter().for_each(|offsets| axpy(&mut targets, -1.0, offsets));
        let zeros = vec![0.0; problem.x.cols()];
        let mut solver = Self {
            problem,
            weights,
            size: targets.iter().zip(weights).map(|(target, weight)| weight * target.abs()).sum(),
            lengths: problem.lengths(),
            working: indices_where(zeros.len(), |j| problem.factors[j] == 0.0),
            coefs: zeros.clone(),
            residuals: targets.clone(),
            settled: Vec::new(),
            movement: f64::INFINITY,
            gradient: zeros.clone(),
            slopes: zeros,
            unpenalised: Solution::default(),
            targets,
        };
        solver.unpenalised =
            solver.solve_on_working(Strength::default(), &mut Budget(problem.limits.max_iter));
        solver
    }

    fn refresh_residuals(&mut self) {
        let Solution { columns, coefs, .. } = self.solution(Strength::default());
        self.residuals.copy_from_slice(&self.targets);
        axpy(&mut self.residuals, -1.0, &self.problem.x.combine(&columns, &coefs));
    }

    fn solution(&self, strength: Strength) -> Solution {
        Solution::new(strength, self.coefs.iter().copied().enumerate())
    }

    /// Solves with each row on its given side of the fit, or on either where that is 0. Returns the dual values.
    fn solve_reduced(
        &mut self,
        columns: &[usize],
        sides: &[f64],
        strength: Strength,
        budget: &mut Budget,
    ) -> Vec<f64> {
        let (x, near) = (self.problem.x, indices_where(sides.len(), |i| sides[i] == 0.0));
        let summed: Vec<f64> = [1.0, -1.0].into_iter().filter(|side| sides.contains(side)).collect();
        let (mut a, mut y) = (x.entries(&near, columns, self.weights, summed.len()), Vec::new());
        y.extend(near.iter().map(|&i| self.targets[i] * self.weights[i]));
        for side in &summed {
            let mask: Vec<f64> =
                sides.iter().zip(self.weights).map(|(own, weight)| weight * f64::from(own == side)).collect();
            x.correlate(columns, &mask).into_iter().enumerate().for_each(|(k, sum)| a[(y.len(), k)] = sum);
            y.push(dot(&mask, &self.targets));
        }
        // Leaving out the L1 part adds l1²/2·l2 per column to the gap. Where that is round-off, as for
        // a target in huge units, the part would only spoil the scaling of the steps.
        let is_negligible = columns.len() as f64 * strength.l1.powi(2) < 1e-14 * self.size * strength.l2;
        let [l1, l2] = [if is_negligible { 0.0 } else { strength.l1 }, strength.l2]
            .map(|weight| columns.iter().map(|&j| weight * self.problem.factors[j]).collect());
        // A median, so that an outlier does not set the scale of the steps.
        let typical = |values: &[f64]| {
            let mut sizes: Vec<f64> =
                near.iter().map(|&i| self.weights[i] * values[i].abs()).filter(|&size| size > 0.0).collect();
            let middle = sizes.len() / 2;
            if sizes.is_empty() { 0.0 } else { *sizes.select_nth_unstable_by(middle, f64::total_cmp).1 }
        };
        let spread = Some(typical(&self.residuals).max(1e-3 * typical(&self.targets)))
            .filter(|spread| spread.is_normal())
            .unwrap_or(1.0);
        let (tilt, mut pulls) = (self.problem.loss.tilt(), vec![0.0; columns.len()]);
        if tilt != 0.0 {
            axpy(&mut pulls, tilt, &x.correlate(columns, self.weights));
        }
        let (coefs, reduced) =
            Reduced { a, y, l1, l2, pulls }.solve(pick(&self.coefs, columns), spread, budget);
        columns.iter().zip(coefs).for_each(|(&j, b)| self.coefs[j] = b);
        self.refresh_residuals();
        let shared =
            |side: &f64| summed.iter().position(|own| own == side).map_or(0.0, |k| reduced[near.len() + k]);
        let mut duals: Vec<f64> = sides.iter().map(shared).collect();
        near.iter().zip(&reduced).for_each(|(&i, &dual)| duals[i] = dual);
        duals.iter_mut().for_each(|dual| *dual += tilt);
        duals
    }

    fn solve_on_working(&mut self, strength: Strength, budget: &mut Budget) -> Solution {
        budget.0 = budget.0.min(5000);
        self.working.retain(|&j| self.lengths[j] > 0.0);
        let (columns, factors, rows) = (self.working.clone(), self.problem.factors, self.targets.len());
        let start = (self.coefs.clone(), self.residuals.clone());
        let mut sizes: Vec<f64> = start.1.iter().map(|residual| residual.abs()).collect();
        let mut sides: Vec<f64> = start.1.iter().map(|residual| residual.signum()).collect();
        // The near rows are those that one more step like the last could reach, and all that tie with the nearest.
        let within = |limit: f64| sizes.iter().filter(|&&size| size <= limit).count();
        let ties = within(1e-9 * largest_size(&sizes));
        let within_reach = within(4.0 * self.movement).max(ties) + columns.len() / 4 + rows.isqrt();
        let mut near = within_reach.min(ties + 4 * columns.len() + 4 * rows.isqrt());
        let duals = loop {
            let is_whole = 4 * near > 3 * rows || strength == Strength::default();
            let limit =
                if is_whole { f64::INFINITY } else { *sizes.select_nth_unstable_by(near, f64::total_cmp).1 };
            (0..rows).filter(|&i| start.1[i].abs() <= limit).for_each(|i| sides[i] = 0.0);
            let duals = self.solve_reduced(&columns, &sides, strength, budget);
            let crossed = indices_where(rows, |i| sides[i] * self.residuals[i] < 0.0);
            if budget.0 == 0 || crossed.is_empty() {
                break duals;
            } else if crossed.len() > near / 4 {
                (near, (self.coefs, self.residuals)) = (3 * near, start.clone());
            } else {
                crossed.into_iter().for_each(|i| sides[i] = 0.0);
            }
        };
        self.gradient =
            self.problem.x.correlate(&indices_where(factors.len(), |_| true), &times(&duals, self.weights));
        (0..factors.len())
            .filter(|&j| factors[j] > 0.0)
            .for_each(|j| self.slopes[j] = self.gradient[j] / factors[j]);
        let support = self.solution(strength).columns;
        // Setting the smallest coefficients to zero has moved the fit off its corner.
        if support.len() < columns.len() && !self.status(&duals, strength).converged {
            self.solve_reduced(&support, &sides, strength, budget);
        }
        columns.iter().filter(|&&j| factors[j] == 0.0).for_each(|&j| self.centre(j));
        Solution { status: self.status(&duals, strength), ..self.solution(strength) }
    }

    /// Where a free coefficient is optimal over a range, as the median of an even number of rows is,
    /// takes the middle. The solver's own choice would depend on the rows that it was given.
    fn centre(&mut self, j: usize) {
        let column = self.problem.x.column(j);
        let (mut lowest, mut highest, mut slope, mut size) = (f64::NEG_INFINITY, f64::INFINITY, 0.0, 0.0);
        for ((x, residual), weight) in
            column.iter().zip(&self.residuals).zip(self.weights).filter(|((x, _), _)| **x != 0.0)
        {
            let (corner, leverage) = (residual / x, weight * x.abs());
            (lowest, highest) =
                if corner < 0.0 { (lowest.max(corner), highest) } else { (lowest, highest.min(corner)) };
            let tilt = self.problem.loss.tilt() * weight * x;
            (slope, size) = (slope - tilt + if corner < 0.0 { leverage } else { -leverage }, size + leverage);
        }
        let shift = lowest.midpoint(highest);
        if slope.abs() <= 1e-13 * size && shift.is_finite() {
            self.coefs[j] += shift;
            axpy(&mut self.residuals, -shift, &column);
        }
    }

    /// An interior point leaves tiny coefficients whose KKT conditions don't hold, so the gap alone decides.
    fn status(&self, duals: &[f64], strength: Strength) -> Status {
        let (factors, tol) = (self.problem.factors, self.problem.limits.tol.max(1e-10));
        let weighted = times(&self.residuals, self.weights);
        let tilt = self.problem.loss.tilt();
        let (loss, aligned) = (
            weighted.iter().map(|residual| residual.abs() + tilt * residual).sum::<f64>(),
            dot(&weighted, duals),
        );
        // The method's equations hold only to round-off, which a tiny L1 weight would magnify.
        let (root, mut gradient) = (sum(self.weights).sqrt(), self.gradient.clone());
        for (j, slope) in
            gradient.iter_mut().enumerate().filter(|(j, _)| factors[*j] > 0.0 && strength.l2 == 0.0)
        {
            let limit = strength.l1 * factors[j];
            *slope = if slope.abs() - limit <= 1e-11 * root * self.lengths[j] {
                slope.clamp(-limit, limit)
            } else {
                *slope
            };
        }
        let evidence = Evidence {
            unknowns: &self.working,
            coefs: &self.coefs,
            gradient: &gradient,
            lengths: &self.lengths,
            factors,
            loss,
            loss_gap: &|cut| loss - (1.0 - cut) * aligned,
            residual_norm: root,
            noise: 0.0,
        };
        let certificate = certify(self.problem.penalty, strength, &evidence);
        let mut free = (0..factors.len()).filter(|&j| factors[j] == 0.0);
        let is_feasible = free.all(|j| gradient[j].abs() <= tol * root * self.lengths[j]);
        let converged =
            is_feasible && certificate.absolute_gap <= tol * certificate.objective + 1e-12 * self.size;
        Status { gap: Some(certificate.relative_gap()), converged, ..Status::SOLVED }
    }
}

impl PathMethod for InteriorPoint<'_> {
    const PREFERS_SHORT_STEPS: bool = false;

    fn slopes(&self) -> Slopes<'_> {
        Slopes::exact(&self.slopes)
    }

    async fn prepare(&mut self, strength: Strength, _: &[f64], likely: &[usize]) {
        let is_in_play = |j: usize| self.coefs[j] != 0.0 || self.problem.factors[j] * strength.l1 == 0.0;
        self.working = indices_where(self.coefs.len(), |j| is_in_play(j) || likely.binary_search(&j).is_ok());
        self.settled.clone_from(&self.residuals);
    }

    async fn solve(&mut self, strength: Strength, _: bool, budget: &mut Budget) -> Option<Solution> {
        // At the top of the path, fits on both sides of zero can be optimal. Zero is the simplest.
        if self.solution(strength).coefs == self.unpenalised.coefs
            && self.steepest() <= strength.l1 * (1.0 + 1e-9)
        {
            return Some(Solution { strength, ..self.unpenalised.clone() });
        }
        Some(self.solve_on_working(strength, budget))
    }

    async fn admit(&mut self, violators: &[usize]) -> bool {
        let new: Vec<usize> = violators.iter().copied().filter(|j| !self.working.contains(j)).collect();
        self.working.extend(&new);
        !new.is_empty()
    }

    fn accept(&mut self, _: &Solution) {
        if self.settled != self.residuals {
            axpy(&mut self.settled, -1.0, &self.residuals);
            // The fit stands still between corners, so one short step says little.
            let last = norm(&self.settled) / (self.settled.len() as f64).sqrt();
            self.movement = if self.movement.is_finite() { last.max(0.7 * self.movement) } else { last };
        }
    }
}

impl RowSolver for InteriorPoint<'_> {
    fn unpenalised(&self) -> &Solution {
        &self.unpenalised
    }

    fn steepest(&self) -> f64 {
        largest_size(&self.slopes)
    }

    fn path(mut self: Box<Self>, request: PathRequest<'_>) -> Vec<Solution> {
        if let Some(start) = request.start {
            self.coefs = start.dense(self.coefs.len());
            self.refresh_residuals();
        }
        run_alone(follow(&mut *self, request))
    }
}
