//! Numbers, amounts and dates as people write them.

pub mod amount;
pub mod chronology;
pub mod mark;
pub mod number;
pub mod spelling;
