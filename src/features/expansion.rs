//! Indicator and polynomial terms.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Learnt;
use crate::data::{Cells, Column, find_column};
use crate::error::{Mistake, excerpt};

const MOST_TERMS: usize = 1_000_000;

/// How a category becomes indicator terms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Encoding {
    /// "reference" for two levels and for subset or unpenalised models, else "onehot".
    #[default]
    Auto,
    /// A term per level.
    OneHot,
    /// A term per level but the first.
    Reference,
}

/// Which monomials to form, as a spec says it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Terms {
    /// 0 leaves no terms at all.
    pub degree: usize,
    pub interactions: bool,
    pub powers: bool,
    /// The columns to expand; all of them if `None`.
    pub expand: Option<Vec<String>>,
    #[serde(default)]
    pub encoding: Encoding,
}

impl Terms {
    pub const NONE: Self =
        Self { degree: 0, interactions: true, powers: true, expand: None, encoding: Encoding::Auto };
}

/// Consecutive terms that are one column times consecutive earlier terms.
#[derive(Clone, Copy, PartialEq)]
struct Run {
    column: usize,
    first_parent: usize,
    count: usize,
}

/// Where a column's terms go.
#[derive(Clone, Copy, PartialEq)]
struct Slot {
    first_term: usize,
    /// 0 for a number.
    levels: usize,
    /// Leading levels that have no term.
    skipped: usize,
    /// The 0/1 term for its gaps, which follows its others.
    gap_term: Option<usize>,
}

impl Slot {
    fn terms(&self) -> Range<usize> {
        let count = self.levels.max(1) - self.skipped + usize::from(self.gap_term.is_some());
        self.first_term..self.first_term + count
    }
}

/// The 0/1 terms of a category, of which at most one is 1.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Category {
    pub terms: Range<usize>,
    /// Whether a further level has no term.
    pub has_reference: bool,
}

/// The columns as they are or as indicators, then monomials by degree, in scikit-learn's order.
#[derive(PartialEq)]
pub struct Expansion {
    slots: Vec<Slot>,
    /// How many of the first terms come from one column each.
    plain: usize,
    width: usize,
    runs: Vec<Run>,
}

