//! Dense and sparse matrices, SIMD kernels and factorisations. The only module that names faer or pulp.
//!
//! Nothing here depends on the thread count, so equal inputs give equal bits.

mod bands;
mod cholesky;
mod elementary;
mod householder;
mod joint;
mod kernels;
mod matrix;
mod nearest;
mod prefetch;
mod single;
mod spectral;
mod sweep;

pub use bands::{Bands, SparseColumns};
pub use cholesky::Cholesky;
pub use elementary::{exp_of_negative, ln_1p, ln_1p_of_fraction};
pub use householder::{PivotedQr, Triangle};
pub use kernels::{
    add_projections, add_symmetric_product, axpy, dot, dots, exact_residual, first_largest, norm, power_sums,
    rotate, subtract_combination, sum, vectorised,
};
pub use matrix::{Matrix, View, add_outer_products, aligned, multiply, multiply_staircase};
pub use nearest::{CELL, CELLS, TRIO, cell_minima};
pub use spectral::{Svd, Tridiagonal, eigenvalues, solve_tridiagonal};

pub use single::{PANEL, correlate_panel};
