//! Decides which rows stay, given their gaps and weights.

use rayon::prelude::*;

use super::roles::Role;
use crate::data::Missing;
use crate::data::formats::block::{GAP, NA};
use crate::data::table::Table;
use crate::error::Mistake;

/// Gives every gap one bit pattern, and returns the rows that stay. `na_is_code` is by column.
pub fn settle(
    table: &mut Table,
    roles: &[Role],
    na_is_code: &[bool],
    missing: Missing,
) -> Result<Vec<u32>, Mistake> {
    let width = table.width();
    let is_gap = |cell: f64| cell.to_bits() == GAP.to_bits();
    let weight = roles.iter().position(|&role| role == Role::Weight);
    let needed_from =
        if missing.keeps_gaps() { roles.iter().position(|&role| role == Role::Target) } else { None };
    let complete = |row: &mut [f64]| {
        for (cell, na_is_code) in row.iter_mut().zip(na_is_code) {
            if cell.to_bits() == NA.to_bits() && !na_is_code {
                *cell = GAP;
            }
        }
        !row[needed_from.unwrap_or(0)..].iter().fold(false, |any, &cell| any | is_gap(cell))
    };
    let complete: Vec<bool> =
        table.values.par_chunks_exact_mut(width).with_min_len(256).map(complete).collect();
    if let Some(column) = weight {
        table.check(column, |weight| {
            let fault = match weight {
                0.0..=1e75 => return None,
                ..0.0 => "negative",
                0.0.. => "beyond 1e75",
                _ => "missing",
            };
            Some(Mistake::new(
                format!("the weight is {fault}"),
                "correct it; a weight of 0 leaves the row out",
            ))
        })?;
    }
    let mut kept = Vec::new();
    for (row, cells) in table.values.chunks_exact(width).enumerate() {
        if weight.is_some_and(|column| cells[column] == 0.0) {
            continue;
        }
        if complete[row] {
            kept.push(row as u32);
        } else if missing == Missing::Error {
            let column = cells.iter().position(|&cell| is_gap(cell)).unwrap_or_default();
            let remedy = match roles[column] {
                Role::Feature | Role::Category => {
                    "set `missing = \"indicate\"`, `missing = \"impute\"` or `missing = \"drop\"`, or list the column in `drop`"
                }
                _ => "set `missing = \"drop\"` to leave such rows out",
            };
            return Err(table.at(row, column, Mistake::new("the value is missing", remedy)));
        }
    }
    if kept.is_empty() {
        return Err(Mistake::new(
            format!("every row of {} lacks a value or has a weight of 0", table.place),
            "list the emptiest columns in `drop`, or set `missing = \"indicate\"`",
        ));
    }
    Ok(kept)
}
