//! One training set's problem, and the fits that its solutions stand for.

use super::robust_scale::huber_delta;
use crate::data::Observed;
use crate::features::{ScaledTerms, Standardiser};
use crate::linalg::{RowBlocks, axpy, indices_where, vectorised, weighted_median};
use crate::models::job::{Outcome, TrainingRows, TrainingSet, Work};
use crate::models::linear::logistic::{ClassScore, Logistic, probabilities};
use crate::models::linear::penalty::ColumnPenalties;
use crate::models::linear::{Fit, Linear, Setup, adaptive};
use crate::models::{Failure, Fitted, Rank};
use crate::solver::loss::Link;
use crate::solver::penalty::ElasticNet;
use crate::solver::{Limits, Loss, Penalty, Problem, RowSolver, Solution, Strength, row_solver};

/// A training set's solutions, by the path's value and then by variant.
#[derive(Clone, Default)]
pub(super) struct Solved {
    pub solutions: Vec<Solution>,
    /// Where a longer path would take up.
    pub end: Option<Solution>,
    pub is_separated: bool,
    pub deficiency: Option<Rank>,
}

impl Solved {
    pub fn new(is_separated: bool, solutions: Vec<Solution>) -> Self {
        Self { end: solutions.last().cloned(), solutions, is_separated, deficiency: None }
    }
}

pub(super) struct FoldProblem<'a> {
    pub model: &'a Linear,
    pub setup: &'a Setup,
    pub training: TrainingRows<'a>,
    pub terms: ScaledTerms,
    pub columns: ColumnPenalties,
    /// The adaptive penalty's factor of each term that varies. Empty without one.
    adaptive_weights: Vec<(usize, f64)>,
    learnt_delta: f64,
    /// Its targets are less `level`, or under a log link its offsets have that in them. Classes are as the loss numbers them.
    pub response: Observed,
    level: f64,
    /// Each class's output. A regression has one entry.
    pub scores: Vec<ClassScore<usize>>,
    pub outputs: usize,
    pub loss: Box<dyn Loss>,
    pub penalty: Box<dyn Penalty>,
}

impl<'a> FoldProblem<'a> {
    pub fn new(model: &'a Linear, setup: &'a Setup, work: &'a Work<'a>, set: TrainingSet) -> Self {
        let (training, storage) = (TrainingRows::new(work, set), setup.profile.storage());
        let terms = ScaledTerms::learn(work.design, &training.rows, model.scale, model.intercept, storage);
        let mut response = training.response();
        let (scores, outputs) = match work.shape.data.classes() {
            Some(classes) => {
                number_classes(&mut response, &training.class_weights(), classes.positive, model.balanced)
            }
            None => (vec![ClassScore::Linear(0)], 1),
        };
        let (loss, mut level) = (model.loss.for_solver(&response, outputs, 1.0), 0.0);
        match loss.link() {
            // A target that is far from zero would cost the residuals their digits.
            Link::Identity if model.intercept => {
                level = weighted_median(
                    &mut response.targets.iter().copied().zip(response.weights.clone()).collect::<Vec<_>>(),
                );
                response.targets.iter_mut().for_each(|target| *target -= level);
            }
            // Newton's method is slow to find a mean that is far from 1.
            Link::Log if model.intercept => {
                level = response.log_rate();
                let offsets = response.offsets.get_or_insert_with(|| vec![0.0; training.rows.len()]);
                offsets.iter_mut().for_each(|offset| *offset += level);
            }
            _ => {}
        }
        let (columns, penalty) = (setup.terms.by_column(&[], &[], false), Box::new(ElasticNet));
        let (adaptive_weights, learnt_delta) = (Vec::new(), 1.0);
        let mut problem = Self {
            model,
            setup,
            training,
            terms,
            columns,
            adaptive_weights,
            learnt_delta,
            response,
            level,
            scores,
            outputs,
            loss,
            penalty,
        };
        problem.set_penalty();
        if (model.loss.learns_delta() || model.penalty.adaptive.is_some())
            && outputs > 0
            && !problem.lacks_events()
        {
            problem.learn_from_pilot_fits();
        }
        problem.training.own_loss = model.loss.own(problem.learnt_delta);
        problem
    }

    /// Lays the penalty out on the present columns.
    pub fn set_penalty(&mut self) {
        let Standardiser { terms, inverse_scales, .. } = &self.terms.standardiser;
        self.columns = self.setup.terms.by_column(terms, inverse_scales, self.model.intercept);
        for (term, weight) in &self.adaptive_weights {
            terms.binary_search(term).into_iter().for_each(|column| self.columns.factors[column] *= weight);
        }
        self.penalty = self.model.penalty.for_solver(&self.columns.groups, self.outputs, self.total_weight());
    }

