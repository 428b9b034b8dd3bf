//! Looks at every column of a file, for a first spec.

mod duplicates;
mod formulas;
mod identifiers;
mod likeness;
mod names;
mod outcome;
mod review;
mod series;
mod spread;
mod stand_in;
mod subjects;

use std::path::Path;

pub use self::outcome::TargetShape;
use self::review::Review;
pub use self::spread::Spread;
use super::roles::Role;
use super::typing::{Content, Profile, ensure_numbers, too_varied};
use crate::data::formats::block::{Wanted, is_gap};
use crate::data::formats::reader::{Opened, Reader, open};
use crate::data::formats::sparse;
use crate::data::formats::text::Libsvm;
use crate::data::input::limits::Allowance;
use crate::data::table::Table;
use crate::data::{Format, Label, OffsetKind, Task, find_column, labels};
use crate::error::{Mistake, excerpt, list};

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
    pub shape: TargetShape,
    /// The column of events or exposures that was asked for, after its key.
    pub companion: Option<(&'static str, String)>,
    /// The columns of times and of events, if the table looks like survival data.
    pub survival_hint: Option<[String; 2]>,
    pub features: Vec<Feature>,
    /// The other columns, each with the reason.
    pub unfit: Vec<(String, String)>,
    /// Whether some of them have no name of their own, which `drop` would need.
    pub has_nameless: bool,
    /// The number of non-zero features, if they are kept sparse.
    pub sparse_entries: Option<usize>,
    pub dependence: Dependence,
    /// The rows that lack a value in the column of `dependence`.
    pub rows_without_split: usize,
}

/// A column that goes with the target, by name.
#[derive(Clone, Copy, Debug)]
pub enum Companion<'a> {
    /// It says which of the target's times end in an event.
    Event {
        /// Its name.
        column: &'a str,
        /// What it has for an event, if that is not 1 or true.
        value: Option<&'a str>,
    },
    /// It has the exposures that the target's counts or costs arose over.
    Exposure(&'a str),
}

impl<'a> Companion<'a> {
    fn name(self) -> &'a str {
        let (Self::Event { column: name, .. } | Self::Exposure(name)) = self;
        name
    }

    fn role(self) -> Role<'static> {
        if let Self::Event { .. } = self { Role::Event } else { Role::Offset(OffsetKind::Exposure) }
    }
}

/// What ties rows to each other, so that a plain shuffle would put near copies on both sides of a split.
#[derive(Default)]
pub enum Dependence {
    #[default]
    None,
    Groups {
        column: String,
        groups: usize,
    },
    /// Unless it `needs_order`, the file is already in the order of time.
    Time {
        column: Option<String>,
        needs_order: bool,
    },
    /// So many rows repeat an earlier one.
    Duplicates(usize),
}

impl Dependence {
    /// A few among many rows move no score.
    fn of_duplicates(count: usize, rows: usize) -> Self {
        if count > 1 + rows / 500 { Self::Duplicates(count) } else { Self::None }
    }

