//! The Rust API, checked against certificates, closed forms, brute force and reference values.

mod clouds;
mod control;
mod emd;
mod errors;
mod gaussian;
mod gradients;
mod graphs;
mod gromov;
mod hcp;
mod line;
mod pairwise;
mod real_data;
mod sinkhorn;
mod sliced;
mod sliced_gromov;
mod support;
mod views;
