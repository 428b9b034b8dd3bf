//! Reads a new file for a stored model, matching its columns and levels with the model's.

pub mod levels;
pub mod recoder;
pub mod stream;
