//! Small operations on lists of numbers.

use crate::linalg::exp_of_negative;

/// The index of the largest value, or of the first of several.
pub fn first_largest(values: &[f64]) -> usize {
    (1..values.len()).fold(0, |best, i| if values[i] > values[best] { i } else { best })
}

pub fn weighted_median(values: &mut [(f64, f64)]) -> f64 {
    weighted_quantile(values, 0.5)
}

/// Of values with their weights, which it reorders. It is the midpoint where the two sides balance, and 0 of none.
pub fn weighted_quantile(values: &mut [(f64, f64)], share: f64) -> f64 {
    let weight_of = |values: &[(f64, f64)]| values.iter().map(|(_, weight)| weight).sum::<f64>();
    let wanted = weight_of(values) * share;
    let (mut rest, mut below, mut next) = (values, 0.0, None);
    while !rest.is_empty() {
        let (lower, &mut (value, weight), upper) =
            rest.select_nth_unstable_by(rest.len() / 2, |a, b| a.0.total_cmp(&b.0));
        let before = below + weight_of(lower);
        if before > wanted * (1.0 - 1e-12) && !lower.is_empty() {
            (rest, next) = (lower, Some(value));
        } else if before + weight <= wanted * (1.0 - 1e-12) && !upper.is_empty() {
            (rest, below) = (upper, before + weight);
        } else if before + weight > wanted * (1.0 + 1e-12) {
            return value;
        } else {
            let later = upper.iter().filter(|(_, weight)| *weight > 0.0).map(|(value, _)| *value);
            return value.midpoint(later.chain(next).reduce(f64::min).unwrap_or(value));
        }
    }
    0.0
}

/// Divides by their sum.
pub fn normalise(weights: &mut [f64]) {
    let total: f64 = weights.iter().sum();
    weights.iter_mut().for_each(|weight| *weight /= total);
}

/// Turns scores into probabilities in proportion to their exponentials.
pub fn softmax(scores: &mut [f64]) {
    let highest = scores.iter().copied().fold(f64::MIN, f64::max);
    crate::linalg::vectorised!(for score in &mut *scores {
        *score = exp_of_negative(*score - highest);
    });
    normalise(scores);
}

/// Removes the items at rising `positions`, some of which may lie past the end.
pub fn delete<T>(items: &mut Vec<T>, positions: &[usize]) {
    for &position in positions.iter().rev() {
        if position < items.len() {
            items.remove(position);
        }
    }
}

/// The size of the fewest, most nearly equal groups of at most `most` that hold `count` items.
pub fn even_group_size(count: usize, most: usize) -> usize {
    count.div_ceil(count.div_ceil(most))
}

/// The values at some indices.
pub fn pick<T: Copy>(values: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&i| values[i]).collect()
}

/// The indices below `count` that pass a test.
pub fn indices_where(count: usize, test: impl Fn(usize) -> bool) -> Vec<usize> {
    // Without a branch, which would often be mispredicted.
    let (mut found, mut end) = (vec![0; count], 0);
    (0..count).for_each(|i| (found[end], end) = (i, end + usize::from(test(i))));
    found.truncate(end);
    found
}

/// The largest absolute value, or 0 of none.
pub fn largest_size(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()))
}

/// Entry by entry.
pub fn times(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a * b).collect()
}

/// The distinct `indices`, all below `count`, in order of first use, and each one's place among them.
pub fn first_uses<'a>(indices: impl Iterator<Item = &'a usize>, count: usize) -> (Vec<usize>, Vec<usize>) {
    let (mut distinct, mut places) = (Vec::new(), vec![usize::MAX; count]);
    for &index in indices {
        if places[index] == usize::MAX {
            places[index] = distinct.len();
            distinct.push(index);
        }
    }
    (distinct, places)
}

/// Takes the first `count` entries off each slice.
pub fn take_front<'s>(slices: &mut [&'s mut [f64]], count: usize) -> Vec<&'s mut [f64]> {
    slices.iter_mut().filter_map(|rest| rest.split_off_mut(..count)).collect()
}
