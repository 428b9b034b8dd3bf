//! Finds terms that an L1 fit could have taken in place of the ones that it did.

use rand_chacha::rand_core::RngCore;

use crate::features::{Design, Scratch};
use crate::models::Fitted;
use crate::random::stream;

/// A term matters if its effect is at least this share of the largest.
const LEADING_SHARE: f64 = 0.2;
const DIRECTIONS: usize = 3;

/// Each leading term that equals a term of another column, apart from units, with that term.
pub(super) fn copied_terms(fitted: &Fitted, design: &Design<'_>) -> Vec<[usize; 2]> {
    let parts = fitted.model().coefficients();
    let effects = || {
        let of_parts = parts.iter().flat_map(|(_, fit)| fit.terms.iter().zip(fit.coefs.iter().zip(&fit.sds)));
        of_parts.map(|(&term, (b, sd))| (term, (b * sd).abs()))
    };
    let floor = LEADING_SHARE * effects().map(|(_, effect)| effect).fold(0.0, f64::max);
    let mut leading: Vec<usize> =
        effects().filter(|&(_, effect)| effect >= floor).map(|(term, _)| term).collect();
    leading.sort_unstable();
    leading.dedup();
    let (sketches, mut pairs) = (sketches(design), Vec::new());
    for term in leading {
        let own = design.expansion.categories().find(|category| category.terms.contains(&term));
        let own = own.map_or(term..term + 1, |category| category.terms);
        let is_copy = |other: &usize| {
            !own.contains(other)
                && (0..DIRECTIONS).all(|k| (sketches[term][k] - sketches[*other][k]).abs() < 1e-9)
        };
        if let Some(other) =
            (0..design.width()).find(is_copy).filter(|&other| !pairs.contains(&[other, term]))
        {
            pairs.push([term, other]);
        }
    }
    pairs
}

/// Each term's products with a few centred random vectors, scaled to a length of 1 and a positive
/// start. So copies have equal sketches, and one pass over the rows finds them all.
fn sketches(design: &Design<'_>) -> Vec<[f64; DIRECTIONS]> {
    let (mut random, rows) = (stream(0, "copies", 0), design.rows());
    let directions: [Vec<f64>; DIRECTIONS] = std::array::from_fn(|_| {
        let drawn: Vec<f64> = (0..rows).map(|_| f64::from(random.next_u32())).collect();
        let mean = drawn.iter().sum::<f64>() / rows as f64;
        drawn.iter().map(|value| value - mean).collect()
    });
    let (mut sketches, mut scratch) = (vec![[0.0; DIRECTIONS]; design.width()], Scratch::default());
    for position in 0..rows {
        design.for_each_nonzero(position as u32, &mut scratch, |term, value| {
            sketches[term]
                .iter_mut()
                .zip(&directions)
                .for_each(|(sum, direction)| *sum += value * direction[position]);
        });
    }
    sketches
        .iter()
        .map(|sketch| sketch.map(|sum| sum / crate::linalg::norm(sketch).copysign(sketch[0])))
        .collect()
}
