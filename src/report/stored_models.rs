//! The final models, as a run's folder keeps them for `predict`.

use serde::{Deserialize, Serialize};

use super::json;
use crate::data::Column;
use crate::engine::Results;
use crate::features::{Learnt, Terms};
use crate::models::Fitted;

#[derive(Deserialize, Serialize)]
pub(crate) struct StoredModels {
    format_version: u32,
    pub datasets: Vec<StoredDataset>,
    pub models: Vec<StoredModel>,
}

#[derive(Deserialize, Serialize)]
pub(crate) struct StoredDataset {
    pub name: String,
    pub columns: Vec<Column>,
    /// Empty in a regression.
    pub classes: Vec<String>,
    pub imputes: bool,
}

#[derive(Deserialize, Serialize)]
pub(crate) struct StoredModel {
    pub dataset: String,
    pub name: String,
    pub terms: Terms,
    pub learnt: Learnt,
    pub fit: Fitted,
}

impl StoredModels {
    /// Within a run's folder.
    pub const FILE: &str = "models/models.json";

    pub fn new(results: &Results<'_>) -> Self {
        let mut stored =
            Self { format_version: json::FORMAT_VERSION, datasets: Vec::new(), models: Vec::new() };
        for (dataset, models) in results.plan.datasets.iter().zip(&results.models) {
            stored.datasets.push(StoredDataset {
                name: dataset.name.into(),
                columns: dataset.data.columns.clone(),
                classes: dataset.data.classes.iter().flat_map(|classes| classes.spellings.clone()).collect(),
                imputes: dataset.data.imputes,
            });
            for (model, result) in dataset.models.iter().zip(models) {
                if let (Some(choice), Some(fit)) = (&result.last.choice, result.last.fit()) {
                    let terms = model.paths[choice.path].terms.clone();
                    stored.models.push(StoredModel {
                        dataset: dataset.name.into(),
                        name: model.name.clone(),
                        terms,
                        learnt: choice.learnt.clone(),
                        fit: fit.clone(),
                    });
                }
            }
        }
        stored
    }
}
