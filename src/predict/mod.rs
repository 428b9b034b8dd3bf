//! Applies a final model to new files and arrays.

mod average;

use std::io::Write;
use std::path::Path;

use ndarray::Array2;

use self::average::AverageLevel;
use crate::data::{Allowance, Cells, Column, Features, Purpose, Unfamiliar, read_cells};
use crate::engine::Results;
use crate::error::{Error, Mistake, Result, list};
use crate::features::{Design, Expansion, Learnt};
use crate::linalg::first_largest;
use crate::models::Fitted;
use crate::report::{StoredDataset, StoredModel, StoredModels, json, write_csv_row};
use crate::spec::{self, FileFormat};
use crate::survival::Curve;
use crate::value::Value;

/// So many levels stand in for a new one, in a model that takes longer for each than a linear one.
const MOST_AVERAGED: usize = 100;

/// What a model makes of an array.
#[derive(Clone, Debug)]
pub struct Predictions {
    /// A row for each of the array's. It holds one number, or a probability for each of [`Predictor::classes`].
    /// A survival model gives its score, and then the chance of surviving each of [`Predictor::at_times`].
    pub values: Array2<f64>,
    /// The values of categories that the model did not know.
    pub unfamiliar: Vec<Unfamiliar>,
}

/// A final model with its feature pipeline.
pub struct Predictor {
    dataset: StoredDataset,
    expansion: Expansion,
    learnt: Learnt,
    fit: Fitted,
    /// With it, the dataset's columns have only the levels that the fit has seen.
    average: Option<AverageLevel>,
    /// The columns whose new levels join their rare ones instead.
    pooled: Vec<String>,
    /// A survival model's baseline, and the times at which to read it.
    curve: Option<Curve>,
    times: Vec<f64>,
}

/// Takes the item called `wanted`, or the only one.
fn pick<T>(what: &str, wanted: Option<&str>, mut items: Vec<T>, name: impl Fn(&T) -> &str) -> Result<T> {
    let names: Vec<&str> = items.iter().map(&name).collect();
    let index = match wanted {
        _ if names.is_empty() => {
            Err(Mistake::new(format!("the run has no fitted {what}"), "see its warnings, and run it again"))
        }
        Some(wanted) => names
            .iter()
            .position(|&name| name == wanted)
            .ok_or_else(|| Mistake::unknown(what, wanted, names.iter().copied())),
        None if names.len() == 1 => Ok(0),
        None => Err(Mistake::new(
            format!("the run has several {what}s"),
            format!("choose one with --{what}: {}", list(&names)),
        )),
    };
    Ok(items.swap_remove(index?))
}

impl Results {
    /// One of the final models. A name may be left out where there is no choice.
    pub fn predictor(&self, dataset: Option<&str>, model: Option<&str>) -> Result<Predictor> {
        Predictor::among(StoredModels::new(self), dataset, model, Path::new("the model"))
    }
}

impl Predictor {
    /// Opens a model in a run's folder. A name may be left out where there is no choice.
    pub fn open(folder: &Path, dataset: Option<&str>, model: Option<&str>) -> Result<Self> {
        let path = folder.join(StoredModels::FILE);
        Self::among(json::read(&path, "run the spec again")?, dataset, model, &path)
    }

    /// `path` is where they were stored.
    fn among(
        mut stored: StoredModels,
        dataset: Option<&str>,
        model: Option<&str>,
        path: &Path,
    ) -> Result<Self> {
        let mut dataset = pick("dataset", dataset, stored.datasets, |dataset| &dataset.name)?;
        stored.models.retain(|model| model.dataset == dataset.name);
        let StoredModel { terms, learnt, fit, curve, .. } =
            pick("model", model, stored.models, |model| &model.name)?;
        let damaged = || Error::unreadable(path, "it is damaged\nhelp: run the spec again");
        match Expansion::new(&terms, &dataset.columns) {
            Ok(expansion)
                if fit.model().is_intact(expansion.width(), dataset.classes.len().max(1))
                    && expansion.is_intact(&learnt)
                    && curve.as_ref().is_none_or(Curve::is_intact) =>
            {
                expansion
                    .fixed_transforms
                    .iter()
                    .for_each(|&(j, own)| dataset.columns[j].transform = Some(own));
                // A new level joins the pooled ones, where there are any.
                let mut pooled = Vec::new();
                for (j, shares) in dataset.level_shares.iter_mut().enumerate() {
                    if learnt.pools_any(j, shares) {
                        shares.fill(0.0);
                        pooled.push(dataset.columns[j].name.clone());
                    }
                }
                let most = if fit.model().coefficients().is_empty() { MOST_AVERAGED } else { usize::MAX };
                let average = (!dataset.level_shares.is_empty())
                    .then(|| {
                        AverageLevel::new(&mut dataset.columns, &dataset.level_shares, most)
                            .ok_or_else(damaged)
                    })
                    .transpose()?;
                Ok(Self { dataset, expansion, learnt, fit, average, pooled, curve, times: Vec::new() })
            }
            _ => Err(damaged()),
        }
    }

    /// Makes a survival model follow each prediction with the chance of having no event up to each of the `times`.
    pub fn at_times(self, times: &[f64]) -> Result<Self> {
        if self.curve.is_none() && !times.is_empty() {
            return Err(
                Mistake::new("only a survival model predicts at given times", "remove --times").into()
            );
        }
        match times
            .iter()
            .enumerate()
            .find(|&(k, time)| !(0.0..f64::INFINITY).contains(time) || times[..k].contains(time))
        {
            Some((_, time)) => Err(Mistake::new(
                format!("cannot predict at the time {time}"),
                "list each time once, in the target's units, and none below 0",
            )
            .into()),
            None => Ok(Self { times: times.to_vec(), ..self }),
        }
    }

