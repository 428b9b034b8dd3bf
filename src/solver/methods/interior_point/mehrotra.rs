//! A primal–dual interior-point method (Mehrotra 1992) for `Σ|y − Ab| + Σ l1ⱼ|bⱼ| + ½Σ l2ⱼbⱼ² − Σ pullⱼbⱼ`.
//!
//! Each L1 term is one more row, with target 0. A row's residual is split into an upper and a lower
//! part, and its dual value `u` lies between −1 and 1.

use crate::linalg::{
    Cholesky, Matrix, axpy, dot, dots, norm, power_sums, subtract_combination, times, vectorised,
};
use crate::solver::path::Budget;

/// Caps the rows' weights in the normal equations, which would otherwise drown the ridge part. It
/// is a proximal term on the dual values, so it does not move the optimum.
const SLACK: f64 = 1e-9;
/// Mehrotra's steps can cycle with a ridge part. After this many, plain ones take over.
const MOST_CORRECTED_STEPS: usize = 40;

pub(super) struct Reduced {
    pub a: Matrix,
    pub y: Vec<f64>,
    pub l1: Vec<f64>,
    pub l2: Vec<f64>,
    pub pulls: Vec<f64>,
}

/// A point, or a step from one. The vectors by row go on with the L1 terms.
#[derive(Clone)]
struct Iterate {
    coefs: Vec<f64>,
    /// The residual's two parts, then `1 − u` and `1 + u`, which keep their digits near 0.
    parts: [Vec<f64>; 4],
}

/// A value for each row, in a loop that is vectorised.
#[inline(always)]
fn by_row(count: usize, value: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut values = vec![0.0; count];
    vectorised!(for (i, out) in values.iter_mut().enumerate() {
        *out = value(i);
    });
    values
}

impl Iterate {
    fn duals(&self) -> Vec<f64> {
        self.parts[3].iter().zip(&self.parts[2]).map(|(plus, minus)| (plus - minus) / 2.0).collect()
    }

    fn complementarity(&self) -> f64 {
        dot(&self.parts[0], &self.parts[2]) + dot(&self.parts[1], &self.parts[3])
    }

    /// The share of `step` that keeps every part positive, at most 1.
    fn reach(&self, step: &Self) -> f64 {
        let steepest = |(part, change): (&Vec<f64>, &Vec<f64>)| {
            let rates = by_row(part.len(), |i| (-change[i] / part[i]).max(1.0));
            power_sums(&rates)[3]
        };
        1.0 / self.parts.iter().zip(&step.parts).map(steepest).fold(1.0, f64::max)
    }

    fn moved(&self, share: f64, step: &Self) -> Self {
        let mut moved = self.clone();
        axpy(&mut moved.coefs, share, &step.coefs);
        moved.parts.iter_mut().zip(&step.parts).for_each(|(part, change)| axpy(part, share, change));
        moved
    }
}

impl Reduced {
    fn with_l1(&self) -> impl Iterator<Item = usize> {
        (0..self.l1.len()).filter(|&j| self.l1[j] > 0.0)
    }

    /// `targets − A·coefs`.
    fn minus_fit(&self, targets: &[f64], coefs: &[f64]) -> Vec<f64> {
        let mut residuals = targets.to_vec();
        let (rows, terms) = residuals.split_at_mut(self.y.len());
        subtract_combination(rows, |j| self.a.col(j), &(0..coefs.len()).collect::<Vec<_>>(), coefs);
        terms.iter_mut().zip(self.with_l1()).for_each(|(residual, j)| *residual -= self.l1[j] * coefs[j]);
        residuals
    }

    /// `Aᵀv`.
    fn correlate(&self, v: &[f64]) -> Vec<f64> {
        let ((rows, terms), mut products) = (v.split_at(self.y.len()), vec![0.0; self.l1.len()]);
        let columns: Vec<usize> = (0..self.l1.len()).collect();
        dots(|j| self.a.col(j), &columns, rows, |j, product| products[j] = product);
        self.with_l1().zip(terms).for_each(|(j, v)| products[j] += self.l1[j] * v);
        products
    }

    fn factor(&self, weights: &[f64]) -> Option<Cholesky> {
        let (size, roots) =
            (self.l1.len(), weights[..self.y.len()].iter().map(|weight| weight.sqrt()).collect::<Vec<_>>());
        let (mut scaled, mut factor) = (self.a.clone(), Cholesky::default());
        vectorised!(for j in 0..size {
            scaled.col_mut(j).iter_mut().zip(&roots).for_each(|(x, root)| *x *= root)
        });
        let mut normal = Matrix::outer_products(scaled.view().transpose());
        self.with_l1()
            .zip(&weights[self.y.len()..])
            .for_each(|(j, weight)| normal[(j, j)] += weight * self.l1[j].powi(2));
        let succeeds = |damping: f64| {
            factor.factor_shifted(&normal, |j| self.l2[j] + damping * normal[(j, j)].max(1e-280))
        };
        [0.0, 1e-14, 1e-11, 1e-8].into_iter().any(succeeds).then_some(factor)
    }

