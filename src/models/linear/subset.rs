//! Subset selection. The path runs over the number of terms, and each fold does its own search.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::from_statistics::StatisticsJob;
use super::from_statistics::refit::Refit;
use super::from_statistics::training::Training;
use super::{LEAST_SQUARES, Linear};
use crate::data::Task;
use crate::error::Mistake;
use crate::keys::{Choices, Grid, Parameter, spelling, table};
use crate::linalg::{Matrix, first_uses, largest_size, pick};
use crate::models::family::{Family, Needs, Shape};
use crate::models::job::{Job, Work};
use crate::models::linear::from_statistics::fits::Fits;
use crate::models::{Keys, Settings};
use crate::solver::{Status, Subsets, largest_exact_size};

/// Cross-products of up to this condition number leave a fit eleven digits without refinement.
const HARMLESS_CONDITION: f64 = 1e5;
/// Refining a subset takes passes over the rows and a factor of its own, so only small ones get it.
const LARGEST_REFINED: usize = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Search {
    #[default]
    Best,
    Forward,
    Backward,
}

table! {
    SubsetKeys {
        /// Default: true.
        intercept: bool,
        /// How "subset" searches. Default: "best".
        method: Choices<Search>,
        /// A subset's number of terms, kept ones included; a grid. Default: every size.
        size: Grid,
        /// Terms that every subset has.
        keep: Vec<String>,
    }
}

impl Keys for SubsetKeys {
    fn parameters(&self) -> &'static [Parameter] {
        const SIZE: Parameter = Parameter::whole("size", 0.0, 1e6).path().lower_is_simpler().always_shown();
        const { &[Parameter::choice::<Search>("method"), SIZE] }
    }

    fn fill(&mut self, _: &[String]) -> Result<(), Mistake> {
        self.intercept.get_or_insert(true);
        self.method.get_or_insert_default();
        self.keep.get_or_insert_default();
        Ok(())
    }

    fn family(&self, settings: &Settings<'_>) -> Box<dyn Family> {
        let (scale, intercept) = (settings.scale, self.intercept != Some(false));
        Box::new(Subset {
            search: settings.get("method").unwrap_or_default(),
            keep: self.keep.clone().unwrap_or_default(),
            fit: Linear { scale, intercept, ..LEAST_SQUARES.clone() },
        })
    }

    fn drop_from_hash(&mut self) {
        self.keep.iter_mut().for_each(|terms| terms.sort());
    }

    fn default_name(&self) -> Option<String> {
        let [method] = self.method.clone().unwrap_or_default().0[..] else { return None };
        Some(format!("subset-{}", spelling(&method)))
    }

    fn automatic_key(&self) -> Option<&'static str> {
        self.size.is_none().then_some("size")
    }
}

#[derive(Debug)]
pub struct Subset {
    pub search: Search,
    /// The names of the terms that are always in.
    pub keep: Vec<String>,
    /// The unpenalised fit on a subset.
    pub fit: Linear,
}

impl Subset {
    fn kept_terms(&self, shape: &Shape<'_>) -> Result<Vec<usize>, Mistake> {
        let mut terms = Vec::new();
        if !self.keep.is_empty() {
            let find = shape.expansion.finder(&shape.data.columns);
            for (i, name) in self.keep.iter().enumerate() {
                terms.extend(find(name).map_err(|mistake| mistake.in_entry("keep", i))?);
            }
        }
        terms.sort_unstable();
        terms.dedup();
        Ok(terms)
    }

    fn max_rank(&self, shape: &Shape<'_>) -> usize {
        shape.splits.fewest_training_rows() - usize::from(self.fit.intercept)
    }

    pub(super) fn every_size(&self, shape: &Shape<'_>) -> Vec<f64> {
        let (kept, largest) =
            (self.kept_terms(shape).map_or(0, |terms| terms.len()), shape.width().min(self.max_rank(shape)));
        (kept.max(largest.min(1))..=largest.max(kept)).map(|size| size as f64).collect()
    }

