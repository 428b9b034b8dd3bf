//! A ridge path on a large design, many penalties at a time.
//!
//! Without an L1 part the path is smooth. So every third penalty is solved, and the others start
//! from a polynomial through their neighbours, which leaves them a step or two to go. Penalties
//! share each pass over the rows, and one tridiagonal form of an earlier Hessian serves them all.

use super::SmoothPath;
use super::loss::{Loss, State};
use super::pass::{Pass, Purpose};
use super::secants::{Correction, Secant};
use super::trail::Trail;
use crate::linalg::{Matrix, Tridiagonal, axpy, dot};
use crate::solver::{Penalty, Solution};

const STRIDE: usize = 3;
/// Penalties that share a Hessian...
const BLOCK: usize = 12 * STRIDE;
/// ...if the strongest is at most this many times the weakest.
const WIDEST_BLOCK: f64 = 300.0;
const NEIGHBOURS: usize = 14;
const SECANTS: usize = 10;
/// Passes that a wave of penalties would take even with a fresh Hessian.
const UNAVOIDABLE_PASSES: usize = 6;
/// A new Hessian costs about one pass per this many columns.
const COLUMNS_PER_PASS: usize = 50;
/// After this many passes, a fit is left to the solver that takes penalties one by one.
const MOST_PASSES: usize = 40;

/// The Hessian of one output, with the intercept eliminated.
struct Preconditioner {
    reduced: Tridiagonal,
    /// The columns' means under the curvature. Empty without an intercept.
    means: Vec<f64>,
    /// The sum of the rows' curvatures.
    total: f64,
}

/// One penalty on its way to the optimum.
struct Member {
    index: usize,
    penalty: Penalty,
    state: State,
    /// The last point that lowered the objective: its coefficients, its slopes and that objective.
    base: Option<(Vec<f64>, Vec<f64>, f64)>,
    secants: Vec<Secant>,
}

