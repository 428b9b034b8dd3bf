//! The Hessian at one point, computed for more unknowns as they are needed.

use std::borrow::Cow;

use foldhash::HashMap;
use rayon::prelude::*;

use super::state::State;
use crate::linalg::{Matrix, Storage, Weighted, dot, sum};
use crate::solver::Problem;

/// New unknowns that share a reading of the known ones' columns.
const AT_ONCE: usize = 48;

#[derive(Default)]
pub(super) struct Hessian {
    /// Of that point. Later unknowns must agree with it.
    curvature: Matrix,
    pub total_curvature: f64,
    /// Whether it comes from quantised columns.
    pub is_quantised: bool,
    /// Of all columns, for compressed rows, which give that as cheaply as any part of it.
    whole: Option<Matrix>,
    /// The loss's couplings, if it is quantised, and by column its products with them.
    couplings: Vec<Vec<f64>>,
    coupled: HashMap<usize, Vec<f64>>,
    /// By place.
    pub known: Vec<usize>,
    places: HashMap<usize, usize>,
    /// The lower triangle, by rows.
    entries: Vec<Vec<f64>>,
    /// Its diagonal again, which is often read as a whole.
    pub diagonal: Vec<f64>,
}

impl Hessian {
    /// Whether it is computed for all columns at once.
    pub fn comes_whole(problem: &Problem<'_>) -> bool {
        problem.x.storage() == Storage::CompressedRows && problem.loss.is_row_wise()
    }

    pub fn at(problem: &Problem<'_>, state: &State, is_quantised: bool) -> Self {
        let (curvature, total_curvature) = (&state.curvature, sum(&problem.total_curvatures(state)));
        if Self::comes_whole(problem) {
            let whole = problem.x.gram(&(0..problem.x.cols()).collect::<Vec<_>>(), curvature.col(0));
            return Self { whole: Some(whole), total_curvature, ..Self::default() };
        }
        let couplings = if is_quantised { problem.loss.couplings(curvature) } else { Vec::new() };
        Self { is_quantised, couplings, curvature: curvature.clone(), total_curvature, ..Self::default() }
    }

    pub fn size(&self) -> usize {
        self.known.len()
    }

    /// Computes the entries of those `wanted` unknowns that it does not know yet.
    pub fn extend(&mut self, problem: &Problem<'_>, wanted: &[usize]) {
        let unknowns: Vec<usize> = wanted.iter().copied().filter(|unknown| !self.knows(*unknown)).collect();
        if unknowns.is_empty() {
            return;
        }
        let (first, width) = (self.known.len(), problem.x.cols());
        self.known.extend(&unknowns);
        self.places.extend(unknowns.iter().copied().zip(first..));
        if !self.couplings.is_empty() {
            let right: Vec<Weighted<'_>> = self.couplings.iter().map(|own| (width - 1, &own[..])).collect();
            let products = problem.x.quantised_cross(&unknowns, &right);
            let row = |i: usize| (0..right.len()).map(|k| products[(i, k)]).collect();
            self.coupled.extend(unknowns.iter().copied().zip((0..).map(row)));
        }
        // By output, the known unknowns' columns and places.
        let mut parts = vec![(Vec::new(), Vec::new()); problem.loss.outputs()];
        for (place, &unknown) in self.known.iter().enumerate() {
            parts[unknown / width].0.push(unknown % width);
            parts[unknown / width].1.push(place);
        }
        let is_square =
            first == 0 && problem.loss.outputs() == 1 && !self.is_quantised && problem.loss.is_row_wise();
        let size = if is_square { unknowns.len() } else { AT_ONCE };
        let rows_of = |(index, few): (usize, &[usize])| {
            crate::cancel::checkpoint();
            let start = first + index * size;
            let block = |(k, (columns, places)): (usize, &(Vec<usize>, Vec<usize>))| {
                let earlier = &columns[..places.partition_point(|&place| place < start + few.len())];
                if let Some(whole) = &self.whole {
                    Matrix::from_fn(earlier.len(), few.len(), |i, k| whole[(earlier[i], few[k])])
                } else if is_square {
                    problem.x.gram(columns, self.curvature.col(0))
                } else {
                    self.block(problem, k, earlier, few)
                }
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
        let (width, mut weights) = (problem.x.cols(), HashMap::<usize, Cow<'_, [f64]>>::default());
        let right: Vec<Weighted<'_>> = if problem.loss.is_row_wise() || self.is_quantised {
            for other in few.iter().map(|unknown| unknown / width) {
                let compute = || problem.second_derivatives(&self.curvature, output, other);
                weights.entry(other).or_insert_with(compute);
            }
            few.iter().map(|unknown| (unknown % width, &weights[&(unknown / width)][..])).collect()
        } else {
            // A column times the rows' Hessian is no weighting of that column, but it is one of the ones.
            let curvature: Vec<&[f64]> = self.curvature.values().chunks(problem.x.rows()).collect();
            for &j in few {
                let mut column = problem.x.column(j);
                problem.loss.multiply_by_hessian(&curvature, &problem.response.weights, &mut column);
                weights.insert(j, column.into());
            }
            few.iter().map(|j| (width - 1, &weights[j][..])).collect()
        };
        if !self.is_quantised {
            return problem.x.cross(columns, &right);
        }
        let mut block = problem.x.quantised_cross(columns, &right);
        if !self.couplings.is_empty() {
            for (i, own) in columns.iter().map(|j| &self.coupled[j]).enumerate() {
                few.iter().enumerate().for_each(|(k, j)| block[(i, k)] -= dot(own, &self.coupled[j]));
            }
        }
        block
    }

    pub fn knows(&self, unknown: usize) -> bool {
        self.places.contains_key(&unknown)
    }

    /// The entries of a place with itself and all earlier ones.
    #[inline(always)]
    pub fn row(&self, place: usize) -> &[f64] {
        &self.entries[place]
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
