//! A fitted linear model.

use serde::{Deserialize, Serialize};

use crate::features::{Design, ScaledTerms, Scratch, Standardiser};
use crate::linalg::{dot, pick};
use crate::models::Predict;
use crate::models::job::in_chunks;
use crate::solver::loss::Link;

/// The relaxed lasso (Meinshausen 2007): `share` of a penalised fit, and the rest of least squares on its terms.
pub(super) fn blend(share: f64, penalised: &[f64], free: &[f64], out: &mut [f64]) {
    for (b, (penalised, free)) in out.iter_mut().zip(penalised.iter().zip(free)) {
        *b = share * penalised + (1.0 - share) * free;
    }
}

/// A linear model in the data's own units.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Fit {
    pub intercept: f64,
    /// The terms whose coefficient is not zero, in rising order.
    pub terms: Vec<usize>,
    pub coefs: Vec<f64>,
    /// Those terms' standard deviations on the training rows; about 0 without an intercept.
    pub sds: Vec<f64>,
    /// Turns the linear predictor into the prediction.
    #[serde(default)]
    pub link: Link,
}

impl Fit {
    /// From terms with their coefficients, and every term's standard deviation.
    pub(super) fn new(intercept: f64, coefs: impl Iterator<Item = (usize, f64)>, sds: &[f64]) -> Self {
        let mut nonzero: Vec<(usize, f64)> = coefs.collect();
        nonzero.retain(|&(_, b)| b != 0.0);
        nonzero.sort_unstable_by_key(|&(j, _)| j);
        let (terms, coefs): (Vec<usize>, Vec<f64>) = nonzero.into_iter().unzip();
        Self { intercept, sds: pick(sds, &terms), terms, coefs, link: Link::Identity }
    }

    /// From the coefficients of scaled `terms`. One past those is the intercept's, which adds to `level`.
    pub(super) fn unscaled(
        level: f64,
        coefs: impl Iterator<Item = (usize, f64)>,
        scaled: &ScaledTerms,
    ) -> Self {
        let (Standardiser { terms, centres, inverse_scales }, mut intercept) = (&scaled.standardiser, level);
        let unscale = |(k, b): (usize, f64)| {
            intercept += if k < terms.len() { -b * inverse_scales[k] * centres[k] } else { b };
            Some((*terms.get(k)?, b * inverse_scales[k]))
        };
        let nonzero: Vec<_> = coefs.filter_map(unscale).collect();
        Self::new(intercept, nonzero.into_iter(), &scaled.spreads)
    }

    /// Without terms.
    pub fn constant(intercept: f64, link: Link) -> Self {
        Self { link, ..Self::new(intercept, std::iter::empty(), &[]) }
    }

    /// Puts a coefficient back on the limit that unscaling has rounded it off. `bounds` go by term, or are empty.
    pub(super) fn on_limits(mut self, bounds: &[[f64; 2]]) -> Self {
        for (b, limits) in
            self.coefs.iter_mut().zip(&self.terms).filter_map(|(b, &j)| Some((b, bounds.get(j)?)))
        {
            *b =
                *limits.iter().find(|&limit| (*b - limit).abs() <= 4.0 * f64::EPSILON * b.abs()).unwrap_or(b);
        }
        self
    }

    /// A coefficient for every term.
    pub fn dense(&self, width: usize) -> Vec<f64> {
        let mut dense = vec![0.0; width];
        self.terms.iter().zip(&self.coefs).for_each(|(&j, &b)| dense[j] = b);
        dense
    }
}

impl Predict for Fit {
    fn predict(&self, design: &Design<'_>, positions: &[u32]) -> Vec<f64> {
        let (dense, density) = (self.dense(design.width()), design.density());
        let at_once = ((1 << 18) as f64 / (density * dense.len() as f64 + 1.0)) as usize + 1;
        in_chunks(positions, at_once, |positions| {
            let mut scratch = Scratch::default();
            let of_row = |&position: &u32| {
                let mut sum = 0.0;
                if density < 0.25 {
                    design.for_each_nonzero(position, &mut scratch, |j, value| sum += dense[j] * value);
                } else {
                    sum = dot(&dense, design.row(position, &mut scratch));
                }
                self.link.mean(self.intercept + sum + design.offset(position))
            };
            positions.iter().map(of_row).collect()
        })
    }

    fn is_intact(&self, width: usize, outputs: usize) -> bool {
        outputs == 1 && self.terms.len() == self.coefs.len() && self.terms.iter().all(|&j| j < width)
    }

    fn coefficients(&self) -> Vec<(Option<usize>, &Self)> {
        vec![(None, self)]
    }
}
