//! The elastic net with more active columns than rows: a semismooth Newton method on the
//! residual θ (as in Li, Sun and Toh 2018), whose linear systems have one unknown per row.
//!
//! It minimises `½‖θ − y‖² + ‖S(Xᵀθ)‖²/(2·l2)`, with `S` the soft threshold; then `b = S(Xᵀθ)/l2`.

use super::active_set::{Budget, Halt};
use super::problem::Columns;
use super::{Penalty, Solution};
use crate::linalg::{Cholesky, Matrix, add_outer_products, axpy, dot, dots, norm, subtract_combination};

pub(super) struct DualNewton {
    theta: Vec<f64>,
    l1: f64,
    /// The change of θ per unit of `l1` over the last step of the path.
    trend: Vec<f64>,
    /// The lower triangle of `A·Aᵀ`, for the columns marked in `in_kernel`.
    kernel: Matrix,
    in_kernel: Vec<bool>,
    /// A factor of an earlier `A·Aᵀ + l2·I`.
    preconditioner: Cholesky,
    iterations_since_factor: usize,
}

/// The dual objective and its negative gradient at one θ.
struct Point {
    solution: Solution,
    objective: f64,
    mismatch: Vec<f64>,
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
            in_kernel: Vec::new(),
            preconditioner: Cholesky::default(),
            iterations_since_factor: 0,
        }
    }

    /// Whether the column in `slot` must stay where it is.
    pub fn uses(&self, slot: usize) -> bool {
        self.in_kernel.get(slot).is_some_and(|&used| used)
    }

    /// Leaves the solution's residual in `problem`.
    pub fn solve(
        &mut self,
        problem: &mut Columns,
        penalty: Penalty,
        tol: f64,
        budget: &mut Budget,
    ) -> Result<Solution, Halt> {
        let occupied = problem.occupied();
        let longest = problem.outline.norms.iter().fold(0.0, |a: f64, &b| a.max(b));
        let allowed = (tol / 2.0).max(1e-13) * penalty.l1 / longest;
        let mut theta = self.theta.clone();
        axpy(&mut theta, penalty.l1 - self.l1, &self.trend);
        let mut point = evaluate(problem, &occupied, &theta, penalty);
        let mut was_exact = false;
        for _ in 0..60 {
            let changes = self.update_kernel(problem, &point.solution.columns);
            let size = norm(&point.mismatch);
            if size <= allowed || (was_exact && changes == 0) {
                if penalty.l1 < self.l1 {
                    self.trend = theta
                        .iter()
                        .zip(&self.theta)
                        .map(|(new, old)| (new - old) / (penalty.l1 - self.l1))
                        .collect();
                }
                (self.theta, self.l1) = (theta, penalty.l1);
                return Ok(point.solution);
            }
            budget.spend()?;
            // While the active set is still moving, an exact step would be wasted.
            let accuracy = if changes > 2 { (0.01 * size).max(allowed / 2.0) } else { allowed / 2.0 };
            let direction = self.newton_direction(&point.mismatch, penalty.l2, accuracy)?;
            let promised = dot(&direction, &point.mismatch);
            let mut step = 1.0;
            loop {
                let mut trial = theta.clone();
                axpy(&mut trial, step, &direction);
                let next = evaluate(problem, &occupied, &trial, penalty);
                if next.objective <= point.objective * (1.0 + 1e-13) - 1e-4 * step * promised {
                    (theta, point) = (trial, next);
                    break;
                }
                step /= 2.0;
                if step < 1e-6 {
                    return Err(Halt::Stuck);
                }
            }
            was_exact = step == 1.0 && accuracy <= allowed;
        }
        Err(Halt::Stuck)
    }

    /// Makes the kernel that of `active`, and returns how many columns came or went.
    fn update_kernel(&mut self, problem: &Columns, active: &[usize]) -> usize {
        let mut wanted = vec![false; problem.x.cols()];
        active.iter().for_each(|&j| wanted[j] = true);
        self.in_kernel.resize(wanted.len(), false);
        let mut changes = 0;
        for (entering, sign) in [(true, 1.0), (false, -1.0)] {
            let moved: Vec<usize> = (0..wanted.len())
                .filter(|&j| wanted[j] == entering && self.in_kernel[j] != entering)
                .collect();
            if !moved.is_empty() {
                let columns = Matrix::from_fn(problem.y.len(), moved.len(), |i, k| problem.x[(i, moved[k])]);
                add_outer_products(&mut self.kernel, sign, columns.view());
                changes += moved.len();
            }
        }
        self.in_kernel = wanted;
        changes
    }

    /// Solves `(I + kernel/l2)·d = mismatch` by preconditioned conjugate gradients.
    fn newton_direction(&mut self, mismatch: &[f64], l2: f64, accuracy: f64) -> Result<Vec<f64>, Halt> {
        let rows = mismatch.len();
        if self.preconditioner.size() == 0 || self.iterations_since_factor > 8 + rows / 16 {
            self.iterations_since_factor = 0;
            let factored = self.preconditioner.factor(rows, |j, column| {
                column.copy_from_slice(&self.kernel.col(j)[j..]);
                column[0] += l2;
            });
            if !factored {
                return Err(Halt::Stuck);
            }
        }
        let (mut x, mut direction, mut residual) = (vec![0.0; rows], vec![0.0; rows], mismatch.to_vec());
        let mut previous = f64::INFINITY;
        for _ in 0..100 {
            let mut solved = residual.clone();
            self.preconditioner.solve(&mut solved);
            let energy = dot(&residual, &solved);
            axpy(&mut solved, energy / previous, &direction);
            direction = solved;
            let mut image: Vec<f64> = direction.iter().map(|d| l2 * d).collect();
            for j in 0..rows {
                let column = &self.kernel.col(j)[j..];
                image[j] += dot(column, &direction[j..]);
                axpy(&mut image[j + 1..], direction[j], &column[1..]);
            }
            let step = energy / dot(&direction, &image);
            axpy(&mut x, step * l2, &direction);
            axpy(&mut residual, -step, &image);
            previous = energy;
            self.iterations_since_factor += 1;
            if norm(&residual) <= accuracy {
                break;
            }
        }
        Ok(x)
    }
}

/// One pass over the columns: each is used for the residual while it is still in the cache.
fn evaluate(problem: &mut Columns, occupied: &[usize], theta: &[f64], penalty: Penalty) -> Point {
    let mut solution = Solution { penalty, ..Solution::default() };
    problem.residual.copy_from_slice(&problem.y);
    for few in occupied.chunks(16) {
        let known = solution.columns.len();
        dots(
            |j| problem.x.col(j),
            few,
            theta,
            |j, slope| {
                if slope.abs() > penalty.l1 {
                    solution.columns.push(j);
                    solution.coefs.push((slope - penalty.l1.copysign(slope)) / penalty.l2);
                }
            },
        );
        subtract_combination(
            &mut problem.residual,
            |j| problem.x.col(j),
            &solution.columns[known..],
            &solution.coefs[known..],
        );
    }
    let distance: f64 = theta.iter().zip(&problem.y).map(|(theta, y)| (theta - y).powi(2)).sum();
    Point {
        objective: 0.5 * (distance + penalty.l2 * dot(&solution.coefs, &solution.coefs)),
        mismatch: problem.residual.iter().zip(theta).map(|(r, theta)| r - theta).collect(),
        solution,
    }
}
