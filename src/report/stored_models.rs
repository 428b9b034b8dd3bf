//! The final models, as a run's folder keeps them for `predict`.

use serde::{Deserialize, Serialize};

use super::json;
use crate::data::Column;
use crate::engine::Results;
use crate::features::{Learnt, Terms};
use crate::linalg::normalise;
use crate::models::Fitted;
use crate::plan::Sample;
use crate::survival::Curve;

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
    /// The column that gives each row's offset.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offset: Option<Column>,
    /// By column, each level's share of the fitted rows, and then that of the gaps if they count as a
    /// level. Format 1 has none, so there a new level is all zeros.
    #[serde(default)]
    pub level_shares: Vec<Vec<f64>>,
}

#[derive(Deserialize, Serialize)]
pub(crate) struct StoredModel {
    pub dataset: String,
    pub name: String,
    pub terms: Terms,
    pub learnt: Learnt,
    pub fit: Fitted,
    /// The baseline of a survival model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub curve: Option<Curve>,
}

impl StoredModels {
    /// Within a run's folder.
    pub const FILE: &str = "models/models.json";

    pub fn new(results: &Results) -> Self {
        let mut stored =
            Self { format_version: json::FORMAT_VERSION, datasets: Vec::new(), models: Vec::new() };
        for (sample, models) in results.plan.final_samples().into_iter().zip(&results.models) {
            let dataset = sample.dataset;
            stored.datasets.push(StoredDataset {
                name: dataset.name.as_str().into(),
                columns: dataset.data.columns.clone(),
                classes: dataset
                    .data
                    .classes()
                    .into_iter()
                    .flat_map(|classes| classes.spellings.clone())
                    .collect(),
                imputes: dataset.data.imputes,
                offset: dataset.data.response.offset.clone(),
                level_shares: level_shares(&sample),
            });
            for (model, result) in dataset.models.iter().zip(models) {
                if let (Some(choice), Some(fit)) = (&result.last.choice, result.last.fit()) {
                    let terms = model.paths[choice.path].terms.clone();
                    stored.models.push(StoredModel {
                        dataset: dataset.name.as_str().into(),
                        name: model.name.clone(),
                        terms,
                        learnt: choice.learnt.clone(),
                        fit: fit.clone(),
                        curve: choice.curve.clone(),
                    });
                }
            }
        }
        stored
    }
}

/// Empty without categories.
fn level_shares(sample: &Sample<'_>) -> Vec<Vec<f64>> {
    let data = sample.data();
    if data.columns.iter().all(|column| column.levels.is_empty()) {
        return Vec::new();
    }
    let places = |levels: usize| if levels == 0 { 0 } else { levels + usize::from(data.indicates) };
    let mut shares: Vec<Vec<f64>> =
        data.columns.iter().map(|column| vec![0.0; places(column.levels.len())]).collect();
    for row in sample.fitted_rows() {
        for ((own, &cell), column) in shares.iter_mut().zip(data.cells.row(row)).zip(&data.columns) {
            if let Some(share) = own.get_mut(if cell.is_nan() { column.levels.len() } else { cell as usize })
            {
                *share += data.weight(row);
            }
        }
    }
    shares.iter_mut().filter(|own| own.iter().any(|&weight| weight > 0.0)).for_each(|own| normalise(own));
    shares
}
