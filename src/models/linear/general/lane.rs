//! One lane's problem, and the fits that its solutions stand for.

use super::logistic::{ClassScore, Logistic, probabilities};
use super::terms::ScaledTerms;
use crate::linalg::{Bands, SparseColumns, weighted_median};
use crate::models::family::{Outcome, TrainingSet};
use crate::models::linear::{Linear, Loss};
use crate::models::{Failure, Fitted, Rank};
use crate::solver::{
    AbsolutePath, GeneralPath, Limits, Penalty, SmoothLoss, SmoothPath, SmoothProblem, Solution,
};

/// A lane's solutions, by position and then variant.
#[derive(Default)]
pub(super) struct Solved {
    pub solutions: Vec<Solution>,
    /// Where a longer path would take up.
    pub end: Option<Solution>,
    pub is_separated: bool,
    pub deficiency: Option<Rank>,
}

pub(super) struct LaneProblem<'a> {
    pub model: &'a Linear,
    pub training: &'a TrainingSet<'a>,
    pub terms: ScaledTerms,
    /// By column.
    pub factors: Vec<f64>,
    /// Less `level`, or as the solver numbers the classes.
    pub targets: Vec<f64>,
    level: f64,
    pub weights: Vec<f64>,
    /// Each class's output. A regression has one entry.
    pub scores: Vec<ClassScore<usize>>,
    pub outputs: usize,
}

impl<'a> LaneProblem<'a> {
    /// `factors` are by term.
    pub fn new(model: &'a Linear, training: &'a TrainingSet<'a>, factors: &[f64]) -> Self {
        let (design, shape) = (training.work.design, &training.work.shape);
        let terms = ScaledTerms::learn(design, &training.rows, model, super::stays_sparse(model, shape));
        let factors = terms
            .standardiser
            .terms
            .iter()
            .map(|&j| factors[j])
            .chain(model.intercept.then_some(0.0))
            .collect();
        let (targets, weights) = (training.targets(), training.weights());
        let mut problem = Self {
            model,
            training,
            terms,
            factors,
            targets,
            level: 0.0,
            weights,
            scores: vec![ClassScore::Linear(0)],
            outputs: 1,
        };
        match &shape.data.classes {
            Some(classes) => problem.number_classes(classes.positive),
            None if model.intercept => {
                problem.level = weighted_median(
                    &mut problem
                        .targets
                        .iter()
                        .copied()
                        .zip(problem.weights.iter().copied())
                        .collect::<Vec<_>>(),
                );
                problem.targets.iter_mut().for_each(|target| *target -= problem.level);
            }
            None => {}
        }
        problem
    }

    /// Fits the classes that are present: two by their odds, more symmetrically.
    fn number_classes(&mut self, positive: usize) {
        let totals = self.training.class_weights();
        let mut present: Vec<usize> = (0..totals.len()).filter(|&class| totals[class] > 0.0).collect();
        if present.len() == 2 && present[0] == positive {
            present.reverse();
        }
        let has_reference = present.len() <= 2;
        self.outputs = present.len() - usize::from(has_reference);
        let (mut numbers, share) =
            (vec![0.0; totals.len()], totals.iter().sum::<f64>() / present.len() as f64);
        self.scores = vec![ClassScore::Absent; totals.len()];
        for (number, &class) in present.iter().enumerate() {
            numbers[class] = number as f64;
            self.scores[class] =
                number.checked_sub(usize::from(has_reference)).map_or(ClassScore::Zero, ClassScore::Linear);
        }
        for (target, weight) in self.targets.iter_mut().zip(&mut self.weights) {
            if matches!(self.model.loss, Loss::Logistic { balanced: true, .. }) {
                *weight *= share / totals[*target as usize];
            }
            *target = numbers[*target as usize];
        }
    }

    /// The lane's own copy of its terms. Sparse ones are written into `spare`.
    pub fn copy(&self, spare: SparseColumns) -> Bands {
        self.terms.at(self.training.work.design, &self.training.rows, spare)
    }

    pub fn total_weight(&self) -> f64 {
        self.weights.iter().sum()
    }

    pub fn penalties(&self, positions: &[f64]) -> Vec<Penalty> {
        let (work, total) = (self.training.work, self.total_weight());
        let target_sd = work
            .shape
            .data
            .target_variance(self.training.rows.iter().map(|&position| work.design.data_row(position)))
            .sqrt();
        positions.iter().map(|&position| self.model.penalty(position, total, target_sd)).collect()
    }

    pub fn limits(&self) -> Limits {
        self.model.limits(self.training.lane.keeps)
    }

