//! Drives the real program in temporary folders.

mod cache;
mod check;
mod hard_cases;
mod hash;
mod interruption;
mod optimality;
mod predict;
mod published;
mod reading;
mod results;
mod scoring;
mod spec_errors;
mod support;
mod synthetic;
mod tuning;
