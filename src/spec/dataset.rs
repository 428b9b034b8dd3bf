//! Validates a `[[dataset]]`.

use std::path::Path;

use super::file::file;
use super::generator::polynomial;
use super::{all_used, raw};
use crate::data::{FileSource, Polynomial, Task};
use crate::error::Mistake;

#[derive(Clone, Debug)]
pub enum Origin {
    File(FileSource),
    Polynomial(Polynomial),
}

#[derive(Clone, Debug)]
pub struct DatasetSpec {
    pub name: String,
    pub origin: Origin,
    pub task: Option<Task>,
}

impl DatasetSpec {
    pub fn has_fresh_rows(&self) -> bool {
        matches!(&self.origin, Origin::Polynomial(generator) if generator.fresh_rows > 0)
    }
}

pub(super) fn name(given: &raw::Dataset) -> String {
    let stem = |path: &String| Path::new(path).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    given.name.clone().or(given.path.as_ref().map(stem)).unwrap_or_else(|| "polynomial".into())
}

/// `folder` holds the spec. Without a `[test]` table, generated data is tested on fresh rows.
pub(super) fn resolve(
    given: &raw::Dataset,
    folder: &Path,
    has_test_table: bool,
) -> Result<(DatasetSpec, raw::Dataset), Mistake> {
    let named = raw::Dataset { name: Some(name(given)), task: given.task, ..Default::default() };
    let (origin, resolved, context) = match (&given.path, given.generator) {
        (Some(path), None) => {
            let (source, resolved) = file(given, &folder.join(path), named)?;
            (Origin::File(source), resolved, "on data read from a file")
        }
        (None, Some(raw::Generator::Polynomial)) => {
            let (generator, resolved) = polynomial(given, has_test_table, named)?;
            (Origin::Polynomial(generator), resolved, "on this generator")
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
    Ok((DatasetSpec { name: name(given), origin, task: given.task }, resolved))
}

pub(super) fn either(first: &str, second: &str) -> Mistake {
    Mistake::new(format!("`{first}` and `{second}` cannot both be given"), "keep one of them").at(second)
}
