//! The quadratic model of the loss with the penalty, in which each unknown has a place.

use std::ops::Range;

use super::root::Root;
use super::small_group::SmallGroup;
use crate::linalg::{FewColumns, Matrix, dot, dots, pick, subtract_combination};
use crate::solver::methods::newton::Newton;
use crate::solver::methods::newton::hessian::Hessian;
use crate::solver::penalty::groups;
use crate::solver::{Problem, Strength};

/// What the model knows of the second derivatives.
#[derive(Clone, Copy)]
pub(super) enum Curvature<'a> {
    Whole(&'a Hessian),
    Root(&'a Root),
}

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
    /// Its part of a [`Root`].
    columns: Option<&'a FewColumns>,
    /// If it can be minimised exactly, and the weight of its length.
    pub exact: Option<(&'a SmallGroup, f64)>,
}

pub(super) struct Model<'a> {
    pub problem: Problem<'a>,
    pub curvature: Curvature<'a>,
    /// In the order of their places.
    pub blocks: Vec<Block<'a>>,
    /// By place.
    pub unknowns: Vec<usize>,
    /// Each place as its own index, for the kernels that take lists.
    places: Vec<usize>,
    /// The point that the model is taken at, and its negative gradient there.
    pub start: Point,
    gradient: Vec<f64>,
    /// What 1 stands for in a point's `image`, which keeps that within single precision's range.
    unit: f64,
}

#[derive(Clone)]
pub(super) struct Point {
    pub coefs: Vec<f64>,
    /// With a whole Hessian: the model's negative gradient, but for the changes of the place's own block and
    /// of earlier ones. Those can be read off its row, so a sweep needs only the lower triangle.
    pub partial_slopes: Vec<f64>,
    /// With a root: its product with the changes.
    pub image: Vec<f32>,
}

impl<'a> Model<'a> {
    pub fn new(newton: &'a Newton<'_>, curvature: Curvature<'a>, strength: Strength) -> Self {
        let (problem, mut end) = (newton.problem, 0);
        let block = |unknowns: &'a [usize]| {
            let (size, factor) = (unknowns.len(), newton.factors[unknowns[0]]);
            end += size;
            let (first, part, hessian) = match curvature {
                Curvature::Whole(hessian) => {
                    let first = hessian.place(unknowns[0]);
                    let mut own = Matrix::from_fn(size, size, |i, j| hessian.entry(first + i, first + j));
                    (0..size).for_each(|i| own[(i, i)] *= 1.0 + newton.iterative.damping);
                    (first, None, own)
                }
                Curvature::Root(root) => {
                    let part = root.group(unknowns[0]);
                    (end - size, Some(part), part.hessian.clone())
                }
            };
            let sums = (0..size).map(|j| hessian.col(j).iter().map(|entry| entry.abs()).sum());
            let (l1, l2) = (strength.l1 * factor, strength.l2 * factor);
            let curvature = sums.fold(1e-280, f64::max) + l2;
            let weight =
                problem.penalty.weight_of_length(l1, size).filter(|_| l1 > 0.0 && problem.bounds.is_empty());
            let (columns, exact) =
                (part.map(|part| &part.columns), part.and_then(|part| part.small.as_ref()).zip(weight));
            Block { unknowns, places: first..first + size, l1, l2, hessian, curvature, columns, exact }
        };
        let mut blocks: Vec<Block<'_>> = groups(problem.penalty, &newton.working).map(block).collect();
        blocks.sort_unstable_by_key(|block| block.places.start);

