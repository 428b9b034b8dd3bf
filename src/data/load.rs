//! Makes a dataset of the columns that an experiment uses from a file.

use std::path::PathBuf;

use foldhash::HashMap;
use ndarray::Array2;
use rayon::prelude::*;

use super::block::{GAP, word_index};
use super::labels::levels_of;
use super::limits::Allowance;
use super::reader::{Opened, open};
use super::roles::{self, Role};
use super::sparse::{self, SparseFeatures};
use super::table::Table;
use super::typing::{Content, Profile, ensure_numbers, resembles_date};
use super::{Cells, Column, Dataset, Format, Label, Labels, Missing, Task, gaps, notes, target};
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
    /// `None` for LIBSVM.
    pub target: Option<String>,
    pub columns: ColumnChoice,
    pub task: Option<Task>,
    pub positive_class: Option<Label>,
    pub categorical: Vec<String>,
    pub missing: Missing,
    pub weights: Option<String>,
    /// The bytes that the rows may take.
    pub memory_limit: Option<usize>,
}

impl FileSource {
    /// `label_columns` are the columns that the splits refer to, each after its table and key in the spec.
    /// Mistakes are placed in the spec's dataset `entry`.
    pub fn load(&self, entry: usize, label_columns: &[(&str, &str, &str)]) -> Result<Dataset, Mistake> {
        let here = |mistake: Mistake| {
            if mistake.place.is_empty() { mistake.at("path") } else { mistake }.in_entry("dataset", entry)
        };
        let allowance = Allowance::new(self.memory_limit);
        let (table, roles, sparse) = match open(&self.path, &self.format, self.target.as_deref(), allowance)
            .map_err(here)?
        {
            Opened::Table(reader) => {
                let (wanted, roles) = roles::assign(self, reader.header(), entry, label_columns)?;
                (Table::gather(reader, &wanted, allowance).map_err(here)?, roles, None)
            }
            Opened::Libsvm(file) => {
                let trailing = roles::assign_sparse(self, file.place(), entry, label_columns)?;
                let (table, sparse) = sparse::gather(file, trailing.len() > 1, allowance).map_err(here)?;
                let features = vec![Role::Feature; table.width() - trailing.len()];
                (table, [features, trailing].concat(), sparse)
            }
        };
        self.interpret(table, &roles, sparse).map(Dataset::surveyed).map_err(here)
    }

    fn interpret(
        &self,
        mut table: Table,
        roles: &[Role],
        sparse: Option<SparseFeatures>,
    ) -> Result<Dataset, Mistake> {
        let target = roles.iter().take_while(|&&role| role != Role::Target).count();
        let mut profiles = Profile::of_all(&table);
        for (column, (profile, &role)) in profiles.iter().zip(roles).enumerate() {
            self.check_content(&table, column, profile, role)?;
        }
        let (rows, mut file_rows) = (table.rows(), Vec::new());
        if self.weights.is_some() || profiles.iter().any(|profile| profile.gaps > 0) {
            let na_is_code: Vec<bool> =
                profiles.iter().enumerate().map(|(j, profile)| profile.has_na_code && j != target).collect();
            let kept = gaps::settle(&mut table, roles, &na_is_code, self.missing)?;
            if kept.len() < rows {
                table.retain(&kept);
                file_rows = kept;
            }
            // Values that only dropped rows had are not levels.
            let stale = profiles.iter_mut().filter(|profile| profile.gaps > 0 || !file_rows.is_empty());
            stale.for_each(|profile| profile.distinct = None);
        }
        let has_text = |column: usize| profiles[column].content != Content::Numbers;
        let task = self.task.unwrap_or_else(|| match has_text(target) {
            true => Task::Classification,
            false => target::task_of_numbers(table.column(target)),
        });
        let has_levels = |column: usize| match roles[column] {
            Role::Feature => has_text(column),
            Role::Target => has_text(column) || task == Task::Classification,
            Role::Weight => false,
            Role::Category | Role::Label { .. } => true,
        };
        let coded = (0..table.width()).into_par_iter().filter(|&column| has_levels(column));
        let as_numbers = |column: usize| column == target && task == Task::Regression;
        let (found, codes): (Vec<_>, Vec<_>) =
            coded.map(|j| levels_and_codes(&table, j, &profiles[j], as_numbers(j))).unzip();
        table.recode(&codes);
        let mut levels = vec![Vec::new(); table.width()];
        found.into_iter().zip(&codes).for_each(|(found, (column, _))| levels[*column] = found);

        let mut data = Dataset {
            target_name: table.names[target].clone(),
            is_weighted: self.weights.is_some(),
            imputes: self.missing == Missing::Impute,
            dropped_rows: rows - table.rows(),
            file_rows,
            ..Dataset::default()
        };
        for (column, (levels, name)) in levels.into_iter().zip(&table.names).enumerate() {
            if !matches!(roles[column], Role::Label { is_order: true, .. }) {
                data.notes.extend(notes::on_levels(name, &levels));
            }
            match roles[column] {
                Role::Feature | Role::Category => {
                    let by_labels = task == Task::Classification;
                    if (by_labels || levels.is_empty())
                        && notes::repeats_target(&table, column, target, by_labels)
                    {
                        data.notes.push(notes::on_repeated_target(name, &data.target_name));
                    }
                    data.columns.push(Column { name: name.clone(), levels });
                }
                Role::Target if task == Task::Regression => {
                    target::check_regression(self, table.column(column))?
                }
                Role::Target => data.classes = Some(target::classes(self, name, levels, table.rows())?),
                Role::Label { name, .. } => data.labels.push(Labels { name: name.into(), levels }),
                Role::Weight => {}
            }
        }
        let values =
            Array2::from_shape_vec((table.rows(), table.width()), table.values).expect("rows are whole");
        Ok(match sparse {
            None => Dataset { cells: Cells::dense(values, target), ..data },
            Some(SparseFeatures { rows, columns }) => {
                Dataset { cells: Cells::sparse(rows, columns.len(), values), columns, ..data }
            }
        })
    }

