//! Turns a dataset's columns into the terms that models see, and learns their scaling.

mod design;
mod expansion;
mod learnt;
mod moments;
mod scaling;
mod standardiser;

pub use design::{Design, Shift};
pub use expansion::{Category, Encoding, Expansion, Terms};
pub use learnt::Learnt;
pub use moments::Moments;
pub use scaling::{Scale, Scaling, error_weights};
pub use standardiser::Standardiser;
