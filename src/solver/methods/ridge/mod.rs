//! Direct methods for squared loss without an L1 part.

mod lanczos;
mod orthogonal;
mod shifted;

pub use self::lanczos::solve_by_lanczos;
pub use self::orthogonal::{Orthogonal, Spectrum};
pub use self::shifted::{eigenvalue_range, solve_shifted};