    /// Starts from `coefs`, with residuals expected to move by about `spread`. Returns the
    /// coefficients and the rows' dual values.
    pub fn solve(&self, coefs: Vec<f64>, spread: f64, budget: &mut Budget) -> (Vec<f64>, Vec<f64>) {
        let targets: Vec<f64> = self.y.iter().copied().chain(self.with_l1().map(|_| 0.0)).collect();
        // On the central path for the residuals, though not feasible for the dual.
        let centred = |residual: &f64| {
            let slack = 2.0 * spread / (spread + residual.abs() + spread.hypot(*residual));
            if *residual > 0.0 { slack } else { 2.0 - slack }
        };
        let residuals = self.minus_fit(&targets, &coefs);
        let [minus, plus]: [Vec<f64>; 2] =
            [1.0, -1.0].map(|sign| residuals.iter().map(|residual| centred(&(sign * residual))).collect());
        let [upper, lower] =
            [&minus, &plus].map(|slacks| slacks.iter().map(|slack| spread / slack).collect());
        let mut point = Iterate { coefs, parts: [upper, lower, minus, plus] };
        let lengths: Vec<f64> =
            (0..self.l1.len()).map(|j| (norm(self.a.col(j)) + self.l1[j]).max(1e-280)).collect();
        // A short row, such as a weak L1 term, has residuals to match.
        let mut sizes = vec![0.0; self.y.len()];
        for (j, length) in lengths.iter().enumerate() {
            sizes.iter_mut().zip(self.a.col(j)).for_each(|(size, x)| *size = (x.abs() / length).max(*size));
        }
        sizes.extend(self.with_l1().map(|j| self.l1[j] / lengths[j]));
        let slacks: Vec<f64> = sizes.iter().map(|size| SLACK * spread * size).collect();
        let (mut best, mut idle, cautious_below) =
            ((f64::INFINITY, point.clone()), 0, budget.0.saturating_sub(MOST_CORRECTED_STEPS));
        while idle < 6 && budget.spend().is_ok() {
            let [upper, lower, minus, plus] = &point.parts;
            let residuals = self.minus_fit(&targets, &point.coefs);
            let mut imbalance = self.correlate(&point.duals());
            axpy(&mut imbalance, 1.0, &self.pulls);
            axpy(&mut imbalance, -1.0, &times(&self.l2, &point.coefs));
            let (count, gap) = (residuals.len(), point.complementarity());
            let violations =
                imbalance.iter().zip(&lengths).map(|(imbalance, length)| imbalance.abs() / length);
            let error = violations.fold(gap / (spread * count as f64), f64::max);
            (best, idle) = if error < best.0 {
                ((error, point.clone()), 0)
            } else {
                (best, idle + usize::from(gap < 1e-6 * spread * count as f64))
            };
            let weights: Vec<f64> =
                by_row(count, |i| 1.0 / (upper[i] / minus[i] + lower[i] / plus[i] + slacks[i]));
            let Some(factor) = self.factor(&weights).filter(|_| error > 1e-13) else { break };
            // Aims at products of `goal`, less what the `guess` says their second-order terms are.
            let step = |goal: f64, guess: Option<&Iterate>| {
                let aims = |side: usize| {
                    let slack = &point.parts[side + 2][..];
                    match guess.map(|guess| (&guess.parts[side][..], &guess.parts[side + 2][..])) {
                        Some((first, second)) => by_row(count, |i| (goal - first[i] * second[i]) / slack[i]),
                        None => by_row(count, |i| goal / slack[i]),
                    }
                };
                let [upper_aims, lower_aims] = [0, 1].map(aims);
                let right_sides: Vec<f64> = by_row(count, |i| residuals[i] - upper_aims[i] + lower_aims[i]);
                let mut coefs = self.correlate(&times(&right_sides, &weights));
                axpy(&mut coefs, 1.0, &imbalance);
                factor.solve(&mut coefs);
                let duals = times(&self.minus_fit(&right_sides, &coefs), &weights);
                let uppers = by_row(count, |i| upper_aims[i] - upper[i] * (1.0 - duals[i] / minus[i]));
                let lowers = by_row(count, |i| lower_aims[i] - lower[i] * (1.0 + duals[i] / plus[i]));
                Iterate { coefs, parts: [uppers, lowers, duals.iter().map(|dual| -dual).collect(), duals] }
            };
            let (step, share) = if budget.0 < cautious_below {
                (step(0.3 * gap / (2 * count) as f64, None), 0.9)
            } else {
                let guess = step(0.0, None);
                let centring = (point.moved(point.reach(&guess), &guess).complementarity() / gap)
                    .clamp(0.0, 1.0)
                    .powi(3);
                (step(centring * gap / (2 * count) as f64, Some(&guess)), 0.9995)
            };
            point = point.moved(share * point.reach(&step), &step);
            idle += 6 * usize::from(!point.complementarity().is_finite());
        }
        let (duals, Iterate { mut coefs, parts: [_, _, minus, plus] }) = (best.1.duals(), best.1);
        // Of a coefficient and its dual slack, the smaller one is on its way to zero.
        for (j, i) in self.with_l1().zip(self.y.len()..) {
            if coefs[j].abs() * (self.l1[j] * lengths[j]).sqrt() < spread * minus[i].min(plus[i]) {
                coefs[j] = 0.0;
            }
        }
        (coefs, duals[..self.y.len()].to_vec())
    }
}
