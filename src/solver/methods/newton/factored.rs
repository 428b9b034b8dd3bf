//! A Hessian from an earlier point, factored on the active unknowns.

use super::hessian::Hessian;
use super::lbfgs::{self, Secant};
use super::state::State;
use crate::linalg::{Cholesky, Matrix, delete, dot, indices_where, pick, scale, sum};
use crate::solver::Problem;

/// Added to the diagonal, as a share of it, so that dependent unknowns need no special case. It
/// shortens steps but does not move the optimum.
const DAMPING: f64 = 1e-12;
/// The same for a quantised Hessian, whose errors it must outweigh.
const QUANTISED_DAMPING: f64 = 5e-5;
/// A quantised Hessian can't tell an unknown from a dependent one if less than this share of its curvature is new.
const WEAK: f64 = 0.02;
/// An unknown is dependent if less than this share of its curvature is new.
const DEPENDENT: f64 = 1e-10;

#[derive(Default)]
pub(super) struct Factored {
    /// Without the ridge part.
    pub hessian: Hessian,
    pub unknowns: Vec<usize>,
    /// Theirs in the Hessian.
    places: Vec<usize>,
    factor: Cholesky,
    /// The ridge weight in the factor.
    pub l2: f64,
}

impl Factored {
    /// Starts anew, in the same storage. The Hessian must know the unknowns, here and below.
    pub fn renew(&mut self, unknowns: &[usize], l2: f64, factors: &[f64]) {
        self.places = unknowns.iter().map(|&unknown| self.hessian.place(unknown)).collect();
        self.set_ridge(l2, factors);
    }

    /// The Hessian's diagonal.
    pub fn diagonal(&self) -> Vec<f64> {
        pick(&self.hessian.diagonal, &self.places)
    }

    fn damping(&self) -> f64 {
        if self.hessian.is_quantised { QUANTISED_DAMPING } else { DAMPING }
    }

    /// Whether the Hessian is too rough for these unknowns, of which `dependent` are known to be so.
    pub fn is_too_rough(&self, dependent: impl FnOnce() -> usize) -> bool {
        let is_weak = |&(at, &place): &(usize, &usize)| {
            self.factor.diagonal(at).powi(2) < WEAK * self.hessian.diagonal[place]
        };
        let weak = || self.places.iter().enumerate().filter(is_weak).count();
        self.hessian.is_quantised && weak() > 0 && weak() > dependent()
    }

    fn set_ridge(&mut self, l2: f64, factors: &[f64]) {
        self.l2 = l2;
        // In this order each column is read from one row of the Hessian.
        self.places.sort_unstable_by_key(|&place| std::cmp::Reverse(place));
        self.unknowns = pick(&self.hessian.known, &self.places);
        let (hessian, least) = (&self.hessian, self.damping());
        for damping in [0.0, 1e-9, 1e-6, 1e-3, 1.0, 1e300].map(|more| least.max(more)) {
            let fill = |j: usize, column: &mut [f64]| {
                for (entry, &place) in column.iter_mut().zip(&self.places[j..]) {
                    *entry = hessian.entry(place, self.places[j]);
                }
                column[0] += l2 * factors[self.unknowns[j]] + damping * column[0].max(1e-280);
            };
            if self.factor.factor(self.unknowns.len(), fill) {
                return;
            }
        }
        self.unknowns.clear();
        self.places.clear();
    }

    /// Drops the unknowns that are not `active`, and returns the active ones that are missing.
    pub fn narrow_to(&mut self, active: &[usize], l2: f64, factors: &[f64]) -> Vec<usize> {
        let mut is_missing = vec![false; self.hessian.size()];
        let places: Vec<usize> = active.iter().map(|&unknown| self.hessian.place(unknown)).collect();
        places.iter().for_each(|&place| is_missing[place] = true);
        self.remove(&indices_where(self.places.len(), |at| !is_missing[self.places[at]]));
        self.places.iter().for_each(|&place| is_missing[place] = false);
        // L-BFGS makes up for a ridge weight that is somewhat off, which spares a large factor.
        let tolerated = if self.unknowns.len() < 200 { 0.0 } else { 0.5 };
        if (self.l2 - l2).abs() > tolerated * self.l2 {
            self.set_ridge(l2, factors);
        }
        pick(active, &indices_where(active.len(), |at| is_missing[places[at]]))
    }

    /// An unknown that depends on the others enters only if `gains(unknown, others, mix)`, where
    /// `mix` is their combination that equals it. Otherwise round-off would divide their part.
    pub fn append(
        &mut self,
        entering: &[usize],
        factors: &[f64],
        gains: impl Fn(usize, &[usize], &[f64]) -> bool,
    ) {
        let (hessian, damping) = (&self.hessian, self.damping());
        let places: Vec<usize> = entering.iter().map(|&unknown| hessian.place(unknown)).collect();
        let old =
            Matrix::from_fn(self.places.len(), places.len(), |i, k| hessian.entry(self.places[i], places[k]));
        let end_row = |factor: &Cholesky, k: usize, row: &[f64]| {
            let (unknown, diagonal) = (entering[k], hessian.diagonal[places[k]]);
            let pivot = (diagonal + self.l2 * factors[unknown] - dot(row, row)).abs();
            if pivot < DEPENDENT * diagonal {
                let mut mix = row.to_vec();
                factor.backward(&mut mix);
                if !gains(unknown, &self.unknowns, &mix) {
                    return None;
                }
            }
            self.unknowns.push(unknown);
            self.places.push(places[k]);
            Some((pivot + damping * diagonal.max(1e-280)).sqrt())
        };
        self.factor.extend(old, |i, k| hessian.entry(places[i], places[k]), end_row);
    }

    /// `positions` rise.
    pub fn remove(&mut self, positions: &[usize]) {
        self.factor.remove(positions, |_, _, _, _| ());
        delete(&mut self.unknowns, positions);
        delete(&mut self.places, positions);
    }

    /// How many times flatter the objective has become, on the whole, since the Hessian was formed.
    pub fn flattening(&self, problem: &Problem<'_>, state: &State, l2: f64) -> f64 {
        let (trace, count) = (self.diagonal().iter().sum::<f64>(), self.unknowns.len() as f64);
        let share = sum(&problem.total_curvatures(state)) / self.hessian.total_curvature;
        Some((trace + count * self.l2) / (share * trace + count * l2))
            .filter(|ratio| ratio.is_normal())
            .unwrap_or(1.0)
    }

    /// Applies the inverse, corrected by some earlier steps.
    pub fn solve(&self, rhs: &[f64], secants: &[Secant], flattening: f64) -> Vec<f64> {
        let mut x = rhs.to_vec();
        lbfgs::solve(secants, &mut x, |x| {
            self.factor.solve(x);
            scale(x, flattening);
        });
        x
    }
}
