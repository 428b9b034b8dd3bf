//! Packs a row's indicators into a few bytes. Neighbouring indicators that are never 1 together, as a
//! category's are, form a digit, and a byte holds as many digits as fit.

use std::ops::Range;

use crate::linalg::indices_where;

/// The values of a byte.
pub const CODES: usize = 256;
/// A digit that is 0 in more rows than this is cheaper as a list of entries.
const MOST_EMPTY: f64 = 0.9;

/// So is any other column that is 0 in more rows than this.
const MOST_ZEROS: f64 = 0.7;

/// One number of a sparse matrix.
#[derive(Clone, Copy)]
pub struct Entry {
    pub row: u16,
    pub column: u16,
    pub value: f64,
}

/// Where a column's entries are written.
#[derive(Clone, Copy)]
pub enum Place {
    /// A 1 adds an `amount` to a byte. Its `digit` is named by its first column.
    Coded {
        byte: usize,
        digit: usize,
        amount: u8,
    },
    /// Its place among the full columns.
    Full(usize),
    Listed,
}

pub struct Codebook {
    /// What 1 stands for, by column.
    pub units: Vec<f64>,
    pub places: Vec<Place>,
    /// The columns of numbers that are seldom 0.
    pub full: Vec<usize>,
    /// By byte, the columns that each of its codes stands for. An entry's row is the code.
    pub patterns: Vec<Vec<Entry>>,
}

impl Codebook {
    /// From the entries of some `rows`, in order. It suits any other rows too, if less well.
    pub fn new(units: Vec<f64>, sample: &[Entry], rows: usize) -> Self {
        let usage = Usage::of(units.len(), sample, rows);
        let mut digits = usage.digits();
        digits.sort_by_key(|columns| std::cmp::Reverse(columns.len()));
        let (mut places, mut patterns) = (vec![Place::Listed; units.len()], Vec::<Vec<Entry>>::new());
        let full = indices_where(units.len(), |j| usage.is_valued[j] && 1.0 - usage.shares[j] <= MOST_ZEROS);
        full.iter().enumerate().for_each(|(k, &j)| places[j] = Place::Full(k));
        // By byte, how many codes it uses so far.
        let mut sizes = Vec::new();
        for columns in digits {
            let base = columns.len() + 1;
            let byte = sizes.iter().position(|size| size * base <= CODES).unwrap_or_else(|| {
                sizes.push(1);
                patterns.push(Vec::new());
                sizes.len() - 1
            });
            let (size, earlier) = (sizes[byte], patterns[byte].clone());
            for (amount, column) in (size as u16..).step_by(size).zip(columns.clone()) {
                places[column] = Place::Coded { byte, digit: columns.start, amount: amount as u8 };
                let own = (0..size as u16).map(|row| Entry { row, column: column as u16, value: 1.0 });
                let both = earlier.iter().copied().chain(own);
                patterns[byte].extend(both.map(|entry| Entry { row: entry.row + amount, ..entry }));
            }
            sizes[byte] *= base;
        }
        Self { units, places, full, patterns }
    }
}

/// What a sample shows of each column.
struct Usage {
    /// Of the rows that have an entry.
    shares: Vec<f64>,
    /// Whether any entry is not 1.
    is_valued: Vec<bool>,
    /// The nearest earlier column that shares a row with it.
    rivals: Vec<Option<usize>>,
}

impl Usage {
    fn of(cols: usize, sample: &[Entry], rows: usize) -> Self {
        let mut usage =
            Self { shares: vec![0.0; cols], is_valued: vec![false; cols], rivals: vec![None; cols] };
        for row in sample.chunk_by(|a, b| a.row == b.row) {
            let mut last = None;
            for entry in row {
                let j = usize::from(entry.column);
                usage.shares[j] += 1.0 / rows as f64;
                usage.is_valued[j] |= entry.value != 1.0;
                usage.rivals[j] = usage.rivals[j].max(last.replace(j));
            }
        }
        usage
    }

    /// The runs of indicators that exclude each other, and that are worth a digit.
    fn digits(&self) -> Vec<Range<usize>> {
        let (Self { shares, is_valued, rivals }, mut digits, mut start) = (self, Vec::new(), 0);
        for j in 0..=shares.len() {
            if j == shares.len() || is_valued[j] || rivals[j] >= Some(start) || j - start == CODES - 1 {
                let empty = 1.0 - shares[start..j].iter().sum::<f64>();
                digits.extend((empty <= MOST_EMPTY).then_some(start..j));
                start = j + usize::from(is_valued.get(j) == Some(&true));
            }
        }
        digits
    }
}
