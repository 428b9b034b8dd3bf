//! Turns a dataset's columns into the terms that models see, and learns their scaling.

mod design;
mod expansion;
mod learnt;
mod moments;
mod scaling;

pub use design::{Design, Shift};
pub use expansion::{Encoding, Expansion, Terms};
pub use learnt::{Learnt, weighted_median};
pub use moments::Moments;
pub use scaling::{Scale, Scaling, Standardiser, error_weights};
