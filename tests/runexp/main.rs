//! Drives the real program in temporary folders.

mod cache;
mod check;
mod cluster;
mod files;
mod hard_cases;
mod hash;
mod interruption;
mod optimality;
mod predict;
mod published;
mod references;
mod reports;
mod results;
mod scoring;
mod spec_errors;
mod support;
mod synthetic;
mod tuning;
