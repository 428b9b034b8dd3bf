//! What a solver may ask of a pass over the rows.

use std::ops::Range;

use super::loss::{Problem, State};
use super::rows::{Section, Sums};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// Brings the state up to date with its coefficients, and writes the gradient.
    Evaluate,
    /// Writes more of the gradient.
    Correlate,
    /// The Hessian times the coefficients.
    Curve,
    /// Finds how far the coefficients move the score of any row that is still in doubt.
    Reach,
}

impl Purpose {
    fn serve(self, section: &mut Section<'_>, rows: Range<usize>, scores: &mut [f64]) {
        match self {
            Self::Evaluate => section.evaluate(rows, scores),
            Self::Correlate => section.recall(rows, scores),
            Self::Curve => section.curve(rows, scores),
            Self::Reach => section.reach(rows, scores),
        }
    }
}

pub(super) struct Pass<'a> {
    problem: Problem<'a>,
    purpose: Purpose,
    pub state: State,
    /// Rising unknowns, and their coefficients.
    used: (Vec<usize>, Vec<f64>),
    /// Rising unknowns, and what is found for them.
    wanted: Vec<usize>,
    pub products: Vec<f64>,
    pub reach: f64,
}

impl<'a> Pass<'a> {
    pub fn new(
        problem: Problem<'a>,
        purpose: Purpose,
        state: State,
        used: (Vec<usize>, Vec<f64>),
        wanted: Vec<usize>,
    ) -> Self {
        Self { problem, purpose, state, used, wanted, products: Vec::new(), reach: 0.0 }
    }

    /// Makes passes over one design at once, so that its rows are read from memory once. The
    /// vectors go by output and then by pass, since one output's columns are alike in all passes.
    pub fn make_all(passes: &mut [Self]) {
        let Some((x, outputs)) = passes.first().map(|pass| (pass.problem.x, pass.problem.outputs())) else {
            return;
        };
        let (count, mut used, mut coefs, mut wanted) = (passes.len(), Vec::new(), Vec::new(), Vec::new());
        for (k, pass) in (0..outputs).flat_map(|k| passes.iter().map(move |pass| (k, pass))) {
            let (places, columns) = pass.problem.part(&pass.used.0, k);
            coefs.extend(
                pass.used.1[places].iter().zip(&columns).map(|(coef, &j)| coef * pass.problem.unit(j)),
            );
            used.push(columns);
            wanted.push(pass.problem.part(&pass.wanted, k).1);
        }
        let mut sections: Vec<Vec<(Purpose, Section<'_>)>> = x.sections().map(|_| Vec::new()).collect();
        for Pass { problem, purpose, state, .. } in &mut *passes {
            sections
                .iter_mut()
                .zip(Section::split(*problem, state))
                .for_each(|(all, own)| all.push((*purpose, own)));
        }
        let products = x.sweep(&used, &coefs, &wanted, &mut sections, |sections, rows, vectors| {
            let mut joined = Vec::new();
            for (index, (purpose, section)) in sections.iter_mut().enumerate() {
                if outputs == 1 || count == 1 {
                    purpose.serve(
                        section,
                        rows.clone(),
                        &mut vectors[index * rows.len()..][..outputs * rows.len()],
                    );
                    continue;
                }
                joined.clear();
                vectors
                    .chunks(rows.len())
                    .skip(index)
                    .step_by(count)
                    .for_each(|own| joined.extend_from_slice(own));
                purpose.serve(section, rows.clone(), &mut joined);
                let places = vectors.chunks_mut(rows.len()).skip(index).step_by(count);
                places.zip(joined.chunks(rows.len())).for_each(|(place, own)| place.copy_from_slice(own));
            }
        });
        let sums_of =
            |index: usize| sections.iter().map(|all| all[index].1.sums).fold(Sums::default(), Sums::merge);
        let sums: Vec<Sums> = (0..count).map(sums_of).collect();
        let mut products = products.into_iter();
        for (vector, columns) in wanted.iter().enumerate() {
            let pass = &mut passes[vector % count];
            pass.products.extend(
                columns.iter().zip(&mut products).map(|(&j, product)| product * pass.problem.unit(j)),
            );
        }
        passes.iter_mut().zip(sums).for_each(|(pass, sums)| pass.finish(sums));
    }

    fn finish(&mut self, Sums { loss, squares, odds, reach }: Sums) {
        self.reach = reach;
        if self.purpose == Purpose::Evaluate {
            (self.state.loss, self.state.squares, self.state.odds) = (loss, squares, odds);
        }
        if self.purpose != Purpose::Curve {
            self.wanted
                .iter()
                .zip(&self.products)
                .for_each(|(&unknown, &slope)| self.state.gradient[unknown] = slope);
        }
    }
}
