//! The Newton step on the active unknowns, with their signs fixed. Its Hessian is kept from an earlier
//! point, and renewed only when its staleness has cost more passes over the rows than a new one would.

use super::Newton;
use super::factored::Factored;
use super::hessian::Hessian;
use super::lbfgs::Secant;
use super::proximal::Root;
use crate::linalg::{delete, indices_where, scale};
use crate::solver::Strength;
use crate::solver::loss::Form;
use crate::solver::screening::worst_violators;
use crate::solver::strategy::{FEWEST_QUANTISED_VALUES, MOST_FACTORED_IN_NEED, MOST_POOLED};

/// The kept Hessian, and what decides when to renew it.
#[derive(Default)]
pub(super) struct Stale {
    pub factored: Option<Factored>,
    /// For coordinate descent, which needs no factor.
    pub whole: Option<Hessian>,
    /// Its stand-in, until that proves too slow.
    pub root: Option<Root>,
    pub may_use_root: bool,
    /// Whether it is from the current point.
    pub is_fresh: bool,
    pub wasted_passes: usize,
    /// Earlier coefficients and gradients, on the working set.
    pub history: Vec<[Vec<f64>; 2]>,
    /// Whether it may come from quantised columns. That steers the steps, but does not move the optimum.
    pub may_quantise: bool,
}

impl Stale {
    pub fn stop_quantising(&mut self) {
        if std::mem::take(&mut self.may_quantise) {
            self.factored = None;
        }
    }
}

/// A change of some unknowns.
#[derive(Default)]
pub(super) struct Step {
    pub unknowns: Vec<usize>,
    /// The side of zero that each must stay on; 0 for either.
    pub signs: Vec<f64>,
    pub changes: Vec<f64>,
}

