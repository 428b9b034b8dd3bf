//! Turns a dataset's columns into the terms that models see, and learns their scaling.

mod design;
mod encoder;
mod expansion;
mod moments;
mod scaled_terms;
mod scaling;
mod spline;
mod standardiser;
mod steps;
mod terms;

pub use design::{Design, Shift};
pub use encoder::Category;
pub use expansion::{Expansion, Scratch};
pub use moments::Moments;
pub use scaled_terms::ScaledTerms;
pub use scaling::{Scale, Scaling, error_weights};
pub use standardiser::Standardiser;
pub use steps::Learnt;
pub use terms::{ColumnTransform, ColumnTransforms, Encoding, Terms};
