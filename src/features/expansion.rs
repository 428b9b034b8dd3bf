//! Runs the feature steps: learns them from training rows, and applies them to any row.

use std::cell::LazyCell;

use super::encoder::Encoder;
use super::steps::{self, Step, TrainingData};
use super::{Category, Learnt, Terms};
use crate::data::{Cells, Column, Dataset, Transform, find_column};
use crate::error::Mistake;
use crate::linalg::Matrix;

/// The way from a table's columns to a model's terms.
#[derive(Default, PartialEq)]
pub struct Expansion {
    on_cells: Vec<Box<dyn Step>>,
    encoder: Encoder,
    on_terms: Vec<Box<dyn Step>>,
    /// The leading terms that principal components take the place of.
    replaced: usize,
    /// Without those.
    width: usize,
    /// The columns whose transforms do not take every number.
    pub fixed_transforms: Vec<(usize, Transform)>,
    pub target_transform: Option<Transform>,
}

impl Expansion {
    pub fn new(terms: &Terms, columns: &[Column]) -> Result<Self, Mistake> {
        if terms.degree == 0 {
            return Ok(Self::default());
        }
        let encoder = Encoder::new(terms, columns)?;
        let on_terms = steps::on_terms(terms, columns, &encoder)?;
        let all = encoder.width() + on_terms.iter().map(|step| step.added()).sum::<usize>();
        let (width, transformed) = (terms.pca.map_or(all, |(count, _)| count), terms.transformed(columns)?);
        Ok(Self {
            on_cells: steps::on_cells(terms, columns, &transformed),
            encoder,
            on_terms,
            replaced: all - width,
            width,
            fixed_transforms: transformed
                .into_iter()
                .filter_map(|(j, kind)| Some((j, kind.fixed()?)))
                .collect(),
            target_transform: terms.target_transform,
        })
    }

    fn steps(&self) -> impl Iterator<Item = &dyn Step> {
        self.on_cells.iter().chain(&self.on_terms).map(|step| &**step)
    }

    /// Teaches each step in turn from some `rows` of the data. A stored model is `for_new_data`.
    pub fn learn(
        &self,
        data: &Dataset,
        rows: impl Iterator<Item = u32> + Clone,
        for_new_data: bool,
    ) -> Learnt {
        let (listed, mut learnt) = (LazyCell::new(|| rows.clone().collect::<Vec<u32>>()), Learnt::default());
        // After so many steps on the cells, and then perhaps so many on the terms.
        let teach = |done: (usize, Option<usize>),
                     learnt: &mut Learnt,
                     learn: &dyn Fn(&TrainingData<'_>, &mut Learnt)| {
            let earlier = learnt.clone();
            let columns = |wanted: &[usize]| {
                let (mut matrix, mut scratch) =
                    (Matrix::blank(listed.len(), wanted.len()), Scratch::default());
                for (i, &row) in listed.iter().enumerate() {
                    let values = match done {
                        (done, None) => {
                            changed(&self.on_cells[..done], &data.cells, row, &earlier, &mut scratch.cells)
                        }
                        (_, Some(done)) => {
                            self.expand_by(&self.on_terms[..done], &data.cells, row, &earlier, &mut scratch)
                        }
                    };
                    wanted.iter().enumerate().for_each(|(k, &j)| matrix[(i, k)] = values[j]);
                }
                matrix
            };
            learn(&TrainingData { data, for_new_data, rows: &|| &listed[..], columns: &columns }, learnt);
        };
        for (done, step) in self.on_cells.iter().enumerate() {
            teach((done, None), &mut learnt, &|training, learnt| step.learn(training, learnt));
        }
        learnt.references = self.encoder.references(data, rows.clone(), &learnt);
        teach((self.on_cells.len(), None), &mut learnt, &|training, learnt| {
            learnt.splines = self.encoder.splines(training)
        });
        for (done, step) in self.on_terms.iter().enumerate() {
            teach((0, Some(done)), &mut learnt, &|training, learnt| step.learn(training, learnt));
        }
        learnt
    }

