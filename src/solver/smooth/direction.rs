//! The Newton step on the unknowns in play, with their signs fixed.

use super::SmoothPath;
use super::factored::Factored;
use super::hessian::Hessian;
use super::loss::Loss;

use super::secants::Secant;
use crate::linalg::delete;
use crate::solver::Penalty;

/// An unknown may soon enter if its gradient is past this share of its threshold.
const LIKELY: f64 = 0.6;
/// With this many new unknowns, extending the Hessian costs more in arithmetic than in reading.
const FEWEST_LEARNT: usize = 24;

/// A change of some unknowns.
#[derive(Default)]
pub(super) struct Step {
    pub unknowns: Vec<usize>,
    /// The side of zero that each must stay on; 0 for either.
    pub signs: Vec<f64>,
    pub changes: Vec<f64>,
}

impl SmoothPath<'_> {
    /// `expected` guesses the gradient, over the penalty factor, at the optimum. Shrinking the
    /// error to the share `enough` would finish the fit.
    pub(super) async fn direction(
        &mut self,
        penalty: Penalty,
        expected: Option<&[f64]>,
        is_exact: bool,
        enough: f64,
    ) -> Step {
        let (coefs, gradient, factors) = (&self.state.coefs, &self.state.gradient, &self.factors);
        let is_kinked = |unknown: usize| penalty.l1 * factors[unknown] > 0.0;
        let (mut face, idle): (Vec<usize>, Vec<usize>) =
            self.working.iter().partition(|&&unknown| coefs[unknown] != 0.0 || !is_kinked(unknown));
        let excess = |unknown: usize| {
            let slope = expected.map_or(gradient[unknown], |expected| expected[unknown] * factors[unknown]);
            (slope.abs() - penalty.l1 * factors[unknown]) / self.scales[unknown] - self.noise
        };
        // Coarse, so that copies of a column rank by position and not by round-off.
        let mut violators: Vec<_> = idle
            .into_iter()
            .map(|unknown| (excess(unknown), unknown))
            .filter(|&(excess, unknown)| excess > 0.0 && !self.is_last_class_in_vain(unknown, penalty))
            .map(|(excess, unknown)| (std::cmp::Reverse(excess.to_bits() >> 36), unknown))
            .collect();
        violators.sort_unstable();
        let staying = face.len();
        face.extend(violators.iter().take(10 + staying / 4).map(|&(_, unknown)| unknown));
        if face.len() > self.most_factored && !is_exact {
            self.factored = None;
            // While unknowns come and go, an exact step would be wasted.
            let gone = std::mem::replace(&mut self.last_face, face.len()).saturating_sub(staying);
            let accuracy = if face.len() > staying || gone > 2 { 0.05 } else { enough.clamp(3e-4, 0.1) };
            face.sort_unstable();
            return self.by_conjugate_gradients(face, penalty, accuracy).await;
        }
        self.update_factor(&face, staying, penalty, is_exact);
        self.by_factor(penalty)
    }

    /// Moving all classes' coefficients of a column changes no probability. So the last to be zero
    /// enters only if that would lower the L1 penalty. With an even number of classes it often ties.
    fn is_last_class_in_vain(&self, unknown: usize, penalty: Penalty) -> bool {
        let width = self.problem.x.cols();
        let others =
            || (unknown % width..self.factors.len()).step_by(width).filter(|&other| other != unknown);
        self.problem.outputs() > 1
            && penalty.l2 == 0.0
            && others().all(|other| self.state.coefs[other] != 0.0)
            && others().map(|other| -self.sign(other, penalty)).sum::<f64>() * self.sign(unknown, penalty)
                <= 1.0
    }

    /// Makes the factor that of `face`, whose first `staying` unknowns are in play already.
    fn update_factor(&mut self, face: &[usize], staying: usize, penalty: Penalty, is_exact: bool) {
        let is_due = self.problem.loss != Loss::Squared
            && (is_exact || self.wasted_passes >= self.hessian_cost(face.len()));
        let is_bloated = |factored: &Factored| factored.hessian.size() > 2 * face.len() + 1000;
        let is_new = self.factored.as_ref().is_none_or(|factored| is_due || is_bloated(factored));
        let mut factored = self.factored.take().unwrap_or_default();
        if is_new {
            (self.wasted_passes, self.is_fresh, self.history) = (0, true, Vec::new());
            factored.hessian =
                Hessian::at(&self.problem, &self.state.curvature, self.rounds(face.len()) && !is_exact);
        }
        self.cover(&mut factored.hessian, face, penalty);
        if is_new {
            factored.renew(&face[..staying], penalty.l2, &self.factors);
        }
        let entering = factored.narrow_to(face.to_vec(), &mut self.marks, penalty.l2, &self.factors);
        let gains =
            |unknown: usize, others: &[usize], mix: &[f64]| self.gains_over(unknown, others, mix, penalty);
        factored.append(&entering, &self.factors, gains);
        if (is_new || !entering.is_empty()) && factored.is_too_rough(|| self.full_columns(&factored.unknowns))
        {
            self.stop_rounding();
            return self.update_factor(face, staying, penalty, is_exact);
        }
        if self.is_fresh {
            let typical = self.problem.mean_curvatures(&self.state.curvature);
            for (&unknown, diagonal) in factored.unknowns.iter().zip(factored.diagonal()) {
                self.learn_scale(unknown, diagonal / typical[unknown / self.problem.x.cols()]);
            }
        }
        self.factored = Some(factored);
    }

    /// Whether the objective falls as an unknown takes the place of the `mix` of `others` that all but
    /// equals it. The penalty may, and so may the loss: a rounded copy of a column is not quite that column.
    fn gains_over(&self, unknown: usize, others: &[usize], mix: &[f64], penalty: Penalty) -> bool {
        let sign = self.sign(unknown, penalty);
        let (mut gain, mut doubt) = (0.0, 0.0);
        for (&other, &share) in others.iter().zip(mix).chain([(&unknown, &-1.0)]) {
            let slope = self.slope(other, penalty);
            gain -= sign * share * slope;
            // The mix is inexact too, which matters until the others have settled.
            doubt += share.abs() * (self.noise * self.scales[other] + 1e-9 * slope.abs());
        }
        self.state.coefs[unknown] != 0.0 || sign == 0.0 || gain > doubt
    }

    /// How many columns have all of a multinomial's classes among the `unknowns`.
    fn full_columns(&self, unknowns: &[usize]) -> usize {
        let (mut counts, outputs) = (vec![0; self.problem.x.cols()], self.problem.outputs());
        unknowns.iter().for_each(|unknown| counts[unknown % self.problem.x.cols()] += 1);
        counts.into_iter().filter(|&count| outputs > 1 && count == outputs).count()
    }

    pub(super) fn stop_rounding(&mut self) {
        if std::mem::take(&mut self.may_round) {
            self.factored = None;
            self.blocks.clear();
        }
    }

    /// In passes over the rows.
    fn hessian_cost(&self, unknowns: usize) -> usize {
        let is_shared = self.problem.units.is_some();
        // A pass is the dearer beside a Hessian, the fewer vectors share each column that it reads.
        let per_pass = match (self.problem.x.is_sparse(), self.problem.outputs(), is_shared) {
            (true, ..) => 4,
            (_, 2.., _) => 6,
            (.., true) => 10,
            _ => 16,
        };
        // The others wait for a path that is polished, so its passes count for more.
        let is_awaited = is_shared && self.limits.polish;
        let cost = unknowns / if self.rounds(unknowns) { 2 * per_pass } else { per_pass }
            + if is_shared { 4 } else { 2 };
        if is_awaited { cost / 2 } else { cost }
    }

    /// Extends the Hessian to the `face`. On a large design each extension is a slow pass, so it
    /// also takes the unknowns that are likely to come next.
    fn cover(&self, hessian: &mut Hessian, face: &[usize], penalty: Penalty) {
        let mut new = hessian.missing(face);
        if (1..FEWEST_LEARNT).contains(&new.len()) && penalty.l1 > 0.0 && self.is_bound_by_memory() {
            let pressure = |unknown: usize| self.state.gradient[unknown].abs() / self.factors[unknown];
            let is_other = |unknown: usize| !hessian.knows(unknown) && !new.contains(&unknown);

            let mut others: Vec<usize> = (0..self.factors.len())
                .filter(|&unknown| pressure(unknown) > LIKELY * penalty.l1 && is_other(unknown))
                .collect();
            others.sort_by(|&a, &b| pressure(b).total_cmp(&pressure(a)));
            new.extend(others.into_iter().take(FEWEST_LEARNT - new.len()));
        }
        hessian.learn(&self.problem, &new);
    }

    /// From its diagonal entry in the Hessian, per unit of curvature.
    pub(super) fn learn_scale(&mut self, unknown: usize, diagonal: f64) {
        self.scales[unknown] = diagonal.sqrt().min(self.lengths[unknown]).max(1e-15 * self.lengths[unknown]);
    }

    /// The side of zero that an unknown is on or is heading for; 0 if it has no L1 penalty.
    fn sign(&self, unknown: usize, penalty: Penalty) -> f64 {
        match self.state.coefs[unknown] {
            _ if penalty.l1 * self.factors[unknown] == 0.0 => 0.0,
            0.0 => self.state.gradient[unknown].signum(),
            b => b.signum(),
        }
    }

    /// The objective's negative gradient, on the unknown's side of zero.
    fn slope(&self, unknown: usize, penalty: Penalty) -> f64 {
        let pull = penalty.l1 * self.sign(unknown, penalty) + penalty.l2 * self.state.coefs[unknown];
        self.state.gradient[unknown] - self.factors[unknown] * pull
    }

    /// A step that changes nothing yet, and the slopes along its unknowns.
    pub(super) fn start(&self, unknowns: Vec<usize>, penalty: Penalty) -> (Step, Vec<f64>) {
        let signs = unknowns.iter().map(|&unknown| self.sign(unknown, penalty)).collect();
        let slopes = unknowns.iter().map(|&unknown| self.slope(unknown, penalty)).collect();
        (Step { changes: vec![0.0; unknowns.len()], unknowns, signs }, slopes)
    }

    /// The earlier steps that stayed on the `face`, each with its change of gradient.
    fn secants(&self, face: &[usize], penalty: Penalty) -> Vec<Secant> {
        if self.history.is_empty() {
            return Vec::new();
        }
        let (places, now): (Vec<usize>, _) = (
            face.iter().filter_map(|unknown| self.working.binary_search(unknown).ok()).collect(),
            self.point(),
        );
        let secant =
            |([coefs, gradient], [later_coefs, later_gradient]): (&[Vec<f64>; 2], &[Vec<f64>; 2])| {
                let steps: Vec<f64> = places.iter().map(|&place| later_coefs[place] - coefs[place]).collect();
                let change = |((&place, &unknown), moved): ((&usize, &usize), &f64)| {
                    gradient[place] - later_gradient[place] + penalty.l2 * self.factors[unknown] * moved
                };
                let changes = places.iter().zip(face).zip(&steps).map(change).collect();
                let moved = coefs.iter().zip(later_coefs).filter(|(before, after)| before != after).count();
                (moved == steps.iter().filter(|&&step| step != 0.0).count()).then_some([steps, changes])
            };
        self.history.iter().zip(self.history.iter().skip(1).chain([&now])).filter_map(secant).collect()
    }

    /// Heads for the quadratic model's minimiser, dropping each unknown that reaches zero.
    pub(super) fn by_factor(&mut self, penalty: Penalty) -> Step {
        let Some(mut factored) = self.factored.take() else { return Step::default() };
        let ((mut step, mut slopes), coefs) =
            (self.start(factored.unknowns.clone(), penalty), &self.state.coefs);
        let mut secants = self.secants(&step.unknowns, penalty);
        let flattening = factored.flattening(&self.problem, &self.state.curvature, penalty.l2);
        let mut places: Vec<usize> = (0..slopes.len()).collect();
        loop {
            let changes = factored.solve(&slopes, &secants, flattening);
            let reach = |(&place, change): (&usize, &f64)| {
                let (sign, from) = (step.signs[place], coefs[step.unknowns[place]] + step.changes[place]);
                if sign * change < 0.0 { (-from / change).max(0.0) } else { f64::INFINITY }
            };
            let reaches: Vec<f64> = places.iter().zip(&changes).map(reach).collect();
            let share = reaches.iter().copied().fold(1.0, f64::min);
            places.iter().zip(&changes).for_each(|(&place, change)| step.changes[place] += share * change);
            let stopped: Vec<usize> = (0..places.len()).filter(|&i| reaches[i] <= share).collect();
            stopped.iter().for_each(|&i| step.changes[places[i]] = -coefs[step.unknowns[places[i]]]);
            if share == 1.0 {
                break;
            }
            factored.remove(&stopped);
            delete(&mut places, &stopped);
            secants.retain(|[steps, _]| stopped.iter().all(|&i| steps[i] == 0.0));
            secants.iter_mut().flatten().chain([&mut slopes]).for_each(|values| delete(values, &stopped));
            slopes.iter_mut().for_each(|slope| *slope *= 1.0 - share);
        }
        self.factored = Some(factored);
        step
    }
}
