//! A dense or sparse design, as the Newton and interior-point methods use it.

pub mod codebook;
pub mod compressed_rows;
pub mod products;
pub mod row_blocks;
pub mod sliced_ell;
pub mod sparse;
pub mod sweep;
