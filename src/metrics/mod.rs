//! Scores and their standard errors. An undefined value is NaN until a report leaves it empty.

mod brier;
mod errors;
mod hits;
mod influence;
mod losses;
mod metric;
mod row_loss;
mod score;
mod scorer;
mod settings;
mod spread;
mod survival;
mod tally;
mod test_scores;

pub use self::losses::effective_rows;
pub use self::metric::Metric;
pub use self::row_loss::RowLoss;
pub use self::score::Score;
pub use self::scorer::{Average, DominantRow, Scorer};
pub use self::settings::{MetricSettings, Scoring, USUAL_POWER, shared};
pub use self::spread::Spread;
pub use self::tally::Tally;
pub use self::test_scores::{Judged, Statistic, TestShape};
