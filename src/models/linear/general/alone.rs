//! Solves a lane on its own copy of the terms.

use super::basis::Basis;
use super::lane::{LaneProblem, Solved};
use crate::linalg::Bands;
use crate::models::Rank;
use crate::solver::{Penalty, Solution, Status};

impl LaneProblem<'_> {
    pub fn solve(&self, x: &Bands, positions: &[f64], start: Option<&Solution>) -> Solved {
        let (mut penalties, mut solved) = (self.penalties(positions), Solved::default());
        let is_last_free = penalties.pop_if(|last| *last == Penalty::default()).is_some();
        if self.outputs == 0 {
            solved
                .solutions
                .resize(positions.len(), Solution { status: Status::SOLVED, ..Solution::default() });
            return solved;
        }
        if !penalties.is_empty() {
            solved = self.solve_penalised(x, &penalties, start);
        }
        if is_last_free {
            self.add_unpenalised(x, &mut solved);
        }
        solved.solutions =
            solved.solutions.into_iter().flat_map(|solution| self.adjusted(x, solution)).collect();
        solved
    }

    fn solve_penalised(&self, x: &Bands, penalties: &[Penalty], start: Option<&Solution>) -> Solved {
        let is_wide_ridge = self.model.l1_ratio == 0.0
            && self.model.factors.is_empty()
            && !x.is_sparse()
            && self.terms.count() > self.targets.len();
        let basis = is_wide_ridge.then(|| Basis::of_rows(x, &self.terms, &self.weights)).flatten();
        let x = basis.as_ref().map_or(x, |basis| &basis.x);
        let mut solver = self.solver(x, &self.factors[self.factors.len() - x.cols()..]);
        start.into_iter().for_each(|start| solver.resume(start));
        let (is_separated, solutions) = (solver.is_separated(), solver.solve(penalties));
        Solved {
            end: solutions.last().cloned(),
            solutions: if let Some(basis) = &basis {
                basis.restore(solutions, self.outputs)
            } else {
                solutions
            },
            is_separated,
            deficiency: None,
        }
    }

    fn add_unpenalised(&self, x: &Bands, solved: &mut Solved) {
        let basis = Basis::orthogonal(x, &self.terms, &self.weights);
        let x = basis.as_ref().map_or(x, |basis| &basis.x);
        let factors = vec![0.0; x.cols()];
        let solver = self.solver(x, &factors);
        let free = vec![solver.unpenalised().clone()];
        solved.solutions.extend(if let Some(basis) = &basis {
            basis.restore(free, self.outputs)
        } else {
            free
        });
        solved.is_separated |= solver.is_separated();
        let rank = basis.as_ref().map(|basis| Rank { rank: basis.rank(), terms: self.terms.count() });
        solved.deficiency = rank.filter(|found| found.rank < found.terms);
    }
}
