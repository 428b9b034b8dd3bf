//! A path job with squared loss on dense terms, solved from statistics that the folds share.

pub mod fits;
mod leave_one_out;
mod refinement;
pub mod refit;
mod ridge;
mod root;
mod score;
pub mod training;

use rayon::prelude::*;

use self::fits::Fits;
use self::score::{errors_from_products, errors_on};
use self::training::Training;
use super::{Linear, Setup, Subset};
use crate::linalg::even_group_size;
use crate::metrics::Tally;
use crate::models::Fitted;
use crate::models::automatic::AutomaticGrid;
use crate::models::job::{Job, Outcome, TrainingSet, Work};
use crate::models::statistics::{Group, Statistics};
use crate::solver::strategy::{Method, wide_folds_in_step};
use crate::solver::{
    Columns, Gram, PathRequest, Solution, Status, Strength, WideTraining, gram_path, wide_paths,
};

pub(super) struct StatisticsJob<'a> {
    context: Context<'a>,
    sets: Vec<Progress>,
    grid: Option<AutomaticGrid>,
}

/// What all of a job's training sets have in common.
struct Context<'a> {
    all_rows: Training<'a>,
    setup: Setup,
    /// If the path's values are sizes, not alphas.
    subset: Option<&'a Subset>,
    work: Work<'a>,
}

/// One training set on its way along the path.
struct Progress {
    set: TrainingSet,
    /// Where a longer path takes up.
    last: Option<Solution>,
    /// Of the latest run of alphas.
    outcome: Outcome,
}

impl Progress {
    fn partition(&self) -> usize {
        self.set.fold.map_or(0, |fold| fold.partition)
    }

    fn request<'r>(&'r self, model: &Linear, strengths: &'r [Strength]) -> PathRequest<'r> {
        PathRequest { strengths, start: self.last.as_ref(), limits: model.limits(self.set.keeps) }
    }

    fn take_path(&mut self, mut solutions: Vec<Solution>, width: usize) -> Fits {
        let fits = Fits::of_path(&solutions, width);
        self.last = solutions.pop();
        fits
    }
}

impl<'a> StatisticsJob<'a> {
    pub fn new(
        model: &'a Linear,
        subset: Option<&'a Subset>,
        statistics: &'a Statistics<'a>,
        work: Work<'a>,
    ) -> Self {
        let sets =
            work.sets.iter().map(|&set| Progress { set, last: None, outcome: Outcome::default() }).collect();
        let all_rows = Training::new(statistics, model, work.scorer, statistics.first_groups(), None);
        Self { context: Context { all_rows, setup: model.setup(&work), subset, work }, sets, grid: None }
    }

    /// Adds the results for `alphas`, which one method must serve, to each training set's outcome.
    fn solve(&mut self, alphas: &[f64], outcomes: &mut [Outcome]) {
        let (context, splits) = (&self.context, self.context.work.shape.splits);
        let Some(&strongest) = alphas.first().filter(|_| !outcomes.is_empty()) else { return };
        let is_iterative = (strongest > 0.0 || context.setup.profile.is_bounded) && context.subset.is_none();
        let method = if is_iterative { context.setup.method } else { Method::Direct };
        let is_plain =
            method != Method::NewtonOnRoot && context.subset.is_none() && context.work.variants.is_empty();
        let may_skip_refits = splits.pooled && self.sets.len() > 1 && is_plain;
        let mut shortcuts =
            if may_skip_refits { leave_one_out::errors(&context.all_rows, alphas) } else { Vec::new() };
        let mut pending = Vec::new();
        for own in &mut self.sets {
            match own.set.fold.and_then(|fold| shortcuts.get_mut(fold.block)?.take()) {
                Some(errors) => {
                    (own.outcome.held_out, own.outcome.statuses) =
                        (errors, vec![Status::SOLVED; alphas.len()])
                }
                None => pending.push(own),
            }
        }
        if method == Method::WideActiveSet {
            let most = wide_folds_in_step(splits.rows(), rayon::current_num_threads());
            let size = even_group_size(pending.len(), most);
            pending.chunks_mut(size).for_each(|sets| context.solve_in_step(sets, alphas));
        } else {
            let repeats = pending.par_chunk_by_mut(|a, b| a.partition() == b.partition());
            repeats.for_each(|sets| context.solve_repeat(method, sets, alphas));
        }
        // Taken, not drained: with a training set per row, the room that they keep would double the memory.
        let latest = self.sets.iter_mut().map(|own| std::mem::take(&mut own.outcome));
        outcomes.iter_mut().zip(latest).for_each(|(all, own)| all.append(own));
    }
}

impl Job for StatisticsJob<'_> {
    fn automatic(&mut self, extension: usize) -> Vec<f64> {
        let Context { all_rows, setup, subset, work } = &self.context;
        if let Some(subset) = subset {
            return if extension == 0 { subset.every_size(&work.shape) } else { Vec::new() };
        }
        let steepest = || match setup.method {
            Method::NewtonOnRoot => {
                root::with_solver(all_rows, setup, all_rows.model.limits(false), |own, _| own.steepest())
            }
            _ => all_rows.steepest_slope(),
        };
        let grid = self.grid.get_or_insert_with(|| {
            let (unit, scaling) = (all_rows.strength(1.0), &all_rows.scaling);
            if unit.l1 == 0.0 {
                return AutomaticGrid::without_l1(unit, ridge::eigenvalues(all_rows));
            }
            let size = [scaling.count, all_rows.width()];
            all_rows.model.grid_with_l1(unit, steepest(), scaling.mean_squared_length(), size)
        });
        grid.values(extension)
    }

    fn run(&mut self, values: &[f64]) -> Vec<Outcome> {
        let mut outcomes: Vec<Outcome> = self.sets.iter().map(|_| Outcome::default()).collect();
        // At an alpha of 0 every method gives way to the direct one, unless there are limits.
        let is_direct = matches!(self.context.setup.method, Method::Direct | Method::Kernel);
        let (penalised, free) = values.split_at(values.partition_point(|&alpha| alpha > 0.0 || is_direct));
        self.solve(penalised, &mut outcomes);
        self.solve(free, &mut outcomes);
        let Context { all_rows, subset, work, .. } = &self.context;
        if let Some(kept) = self.sets.first().filter(|_| subset.is_some() && work.wants_training_scores) {
            let groups = all_rows.statistics.groups(kept.partition());
            outcomes[0].full_summary = ridge::full_summary(&self.context.training(kept, &groups));
        }
        outcomes
    }
}