    /// Whether most folds of this data are likely to learn designs of their own.
    pub fn learns(&self, data: &Dataset) -> bool {
        self.encoder.has_splines() || self.steps().any(|step| step.learns(data))
    }

    /// False if a stored model has been damaged.
    pub fn is_intact(&self, learnt: &Learnt) -> bool {
        self.encoder.is_intact(learnt) && self.steps().all(|step| step.is_intact(learnt))
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// Whether the terms and the target are the cells.
    pub(super) fn is_identity(&self, learnt: &Learnt) -> bool {
        self.encoder.is_identity
            && self.target_transform.is_none()
            && self.steps().all(|step| step.is_idle(learnt))
    }

    pub fn categories(&self) -> impl Iterator<Item = Category> {
        self.encoder.categories().filter(|_| self.replaced == 0)
    }

    /// By term, how many levels it indexes. 0 for a number.
    pub fn levels(&self) -> Vec<usize> {
        let mut levels = vec![0; self.width];
        self.encoder.level_terms().for_each(|(term, count)| levels[term] = count);
        levels
    }

    /// Whether the term is 1 where its column has a gap.
    pub fn marks_gaps(&self, term: usize) -> bool {
        self.encoder.marks_gaps(self.replaced + term)
    }

    /// A bound on the share of the terms that are not zero.
    pub fn density(&self, cells: &Cells) -> f64 {
        let (plain, added) =
            (self.encoder.width(), self.on_terms.iter().map(|step| step.most_nonzero()).sum::<usize>());
        match cells.sparse_rows() {
            _ if self.replaced > 0 => 1.0,
            Some(rows) if self.encoder.is_identity => {
                rows.values.len() as f64 / (cells.rows() * plain.max(1)) as f64
            }
            _ => (self.encoder.most_nonzero() + added) as f64 / self.width.max(1) as f64,
        }
    }

    /// Calls `set(term, value)` for the terms of a row in rising order, leaving out some that are zero.
    #[inline(always)]
    pub(super) fn for_each_term(
        &self,
        cells: &Cells,
        row: u32,
        learnt: &Learnt,
        scratch: &mut Scratch,
        mut set: impl FnMut(usize, f64),
    ) {
        if self.on_terms.is_empty() {
            return self.encode(cells, row, learnt, &mut scratch.cells, set);
        }
        let terms = &self.expand(cells, row, learnt, scratch)[..self.width];
        terms.iter().enumerate().for_each(|(j, &value)| set(j, value));
    }

    /// The same, as far as the encoder.
    #[inline(always)]
    fn encode(
        &self,
        cells: &Cells,
        row: u32,
        learnt: &Learnt,
        scratch: &mut Vec<f64>,
        mut set: impl FnMut(usize, f64),
    ) {
        if self.width == 0 {
            return;
        }
        let Some(sparse) = cells.sparse_rows() else {
            let changed = changed(&self.on_cells, cells, row, learnt, scratch);
            return self.encoder.encode(cells.row(row), changed, learnt, set);
        };
        // Sparse cells have no gaps or categories, so they may be the first terms.
        if self.encoder.is_identity && self.on_cells.iter().all(|step| step.is_idle(learnt)) {
            let (columns, values) = sparse.row(row);
            return columns.iter().zip(values).for_each(|(&j, &value)| set(j as usize, value));
        }
        let changed = changed(&self.on_cells, cells, row, learnt, scratch);
        self.encoder.encode(changed, changed, learnt, set)
    }

    /// A row's terms, then its target.
    #[inline(always)]
    pub(super) fn expand<'s>(
        &self,
        cells: &Cells,
        row: u32,
        learnt: &Learnt,
        scratch: &'s mut Scratch,
    ) -> &'s [f64] {
        &self.expand_by(&self.on_terms, cells, row, learnt, scratch)[self.replaced..]
    }

    #[inline(always)]
    fn expand_by<'s>(
        &self,
        steps: &[Box<dyn Step>],
        cells: &Cells,
        row: u32,
        learnt: &Learnt,
        Scratch { cells: changed, terms }: &'s mut Scratch,
    ) -> &'s [f64] {
        let mut filled = self.encoder.width();
        terms.resize(self.replaced + self.width + 1, 0.0);
        terms[..filled].fill(0.0);
        self.encode(cells, row, learnt, changed, |j, value| terms[j] = value);
        for step in steps {
            filled += step.added();
            step.apply(learnt, &mut terms[..filled]);
        }
        terms[self.replaced + self.width] = self.target(cells.trailing(row, 0));
        terms
    }

    /// What models fit in place of a target.
    #[inline(always)]
    pub fn target(&self, cell: f64) -> f64 {
        self.target_transform.map_or(cell, |transform| transform.apply(cell))
    }

    /// Such as `x`, `x^2`, `x*z` and `region=east`.
    pub fn names(&self, columns: &[Column]) -> Vec<String> {
        let mut names: Vec<String> = columns.iter().map(|column| column.name.clone()).collect();
        self.on_cells.iter().for_each(|step| step.name(&mut names));
        names = self.encoder.names(&names, columns);
        self.on_terms.iter().for_each(|step| step.name(&mut names));
        names.split_off(self.replaced)
    }

    /// Numbers the terms so that those made from the same groups of columns are equal. `of_columns` has each
    /// column's group.
    pub fn groups(&self, of_columns: &[usize]) -> Vec<usize> {
        let plain = of_columns
            .iter()
            .enumerate()
            .flat_map(|(j, &group)| self.encoder.terms_of(j).map(move |_| vec![group]));
        let (mut sources, mut numbers) = (plain.collect(), std::collections::HashMap::new());
        self.on_terms.iter().for_each(|step| step.trace(&mut sources));
        let number = |own: Vec<usize>| {
            let next = numbers.len();
            *numbers.entry(own).or_insert(next)
        };
        sources.into_iter().skip(self.replaced).map(number).collect()
    }

    /// Finds the terms that a spec means by a name: that term, or all the terms of that column.
    pub fn finder(&self, columns: &[Column]) -> impl Fn(&str) -> Result<Vec<usize>, Mistake> {
        let (mut names, mut ranges) =
            (self.names(columns), (0..self.width).map(|j| j..j + 1).collect::<Vec<_>>());
        for (j, column) in columns.iter().enumerate().filter(|_| self.replaced == 0) {
            let terms = self.encoder.value_terms(j);
            if names.get(terms.start) != Some(&column.name) {
                names.push(column.name.clone());
                ranges.push(terms);
            }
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

    /// A bound on the terms' absolute values, given the columns'.
    pub fn largest(&self, magnitudes: &[f64]) -> f64 {
        let mut bounds = magnitudes.to_vec();
        self.on_cells.iter().for_each(|step| step.bound(&mut bounds));
        bounds = self.encoder.bounds(&bounds);
        for step in &self.on_terms {
            bounds.resize(bounds.len() + step.added(), 1.0);
            step.bound(&mut bounds);
        }
        bounds.into_iter().skip(self.replaced).fold(0.0, f64::max)
    }
}

/// Room for one row on its way through the steps.
#[derive(Default)]
pub struct Scratch {
    cells: Vec<f64>,
    terms: Vec<f64>,
}

/// A row's features after some steps. They are copied only if they are sparse or a step has work to do.
#[inline(always)]
fn changed<'s>(
    steps: &[Box<dyn Step>],
    cells: &'s Cells,
    row: u32,
    learnt: &Learnt,
    copy: &'s mut Vec<f64>,
) -> &'s [f64] {
    if cells.sparse_rows().is_none() && steps.iter().all(|step| step.is_idle(learnt)) {
        return cells.row(row);
    }
    cells.copy_features(row, copy);
    steps.iter().for_each(|step| step.apply(learnt, copy));
    copy
}
