//! The cost of a set of rows, kept up to date as rows are added.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub(super) trait Impurity {
    fn clear(&mut self);
    fn add(&mut self, target: f64, weight: f64);
    /// The impurity times the rows' weight.
    fn cost(&self) -> f64;
}

/// Targets must be centred on their node, or their squares would cancel.
#[derive(Default)]
pub(super) struct Squares {
    weight: f64,
    sum: f64,
    squares: f64,
}

impl Impurity for Squares {
    fn clear(&mut self) {
        *self = Self::default();
    }

    #[inline(always)]
    fn add(&mut self, target: f64, weight: f64) {
        self.weight += weight;
        self.sum += weight * target;
        self.squares += weight * target * target;
    }

    #[inline(always)]
    fn cost(&self) -> f64 {
        self.squares - self.sum * self.sum / self.weight
    }
}

fn times_log(x: f64) -> f64 {
    if x > 0.0 { x * x.ln() } else { 0.0 }
}

/// Half the Poisson deviance.
#[derive(Default)]
pub(super) struct Poisson {
    weight: f64,
    sum: f64,
    logs: f64,
}

impl Impurity for Poisson {
    fn clear(&mut self) {
        *self = Self::default();
    }

    fn add(&mut self, target: f64, weight: f64) {
        self.weight += weight;
        self.sum += weight * target;
        self.logs += weight * times_log(target);
    }

    /// A leaf may not predict 0.
    fn cost(&self) -> f64 {
        if self.sum > 0.0 { self.logs - self.sum * (self.sum / self.weight).ln() } else { f64::INFINITY }
    }
}

/// Gini's index, or the entropy in bits.
pub(super) struct Mixture<const IS_ENTROPY: bool> {
    /// Each class's weight, and its term of `sum`.
    classes: Vec<(f64, f64)>,
    weight: f64,
    sum: f64,
}

impl<const IS_ENTROPY: bool> Mixture<IS_ENTROPY> {
    pub fn new(classes: usize) -> Self {
        Self { classes: vec![(0.0, 0.0); classes], weight: 0.0, sum: 0.0 }
    }
}

impl<const IS_ENTROPY: bool> Impurity for Mixture<IS_ENTROPY> {
    fn clear(&mut self) {
        self.classes.fill((0.0, 0.0));
        (self.weight, self.sum) = (0.0, 0.0);
    }

    #[inline(always)]
    fn add(&mut self, class: f64, weight: f64) {
        let (own, term) = &mut self.classes[class as u32 as usize];
        *own += weight;
        let before = std::mem::replace(term, if IS_ENTROPY { times_log(*own) } else { *own * *own });
        self.sum += *term - before;
        self.weight += weight;
    }

    #[inline(always)]
    fn cost(&self) -> f64 {
        if IS_ENTROPY {
            (times_log(self.weight) - self.sum) * std::f64::consts::LOG2_E
        } else {
            self.weight - self.sum / self.weight
        }
    }
}

/// An integer that sorts as the number does. The map is its own inverse.
pub(super) fn sortable(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

/// The absolute deviation from the weighted median, which tops the lower of two heaps.
#[derive(Default)]
pub(super) struct Deviations {
    /// Sortable targets, with the bits of their weights.
    lower: BinaryHeap<(i64, u64)>,
    upper: BinaryHeap<Reverse<(i64, u64)>>,
    /// Of the weights and of the weighted targets: the upper heap's less the lower one's.
    excess: [f64; 2],
}

fn unpack((key, weight): (i64, u64)) -> (f64, f64) {
    (f64::from_bits(sortable(key) as u64), f64::from_bits(weight))
}

impl Deviations {
    fn count(&mut self, entry: (i64, u64), times: f64) {
        let (target, weight) = unpack(entry);
        self.excess = [self.excess[0] + times * weight, self.excess[1] + times * weight * target];
    }
}

impl Impurity for Deviations {
    fn clear(&mut self) {
        self.lower.clear();
        self.upper.clear();
        self.excess = [0.0; 2];
    }

    fn add(&mut self, target: f64, weight: f64) {
        let entry = (sortable(target.to_bits() as i64), weight.to_bits());
        let is_upper = self.lower.peek().is_some_and(|&top| entry > top);
        if is_upper {
            self.upper.push(Reverse(entry))
        } else {
            self.lower.push(entry)
        }
        self.count(entry, if is_upper { 1.0 } else { -1.0 });
        while self.excess[0] > 0.0
            && let Some(Reverse(entry)) = self.upper.pop()
        {
            self.lower.push(entry);
            self.count(entry, -2.0);
        }
        while let Some(&entry) = self
            .lower
            .peek()
            .filter(|&&top| self.lower.len() > 1 && self.excess[0] + 2.0 * unpack(top).1 <= 0.0)
        {
            self.lower.pop();
            self.upper.push(Reverse(entry));
            self.count(entry, 2.0);
        }
    }

    fn cost(&self) -> f64 {
        self.excess[1] - self.excess[0] * self.lower.peek().map_or(0.0, |&top| unpack(top).0)
    }
}
