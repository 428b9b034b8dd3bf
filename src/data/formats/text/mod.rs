//! Reads text in blocks, parsed in parallel, so that the file is never in memory whole.

mod arff;
mod blocks;
mod delimited;
mod dialect;
mod fields;
mod file;
mod layout;
mod libsvm;
mod parse;
mod stops;

pub use self::arff::Arff;
pub use self::delimited::Delimited;
pub use self::file::TextFile;
pub use self::libsvm::{Libsvm, SparseBlock};
