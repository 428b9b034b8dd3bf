//! One fold's training rows, centred and scaled, in the forms that the solvers take.

use std::borrow::Cow;

use rayon::prelude::*;

use super::refinement::Inverse;
use crate::features::{Moments, Scaling};
use crate::linalg::{Cholesky, Matrix, dot};
use crate::metrics::Scorer;
use crate::models::linear::Linear;
use crate::models::statistics::{Group, Layout, Statistics};
use crate::resample::Fold;
use crate::solver::{CONDITION_LIMIT, Orthogonal, Strength, WideTraining};

pub struct Training<'a> {
    pub statistics: &'a Statistics<'a>,
    pub model: &'a Linear,
    pub scorer: &'a Scorer<'a>,
    /// `None` trains on all rows.
    pub fold: Option<Fold>,
    pub scaling: Scaling,
    parts: Vec<Cow<'a, Group>>,
    /// The held-out rows' own summary, if they have one. Only scoring reads it.
    pub held_out_moments: Option<&'a Moments>,
    /// Under [`Layout::Columns`].
    rows: Vec<u32>,
}

impl<'a> Training<'a> {
    /// `groups` are those of the fold's partition.
    pub fn new(
        statistics: &'a Statistics<'a>,
        model: &'a Linear,
        scorer: &'a Scorer<'a>,
        groups: &'a [Group],
        fold: Option<Fold>,
    ) -> Self {
        let (mut parts, mut held_out_moments) = (Vec::new(), None);
        let first_unused =
            fold.map_or(usize::MAX, |fold| statistics.splits.partitions[fold.partition].first_unused);
        for group in groups.iter().filter(|group| group.blocks.start < first_unused) {
            match fold.filter(|fold| group.blocks.contains(&fold.block)) {
                None => parts.push(Cow::Borrowed(group)),
                Some(_) if group.blocks.len() == 1 => held_out_moments = Some(&group.moments),
                Some(fold) => {
                    let partition = &statistics.splits.partitions[fold.partition];
                    let rest = [group.blocks.start..fold.block, fold.block + 1..group.blocks.end]
                        .map(|blocks| partition.rows(blocks));
                    parts.push(Cow::Owned(statistics.group(group.blocks.clone(), rest.concat())));
                }
            }
        }
        let scaling = Scaling::learn(&moments_of(&parts), model.scale, model.intercept);
        let is_wide = statistics.layout == Layout::Columns;
        let rows = if is_wide { statistics.splits.training(fold) } else { Vec::new() };
        held_out_moments.take_if(|_| is_wide);
        Self { statistics, model, scorer, fold, scaling, parts, held_out_moments, rows }
    }

    pub fn width(&self) -> usize {
        self.statistics.design.width()
    }

    pub fn strength(&self, alpha: f64) -> Strength {
        self.model.strength(alpha, self.scaling.weight, self.scaling.sds[self.width()])
    }

    pub fn strengths(&self, alphas: &[f64]) -> Vec<Strength> {
        alphas.iter().map(|&alpha| self.strength(alpha)).collect()
    }

