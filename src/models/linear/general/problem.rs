//! One lane's problem: its solver, and its fits.

use super::basis::Basis;
use super::logistic::{ClassScore, Logistic, probabilities};
use super::terms::ScaledTerms;
use crate::features::weighted_median;
use crate::linalg::{Bands, Matrix, SparseColumns, add_outer_products, dot, eigenvalues, norm};
use crate::models::automatic::AutomaticGrid;
use crate::models::family::{Outcome, TrainingSet};
use crate::models::linear::{Loss, Path};
use crate::models::{Failure, Fitted, Rank};
use crate::solver::{
    AbsolutePath, GeneralPath, Limits, Penalty, SmoothLoss, SmoothPath, SmoothProblem, Solution, Status,
};

pub(super) struct LaneProblem<'a> {
    path: &'a Path,
    training: &'a TrainingSet<'a>,
    terms: ScaledTerms,
    pub x: Bands,
    /// By column of `x`.
    factors: Vec<f64>,
    /// Less `level`, or as the solver numbers the classes.
    targets: Vec<f64>,
    level: f64,
    weights: Vec<f64>,
    /// Each class's output. A regression has one entry.
    scores: Vec<ClassScore<usize>>,
    outputs: usize,
}

impl<'a> LaneProblem<'a> {
    /// `factors` are by term.
    pub fn new(path: &'a Path, training: &'a TrainingSet<'a>, factors: &[f64], spare: SparseColumns) -> Self {
        let (design, shape) = (training.work.design, &training.work.shape);
        let terms = ScaledTerms::learn(design, &training.rows, path, super::stays_sparse(path, shape));
        let factors = terms
            .standardiser
            .terms
            .iter()
            .map(|&j| factors[j])
            .chain(path.intercept.then_some(0.0))
            .collect();
        let (x, targets, weights) =
            (terms.at(design, &training.rows, spare), training.targets(), training.weights());
        let mut problem = Self {
            path,
            training,
            terms,
            x,
            factors,
            targets,
            level: 0.0,
            weights,
            scores: vec![ClassScore::Linear(0)],
            outputs: 1,
        };
        match &shape.data.classes {
            Some(classes) => problem.number_classes(classes.positive),
            None if path.intercept => {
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
            if matches!(self.path.loss, Loss::Logistic { balanced: true, .. }) {
                *weight *= share / totals[*target as usize];
            }
            *target = numbers[*target as usize];
        }
    }

    fn total_weight(&self) -> f64 {
        self.weights.iter().sum()
    }

    fn penalties(&self, positions: &[f64]) -> Vec<Penalty> {
        let (work, total) = (self.training.work, self.total_weight());
        let target_sd = work
            .shape
            .data
            .target_variance(self.training.rows.iter().map(|&position| work.design.data_row(position)))
            .sqrt();
        positions.iter().map(|&position| self.path.penalty(position, total, target_sd)).collect()
    }

    fn solver<'s>(&'s self, x: &'s Bands, factors: &'s [f64]) -> Box<dyn GeneralPath + 's> {
        let limits =
            Limits { tol: self.path.tol, max_iter: self.path.max_iter, polish: self.training.lane.keeps };
        let loss = match self.path.loss {
            Loss::Absolute => {
                return Box::new(AbsolutePath::new(x, &self.targets, &self.weights, factors, limits));
            }
            Loss::Squared => SmoothLoss::Squared,
            Loss::Logistic { .. } if self.outputs <= 1 => SmoothLoss::Binary,
            Loss::Logistic { .. } => SmoothLoss::Multinomial(self.outputs),
        };
        Box::new(SmoothPath::new(
            SmoothProblem { x, loss, targets: &self.targets, weights: &self.weights },
            factors,
            limits,
        ))
    }

    pub fn automatic_grid(&self) -> AutomaticGrid {
        let unit = self.penalties(&[1.0])[0];
        if unit.l1 > 0.0 {
            return AutomaticGrid::with_l1(
                self.solver(&self.x, &self.factors).steepest() / unit.l1,
                self.training.work.design.width() > self.targets.len(),
            );
        }
        let curvature = match self.path.loss {
            Loss::Squared => 1.0,
            Loss::Logistic { .. } => 0.25,
            Loss::Absolute => {
                self.total_weight()
                    / self
                        .targets
                        .iter()
                        .zip(&self.weights)
                        .map(|(target, weight)| weight * target.abs())
                        .sum::<f64>()
            }
        };
        let [smallest, largest] =
            self.eigenvalue_range().unwrap_or([1.0; 2]).map(|value| curvature * value / unit.l2);
        AutomaticGrid::without_l1(smallest, largest)
    }

    /// The smallest non-zero and the largest eigenvalue of the weighted `XᵀX`. For sparse terms
    /// they are estimates: a tenth of the mean, and what the power method finds.
    fn eigenvalue_range(&self) -> Option<[f64; 2]> {
        let columns: Vec<usize> =
            Some((0..self.terms.count()).collect()).filter(|_| self.terms.count() > 0)?;
        if self.x.is_sparse() {
            let (mut v, mut largest) = (vec![1.0 / (columns.len() as f64).sqrt(); columns.len()], 0.0);
            for _ in 0..20 {
                v = self.x.correlate(
                    &columns,
                    &self
                        .x
                        .combine(&columns, &v)
                        .iter()
                        .zip(&self.weights)
                        .map(|(fit, weight)| fit * weight)
                        .collect::<Vec<_>>(),
                );
                largest = norm(&v);
                v.iter_mut().for_each(|entry| *entry /= largest);
            }
            let lengths = &self.x.lengths(&self.weights)[..columns.len()];
            return Some([largest.min(dot(lengths, lengths) / columns.len() as f64) / 10.0, largest]);
        }
        let (mut matrix, _) = self.terms.centred(&self.x, &self.weights);
        matrix
            .values_mut()
            .iter_mut()
            .zip(self.weights.iter().map(|weight| weight.sqrt()).cycle())
            .for_each(|(value, root)| *value *= root);
        let shorter = if matrix.rows() < matrix.cols() { matrix.view() } else { matrix.view().transpose() };
        let mut products = Matrix::zeros(shorter.nrows(), shorter.nrows());
        add_outer_products(&mut products, 1.0, shorter);
        let values = eigenvalues(&products)?;
        let &largest = values.last()?;
        Some([*values.iter().find(|&&value| value > 1e-9 * largest)?, largest])
    }

    /// Also returns where a longer path would take up.
    pub fn run(&self, positions: &[f64], start: Option<&Solution>) -> (Outcome, Option<Solution>) {
        let mut penalties = self.penalties(positions);
        let is_last_free = penalties.pop_if(|last| *last == Penalty::default()).is_some();
        let (mut solutions, mut end, mut is_separated, mut deficiency) = (Vec::new(), None, false, None);
        if self.outputs == 0 {
            solutions.resize(positions.len(), Solution { status: Status::SOLVED, ..Solution::default() });
        } else if !penalties.is_empty() {
            let is_wide_ridge = self.path.l1_ratio == 0.0
                && self.path.factors.is_empty()
                && !self.x.is_sparse()
                && self.terms.count() > self.targets.len();
            let basis = is_wide_ridge.then(|| Basis::of_rows(&self.x, &self.terms, &self.weights)).flatten();
            let x = basis.as_ref().map_or(&self.x, |basis| &basis.x);
            let mut solver = self.solver(x, &self.factors[self.factors.len() - x.cols()..]);
            start.into_iter().for_each(|start| solver.resume(start));
            solutions = penalties.iter().map(|&penalty| solver.solve(penalty)).collect();
            (end, is_separated) = (solutions.last().cloned(), solver.is_separated());
            if let Some(basis) = &basis {
                solutions = basis.restore(solutions, self.outputs);
            }
        }
        if is_last_free && self.outputs > 0 {
            let basis = Basis::orthogonal(&self.x, &self.terms, &self.weights);
            let x = basis.as_ref().map_or(&self.x, |basis| &basis.x);
            let factors = vec![0.0; x.cols()];
            let solver = self.solver(x, &factors);
            let free = vec![solver.unpenalised().clone()];
            solutions.extend(if let Some(basis) = &basis { basis.restore(free, self.outputs) } else { free });
            is_separated |= solver.is_separated();
            deficiency = basis
                .as_ref()
                .map(|basis| Rank { rank: basis.rank(), terms: self.terms.count() })
                .filter(|found| found.rank < found.terms);
        }
        let solutions: Vec<Solution> =
            solutions.into_iter().flat_map(|solution| self.adjusted(solution)).collect();
        let outcome = self.training.outcome(
            |positions, found| self.predict(&solutions, positions, found),
            || solutions.iter().map(|solution| self.fitted(solution)).collect(),
        );
        (
            Outcome {
                statuses: solutions.iter().map(|solution| solution.status).collect(),
                failure: is_separated.then_some(Failure::Separation),
                deficiency,
                ..outcome
            },
            end,
        )
    }

    /// Applies `rescale`, and gives one solution per value of `relax`.
    fn adjusted(&self, mut solution: Solution) -> Vec<Solution> {
        let (total, relax) =
            (if self.path.rescale { self.total_weight() } else { 0.0 }, self.training.work.variants);
        if self.path.rescale {
            let scaled = &self.terms.standardiser;
            let mean_fit = |solution: &Solution| {
                dot(&self.x.combine(&solution.columns, &solution.coefs), &self.weights) / total
            };
            let before = mean_fit(&solution);
            for (b, &k) in
                solution.coefs.iter_mut().zip(&solution.columns).filter(|(_, k)| **k < self.terms.count())
            {
                *b *= 1.0
                    + solution.penalty.l2 * self.factors[k]
                        / (total * (self.terms.spreads[scaled.terms[k]] * scaled.inverse_scales[k]).powi(2));
            }
            let shift = before - mean_fit(&solution);
            if self.path.intercept {
                solution.columns.push(self.terms.count());
                solution.coefs.push(shift);
            }
        }
        if relax.is_empty() {
            return vec![solution];
        }
        let mut factors: Vec<f64> =
            self.factors.iter().map(|&factor| if factor == 0.0 { 0.0 } else { f64::INFINITY }).collect();
        solution.columns.iter().for_each(|&k| factors[k] = 0.0);
        let free = self.solver(&self.x, &factors).unpenalised().clone();
        let blend = |&share: &f64| {
            let mut coefs = std::collections::BTreeMap::new();
            for (part, share) in [(&solution, share), (&free, 1.0 - share)] {
                part.columns
                    .iter()
                    .zip(&part.coefs)
                    .for_each(|(&k, b)| *coefs.entry(k).or_insert(0.0) += share * b);
            }
            let (columns, coefs) = coefs.into_iter().unzip();
            Solution {
                columns,
                coefs,
                penalty: solution.penalty,
                status: Status {
                    converged: solution.status.converged && (free.status.converged || share == 1.0),
                    ..solution.status
                },
            }
        };
        relax.iter().map(blend).collect()
    }

    /// One output's columns and their coefficients.
    fn part(&self, solution: &Solution, output: usize) -> (Vec<usize>, Vec<f64>) {
        let own = output * self.x.cols()..(output + 1) * self.x.cols();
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
        for solution in solutions {
            let scores = |&output: &usize| {
                let (columns, coefs) = self.part(solution, output);
                x.combine(&columns, &coefs)
            };
            found(&match self.training.classes() {
                Some(_) => probabilities(&self.scores, positions.len(), scores),
                None => scores(&0).into_iter().map(|score| score + self.level).collect(),
            });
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
