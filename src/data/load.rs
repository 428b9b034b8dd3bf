//! Makes a dataset of the columns that an experiment uses from a file.

use ndarray::Array2;

use super::formats::block::Wanted;
use super::formats::reader::{Opened, open};
use super::formats::sparse;
use super::formats::sparse::SparseFeatures;
use super::infer::roles::Role;
use super::infer::typing::{Content, Profile};
use super::infer::{coding, gaps, notes, response, roles, suitability, target};
use super::input::limits::Allowance;
use super::labels::Labels;
use super::table::Table;
use super::{
    Cells, Column, Dataset, FileSource, Missing, Response, SplitColumn, TargetKind, Task, dates, find_column,
};
use crate::error::Mistake;

impl FileSource {
    /// Mistakes are placed in the spec's dataset `entry`.
    pub fn load(
        &self,
        entry: usize,
        split_columns: &[SplitColumn<'_>],
        allowance: Allowance,
    ) -> Result<Dataset, Mistake> {
        let here = |mistake: Mistake| {
            if mistake.place.is_empty() { mistake.at("path") } else { mistake }.in_entry("dataset", entry)
        };
        let (table, roles, sparse) = match open(&self.path, &self.format, self.target.as_deref(), allowance)
            .map_err(here)?
        {
            Opened::Table(reader) => {
                let (indices, roles) = roles::assign(self, reader.header(), entry, split_columns)?;
                let wanted =
                    |(index, role): (usize, &Role)| Wanted { index, reading: role.reading(self.task) };
                let wanted: Vec<Wanted> = indices.into_iter().zip(&roles).map(wanted).collect();
                (Table::gather(reader, &wanted, allowance).map_err(here)?, roles, None)
            }
            Opened::Libsvm(file) => {
                let trailing = roles::assign_sparse(self, file.place(), entry, split_columns)?;
                let (table, sparse) = sparse::gather(file, trailing.len() > 1, allowance).map_err(here)?;
                let features = vec![Role::Feature; table.width() - trailing.len()];
                (table, [features, trailing].concat(), sparse)
            }
        };
        self.interpret(table, &roles, sparse).map(Dataset::summarised).map_err(here)
    }

    pub(super) fn interpret(
        &self,
        mut table: Table,
        roles: &[Role],
        sparse: Option<SparseFeatures>,
    ) -> Result<Dataset, Mistake> {
        let dates: Vec<usize> =
            self.dates.iter().map(|name| find_column(&table.names)(name)).collect::<Result<_, _>>()?;
        let (roles, mut origins) =
            dates::expand(&mut table, roles, &dates).map_err(|mistake| mistake.at("dates"))?;
        let roles = &roles[..];
        let target = roles.iter().take_while(|&&role| role != Role::Target).count();
        let mut profiles = Profile::of_all(&table);
        for (column, (profile, &role)) in profiles.iter().zip(roles).enumerate() {
            suitability::check(self.task, &table, column, profile, role)?;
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
        for (column, &role) in roles.iter().enumerate() {
            match role {
                Role::Event => {
                    response::settle_events(&mut table, column, self.event_value.as_ref(), "`event_value`")
                }
                Role::Offset(kind) => response::settle(&mut table, column, |cell| kind.read(cell)),
                Role::Target if task == Task::Survival => {
                    response::settle(&mut table, column, response::time)
                }
                _ => Ok(()),
            }
            .map_err(|mistake| mistake.at(role.key()))?;
        }
        let has_levels = |column: usize| match roles[column] {
            Role::Feature => has_text(column),
            Role::Target => task == Task::Classification || (has_text(column) && task == Task::Regression),
            Role::Weight | Role::Offset(_) | Role::Event => false,
            Role::Category | Role::Date | Role::Label { .. } => true,
        };
        let coded: Vec<usize> = (0..table.width()).filter(|&column| has_levels(column)).collect();
        let (levels, mut spellings) = coding::encode(&mut table, &profiles, &coded, target, task);

        let mut data = Dataset {
            response: Response {
                name: table.names[target].clone(),
                is_weighted: self.weights.is_some(),
                ..Response::default()
            },
            imputes: self.missing.keeps_gaps(),
            indicates: self.missing == Missing::Indicate,
            dropped_rows: rows - table.rows(),
            file_rows,
            notes: std::mem::take(&mut table.notes),
            ..Dataset::default()
        };
        let event = roles.iter().position(|&role| role == Role::Event);
        for (column, (levels, name)) in levels.into_iter().zip(&table.names).enumerate() {
            if !matches!(roles[column], Role::Label { is_order: true, .. }) {
                data.notes.extend(notes::on_levels(name, &levels));
            }
            match roles[column] {
                Role::Feature | Role::Category | Role::Date => {
                    let by_labels = task == Task::Classification;
                    if (by_labels || levels.is_empty())
                        && notes::repeats_target(&table, column, target, by_labels)
                    {
                        data.notes.push(notes::on_repeated_target(name, &data.response.name));
                    }
                    if let Some(event) = event
                        && notes::repeats_target(&table, column, event, true)
                    {
                        data.notes.push(notes::on_repeated_target(name, &table.names[event]));
                    }
                    data.columns.push(Column {
                        levels,
                        date: origins[column].take(),
                        ..Column::numeric(name.clone())
                    });
                }
                Role::Target if task != Task::Classification => {
                    target::check_regression(self, table.column(column))?
                }
                Role::Target => {
                    let spellings = std::mem::take(&mut spellings);
                    data.response.kind =
                        TargetKind::Class(target::classes(self, name, levels, spellings, table.rows())?)
                }
                Role::Label { name, .. } => data.labels.push(Labels { name: name.into(), levels }),
                Role::Offset(kind) => {
                    data.response.offset =
                        Some(Column { offset: Some(kind), ..Column::numeric(name.clone()) })
                }
                Role::Event => data.response.kind = TargetKind::Time,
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
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::data::{ColumnChoice, Format};

    fn load(path: &Path, target: Option<&str>, memory_limit: usize) -> Result<usize, String> {
        let source = FileSource {
            path: path.into(),
            format: Format::default(),
            target: target.map(String::from),
            columns: ColumnChoice::AllBut(Vec::new()),
            task: None,
            positive_class: None,
            categorical: Vec::new(),
            dates: Vec::new(),
            missing: Missing::Error,
            weights: None,
            offset: None,
            event: None,
            event_value: None,
        };
        source
            .load(0, &[], Allowance(memory_limit))
            .map(|data| data.rows())
            .map_err(|mistake| mistake.message)
    }

    #[test]
    fn data_beyond_the_memory_limit_is_refused_with_the_size_it_needs() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for (header, row, target, needed) in
            [("x,z,y\n", "1,2,3\n", Some("y"), "about 8.00 MiB"), ("", "3 1:1 9:2\n", None, "MiB")]
        {
            std::fs::write(&file, format!("{header}{}", row.repeat(1 << 18))).unwrap();
            assert_eq!(load(file.path(), target, 16 << 20), Ok(1 << 18));
            for limit in [1 << 20, 7 << 20] {
                let message = load(file.path(), target, limit).unwrap_err();
                assert!(message.contains(&format!("{needed} of memory, and the limit is")), "{message}");
            }
        }
    }
}
