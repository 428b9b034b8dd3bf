//! Looks at every column of a file, for a first spec.

use std::path::Path;

use rayon::prelude::*;

use super::block::word_index;
use super::header::simplified;
use super::limits::Allowance;
use super::reader::{Opened, Reader, open};
use super::table::Table;
use super::text::Libsvm;
use super::typing::{Content, Profile};
use super::{Format, Label, find_column, labels, notes, sparse};
use crate::error::{Mistake, excerpt, list};

/// A one-hot design any wider is slow, and rarely meant.
const MOST_LEVELS: usize = 1000;

#[derive(Default)]
pub struct Survey {
    /// As the file spells it. `None` for LIBSVM.
    pub target: Option<String>,
    /// The rows that have a target, and those that have none.
    pub rows: usize,
    pub rows_without_target: usize,
    /// How many rows each class has. Empty in a regression.
    pub classes: Vec<(Label, usize)>,
    /// The number of a regression's distinct targets, if they are a few integers.
    pub possible_classes: Option<usize>,
    pub features: Vec<Feature>,
    /// The other columns, each with the reason.
    pub unfit: Vec<(String, String)>,
    /// Whether some of them have no name of their own, which `drop` would need.
    pub has_nameless: bool,
    /// The number of non-zero features, if they are kept sparse.
    pub sparse_entries: Option<usize>,
}

pub struct Feature {
    pub name: String,
    /// One for a number, else its levels.
    pub terms: usize,
    pub has_gaps: bool,
}

impl Survey {
    pub fn of(
        path: &Path,
        format: &Format,
        target: Option<&str>,
        allowance: Allowance,
    ) -> Result<Self, Mistake> {
        match (open(path, format, target, allowance)?, target) {
            (Opened::Table(reader), Some(target)) => Self::of_table(reader, target, allowance),
            (Opened::Table(reader), None) => Err(Mistake::new(
                "no target was given",
                format!("name the column to predict with --target: {}", list(&reader.header().names)),
            )),
            (Opened::Libsvm(file), Some(_)) => Err(file.place().idle_key("--target", Libsvm::KIND)),
            (Opened::Libsvm(file), None) => {
                let (table, sparse) = sparse::gather(file, false, allowance)?;
                let target = table.width() - 1;
                let width = sparse.as_ref().map_or(target, |sparse| sparse.columns.len());
                Ok(Self {
                    features: (0..width)
                        .map(|_| Feature { name: String::new(), terms: 1, has_gaps: false })
                        .collect(),
                    sparse_entries: sparse.map(|sparse| sparse.rows.values.len()),
                    ..Self::of_target(&table, target, false)?
                })
            }
        }
    }

    fn of_table(reader: Reader, target: &str, allowance: Allowance) -> Result<Self, Mistake> {
        let header = reader.header();
        let (mut wanted, mut unfit, mut has_nameless) = (Vec::new(), Vec::new(), false);
        let target = {
            let find = find_column(&header.names);
            let target = find(target)?;
            let others =
                header.names.iter().enumerate().filter(|&(j, _)| j != target && !header.incidental[j]);
            for (index, name) in others {
                if find(name).is_err() {
                    has_nameless = true;
                    unfit.push((format!("column {}", index + 1), "has no name of its own".into()));
                } else if header.nested.contains(&index) {
                    unfit.push((name.clone(), "holds lists or records".into()));
                } else {
                    wanted.push(index);
                }
            }
            target
        };
        wanted.push(target);
        let (table, target) = (Table::gather(reader, &wanted, allowance)?, wanted.len() - 1);
        let profiles = Profile::of_all(&table);
        profiles[target].check(&table, target, "name another column with --target")?;
        let mut survey = Self {
            target: Some(table.names[target].clone()),
            unfit,
            has_nameless,
            ..Self::of_target(&table, target, profiles[target].content == Content::Text)?
        };
        let judge = |column| flaw(&table, column, &profiles[column], !survey.classes.is_empty());
        let flaws: Vec<Option<String>> = (0..target).into_par_iter().map(judge).collect();
        for ((flaw, profile), name) in flaws.into_iter().zip(&profiles).zip(table.names) {
            match flaw {
                Some(reason) => survey.unfit.push((name, reason)),
                None => {
                    survey.features.push(Feature { name, terms: terms(profile), has_gaps: profile.gaps > 0 })
                }
            }
        }
        Ok(survey)
    }

    fn of_target(table: &Table, column: usize, is_text: bool) -> Result<Self, Mistake> {
        let mut distinct = table.distinct(&[column]).concat();
        distinct.retain(|&(cell, _)| !cell.is_nan() || word_index(cell).is_some());
        let rows = distinct.iter().map(|(_, count)| count).sum();
        let (levels, codes) =
            labels::levels_of(distinct.iter().map(|&(cell, _)| table.label(cell)).collect());
        if levels.len() < 2 {
            let message = format!("in {}, `{}` never varies", table.place, excerpt(&table.names[column]));
            return Err(Mistake::new(message, "predict a column that does"));
        }
        let is_few_integers = levels.len() <= 10 && distinct.iter().all(|(cell, _)| cell.fract() == 0.0);
        let mut survey = Self { rows, rows_without_target: table.rows() - rows, ..Self::default() };
        let is_binary = is_few_integers && levels.len() == 2;
        if is_text || is_binary {
            survey.classes = levels.into_iter().map(|level| (level, 0)).collect();
            codes.into_iter().zip(distinct).for_each(|(class, (_, count))| survey.classes[class].1 += count);
        } else {
            survey.possible_classes = is_few_integers.then_some(levels.len());
        }
        Ok(survey)
    }
}

fn terms(profile: &Profile) -> usize {
    profile.distinct.as_ref().map_or(1, Vec::len)
}

/// Why a column should not be a feature. The target is the table's last column.
fn flaw(table: &Table, column: usize, profile: &Profile, has_classes: bool) -> Option<String> {
    let is_numeric = profile.content == Content::Numbers;
    Some(match profile.content {
        Content::Empty => "is empty".into(),
        Content::Dates => "holds dates or times; a year or a month would be usable".into(),
        Content::Identifiers => "is text that differs in most rows, like an ID".into(),
        Content::SpoiltNumbers => {
            let (row, text) = table.first_word(column)?;
            format!(
                "has numbers but also `{}` ({}); correct it to use the column",
                excerpt(text),
                table.position(row)
            )
        }
        _ if 2 * profile.gaps > table.rows() => "lacks a value in most rows".into(),
        _ if terms(profile) > MOST_LEVELS => format!("has over {MOST_LEVELS} categories"),
        _ if is_numeric && is_row_number(table, column) => "numbers the rows".into(),
        _ if (has_classes || is_numeric)
            && notes::repeats_target(table, column, table.width() - 1, has_classes) =>
        {
            "duplicates the target".into()
        }
        _ => return None,
    })
}

/// Distinct integers alone could be a measurement, so the name must say so too.
fn is_row_number(table: &Table, column: usize) -> bool {
    let name = &table.names[column];
    let is_id_name = ["id", "index", "idx", "row", "rowid", "rownames", "rownumber", "no", "no.", "#", "key"]
        .contains(&simplified(name).as_str())
        || ["_id", " id", ".id", "Id", "ID"].iter().any(|ending| name.ends_with(ending));
    is_id_name
        && table.column(column).all(|cell| cell.fract() == 0.0)
        && table.distinct(&[column])[0].len() == table.rows()
}
