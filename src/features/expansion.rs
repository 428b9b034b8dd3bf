//! Polynomial terms.

use serde::{Deserialize, Serialize};

use crate::data::find_column;
use crate::error::Mistake;

const MOST_TERMS: usize = 1_000_000;

/// Which monomials to form, as a spec says it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Terms {
    /// 0 leaves no terms at all.
    pub degree: usize,
    pub interactions: bool,
    pub powers: bool,
    /// The columns to expand; all of them if `None`.
    pub expand: Option<Vec<String>>,
}

impl Terms {
    pub const NONE: Self = Self { degree: 0, interactions: true, powers: true, expand: None };
}

/// Consecutive terms that are one column times consecutive earlier terms.
#[derive(Clone, Copy)]
struct Run {
    column: usize,
    first_parent: usize,
    count: usize,
}

/// The columns as they are, then their monomials by degree, in scikit-learn's order.
pub struct Expansion {
    /// How many of the first terms are plain columns.
    plain: usize,
    width: usize,
    runs: Vec<Run>,
}

impl Expansion {
    pub fn new(terms: &Terms, columns: &[String]) -> Result<Self, Mistake> {
        let mut expanded: Vec<usize> = match &terms.expand {
            Some(names) => {
                let find = find_column(columns);
                let found = names
                    .iter()
                    .enumerate()
                    .map(|(i, name)| find(name).map_err(|mistake| mistake.in_entry("expand", i)));
                found.collect::<Result<_, _>>()?
            }
            None => (0..columns.len()).collect(),
        };
        expanded.sort_unstable();
        expanded.dedup();
        let plain = if terms.degree == 0 { 0 } else { columns.len() };
        let mut expansion = Self { plain, width: plain, runs: Vec::new() };
        // The last degree's terms, and where those that begin with each expanded column start.
        let mut parents = expanded.clone();
        let mut starts: Vec<usize> = (0..=expanded.len()).collect();
        for _ in 2..=terms.degree {
            let first = expansion.width;
            let mut next_starts = vec![0];
            for (k, &column) in expanded.iter().enumerate() {
                let from = if terms.powers { starts[k] } else { starts[k + 1] };
                let to = if terms.interactions { parents.len() } else { starts[k + 1] };
                if expansion.width + (to - from) > MOST_TERMS {
                    let message = format!(
                        "degree {} on {} columns gives more than {MOST_TERMS} terms",
                        terms.degree,
                        expanded.len()
                    );
                    return Err(Mistake::new(
                        message,
                        "lower `degree`, name fewer columns in `expand`, or set `interactions = false`",
                    )
                    .at("degree"));
                }
                parents[from..to].iter().for_each(|&parent| expansion.push(column, parent));
                next_starts.push(expansion.width - first);
            }
            (parents, starts) = ((first..expansion.width).collect(), next_starts);
        }
        Ok(expansion)
    }

    fn push(&mut self, column: usize, parent: usize) {
        match self.runs.last_mut() {
            // A run must not contain its own parents.
            Some(run)
                if run.column == column
                    && run.first_parent + run.count == parent
                    && parent < self.width - run.count =>
            {
                run.count += 1
            }
            _ => self.runs.push(Run { column, first_parent: parent, count: 1 }),
        }
        self.width += 1;
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// The expanded row, if it needs no products.
    #[inline(always)]
    pub(super) fn as_plain<'a>(&self, row: &'a [f64]) -> Option<&'a [f64]> {
        self.runs.is_empty().then(|| &row[row.len() - 1 - self.plain..])
    }

    /// Expands a row whose last entry, the target, is carried along.
    #[inline(always)]
    pub fn apply<'a>(&self, row: &'a [f64], scratch: &'a mut Vec<f64>) -> &'a [f64] {
        if let Some(plain) = self.as_plain(row) {
            return plain;
        }
        scratch.resize(self.width + 1, 0.0);
        scratch[..self.plain].copy_from_slice(&row[..self.plain]);
        let mut filled = self.plain;
        for run in &self.runs {
            let (known, rest) = scratch.split_at_mut(filled);
            let factor = known[run.column];
            for (term, parent) in rest[..run.count].iter_mut().zip(&known[run.first_parent..]) {
                *term = factor * parent;
            }
            filled += run.count;
        }
        scratch[self.width] = row[row.len() - 1];
        scratch
    }

    /// Such as `x`, `x^2` and `x*z`.
    pub fn names(&self, columns: &[String]) -> Vec<String> {
        let mut factors: Vec<Vec<(usize, usize)>> = (0..self.plain).map(|column| vec![(column, 1)]).collect();
        for run in &self.runs {
            for parent in run.first_parent..run.first_parent + run.count {
                let mut product = factors[parent].clone();
                match &mut product[0] {
                    (column, power) if *column == run.column => *power += 1,
                    _ => product.insert(0, (run.column, 1)),
                }
                factors.push(product);
            }
        }
        let name = |&(column, power): &(usize, usize)| {
            if power == 1 { columns[column].clone() } else { format!("{}^{power}", columns[column]) }
        };
        factors.iter().map(|product| product.iter().map(name).collect::<Vec<_>>().join("*")).collect()
    }

    /// A bound on the terms' absolute values, given the columns'.
    pub fn largest(&self, magnitudes: &[f64]) -> f64 {
        let row = [magnitudes, &[0.0]].concat();
        self.apply(&row, &mut Vec::new()).iter().fold(0.0, |a, &b| a.max(b))
    }
}
