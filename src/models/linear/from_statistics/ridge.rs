//! Fits without an L1 part: from cross-products or the kernel where they keep enough digits,
//! otherwise from an orthogonal decomposition.

use rayon::prelude::*;

use super::fits::Fits;
use super::refinement::Inverse;
use super::score::errors_on;
use super::training::Training;
use crate::features::Scale;
use crate::linalg::{Matrix, View, add_outer_products, add_projections, aligned, axpy, multiply};
use crate::models::Rank;
use crate::solver::strategy::most_lanczos_steps;
use crate::solver::{Status, WideTraining, eigenvalue_range, solve_by_lanczos, solve_shifted};

/// One fit per alpha, which must fall. Without `wants_coefs`, held-out errors may come instead.
pub fn solve(training: &Training<'_>, alphas: &[f64], wants_coefs: bool) -> Fits {
    let shifts: Vec<f64> = alphas.iter().map(|&alpha| training.strength(alpha).l2).collect();
    let support = training.scaling.varying();
    let mut fits = Fits { coefs: Matrix::zeros(support.len(), 0), support, ..Fits::default() };
    let mut rank = fits.support.len();
    if fits.support.is_empty() {
        fits.coefs.set_cols(shifts.len());
    } else if training.prefers_kernel() {
        if solve_by_kernel(training, &shifts, wants_coefs, &mut fits) {
            rank = training.max_rank();
        }
    } else {
        let (products, correlations) = varying_products(training, &fits.support);
        let solved = solve_shifted(&products, &correlations, &shifts);
        fits.coefs = solved.solutions;
        fits.inverse =
            solved.unshifted.map(|factor| Box::new(move |x: &mut [f64]| factor.solve(x)) as Inverse);
    }
    fits.statuses = vec![Status::SOLVED; fits.held_out.as_ref().map_or(fits.coefs.cols(), Vec::len)];
    let (done, rest) = (fits.statuses.len(), &shifts[fits.statuses.len()..]);
    if !rest.is_empty() {
        tracing::debug!(fits = done, "cross-products lose digits, so an orthogonal decomposition takes over");
        let careful = training.least_squares(&fits.support);
        let coefs = careful.solve(rest);
        fits.coefs.set_cols(shifts.len());
        (0..rest.len()).for_each(|k| fits.coefs.col_mut(done + k).copy_from_slice(coefs.col(k)));
        fits.statuses.extend(rest.iter().map(|&shift| careful.status(shift)));
        rank = careful.rank();
        fits.inverse = careful.into_inverse().map(|inverse| Box::new(inverse) as Inverse);
    }
    fits.deficiency = (rank < fits.support.len()).then_some(Rank { rank, terms: fits.support.len() });
    fits
}

/// The mean squared error and the number of free coefficients of least squares on every term.
pub fn full_summary(training: &Training<'_>) -> Option<(f64, usize)> {
    let fits = solve(training, &[0.0], true);
    let squares = errors_on(training, &fits, &training.statistics.splits.training(training.fold))
        .first()?
        .squared_error();
    let rank = fits.deficiency.map_or(fits.support.len(), |deficiency| deficiency.rank);
    Some((squares / training.scaling.weight, rank + usize::from(training.model.intercept)))
}

/// The smallest non-zero and the largest eigenvalue of `XᵀX`, unless no term varies.
pub fn eigenvalues(training: &Training<'_>) -> Option<(f64, f64)> {
    let varying = Some(training.scaling.varying()).filter(|varying| !varying.is_empty())?;
    let system = if training.prefers_kernel() {
        kernel(training, &varying, &[]).0
    } else {
        varying_products(training, &varying).0
    };
    eigenvalue_range(&system, training.model.scale == Scale::Sd)
        .or_else(|| training.least_squares(&varying).eigenvalue_range())
}

/// `XᵀX` and `Xᵀy`.
fn varying_products(training: &Training<'_>, varying: &[usize]) -> (Matrix, Vec<f64>) {
    let products = training.products();
    let correlations = varying.iter().map(|&j| products[(training.width(), j)]).collect();
    let entry = |i: usize, j: usize| if i < j { 0.0 } else { products[(varying[i], varying[j])] };
    (Matrix::from_fn(varying.len(), varying.len(), entry), correlations)
}

/// Calls `visit` with the terms at `rows`, a few hundred at a time.
fn for_each_panel(training: &Training<'_>, terms: &[usize], rows: &[u32], mut visit: impl FnMut(View<'_>)) {
    let mut panel = Matrix::zeros(aligned(rows.len()), 0);
    for terms in terms.chunks(256) {
        panel.set_cols(terms.len());
        terms.iter().enumerate().for_each(|(k, &j)| training.gather(j, rows, panel.col_mut(k)));
        visit(panel.view().subrows(0, rows.len()));
    }
}