    /// The features, and then any exposure or offset.
    fn columns(&self) -> Vec<Column> {
        self.dataset.columns.iter().chain(&self.dataset.offset).cloned().collect()
    }

    /// How many numbers each row gets.
    fn width(&self) -> usize {
        self.classes().len().max(1) + self.times.len()
    }

    /// Whether a new level gets the mean of the predictions for the known ones. In a model of format 1,
    /// all of its terms are 0 instead.
    pub fn averages_new_levels(&self) -> bool {
        self.average.is_some()
    }

    /// Whether a new level of this column joins the rare ones that `min_level` has pooled instead.
    pub fn pools_new_levels(&self, column: &str) -> bool {
        self.pooled.iter().any(|own| own == column)
    }

    /// In sort order, as the training data spelt them. Empty in a regression.
    pub fn classes(&self) -> &[String] {
        &self.dataset.classes
    }

    /// Predicts each row of an array. Among unnamed columns, any exposure or offset comes last.
    pub fn predict<'a>(&self, features: impl Into<Features<'a>>) -> Result<Predictions> {
        let (cells, unfamiliar) = features.into().cells(&self.columns(), self.dataset.imputes)?;
        let values = Array2::from_shape_vec((cells.rows(), self.width()), self.outputs(&cells));
        Ok(Predictions { values: values.expect("each row has all its outputs"), unfamiliar })
    }

    /// Writes CSV with one prediction per row of `data`, whose columns are matched by name; `-` is
    /// standard input. Only parts of a workbook are held whole, and must fit in `memory` bytes.
    /// Returns the values of categories that the model did not know as they are spelt.
    pub fn predict_file(
        &self,
        data: &Path,
        format: &FileFormat,
        memory: usize,
        mut out: impl Write + Send,
    ) -> Result<Vec<Unfamiliar>> {
        let format = spec::format(&format.keys())?;
        let (StoredDataset { classes, imputes, .. }, columns) = (&self.dataset, &self.columns());
        let labels: Vec<Vec<u8>> = classes
            .iter()
            .map(|class| csv_line(&[class.as_str().into()]).trim_ascii_end().to_vec())
            .collect();
        let probabilities = classes.iter().map(|class| Value::Text(format!("p_{class}")));
        let survivals = self.times.iter().map(|time| Value::Text(format!("s_{time}")));
        let titles: Vec<Value> =
            ["prediction".into()].into_iter().chain(probabilities).chain(survivals).collect();
        // The header waits for the first rows, so that a file that is refused prints nothing.
        let (mut header, mut failure) = (csv_line(&titles), None);
        let write = |text: Vec<u8>| {
            let written = out.write_all(&std::mem::take(&mut header)).and_then(|()| out.write_all(&text));
            written.and_then(|()| out.flush()).map_err(|cause| {
                failure = Some(cause);
                Mistake::new("the output has failed", "stop reading")
            })
        };
        let to_text = |cells: &Cells| self.lines(cells, &labels);
        let purpose = Purpose::Prediction { imputes: *imputes };
        let outcome = read_cells(data, &format, columns, purpose, Allowance(memory), to_text, write);
        match failure {
            Some(cause) if cause.kind() == std::io::ErrorKind::BrokenPipe => Ok(Vec::new()),
            Some(cause) => Err(Error::unwritable(Path::new("the predictions"), cause)),
            None => Ok(outcome?),
        }
    }

    /// A number, or a probability per class, for each row.
    fn outputs(&self, cells: &Cells) -> Vec<f64> {
        let predict = |cells: &Cells| {
            let rows: Vec<u32> = (0..cells.rows() as u32).collect();
            let predictions = self.fit.predict(
                &Design::unweighted(cells, &rows, &self.expansion, self.learnt.clone()).with_offsets(),
            );
            let Some(curve) = &self.curve else { return predictions };
            let with_survivals = |score: f64| {
                std::iter::once(score).chain(self.times.iter().map(move |&time| curve.survival(time, score)))
            };
            predictions.into_iter().flat_map(with_survivals).collect()
        };
        match &self.average {
            Some(average) => average.predict(cells, self.width(), predict),
            None => predict(cells),
        }
    }

    /// A line of CSV for each row. `labels` are the classes as CSV spells them.
    fn lines(&self, cells: &Cells, labels: &[Vec<u8>]) -> Vec<u8> {
        let mut text = Vec::new();
        for outputs in self.outputs(cells).chunks(self.width()) {
            match labels.get(first_largest(outputs)) {
                Some(label) => text.extend(label),
                // A line of one empty cell would be skipped by readers.
                None if !outputs[0].is_finite() => text.extend(b"\"\""),
                None => {}
            }
            for (k, &number) in outputs.iter().enumerate() {
                let separator = if k == 0 && labels.is_empty() { "" } else { "," };
                let _ = write!(text, "{separator}{}", Value::from(number));
            }
            text.push(b'\n');
        }
        text
    }
}

fn csv_line(cells: &[Value]) -> Vec<u8> {
    let mut text = Vec::new();
    write_csv_row(&mut text, cells);
    text
}
