//! The Hessian at one point, computed for more unknowns as they are needed.

use foldhash::HashMap;
use rayon::prelude::*;

use super::loss::Problem;
use crate::linalg::{Matrix, Weighted};

/// New unknowns that share a reading of the known ones' columns.
const AT_ONCE: usize = 48;

#[derive(Default)]
pub(super) struct Hessian {
    /// Of that point. Later unknowns must agree with it.
    curvature: Matrix,
    pub total_curvature: f64,
    /// Whether it comes from rounded columns.
    pub is_rough: bool,
    /// By place.
    pub known: Vec<usize>,
    places: HashMap<usize, usize>,
    /// The lower triangle, by rows.
    entries: Vec<Vec<f64>>,
    /// Its diagonal again, which is often read as a whole.
    pub diagonal: Vec<f64>,
}

impl Hessian {
    pub fn at(problem: &Problem<'_>, curvature: &Matrix, is_rough: bool) -> Self {
        Self {
            is_rough,
            curvature: curvature.clone(),
            total_curvature: problem.total_curvature(curvature),
            ..Self::default()
        }
    }

    pub fn size(&self) -> usize {
        self.known.len()
    }

    pub fn knows(&self, unknown: usize) -> bool {
        self.places.contains_key(&unknown)
    }

    /// Those of `unknowns` that it does not know.
    pub fn missing(&self, unknowns: &[usize]) -> Vec<usize> {
        unknowns.iter().copied().filter(|&unknown| !self.knows(unknown)).collect()
    }

    /// `unknowns` must be new.
    pub fn learn(&mut self, problem: &Problem<'_>, unknowns: &[usize]) {
        if unknowns.is_empty() {
            return;
        }
        let (first, width) = (self.known.len(), problem.x.cols());
        self.known.extend(unknowns);
        self.places.extend(unknowns.iter().copied().zip(first..));
        let parts = problem.by_output(&self.known);
        let is_square = first == 0 && problem.outputs() == 1 && !self.is_rough;
        let size = if is_square { unknowns.len() } else { AT_ONCE };
        let rows_of = |(index, few): (usize, &[usize])| {
            let start = first + index * size;
            let block = |(k, (columns, places)): (usize, &(Vec<usize>, Vec<usize>))| match is_square {
                true => problem.x.gram(columns, self.curvature.col(0)),
                false => self.block(
                    problem,
                    k,
                    &columns[..places.partition_point(|&place| place < start + few.len())],
                    few,
                ),
            };
            let blocks: Vec<Matrix> = parts.par_iter().enumerate().map(block).collect();
            let row = |(b, &unknown): (usize, &usize)| {
                let (mut row, unit) = (vec![0.0; start + few.len()], problem.unit(unknown % width));
                for ((columns, places), block) in parts.iter().zip(&blocks) {
                    for ((&place, &j), product) in places.iter().zip(columns).zip(block.col(b)) {
                        row[place] = product * problem.unit(j) * unit;
                    }
                }
                row.truncate(start + b + 1);
                row
            };
            few.iter().enumerate().map(row).collect::<Vec<_>>()
        };
        let rows: Vec<Vec<f64>> =
            unknowns.par_chunks(size).enumerate().with_max_len(1).flat_map_iter(rows_of).collect();
        self.diagonal.extend(rows.iter().filter_map(|row| row.last()));
        self.entries.extend(rows);
    }

    /// Between some `columns` of one output and a `few` unknowns, without the columns' units.
    fn block(&self, problem: &Problem<'_>, output: usize, columns: &[usize], few: &[usize]) -> Matrix {
        if columns.is_empty() {
            return Matrix::zeros(0, few.len());
        }
        let (width, mut weights) = (problem.x.cols(), HashMap::default());
        for other in few.iter().map(|unknown| unknown / width) {
            weights
                .entry(other)
                .or_insert_with(|| problem.second_derivatives(&self.curvature, output, other));
        }
        let right: Vec<Weighted<'_>> =
            few.iter().map(|unknown| (unknown % width, &weights[&(unknown / width)][..])).collect();
        if self.is_rough {
            problem.x.rounded_cross(columns, &right)
        } else {
            problem.x.cross(columns, &right)
        }
    }

    pub fn place(&self, unknown: usize) -> usize {
        self.places[&unknown]
    }

    /// The entry at two places.
    #[inline(always)]
    pub fn entry(&self, first: usize, second: usize) -> f64 {
        self.entries[first.max(second)][first.min(second)]
    }
}
