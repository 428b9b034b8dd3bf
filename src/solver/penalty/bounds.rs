//! Limits on the coefficients, beside any penalty.

use crate::linalg::pick;
use crate::solver::Problem;

const MOST_ROUNDS: usize = 1000;

impl Problem<'_> {
    /// The lowest and the highest value of an unknown.
    #[inline(always)]
    pub(in crate::solver) fn range(&self, unknown: usize) -> [f64; 2] {
        self.bounds.get(unknown).copied().unwrap_or([f64::NEG_INFINITY, f64::INFINITY])
    }

    /// Brings `b` within its range, and onto a limit that only the round-off of a step `from` there has missed.
    pub(in crate::solver) fn clamped(&self, unknown: usize, b: f64, from: f64) -> f64 {
        let Some(&[low, high]) = self.bounds.get(unknown) else { return b };
        let is_near = |limit: &f64| (b - limit).abs() <= 2.0 * f64::EPSILON * from.abs().max(b.abs());
        [low, high].into_iter().find(is_near).unwrap_or(b.clamp(low, high))
    }

    /// [`Penalty::descend`](super::Penalty::descend) on a group, within the limits.
    pub(in crate::solver) fn descend(
        &self,
        group: &[usize],
        l1: f64,
        step: f64,
        present: &[f64],
        b: &mut [f64],
    ) {
        let shrink = |b: &mut [f64]| {
            if l1 > 0.0 {
                self.penalty.descend(l1, step, present, b)
            }
        };
        if self.bounds.is_empty() {
            return shrink(b);
        }
        let clamp = |b: &mut [f64]| {
            b.iter_mut().zip(group).for_each(|(b, &j)| *b = b.clamp(self.bounds[j][0], self.bounds[j][1]))
        };
        if group.len() == 1 {
            shrink(b);
            return clamp(b);
        }
        // A limit of 0 is met exactly by dropping what lies beyond it first.
        b.iter_mut().zip(group).for_each(|(b, &j)| *b = self.unless_beyond(j, 0.0, *b, 0.0));
        // Other limits take Dykstra's algorithm (Bauschke and Combettes 2008).
        let (goal, mut pushes) = (b.to_vec(), vec![0.0; b.len()]);
        for _ in 0..MOST_ROUNDS {
            let mut shrunk: Vec<f64> = goal.iter().zip(&pushes).map(|(goal, push)| goal - push).collect();
            shrink(&mut shrunk);
            (0..b.len()).for_each(|i| b[i] = shrunk[i] + pushes[i]);
            clamp(b);
            (0..b.len()).for_each(|i| pushes[i] += shrunk[i] - b[i]);
            if (0..b.len()).all(|i| (shrunk[i] - b[i]).abs() <= f64::EPSILON * goal[i].abs()) {
                break;
            }
        }
    }

    /// A `slope`, or `balanced` if it would push `b` beyond the limit that it is on.
    pub(in crate::solver) fn unless_beyond(&self, unknown: usize, b: f64, slope: f64, balanced: f64) -> f64 {
        let [low, high] = self.range(unknown);
        if (b == low && slope < balanced) || (b == high && slope > balanced) { balanced } else { slope }
    }

    /// Takes out of a group's `gradient` what the limits hold back: their Lagrange multipliers.
    pub(in crate::solver) fn discount_limits(
        &self,
        group: &[usize],
        [l1, l2]: [f64; 2],
        coefs: &[f64],
        gradient: &mut [f64],
    ) {
        let b = pick(coefs, group);
        let pulls = if l1 > 0.0 { self.penalty.gradient(l1, &b) } else { vec![0.0; b.len()] };
        for ((&unknown, b), pull) in group.iter().zip(b).zip(pulls) {
            gradient[unknown] =
                self.unless_beyond(unknown, b, gradient[unknown], if b == 0.0 { 0.0 } else { pull + l2 * b });
        }
    }
}
