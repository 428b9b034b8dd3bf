//! The elastic net with more active columns than rows: a semismooth Newton method on the
//! residual θ (as in Li, Sun and Toh 2018), whose linear systems have one unknown per row.
//!
//! It minimises `½‖θ − y‖² + ‖S(Xᵀθ)‖²/(2·l2)`, with `S` the soft threshold; then `b = S(Xᵀθ)/l2`.
//! The duality gap of that pair is half the squared mismatch between θ and the residual of `b`.

use crate::linalg::{
    Cholesky, ConjugateGradients, Matrix, add_outer_products, add_symmetric_product, axpy, dot, dots,
    indices_where, norm, subtract_combination,
};
use crate::solver::methods::active_set::Columns;
use crate::solver::path::{Budget, Halt};
use crate::solver::{Limits, Solution, Status, Strength};

pub struct DualNewton {
    theta: Vec<f64>,
    l1: f64,
    /// The change of θ per unit of `l1` over the last step of the path.
    trend: Vec<f64>,
    /// By slot, the column's products with those two. NaN where they are not known.
    slopes: Vec<f64>,
    slope_trends: Vec<f64>,
    /// The lower triangle of `A·Aᵀ`, for the columns that have a sign.
    kernel: Matrix,
    /// By slot, the side of the threshold that the column is beyond, or 0.
    signs: Vec<f64>,
    /// The sum of the columns, each times its sign.
    signed_sum: Vec<f64>,
    /// A factor of an earlier `A·Aᵀ + l2·I`.
    preconditioner: Cholesky,
    iterations_since_factor: usize,
}

fn sign_beyond(slope: f64, l1: f64) -> f64 {
    if slope.abs() > l1 { slope.signum() } else { 0.0 }
}

impl DualNewton {
    /// Starts from the residual that `problem` holds, which solves it at `l1`.
    pub fn new(problem: &Columns, l1: f64) -> Self {
        let rows = problem.y.len();
        Self {
            theta: problem.residual.clone(),
            l1,
            trend: vec![0.0; rows],
            kernel: Matrix::zeros(rows, rows),
            signs: Vec::new(),
            signed_sum: vec![0.0; rows],
            slopes: Vec::new(),
            slope_trends: Vec::new(),
            preconditioner: Cholesky::default(),
            iterations_since_factor: 0,
        }
    }

    pub fn slots_in_kernel(&self) -> Vec<usize> {
        indices_where(self.signs.len(), |slot| self.signs[slot] != 0.0)
    }

    /// Notes that `slot` has another column.
    pub fn forget(&mut self, slot: usize) {
        self.slopes.get_mut(slot).into_iter().for_each(|slope| *slope = f64::NAN);
    }

    /// Continues the last step to `strength`. That needs no pass over the columns, since their
    /// slopes follow θ, and the kernel gives the residual. Returns θ, the slopes and the mismatch.
    fn look_ahead(&mut self, problem: &Columns, occupied: &[usize], strength: Strength) -> [Vec<f64>; 3] {
        self.slopes.resize(problem.x.cols(), f64::NAN);
        self.slope_trends.resize(problem.x.cols(), 0.0);
        let (mut theta, mut slopes) = (self.theta.clone(), vec![0.0; problem.x.cols()]);
        axpy(&mut theta, strength.l1 - self.l1, &self.trend);
        for &j in occupied {
            if self.slopes[j].is_nan() {
                [self.slopes[j], self.slope_trends[j]] =
                    [&self.theta, &self.trend].map(|v| dot(problem.x.col(j), v));
            }
            slopes[j] = self.slopes[j] + (strength.l1 - self.l1) * self.slope_trends[j];
        }
        self.adopt(problem, slopes.iter().map(|&slope| sign_beyond(slope, strength.l1)).enumerate());
        let mut fit: Vec<f64> = self.signed_sum.iter().map(|sum| -strength.l1 * sum).collect();
        add_symmetric_product(&mut fit, &self.kernel, &theta);
        let mismatch = (0..fit.len()).map(|i| problem.y[i] - fit[i] / strength.l2 - theta[i]).collect();
        [theta, slopes, mismatch]
    }