/// The lower triangle of the products of `rows`. Halved at fixed places, for threads to share.
fn row_products(training: &Training<'_>, terms: &[usize], rows: &[u32]) -> Matrix {
    if terms.len() > 4096 {
        let (first, second) = terms.split_at(terms.len() / 2);
        let (mut sum, mut more) =
            rayon::join(|| row_products(training, first, rows), || row_products(training, second, rows));
        axpy(sum.values_mut(), 1.0, more.values_mut());
        return sum;
    }
    let mut sum = Matrix::zeros(rows.len(), rows.len());
    for_each_panel(training, terms, rows, |panel| add_outer_products(&mut sum, 1.0, panel));
    sum
}

/// `X·Xᵀv` at the training rows and then at the `others`, in one pass over the terms.
fn apply_kernel(training: &Training<'_>, terms: &[usize], others: &[u32], v: &[f64]) -> Vec<f64> {
    let (columns, scaling) = (&training.statistics.columns, &training.scaling);
    let mut spread = vec![0.0; columns.rows()];
    training.rows().iter().zip(v).for_each(|(&row, &v)| spread[row as usize] = v);
    let over = |terms: &[usize]| {
        let (mut sum, mut shift) = (vec![0.0; spread.len()], 0.0);
        for few in terms.chunks(4) {
            let four = [0, 1, 2, 3].map(|k| few.get(k).copied().unwrap_or(few[0]));
            let weights =
                [0, 1, 2, 3].map(|k| few.get(k).map_or(0.0, |&j| scaling.inverse_scales[j].powi(2)));
            let (own, centres) = (four.map(|j| columns.col(j)), four.map(|j| scaling.origin[j]));
            let factors = add_projections(&mut sum, own, centres, weights, &spread);
            // The rest of each centre drops out of the products with a centred `v`, but not here.
            shift += factors.iter().zip(four).map(|(factor, j)| factor * scaling.offset[j]).sum::<f64>();
        }
        sum.iter_mut().for_each(|entry| *entry -= shift);
        sum
    };
    let parts: Vec<Vec<f64>> = terms.par_chunks(2048).map(over).collect();
    let total = |&row: &u32| parts.iter().map(|part| part[row as usize]).sum();
    training.rows().iter().chain(others).map(total).collect()
}

/// The lower triangle of `X·Xᵀ`, and the products of the `others` with the training rows.
fn kernel(training: &Training<'_>, terms: &[usize], others: &[u32]) -> (Matrix, Matrix) {
    let (size, rows) = (training.rows().len(), [training.rows(), others].concat());
    let all = row_products(training, terms, &rows);
    // Centring makes the roots of the weights an eigenvector of eigenvalue 0. The target has no
    // part in it, so lifting it to the mean of the others changes no solution.
    let trace: f64 = (0..size).map(|i| all[(i, i)]).sum();
    let root = |i: usize| training.statistics.design.weight(rows[i]).sqrt();
    let lift =
        if training.model.intercept { trace / (training.scaling.weight * (size - 1) as f64) } else { 0.0 };
    let across = Matrix::copy_of(all.view().submatrix(size, 0, others.len(), size));
    (Matrix::from_fn(size, size, |i, j| all[(i, j)] + lift * root(i) * root(j)), across)
}

/// False, with `fits` untouched, if any shift is too ill-conditioned.
fn solve_by_kernel(training: &Training<'_>, shifts: &[f64], wants_coefs: bool, fits: &mut Fits) -> bool {
    // The shortcuts below read the terms unweighted.
    let is_weighted = training.statistics.design.is_weighted();
    let wants_coefs = wants_coefs || is_weighted;
    let held_out = if wants_coefs { &[] } else { training.held_out() };
    let targets = |rows: &[u32]| {
        let mut targets = vec![0.0; rows.len()];
        training.gather(training.width(), rows, &mut targets);
        targets
    };
    let rhs = targets(training.rows());
    let most_passes =
        if shifts[shifts.len() - 1] > 0.0 && !is_weighted { most_lanczos_steps(rhs.len()) } else { 0 };
    let by_passes =
        solve_by_lanczos(|v| apply_kernel(training, &fits.support, held_out, v), &rhs, shifts, most_passes);
    let (duals, mut errors) = by_passes.unwrap_or_else(|| {
        tracing::debug!(rows = rhs.len(), "the kernel is formed");
        let (system, across) = kernel(training, &fits.support, held_out);
        let duals = solve_shifted(&system, &rhs, shifts).solutions;
        let predictions = multiply(across.view(), duals.view());
        (duals, predictions)
    });
    if duals.cols() < shifts.len() {
        return false;
    }
    if wants_coefs {
        fits.coefs.set_cols(shifts.len());
        let mut done = 0;
        for_each_panel(training, &fits.support, training.rows(), |panel| {
            let coefs = multiply(panel.transpose(), duals.view());
            (0..shifts.len())
                .for_each(|k| fits.coefs.col_mut(k)[done..][..panel.ncols()].copy_from_slice(coefs.col(k)));
            done += panel.ncols();
        });
    } else {
        let targets = targets(held_out);
        let summarise = |k: usize| {
            axpy(errors.col_mut(k), -1.0, &targets);
            training.scorer.tally_errors(held_out, errors.col(k))
        };
        fits.held_out = Some((0..shifts.len()).map(summarise).collect());
    }
    true
}
