//! Validates the keys of a generated `[[dataset]]`.

use super::dataset::either;
use super::{count, number, raw};
use crate::data::{Noise, Polynomial};
use crate::error::Mistake;

const MOST_GENERATED_ROWS: usize = 100_000_000;

pub(super) fn polynomial(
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
