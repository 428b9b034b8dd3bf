//! Datasets: read from files or drawn from generators.

mod arrays;
mod cells;
mod dataset;
mod dates;
mod formats;
mod generator;
mod infer;
mod input;
mod labels;
mod load;
mod new_rows;
mod response;
mod source;
mod table;
mod transform;
mod values;

pub use self::arrays::{ARRAYS, Features};
pub use self::cells::{Cells, SparseRows};
pub use self::dataset::{Column, Dataset, Note};
pub use self::formats::format::{Format, has_extension, without_packing};
pub use self::formats::header::find_column;
pub use self::generator::{Correlation, Inputs, Noise, Simulation};
pub use self::infer::roles::no_target;
pub use self::infer::survey::{Companion, Dependence, Feature, Spread, Survey, TargetShape};
pub use self::input::bytes::STDIN;
pub use self::input::limits::Allowance;
pub use self::input::place::is_expected_panic;
pub use self::labels::Label;
pub use self::new_rows::levels::{Unfamiliar, UnfamiliarValue};
pub use self::new_rows::stream::{Purpose, column_names, read_cells};
pub use self::response::{Classes, Observed, OffsetKind, Response, TargetKind, TargetRange, Task};
pub use self::source::{ColumnChoice, FileSource, Missing, SplitColumn};
pub use self::transform::Transform;
pub use self::values::chronology::time_ranks;