    pub fn held_out(&self) -> &'a [u32] {
        self.fold.map_or(&[], |fold| self.statistics.splits.held_out(fold))
    }

    /// Whether the rows' kernel is the smaller system.
    pub fn prefers_kernel(&self) -> bool {
        self.statistics.layout == Layout::Columns && self.width() > self.max_rank()
    }

    /// Writes term `j`, or the target, at some rows. Only under [`Layout::Columns`].
    pub fn gather(&self, j: usize, rows: &[u32], out: &mut [f64]) {
        let column = self.statistics.columns.col(j);
        let (origin, offset, inverse) =
            (self.scaling.origin[j], self.scaling.offset[j], self.scaling.inverse_scales[j]);
        out.iter_mut()
            .zip(rows)
            .for_each(|(out, &row)| *out = (column[row as usize] - origin - offset) * inverse);
        self.statistics.weigh(out, rows.iter().copied());
    }

    /// The lower triangle of `[X y]ᵀ[X y]`.
    pub fn products(&self) -> Matrix {
        if self.statistics.layout == Layout::Products {
            return self.scaling.products(&moments_of(&self.parts));
        }
        self.products_of(&(0..self.width()).collect::<Vec<_>>())
    }

    /// `[X y]`, or a shorter matrix with the same cross-products and as many correct digits.
    pub fn matrix(&self) -> Matrix {
        if self.statistics.layout == Layout::Products {
            let factors: Vec<&Matrix> =
                self.parts.par_iter().map(|part| part.factor(&self.statistics.design)).collect();
            return self.scaling.triangle(&moments_of(&self.parts), &factors);
        }
        self.columns(&(0..self.width()).collect::<Vec<_>>())
    }

    /// Some terms, then the target. Only under [`Layout::Columns`].
    fn columns(&self, terms: &[usize]) -> Matrix {
        let mut columns = Matrix::zeros(self.rows.len(), terms.len() + 1);
        (0..).zip(terms.iter().chain([&self.width()])).for_each(|(k, &j)| self.column(j, columns.col_mut(k)));
        columns
    }

    /// The careful solver, on the `varying` terms.
    pub fn least_squares(&self, varying: &[usize]) -> Orthogonal {
        self.least_squares_from(&self.matrix(), varying)
    }

    /// The same, given [`Self::matrix`].
    pub fn least_squares_from(&self, matrix: &Matrix, varying: &[usize]) -> Orthogonal {
        Orthogonal::new(self.picked(matrix, varying), &self.magnitudes(varying), self.scaling.count)
    }

    fn picked(&self, matrix: &Matrix, terms: &[usize]) -> Matrix {
        matrix.select(&[terms, &[self.width()]].concat(), matrix.rows())
    }

    /// The scaled terms' lengths before centring, which set their rounding errors.
    pub fn magnitudes(&self, terms: &[usize]) -> Vec<f64> {
        let Scaling { root_mean_squares, inverse_scales, weight, .. } = &self.scaling;
        terms.iter().map(|&j| root_mean_squares[j] * inverse_scales[j] * weight.sqrt()).collect()
    }

    /// The lower triangle of the cross-products of some terms, then the target.
    pub fn products_of(&self, terms: &[usize]) -> Matrix {
        if self.statistics.layout == Layout::Columns {
            return Matrix::outer_products(self.columns(terms).view().transpose());
        }
        let (all, own) = (self.products(), [terms, &[self.width()]].concat());
        Matrix::from_fn(own.len(), own.len(), |i, k| all[(own[i].max(own[k]), own[i].min(own[k]))])
    }

    /// A matrix with those cross-products: their Cholesky factor, where that keeps enough digits.
    pub fn square_root_of(&self, terms: &[usize]) -> Matrix {
        if terms.len() < self.max_rank() {
            let mut factor = Cholesky::default();
            if factor.factor_within(&self.products_of(terms), 0.0, CONDITION_LIMIT) {
                return factor.upper();
            }
        }
        self.picked(&self.matrix(), terms)
    }

    /// Applies the inverse of some terms' cross-products, unless they are dependent.
    pub fn inverse_on(&self, terms: &[usize]) -> Option<Inverse> {
        let solver = Orthogonal::new(self.square_root_of(terms), &self.magnitudes(terms), self.scaling.count);
        Some(Box::new(solver.into_inverse()?))
    }

    /// `max |Xᵀy|`: the smallest L1 weight that leaves every coefficient at zero.
    pub fn steepest_slope(&self) -> f64 {
        let width = self.width();
        if self.statistics.layout == Layout::Products {
            let products = self.products();
            return (0..width).map(|j| products[(width, j)].abs()).fold(0.0, f64::max);
        }
        let mut target = vec![0.0; self.rows.len()];
        self.column(width, &mut target);
        let slope = |column: &mut Vec<f64>, j: usize| {
            self.column(j, column);
            dot(column, &target).abs()
        };
        let slopes = (0..width).into_par_iter().with_min_len(256).map_init(|| target.clone(), slope);
        slopes.reduce(|| 0.0, f64::max)
    }
}

fn moments_of<'a>(parts: &'a [Cow<'_, Group>]) -> Vec<&'a Moments> {
    parts.iter().map(|part| &part.moments).collect()
}

impl WideTraining for Training<'_> {
    fn rows(&self) -> &[u32] {
        &self.rows
    }

    fn inverse_scales(&self) -> &[f64] {
        &self.scaling.inverse_scales
    }

    fn column(&self, j: usize, out: &mut [f64]) {
        self.gather(j, &self.rows, out);
    }

    fn max_rank(&self) -> usize {
        self.scaling.count - usize::from(self.model.intercept)
    }
}
