//! Dense and sparse matrices, SIMD kernels and factorisations. The only module that names faer or pulp.
//!
//! Nothing here depends on the thread count, so equal inputs give equal bits.

mod dense;
mod design;
mod factor;
mod quantised;
mod scalar;
mod simd;

pub use self::dense::cross::Weighted;
pub use self::dense::kernels::{
    add_projections, add_symmetric_product, axpy, dot, dots, exact_residual, norm, power_sums, rotate, scale,
    squared_distances, subtract_combination, sum,
};
pub use self::dense::matrix::{Matrix, View, add_outer_products, aligned, multiply, multiply_staircase};
pub use self::design::codebook::Entry;
pub use self::design::row_blocks::{RowBlocks, Storage};
pub use self::design::sliced_ell::SlicedEll;
pub use self::design::sparse::SparseColumns;
pub use self::factor::cholesky::{Cholesky, scaled_inverse_norm};
pub use self::factor::conjugate_gradients::ConjugateGradients;
pub use self::factor::householder::{PivotedQr, Triangle};
pub use self::factor::spectral::{Svd, Tridiagonal, eigenpairs, eigenvalues, solve_tridiagonal};
pub use self::quantised::few_columns::FewColumns;
pub use self::quantised::nearest::{CELL, CELLS, QUERIES_AT_ONCE, cell_minima, member_of};
pub use self::quantised::panel::{PANEL, RUN, correlate_panel};
pub use self::quantised::shorts::{LONGEST_SHORTS, pair, unpair, wide_pair};
pub use self::scalar::double_double::{DoubleDouble, TripleSum};
pub use self::scalar::elementary::{exp, exp_of_negative, ln, ln_1p, ln_1p_of_fraction};
pub use self::scalar::lists::{
    delete, even_group_size, first_largest, first_uses, indices_where, largest_size, normalise, pick,
    softmax, take_front, times, weighted_median, weighted_quantile,
};
pub(crate) use self::simd::vectorised;
pub use self::simd::{dispatch, matching_bytes};
