//! A reader for each file format. All hand on blocks of rows whose columns have no types yet.

pub mod block;
pub mod format;
pub mod header;
pub mod headerless;
pub mod parquet;
pub mod reader;
pub mod sparse;
pub mod text;
pub mod workbook;