    fn learn_from_pilot_fits(&mut self) {
        let x = self.own_terms();
        if self.model.loss.learns_delta() {
            self.learnt_delta =
                huber_delta(self.on(&x, &self.columns.factors), self.setup.profile.is_penalised);
            self.loss = self.loss_on(&self.response);
        }
        if let Some(power) = self.model.penalty.adaptive {
            let Standardiser { terms, inverse_scales, .. } = &self.terms.standardiser;
            let squares = terms
                .iter()
                .zip(inverse_scales)
                .map(|(&j, inverse)| (self.terms.spreads[j] * inverse).powi(2));
            // Weights count as copies of rows, unless they are so small that they must be shares.
            let per_row =
                squares.sum::<f64>() / terms.len() as f64 * (self.total_weight() / x.rows() as f64).min(1.0);
            let curvature = self.loss.typical_curvature(&self.response) * per_row;
            let weights =
                adaptive::weights(self.on(&x, &self.columns.factors), &self.columns.groups, power, curvature);
            self.adaptive_weights = terms.iter().copied().zip(weights).collect();
            self.set_penalty();
        }
    }

    /// Its loss for its own rows, wherever the `response` has them.
    pub fn loss_on(&self, response: &Observed) -> Box<dyn Loss> {
        self.model.loss.for_solver(response, self.outputs, self.learnt_delta)
    }

    /// Without any event or count, there is nothing to fit.
    pub fn lacks_events(&self) -> bool {
        match self.loss.link() {
            Link::Log => self.response.targets.iter().all(|&count| count == 0.0),
            Link::LogHazard => !self.response.events.contains(&1.0),
            Link::Identity | Link::Logit => false,
        }
    }

    /// A copy of the scaled terms on the training rows.
    pub fn own_terms(&self) -> RowBlocks {
        self.terms.at(self.training.work.design, &self.training.rows)
    }

    pub fn total_weight(&self) -> f64 {
        self.response.weights.iter().sum()
    }

    pub fn strengths(&self, values: &[f64]) -> Vec<Strength> {
        let (total, target_sd) = (self.total_weight(), self.response.target_variance().sqrt());
        values.iter().map(|&value| self.model.strength(value, total, target_sd)).collect()
    }

    pub fn limits(&self) -> Limits {
        self.model.limits(self.training.set.keeps)
    }

