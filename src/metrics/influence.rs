//! Each row's influence on `auc`, `f1` and `balanced_accuracy`, which are not means over rows.
//!
//! The influences have a weighted mean of 0, and the standard error of that mean is the score's.

use super::Metric;
use super::losses::Mass;
use crate::linalg::first_largest;

/// Rows with their classes' probabilities.
pub(super) struct Classified<'a> {
    /// Each row's class and weight.
    pub rows: &'a [(usize, f64)],
    pub probabilities: &'a [f64],
    pub positive: usize,
}

impl Classified<'_> {
    fn classes(&self) -> usize {
        self.probabilities.len() / self.rows.len()
    }

    fn mass(&self, has_class: impl Fn(usize) -> bool) -> Mass {
        let mut mass = Mass::default();
        self.rows
            .iter()
            .filter(|(class, _)| has_class(*class))
            .for_each(|&(_, weight)| mass.add(Mass::of(weight)));
        mass
    }

    pub fn standard_error(&self, metric: Metric) -> f64 {
        let squares =
            self.influences(metric).into_iter().zip(self.rows).map(|(own, (_, weight))| weight * own * own);
        let all = self.mass(|_| true);
        (squares.sum::<f64>() / all.total / (all.rows() - 1.0)).sqrt()
    }

    pub fn influences(&self, metric: Metric) -> Vec<f64> {
        let predicted: Vec<usize> = self.probabilities.chunks(self.classes()).map(first_largest).collect();
        let is_binary = self.classes() == 2 && metric != Metric::BalancedAccuracy;
        let (mut sums, mut counted) = (vec![0.0; self.rows.len()], 0.0);
        for class in if is_binary { self.positive..self.positive + 1 } else { 0..self.classes() } {
            let of_class = match metric {
                Metric::Auc => self.on_auc(class),
                Metric::F1 => self.on_ratio(&predicted, |actual, predicted| {
                    [
                        2.0 * f64::from(actual == class && predicted == class),
                        f64::from(actual == class) + f64::from(predicted == class),
                    ]
                }),
                _ => self.on_ratio(&predicted, |actual, predicted| {
                    [f64::from(actual == class && predicted == class), f64::from(actual == class)]
                }),
            };
            if let Some(influences) = of_class {
                sums.iter_mut().zip(influences).for_each(|(sum, own)| *sum += own);
                counted += 1.0;
            }
        }
        let total = self.mass(|_| true).total;
        sums.into_iter().map(|sum| sum * total / counted).collect()
    }

    /// Per unit of weight, on a ratio of two sums. `parts` gives a row's term in each.
    fn on_ratio(&self, predicted: &[usize], parts: impl Fn(usize, usize) -> [f64; 2]) -> Option<Vec<f64>> {
        let rows = || {
            self.rows
                .iter()
                .zip(predicted)
                .map(|(&(actual, weight), &predicted)| (parts(actual, predicted), weight))
        };
        let [above, below] = [0, 1].map(|k| rows().map(|(parts, weight)| weight * parts[k]).sum::<f64>());
        (below > 0.0).then(|| rows().map(|([own, base], _)| (own - above / below * base) / below).collect())
    }

    /// Per unit of weight, from each row's placement among those of the other side (DeLong, DeLong
    /// and Clarke-Pearson 1988).
    fn on_auc(&self, class: usize) -> Option<Vec<f64>> {
        let sides = [false, true].map(|is_own| self.mass(|actual| (actual == class) == is_own));
        if sides.iter().any(|side| side.total == 0.0) {
            return None;
        }
        let classes = self.classes();
        let (share, side_of) = (
            |i: usize| self.probabilities[i * classes + class],
            |i: usize| usize::from(self.rows[i].0 == class),
        );
        let mut order: Vec<usize> = (0..self.rows.len()).collect();
        order.sort_unstable_by(|&a, &b| share(a).total_cmp(&share(b)));
        let (mut placements, mut lower, mut auc) = (vec![0.0; order.len()], [0.0; 2], 0.0);
        for tied in order.chunk_by(|&a, &b| share(a) == share(b)) {
            let mut own = [0.0; 2];
            tied.iter().for_each(|&i| own[side_of(i)] += self.rows[i].1);
            let beaten = |side: usize| (lower[side] + own[side] / 2.0) / sides[side].total;
            tied.iter().for_each(|&i| placements[i] = [1.0 - beaten(1), beaten(0)][side_of(i)]);
            auc += beaten(0) * own[1] / sides[1].total;
            lower = [lower[0] + own[0], lower[1] + own[1]];
        }
        // Each side's variance loses a degree of freedom of its own, in place of one for all rows.
        let unbiased = |mass: Mass| (mass.rows() / (mass.rows() - 1.0)).sqrt();
        let factors = sides.map(|side| unbiased(side) / unbiased(self.mass(|_| true)) / side.total);
        Some(
            placements
                .iter()
                .enumerate()
                .map(|(i, placement)| (placement - auc) * factors[side_of(i)])
                .collect(),
        )
    }
}
