//! Applies a stored final model to new files.

use std::io::Write;
use std::path::Path;

use crate::data::{Cells, read_cells};
use crate::error::{Error, Mistake, Result, list};
use crate::features::{Design, Expansion, Learnt};
use crate::linalg::first_largest;
use crate::models::Fitted;
use crate::report::{StoredDataset, StoredModel, StoredModels, json, write_csv_row};
use crate::spec::{self, FileFormat};
use crate::value::Value;

/// A stored final model with its feature pipeline.
pub struct Predictor {
    dataset: StoredDataset,
    expansion: Expansion,
    learnt: Learnt,
    fit: Fitted,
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

impl Predictor {
    /// Opens a model in a run's folder. A name may be left out where there is no choice.
    pub fn open(folder: &Path, dataset: Option<&str>, model: Option<&str>) -> Result<Self> {
        let path = folder.join(StoredModels::FILE);
        let mut stored: StoredModels = json::read(&path, "run the spec again")?;
        let dataset = pick("dataset", dataset, stored.datasets, |dataset| &dataset.name)?;
        stored.models.retain(|model| model.dataset == dataset.name);
        let StoredModel { terms, learnt, fit, .. } =
            pick("model", model, stored.models, |model| &model.name)?;
        match Expansion::new(&terms, &dataset.columns) {
            Ok(expansion)
                if fit.model().suits(expansion.width(), dataset.classes.len().max(1))
                    && learnt.suits(dataset.columns.len()) =>
            {
                Ok(Self { dataset, expansion, learnt, fit })
            }
            _ => Err(Error::unreadable(&path, "it is damaged\nhelp: run the spec again")),
        }
    }

    /// Writes CSV with one prediction per row of `data`, whose columns are matched by name. Memory
    /// does not grow with the file.
    pub fn predict_file(&self, data: &Path, format: &FileFormat, mut out: impl Write + Send) -> Result<()> {
        let format = spec::format(&format.keys())?;
        let StoredDataset { columns, classes, imputes, .. } = &self.dataset;
        let line = |cells: &[Value]| {
            let mut text = Vec::new();
            write_csv_row(&mut text, cells);
            text
        };
        let labels: Vec<Vec<u8>> =
            classes.iter().map(|class| line(&[class.as_str().into()]).trim_ascii_end().to_vec()).collect();
        let to_text = |cells: &Cells| {
            let (rows, mut text): (Vec<u32>, _) = ((0..cells.rows() as u32).collect(), Vec::new());
            for own in self
                .fit
                .predict(&Design::unweighted(cells, &rows, &self.expansion, self.learnt.clone()))
                .chunks(classes.len().max(1))
            {
                // A line of one empty cell would be skipped by readers.
                text.extend(
                    labels
                        .get(first_largest(own))
                        .map_or(if own[0].is_finite() { &b""[..] } else { b"\"\"" }, Vec::as_slice),
                );
                for &number in own {
                    let _ =
                        write!(text, "{}{}", if labels.is_empty() { "" } else { "," }, Value::from(number));
                }
                text.push(b'\n');
            }
            text
        };
        let titles: Vec<Value> = ["prediction".into()]
            .into_iter()
            .chain(classes.iter().map(|class| format!("p_{class}")))
            .map(Value::Text)
            .collect();
        let (header, mut failure) = (line(&titles), None);
        let mut header = &header[..];
        let mut write = |text: Vec<u8>| {
            failure = out
                .write_all(std::mem::take(&mut header))
                .and_then(|()| out.write_all(&text))
                .and_then(|()| out.flush())
                .err();
            failure.as_ref().map_or(Ok(()), |_| Err(Mistake::new("", "")))
        };
        let outcome = read_cells(data, &format, columns, *imputes, to_text, &mut write);
        match failure {
            Some(cause) if cause.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
            Some(cause) => Err(Error::unwritable(Path::new("the predictions"), cause)),
            None => Ok(outcome?),
        }
    }
}