impl Context<'_> {
    fn training<'t>(&'t self, own: &Progress, groups: &'t [Group]) -> Training<'t> {
        Training::new(self.all_rows.statistics, self.all_rows.model, self.work.scorer, groups, own.set.fold)
    }

    /// Solves one repeat's folds, each on its own.
    fn solve_repeat(&self, method: Method, sets: &mut [&mut Progress], alphas: &[f64]) {
        let (groups, variants) = (self.all_rows.statistics.groups(sets[0].partition()), self.work.variants);
        let is_adjusted = self.all_rows.model.rescale || !variants.is_empty();
        let solve = |own: &mut &mut Progress| {
            let training = self.training(own, &groups);
            let (strengths, width, rank) =
                (training.strengths(alphas), training.width(), training.max_rank());
            let request = own.request(training.model, &strengths);
            let fits = match (self.subset, method) {
                (Some(subset), _) => subset.solve(&training, &self.work.shape, alphas),
                (_, Method::NewtonOnRoot) => {
                    own.take_path(root::path(&training, &self.setup, request), width)
                }
                (_, Method::ActiveSet) => {
                    let careful = || Columns::new(training.matrix(), rank);
                    own.take_path(gram_path(Gram::new(training.products(), rank), request, careful), width)
                }
                _ => ridge::solve(&training, alphas, own.set.keeps || is_adjusted),
            };
            let mut fits = fits.adjusted(&training, alphas, variants);
            let summarised = errors_from_products(&training, &fits);
            let is_summarised = summarised.is_some();
            fits.held_out = fits.held_out.or(summarised);
            own.outcome = self.outcome(own.set, &training, &mut fits, alphas);
            is_summarised.then_some((training, fits))
        };
        let summarised: Vec<_> = sets.par_iter_mut().with_max_len(1).map(solve).collect();
        // One row can only supply most of the loss if its fold does, so only then are rows visited.
        let total = |k: usize| {
            sets.iter().filter_map(|own| own.outcome.held_out.get(k)).map(Tally::squared_error).sum()
        };
        let totals: Vec<f64> = (0..alphas.len() * variants.len().max(1)).map(total).collect();
        for (Progress { outcome, .. }, summarised) in sets.iter_mut().zip(summarised) {
            let is_dominant = |(errors, total): (&Tally, &f64)| errors.squared_error() > total / 2.0;
            let has_dominant = outcome.held_out.iter().zip(&totals).any(is_dominant);
            if let Some((training, fits)) = summarised.filter(|_| has_dominant) {
                outcome.held_out = errors_on(&training, &fits, training.held_out());
            }
        }
    }

    fn solve_in_step(&self, sets: &mut [&mut Progress], alphas: &[f64]) {
        let Training { statistics, model, scaling, .. } = &self.all_rows;
        let first = sets[0].partition();
        let groups: Vec<_> =
            (first..=sets[sets.len() - 1].partition()).map(|own| statistics.groups(own)).collect();
        let trainings: Vec<_> =
            sets.par_iter().map(|own| self.training(own, &groups[own.partition() - first])).collect();
        let strengths: Vec<_> = trainings.iter().map(|training| training.strengths(alphas)).collect();
        let fold = |k: usize| (&trainings[k] as &dyn WideTraining, sets[k].request(model, &strengths[k]));
        let folds: Vec<_> = (0..sets.len()).map(fold).collect();
        let paths = wide_paths(statistics.quantised(model.intercept, &scaling.origin), &folds);
        sets.par_iter_mut().zip(&trainings).zip(paths).for_each(|((own, training), solutions)| {
            let mut fits =
                own.take_path(solutions, training.width()).adjusted(training, alphas, self.work.variants);
            own.outcome = self.outcome(own.set, training, &mut fits, alphas);
        });
    }

    fn outcome(&self, set: TrainingSet, training: &Training<'_>, fits: &mut Fits, alphas: &[f64]) -> Outcome {
        let mut outcome =
            Outcome { statuses: fits.statuses.clone(), deficiency: fits.deficiency, ..Outcome::default() };
        outcome.held_out =
            fits.held_out.take().unwrap_or_else(|| errors_on(training, fits, training.held_out()));
        if set.keeps {
            let keep = |k: usize| fits.keep(k, training, alphas[k / self.work.variants.len().max(1)] == 0.0);
            let all =
                (0..fits.statuses.len()).into_par_iter().with_min_len(1 + 20_000 / (fits.support.len() + 1));
            outcome.kept =
                all.map(keep).map(|fit| Fitted::Linear(fit.on_limits(&self.setup.terms.bounds))).collect();
            if self.work.wants_training_scores {
                outcome.training = errors_on(training, fits, &training.statistics.splits.training(set.fold));
            }
        }
        outcome
    }
}
