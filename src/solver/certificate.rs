//! Decides whether a proposed solution is optimal. No method's word is taken for it.

use super::penalty::{ElasticNet, groups, with_values};
use super::{Penalty, Status, Strength};

/// What the data say about some coefficients. The slices go by unknown.
pub struct Evidence<'a> {
    /// Those to check. They include all that are not zero.
    pub unknowns: &'a [usize],
    pub coefs: &'a [f64],
    /// The columns' products with the dual point, which is the residual unless a method has a better one.
    pub gradient: &'a [f64],
    pub lengths: &'a [f64],
    /// Empty if they are all 1.
    pub factors: &'a [f64],
    pub loss: f64,
    /// The most that the loss adds to the duality gap when the dual point shrinks by a share.
    pub loss_gap: &'a dyn Fn(f64) -> f64,
    pub residual_norm: f64,
    /// A gradient's round-off, per unit of its column's length.
    pub noise: f64,
}

#[derive(Clone, Copy)]
pub struct Certificate {
    pub objective: f64,
    pub absolute_gap: f64,
    /// Whether something is penalised by a norm. If not, the gap does not cover all of the error.
    has_gap: bool,
    /// The worst violation of a KKT condition, as a cosine with the residual.
    cosine: f64,
    is_round_off: bool,
    is_tied: bool,
}

impl Certificate {
    pub fn relative_gap(self) -> f64 {
        if self.absolute_gap <= 0.0 { 0.0 } else { self.absolute_gap / self.objective }
    }

    /// A gap can fall as the square of the error, so the KKT conditions must hold as well.
    pub fn distance(self) -> f64 {
        if self.has_gap { self.cosine.max(self.relative_gap()) } else { self.cosine }
    }

    pub fn meets(self, tol: f64) -> bool {
        self.objective.is_finite() && (self.is_round_off || self.distance() <= tol)
    }

    pub fn status(self, tol: f64) -> Status {
        let gap = self.has_gap.then_some(self.relative_gap());
        Status { gap, converged: self.meets(tol), is_tied: self.is_tied, ..Status::default() }
    }
}

pub fn certify(penalty: &dyn Penalty, strength: Strength, evidence: &Evidence<'_>) -> Certificate {
    // The common case is compiled apart, without a virtual call for each unknown.
    if penalty.is_elastic_net() {
        certify_with(&ElasticNet, strength, evidence)
    } else {
        certify_with(penalty, strength, evidence)
    }
}

/// The gap is the smaller of two. One rescales the dual point until it is feasible, with the ridge part
/// taken as extra rows (Fercoq, Gramfort and Salmon 2015). With a ridge part, any dual point is feasible as it is.
fn certify_with(
    penalty: &(impl Penalty + ?Sized),
    strength: Strength,
    evidence: &Evidence<'_>,
) -> Certificate {
    let &Evidence { coefs, gradient, .. } = evidence;
    let (mut worst, mut steepest, mut is_touched) = (0.0f64, 1.0f64, false);
    let (mut sizes, mut ridge, mut alignment, mut unscaled, mut smooth) = (0.0, 0.0, 0.0, 0.0, 0.0);
    for group in groups(penalty, evidence.unknowns) {
        let factor = evidence.factors.get(group[0]).copied().unwrap_or(1.0);
        let (l1, l2) = (factor * strength.l1, factor * strength.l2);
        // A group that is zero, and well within its threshold, adds nothing.
        if group.iter().all(|&j| coefs[j] == 0.0)
            && with_values(group, |j| gradient[j], |slopes| penalty.threshold(slopes)) < 0.999 * l1
        {
            continue;
        }
        let length = group.iter().fold(0.0, |longest: f64, &unknown| longest.max(evidence.lengths[unknown]));
        let sum = |term: &dyn Fn(usize) -> f64| group.iter().map(|&unknown| term(unknown)).sum::<f64>();
        let slope = |unknown: usize| gradient[unknown] - l2 * coefs[unknown];
        let (squares, aligned) = (sum(&|j| coefs[j] * coefs[j]), sum(&|j| coefs[j] * slope(j)));
        ridge += 0.5 * l2 * squares;
        if l1 == 0.0 {
            worst = group.iter().fold(worst, |worst, &unknown| worst.max(slope(unknown).abs() / length));
            smooth += if l2 > 0.0 { 0.5 * sum(&|j| slope(j).powi(2)) / l2 } else { aligned.abs() };
            continue;
        }
        let judge = |b: &[f64], own: &[f64]| {
            (penalty.value(l1, b), penalty.violation(l1, b, own), penalty.threshold(own))
        };
        let with_coefs = |slopes: &mut [f64]| with_values(group, |j| coefs[j], |b| judge(b, slopes));
        let (size, violation, threshold) = with_values(group, slope, with_coefs);
        worst = worst.max(violation / length);
        (sizes, alignment, steepest) = (sizes + size, alignment + aligned, steepest.max(threshold / l1));
        is_touched |= l2 == 0.0 && squares == 0.0 && (threshold - l1).abs() < 1e-7 * l1;
        if l2 > 0.0 {
            // The conjugate of a norm with a ridge part is the squared length of its prox, over 2·l2.
            let shrunk = |g: &mut [f64]| {
                penalty.prox(l1, 1.0, g);
                g.iter().map(|g| g * g).sum::<f64>()
            };
            let conjugate = with_values(group, |j| gradient[j], shrunk) / (2.0 * l2);
            unscaled += (size - 0.5 * l2 * squares - aligned + conjugate).abs();
        }
    }
    let (objective, cut) = (evidence.loss + sizes + ridge, 1.0 - 1.0 / steepest);
    let rescaled = (evidence.loss_gap)(cut) + cut * cut * ridge + (sizes - alignment / steepest).abs();
    let gap =
        smooth + if strength.l2 > 0.0 { rescaled.min((evidence.loss_gap)(0.0) + unscaled) } else { rescaled };
    Certificate {
        objective,
        absolute_gap: gap,
        has_gap: strength != Strength::default() && penalty.is_norm_like(),
        cosine: worst / evidence.residual_norm,
        is_round_off: worst <= evidence.noise,
        is_tied: is_touched && sizes > 0.0,
    }
}
