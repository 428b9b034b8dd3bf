//! Validates a `[[dataset]]`.

use std::path::Path;

use super::{all_used, count, number, raw};
use crate::data::{ColumnChoice, FileSource, Format, Noise, Polynomial};
use crate::error::{Mistake, excerpt};

const MOST_GENERATED_ROWS: usize = 100_000_000;

#[derive(Clone, Debug)]
pub enum Origin {
    File(FileSource),
    Polynomial(Polynomial),
}

#[derive(Clone, Debug)]
pub struct DatasetSpec {
    pub name: String,
    pub origin: Origin,
    pub task: Option<raw::Task>,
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

fn either(first: &str, second: &str) -> Mistake {
    Mistake::new(format!("`{first}` and `{second}` cannot both be given"), "keep one of them").at(second)
}

fn file(
    given: &raw::Dataset,
    path: &Path,
    named: raw::Dataset,
) -> Result<(FileSource, raw::Dataset), Mistake> {
    let target = given.target.clone().ok_or_else(|| {
        Mistake::new("the dataset has no `target`", "name the column to predict, as in target = \"y\"")
    })?;
    let columns = match (&given.columns, &given.drop) {
        (Some(_), Some(_)) => return Err(either("columns", "drop")),
        (Some(columns), None) => ColumnChoice::Only(columns.clone()),
        (None, drop) => ColumnChoice::AllBut(drop.clone().unwrap_or_default()),
    };
    let format = format(given)?;
    let raw::Dataset {
        path: written, columns: listed, drop, delimiter, decimal, skip_rows, encoding, ..
    } = given.clone();
    let resolved = raw::Dataset {
        path: written,
        target: Some(target.clone()),
        columns: listed,
        drop,
        delimiter,
        decimal,
        skip_rows,
        encoding,
        ..named
    };
    Ok((FileSource { path: path.to_owned(), format, target, columns }, resolved))
}

/// The keys that say how to read a file.
pub fn format(given: &raw::Dataset) -> Result<Format, Mistake> {
    let character = |key: &str, text: &Option<String>, allowed: &dyn Fn(u8) -> bool, remedy: &str| match text
        .as_deref()
        .map(str::as_bytes)
    {
        None => Ok(None),
        Some(&[byte]) if allowed(byte) => Ok(Some(byte)),
        Some(_) => Err(Mistake::new(
            format!("`{key}` cannot be {:?}", excerpt(text.as_deref().unwrap_or_default())),
            remedy,
        )
        .at(key)),
    };
    let separates = |byte: u8| !byte.is_ascii_alphanumeric() && !b"\"\r\n.+-".contains(&byte);
    let encoding = |label: &String| {
        let unknown = || {
            Mistake::unknown(
                "encoding",
                label,
                ["utf-8", "utf-16le", "utf-16be", "windows-1252", "shift_jis", "gbk"],
            )
            .at("encoding")
        };
        encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(unknown)
    };
    Ok(Format {
        delimiter: character(
            "delimiter",
            &given.delimiter,
            &separates,
            "use one character, such as \";\", \"\\t\" or \" \"",
        )?,
        decimal: character("decimal", &given.decimal, &|byte| b".,".contains(&byte), "use \".\" or \",\"")?,
        skip_rows: given.skip_rows,
        encoding: given.encoding.as_ref().map(encoding).transpose()?,
    })
}

fn polynomial(
    given: &raw::Dataset,
    has_test_table: bool,
    named: raw::Dataset,
) -> Result<(Polynomial, raw::Dataset), Mistake> {
    let coefficients = given.coefficients.clone().unwrap_or_default();
    if !(1..=1001).contains(&coefficients.len()) || coefficients.iter().any(|c| !c.is_finite()) {
        let remedy = "give 1 to 1001 numbers, constant first, as in coefficients = [15, 1, -1]";
        return Err(
            Mistake::new("the polynomial generator needs finite `coefficients`", remedy).at("coefficients")
        );
    }
    let range = given.range.unwrap_or([-1.0, 1.0]);
    if !(range[0] < range[1] && (range[1] - range[0]).is_finite()) {
        return Err(Mistake::new(
            "`range` must rise from one finite number to another",
            "write it as [low, high]",
        )
        .at("range"));
    }
    let (noise, sd) = match (given.noise, given.snr) {
        (Some(_), Some(_)) => return Err(either("noise", "snr")),
        (None, Some(ratio)) => (Noise::SignalToNoise(number("snr", ratio, 1e-30, 1e30)?), None),
        (sd, None) => (Noise::Sd(number("noise", sd.unwrap_or(1.0), 0.0, 1e70)?), sd.or(Some(1.0))),
    };
    let rows = count("rows", given.rows.unwrap_or(100), 1, MOST_GENERATED_ROWS)?;
    let test_rows = (!has_test_table)
        .then(|| count("test_rows", given.test_rows.unwrap_or(1000), 1, MOST_GENERATED_ROWS))
        .transpose()?;
    let resolved = raw::Dataset {
        generator: given.generator,
        coefficients: Some(coefficients.clone()),
        range: Some(range),
        rows: Some(rows),
        noise: sd,
        snr: given.snr,
        test_rows,
        ..named
    };
    Ok((Polynomial { coefficients, range, noise, rows, fresh_rows: test_rows.unwrap_or(0) }, resolved))
}
