//! Dense matrices, SIMD kernels and factorisations. The only module that names faer or pulp.
//!
//! Nothing here depends on the thread count, so equal inputs give equal bits.

mod cholesky;
mod householder;
mod kernels;
mod matrix;
mod single;
mod spectral;

pub use cholesky::Cholesky;
pub use householder::{PivotedQr, Triangle};
pub use kernels::{
    add_projections, axpy, dot, dots, exact_residual, norm, power_sums, rotate, subtract_combination,
    vectorised,
};
pub use matrix::{Matrix, View, add_outer_products, aligned, multiply, multiply_staircase};
pub use spectral::{Svd, Tridiagonal, eigenvalues, solve_tridiagonal};

pub use single::{PANEL, correlate_panel};
