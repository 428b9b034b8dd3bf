//! Finds the columns that a spec names.

use crate::data::formats::block::Reading;
use crate::data::formats::header::Header;
use crate::data::formats::sparse::QUERY;
use crate::data::formats::text::Libsvm;
use crate::data::input::place::Place;
use crate::data::{ColumnChoice, FileSource, Missing, OffsetKind, SplitColumn, Task, find_column};
use crate::error::{Mistake, excerpt};

/// What a column is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Role<'a> {
    Feature,
    /// A feature listed in `categorical`.
    Category,
    /// One listed in `dates`, until its parts take its place.
    Date,
    Target,
    Weight,
    Offset(OffsetKind),
    Event,
    /// Folds, groups or an order, by its name in the spec.
    Label {
        name: &'a str,
        is_order: bool,
    },
}

impl Role<'_> {
    /// The key that names a column of the response.
    pub fn key(self) -> &'static str {
        match self {
            Self::Weight => "weights",
            Self::Offset(kind) => kind.key(),
            Self::Event => "event",
            _ => "target",
        }
    }

    /// `task` is the one that the spec gives.
    pub fn reading(self, task: Option<Task>) -> Reading {
        match (self, task) {
            (Self::Feature, _) => Reading::Inferred,
            (Self::Target, None) => Reading::InferredTarget,
            (Self::Target, Some(Task::Classification)) => Reading::Classes,
            (
                Self::Target
                | Self::Weight
                | Self::Offset(_)
                | Self::Event
                | Self::Label { is_order: true, .. },
                _,
            ) => Reading::Numbers,
            (Self::Category | Self::Date | Self::Label { .. }, _) => Reading::Codes,
        }
    }
}

/// The columns in use, in the order of a dataset's cells, each with its place in the header.
pub fn assign<'a>(
    source: &FileSource,
    header: &Header,
    entry: usize,
    split_columns: &[SplitColumn<'a>],
) -> Result<(Vec<usize>, Vec<Role<'a>>), Mistake> {
    let here = |mistake: Mistake| mistake.in_entry("dataset", entry);
    let find = find_column(&header.names);
    let target = source.target.as_deref().ok_or_else(|| here(no_target()))?;
    let target = find(target).map_err(|mistake| here(mistake.at("target")))?;
    let mut trailing = vec![(target, Role::Target)];
    let others = [
        source.weights.as_ref().map(|name| (name, Role::Weight)),
        source.offset.as_ref().map(|(kind, name)| (name, Role::Offset(*kind))),
        source.event.as_ref().map(|name| (name, Role::Event)),
    ];
    for (name, role) in others.into_iter().flatten() {
        let index = find(name).map_err(|mistake| here(mistake.at(role.key())))?;
        if let Some((_, earlier)) = trailing.iter().find(|(other, _)| *other == index) {
            let message = format!("the {} cannot be the {}", earlier.key(), role.key());
            return Err(here(Mistake::new(message, "name another column").at(role.key())));
        }
        trailing.push((index, role));
    }
    for &SplitColumn { table, key, name } in split_columns {
        let index = find(name).map_err(|mistake| mistake.at(key).at(table))?;
        match trailing.iter_mut().find(|(other, _)| *other == index) {
            None => trailing.push((index, Role::Label { name, is_order: key == "order" })),
            Some((_, Role::Label { is_order, .. })) => *is_order |= key == "order",
            Some((_, role)) => {
                let message = format!("the {} cannot define the splits", role.key());
                return Err(Mistake::new(message, "name another column").at(key).at(table));
            }
        }
    }
    let mut taken = vec![false; header.names.len()];
    trailing.iter().for_each(|&(index, _)| taken[index] = true);
    let features = features(&source.columns, header, &find, taken).map_err(here)?;
    let mut roles = vec![None; header.names.len()];
    features.iter().for_each(|&index| roles[index] = Some(Role::Feature));
    for (i, name) in source.categorical.iter().enumerate() {
        let in_list = |mistake: Mistake| here(mistake.in_entry("categorical", i));
        let index = find(name).map_err(in_list)?;
        if roles[index].replace(Role::Category).is_none() {
            let remedy = match index == target {
                true => "remove it from `categorical`, and set `task = \"classification\"`",
                false => "remove it from `categorical`",
            };
            return Err(in_list(Mistake::new(format!("`{}` is not a feature", excerpt(name)), remedy)));
        }
    }
    for (i, name) in source.dates.iter().enumerate() {
        let in_list = |mistake: Mistake| here(mistake.in_entry("dates", i));
        let index = find(name).map_err(in_list)?;
        let splits_rows =
            trailing.iter().any(|&(own, role)| own == index && matches!(role, Role::Label { .. }));
        match roles[index].replace(Role::Date) {
            Some(Role::Feature) => {}
            None if splits_rows => {}
            other => {
                let fault = if other.is_some() {
                    "is listed already, here or in `categorical`"
                } else {
                    "is not a feature"
                };
                return Err(in_list(Mistake::new(
                    format!("`{}` {fault}", excerpt(name)),
                    "remove it from `dates`",
                )));
            }
        }
    }
    Ok(features.into_iter().filter_map(|index| Some((index, roles[index]?))).chain(trailing).unzip())
}

