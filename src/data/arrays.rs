//! Data that a program holds in memory. It is read as a file of the same numbers would be.

use ndarray::{ArrayView1, ArrayView2};

use super::formats::block::{Block, Words};
use super::formats::header::{Header, find_column};
use super::infer::roles;
use super::input::place::Place;
use super::new_rows::recoder::{Recoder, Sighted, file_columns};
use super::table::Table;
use super::{Allowance, Cells, Column, Dataset, FileSource, SplitColumn, Unfamiliar};
use crate::error::{Mistake, excerpt, list};

/// Stands for a file's name in messages.
pub const ARRAYS: &str = "the array";

/// A row per observation, in any memory order. NaN is a missing value.
#[derive(Clone, Debug)]
pub struct Features<'a> {
    values: ArrayView2<'a, f64>,
    names: Option<Vec<String>>,
}

/// Unnamed columns are `x1`, `x2`… in a fit. In a prediction they are the model's own, in its order.
impl<'a> From<ArrayView2<'a, f64>> for Features<'a> {
    fn from(values: ArrayView2<'a, f64>) -> Self {
        Self { values, names: None }
    }
}

fn place() -> Place {
    Place::new(ARRAYS.as_ref()).by_rows()
}

impl<'a> Features<'a> {
    /// With a name for each column, which a spec can refer to and a prediction goes by.
    pub fn named(values: ArrayView2<'a, f64>, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { values, names: Some(names.into_iter().map(Into::into).collect()) }
    }

    fn names(&self, unnamed: impl FnOnce() -> Vec<String>) -> Result<Vec<String>, Mistake> {
        let (names, width) = (self.names.clone().unwrap_or_else(unnamed), self.values.ncols());
        if self.names.is_some() && names.len() != width {
            let message = format!("{ARRAYS} has {width} columns, but the list of names has {}", names.len());
            return Err(Mistake::new(message, "give a name for each column"));
        }
        if names.len() != width {
            let message = format!("{ARRAYS} has {width} columns, but {} are expected", names.len());
            return Err(Mistake::new(message, format!("give it one for each of {}", list(&names))));
        }
        Ok(names)
    }

    /// The columns at some `indices`. The one past the last is the `target`. Rows count from 1.
    fn block(&self, indices: &[usize], target: ArrayView1<'_, f64>) -> Block {
        let (rows, mut words) = (self.values.nrows(), Words::default());
        let mut values = Vec::with_capacity(rows * indices.len());
        for (i, row) in self.values.rows().into_iter().enumerate() {
            values.extend(indices.iter().map(|&j| words.number(*row.get(j).unwrap_or_else(|| &target[i]))));
        }
        Block { values, words: words.in_order(), lines: (1..=rows).collect(), ..Block::default() }
    }

    /// The dataset that `source` describes. Mistakes are placed in the spec's only dataset.
    pub(crate) fn dataset(
        &self,
        target: ArrayView1<'_, f64>,
        source: &FileSource,
        split_columns: &[SplitColumn<'_>],
        allowance: Allowance,
    ) -> Result<Dataset, Mistake> {
        let (rows, width) = self.values.dim();
        if target.len() != rows {
            let message = format!("the features have {rows} rows, but the target has {}", target.len());
            return Err(Mistake::new(message, "give a target for each row"));
        }
        if rows == 0 {
            return Err(Mistake::new(format!("{ARRAYS} has no rows"), "give it a row for each observation"));
        }
        let mut names = self.names(|| (1..=width).map(|j| format!("x{j}")).collect())?;
        names.extend(source.target.clone());
        let header = Header::new(names, |_| false);
        let (indices, roles) = roles::assign(source, &header, 0, split_columns)?;
        allowance.check(&place(), 0, 0, 8 * rows * (indices.len() + 1))?;
        let Block { values, words, lines, .. } = self.block(&indices, target);
        let names = indices.iter().map(|&index| header.names[index].clone()).collect();
        let table = Table { words, ..Table::of_numbers(place(), names, values, lines)? };
        let data = source.interpret(table, &roles, None).map_err(|mistake| mistake.in_entry("dataset", 0))?;
        Ok(data.summarised())
    }

    /// The cells of a fitted model's `columns`, and the values of categories that it does not know.
    pub(crate) fn cells(
        &self,
        columns: &[Column],
        imputes: bool,
    ) -> Result<(Cells, Vec<Unfamiliar>), Mistake> {
        let read = file_columns(columns);
        let names = self.names(|| read.iter().map(|column| column.source().into()).collect())?;
        let find = find_column(&names);
        let index = |column: &Column| {
            let name = column.source();
            let message = || format!("the model needs exactly one column named `{}`", excerpt(name));
            find(name).map_err(|_| Mistake::new(message(), format!("{ARRAYS} has {}", list(&names))))
        };
        let indices: Vec<usize> = read.into_iter().map(index).collect::<Result<_, _>>()?;
        let block = self.block(&indices, ArrayView1::from(&[]));
        let (cells, sightings) = Recoder::new(columns, place(), imputes, true).cells(&block)?;
        let mut unfamiliar = Sighted::default();
        unfamiliar.add(columns, sightings);
        Ok((cells, unfamiliar.in_order()))
    }
}