    pub fn smooth_loss(&self) -> SmoothLoss {
        match self.model.loss {
            Loss::Logistic { .. } if self.outputs <= 1 => SmoothLoss::Binary,
            Loss::Logistic { .. } => SmoothLoss::Multinomial(self.outputs),
            _ => SmoothLoss::Squared,
        }
    }

    pub fn solver<'s>(&'s self, x: &'s Bands, factors: &'s [f64]) -> Box<dyn GeneralPath + 's> {
        let (targets, weights) = (&self.targets, &self.weights);
        if self.model.loss == Loss::Absolute {
            return Box::new(AbsolutePath::new(x, targets, weights, factors, self.limits()));
        }
        let problem = SmoothProblem { x, units: None, loss: self.smooth_loss(), targets, weights };
        Box::new(SmoothPath::new(problem, factors, self.limits()))
    }

    pub fn outcome(&self, Solved { solutions, is_separated, deficiency, .. }: &Solved) -> Outcome {
        let outcome = self.training.outcome(
            |positions, found| self.predict(solutions, positions, found),
            || solutions.iter().map(|solution| self.fitted(solution)).collect(),
        );
        let diverging = solutions.iter().find(|solution| *is_separated && !solution.status.converged);
        Outcome {
            statuses: solutions.iter().map(|solution| solution.status).collect(),
            failure: diverging.map(|fit| Failure::Separation(self.separators(fit).into())),
            deficiency: *deficiency,
            ..outcome
        }
    }

    /// One output's columns and their coefficients.
    fn part(&self, solution: &Solution, output: usize) -> (Vec<usize>, Vec<f64>) {
        let own = output * self.terms.columns()..(output + 1) * self.terms.columns();
        solution
            .columns
            .iter()
            .zip(&solution.coefs)
            .filter(|(unknown, _)| own.contains(unknown))
            .map(|(unknown, &b)| (unknown - own.start, b))
            .unzip()
    }

    fn predict(&self, solutions: &[Solution], positions: &[u32], found: &mut dyn FnMut(&[f64])) {
        let x = self.terms.at(self.training.work.design, positions, SparseColumns::default());
        // A few fits share each pass over the rows.
        for few in solutions.chunks(12usize.div_ceil(self.outputs.max(1))) {
            let parts =
                few.iter().flat_map(|solution| (0..self.outputs).map(|output| self.part(solution, output)));
            let (columns, coefs): (Vec<_>, Vec<_>) = parts.unzip();
            let scores = x.combinations(&columns, &coefs.concat());
            for first in (0..few.len()).map(|index| index * self.outputs) {
                found(&match self.training.classes() {
                    Some(_) => {
                        probabilities(&self.scores, positions.len(), |output| scores[first + output].clone())
                    }
                    None => scores[first].iter().map(|score| score + self.level).collect(),
                });
            }
        }
    }

    fn fitted(&self, solution: &Solution) -> Fitted {
        let mut parts: Vec<_> = (0..self.outputs).map(|output| self.part(solution, output)).collect();
        if self.outputs > 1 {
            self.centre_free_columns(&mut parts, solution.penalty);
        }
        let mut fits: Vec<_> =
            parts.iter().map(|(columns, coefs)| self.terms.unscaled(columns, coefs, self.level)).collect();
        if self.training.classes().is_none() {
            return Fitted::Linear(fits.remove(0));
        }
        let mean = if self.outputs > 1 {
            fits.iter().map(|fit| fit.intercept).sum::<f64>() / fits.len() as f64
        } else {
            0.0
        };
        fits.iter_mut().for_each(|fit| fit.intercept -= mean);
        let score = |score: &ClassScore<usize>| match *score {
            ClassScore::Absent => ClassScore::Absent,
            ClassScore::Zero => ClassScore::Zero,
            ClassScore::Linear(output) => ClassScore::Linear(fits[output].clone()),
        };
        Fitted::Logistic(Logistic(self.scores.iter().map(score).collect()))
    }

    /// Only the differences of a multinomial's unpenalised coefficients matter, so they are made to sum to 0.
    fn centre_free_columns(&self, parts: &mut [(Vec<usize>, Vec<f64>)], penalty: Penalty) {
        for k in (0..self.terms.count()).filter(|&k| self.factors[k] == 0.0 || penalty == Penalty::default())
        {
            let places: Vec<usize> = parts
                .iter_mut()
                .map(|(columns, coefs)| {
                    columns.binary_search(&k).unwrap_or_else(|place| {
                        columns.insert(place, k);
                        coefs.insert(place, 0.0);
                        place
                    })
                })
                .collect();
            let mean = parts.iter().zip(&places).map(|((_, coefs), &place)| coefs[place]).sum::<f64>()
                / parts.len() as f64;
            parts.iter_mut().zip(places).for_each(|((_, coefs), place)| coefs[place] -= mean);
        }
    }
}
