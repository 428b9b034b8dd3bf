//! Chooses columns for least squares, stepwise or exactly (Miller 2002).

mod best;
mod branch_and_bound;
mod records;

pub use self::best::largest_exact_size;
use crate::linalg::{Cholesky, Matrix, Triangle, axpy, dot, norm, pick};

/// A column is dependent if less than this share of its uncentred length is new.
const DEPENDENT: f64 = 1e-12;
/// Differences this small, relatively, are round-off, and the earlier column wins.
const TIE: f64 = 1e-11;

/// Some columns and a target, with other columns projected out of them all.
#[derive(Clone)]
pub struct Subsets {
    /// The columns, then the target.
    matrix: Matrix,
    /// Each column's original index.
    ids: Vec<usize>,
}

impl Subsets {
    /// `matrix` has the cross-products of `[X y]`, and `magnitudes` are the columns' lengths before
    /// centring. The `forced` columns are part of every subset, and are not counted or listed.
    pub fn new(mut matrix: Matrix, magnitudes: &[f64], forced: &[usize]) -> Self {
        (0..).zip(magnitudes).for_each(|(j, size)| matrix.col_mut(j).iter_mut().for_each(|x| *x /= size));
        Self { matrix, ids: (0..magnitudes.len()).collect() }.given(forced)
    }

    /// With these columns projected out and removed.
    fn given(mut self, ids: &[usize]) -> Self {
        for id in ids {
            if let Some(at) = self.ids.iter().position(|other| other == id) {
                self.project_out(at, 0);
            }
        }
        self.only(&(0..self.ids.len()).filter(|&at| !ids.contains(&self.ids[at])).collect::<Vec<_>>())
    }

    fn only(&self, places: &[usize]) -> Self {
        let matrix = self.matrix.select(&[places, &[self.ids.len()]].concat(), self.matrix.rows());
        Self { matrix, ids: pick(&self.ids, places) }
    }

    fn target(&self) -> &[f64] {
        self.matrix.col(self.ids.len())
    }

    /// What the column at `at` would take off the sum of squares, unless it is dependent.
    fn gain(&self, at: usize) -> Option<f64> {
        let column = self.matrix.col(at);
        let squares = dot(column, column);
        (squares > DEPENDENT * DEPENDENT).then(|| dot(column, self.target()).powi(2) / squares)
    }

    /// Takes one column out of those from `first` on, and zeroes it (modified Gram–Schmidt).
    /// False if it was dependent.
    fn project_out(&mut self, at: usize, first: usize) -> bool {
        let (mut direction, length) = (self.matrix.col(at).to_vec(), norm(self.matrix.col(at)));
        self.matrix.col_mut(at).fill(0.0);
        if length > DEPENDENT {
            direction.iter_mut().for_each(|x| *x /= length);
            for j in first..self.matrix.cols() {
                let amount = dot(&direction, self.matrix.col(j));
                if amount != 0.0 {
                    axpy(self.matrix.col_mut(j), -amount, &direction);
                }
            }
        }
        length > DEPENDENT
    }

    /// Takes up to `steps` columns, each with the highest `sign` times its gain.
    fn greedy(mut self, steps: usize, sign: f64) -> Vec<usize> {
        let mut taken = Vec::new();
        while taken.len() < steps {
            crate::cancel::checkpoint();
            let gains = (0..self.ids.len()).filter_map(|at| Some((at, sign * self.gain(at)?)));
            let Some((at, _)) =
                gains.reduce(|best, next| if next.1 > best.1 + TIE * best.1.abs() { next } else { best })
            else {
                break;
            };
            self.project_out(at, 0);
            taken.push(self.ids[at]);
        }
        taken
    }

    /// A subset for each of the rising `sizes`.
    pub fn forward(self, sizes: &[usize]) -> Vec<Vec<usize>> {
        let order = self.greedy(sizes[sizes.len() - 1], 1.0);
        sizes.iter().map(|&size| order[..size.min(order.len())].to_vec()).collect()
    }

    /// Columns that depend on earlier ones go first.
    pub fn backward(self, sizes: &[usize]) -> Vec<Vec<usize>> {
        let independent = self.only(&self.independent_places());
        let count = independent.ids.len();
        let order = independent.inverse().0.greedy(count, -1.0);
        sizes.iter().map(|&size| order[order.len() - size.min(order.len())..].to_vec()).collect()
    }

    /// The columns that don't depend on earlier ones.
    fn independent_places(&self) -> Vec<usize> {
        let mut rest = self.clone();
        (0..self.ids.len()).filter(|&at| rest.project_out(at, at)).collect()
    }

    /// For independent columns, the system in which a column's gain is the cost of dropping it, and
    /// projecting it out drops it: `R⁻ᵀ` and `Qᵀy`. Also returns the sum of squares with them all.
    fn inverse(&self) -> (Self, f64) {
        let count = self.ids.len();
        let mut triangle = Triangle::new(count + 1);
        triangle.absorb(self.matrix.view());
        let (upper, mut matrix) =
            (triangle.matrix(), Matrix::from_fn(count, count, |i, j| f64::from(i == j)));
        Cholesky::from_upper(upper, count).forward_all(&mut matrix);
        matrix.set_cols(count + 1);
        matrix.col_mut(count).copy_from_slice(&upper.col(count)[..count]);
        (Self { matrix, ids: self.ids.clone() }, upper[(count, count)].powi(2))
    }
}
