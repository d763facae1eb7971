//! The Rust API, checked against certificates, closed forms, brute force and reference values.

mod control;
mod emd;
mod errors;
mod pairwise;
mod real_data;
mod sinkhorn;
mod support;
mod views;
