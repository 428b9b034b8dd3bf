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

    /// Makes passes over one design at once, so that its rows are read from memory once.
    pub fn make_all(passes: &mut [Self]) {
        let Some((x, outputs)) = passes.first().map(|pass| (pass.problem.x, pass.problem.outputs())) else {
            return;
        };
        let (mut used, mut coefs, mut wanted) = (Vec::new(), Vec::new(), Vec::new());
        for pass in &*passes {
            used.extend(pass.problem.columns_by_output(&pass.used.0));
            coefs.extend_from_slice(&pass.used.1);
            wanted.extend(pass.problem.columns_by_output(&pass.wanted));
        }
        in_units(passes, &used, &mut coefs);
        let mut sections: Vec<Vec<(Purpose, Section<'_>)>> = x.sections().map(|_| Vec::new()).collect();
        for Pass { problem, purpose, state, .. } in &mut *passes {
            sections
                .iter_mut()
                .zip(Section::split(*problem, state))
                .for_each(|(all, own)| all.push((*purpose, own)));
        }
        let mut products =
            x.sweep(&used, &coefs, &wanted, &mut sections, |sections, rows: Range<usize>, scores| {
                for ((purpose, section), scores) in
                    sections.iter_mut().zip(scores.chunks_mut(rows.len() * outputs))
                {
                    match purpose {
                        Purpose::Evaluate => section.evaluate(rows.clone(), scores),
                        Purpose::Correlate => section.recall(rows.clone(), scores),
                        Purpose::Curve => section.curve(rows.clone(), scores),
                        Purpose::Reach => section.reach(rows.clone(), scores),
                    }
                }
            });
        let sums_of =
            |index: usize| sections.iter().map(|all| all[index].1.sums).fold(Sums::default(), Sums::merge);
        let sums: Vec<Sums> = (0..wanted.len() / outputs).map(sums_of).collect();
        in_units(passes, &wanted, &mut products);
        let mut rest = &products[..];
        for (pass, sums) in passes.iter_mut().zip(sums) {
            let own;
            (own, rest) = rest.split_at(pass.wanted.len());
            match pass.purpose {
                Purpose::Curve => pass.products = own.to_vec(),
                Purpose::Reach => pass.reach = sums.reach,
                _ => pass
                    .wanted
                    .iter()
                    .zip(own)
                    .for_each(|(&unknown, &slope)| pass.state.gradient[unknown] = slope),
            }
            if pass.purpose == Purpose::Evaluate {
                (pass.state.loss, pass.state.squares, pass.state.odds) = (sums.loss, sums.squares, sums.odds);
            }
        }
    }
}

/// Multiplies each value by the unit of its column. The columns go by pass, then by output.
fn in_units(passes: &[Pass<'_>], columns: &[Vec<usize>], values: &mut [f64]) {
    let mut first = 0;
    for (vector, columns) in columns.iter().enumerate() {
        if let Some(units) = passes[vector / passes[0].problem.outputs()].problem.units {
            values[first..].iter_mut().zip(columns).for_each(|(value, &j)| *value *= units[j]);
        }
        first += columns.len();
    }
}