impl Expansion {
    pub fn new(terms: &Terms, columns: &[Column]) -> Result<Self, Mistake> {
        let mut expansion = Self { slots: Vec::new(), plain: 0, width: 0, runs: Vec::new() };
        if terms.degree == 0 {
            return Ok(expansion);
        }
        for column in columns {
            let (levels, first_term) = (column.levels.len(), expansion.plain);
            // A category's gaps count as its last level.
            let choices = levels + usize::from(column.indicates_gaps);
            let skipped = usize::from(
                choices > 1
                    && (terms.encoding == Encoding::Reference
                        || (terms.encoding == Encoding::Auto && choices == 2)),
            );
            let gap_term = column.indicates_gaps.then_some(first_term + levels.max(1) - skipped);
            let slot = Slot { first_term, levels, skipped, gap_term };
            expansion.slots.push(slot);
            expansion.plain = slot.terms().end;
        }
        expansion.width = expansion.plain;
        let expanded: Vec<usize> =
            expanded_columns(terms, columns)?.into_iter().map(|j| expansion.slots[j].first_term).collect();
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

    pub fn has_products(&self) -> bool {
        !self.runs.is_empty()
    }

    /// Whether the terms are the columns.
    pub(super) fn is_identity(&self) -> bool {
        !self.has_products() && self.plain == self.slots.len() && self.categories().next().is_none()
    }

    pub fn categories(&self) -> impl Iterator<Item = Category> {
        let slots = self.slots.iter().filter(|slot| slot.levels > 0);
        slots.map(|slot| Category { terms: slot.terms(), has_reference: slot.skipped > 0 })
    }

    pub(super) fn columns_with_references(&self) -> impl Iterator<Item = usize> {
        (0..self.slots.len()).filter(|&j| self.slots[j].skipped > 0)
    }

    /// A bound on the share of the terms that are not zero.
    pub fn density(&self, cells: &Cells) -> f64 {
        match cells.sparse_rows() {
            Some(rows) => rows.values.len() as f64 / (cells.rows() * self.plain.max(1)) as f64,
            None => {
                let marks =
                    self.slots.iter().filter(|slot| slot.levels == 0 && slot.gap_term.is_some()).count();
                (self.slots.len() + marks + self.width - self.plain) as f64 / self.width.max(1) as f64
            }
        }
    }

    /// Calls `set(term, value)` for the plain terms of a row, leaving out some that are zero.
    #[inline(always)]
    pub(super) fn encode(&self, cells: &Cells, row: u32, learnt: &Learnt, mut set: impl FnMut(usize, f64)) {
        if let Some((columns, values)) =
            cells.sparse_rows().filter(|_| self.plain > 0).map(|rows| rows.row(row))
        {
            return columns.iter().zip(values).for_each(|(&j, &value)| set(j as usize, value));
        }
        for (j, (slot, &cell)) in self.slots.iter().zip(cells.row(row)).enumerate() {
            let value = if cell.is_nan() { learnt.fills.get(j).copied().unwrap_or(cell) } else { cell };
            let (level, gap_term) = (value as usize, slot.gap_term.filter(|_| cell.is_nan()));
            if slot.levels == 0 {
                set(slot.first_term, value);
            } else if gap_term.is_none()
                && (slot.skipped..slot.levels).contains(&level)
                && !learnt.references.contains(&(j, level))
            {
                set(slot.first_term + level - slot.skipped, 1.0);
            }
            if let Some(term) = gap_term {
                set(term, 1.0);
            }
        }
    }

    /// Leaves a row's terms, then its target, in `terms`.
    #[inline(always)]
    pub(super) fn expand(&self, cells: &Cells, row: u32, learnt: &Learnt, terms: &mut Vec<f64>) {
        terms.resize(self.width + 1, 0.0);
        terms[..self.plain].fill(0.0);
        self.encode(cells, row, learnt, |j, value| terms[j] = value);
        self.multiply(terms);
        terms[self.width] = cells.row(row).last().copied().unwrap_or(0.0);
    }

    /// Forms the products from the plain terms.
    #[inline(always)]
    fn multiply(&self, terms: &mut [f64]) {
        let mut filled = self.plain;
        for run in &self.runs {
            let (known, rest) = terms.split_at_mut(filled);
            let factor = known[run.column];
            for (term, parent) in rest[..run.count].iter_mut().zip(&known[run.first_parent..]) {
                *term = factor * parent;
            }
            filled += run.count;
        }
    }

    fn plain_names(&self, columns: &[Column]) -> Vec<String> {
        let mut names = Vec::with_capacity(self.plain);
        for (slot, Column { name, levels, .. }) in self.slots.iter().zip(columns) {
            names.extend(levels.is_empty().then(|| name.clone()));
            names.extend(levels[slot.skipped..].iter().map(|level| format!("{name}={level}")));
            names.extend(slot.gap_term.map(|_| format!("{name}=(missing)")));
        }
        names
    }

    /// Finds the terms that a spec means by a name: that term, or all the levels of that category.
    pub fn finder(&self, columns: &[Column]) -> impl Fn(&str) -> Result<Vec<usize>, Mistake> {
        let (mut names, mut ranges) =
            (self.names(columns), (0..self.width).map(|j| j..j + 1).collect::<Vec<_>>());
        for (slot, column) in self.slots.iter().zip(columns).filter(|(slot, _)| slot.levels > 0) {
            names.push(column.name.clone());
            ranges.push(slot.terms());
        }
        move |name| {
            let unknown = |_| Mistake::unknown("term", name, names.iter().map(String::as_str));
            let index = names
                .iter()
                .position(|known| known == name)
                .map_or_else(|| find_column(&names)(name).map_err(unknown), Ok)?;
            Ok(ranges[index].clone().collect())
        }
    }

    /// Such as `x`, `x^2`, `x*z` and `region=east`.
    pub fn names(&self, columns: &[Column]) -> Vec<String> {
        let columns = self.plain_names(columns);
        if !self.has_products() {
            return columns;
        }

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
        let mut terms = vec![1.0; self.width];
        self.slots
            .iter()
            .zip(magnitudes)
            .filter(|(slot, _)| slot.levels == 0)
            .for_each(|(slot, &size)| terms[slot.first_term] = size);
        self.multiply(&mut terms);
        terms.into_iter().fold(0.0, f64::max)
    }
}

/// The numeric columns to form monomials of, in rising order.
fn expanded_columns(terms: &Terms, columns: &[Column]) -> Result<Vec<usize>, Mistake> {
    let Some(listed) = &terms.expand else {
        return Ok((0..columns.len()).filter(|&j| columns[j].levels.is_empty()).collect());
    };
    let names: Vec<String> = columns.iter().map(|column| column.name.clone()).collect();
    let find = find_column(&names);
    let numeric = |name: &str| match find(name)? {
        j if columns[j].levels.is_empty() => Ok(j),
        _ => Err(Mistake::new(
            format!("`{}` is a category, which has no powers", excerpt(name)),
            "remove it from `expand`",
        )),
    };
    let found = listed
        .iter()
        .enumerate()
        .map(|(i, name)| numeric(name).map_err(|mistake| mistake.in_entry("expand", i)));
    Ok(found.collect::<Result<std::collections::BTreeSet<_>, _>>()?.into_iter().collect())
}
