//! Picks an experiment's columns from a file and gathers them into a dataset.

use std::collections::HashMap;
use std::path::PathBuf;

use ndarray::Array2;

use super::delimited::{Format, Kind, Reader, Wanted, simplified};
use super::{Cells, Column, Dataset, LARGEST_TARGET, Labels};
use crate::error::{Mistake, excerpt};

#[derive(Clone, Debug)]
pub enum ColumnChoice {
    Only(Vec<String>),
    AllBut(Vec<String>),
}

#[derive(Clone, Debug)]
pub struct FileSource {
    pub path: PathBuf,
    pub format: Format,
    pub target: String,
    pub columns: ColumnChoice,
}

/// Finds columns by name: exactly or, if that is unambiguous, apart from letter case and spacing.
pub fn find_column(header: &[String]) -> impl Fn(&str) -> Result<usize, Mistake> {
    let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, name) in header.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
        by_name.entry(simplified(name)).or_default().push(index);
    }
    move |name| {
        let alike = by_name.get(&simplified(name)).map_or(&[][..], Vec::as_slice);
        let exact: Vec<usize> = alike.iter().copied().filter(|&index| header[index] == name).collect();
        match if exact.is_empty() { alike } else { &exact } {
            [] => Err(Mistake::unknown(
                "column",
                name,
                header.iter().map(String::as_str).filter(|name| !name.is_empty()),
            )),
            [index] => Ok(*index),
            [first, second, ..] => Err(Mistake::new(
                format!("columns {} and {} are both named `{}`", first + 1, second + 1, excerpt(name)),
                "give each column a name of its own",
            )),
        }
    }
}

impl FileSource {
    /// `label_columns` are the columns that the splits refer to, each after its table and key in the spec.
    /// Mistakes are placed in the spec's dataset `entry`.
    pub fn load(&self, entry: usize, label_columns: &[(&str, &str, &str)]) -> Result<Dataset, Mistake> {
        let here = |mistake: Mistake| mistake.in_entry("dataset", entry);
        let reader = Reader::open(&self.path, &self.format, Some(&self.target))
            .map_err(|mistake| here(mistake.at("path")))?;
        let header = reader.header().to_vec();
        let find = find_column(&header);
        let target = find(&self.target).map_err(|mistake| here(mistake.at("target")))?;
        let mut labelled: Vec<(usize, &str)> = Vec::new();
        for &(table, key, name) in label_columns {
            let index = find(name).map_err(|mistake| mistake.at(key).at(table))?;
            if index == target {
                return Err(Mistake::new(
                    "the target cannot define the splits",
                    "name a column of fold labels",
                )
                .at(key)
                .at(table));
            }
            if !labelled.contains(&(index, name)) {
                labelled.push((index, name));
            }
        }
        let reserved: Vec<usize> = labelled.iter().map(|&(index, _)| index).chain([target]).collect();
        let features = self.features(&reader, &find, &reserved).map_err(here)?;
        let numbers = features.iter().chain([&target]).map(|&index| Wanted { index, kind: Kind::Number });
        let wanted: Vec<Wanted> =
            numbers.chain(labelled.iter().map(|&(index, _)| Wanted { index, kind: Kind::Text })).collect();
        let (mut values, spellings) = gather(reader, &wanted).map_err(|mistake| here(mistake.at("path")))?;
        let mut labels = Vec::new();
        for (offset, &(_, name)) in labelled.iter().enumerate() {
            let column = features.len() + 1 + offset;
            let (found, codes) = Labels::new(name.to_owned(), &spellings[column]);
            values.column_mut(column).mapv_inplace(|spelling| codes[spelling as usize] as f64);
            labels.push(found);
        }
        if values.column(features.len()).iter().any(|y| y.abs() > LARGEST_TARGET) {
            return Err(here(
                Mistake::new(
                    format!("the target has values beyond {LARGEST_TARGET:e}"),
                    "express it in larger units",
                )
                .at("target"),
            ));
        }
        let columns = features.iter().map(|&index| Column::numeric(header[index].clone())).collect();
        let cells = Cells::dense(values, features.len());
        Ok(Dataset { columns, target_name: header[target].clone(), cells, labels, ..Dataset::default() }
            .surveyed())
    }

