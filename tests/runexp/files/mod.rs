//! Data files as users have them.

mod reading;
