//! Unit deviances (McCullagh and Nelder 1989, section 2.3). They judge only positive predictions.

use libm::log;

use super::metric::RowLoss;

pub(super) const POISSON: RowLoss = RowLoss {
    of: |y, mean| match mean > 0.0 {
        true if y == 0.0 => 2.0 * mean,
        true => 2.0 * (y * log(y / mean) - y + mean),
        false => f64::NAN,
    },
    allows_target: |y| y >= 0.0,
    targets: "never negative",
};

pub(super) const GAMMA: RowLoss = RowLoss {
    of: |y, mean| if mean > 0.0 { 2.0 * (log(mean / y) + y / mean - 1.0) } else { f64::NAN },
    allows_target: |y| y > 0.0,
    targets: "always positive",
};