    /// One fit per size, which must rise. Past the training rows' rank, no term is added.
    pub(super) fn solve(&self, training: &Training<'_>, shape: &Shape<'_>, sizes: &[f64]) -> Fits {
        let (terms, kept) = (training.scaling.varying(), self.kept_terms(shape).unwrap_or_default());
        let forced: Vec<usize> = kept.iter().filter_map(|term| terms.binary_search(term).ok()).collect();
        let free_sizes: Vec<usize> = sizes.iter().map(|&size| size as usize - kept.len()).collect();
        let search = Subsets::new(training.square_root_of(&terms), &training.magnitudes(&terms), &forced);
        let (subsets, is_reliable) = match self.search {
            Search::Best => search.best(&free_sizes),
            Search::Forward => (search.forward(&free_sizes), true),
            Search::Backward => (search.backward(&free_sizes), true),
        };
        let (used, place) = first_uses(forced.iter().chain(subsets.iter().flatten()), terms.len());
        let support = pick(&terms, &used);
        let (mut refit, mut coefs) =
            (Refit::new(training, &support), Matrix::zeros(support.len(), sizes.len()));
        let mut ill_conditioned_subsets = Vec::new();
        let fit = |(k, subset): (usize, &Vec<usize>)| {
            let mut places: Vec<usize> = forced.iter().chain(subset).map(|&i| place[i]).collect();
            places.sort_unstable();
            let (solution, status) = refit.solve(&places);
            if refit.condition > HARMLESS_CONDITION && places.len() <= LARGEST_REFINED {
                ill_conditioned_subsets.push(k);
            }
            coefs.col_mut(k).copy_from_slice(&solution);
            Status { unstable: status.unstable || !is_reliable, ..status }
        };
        let statuses = subsets.iter().enumerate().map(fit).collect();
        Fits { support, coefs, statuses, ill_conditioned_subsets, ..Fits::default() }
    }
}

impl Family for Subset {
    fn suits(&self, task: Task) -> bool {
        task == Task::Regression
    }

    fn check(&self, shape: &Shape<'_>, sizes: &[f64]) -> Result<(), Mistake> {
        let (kept, width, rank) = (self.kept_terms(shape)?.len(), shape.width(), self.max_rank(shape));
        if let Some(size) = sizes.iter().find(|&&size| !(kept..=width).contains(&(size as usize))) {
            let message = format!("`size` cannot be {size} with {width} terms, {kept} of them kept");
            return Err(Mistake::new(message, format!("use sizes from {kept} to {width}")).at("size"));
        }
        if self.search == Search::Backward && width > rank {
            let message = format!(
                "backward selection starts from all {width} terms, but the training rows can fit only {rank}"
            );
            return Err(Mistake::new(message, "use `method = \"forward\"`").at("method"));
        }
        let largest =
            if sizes.is_empty() { largest_size(&self.every_size(shape)) } else { largest_size(sizes) }
                as usize;
        let feasible = kept + largest_exact_size(width - kept, rank.saturating_sub(kept));
        if self.search == Search::Best && largest > feasible {
            let message =
                format!("an exact search for the best {largest} of {width} terms is too large to finish");
            let sizes = format!("`size = {{ from = {}, to = {feasible} }}`", kept.max(1));
            return Err(
                Mistake::new(message, format!("set {sizes}, or use `method = \"forward\"`")).at("size")
            );
        }
        Ok(())
    }

    fn largest_term(&self) -> f64 {
        self.fit.largest_term()
    }

    fn automatic_length(&self, shape: &Shape<'_>) -> Option<usize> {
        Some(self.every_size(shape).len())
    }

    fn selects_terms(&self) -> bool {
        true
    }

    fn is_least_squares(&self) -> bool {
        true
    }

    fn needs_full_rank(&self) -> bool {
        true
    }

    fn has_intercept(&self) -> bool {
        self.fit.intercept
    }

    fn needs(&self, shape: &Shape<'_>) -> Needs {
        self.fit.needs(shape)
    }

    fn bytes(&self, shape: &Shape<'_>, fits: usize) -> usize {
        self.fit.bytes(shape, fits) + 24 * fits * shape.width() * shape.width().min(shape.splits.rows())
    }

    fn cost(&self, shape: &Shape<'_>, candidates: f64) -> f64 {
        self.fit.cost(shape, candidates)
            * if self.search == Search::Best { 1.15f64.powf(candidates.min(64.0)) } else { 1.0 }
    }

    fn job<'a>(&'a self, work: Work<'a>) -> Box<dyn Job + 'a> {
        let statistics = work.statistics.expect("least squares needs statistics");
        Box::new(StatisticsJob::new(&self.fit, Some(self), statistics, work))
    }
}
