//! The exit status.

use runexp::Error;

use super::console;

/// When several specs end differently, the highest counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Success = 0,
    Drift = 1,
    BadInput = 2,
    Failed = 3,
}

/// Prints an error, and returns the status that it calls for.
pub fn report(error: &Error) -> Status {
    console::complain("error", &error.to_string());
    match error {
        Error::Input(_) | Error::TooLarge(_) => Status::BadInput,
        Error::Failed(_) | Error::Cancelled => Status::Failed,
    }
}