    /// Fails if what a column holds does not suit its role.
    fn check_content(
        &self,
        table: &Table,
        column: usize,
        profile: &Profile,
        role: Role,
    ) -> Result<(), Mistake> {
        let is_boolean =
            |cell: f64| word_index(cell).is_none() || matches!(table.label(cell), Label::Boolean(_));
        match (role, profile.content) {
            (_, Content::Numbers) => Ok(()),
            (Role::Feature, _) | (Role::Category, Content::Empty) => profile.check(
                table,
                column,
                "list the column in `drop`, or in `categorical` to use each value as a category",
            ),
            (Role::Target, Content::Text) if self.task == Some(Task::Regression) => {
                match table.column(column).all(is_boolean) {
                    true => Ok(()),
                    false => ensure_numbers(table, column, "set `task = \"classification\"`"),
                }
            }
            (Role::Target, content)
                if content == Content::Empty || self.task != Some(Task::Classification) =>
            {
                profile.check(table, column, "set `task = \"classification\"` if each value is a class")
            }
            (Role::Weight, _) => ensure_numbers(table, column, "name another column in `weights`"),
            (Role::Label { is_order: true, .. }, Content::SpoiltNumbers) => {
                ensure_numbers(table, column, "name another column in `order`")
            }
            (Role::Label { is_order: true, .. }, Content::Dates) => table.check(column, |cell| {
                let text = word_index(cell).and(table.word(cell)).filter(|text| !sorts_by_time(text))?;
                Some(Mistake::new(
                    format!("`{}` would not sort in the order of time", excerpt(text)),
                    "write dates as 2024-03-01 or 2024-03-01 09:30, or sort the file and remove `order`",
                ))
            }),
            _ => Ok(()),
        }
    }
}

/// Whether a date has its largest unit first, and leading zeros.
fn sorts_by_time(text: &str) -> bool {
    let mut lengths = text.split(|c: char| !c.is_ascii_digit()).map(str::len);
    let starts_with_hour = text.as_bytes().get(2) == Some(&b':');
    resembles_date(text)
        && !text.ends_with(['M', 'm'])
        && lengths.next() == Some(if starts_with_hour { 2 } else { 4 })
        && lengths.take(if starts_with_hour { 1 } else { 4 }).all(|length| length == 2)
}

/// A column's levels, and the code for each of its cells. `as_numbers` makes booleans 0 and 1.
fn levels_and_codes(
    table: &Table,
    column: usize,
    profile: &Profile,
    as_numbers: bool,
) -> (Vec<Label>, (usize, HashMap<u64, f64>)) {
    let distinct = profile.distinct.clone().unwrap_or_else(|| table.distinct(column));
    let cells: Vec<f64> =
        distinct.iter().map(|&(cell, _)| cell).filter(|cell| cell.to_bits() != GAP.to_bits()).collect();
    let (levels, codes) = levels_of(cells.iter().map(|&cell| table.label(cell)).collect());
    let code = |(cell, level): (&f64, usize)| match levels[level] {
        Label::Boolean(value) if as_numbers => (cell.to_bits(), f64::from(value)),
        Label::Number(value) if as_numbers => (cell.to_bits(), value),
        _ => (cell.to_bits(), level as f64),
    };
    let codes = cells.iter().zip(codes).map(code).collect();
    (levels, (column, codes))
}
