//! Dense and sparse matrices, SIMD kernels and factorisations. The only module that names faer or pulp.
//!
//! Nothing here depends on the thread count, so equal inputs give equal bits.

mod band_products;
mod bands;
mod bundles;
mod cholesky;
mod conjugate;
mod cross;
mod double_double;
mod elementary;
mod householder;
mod joint;
mod kernels;
mod lists;
mod matrix;
mod nearest;
mod panel;
mod prefetch;
mod rounded;
mod shorts;
mod sparse;
mod spectral;
mod sweep;

pub use bands::Bands;
pub use bundles::Bundles;
pub use cholesky::Cholesky;
pub use conjugate::Conjugate;
pub use cross::Weighted;
pub use double_double::{DoubleDouble, TripleSum};
pub use elementary::{exp_of_negative, ln_1p, ln_1p_of_fraction};
pub use householder::{PivotedQr, Triangle};
pub use kernels::{
    add_projections, add_symmetric_product, axpy, dot, dots, exact_residual, norm, power_sums, rotate,
    squared_distances, subtract_combination, sum, vectorised,
};
pub use lists::{delete, even_group_size, first_largest, normalise, softmax, weighted_median};
pub use matrix::{Matrix, View, add_outer_products, aligned, multiply, multiply_staircase};
pub use nearest::{CELL, CELLS, PARTY, cell_minima, member_of};
pub use panel::{PANEL, RUN, correlate_panel};
pub use shorts::{LONGEST_SHORTS, pair, unpair};
pub use sparse::SparseColumns;
pub use spectral::{Svd, Tridiagonal, eigenvalues, solve_tridiagonal};
