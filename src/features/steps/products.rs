//! The products of named columns: one for each choice of a term from every column.

use std::ops::Range;

use super::monomials::MOST_TERMS;
use super::{Learnt, Step, sources_of};
use crate::data::{Column, find_column};
use crate::error::{Mistake, excerpt};
use crate::features::encoder::Encoder;

#[derive(PartialEq)]
pub(super) struct Products {
    /// By new term, those that it multiplies.
    factors: Vec<Vec<usize>>,
    most_nonzero: usize,
}

impl Products {
    pub fn new(listed: &[Vec<String>], columns: &[Column], encoder: &Encoder) -> Result<Self, Mistake> {
        let names: Vec<String> = columns.iter().map(|column| column.name.clone()).collect();
        let (find, mut seen) = (find_column(&names), Vec::new());
        let mut products = Self { factors: Vec::new(), most_nonzero: 0 };
        for (i, named) in listed.iter().enumerate() {
            let here = |mistake: Mistake| mistake.in_entry("products", i);
            let own: Vec<usize> =
                named.iter().map(|name| find(name)).collect::<Result<_, _>>().map_err(here)?;
            let set: std::collections::BTreeSet<usize> = own.iter().copied().collect();
            if own.len() < 2 || set.len() < own.len() || seen.contains(&set) {
                let message = "a product needs two or more different columns, and must be listed once";
                return Err(here(Mistake::new(
                    message,
                    "write products = [[\"area\", \"zone\"]]; for powers, use `degree`",
                )));
            }
            seen.push(set);
            let ranges: Vec<Range<usize>> = own.iter().map(|&j| encoder.value_terms(j)).collect();
            if ranges.iter().map(Range::len).fold(1, usize::saturating_mul)
                > MOST_TERMS - products.factors.len()
            {
                let message = format!(
                    "the products up to `{}` have more than {MOST_TERMS} terms",
                    excerpt(&named.join("*"))
                );
                return Err(here(Mistake::new(message, "multiply columns with fewer levels")));
            }
            let extend = |earlier: Vec<Vec<usize>>, range: &Range<usize>| {
                earlier
                    .iter()
                    .flat_map(|terms| range.clone().map(move |term| [terms, &[term][..]].concat()))
                    .collect()
            };
            products.factors.extend(ranges.iter().fold(vec![Vec::new()], extend));
            let numbers = own.iter().zip(&ranges).filter(|(j, _)| columns[**j].levels.is_empty());
            products.most_nonzero += numbers.map(|(_, range)| range.len()).product::<usize>();
        }
        Ok(products)
    }
}

impl Step for Products {
    fn apply(&self, _: &Learnt, row: &mut [f64]) {
        let (known, new) = row.split_at_mut(row.len() - self.factors.len());
        for (term, factors) in new.iter_mut().zip(&self.factors) {
            *term = factors.iter().map(|&j| known[j]).product();
        }
    }

    fn added(&self) -> usize {
        self.factors.len()
    }

    fn most_nonzero(&self) -> usize {
        self.most_nonzero
    }

    /// Such as `area*zone=east`.
    fn name(&self, names: &mut Vec<String>) {
        for factors in &self.factors {
            names.push(factors.iter().map(|&j| names[j].as_str()).collect::<Vec<_>>().join("*"));
        }
    }

    fn trace(&self, sources: &mut Vec<Vec<usize>>) {
        self.factors.iter().for_each(|factors| sources.push(sources_of(factors, sources)));
    }

    fn bound(&self, magnitudes: &mut [f64]) {
        self.apply(&Learnt::default(), magnitudes);
    }
}
