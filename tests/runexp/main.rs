//! Drives the real program in temporary folders.

mod cache;
mod check;
mod cluster;
mod families;
mod files;
mod hard_cases;
mod hash;
mod inputs;
mod interruption;
mod large_logistic;
mod optimality;
mod predict;
mod published;
mod references;
mod reports;
mod results;
mod scoring;
mod shipped;
mod spec_errors;
mod studies;
mod support;
mod synthetic;
mod tuning;
