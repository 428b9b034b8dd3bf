//! Reads text in blocks, parsed in parallel, so that the file is never in memory whole.

mod blocks;
mod delimited;
mod dialect;
mod file;
mod libsvm;
mod mark;
mod parse;
mod pipeline;
mod stops;

pub use self::delimited::Delimited;
pub use self::file::TextFile;
pub use self::libsvm::{Libsvm, SparseBlock};
