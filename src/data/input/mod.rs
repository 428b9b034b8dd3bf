//! The bytes of a file, a pipe or an archive, and the limits on them.

pub mod archive;
pub mod bytes;
pub mod compression;
pub mod limits;
pub mod place;
pub mod shared_file;
pub mod signature;
