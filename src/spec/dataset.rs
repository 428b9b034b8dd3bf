//! Validates a `[[dataset]]`.

use std::path::Path;

use super::file::file;
use super::generator::simulations;
use super::raw;
use crate::data::{FileSource, STDIN, Simulation, without_packing};
use crate::error::Mistake;
use crate::keys::{Params, all_used, labelled, spelling};

#[derive(Clone, Debug)]
pub enum Origin {
    File(Box<FileSource>),
    Generated(Simulation),
}

#[derive(Clone, Debug)]
pub struct DatasetSpec {
    pub name: String,
    /// Its `[[dataset]]` in the spec.
    pub entry: usize,
    /// The values that set it apart from that entry's other datasets.
    pub swept: Params,
    pub origin: Origin,
}

impl DatasetSpec {
    pub fn simulation(&self) -> Option<&Simulation> {
        if let Origin::Generated(simulation) = &self.origin { Some(simulation) } else { None }
    }

    pub fn has_fresh_rows(&self) -> bool {
        self.simulation().is_some_and(|simulation| simulation.fresh_rows > 0)
    }
}

pub(super) fn name(given: &raw::Dataset) -> String {
    let stem = |path: &String| {
        Path::new(if path == STDIN { "stdin" } else { without_packing(path) })
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    given
        .name
        .clone()
        .or(given.path.as_ref().map(stem))
        .or(given.generator.as_ref().map(spelling))
        .unwrap_or_default()
}

/// `folder` holds the spec. Without a `[test]` table, generated data is tested on fresh rows.
pub(super) fn resolve(
    given: &raw::Dataset,
    entry: usize,
    folder: &Path,
    has_test_table: bool,
) -> Result<(Vec<DatasetSpec>, raw::Dataset), Mistake> {
    let named = raw::Dataset { name: Some(name(given)), task: given.task, ..Default::default() };
    let (origins, resolved, context) = match (&given.path, given.generator) {
        (Some(path), None) => {
            let path = if path == STDIN { path.into() } else { folder.join(path) };
            let (source, resolved) = file(given, &path, named)?;
            (vec![(Params::new(), Origin::File(source.into()))], resolved, "on data read from a file")
        }
        (None, Some(_)) => {
            let (simulations, resolved) = simulations(given, has_test_table, named)?;
            (
                simulations
                    .into_iter()
                    .map(|(swept, simulation)| (swept, Origin::Generated(simulation)))
                    .collect(),
                resolved,
                "on this generator",
            )
        }
        _ => {
            return Err(Mistake::new(
                "a dataset needs either a `path` or a `generator`",
                "give exactly one of them",
            ));
        }
    };
    all_used(given, &resolved, context, |key| {
        (key == "test_rows" && given.path.is_none())
            .then_some("remove [test], which splits the generated rows instead")
    })?;
    Ok((
        origins
            .into_iter()
            .map(|(swept, origin)| DatasetSpec { name: labelled(&name(given), &swept), entry, swept, origin })
            .collect(),
        resolved,
    ))
}
