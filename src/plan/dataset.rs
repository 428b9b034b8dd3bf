//! One dataset of a plan, with the models and metrics that suit it.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::json;

use super::external::External;
use super::truth::Truth;
use crate::data::{Allowance, Dataset, OffsetKind, Task};
use crate::error::{Mistake, Result, excerpt};
use crate::features::{Expansion, Terms};
use crate::metrics::{Metric, MetricSettings, Scoring, TestShape};
use crate::models::{Model, Path, Shape};
use crate::resample::{Fold, Scheme, Splits};
use crate::spec::{DatasetSpec, Experiment, Origin};

const MOST_REPLICATED_SPLITS: usize = 1_000_000;

pub struct DatasetPlan {
    pub spec: Arc<DatasetSpec>,
    pub name: String,
    /// In a simulation, the first replicate.
    pub data: Dataset,
    /// The first one ranks the models.
    pub metrics: Vec<Metric>,
    pub metric_settings: MetricSettings,
    pub models: Vec<Arc<Model>>,
    /// Each distinct one once, so that equal ones share their statistics.
    pub expansions: Vec<Expansion>,
    expansion_indices: HashMap<Terms, usize>,
    pub test_scheme: Scheme,
    /// Over all rows of `data`. Without a test it has no folds.
    pub test: Splits,
    pub test_shape: TestShape,
    pub truth: Option<Truth>,
    /// By the model's entry in the spec.
    pub external: HashMap<usize, External>,
}

/// Within `memory` bytes.
pub(super) fn load(experiment: &Experiment, spec: &DatasetSpec, memory: usize) -> Result<Dataset, Mistake> {
    let simulation = match &spec.origin {
        Origin::File(source) => {
            return source.load(spec.entry, &experiment.split_columns(), Allowance(memory));
        }
        Origin::Generated(simulation) => simulation,
    };
    let bytes = 8 * (simulation.rows + simulation.fresh_rows) * (simulation.width() + 2);
    let fitting = if bytes > memory {
        Err(crate::resources::shortage("the generated data", bytes, memory).at("rows"))
    } else {
        Ok(())
    };
    fitting
        .and_then(|()| simulation.draw_first(experiment.seed))
        .map_err(|mistake| mistake.in_entry("dataset", spec.entry))
}

impl DatasetPlan {
    /// `spare` is the memory that the datasets have left for other files.
    pub(super) fn new(
        experiment: &Experiment,
        spec: &Arc<DatasetSpec>,
        mut data: Dataset,
        spare: Allowance,
    ) -> Result<Self> {
        tracing::debug!(dataset = ?spec.name, rows = data.rows(), features = data.columns.len(), "loaded");
        let placed = |mistake: Mistake| {
            experiment.explain(Mistake {
                message: format!("in dataset `{}`, {}", excerpt(&spec.name), mistake.message),
                ..mistake
            })
        };
        let test_scheme = if data.fresh_rows > 0 {
            Scheme::FreshRows
        } else {
            experiment.test.clone().unwrap_or(Scheme::None)
        };
        let test = test_scheme
            .divide(&data, &(0..data.rows() as u32).collect::<Vec<_>>(), experiment.seed, "test")
            .map_err(|mistake| placed(mistake.at("test")))?;
        let models: Vec<Arc<Model>> =
            experiment.models.iter().filter(|model| model.suits(data.task())).cloned().collect();
        let families = || models.iter().flat_map(|model| &model.paths).map(|path| &path.family);
        data.response.has_log_offsets = data.response.offset_kind().is_some_and(|kind| {
            kind == OffsetKind::Exposure || families().any(|family| family.has_log_link())
        });
        let scorings: Vec<Scoring> = families().map(|family| family.scoring()).collect();
        let mut plan = Self {
            spec: spec.clone(),
            name: spec.name.clone(),
            metrics: experiment.metrics_for(data.task()),
            metric_settings: MetricSettings::new(&scorings, experiment.tunes_on_own_loss()),
            models,
            expansions: Vec::new(),
            expansion_indices: HashMap::new(),
            test_shape: TestShape::new(
                &test,
                spec.simulation().map_or(1, |simulation| simulation.replicates),
            ),
            truth: spec.simulation().map(|simulation| Truth::new(simulation, experiment.seed)),
            external: HashMap::new(),
            data,
            test_scheme,
            test,
        };
        if plan.test_shape.replicates > 1 && plan.test_splits() > MOST_REPLICATED_SPLITS {
            return Err(placed(
                Mistake::new(
                    format!("the replicates have more than {MOST_REPLICATED_SPLITS} test splits"),
                    "use fewer",
                )
                .at("replicates")
                .in_entry("dataset", spec.entry),
            ));
        }
        for model in plan.models.clone() {
            model
                .paths
                .iter()
                .try_for_each(|path| plan.add_expansion(path))
                .map_err(|mistake| experiment.explain_in_features(&model, mistake))?;
            if let Some(file) = &model.predictions_file {
                let external = plan
                    .read_external(file, &model.name, spare)
                    .map_err(|mistake| placed(mistake.at("path").in_entry("model", model.entry)))?;
                plan.external.insert(model.entry, external);
            }
        }
        plan.check_samples(experiment).map_err(placed)?;
        plan.check_targets().map_err(placed)?;
        let notes = super::events::check(&plan, experiment).map_err(placed)?;
        plan.data.notes.extend(notes);
        Ok(plan)
    }

