//! A natural cubic spline's terms, on the basis of R's `ns` (Chambers and Hastie 1992).

use serde::{Deserialize, Serialize};

use crate::linalg::{axpy, dot, norm};

/// A cubic's coefficients, the constant first.
type Cubic = [f64; 4];

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub(super) struct Spline {
    /// In rising order, with the ends. Empty for a column that does not vary.
    knots: Vec<f64>,
    /// Before the first knot and after each: every term's cubic in the distance from that knot, as a share
    /// of the whole range.
    pieces: Vec<Cubic>,
}

impl Spline {
    /// Of at most so many `terms`. It has fewer if the `values` are too few or their quantiles coincide.
    pub fn learn(mut values: Vec<f64>, terms: usize) -> Self {
        values.retain(|value| !value.is_nan());
        let mut distinct = Vec::new();
        for value in &values {
            if distinct.len() > terms {
                break;
            }
            distinct.extend((!distinct.contains(value)).then_some(*value));
        }
        let Some(terms) = distinct.len().checked_sub(1).filter(|&terms| terms > 0) else {
            return Self::default();
        };
        let mut knots = quantiles(&mut values, terms);
        knots.dedup();
        let span = knots[knots.len() - 1] - knots[0];
        let shares: Vec<f64> = knots.iter().map(|knot| (knot - knots[0]) / span).collect();
        Self { pieces: natural_pieces(&shares), knots }
    }

    fn terms(&self) -> usize {
        self.knots.len().saturating_sub(1)
    }

    pub fn is_intact(&self, most_terms: usize) -> bool {
        self.terms() <= most_terms && self.pieces.len() == self.terms() * (self.knots.len() + 1)
    }

    /// Calls `set(term, value)` for each of its terms.
    #[inline(always)]
    pub fn evaluate(&self, x: f64, mut set: impl FnMut(usize, f64)) {
        let [first, .., last] = self.knots[..] else { return };
        let (piece, terms) = (self.knots.iter().filter(|&&knot| knot <= x).count(), self.terms());
        let t = (x - self.knots[piece.saturating_sub(1)]) / (last - first);
        for (term, [a, b, c, d]) in self.pieces[piece * terms..][..terms].iter().enumerate() {
            set(term, a + t * (b + t * (c + t * d)));
        }
    }
}

/// The ends, and evenly spaced quantiles that cut the `values` into so many `parts`. They are of R's type 7.
fn quantiles(values: &mut [f64], parts: usize) -> Vec<f64> {
    let (last, mut settled) = (values.len() - 1, 0);
    let quantile = |part: usize| {
        let (below, share) = (last * part / parts, (last * part % parts) as f64 / parts as f64);
        let (_, &mut low, above) = values[settled..].select_nth_unstable_by(below - settled, f64::total_cmp);
        settled = below;
        let high = if share > 0.0 { above.iter().copied().fold(f64::INFINITY, f64::min) } else { low };
        low + share * (high - low)
    };
    (0..=parts).map(quantile).collect()
}

/// Every cubic B-spline between a knot and the next, by the recursion of de Boor (1972).
fn b_splines(knots: &[f64], interval: usize) -> Vec<Cubic> {
    let knot = |k: usize| knots[k.saturating_sub(3).min(knots.len() - 1)] - knots[interval];
    let mut splines = vec![[0.0; 4]; knots.len() + 3];
    splines[interval + 3][0] = 1.0;
    for degree in 1..4 {
        for k in interval..interval + 4 {
            // A cubic times the line that is 0 at one knot and 1 at another.
            let ramp = |cubic: Cubic, [zero, one]: [f64; 2], power: usize| match one - zero {
                0.0 => 0.0,
                width => {
                    (power.checked_sub(1).map_or(0.0, |lower| cubic[lower]) - zero * cubic[power]) / width
                }
            };
            let (own, next) = (splines[k], splines[k + 1]);
            splines[k] = std::array::from_fn(|power| {
                ramp(own, [knot(k), knot(k + degree)], power)
                    + ramp(next, [knot(k + degree + 1), knot(k + 1)], power)
            });
        }
    }
    splines.pop();
    splines
}

/// The B-splines but the first, turned by two Householder reflections so that all but the leading two are
/// straight at both ends. Those two are left out.
fn natural_pieces(knots: &[f64]) -> Vec<Cubic> {
    let mut pieces: Vec<Vec<Cubic>> =
        (0..knots.len() - 1).map(|k| b_splines(knots, k).split_off(1)).collect();
    let (count, width) = (pieces[0].len(), 1.0 - knots[knots.len() - 2]);
    let (left, right) = (pieces[0].clone(), pieces[pieces.len() - 1].clone());
    let bend = |k: usize| if k + 3 < count { 0.0 } else { right[k][2] + 3.0 * width * right[k][3] };
    let mut bends = [left.iter().map(|cubic| cubic[2]).collect::<Vec<_>>(), (0..count).map(bend).collect()];
    let reflect = |normal: &[f64], values: &mut [f64]| {
        let tail = values.len() - normal.len();
        let amount = dot(normal, &values[tail..]) / normal[0];
        axpy(&mut values[tail..], -amount, normal);
    };
    let normal = |bend: &[f64]| {
        let length = if bend[0] < 0.0 { -norm(bend) } else { norm(bend) };
        (0..bend.len()).map(|k| bend[k] / length + f64::from(k == 0)).collect::<Vec<_>>()
    };
    let first = normal(&bends[0]);
    reflect(&first, &mut bends[1]);
    let normals = [first, normal(&bends[1][1..])];

    pieces.insert(0, left.iter().map(|&[a, b, ..]| [a, b, 0.0, 0.0]).collect());
    let tangent = |&[a, b, c, d]: &Cubic| {
        [a + width * (b + width * (c + width * d)), b + width * (2.0 * c + 3.0 * width * d), 0.0, 0.0]
    };
    pieces.push(right.iter().map(tangent).collect());
    let turned = |piece: Vec<Cubic>| {
        let by_power = [0, 1, 2, 3].map(|power| {
            let mut values: Vec<f64> = piece.iter().map(|cubic| cubic[power]).collect();
            normals.iter().for_each(|normal| reflect(normal, &mut values));
            values
        });
        (2..count).map(move |k| by_power.each_ref().map(|values| values[k]))
    };
    pieces.into_iter().flat_map(turned).collect()
}
