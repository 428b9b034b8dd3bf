//! Another tool's predictions on this spec's test splits.

use std::path::Path;

use crate::data::{Allowance, Column, Dataset, Format, Label, Purpose, column_names, read_cells};
use crate::error::{Mistake, printable};
use crate::resample::Splits;

pub struct External {
    /// By test split: a number, or a probability per class, for each test row.
    pub predictions: Vec<Vec<f64>>,
    pub digest: String,
}

impl External {
    /// Reads the form of `predictions.csv`, which must have each row that `test` holds out, once.
    pub(super) fn read(
        file: &Path,
        dataset: &str,
        model: &str,
        data: &Dataset,
        test: &Splits,
        allowance: Allowance,
    ) -> Result<Self, Mistake> {
        let place = printable(&file.display().to_string());
        let rows = read_rows(file, dataset, model, data, allowance)?;
        let remedy = "give one prediction for each test row of splits.csv, which `splits = true` under [report] writes";
        let mut found: Vec<Vec<Option<&[f64]>>> =
            test.folds().map(|fold| vec![None; test.held_out(fold).len()]).collect();
        for row in &rows {
            let (split, number, values) = (row[0], row[1], &row[2..]);
            let fault = |problem: &str, remedy: &str| {
                Mistake::new(format!("{place}: row {number} of split {split} {problem}"), remedy)
            };
            let held_out = if split.fract() == 0.0 && (0.0..test.count() as f64).contains(&split) {
                test.held_out(test.fold(split as usize))
            } else {
                &[]
            };
            let at = held_out
                .binary_search_by(|&row| (data.file_row(row) as f64).total_cmp(&number))
                .map_err(|_| fault("is not a test row", remedy))?;
            if data.classes().is_some()
                && (values.iter().any(|&share| share < 0.0)
                    || (values.iter().sum::<f64>() - 1.0).abs() > 0.011)
            {
                return Err(fault(
                    "has values that are not probabilities",
                    "make the `p_` columns sum to 1, without negative values",
                ));
            }
            if found[split as usize][at].replace(values).is_some() {
                return Err(fault(
                    "is there twice",
                    "keep one, or name the model as the file's `model` column does",
                ));
            }
        }
        let complete =
            |(split, found): (usize, Vec<Option<&[f64]>>)| match found.iter().position(Option::is_none) {
                Some(at) => Err(Mistake::new(
                    format!(
                        "{place}: row {} of split {split} is missing",
                        data.file_row(test.held_out(test.fold(split))[at])
                    ),
                    remedy,
                )),
                None => Ok(found.into_iter().flatten().flatten().copied().collect()),
            };
        let predictions: Vec<Vec<f64>> =
            found.into_iter().enumerate().map(complete).collect::<Result<_, _>>()?;
        Ok(Self {
            digest: blake3::hash(bytemuck::cast_slice(&predictions.concat())).to_hex()[..32].to_owned(),
            predictions,
        })
    }
}

/// Each row's split, number and predictions. Of several datasets or models, it takes the named ones.
fn read_rows(
    file: &Path,
    dataset: &str,
    model: &str,
    data: &Dataset,
    allowance: Allowance,
) -> Result<Vec<Vec<f64>>, Mistake> {
    let outputs = data.classes().map_or(vec!["prediction".into()], |classes| {
        classes.levels.iter().map(|level| format!("p_{level}")).collect()
    });
    let mut columns: Vec<Column> =
        ["split".into(), "row".into()].into_iter().chain(outputs).map(Column::numeric).collect();
    let (numbers, header) = (columns.len(), column_names(file, &Format::default(), "split", allowance)?);
    for (key, name) in [("dataset", dataset), ("model", model)]
        .into_iter()
        .filter(|(key, _)| header.iter().any(|known| known.eq_ignore_ascii_case(key)))
    {
        // A name that could be taken for a formula is written with a leading quote.
        let levels = vec![Label::read(name), Label::read(&format!("'{name}"))];
        columns.push(Column { levels, ..Column::numeric(key.into()) });
    }
    let mut rows: Vec<Vec<f64>> = Vec::new();
    read_cells(
        file,
        &Format::default(),
        &columns,
        Purpose::Results,
        allowance,
        |cells| (0..cells.rows() as u32).map(|row| cells.row(row).to_vec()).collect::<Vec<_>>(),
        |block| {
            rows.extend(block);
            Ok(())
        },
    )?;
    for j in numbers..columns.len() {
        // Any other name is a level past the last.
        let is_named = |row: &Vec<f64>| (row[j] as usize) < columns[j].levels.len();
        if rows.iter().any(is_named) {
            rows.retain(is_named);
        }
    }
    rows.iter_mut().for_each(|row| row.truncate(numbers));
    Ok(rows)
}
