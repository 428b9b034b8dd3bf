//! Turns a dataset's columns into the terms that models see, and learns their scaling.

mod design;
mod expansion;
mod indicators;
mod moments;
mod scaled_terms;
mod scaling;
mod standardiser;
mod steps;
mod terms;

pub use design::{Design, Shift};
pub use expansion::{Expansion, Scratch};
pub use indicators::Category;
pub use moments::Moments;
pub use scaled_terms::ScaledTerms;
pub use scaling::{Scale, Scaling, error_weights};
pub use standardiser::Standardiser;
pub use steps::Learnt;
pub use terms::{Encoding, Terms};
