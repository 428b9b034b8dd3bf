//! Halves points again and again, along their widest dimension: the shape of a k-d tree. Any shape
//! gives the right neighbours, so the one for all rows serves every fold.

use super::points::Points;
use crate::linalg::first_largest;

/// Node `i` has the children `2i + 1` and `2i + 2`. All leaves are equally deep.
pub(super) struct Halving {
    /// By inner node, a dimension and the value from which on the second child is nearer.
    pub splits: Vec<(usize, f64)>,
    /// Each one's points.
    pub leaves: Vec<Vec<u32>>,
}

impl Halving {
    pub fn new(points: &Points, largest_leaf: usize) -> Self {
        let leaves = points.count.div_ceil(largest_leaf).next_power_of_two();
        let mut halving = Self { splits: vec![(0, 0.0); leaves - 1], leaves: Vec::with_capacity(leaves) };
        halving.divide(points, 0, &mut (0..points.count as u64).collect::<Vec<_>>());
        halving
    }

    /// The low half of each member is a point, and the high half is scratch.
    fn divide(&mut self, points: &Points, node: usize, members: &mut [u64]) {
        if node >= self.splits.len() {
            return self.leaves.push(members.iter().map(|&member| member as u32).collect());
        }
        // A sample and single precision will do.
        let (scales, point) =
            (&points.standardiser.inverse_scales, |member: u64| points.point(member as u32 as usize));
        let sample = || members.iter().step_by(members.len().div_ceil(16)).map(|&member| member as u32);
        let ranges: Vec<[f64; 2]> = (0..scales.len()).map(|j| points.range(j, sample())).collect();
        let widths: Vec<f64> =
            ranges.iter().zip(scales).map(|([low, high], inverse)| (high - low) * inverse).collect();
        let widest = first_largest(&widths);
        let (low, inverse) = (ranges[widest][0], scales[widest]);
        for member in &mut *members {
            let bits = (((point(*member)[widest] - low) * inverse) as f32).to_bits();
            let key = bits ^ ((bits as i32 >> 31) as u32 | 1 << 31);
            *member = u64::from(key) << 32 | u64::from(*member as u32);
        }
        let half = members.len() / 2;
        self.splits[node] = (widest, point(*members.select_nth_unstable(half).1)[widest]);
        let (left, right) = members.split_at_mut(half);
        self.divide(points, 2 * node + 1, left);
        self.divide(points, 2 * node + 2, right);
    }

    /// With only some of its `count` points, numbered as they are listed.
    pub fn restricted(&self, count: usize, kept: &[u32]) -> Self {
        let mut numbers = vec![None; count];
        (0..).zip(kept).for_each(|(number, &point)| numbers[point as usize] = Some(number));
        let own = |leaf: &Vec<u32>| leaf.iter().filter_map(|&point| numbers[point as usize]).collect();
        Self { splits: self.splits.clone(), leaves: self.leaves.iter().map(own).collect() }
    }
}