    /// Leaves the solution's residual in `problem`.
    pub fn solve(
        &mut self,
        problem: &mut Columns,
        strength: Strength,
        limits: Limits,
        budget: &mut Budget,
    ) -> Result<Solution, Halt> {
        let occupied = problem.summary.occupied();
        let [mut theta, slopes, mismatch] = self.look_ahead(problem, &occupied, strength);
        // The gap falls as the square of the error, so meeting `tol` alone would leave few digits.
        let allowed = (10.0 * limits.aim()).clamp(1e-12, 1e-3) * norm(&theta);
        self.descend(problem, strength, &mut theta, (&slopes, mismatch), allowed / 2.0, budget)?;
        for round in 1..12 {
            let (mut solution, slopes, mismatch) = evaluate(problem, &occupied, &theta, strength);
            let size = norm(&mismatch);
            let changes =
                self.adopt(problem, slopes.iter().map(|&slope| sign_beyond(slope, strength.l1)).enumerate());
            if size > allowed && (round < 2 || changes > 0) {
                self.descend(problem, strength, &mut theta, (&slopes, mismatch), allowed / 2.0, budget)?;
                continue;
            }
            if strength.l1 < self.l1 {
                let rate = |now: &[f64], then: &[f64]| {
                    now.iter().zip(then).map(|(now, then)| (now - then) / (strength.l1 - self.l1)).collect()
                };
                (self.trend, self.slope_trends) = (rate(&theta, &self.theta), rate(&slopes, &self.slopes));
            }
            let squares = dot(&problem.residual, &problem.residual);
            let certificate = problem.summary.certificate(&solution, &slopes, squares, size * size, 0.0);
            // The KKT conditions hold at θ by construction, so only a far smaller gap shows enough digits.
            let converged = 0.5 * size * size <= limits.tol.powf(1.5).max(1e-20) * certificate.objective;
            solution.status = Status { converged, ..certificate.status(limits.tol) };
            (self.theta, self.slopes, self.l1) = (theta, slopes, strength.l1);
            return Ok(solution);
        }
        Err(Halt::Stuck)
    }

    /// Newton steps from a point with these slopes and this mismatch. The kernel stands for every
    /// column but those near the threshold, so no step needs a pass over them all.
    fn descend(
        &mut self,
        problem: &Columns,
        strength: Strength,
        theta: &mut Vec<f64>,
        (slopes, mut mismatch): (&[f64], Vec<f64>),
        allowed: f64,
        budget: &mut Budget,
    ) -> Result<(), Halt> {
        let (Strength { l1, l2 }, start, mut reach, mut changes) =
            (strength, theta.clone(), 0.0f64, usize::MAX);
        for _ in 0..30 {
            let size = norm(&mismatch);
            if size <= allowed {
                break;
            }
            budget.spend()?;
            // While the active set is still moving, an exact step would be wasted.
            let accuracy = if changes > 2 { allowed.max(0.01 * size) } else { allowed };
            let (direction, left) = self.newton_direction(&mismatch, l2, accuracy)?;
            let (promised, spared) = (dot(&direction, &mismatch), dot(&direction, &left));
            let attempt = |step: f64| {
                let mut trial = theta.clone();
                axpy(&mut trial, step, &direction);
                // A slope seldom moves by more than five times what a random direction would give.
                let moved: f64 = trial.iter().zip(&start).map(|(now, then)| (now - then).powi(2)).sum();
                reach = reach.max((moved * (25.0 / start.len() as f64).min(1.0)).sqrt());
                let lengths = &problem.summary.norms;
                let near = indices_where(slopes.len(), |j| (slopes[j].abs() - l1).abs() < reach * lengths[j]);
                let (mut gain, mut crossed) =
                    (step * promised - 0.5 * step * step * (promised - spared), Vec::new());
                let check = |j: usize, slope: f64| {
                    let sign = sign_beyond(slope, l1);
                    if sign != self.signs[j] {
                        let [real, assumed] =
                            [sign, self.signs[j]].map(|sign| sign.abs() * (slope - sign * l1));
                        gain -= (real * real - assumed * assumed) / (2.0 * l2);
                        crossed.push((j, sign, (real - assumed) / l2));
                    }
                };
                dots(|j| problem.x.col(j), &near, &trial, check);
                (gain >= 1e-4 * step * promised).then_some((step, trial, crossed))
            };
            let Some((step, trial, crossed)) =
                (0..20).map(|halvings| 0.5f64.powi(halvings)).find_map(attempt)
            else {
                break;
            };
            mismatch.iter_mut().zip(&left).for_each(|(own, left)| *own += step * (left - *own));
            crossed.iter().for_each(|&(j, _, coef)| axpy(&mut mismatch, -coef, problem.x.col(j)));
            (*theta, changes) = (trial, self.adopt(problem, crossed.iter().map(|&(j, sign, _)| (j, sign))));
        }
        Ok(())
    }

