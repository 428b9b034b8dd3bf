//! Factorisations, and conjugate gradients.

pub mod cholesky;
pub mod conjugate_gradients;
pub mod householder;
pub mod spectral;