    /// Some metrics cannot judge every target.
    fn check_targets(&self) -> Result<(), Mistake> {
        for metric in &self.metrics {
            if let Some(loss) = metric.row_loss(self.metric_settings) {
                let found = self.data.ensure_targets(
                    loss.targets(),
                    &format!("`{}`", metric.name()),
                    "use another metric",
                );
                found.map_err(|mistake| mistake.at("metrics"))?;
            }
        }
        Ok(())
    }

    /// `None` if the model is tuned on its own loss.
    pub fn tuning_metric(&self, model: &Model) -> Option<Metric> {
        let by_own_loss = self.metric_settings.tunes_on_own_loss && model.scoring().has_own_loss;
        (!by_own_loss).then(|| self.metrics[self.metric_settings.tuning_index(&self.metrics)])
    }

    fn read_external(
        &self,
        file: &std::path::Path,
        model: &str,
        spare: Allowance,
    ) -> Result<External, Mistake> {
        if self.test.count() == 0 || self.test_shape.replicates > 1 {
            return Err(Mistake::new(
                "another tool's predictions need a [test], and data without replicates",
                "add a [test], and `splits = true` under [report]",
            ));
        }
        External::read(file, &self.name, model, &self.data, &self.test, spare)
    }

    fn add_expansion(&mut self, path: &Path) -> Result<(), Mistake> {
        if !self.expansion_indices.contains_key(&path.terms) {
            let expansion = Expansion::new(&path.terms, &self.data.columns).map_err(|mistake| {
                path.terms.target_as_feature(&self.data.response.name).unwrap_or(mistake)
            })?;
            for &(j, transform) in &expansion.fixed_transforms {
                self.data
                    .ensure_transformable(Some(j), transform)
                    .map_err(|mistake| mistake.at("transform"))?;
            }
            let index = self.expansions.iter().position(|known| *known == expansion).unwrap_or_else(|| {
                self.expansions.push(expansion);
                self.expansions.len() - 1
            });
            self.expansion_indices.insert(path.terms.clone(), index);
        }
        let largest = path.family.largest_term();
        if self.expansion(path).largest(&self.data.magnitudes) > largest {
            let message = format!(
                "at degree {} the terms of `{}` exceed {largest:e}",
                path.terms.degree,
                excerpt(&self.name)
            );
            return Err(
                Mistake::new(message, "lower `degree`, or express the columns in larger units").at("degree")
            );
        }
        Ok(())
    }