    /// Gives some slots new signs, and returns how many columns came or went.
    fn adopt(&mut self, problem: &Columns, signs: impl Iterator<Item = (usize, f64)>) -> usize {
        self.signs.resize(problem.x.cols(), 0.0);
        let mut moved = [Vec::new(), Vec::new()];
        for (j, sign) in signs {
            let before = std::mem::replace(&mut self.signs[j], sign);
            if before != sign {
                axpy(&mut self.signed_sum, sign - before, problem.x.col(j));
            }
            if before.abs() != sign.abs() {
                moved[usize::from(sign == 0.0)].push(j);
            }
        }
        for (moved, factor) in moved.iter().zip([1.0, -1.0]).filter(|(moved, _)| !moved.is_empty()) {
            add_outer_products(&mut self.kernel, factor, problem.x.select(moved, problem.y.len()).view());
        }
        moved[0].len() + moved[1].len()
    }

    /// Solves `(I + kernel/l2)·d = mismatch` by preconditioned conjugate gradients. Also returns
    /// what is left of the mismatch.
    fn newton_direction(
        &mut self,
        mismatch: &[f64],
        l2: f64,
        accuracy: f64,
    ) -> Result<(Vec<f64>, Vec<f64>), Halt> {
        let rows = mismatch.len();
        if self.preconditioner.size() == 0 || self.iterations_since_factor > 8 + rows / 16 {
            self.iterations_since_factor = 0;
            if !self.preconditioner.factor_shifted(&self.kernel, |_| l2) {
                return Err(Halt::Stuck);
            }
        }
        let (mut x, mut search) = (vec![0.0; rows], ConjugateGradients::new(mismatch.to_vec()));
        for _ in 0..100 {
            let mut solved = search.residual.clone();
            self.preconditioner.solve(&mut solved);
            search.turn(solved);
            let mut image: Vec<f64> = search.direction.iter().map(|d| l2 * d).collect();
            add_symmetric_product(&mut image, &self.kernel, &search.direction);
            self.iterations_since_factor += 1;
            if search.advance(&mut x, &image).is_none() || norm(&search.residual) <= accuracy {
                break;
            }
        }
        Ok((x.into_iter().map(|x| l2 * x).collect(), search.residual))
    }
}

/// The solution for a θ, `Xᵀθ` by slot, and the mismatch, which is the dual objective's negative gradient.
/// It takes one pass: each column is used for the residual while it is still in the cache.
fn evaluate(
    problem: &mut Columns,
    occupied: &[usize],
    theta: &[f64],
    strength: Strength,
) -> (Solution, Vec<f64>, Vec<f64>) {
    let (mut solution, mut slopes) =
        (Solution { strength, ..Solution::default() }, vec![0.0; problem.x.cols()]);
    problem.residual.copy_from_slice(&problem.y);
    for few in occupied.chunks(16) {
        let known = solution.columns.len();
        dots(|j| problem.x.col(j), few, theta, |j, slope| slopes[j] = slope);
        for &j in few.iter().filter(|&&j| slopes[j].abs() > strength.l1) {
            solution.columns.push(j);
            solution.coefs.push((slopes[j] - strength.l1.copysign(slopes[j])) / strength.l2);
        }
        let (columns, coefs) = (&solution.columns[known..], &solution.coefs[known..]);
        subtract_combination(&mut problem.residual, |j| problem.x.col(j), columns, coefs);
    }
    let mismatch = problem.residual.iter().zip(theta).map(|(r, theta)| r - theta).collect();
    (solution, slopes, mismatch)
}