    /// The one that the splits read.
    pub fn column(&self) -> Option<&String> {
        match self {
            Self::Groups { column, .. } | Self::Time { column: Some(column), needs_order: true } => {
                Some(column)
            }
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Feature {
    pub name: String,
    /// One for a number, else its levels.
    pub terms: usize,
    pub has_gaps: bool,
    /// Whether its numbers are levels, which the spec must say.
    pub is_coded: bool,
    pub spread: Spread,
    /// Empty unless it is a date, whose parts have so many terms each.
    pub date_parts: Vec<usize>,
}

impl Survey {
    pub fn terms(&self) -> usize {
        self.features.iter().map(|feature| feature.terms).sum()
    }

    pub fn of(
        path: &Path,
        format: &Format,
        target: Option<&str>,
        task: Option<Task>,
        companion: Option<Companion<'_>>,
        allowance: Allowance,
    ) -> Result<Self, Mistake> {
        match (open(path, format, target, allowance)?, target) {
            (Opened::Table(reader), Some(target)) => {
                Self::of_table(reader, target, task, companion, allowance)
            }
            (Opened::Table(reader), None) => Err(Mistake::new(
                "no target was given",
                format!("name the column to predict with --target: {}", list(&reader.header().names)),
            )),
            (Opened::Libsvm(file), Some(_)) => Err(file.place().idle_key("--target", Libsvm::KIND)),
            (Opened::Libsvm(file), None) if let Some(companion) = companion => {
                Err(file.place().idle_key(&format!("--{}", companion.role().key()), Libsvm::KIND))
            }
            (Opened::Libsvm(file), None) => {
                let (table, sparse) = sparse::gather(file, false, allowance)?;
                let target = table.width() - 1;
                let width = sparse.as_ref().map_or(target, |sparse| sparse.columns.len());
                let (columns, random): (Vec<usize>, _) =
                    ((0..=target).collect(), likeness::random_pairs(table.rows()));
                let repeated = duplicates::repeated_rows(
                    &table,
                    &columns,
                    sparse.as_ref().map(|sparse| &sparse.rows),
                    &random,
                );
                Ok(Self {
                    dependence: Dependence::of_duplicates(repeated, table.rows()),
                    features: (0..width).map(|_| Feature { terms: 1, ..Feature::default() }).collect(),
                    sparse_entries: sparse.map(|sparse| sparse.rows.values.len()),
                    ..Self::of_target(&table, target, false, task)?
                })
            }
        }
    }

    fn of_table(
        reader: Reader,
        target: &str,
        task: Option<Task>,
        companion: Option<Companion<'_>>,
        allowance: Allowance,
    ) -> Result<Self, Mistake> {
        let header = reader.header();
        let (mut wanted, mut unfit, mut has_nameless) = (Vec::new(), Vec::new(), false);
        let asked = companion;
        let (target, companion) = {
            let find = find_column(&header.names);
            let target = find(target)?;
            let companion =
                companion.map(|own| Ok::<_, Mistake>((find(own.name())?, own.role()))).transpose()?;
            if let Some((_, role)) = companion.filter(|&(index, _)| index == target) {
                return Err(Mistake::new(
                    format!("the target cannot be the {}", role.key()),
                    "name another column",
                ));
            }
            let is_taken = |j: usize| j == target || companion.is_some_and(|(index, _)| index == j);
            let others =
                header.names.iter().enumerate().filter(|&(j, _)| !is_taken(j) && !header.incidental[j]);
            for (index, name) in others {
                if find(name).is_err() {
                    has_nameless = true;
                    unfit.push((format!("column {}", index + 1), "has no name of its own".into()));
                } else if header.nested.contains(&index) {
                    unfit.push((name.clone(), "holds lists or records".into()));
                } else {
                    wanted.push(Wanted { index, reading: Role::Feature.reading(task) });
                }
            }
            (target, companion)
        };
        wanted.extend(companion.map(|(index, role)| Wanted { index, reading: role.reading(task) }));
        wanted.push(Wanted { index: target, reading: Role::Target.reading(task) });
        let (mut table, target) = (Table::gather(reader, &wanted, allowance)?, wanted.len() - 1);
        let companion = companion.map(|(_, role)| (target - 1, role));
        if let Some(asked) = asked {
            outcome::check_companion(&mut table, target - 1, asked)?;
        }
        let profiles = Profile::of_all(&table);
        match task {
            None => profiles[target].check(&table, target, "name another column with --target")?,
            Some(Task::Regression) => ensure_numbers(&table, target, "use --task classification")?,
            Some(Task::Survival) => {
                ensure_numbers(&table, target, "name the column of times with --target")?;
                super::response::settle(&mut table, target, super::response::time)?
            }
            Some(Task::Classification) => {}
        }
        let mut survey = Self {
            target: Some(table.names[target].clone()),
            unfit,
            has_nameless,
            ..Self::of_target(&table, target, profiles[target].content == Content::Text, task)?
        };
        Review::new(&table, &profiles, !survey.classes.is_empty(), companion).conclude(&mut survey);
        match companion {
            Some((column, role)) => {
                let name = &table.names[column];
                survey.features.retain(|feature| feature.name != *name);
                survey.unfit.retain(|(own, _)| own != name);
                let lacking = (0..table.rows())
                    .filter(|&row| table.value(row, target).is_some() && table.value(row, column).is_none())
                    .count();
                (survey.rows, survey.rows_without_target) =
                    (survey.rows - lacking, survey.rows_without_target + lacking);
                survey.companion = Some((role.key(), name.clone()));
            }
            None => survey.survival_hint = outcome::survival_columns(&table),
        }
        Ok(survey)
    }

    fn of_target(table: &Table, column: usize, is_text: bool, task: Option<Task>) -> Result<Self, Mistake> {
        let mut distinct = table.distinct(&[column]).concat();
        distinct.retain(|&(cell, _)| !is_gap(cell));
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
        if task == Some(Task::Classification) && too_varied(levels.len(), rows) {
            let message = format!(
                "`{}` has {} different values in {rows} rows, so it has no classes",
                excerpt(&table.names[column]),
                levels.len()
            );
            return Err(Mistake::new(message, "use --task regression, or name another column with --target"));
        }
        if task.map_or(is_text || is_binary, |task| task == Task::Classification) {
            survey.classes = levels.into_iter().map(|level| (level, 0)).collect();
            codes.into_iter().zip(distinct).for_each(|(class, (_, count))| survey.classes[class].1 += count);
        } else {
            survey.shape = TargetShape::of(&distinct);
            survey.possible_classes = (is_few_integers && task.is_none()).then_some(levels.len());
        }
        Ok(survey)
    }
}
