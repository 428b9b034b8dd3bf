//! Powers and products of the numeric columns, by degree, in scikit-learn's order.

use super::{Learnt, Step, sources_of};
use crate::data::Column;
use crate::error::Mistake;
use crate::features::Terms;
use crate::features::encoder::Encoder;
use crate::linalg::vectorised;

pub(super) const MOST_TERMS: usize = 1_000_000;

/// Consecutive terms that are one column times consecutive earlier terms.
#[derive(Clone, Copy, PartialEq)]
struct Run {
    column: usize,
    first_parent: usize,
    count: usize,
}

#[derive(PartialEq)]
pub(super) struct Monomials {
    /// How many terms there are before the step, and after it.
    plain: usize,
    width: usize,
    runs: Vec<Run>,
}

impl Monomials {
    pub fn new(terms: &Terms, columns: &[Column], encoder: &Encoder) -> Result<Self, Mistake> {
        let mut monomials = Self { plain: encoder.width(), width: encoder.width(), runs: Vec::new() };
        let expanded: Vec<usize> =
            terms.expanded(columns)?.into_iter().map(|j| encoder.terms_of(j).start).collect();
        // The last degree's terms, and where those that begin with each expanded column start.
        let mut parents = expanded.clone();
        let mut starts: Vec<usize> = (0..=expanded.len()).collect();
        for _ in 2..=terms.degree {
            let first = monomials.width;
            let mut next_starts = vec![0];
            for (k, &column) in expanded.iter().enumerate() {
                let from = if terms.powers { starts[k] } else { starts[k + 1] };
                let to = if terms.interactions { parents.len() } else { starts[k + 1] };
                if monomials.width + (to - from) > MOST_TERMS {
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
                parents[from..to].iter().for_each(|&parent| monomials.push(column, parent));
                next_starts.push(monomials.width - first);
            }
            (parents, starts) = ((first..monomials.width).collect(), next_starts);
        }
        Ok(monomials)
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
}

impl Step for Monomials {
    fn apply(&self, _: &Learnt, terms: &mut [f64]) {
        vectorised!({
            let mut filled = self.plain;
            for run in &self.runs {
                let (known, rest) = terms.split_at_mut(filled);
                let factor = known[run.column];
                for (term, parent) in rest[..run.count].iter_mut().zip(&known[run.first_parent..]) {
                    *term = factor * parent;
                }
                filled += run.count;
            }
        });
    }

    fn added(&self) -> usize {
        self.width - self.plain
    }

    /// Such as `x^2` and `x*z`.
    fn name(&self, names: &mut Vec<String>) {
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
            if power == 1 { names[column].clone() } else { format!("{}^{power}", names[column]) }
        };
        let products = factors[self.plain..]
            .iter()
            .map(|product| product.iter().map(name).collect::<Vec<_>>().join("*"));
        names.extend(products.collect::<Vec<_>>());
    }

    fn trace(&self, sources: &mut Vec<Vec<usize>>) {
        for run in &self.runs {
            for parent in run.first_parent..run.first_parent + run.count {
                sources.push(sources_of(&[run.column, parent], sources));
            }
        }
    }

    fn bound(&self, magnitudes: &mut [f64]) {
        self.apply(&Learnt::default(), magnitudes);
    }
}
