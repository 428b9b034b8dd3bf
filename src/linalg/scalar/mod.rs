//! Functions of single numbers and short lists.

pub mod double_double;
pub mod elementary;
pub mod lists;
