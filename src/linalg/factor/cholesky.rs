//! A Cholesky factor that can gain and lose columns (Gill, Golub, Murray and Saunders 1974).

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{MatMut, MatRef, Par};
use pulp::Simd;

use crate::linalg::dense::kernels::{dot4_with, subtract4_with};
use crate::linalg::{Matrix, aligned, dot, norm, rotate};

/// A lower-triangular `L`, standing for `L·Lᵀ`.
#[derive(Clone, Default)]
pub struct Cholesky {
    /// Column-major, with room for `stride` rows and columns.
    values: Vec<f64>,
    stride: usize,
    size: usize,
}

impl Cholesky {
    /// The transpose of the leading `size` columns of an upper-triangular matrix.
    pub fn from_upper(upper: &Matrix, size: usize) -> Self {
        let mut factor = Self::default();
        factor.reserve(size);
        (0..size).for_each(|j| factor.push_row(&upper.col(j)[..j], upper[(j, j)]));
        factor
    }

    /// `Lᵀ`.
    pub fn upper(&self) -> Matrix {
        let entry = |i: usize, j: usize| if i <= j { self.values[i * self.stride + j] } else { 0.0 };
        Matrix::from_fn(self.size, self.size, entry)
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn diagonal(&self, j: usize) -> f64 {
        self.values[j * self.stride + j]
    }

    fn reserve(&mut self, size: usize) {
        if size <= self.stride {
            return;
        }
        let stride = aligned(size.max(self.stride * 3 / 2));
        let mut values = vec![0.0; stride * stride];
        for j in 0..self.size {
            values[j * stride..][j..self.size].copy_from_slice(&self.values[j * self.stride..][j..self.size]);
        }
        (self.values, self.stride) = (values, stride);
    }

    /// Factors a new matrix, whose column `j`, from the diagonal down, `fill` writes.
    /// Returns false, and is left empty, if the matrix is not positive definite.
    pub fn factor(&mut self, size: usize, mut fill: impl FnMut(usize, &mut [f64])) -> bool {
        self.size = 0;
        self.reserve(size);
        for j in 0..size {
            fill(j, &mut self.values[j * self.stride..][j..size]);
        }
        let matrix = MatMut::from_column_major_slice_mut(&mut self.values, self.stride, self.stride)
            .submatrix_mut(0, 0, size, size);
        let mut scratch =
            MemBuffer::new(cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default()));
        let stack = MemStack::new(&mut scratch);
        let outcome = cholesky_in_place(matrix, Default::default(), Par::Seq, stack, Default::default());
        self.size = if outcome.is_ok() { size } else { 0 };
        outcome.is_ok()
    }

    /// The same for a matrix's lower triangle, with `shift(j)` added to each diagonal entry.
    pub fn factor_shifted(&mut self, lower: &Matrix, shift: impl Fn(usize) -> f64) -> bool {
        self.factor(lower.cols(), |j, column| {
            column.copy_from_slice(&lower.col(j)[j..]);
            column[0] += shift(j);
        })
    }

    /// The same, but also false if the inverse of the matrix, scaled to a unit diagonal, has a norm above `limit`.
    pub fn factor_within(&mut self, lower: &Matrix, shift: f64, limit: f64) -> bool {
        let lengths: Vec<f64> = (0..lower.cols()).map(|j| (lower[(j, j)] + shift).sqrt()).collect();
        self.factor_shifted(lower, |_| shift) && self.inverse_norm(&lengths).powi(2) <= limit
    }

    /// Adds a last row to `L`.
    pub fn push_row(&mut self, row: &[f64], diagonal: f64) {
        let last = self.size;
        self.reserve(last + 1);
        for (j, &value) in row.iter().chain([&diagonal]).enumerate() {
            self.values[j * self.stride + last] = value;
        }
        self.size += 1;
    }

    /// Offers `L·Lᵀ` some new columns, given their entries beside the `old` ones and `among` themselves.
    /// `diagonal(factor, k, row)` gets the row that candidate `k` would add to `L`, and ends it or
    /// refuses it. Returns those that were taken.
    pub fn extend(
        &mut self,
        mut old: Matrix,
        among: impl Fn(usize, usize) -> f64,
        mut diagonal: impl FnMut(&Self, usize, &[f64]) -> Option<f64>,
    ) -> Vec<usize> {
        self.forward_all(&mut old);
        let mut taken: Vec<(usize, Vec<f64>)> = Vec::new();
        for k in 0..old.cols() {
            let mut row = Vec::with_capacity(self.size + 1);
            row.extend_from_slice(old.col(k));
            for (other, earlier) in &taken {
                row.push((among(*other, k) - dot(&row, earlier)) / earlier[row.len()]);
            }
            if let Some(diagonal) = diagonal(self, k, &row) {
                self.push_row(&row, diagonal);
                row.push(diagonal);
                taken.push((k, row));
            }
        }
        taken.into_iter().map(|(k, _)| k).collect()
    }

