//! The Hessian at one point, computed for more unknowns as they are needed.

use foldhash::HashMap;

use super::loss::Problem;
use crate::linalg::Matrix;

#[derive(Default)]
pub(super) struct Hessian {
    /// Of that point. Later unknowns must agree with it.
    curvature: Matrix,
    pub total_curvature: f64,
    known: Vec<usize>,
    places: HashMap<usize, usize>,
    /// The lower triangle, by rows.
    entries: Vec<Vec<f64>>,
}

impl Hessian {
    pub fn at(problem: &Problem<'_>, curvature: &Matrix) -> Self {
        Self {
            curvature: curvature.clone(),
            total_curvature: problem.total_curvature(curvature),
            ..Self::default()
        }
    }

    pub fn size(&self) -> usize {
        self.known.len()
    }

    pub fn knows(&self, unknown: usize) -> bool {
        self.places.contains_key(&unknown)
    }

    /// Those of `unknowns` that it does not know.
    pub fn missing(&self, unknowns: &[usize]) -> Vec<usize> {
        unknowns.iter().copied().filter(|&unknown| !self.knows(unknown)).collect()
    }

    /// `unknowns` must be new.
    pub fn learn(&mut self, problem: &Problem<'_>, unknowns: &[usize]) {
        if unknowns.is_empty() {
            return;
        }
        self.known.extend(unknowns);
        let block = problem.hessian(&self.curvature, &self.known, unknowns);
        for (k, &unknown) in unknowns.iter().enumerate() {
            let place = self.entries.len();
            self.places.insert(unknown, place);
            self.entries.push(block.col(k)[..=place].to_vec());
        }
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
