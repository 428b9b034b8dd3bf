//! A column-major matrix, and SIMD kernels on its columns.

pub mod cross;
pub mod kernels;
pub mod matrix;
pub mod multi_vector;
