//! Tells decimal points from decimal commas.

use super::dialect::{Dialect, text_of};
use crate::data::header::Outline;
use crate::data::number::number;
use crate::error::{Mistake, excerpt};

/// Enough that a few texts which look like numbers, such as the answer `1,2`, decide nothing.
const VOTES: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mark {
    Known(u8),
    /// Nothing has shown it. A point is taken for it, and a comma is in doubt.
    Unknown,
}

impl Mark {
    /// Goes by the `wanted` cells in `head` that can be read only one way.
    pub fn detect(
        head: &[u8],
        first_line: usize,
        dialect: Dialect,
        outline: &Outline,
        wanted: &[usize],
    ) -> Result<Self, Mistake> {
        let (mut points, mut commas, mut doubt) = (0, 0, None);
        let _ = dialect.for_each_record(head, |(lines_before, _), record| {
            for &index in wanted {
                let field = record.get(index).filter(|field| field.iter().any(|byte| b".,".contains(byte)));
                let Some(Ok(cell)) = field.map(text_of) else { continue };
                match (number(cell, b'.'), number(cell, b',')) {
                    (Some(_), None) => points += 1,
                    (None, Some(_)) => commas += 1,
                    // Semicolons come from places where a point may well mark thousands.
                    (Some(_), Some(_)) if dialect.delimiter == b';' && doubt.is_none() => {
                        let line = first_line + lines_before;
                        doubt = Some(outline.place.cell(line, &outline.header.names[index], ambiguous(cell)));
                    }
                    _ => {}
                }
                if points + commas >= VOTES {
                    return Ok(false);
                }
            }
            Ok::<_, ()>(true)
        });
        match points + commas {
            0 => doubt.map_or(Ok(Self::Unknown), Err),
            _ => Ok(Self::Known(if commas > points { b',' } else { b'.' })),
        }
    }

    #[inline]
    pub fn decimal(self) -> u8 {
        if let Self::Known(mark) = self { mark } else { b'.' }
    }

    pub fn read(self, cell: &str) -> Result<Option<f64>, Mistake> {
        let value = number(cell, self.decimal());
        let is_in_doubt =
            self == Self::Unknown && value.is_some() && cell.contains(',') && number(cell, b',').is_some();
        if is_in_doubt { Err(ambiguous(cell)) } else { Ok(value) }
    }
}

fn ambiguous(cell: &str) -> Mistake {
    Mistake::new(
        format!("the mark in `{}` could stand for decimals or for thousands", excerpt(cell)),
        "set `decimal = \",\"` or `decimal = \".\"` in a spec, or --decimal",
    )
}
