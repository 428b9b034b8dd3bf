//! Products in 16-bit integers. They bound or approximate, and never decide a result.

pub mod columns;
pub mod few_columns;
pub mod nearest;
pub mod panel;
pub mod shorts;
