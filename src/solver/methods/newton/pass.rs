//! What the Newton method may ask of a pass over the rows.

use std::ops::Range;

use rayon::prelude::*;

use super::state::{State, Sums, squares};
use crate::linalg::{axpy, dot, sum, take_front};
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
    /// How many strengths its method has solved.
    pub progress: usize,
}

type Findings = (Vec<f64>, Vec<(Sums, f64)>);

impl Pass<'_> {
    /// Makes passes over one design at once, so that its rows are read from memory once. The
    /// vectors go by output and then by pass, since one output's columns are alike in all passes.
    pub fn make_all(passes: &mut [Self]) {
        let (outputs, count) = (passes[0].problem.loss.outputs(), passes.len());
        let (mut used, mut coefs, mut wanted) = (Vec::new(), Vec::new(), Vec::new());
        for (k, pass) in (0..outputs).flat_map(|k| passes.iter().map(move |pass| (k, pass))) {
            let (places, columns) = pass.problem.part(&pass.used.columns, k);
            coefs
                .extend(pass.used.coefs[places].iter().zip(&columns).map(|(b, &j)| b * pass.problem.unit(j)));
            used.push(columns);
            wanted.push(pass.problem.part(&pass.wanted, k).1);
        }
        let make =
            if passes[0].problem.loss.is_row_wise() { Self::block_by_block } else { Self::in_two_stages };
        let (products, totals) = make(passes, &used, &coefs, &wanted);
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

    /// Each block of rows is read once. Returns the products, and each pass's sums and reach.
    fn block_by_block(
        passes: &mut [Self],
        used: &[Vec<usize>],
        coefs: &[f64],
        wanted: &[Vec<usize>],
    ) -> Findings {
        let (x, outputs, count) = (passes[0].problem.x, passes[0].problem.loss.outputs(), passes.len());
        let mut sections: Vec<Vec<Section<'_>>> = x.sections().map(|_| Vec::new()).collect();
        for Pass { problem, purpose, state, .. } in &mut *passes {
            let own = Section::split(*problem, *purpose, state, x.sections());
            sections.iter_mut().zip(own).for_each(|(all, own)| all.push(own));
        }
        let products = x.sweep(used, coefs, wanted, &mut sections, |sections, rows, vectors| {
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
        (products, totals)
    }

    /// The same for a loss that needs every row's score before it can give any residual.
    fn in_two_stages(
        passes: &mut [Self],
        used: &[Vec<usize>],
        coefs: &[f64],
        wanted: &[Vec<usize>],
    ) -> Findings {
        let (x, unused) = (passes[0].problem.x, vec![Vec::new(); passes.len()]);
        let mut vectors = x.combinations(used, coefs);
        let serve = |(pass, scores): (&mut Self, &mut Vec<f64>)| {
            Section::serve_all(pass.problem, pass.purpose, &mut pass.state, scores)
        };
        let totals = passes.par_iter_mut().zip(&mut vectors).with_max_len(1).map(serve).collect();
        let mut sections: Vec<_> = x.sections().collect();
        let products = x.sweep(&unused, &[], wanted, &mut sections, |_, rows, out| {
            out.chunks_mut(rows.len())
                .zip(&vectors)
                .for_each(|(out, own)| out.copy_from_slice(&own[rows.clone()]));
        });
        (products, totals)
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

impl<'s> Section<'s> {
    fn split(
        problem: Problem<'s>,
        purpose: Purpose,
        state: &'s mut State,
        sections: impl Iterator<Item = Range<usize>>,
    ) -> impl Iterator<Item = Self> {
        let mut rests = [&mut state.residuals, &mut state.curvature]
            .map(|matrix| matrix.values_mut().chunks_mut(problem.response.rows()).collect::<Vec<_>>());
        sections.map(move |rows| {
            let [residuals, curvature] = rests.each_mut().map(|rests| take_front(rests, rows.len()));
            Self { problem, purpose, residuals, curvature, sums: Sums::default(), reach: 0.0 }
        })
    }

    /// [`Self::serve`] on all rows at once. Returns their sums and their reach.
    pub fn serve_all(
        problem: Problem<'s>,
        purpose: Purpose,
        state: &'s mut State,
        scores: &mut [f64],
    ) -> (Sums, f64) {
        let rows = 0..problem.response.rows();
        let mut all = Self::split(problem, purpose, state, std::iter::once(rows.clone()))
            .next()
            .expect("one section was asked for");
        all.serve(rows, scores);
        (all.sums, all.reach)
    }

    /// Overwrites the rows' `scores`, output after output, with what the columns are to be multiplied by.
    fn serve(&mut self, rows: Range<usize>, scores: &mut [f64]) {
        let (Problem { response, loss, .. }, count) = (self.problem, rows.len());
        let (targets, weights) = (&response.targets[rows.clone()], &response.weights[rows.clone()]);
        let [residuals, mut curvature] =
            [&mut self.residuals, &mut self.curvature].map(|rests| take_front(rests, count));
        match self.purpose {
            Purpose::Evaluate => {
                if let Some(offsets) = &response.offsets {
                    axpy(&mut scores[..count], 1.0, &offsets[rows.clone()]);
                }
                let mut zeros = vec![0.0; 2 * count];
                let (losses, extras) = zeros.split_at_mut(count);
                loss.evaluate(Rows {
                    first: rows.start,
                    targets,
                    weights,
                    scores,
                    losses,
                    extras,
                    curvature: &mut curvature,
                });
                let (loss, extras) = (dot(losses, weights), dot(extras, weights));
                self.sums.add(Sums {
                    loss,
                    squares: squares(scores, weights),
                    extras,
                    curvature: sum(curvature[0]),
                });
                scores.chunks(count).zip(residuals).for_each(|(new, kept)| kept.copy_from_slice(new));
            }
            Purpose::Correlate => {
                scores.chunks_mut(count).zip(residuals).for_each(|(out, kept)| out.copy_from_slice(kept))
            }
            Purpose::Curve => loss.multiply_by_hessian(
                &curvature.iter().map(|own| &**own).collect::<Vec<_>>(),
                weights,
                scores,
            ),
            // Outliers that are classified beyond all doubt move far with any step, and tell nothing.
            Purpose::Reach => {
                let entries = residuals.into_iter().flatten().zip(scores).zip(weights.iter().cycle());
                let telling = entries.filter(|((residual, _), weight)| residual.abs() > 1e-25 * **weight);
                self.reach = telling.fold(self.reach, |reach, ((_, score), _)| reach.max(score.abs()));
            }
        }
    }
}
