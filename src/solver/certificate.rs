//! Decides whether a proposed solution is optimal. No solver's word is taken for it.

use super::problem::Outline;
use super::{Solution, Status};

/// Round-off may move the objective by this share before a fit is redone on a QR factor.
const BLUR_LIMIT: f64 = 1e-7;

/// What the data say about a solution.
pub(super) struct Evidence<'a> {
    pub outline: &'a Outline,
    /// `Xᵀr`, for every column that takes part.
    pub gradient: &'a [f64],
    pub residual_squares: f64,
    /// Whether `r` came from an orthogonal projection, which does not cancel.
    pub projected: bool,
}

/// The duality gap at the rescaled residual, with the ridge part taken as extra rows
/// (Fercoq, Gramfort and Salmon 2015), or else the optimality conditions to round-off.
pub(super) fn certify(solution: &Solution, evidence: &Evidence<'_>, tol: f64) -> Status {
    let (outline, l1, l2) = (evidence.outline, solution.penalty.l1, solution.penalty.l2);
    let noise = if evidence.projected {
        outline.noise(&[], &[])
    } else {
        outline.noise(&solution.columns, &solution.coefs)
    };
    let mut slopes = evidence.gradient.to_vec();
    let mut stationary = true;
    let (mut sizes, mut squares, mut alignment, mut blur) =
        (0.0, evidence.residual_squares.max(0.0), 0.0, 0.0);
    for (&j, &b) in solution.columns.iter().zip(&solution.coefs) {
        slopes[j] -= l2 * b;
        stationary &= (slopes[j] - l1.copysign(b)).abs() <= 8.0 * noise * outline.norms[j];
        sizes += b.abs();
        squares += l2 * b * b;
        alignment += b * slopes[j];
        blur += noise * outline.norms[j] * b.abs();
    }
    let (mut steepest, mut touching) = (l1, 0);
    for (slope, &length) in slopes.iter().zip(&outline.norms) {
        touching += usize::from(solution.penalty.is_touched_by(*slope));
        if slope.abs() > l1 && length > 0.0 {
            steepest = steepest.max(slope.abs());
            stationary &= slope.abs() - l1 <= 8.0 * noise * length;
        }
    }
    let shrink = l1 / steepest;
    let objective = 0.5 * squares + l1 * sizes;
    let gap = 0.5 * (1.0 - shrink).powi(2) * squares + (l1 * sizes - shrink * alignment).abs();
    let trusted = evidence.projected || blur <= BLUR_LIMIT * objective;
    Status {
        gap: Some(if gap == 0.0 { 0.0 } else { gap / objective }),
        converged: trusted && objective.is_finite() && (gap <= tol * objective || stationary),
        unstable: false,
        is_tied: !solution.columns.is_empty() && touching > solution.columns.len(),
    }
}
