//! Turns results into tables and files.

mod columns;
mod figures;
mod folder;
mod html;
pub(crate) mod json;
mod latex;
mod notes;
mod plot;
mod standings;
mod stored_models;
mod subject;
mod table;
mod tables;
mod text;
mod text_table;

use std::path::Path;

use serde::{Deserialize, Serialize};

pub(crate) use self::stored_models::{StoredDataset, StoredModel, StoredModels};
pub(crate) use self::table::write_csv_row;
pub use self::table::{Row, Table};
use self::tables::Tables;
pub use self::text_table::{Style, TextTable};
use crate::data::Task;
use crate::engine::Results;
use crate::error::Result;
use crate::metrics::Metric;
use crate::record::{Warning, data_warnings, model_warnings};
use crate::resample::Scheme;

/// A run's findings: the contents of `report.json`.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Report {
    pub(crate) format_version: u32,
    /// The config hash.
    pub hash: String,
    /// In a baseline, the spec that it belongs to, relative to the results folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) spec_file: Option<String>,
    /// The spec with every default spelt out.
    pub spec: serde_json::Value,
    /// One per dataset.
    pub data: Vec<DataSummary>,
    /// One row per dataset and model.
    pub summary: Table,
    /// One row per candidate of each final model.
    pub grid: Table,
    /// One row per model and test split.
    pub tests: Table,
    /// One row per term of each final model.
    pub coefficients: Table,
    /// A few predictions of each final model, for `check`. Format 1 has none.
    #[serde(default)]
    pub predictions: Table,
    /// One row per metric and pair of models on a dataset.
    pub comparisons: Table,
    /// One row per metric and model, if there are several datasets.
    pub ranks: Table,
    /// Things that deserve a second look.
    pub warnings: Vec<Warning>,
}

/// What a report keeps of a dataset.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct DataSummary {
    /// The dataset's name.
    pub name: String,
    /// Identifies the names and values of the columns in use.
    pub digest: String,
    /// Test rows included.
    pub rows: usize,
    /// Those of the rows that a generator drew only to test on.
    pub fresh_rows: usize,
    /// Feature columns, before expansion.
    pub columns: usize,
    /// Rows of the file that were left out, for a missing value or a weight of 0.
    pub dropped_rows: usize,
    /// Missing values that were filled in.
    pub imputed_values: usize,
    /// In sort order. Empty in a regression.
    pub classes: Vec<String>,
    /// Of two classes, the one that `f1` and the coefficients are about.
    pub positive_class: Option<String>,
    /// Whether the target is a survival time.
    #[serde(default)]
    pub is_survival: bool,
    /// The population standard deviation of the target; 1 for classes and survival times.
    pub target_sd: f64,
}

impl DataSummary {
    fn task(&self) -> Task {
        match self.classes.is_empty() {
            _ if self.is_survival => Task::Survival,
            true => Task::Regression,
            false => Task::Classification,
        }
    }
}

impl Report {
    /// Tabulates a run.
    pub fn new(results: &Results) -> Self {
        let (plan, tables) = (&results.plan, Tables::new(results));
        let experiment = &plan.experiment;
        let (mut data, mut found) = (Vec::new(), Vec::new());
        for (dataset, models) in plan.datasets.iter().zip(&results.models) {
            let rows = dataset.data.rows();
            data.push(DataSummary {
                name: dataset.name.to_owned(),
                digest: dataset.data.digest.clone(),
                rows,
                fresh_rows: dataset.data.fresh_rows,
                columns: dataset.data.columns.len(),
                dropped_rows: dataset.data.dropped_rows,
                imputed_values: dataset.data.gaps.iter().sum(),
                classes: dataset.data.class_names(),
                positive_class: dataset.data.positive_class(),
                is_survival: dataset.data.task() == Task::Survival,
                target_sd: if dataset.data.task() != Task::Regression {
                    1.0
                } else {
                    dataset.data.target_variance(0..rows as u32).sqrt()
                },
            });
            let pools_auc = dataset.metrics.contains(&Metric::Auc)
                && (dataset.test.pooled || experiment.cv.scheme == Scheme::LeaveOneOut);
            found.extend(data_warnings(&dataset.name, &dataset.data, &models[0], pools_auc));
            found.extend(model_warnings(
                &dataset.name,
                &dataset.models,
                models,
                dataset.metrics[0],
                |model| dataset.tuning_metric(model),
                experiment.cv.rule,
            ));
        }
        Self {
            format_version: json::FORMAT_VERSION,
            hash: plan.hash().to_owned(),
            spec_file: None,
            spec: serde_json::json!(plan.resolved),
            data,
            summary: Table::collect(tables.summary()),
            grid: Table::collect(tables.grid()),
            tests: Table::collect(tables.tests()),
            coefficients: Table::collect(tables.coefficients()),
            predictions: Table::collect(tables.spot_predictions()),
            comparisons: Table::collect(tables.comparisons()),
            ranks: Table::collect(tables.ranks()),
            warnings: found,
        }
    }

    /// Reads the report in a run's folder.
    pub fn open(folder: &Path) -> Result<Self> {
        json::read(&folder.join("report.json"), "run the spec again")
    }

    /// The experiment's name.
    pub fn name(&self) -> &str {
        self.spec["name"].as_str().unwrap_or_default()
    }

    /// The spec's description, on one line.
    fn description(&self) -> Option<String> {
        Some(self.spec["description"].as_str()?.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    /// The models that had no converged candidate, which makes the run a failure.
    pub fn failures(&self) -> impl Iterator<Item = Row<'_>> {
        self.summary.rows().filter(|row| !row.is("converged"))
    }

    pub(crate) fn metrics(&self) -> Vec<Metric> {
        Vec::deserialize(&self.spec["metrics"]).unwrap_or_default()
    }
}