    /// Tries `[cv]` on the test splits' training rows, and the models on the fewest of them.
    fn check_samples(&self, experiment: &Experiment) -> Result<(), Mistake> {
        let divide = |fold| {
            experiment
                .cv
                .scheme
                .divide(&self.data, &self.test.training(fold), experiment.seed, "cv")
                .map_err(|mistake| mistake.at("cv"))
        };
        // Only splits that follow a column depend on which rows are left, and not just on how many.
        if experiment.cv.scheme.label_column().is_some() {
            self.test.folds().map(Some).chain([None]).try_for_each(|fold| divide(fold).map(drop))?;
        }
        let fewest = self.test.folds().min_by_key(|&fold| self.test.training_rows(fold));
        let smallest = divide(fewest)?;
        // Weights count as rows, but can't make up for them.
        let mean_weight = (self.test.each_training_row(fewest).map(|row| self.data.weight(row)).sum::<f64>()
            / smallest.rows() as f64)
            .min(1.0);
        for (model, path) in
            self.models.iter().flat_map(|model| model.paths.iter().map(move |path| (model, path)))
        {
            let shape = Shape { data: &self.data, expansion: self.expansion(path), splits: &smallest };
            path.check(&shape).map_err(|mistake| mistake.in_entry("model", model.entry))?;
            let (rows, terms) = (
                if experiment.cv.refit { smallest.rows() } else { smallest.fewest_training_rows() },
                shape.expansion.width(),
            );
            let rows = (rows as f64 * mean_weight * 1e6).round() / 1e6;
            if experiment.cv.rule.is_criterion()
                && model.candidates() > 1
                && rows <= (terms + usize::from(path.family.has_intercept())) as f64
            {
                let message = format!(
                    "the full model's {terms} terms leave none of the {rows} rows to estimate the noise, so no information criterion holds"
                );
                return Err(Mistake::new(
                    message,
                    format!(
                        "choose by cross-validation, with `rule = \"best\"`{}",
                        if mean_weight < 1.0 {
                            ", or scale the weights, which count as rows, to average 1"
                        } else {
                            ""
                        }
                    ),
                )
                .at("rule")
                .at("cv"));
            }
        }
        Ok(())
    }

    /// A replicate after the first, with its test splits.
    pub(super) fn redraw(&self, seed: u64, replicate: usize) -> Option<(Dataset, Splits)> {
        let data = self.spec.simulation().filter(|_| replicate > 0)?.draw(seed, replicate);
        let test = self
            .test_scheme
            .divide(&data, &self.test.training(None), seed, "test")
            .expect("every replicate has as many rows");
        Some((data, test))
    }

    /// Visits each test split's number, the splits of its replicate, and its fold among those.
    pub fn for_each_split(&self, seed: u64, mut visit: impl FnMut(usize, &Splits, Fold)) {
        for replicate in 0..self.test_shape.replicates {
            // Only stratified splits depend on what was drawn.
            let redrawn =
                (self.data.task() != Task::Regression).then(|| self.redraw(seed, replicate)).flatten();
            let test = redrawn.as_ref().map_or(&self.test, |(_, test)| test);
            test.folds()
                .enumerate()
                .for_each(|(index, fold)| visit(replicate * test.count() + index, test, fold));
        }
    }

    /// Over all replicates.
    pub fn test_splits(&self) -> usize {
        self.test_shape.replicates * self.test.count()
    }

    /// The width of the widest expansion.
    pub fn most_terms(&self) -> usize {
        self.expansions.iter().map(Expansion::width).max().unwrap_or(0)
    }

    pub fn expansion_index(&self, path: &Path) -> usize {
        self.expansion_indices[&path.terms]
    }

    pub fn expansion(&self, path: &Path) -> &Expansion {
        &self.expansions[self.expansion_index(path)]
    }

    /// Its part in the config hash.
    pub(super) fn identity(&self) -> serde_json::Value {
        let mut identity = vec![json!(self.data.digest), json!(self.data.fresh_rows)];
        identity.extend(
            self.generator_identity()
                .filter(|_| {
                    self.test_shape.replicates > 1 || self.data.classes().is_some() || self.draws_counts()
                })
                .map(|generator| json!([generator, self.test_shape.replicates])),
        );
        identity.extend(
            self.models
                .iter()
                .filter_map(|model| self.external.get(&model.entry))
                .map(|external| json!(external.digest)),
        );
        identity.into()
    }

    fn draws_counts(&self) -> bool {
        self.spec
            .simulation()
            .is_some_and(|simulation| matches!(simulation.noise, crate::data::Noise::Poisson))
    }

    /// Different truths can give the same first draw of labels or counts.
    pub(super) fn generator_identity(&self) -> Option<&[f64]> {
        self.spec.simulation().map(|simulation| &simulation.coefficients[..])
    }
}
