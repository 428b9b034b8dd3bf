//! The quadratic model of the loss with the penalty, by the Hessian's places.

use std::ops::Range;

use crate::linalg::{Matrix, dot, pick, subtract_combination};
use crate::solver::methods::newton::Newton;
use crate::solver::methods::newton::hessian::Hessian;
use crate::solver::penalty::groups;
use crate::solver::{Problem, Strength};

/// One group of the working set.
pub(super) struct Block<'a> {
    pub unknowns: &'a [usize],
    pub places: Range<usize>,
    pub l1: f64,
    pub l2: f64,
    /// Its own part of the Hessian, with any damping.
    pub hessian: Matrix,
    /// At least the largest eigenvalue of that with the ridge part, by Gershgorin's theorem.
    pub curvature: f64,
}

pub(super) struct Model<'a> {
    pub problem: Problem<'a>,
    pub hessian: &'a Hessian,
    /// In the order of their places.
    pub blocks: Vec<Block<'a>>,
    /// Each place as its own index, for the kernels that take lists.
    pub places: Vec<usize>,
    /// The point that the model is taken at.
    pub start: Point,
}

#[derive(Clone)]
pub(super) struct Point {
    pub coefs: Vec<f64>,
    /// The model's negative gradient, but for the changes of the place's own block and of earlier ones.
    /// Those can be read off its row, so a sweep needs only the Hessian's lower triangle.
    pub partial_slopes: Vec<f64>,
}

impl<'a> Model<'a> {
    pub fn new(newton: &'a Newton<'_>, hessian: &'a Hessian, strength: Strength) -> Self {
        let block = |unknowns: &'a [usize]| {
            let (first, size, factor) =
                (hessian.place(unknowns[0]), unknowns.len(), newton.factors[unknowns[0]]);
            let damping = |i: usize, j: usize| if i == j { 1.0 + newton.iterative.damping } else { 1.0 };
            let own = Matrix::from_fn(size, size, |i, j| hessian.entry(first + i, first + j) * damping(i, j));
            let sums = (0..size).map(|j| own.col(j).iter().map(|entry| entry.abs()).sum());
            let (l1, l2) = (strength.l1 * factor, strength.l2 * factor);
            let curvature = sums.fold(1e-280, f64::max) + l2;
            Block { unknowns, places: first..first + size, l1, l2, hessian: own, curvature }
        };
        let mut blocks: Vec<Block<'_>> = groups(newton.problem.penalty, &newton.working).map(block).collect();
        blocks.sort_unstable_by_key(|block| block.places.start);
        let [coefs, partial_slopes] =
            [&newton.state.coefs, &newton.state.gradient].map(|values| pick(values, &hessian.known));
        let (start, places) = (Point { coefs, partial_slopes }, (0..hessian.size()).collect());
        Self { problem: newton.problem, hessian, blocks, places, start }
    }

    /// How far each coefficient is from the start.
    pub fn changes(&self, point: &Point) -> Vec<f64> {
        point.coefs.iter().zip(&self.start.coefs).map(|(now, then)| now - then).collect()
    }

    /// Writes the negative gradient of a block's smooth part.
    #[inline(always)]
    pub fn slopes(&self, block: &Block<'_>, point: &Point, changes: &[f64], slopes: &mut Vec<f64>) {
        let (first, own) = (block.places.start, &changes[block.places.clone()]);
        slopes.clear();
        let found = |place: usize, earlier: f64| {
            let within: f64 =
                block.hessian.col(place - first).iter().zip(own).map(|(entry, change)| entry * change).sum();
            slopes.push(point.partial_slopes[place] - earlier - within - block.l2 * point.coefs[place]);
        };
        crate::linalg::dots(
            |place| self.hessian.row(place),
            &self.places[block.places.clone()],
            &changes[..first],
            found,
        );
    }

    /// Gives a block new coefficients, and leaves their changes in `b`.
    #[inline(always)]
    pub fn set(&self, block: &Block<'_>, point: &mut Point, b: &mut [f64]) {
        for (b, old) in b.iter_mut().zip(&mut point.coefs[block.places.clone()]) {
            (*old, *b) = (*b, *b - *old);
        }
        if b.iter().any(|&change| change != 0.0) {
            let earlier = &mut point.partial_slopes[..block.places.start];
            subtract_combination(
                earlier,
                |place| self.hessian.row(place),
                &self.places[block.places.clone()],
                b,
            );
        }
    }

    /// The objective up to a constant, and about how far round-off may move it. Infinite beyond the limits.
    pub fn value(&self, point: &Point) -> [f64; 2] {
        let (changes, mut smooth, mut penalty) = (self.changes(point), 0.0, 0.0);
        for Block { unknowns, places, l1, l2, hessian, .. } in &self.blocks {
            let (b, own) = (&point.coefs[places.clone()], &changes[places.clone()]);
            for (i, &unknown) in unknowns.iter().enumerate() {
                let [low, high] = self.problem.range(unknown);
                let within: f64 = hessian.col(i).iter().zip(own).map(|(entry, change)| entry * change).sum();
                smooth += if (low..=high).contains(&b[i]) { 0.5 * own[i] * within } else { f64::INFINITY };
                penalty += 0.5 * l2 * b[i] * b[i];
            }
            penalty += if *l1 > 0.0 { self.problem.penalty.value(*l1, b) } else { 0.0 };
        }
        [smooth - dot(&changes, &point.partial_slopes) + penalty, 16.0 * f64::EPSILON * penalty]
    }

    /// Moves the `point` to the `trial`, unless that is worse by more than round-off.
    pub fn accept(&self, point: &mut Point, trial: Point) -> bool {
        let [value, round_off] = self.value(point);
        let is_better = self.value(&trial)[0] <= value + round_off;
        if is_better {
            *point = trial;
        }
        is_better
    }
}