    /// Deletes some rows and columns of `L·Lᵀ`, given in rising order, in one pass. Each other column
    /// is rotated against the deleted ones before it; `rotated(column, nth_deleted, cos, sin)` is told.
    pub fn remove(&mut self, deleted: &[usize], mut rotated: impl FnMut(usize, usize, f64, f64)) {
        if deleted.is_empty() {
            return;
        }
        let (size, stride) = (self.size, self.stride);
        let mut carried: Vec<Vec<f64>> = Vec::with_capacity(deleted.len());
        for j in 0..size {
            let column = &mut self.values[j * stride..][..size];
            if deleted.get(carried.len()) == Some(&j) {
                carried.push(column.to_vec());
                continue;
            }
            for (nth, carried) in carried.iter_mut().enumerate() {
                let length = (column[j] * column[j] + carried[j] * carried[j]).sqrt();
                let (cos, sin) = (column[j] / length, carried[j] / length);
                rotate(&mut column[j..], &mut carried[j..], cos, sin);
                rotated(j, nth, cos, sin);
            }
            let (mut from, mut to) = (j, (j - carried.len()) * (stride + 1));
            for &gap in deleted[carried.len()..].iter().chain([&size]) {
                if j * stride + from != to {
                    self.values.copy_within(j * stride + from..j * stride + gap, to);
                }
                (from, to) = (gap + 1, to + gap - from);
            }
        }
        self.size -= deleted.len();
    }

    /// `x ← L⁻¹x`.
    pub fn forward(&self, x: &mut [f64]) {
        forward(&self.values, self.stride, &mut x[..self.size]);
    }

    /// `x ← L⁻ᵀx`.
    pub fn backward(&self, x: &mut [f64]) {
        backward(&self.values, self.stride, &mut x[..self.size]);
    }

    /// `x ← (L·Lᵀ)⁻¹x`.
    pub fn solve(&self, x: &mut [f64]) {
        self.forward(x);
        self.backward(x);
    }

    /// `X ← L⁻¹X`.
    pub fn forward_all(&self, x: &mut Matrix) {
        if x.cols() <= 2 {
            (0..x.cols()).for_each(|j| self.forward(x.col_mut(j)));
        } else {
            let lower = MatRef::from_column_major_slice(&self.values, self.stride, self.stride)
                .submatrix(0, 0, self.size, self.size);
            solve_lower_triangular_in_place(lower, x.view_mut(), Par::Seq);
        }
    }

    /// Estimates `1/σ`, where σ is the smallest singular value of `L` with its rows divided by `lengths`.
    pub fn inverse_norm(&self, lengths: &[f64]) -> f64 {
        scaled_inverse_norm(|x| self.solve(x), &lengths[..self.size]).sqrt()
    }
}

/// The norm of the inverse of the cross-products of columns divided by their `lengths`, estimated by the
/// power method. `solve` applies the inverse for the columns as they are.
pub fn scaled_inverse_norm(solve: impl Fn(&mut [f64]), lengths: &[f64]) -> f64 {
    // Irregular, so that no symmetry among the columns hides a direction from it.
    let mut x: Vec<f64> = (1..=lengths.len()).map(|k| libm::sin((k * k) as f64)).collect();
    for _ in 0..3 {
        let size = norm(&x);
        x.iter_mut().zip(lengths).for_each(|(x, length)| *x *= length / size);
        solve(&mut x);
        x.iter_mut().zip(lengths).for_each(|(x, length)| *x *= length);
    }
    // This also turns NaN into infinity.
    norm(&x).min(f64::INFINITY)
}

#[pulp::with_simd(forward = pulp::Arch::new())]
#[inline(always)]
fn forward_simd<S: Simd>(simd: S, lower: &[f64], stride: usize, x: &mut [f64]) {
    let size = x.len();
    for start in (0..size).step_by(4) {
        let end = (start + 4).min(size);
        for j in start..end {
            x[j] /= lower[j * stride + j];
            for i in j + 1..end {
                x[i] -= lower[j * stride + i] * x[j];
            }
        }
        if end < size {
            let solved = [x[start], x[start + 1], x[start + 2], x[start + 3]];
            subtract4_with(simd, &mut x[end..], below(lower, stride, start), solved);
        }
    }
}

#[pulp::with_simd(backward = pulp::Arch::new())]
#[inline(always)]
fn backward_simd<S: Simd>(simd: S, lower: &[f64], stride: usize, x: &mut [f64]) {
    let size = x.len();
    for start in (0..size).step_by(4).rev() {
        let end = (start + 4).min(size);
        let known =
            if end < size { dot4_with(simd, below(lower, stride, start), &x[end..]) } else { [0.0; 4] };
        for j in (start..end).rev() {
            let mut value = x[j] - known[j - start];
            for i in j + 1..end {
                value -= lower[j * stride + i] * x[i];
            }
            x[j] = value / lower[j * stride + j];
        }
    }
}

/// Four columns from `start`, below their diagonal block.
#[inline(always)]
fn below(lower: &[f64], stride: usize, start: usize) -> [&[f64]; 4] {
    let first = start * stride + start + 4;
    [&lower[first..], &lower[first + stride..], &lower[first + 2 * stride..], &lower[first + 3 * stride..]]
}