        let (unknowns, height) = match curvature {
            Curvature::Whole(hessian) => (hessian.known.clone(), 0),
            Curvature::Root(root) => {
                (blocks.iter().flat_map(|block| block.unknowns).copied().collect(), root.height())
            }
        };
        let [coefs, gradient] =
            [&newton.state.coefs, &newton.state.gradient].map(|values| pick(values, &unknowns));
        let partial_slopes = if height == 0 { gradient.clone() } else { Vec::new() };
        let (start, places) =
            (Point { coefs, partial_slopes, image: vec![0.0; height] }, (0..unknowns.len()).collect());
        let unit = newton.state.sums.loss.sqrt().max(1e-150) * 1e-9;
        Self { problem, curvature, blocks, unknowns, places, start, gradient, unit }
    }

    /// The `coefs` go by unknown.
    pub fn point_at(&self, coefs: &[f64]) -> Point {
        let mut point = self.start.clone();
        for block in &self.blocks {
            let mut b = pick(coefs, block.unknowns);
            self.set(block, &mut point, &mut b);
            self.update_image(&mut point, (block, &b), block, &mut []);
        }
        point
    }

    /// How far each coefficient is from the start.
    pub fn changes(&self, point: &Point) -> Vec<f64> {
        point.coefs.iter().zip(&self.start.coefs).map(|(now, then)| now - then).collect()
    }

    /// Gives a block new coefficients, and leaves their changes in `b`. With a root, the point is not whole
    /// again until [`Self::update_image`] has heard of them.
    #[inline(always)]
    pub fn set(&self, block: &Block<'_>, point: &mut Point, b: &mut [f64]) {
        for (b, old) in b.iter_mut().zip(&mut point.coefs[block.places.clone()]) {
            (*old, *b) = (*b, *b - *old);
        }
        if let Curvature::Whole(hessian) = self.curvature
            && b.iter().any(|&change| change != 0.0)
        {
            let earlier = &mut point.partial_slopes[..block.places.start];
            subtract_combination(earlier, |place| hessian.row(place), &self.places[block.places.clone()], b);
        }
    }

    /// Brings the point's image up to date with the `last` block's changes, and then writes the `next`
    /// one's products with it.
    #[inline(always)]
    pub fn update_image(
        &self,
        point: &mut Point,
        (last, changes): (&Block<'_>, &[f64]),
        next: &Block<'_>,
        products: &mut [f64],
    ) {
        if let (Some(columns), Some(next)) = (last.columns, next.columns) {
            let changes = if changes.iter().all(|&change| change == 0.0) { &[] } else { changes };
            columns.add_and_correlate(&mut point.image, changes, 1.0 / self.unit, next, products);
        }
    }

    /// Makes `slopes` the negative gradient of a block's smooth part. With a root, they must be the block's
    /// products with the image.
    #[inline(always)]
    pub fn slopes(&self, block: &Block<'_>, point: &Point, changes: &[f64], slopes: &mut [f64]) {
        let (first, own) = (block.places.start, &changes[block.places.clone()]);
        let Curvature::Whole(hessian) = self.curvature else {
            for (slope, place) in slopes.iter_mut().zip(first..) {
                *slope = self.gradient[place] - self.unit * *slope - block.l2 * point.coefs[place];
            }
            return;
        };
        let found = |place: usize, earlier: f64| {
            let within: f64 =
                block.hessian.col(place - first).iter().zip(own).map(|(entry, change)| entry * change).sum();
            slopes[place - first] =
                point.partial_slopes[place] - earlier - within - block.l2 * point.coefs[place];
        };
        dots(|place| hessian.row(place), &self.places[block.places.clone()], &changes[..first], found);
    }

    /// The objective up to a constant, and about how far round-off may move it. Infinite beyond the limits.
    pub fn value(&self, point: &Point) -> [f64; 2] {
        let (changes, mut smooth, mut penalty) = (self.changes(point), 0.0, 0.0);
        for Block { unknowns, places, l1, l2, hessian, columns, .. } in &self.blocks {
            let (b, own) = (&point.coefs[places.clone()], &changes[places.clone()]);
            let is_beyond = |(&unknown, b): (&usize, &f64)| {
                let [low, high] = self.problem.range(unknown);
                !(low..=high).contains(b)
            };
            if !self.problem.bounds.is_empty() && unknowns.iter().zip(b).any(is_beyond) {
                smooth += f64::INFINITY;
            }
            if columns.is_none() {
                for (i, change) in own.iter().enumerate() {
                    let within: f64 =
                        hessian.col(i).iter().zip(own).map(|(entry, other)| entry * other).sum();
                    smooth += 0.5 * change * within;
                }
            }
            penalty += if *l2 > 0.0 { 0.5 * l2 * dot(b, b) } else { 0.0 };
            penalty += if *l1 > 0.0 { self.problem.penalty.value(*l1, b) } else { 0.0 };
        }
        let image: Vec<f64> = point.image.iter().map(|&entry| f64::from(entry) * self.unit).collect();
        let rough = 0.5 * dot(&image, &image);
        let slopes = if image.is_empty() { &point.partial_slopes } else { &self.gradient };
        [smooth + rough - dot(&changes, slopes) + penalty, 16.0 * f64::EPSILON * penalty + 1e-6 * rough]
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
