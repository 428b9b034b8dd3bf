//! Least squares on a sequence of supports that change little from one to the next.

use super::training::Training;
use crate::linalg::{Cholesky, Matrix, dot, indices_where, pick};
use crate::solver::{CONDITION_LIMIT, Status};

pub struct Refit<'a> {
    training: &'a Training<'a>,
    /// The terms that any of the supports uses.
    terms: &'a [usize],
    /// Of those terms, then the target.
    products: Matrix,
    factor: Cholesky,
    /// The factor's columns, as indices into `terms`.
    factored: Vec<usize>,
    /// The training matrix, once the cross-products have lost too many digits.
    matrix: Option<Matrix>,
    last: Option<(Vec<usize>, Vec<f64>, Status)>,
    /// Of the last support's cross-products; infinite if they could not be factored.
    pub condition: f64,
}

impl<'a> Refit<'a> {
    pub fn new(training: &'a Training<'a>, terms: &'a [usize]) -> Self {
        let (products, (factor, factored, matrix, last)) = (training.products_of(terms), Default::default());
        Self { training, terms, products, factor, factored, matrix, last, condition: 1.0 }
    }

    /// `support` has rising indices into the terms. Returns a coefficient for each of the terms.
    pub fn solve(&mut self, support: &[usize]) -> (Vec<f64>, Status) {
        if let Some((_, coefs, status)) = self.last.as_ref().filter(|(last, ..)| last == support) {
            return (coefs.clone(), *status);
        }
        let (mut coefs, mut status) = (vec![0.0; self.terms.len()], Status::SOLVED);
        if self.refactor(support) {
            let mut solution: Vec<f64> =
                self.factored.iter().map(|&i| self.products[(self.terms.len(), i)]).collect();
            self.factor.solve(&mut solution);
            self.factored.iter().zip(solution).for_each(|(&i, b)| coefs[i] = b);
        } else {
            let matrix = self.matrix.get_or_insert_with(|| self.training.matrix());
            let careful = self.training.least_squares_from(matrix, &pick(self.terms, support));
            support.iter().zip(careful.solve(&[0.0]).col(0)).for_each(|(&i, &b)| coefs[i] = b);
            status = careful.status(0.0);
        }
        self.last = Some((support.to_vec(), coefs.clone(), status));
        (coefs, status)
    }

    /// False if the factor would lose too many digits.
    fn refactor(&mut self, support: &[usize]) -> bool {
        self.condition = f64::INFINITY;
        let gone =
            indices_where(self.factored.len(), |at| support.binary_search(&self.factored[at]).is_err());
        self.factor.remove(&gone, |_, _, _, _| ());
        self.factored.retain(|i| support.binary_search(i).is_ok());
        for &j in support {
            if self.factored.contains(&j) {
                continue;
            }
            let mut row: Vec<f64> =
                self.factored.iter().map(|&i| self.products[(i.max(j), i.min(j))]).collect();
            self.factor.forward(&mut row);
            let pivot = self.products[(j, j)] - dot(&row, &row);
            if pivot * CONDITION_LIMIT <= self.products[(j, j)] {
                return false;
            }
            self.factor.push_row(&row, pivot.sqrt());
            self.factored.push(j);
        }
        let lengths: Vec<f64> = self.factored.iter().map(|&i| self.products[(i, i)].sqrt()).collect();
        self.condition = self.factor.inverse_norm(&lengths).powi(2);
        self.condition <= CONDITION_LIMIT
    }
}
