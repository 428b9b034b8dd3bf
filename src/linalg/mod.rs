//! Dense matrices, SIMD kernels and factorisations. The only module that names faer or pulp.
//!
//! Nothing here depends on the thread count, so equal inputs give equal bits.

mod cholesky;
mod householder;
mod kernels;
mod matrix;
mod spectral;

pub use cholesky::Cholesky;
pub use householder::{PivotedQr, Triangle};
pub use kernels::{
    axpy, dot, dots, exact_residual, norm, power_sums, rotate, subtract_combination, vectorised,
};
pub use matrix::{Matrix, View, add_outer_products, multiply, multiply_f32};
pub use spectral::{Svd, Tridiagonal, eigenvalues};