pub fn no_target() -> Mistake {
    Mistake::new("the dataset has no `target`", "name the column to predict, as in target = \"y\"")
}

/// A LIBSVM file has a label, features and perhaps a query id, and no names to choose among.
/// Returns the roles that follow the features.
pub fn assign_sparse<'a>(
    source: &FileSource,
    place: &Place,
    entry: usize,
    split_columns: &[SplitColumn<'a>],
) -> Result<Vec<Role<'a>>, Mistake> {
    let keys = [
        ("target", source.target.is_some()),
        ("columns", matches!(source.columns, ColumnChoice::Only(_))),
        ("drop", matches!(&source.columns, ColumnChoice::AllBut(names) if !names.is_empty())),
        ("categorical", !source.categorical.is_empty()),
        ("dates", !source.dates.is_empty()),
        ("missing", source.missing != Missing::Error),
        ("weights", source.weights.is_some()),
        (source.offset.as_ref().map_or("offset", |(kind, _)| kind.key()), source.offset.is_some()),
        ("event", source.event.is_some()),
    ];
    if let Some((key, _)) = keys.into_iter().find(|&(_, is_given)| is_given) {
        return Err(place.idle_key(key, Libsvm::KIND).in_entry("dataset", entry));
    }
    if let Some(SplitColumn { table, key, name }) = split_columns.iter().find(|column| column.name != QUERY) {
        let message = format!("{place} is {}, which has no column `{}`", Libsvm::KIND, excerpt(name));
        return Err(Mistake::new(message, format!("only `{QUERY}` can define its splits")).at(key).at(table));
    }
    let query = (!split_columns.is_empty()).then_some(Role::Label { name: QUERY, is_order: false });
    Ok([Role::Target].into_iter().chain(query).collect())
}

fn features(
    choice: &ColumnChoice,
    header: &Header,
    find: &impl Fn(&str) -> Result<usize, Mistake>,
    mut taken: Vec<bool>,
) -> Result<Vec<usize>, Mistake> {
    match choice {
        ColumnChoice::Only(names) => {
            let claim = |name: &String| {
                let index = find(name)?;
                if std::mem::replace(&mut taken[index], true) {
                    let message = format!(
                        "`{}` is already a feature, a split column, or named by a key such as `target`",
                        excerpt(name)
                    );
                    return Err(Mistake::new(message, "remove it from `columns`"));
                }
                Ok(index)
            };
            let found = names.iter().map(claim).enumerate();
            found.map(|(i, found)| found.map_err(|mistake| mistake.in_entry("columns", i))).collect()
        }
        ColumnChoice::AllBut(names) => {
            for (i, name) in names.iter().enumerate() {
                taken[find(name).map_err(|mistake| mistake.in_entry("drop", i))?] = true;
            }
            let kept = (0..taken.len()).filter(|&index| !taken[index] && !header.incidental[index]);
            let named = |index: usize| match header.names[index].as_str() {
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