    fn features(
        &self,
        reader: &Reader,
        find: &impl Fn(&str) -> Result<usize, Mistake>,
        reserved: &[usize],
    ) -> Result<Vec<usize>, Mistake> {
        let header = reader.header();
        let mut taken = vec![false; header.len()];
        reserved.iter().for_each(|&index| taken[index] = true);
        match &self.columns {
            ColumnChoice::Only(names) => {
                let claim = |name: &String| {
                    let index = find(name)?;
                    if std::mem::replace(&mut taken[index], true) {
                        let message =
                            format!("`{}` is already the target, a split column or a feature", excerpt(name));
                        return Err(Mistake::new(message, "remove it from `columns`"));
                    }
                    Ok(index)
                };
                names
                    .iter()
                    .map(claim)
                    .enumerate()
                    .map(|(i, found)| found.map_err(|mistake| mistake.in_entry("columns", i)))
                    .collect()
            }
            ColumnChoice::AllBut(names) => {
                for (i, name) in names.iter().enumerate() {
                    taken[find(name).map_err(|mistake| mistake.in_entry("drop", i))?] = true;
                }
                let kept = (0..header.len()).filter(|&index| !taken[index] && reader.is_data_column(index));
                let named = |index: usize| match header[index].as_str() {
                    "" => Err(Mistake::new(
                        format!("column {} has no name", index + 1),
                        "name it, or list the features in `columns`",
                    )),
                    name => find(name),
                };
                kept.map(named).collect::<Result<_, _>>().map_err(|mistake| mistake.at("path"))
            }
        }
    }
}

/// All rows of the wanted columns. A text cell holds an index into its column's spellings.
fn gather(reader: Reader, wanted: &[Wanted]) -> Result<(Array2<f64>, Vec<Vec<String>>), Mistake> {
    let place = reader.place();
    let mut values: Vec<f64> = Vec::new();
    // Room that is never used is never touched, so it costs no memory.
    let _ = values.try_reserve_exact(reader.expected_rows().saturating_mul(wanted.len()));
    let mut known: Vec<HashMap<String, usize>> = vec![HashMap::new(); wanted.len()];
    reader.read(
        wanted,
        |rows| rows,
        |mut rows| {
            for (column, spellings) in rows.spellings {
                let known = &mut known[column];
                let code = |spelling: String| {
                    let next = known.len();
                    *known.entry(spelling).or_insert(next) as f64
                };
                let codes: Vec<f64> = spellings.into_iter().map(code).collect();
                rows.values
                    .iter_mut()
                    .skip(column)
                    .step_by(wanted.len())
                    .for_each(|cell| *cell = codes[*cell as usize]);
            }
            let too_large =
                || Mistake::new(format!("{place} does not fit in memory"), "use fewer rows or columns");
            values.try_reserve(rows.values.len()).map_err(|_| too_large())?;
            values.extend_from_slice(&rows.values);
            if values.len() / wanted.len() > u32::MAX as usize { Err(too_large()) } else { Ok(()) }
        },
    )?;
    if values.is_empty() {
        return Err(Mistake::new(
            format!("{place} has no rows below its header"),
            "check that this is the right file",
        ));
    }
    let in_code_order = |known: HashMap<String, usize>| {
        let mut spellings = vec![String::new(); known.len()];
        known.into_iter().for_each(|(spelling, code)| spellings[code] = spelling);
        spellings
    };
    let values = Array2::from_shape_vec((values.len() / wanted.len(), wanted.len()), values)
        .expect("blocks hold whole rows");
    Ok((values, known.into_iter().map(in_code_order).collect()))
}