impl Newton<'_> {
    /// Shrinking the error to the share `enough` would finish the fit.
    pub(super) async fn direction(&mut self, strength: Strength, is_exact: bool, enough: f64) -> Step {
        let expected = self.expected.take();
        if self.by_coordinates && !(is_exact && self.problem.bounds.is_empty()) {
            return self.by_proximal_descent(strength, is_exact, enough).await;
        }
        let (coefs, gradient, factors) = (&self.state.coefs, &self.state.gradient, &self.factors);
        let is_kinked = |unknown: usize| strength.l1 * factors[unknown] > 0.0;
        let (mut active, idle): (Vec<usize>, Vec<usize>) =
            self.working.iter().partition(|&&unknown| coefs[unknown] != 0.0 || !is_kinked(unknown));
        let excess = |unknown: usize| {
            let slope =
                expected.as_ref().map_or(gradient[unknown], |expected| expected[unknown] * factors[unknown]);
            (slope.abs() - strength.l1 * factors[unknown]) / self.scales[unknown] - self.noise
        };
        let (staying, excesses) = (active.len(), idle.into_iter().map(|unknown| (excess(unknown), unknown)));
        let may_enter = |&(by, unknown): &_| by > 0.0 && !self.is_redundant_class(unknown, strength);
        active.extend(worst_violators(excesses.filter(may_enter).collect(), staying));
        if active.len() > self.most_factored && !is_exact {
            self.stale.factored = None;
            let (x, is_struggling) = (self.problem.x, self.most_factored == MOST_FACTORED_IN_NEED);
            let is_tall_and_dense = !x.is_sparse() && x.cols() <= MOST_POOLED.min(x.rows() / 2);
            if strength.l1 == 0.0 && is_tall_and_dense && !is_struggling {
                return self.by_pooled_hessian(strength);
            }
            // While unknowns come and go, an exact step would be wasted.
            let gone = std::mem::replace(&mut self.iterative.last_size, active.len()).saturating_sub(staying);
            let accuracy = if active.len() > staying || gone > 2 { 0.05 } else { enough.clamp(3e-4, 0.1) };
            active.sort_unstable();
            return self.by_conjugate_gradients(active, strength, accuracy).await;
        }
        self.update_factor(&active, staying, strength, is_exact);
        self.by_factor(strength)
    }

    /// Moving all classes' coefficients of a column changes no probability. So the last to be zero
    /// enters only if that would lower the L1 penalty. With an even number of classes it often ties.
    fn is_redundant_class(&self, unknown: usize, strength: Strength) -> bool {
        let width = self.problem.x.cols();
        let others =
            || (unknown % width..self.factors.len()).step_by(width).filter(|&other| other != unknown);
        self.problem.loss.outputs() > 1
            && strength.l2 == 0.0
            && others().all(|other| self.state.coefs[other] != 0.0)
            && others().map(|other| -self.sign(other, strength)).sum::<f64>() * self.sign(unknown, strength)
                <= 1.0
    }

    /// Makes the factor that of the `active` unknowns, whose first `staying` are in play already.
    fn update_factor(&mut self, active: &[usize], staying: usize, strength: Strength, is_exact: bool) {
        let is_due = self.problem.loss.form() != Form::Quadratic
            && (is_exact || self.stale.wasted_passes >= self.hessian_cost(active.len()));
        // A Hessian that knows far too many unknowns, or far too few, is better made anew than kept or extended.
        let fitting = (staying / 2).saturating_sub(50)..2 * active.len() + 1000;
        let is_new = self
            .stale
            .factored
            .as_ref()
            .is_none_or(|factored| is_due || !fitting.contains(&factored.hessian.size()));
        let mut factored = self.stale.factored.take().unwrap_or_default();
        if is_new {
            (self.stale.wasted_passes, self.stale.is_fresh, self.stale.history) = (0, true, Vec::new());
            factored.hessian =
                Hessian::at(&self.problem, &self.state, self.quantises(active.len()) && !is_exact);
        }
        factored.hessian.extend(&self.problem, active);
        if is_new {
            factored.renew(&active[..staying], strength.l2, &self.factors);
        }
        let entering = factored.narrow_to(active, strength.l2, &self.factors);
        let gains =
            |unknown: usize, others: &[usize], mix: &[f64]| self.gains_over(unknown, others, mix, strength);
        factored.append(&entering, &self.factors, gains);
        if (is_new || !entering.is_empty()) && factored.is_too_rough(|| self.full_columns(&factored.unknowns))
        {
            self.stale.stop_quantising();
            return self.update_factor(active, staying, strength, is_exact);
        }
        if self.stale.is_fresh {
            let totals = self.problem.total_curvatures(&self.state);
            // Where rows depend on each other the Hessian is a difference, which cannot show so flat a column.
            let least = if self.problem.loss.is_row_wise() { 1e-15 } else { 1e-2 };
            for (&unknown, diagonal) in factored.unknowns.iter().zip(factored.diagonal()) {
                let (typical, length) =
                    (totals[unknown / self.problem.x.cols()] / self.total_weight, self.lengths[unknown]);
                self.scales[unknown] = (diagonal / typical).sqrt().min(length).max(least * length);
            }
        }
        self.stale.factored = Some(factored);
    }

    /// Whether the objective falls as an unknown takes the place of the `mix` of `others` that all but
    /// equals it. The penalty may, and so may the loss: a rounded copy of a column is not quite that column.
    fn gains_over(&self, unknown: usize, others: &[usize], mix: &[f64], strength: Strength) -> bool {
        let sign = self.sign(unknown, strength);
        let (mut gain, mut round_off) = (0.0, 0.0);
        for (&other, &share) in others.iter().zip(mix).chain([(&unknown, &-1.0)]) {
            let slope = self.slope(other, strength);
            gain -= sign * share * slope;
            // The mix is inexact too, which matters until the others have settled.
            round_off += share.abs() * (self.noise * self.scales[other] + 1e-9 * slope.abs());
        }
        self.state.coefs[unknown] != 0.0 || sign == 0.0 || gain > round_off
    }

    /// How many columns have all of a multinomial's classes among the `unknowns`.
    fn full_columns(&self, unknowns: &[usize]) -> usize {
        let (mut counts, outputs) = (vec![0; self.problem.x.cols()], self.problem.loss.outputs());
        unknowns.iter().for_each(|unknown| counts[unknown % self.problem.x.cols()] += 1);
        counts.into_iter().filter(|&count| outputs > 1 && count == outputs).count()
    }

    /// Whether a Hessian on so many unknowns gains from quantised columns.
    fn quantises(&self, unknowns: usize) -> bool {
        self.stale.may_quantise && self.problem.x.rows() * unknowns > FEWEST_QUANTISED_VALUES
    }

    /// What a new Hessian costs, in passes over the rows.
    pub(super) fn hessian_cost(&self, unknowns: usize) -> usize {
        let is_shared = self.problem.units.is_some();
        // It goes by the entries of a row, which are few whatever the unknowns.
        if Hessian::comes_whole(&self.problem) {
            return 6;
        }
        // A pass that serves several classes or folds is cheaper for each, so the Hessian is renewed less often.
        let per_pass = match (self.problem.x.is_sparse(), self.problem.loss.outputs(), is_shared) {
            (true, ..) => 4,
            (_, 2.., _) => 6,
            (.., true) => 10,
            _ => 16,
        };
        let cost =
            unknowns / (per_pass << usize::from(self.quantises(unknowns))) + if is_shared { 4 } else { 2 };
        // The other folds wait for the fit that is polished, so its passes count for more.
        if is_shared && self.problem.limits.polish { cost / 2 } else { cost }
    }

    /// The side of zero that an unknown is on or is heading for; 0 if it has no L1 penalty.
    fn sign(&self, unknown: usize, strength: Strength) -> f64 {
        match self.state.coefs[unknown] {
            _ if strength.l1 * self.factors[unknown] == 0.0 => 0.0,
            0.0 => self.state.gradient[unknown].signum(),
            b => b.signum(),
        }
    }

    /// The objective's negative gradient, on the unknown's side of zero.
    fn slope(&self, unknown: usize, strength: Strength) -> f64 {
        let pull = strength.l1 * self.sign(unknown, strength) + strength.l2 * self.state.coefs[unknown];
        self.state.gradient[unknown] - self.factors[unknown] * pull
    }

    /// A step that changes nothing yet, and the slopes along its unknowns.
    pub(super) fn start(&self, unknowns: Vec<usize>, strength: Strength) -> (Step, Vec<f64>) {
        let signs = unknowns.iter().map(|&unknown| self.sign(unknown, strength)).collect();
        let slopes = unknowns.iter().map(|&unknown| self.slope(unknown, strength)).collect();
        (Step { changes: vec![0.0; unknowns.len()], unknowns, signs }, slopes)
    }

    /// The earlier steps that moved only the `active` unknowns, each with its change of gradient.
    fn secants(&self, active: &[usize], strength: Strength) -> Vec<Secant> {
        if self.stale.history.is_empty() {
            return Vec::new();
        }
        let places: Vec<usize> =
            active.iter().filter_map(|unknown| self.working.binary_search(unknown).ok()).collect();
        let secant = |[[coefs, gradient], [later_coefs, later_gradient]]: [&[Vec<f64>; 2]; 2]| {
            let steps: Vec<f64> = places.iter().map(|&place| later_coefs[place] - coefs[place]).collect();
            let ridge = |i: usize| strength.l2 * self.factors[active[i]] * steps[i];
            let changes = (0..places.len())
                .map(|i| gradient[places[i]] - later_gradient[places[i]] + ridge(i))
                .collect();
            let moved = coefs.iter().zip(later_coefs).filter(|(before, after)| before != after).count();
            (moved == steps.iter().filter(|&&step| step != 0.0).count()).then_some([steps, changes])
        };
        let (earlier, now) = (self.stale.history.iter(), self.point());
        earlier
            .clone()
            .zip(earlier.skip(1).chain([&now]))
            .filter_map(|(from, to)| secant([from, to]))
            .collect()
    }

    /// Heads for the quadratic model's minimiser, dropping each unknown that reaches zero.
    pub(super) fn by_factor(&mut self, strength: Strength) -> Step {
        let Some(mut factored) = self.stale.factored.take() else { return Step::default() };
        let ((mut step, mut slopes), coefs) =
            (self.start(factored.unknowns.clone(), strength), &self.state.coefs);
        let mut secants = self.secants(&step.unknowns, strength);
        let flattening = factored.flattening(&self.problem, &self.state, strength.l2);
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
            let stopped = indices_where(places.len(), |i| reaches[i] <= share);
            stopped.iter().for_each(|&i| step.changes[places[i]] = -coefs[step.unknowns[places[i]]]);
            if share == 1.0 {
                break;
            }
            factored.remove(&stopped);
            delete(&mut places, &stopped);
            secants.retain(|[steps, _]| stopped.iter().all(|&i| steps[i] == 0.0));
            secants.iter_mut().flatten().chain([&mut slopes]).for_each(|values| delete(values, &stopped));
            scale(&mut slopes, 1.0 - share);
        }
        self.stale.factored = Some(factored);
        step
    }
}