impl SmoothPath<'_> {
    /// The number of penalised columns, if they come first and have equal factors, and the design
    /// is large and tall enough for one Hessian to serve many penalties.
    fn ridge_columns(&self, penalties: &[Penalty]) -> Option<usize> {
        let (x, outputs) = (self.problem.x, self.problem.outputs());
        let factors = &self.factors[(outputs - 1) * x.cols()..];
        let count = factors.len() - usize::from(factors.last() == Some(&0.0));
        let suits = penalties.iter().all(|penalty| penalty.l1 == 0.0)
            && factors[..count].iter().all(|&factor| factor == 1.0)
            && self.problem.loss != Loss::Squared
            && !self.is_separated
            && !x.is_sparse()
            && (3..=3000.min(x.rows() / 2)).contains(&count)
            && x.rows() * count >= 50_000;
        suits.then_some(count)
    }

    /// Solves the leading penalties, as far as this method converges well.
    pub(super) fn solve_ridge(&mut self, penalties: &[Penalty]) -> Vec<Solution> {
        let Some(count) = self.ridge_columns(penalties).filter(|_| self.limits.max_iter >= MOST_PASSES)
        else {
            return Vec::new();
        };
        let (mut solutions, mut known) = (Vec::new(), Vec::new());
        let (mut preconditioner, mut wasted_passes) = (None, 0);
        self.working = (0..self.factors.len()).filter(|&unknown| self.factors[unknown].is_finite()).collect();
        while let rest @ [first, ..] = &penalties[solutions.len()..] {
            let size =
                rest.iter().take(BLOCK).take_while(|penalty| WIDEST_BLOCK * penalty.l2 >= first.l2).count();

            let current = match preconditioner.take() {
                Some(earlier) if wasted_passes <= count / COLUMNS_PER_PASS => earlier,
                _ => {
                    wasted_passes = 0;
                    self.preconditioner(count)
                }
            };
            let (sparse, between): (Vec<usize>, Vec<usize>) =
                (0..size).partition(|index| (size - 1 - index) % STRIDE == 0);
            let (mut block, mut last) = (vec![None; size], None);
            for wave in [sparse, between] {
                let members = wave.iter().map(|&index| self.member(index, rest[index], &known)).collect();
                let (finished, passes) = self.descend(members, &current);
                wasted_passes += passes.saturating_sub(UNAVOIDABLE_PASSES);
                for (member, solution) in finished {
                    known.push((member.penalty.l2.ln(), member.state.coefs.clone()));
                    block[member.index] = Some(solution);
                    if member.index == size - 1 {
                        last = Some(member.state);
                    }
                }
            }
            let goal = solutions.len() + size;
            solutions.extend(block.into_iter().map_while(|solution| solution));
            let Some(last) = last.filter(|_| solutions.len() == goal) else { break };
            (self.state, preconditioner) = (last, Some(current));
            known.drain(..known.len().saturating_sub(BLOCK));
        }

        solutions
    }

    fn preconditioner(&mut self, count: usize) -> Preconditioner {
        let (x, weights) = (self.problem.x, self.problem.pooled_curvature(&self.state.curvature));
        let (columns, total) = ((0..x.cols()).collect::<Vec<_>>(), weights.iter().sum::<f64>());
        let products = x.gram(&columns, &weights);
        for unknown in 0..self.scales.len() {
            let j = unknown % x.cols();
            self.learn_scale(unknown, products[(j, j)] * self.total_weight / total);
        }
        let means: Vec<f64> =
            (0..count).filter(|_| count < x.cols()).map(|j| products[(j, count)] / total).collect();
        let centred =
            |i, j| products[(i, j)] - if means.is_empty() { 0.0 } else { total * means[i] * means[j] };
        Preconditioner { reduced: Tridiagonal::new(Matrix::from_fn(count, count, centred)), means, total }
    }

    /// `known` has solutions, each after the logarithm of its penalty.
    fn member(&self, index: usize, penalty: Penalty, known: &[(f64, Vec<f64>)]) -> Member {
        let (place, mut near, mut trail) =
            (penalty.l2.ln(), known.iter().collect::<Vec<_>>(), Trail::default());
        near.sort_by(|a, b| (a.0 - place).abs().total_cmp(&(b.0 - place).abs()));
        for (place, coefs) in near.into_iter().take(NEIGHBOURS).rev() {
            trail.record(*place, coefs.clone(), NEIGHBOURS);
        }
        let coefs = trail.at(place).unwrap_or_else(|| self.state.coefs.clone());
        Member { index, penalty, state: State::new(&self.problem, coefs), base: None, secants: Vec::new() }
    }

    /// A quasi-Newton method for each member. Returns those that converge, and the number of passes.
    fn descend(
        &mut self,
        mut members: Vec<Member>,
        preconditioner: &Preconditioner,
    ) -> (Vec<(Member, Solution)>, usize) {
        let (everything, mut finished, mut count) =
            ((0..self.factors.len()).collect::<Vec<_>>(), Vec::new(), 0);
        while !members.is_empty() && count < MOST_PASSES {
            count += 1;
            let pass = |Member { state, .. }: &mut Member| {
                let used = (everything.clone(), state.coefs.clone());
                Pass::new(self.problem, Purpose::Evaluate, std::mem::take(state), used, everything.clone())
            };
            let mut passes: Vec<Pass<'_>> = members.iter_mut().map(pass).collect();
            Pass::make_all(&mut passes);
            let (mut moving, mut retreating) = (Vec::new(), Vec::new());
            for (mut member, Pass { mut state, .. }) in members.into_iter().zip(passes) {
                std::mem::swap(&mut self.state, &mut state);
                let verdict = self.judge(member.penalty);
                let solution = verdict.meets(self.limits.certified()).then(|| Solution {
                    status: verdict.status(self.limits.tol),
                    ..self.solution(member.penalty)
                });
                let is_lower = member
                    .base
                    .as_ref()
                    .is_none_or(|(.., objective)| verdict.objective <= objective + self.blur(*objective));
                member.state = std::mem::replace(&mut self.state, state);
                if let Some(solution) = solution {
                    finished.push((member, solution));
                } else if is_lower {
                    member.settle(&self.factors, verdict.objective);
                    moving.push(member);
                } else {
                    member.retreat();
                    retreating.push(member);
                }
            }
            self.step(&mut moving, preconditioner);
            members = moving.into_iter().chain(retreating).collect();
        }
        (finished, count)
    }

    fn step(&self, members: &mut [Member], preconditioner: &Preconditioner) {
        let (width, outputs, means) = (self.problem.x.cols(), self.problem.outputs(), &preconditioner.means);
        let (count, mut shifts, mut corrections) = (preconditioner.reduced.size(), Vec::new(), Vec::new());
        let mut steps = Matrix::zeros(width * outputs, members.len());
        for (m, Member { penalty, state, base, secants, .. }) in members.iter().enumerate() {
            base.iter().for_each(|(_, slopes, _)| steps.col_mut(m).copy_from_slice(slopes));
            corrections.push(Correction::begin(secants, steps.col_mut(m)));
            // Most of what changes in the Hessian is its size.
            let ratio = preconditioner.total / self.problem.total_curvature(&state.curvature);
            steps.col_mut(m).iter_mut().for_each(|slope| *slope *= ratio);
            shifts.resize(shifts.len() + outputs, ratio * penalty.l2);
        }
        let (mut solved, intercepts) = (Matrix::zeros(count, shifts.len()), !means.is_empty());
        for (k, slopes) in steps.values().chunks(width).enumerate() {
            solved.col_mut(k).copy_from_slice(&slopes[..count]);
            axpy(&mut solved.col_mut(k)[..means.len()], -slopes[width - 1], means);
        }
        let solved = preconditioner.reduced.solve(solved, &shifts);
        for (k, step) in steps.values_mut().chunks_mut(width).enumerate() {
            step[..count].copy_from_slice(solved.col(k));
            if intercepts {
                step[count] = step[count] / preconditioner.total - dot(means, step);
            }
        }
        corrections.into_iter().enumerate().for_each(|(m, correction)| correction.finish(steps.col_mut(m)));
        for (m, member) in members.iter_mut().enumerate() {
            let coefs = &mut member.state.coefs;
            axpy(coefs, 1.0, steps.col(m));
            if intercepts && outputs > 1 {
                // The first class's intercept stays at zero.
                let first = coefs[count];
                coefs[count..].iter_mut().step_by(width).for_each(|intercept| *intercept -= first);
            }
        }
    }
}

impl Member {
    /// Makes the current point the base.
    fn settle(&mut self, factors: &[f64], objective: f64) {
        let State { coefs, gradient, .. } = &self.state;
        let slope = |unknown: usize| {
            gradient[unknown] - if factors[unknown] == 1.0 { self.penalty.l2 * coefs[unknown] } else { 0.0 }
        };
        let slopes: Vec<f64> = (0..coefs.len()).map(slope).collect();
        if let Some((before, mut change, _)) = self.base.take() {
            axpy(&mut change, -1.0, &slopes);
            self.secants.push([coefs.iter().zip(before).map(|(b, before)| b - before).collect(), change]);
            self.secants.drain(..self.secants.len().saturating_sub(SECANTS));
        }
        self.base = Some((coefs.clone(), slopes, objective));
    }

    fn retreat(&mut self) {
        if let Some((base, ..)) = &self.base {
            self.state.coefs.iter_mut().zip(base).for_each(|(b, base)| *b = base + (*b - base) / 3.0);
        }
    }
}
