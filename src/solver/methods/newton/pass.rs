//! What the Newton method may ask of a pass over the rows.

use std::ops::Range;

use super::state::{State, Sums, squares};
use crate::linalg::{axpy, dot};
use crate::solver::loss::Rows;
use crate::solver::{Problem, Solution};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// Brings the state up to date with its coefficients, and writes the gradient.
    Evaluate,
    /// Writes more of the gradient.
    Correlate,
    /// The Hessian times the coefficients.
    Curve,
    /// Finds how far the coefficients move the score of any row whose residual has not vanished.
    Reach,
}

pub(super) struct Pass<'a> {
    pub problem: Problem<'a>,
    pub purpose: Purpose,
    pub state: State,
    /// Rising unknowns, and their coefficients.
    pub used: Solution,
    /// Rising unknowns, and what is found for them.
    pub wanted: Vec<usize>,
    pub products: Vec<f64>,
    pub reach: f64,
}

impl Pass<'_> {
    /// Makes passes over one design at once, so that its rows are read from memory once. The
    /// vectors go by output and then by pass, since one output's columns are alike in all passes.
    pub fn make_all(passes: &mut [Self]) {
        let (x, outputs, count) = (passes[0].problem.x, passes[0].problem.loss.outputs(), passes.len());
        let (mut used, mut coefs, mut wanted) = (Vec::new(), Vec::new(), Vec::new());
        for (k, pass) in (0..outputs).flat_map(|k| passes.iter().map(move |pass| (k, pass))) {
            let (places, columns) = pass.problem.part(&pass.used.columns, k);
            coefs
                .extend(pass.used.coefs[places].iter().zip(&columns).map(|(b, &j)| b * pass.problem.unit(j)));
            used.push(columns);
            wanted.push(pass.problem.part(&pass.wanted, k).1);
        }
        let mut sections: Vec<Vec<Section<'_>>> = x.sections().map(|_| Vec::new()).collect();
        for Pass { problem, purpose, state, .. } in &mut *passes {
            let own = Section::split(*problem, *purpose, state);
            sections.iter_mut().zip(own).for_each(|(all, own)| all.push(own));
        }
        let products = x.sweep(&used, &coefs, &wanted, &mut sections, |sections, rows, vectors| {
            let (length, mut joined) = (rows.len(), Vec::new());
            for (index, section) in sections.iter_mut().enumerate() {
                if outputs == 1 || count == 1 {
                    section.serve(rows.clone(), &mut vectors[index * length..][..outputs * length]);
                    continue;
                }
                joined.clear();
                vectors.chunks(length).skip(index).step_by(count).for_each(|own| joined.extend(own));
                section.serve(rows.clone(), &mut joined);
                let places = vectors.chunks_mut(length).skip(index).step_by(count);
                places.zip(joined.chunks(length)).for_each(|(place, own)| place.copy_from_slice(own));
            }
        });
        let mut totals = vec![(Sums::default(), 0.0); count];
        for (index, section) in sections.into_iter().flat_map(|all| all.into_iter().enumerate()) {
            totals[index].0.add(section.sums);
            totals[index].1 = section.reach.max(totals[index].1);
        }
        let mut products = products.into_iter();
        for (vector, columns) in wanted.iter().enumerate() {
            let Self { problem, products: own, .. } = &mut passes[vector % count];
            own.extend(columns.iter().zip(&mut products).map(|(&j, product)| product * problem.unit(j)));
        }
        for (Self { purpose, state, wanted, products, reach, .. }, (sums, farthest)) in
            passes.iter_mut().zip(totals)
        {
            *reach = farthest;
            if *purpose == Purpose::Evaluate {
                state.sums = sums;
            }
            if *purpose != Purpose::Curve {
                wanted.iter().zip(products).for_each(|(&unknown, slope)| state.gradient[unknown] = *slope);
            }
        }
    }
}

/// A pass's part in the rows that one thread takes. It is given those rows in order, a block at a time.
pub(super) struct Section<'s> {
    problem: Problem<'s>,
    purpose: Purpose,
    /// By output, for the rows that are still to come.
    residuals: Vec<&'s mut [f64]>,
    curvature: Vec<&'s mut [f64]>,
    sums: Sums,
    reach: f64,
}

/// Takes the first `count` entries off each slice.
fn take_front<'s>(slices: &mut [&'s mut [f64]], count: usize) -> Vec<&'s mut [f64]> {
    slices.iter_mut().filter_map(|rest| rest.split_off_mut(..count)).collect()
}

impl<'s> Section<'s> {
    pub fn split(problem: Problem<'s>, purpose: Purpose, state: &'s mut State) -> impl Iterator<Item = Self> {
        let mut rests = [&mut state.residuals, &mut state.curvature]
            .map(|matrix| matrix.values_mut().chunks_mut(problem.response.rows()).collect::<Vec<_>>());
        problem.x.sections().map(move |rows| {
            let [residuals, curvature] = rests.each_mut().map(|rests| take_front(rests, rows.len()));
            Self { problem, purpose, residuals, curvature, sums: Sums::default(), reach: 0.0 }
        })
    }

    /// Overwrites the rows' `scores`, output after output, with what the columns are to be multiplied by.
    pub fn serve(&mut self, rows: Range<usize>, scores: &mut [f64]) {
        let (Problem { response, loss, .. }, count) = (self.problem, rows.len());
        let (targets, weights) = (&response.targets[rows.clone()], &response.weights[rows.clone()]);
        let [residuals, mut curvature] =
            [&mut self.residuals, &mut self.curvature].map(|rests| take_front(rests, count));
        match self.purpose {
            Purpose::Evaluate => {
                if let Some(offsets) = &response.offsets {
                    axpy(&mut scores[..count], 1.0, &offsets[rows]);
                }
                let mut zeros = vec![0.0; 2 * count];
                let (losses, extras) = zeros.split_at_mut(count);
                loss.evaluate(Rows { targets, weights, scores, losses, extras, curvature: &mut curvature });
                let (loss, extras) = (dot(losses, weights), dot(extras, weights));
                self.sums.add(Sums { loss, squares: squares(scores, weights), extras });
                scores.chunks(count).zip(residuals).for_each(|(new, kept)| kept.copy_from_slice(new));
            }
            Purpose::Correlate => {
                scores.chunks_mut(count).zip(residuals).for_each(|(out, kept)| out.copy_from_slice(kept))
            }
            Purpose::Curve => loss.multiply_by_hessian(&curvature, weights, scores),
            // Outliers that are classified beyond all doubt move far with any step, and tell nothing.
            Purpose::Reach => {
                let entries = residuals.into_iter().flatten().zip(scores).zip(weights.iter().cycle());
                let telling = entries.filter(|((residual, _), weight)| residual.abs() > 1e-25 * **weight);
                self.reach = telling.fold(self.reach, |reach, ((_, score), _)| reach.max(score.abs()));
            }
        }
    }
}