    pub fn on<'s>(&'s self, x: &'s RowBlocks, factors: &'s [f64]) -> Problem<'s> {
        let (response, loss) = (&self.response, &*self.loss);
        // Without any, the columns need not be the terms that the penalty knows.
        let is_penalised = factors.iter().any(|factor| factor.is_normal());
        let penalty = if is_penalised { &*self.penalty } else { &ElasticNet };
        Problem {
            x,
            units: None,
            response,
            loss,
            penalty,
            factors,
            bounds: &self.columns.bounds,
            limits: self.limits(),
        }
    }

    pub fn solver<'s>(&'s self, x: &'s RowBlocks, factors: &'s [f64]) -> Box<dyn RowSolver + 's> {
        row_solver(self.setup.method, self.on(x, factors))
    }

    pub fn outcome(&self, Solved { solutions, is_separated, deficiency, .. }: &Solved) -> Outcome {
        let outcome = self.training.outcome(
            |positions, found| self.predict(solutions, positions, found),
            || solutions.iter().map(|solution| self.fitted(solution)).collect(),
        );
        let diverging = solutions
            .iter()
            .find(|Solution { status, .. }| status.diverges || (*is_separated && !status.converged));
        Outcome {
            statuses: solutions.iter().map(|solution| solution.status).collect(),
            failure: diverging
                .map(|fit| self.cause_of_divergence(fit))
                .or(self.lacks_events().then_some(Failure::NoEvents)),
            deficiency: *deficiency,
            ..outcome
        }
    }

    /// One output's columns and their coefficients.
    fn part(&self, solution: &Solution, output: usize) -> (Vec<usize>, Vec<f64>) {
        let own = output * self.terms.columns()..(output + 1) * self.terms.columns();
        let entries = solution.entries().filter(|(unknown, _)| own.contains(unknown));
        entries.map(|(unknown, b)| (unknown - own.start, b)).unzip()
    }

    fn predict(&self, solutions: &[Solution], positions: &[u32], found: &mut dyn FnMut(&[f64])) {
        let x = self.terms.at(self.training.work.design, positions);
        let (work, link) = (self.training.work, self.loss.link());
        let offsets: Option<Vec<f64>> = work
            .shape
            .data
            .response
            .offset
            .is_some()
            .then(|| positions.iter().map(|&position| work.design.offset(position)).collect());
        // A few fits share each pass over the rows.
        for few in solutions.chunks(12usize.div_ceil(self.outputs.max(1))) {
            let parts =
                few.iter().flat_map(|solution| (0..self.outputs).map(|output| self.part(solution, output)));
            let (columns, coefs): (Vec<_>, Vec<_>) = parts.unzip();
            let mut scores = x.combinations(&columns, &coefs.concat());
            offsets
                .iter()
                .for_each(|offsets| scores.iter_mut().for_each(|scores| axpy(scores, 1.0, offsets)));
            for first in (0..few.len()).map(|index| index * self.outputs) {
                found(&match self.training.classes() {
                    Some(_) => {
                        probabilities(&self.scores, positions.len(), |output| scores[first + output].clone())
                    }
                    None => {
                        let mut means = std::mem::take(&mut scores[first]);
                        vectorised!(
                            means.iter_mut().for_each(|score| *score = link.mean(*score + self.level))
                        );
                        means
                    }
                });
            }
        }
    }

    /// One output's fit, in the data's own units.
    fn unscaled(&self, solution: &Solution, output: usize) -> Fit {
        let (columns, coefs) = self.part(solution, output);
        Fit::unscaled(self.level, columns.into_iter().zip(coefs), &self.terms)
            .on_limits(&self.setup.terms.bounds)
    }

    fn fitted(&self, solution: &Solution) -> Fitted {
        let centred = (self.outputs > 1).then(|| self.with_free_columns_centred(solution));
        let solution = centred.as_ref().unwrap_or(solution);
        let mut fits: Vec<_> = (0..self.outputs).map(|output| self.unscaled(solution, output)).collect();
        if self.training.classes().is_none() {
            return Fitted::Linear(match self.loss.link() {
                Link::LogHazard => Fit { intercept: 0.0, ..fits.remove(0) },
                link => Fit { link, ..fits.remove(0) },
            });
        }
        if self.outputs > 1 {
            let mean = fits.iter().map(|fit| fit.intercept).sum::<f64>() / fits.len() as f64;
            fits.iter_mut().for_each(|fit| fit.intercept -= mean);
        }
        let score = |score: &ClassScore<usize>| match *score {
            ClassScore::Absent => ClassScore::Absent,
            ClassScore::Zero => ClassScore::Zero,
            ClassScore::Linear(output) => ClassScore::Linear(fits[output].clone()),
        };
        Fitted::Logistic(Logistic(self.scores.iter().map(score).collect()))
    }

    /// Only the differences of a multinomial's unpenalised coefficients matter, so they are made to sum to 0.
    fn with_free_columns_centred(&self, solution: &Solution) -> Solution {
        let (width, is_free) = (self.terms.columns(), solution.strength == Strength::default());
        let mut coefs = solution.dense(self.outputs * width);
        for k in (0..self.terms.count()).filter(|&k| is_free || self.columns.factors[k] == 0.0) {
            let mean = coefs[k..].iter().step_by(width).sum::<f64>() / self.outputs as f64;
            coefs[k..].iter_mut().step_by(width).for_each(|b| *b -= mean);
        }
        Solution::new(solution.strength, coefs.iter().copied().enumerate())
    }
}

/// Numbers the classes that have weight, given their `totals`. Two are fitted by their odds, and more
/// symmetrically. Returns each class's score, and how many of them are fitted.
fn number_classes(
    response: &mut Observed,
    totals: &[f64],
    positive: usize,
    balanced: bool,
) -> (Vec<ClassScore<usize>>, usize) {
    let mut present = indices_where(totals.len(), |class| totals[class] > 0.0);
    if present.len() == 2 && present[0] == positive {
        present.reverse();
    }
    let (references, share) =
        (usize::from(present.len() <= 2), totals.iter().sum::<f64>() / present.len() as f64);
    let (mut numbers, mut scores) = (vec![0.0; totals.len()], vec![ClassScore::Absent; totals.len()]);
    for (number, &class) in present.iter().enumerate() {
        numbers[class] = number as f64;
        scores[class] = number.checked_sub(references).map_or(ClassScore::Zero, ClassScore::Linear);
    }
    for (target, weight) in response.targets.iter_mut().zip(&mut response.weights) {
        *weight *= if balanced { share / totals[*target as usize] } else { 1.0 };
        *target = numbers[*target as usize];
    }
    (scores, present.len() - references)
}
