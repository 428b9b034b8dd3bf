//! Tells decimal points from decimal commas, and reads numbers by them.

use super::amount::Amount;
use super::number::number;
use crate::error::{Mistake, excerpt};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Mark {
    Known(u8),
    /// Nothing has shown it. A point is taken for it, and a comma is in doubt.
    #[default]
    Unknown,
}

/// The number that a text stands for.
#[derive(Clone, Copy)]
pub struct Quantity {
    pub value: f64,
    /// `None` for a bare numeral.
    pub unit: Option<&'static str>,
}

impl Mark {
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

    /// A numeral, money or a percentage, unless its mark is in doubt.
    pub fn quantity(self, text: &str) -> Option<Quantity> {
        if let Some(value) = self.read(text).ok()? {
            return Some(Quantity { value, unit: None });
        }
        let amount = Amount::split(text)?;
        let mark = if self == Self::Unknown && amount.implies_point() { Self::Known(b'.') } else { self };
        Some(Quantity { value: amount.value(mark.read(amount.digits).ok()??)?, unit: Some(amount.unit) })
    }
}

/// Counts the cells that can be read by only one of the marks.
#[derive(Default)]
pub struct Votes {
    points: usize,
    commas: usize,
}

impl Votes {
    /// Returns whether the cell is a number by both marks.
    pub fn add(&mut self, cell: &str) -> bool {
        let amount = Amount::split(cell);
        let digits = amount.as_ref().map_or(cell, |amount| amount.digits);
        match (number(digits, b'.'), number(digits, b',')) {
            (Some(_), None) => self.points += 1,
            (None, Some(_)) => self.commas += 1,
            (Some(by_point), Some(by_comma)) => {
                return by_point != by_comma && !amount.is_some_and(|amount| amount.implies_point());
            }
            (None, None) => {}
        }
        false
    }

    /// Enough that a few texts which look like numbers, such as the answer `1,2`, decide nothing.
    pub fn are_enough(&self) -> bool {
        self.points + self.commas >= 200
    }

    pub fn mark(&self) -> Mark {
        match self.points + self.commas {
            0 => Mark::Unknown,
            _ => Mark::Known(if self.commas > self.points { b',' } else { b'.' }),
        }
    }
}

pub fn ambiguous(cell: &str) -> Mistake {
    Mistake::new(
        format!("the mark in `{}` could stand for decimals or for thousands", excerpt(cell)),
        "set `decimal = \",\"` or `decimal = \".\"` in a spec, or --decimal",
    )
}

#[cfg(test)]
mod tests {
    use super::Mark;

    #[test]
    fn amounts_are_what_a_spreadsheet_stores() {
        let value = |mark: Mark, text| mark.quantity(text).map(|quantity| quantity.value);
        for (text, expected) in [
            ("$7,975", 7975.0),
            ("13.3%", 0.133),
            ("-0.7 %", -0.007),
            ("-£5.25", -5.25),
            ("$-5", -5.0),
            ("($1,200.50)", -1200.5),
            ("$ (3)", -3.0),
            ("(4.5)", -4.5),
            ("$ -", 0.0),
            ("CHF 1'200", 1200.0),
        ] {
            assert_eq!(value(Mark::Unknown, text), Some(expected), "{text}");
        }
        assert_eq!(value(Mark::Known(b','), "1.234,50\u{a0}€"), Some(1234.5));
        for text in ["1,659 €", "$", "$$5", "--5%", "(-5)", "$5%", "EUROPE", "5 kg"] {
            assert_eq!(value(Mark::Unknown, text), None, "{text}");
        }
    }
}
