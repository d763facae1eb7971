//! The Rust API, checked against certificates, closed forms, brute force and reference values.

mod approximate;
mod barycenter;
mod clouds;
mod control;
mod divergence;
mod emd;
mod errors;
mod gaussian;
mod gradients;
mod graphs;
mod gromov;
mod hcp;
mod learn;
mod line;
mod lowrank;
mod pairwise;
mod real_data;
mod relaxed;
mod routes;
mod scale_control;
mod sinkhorn;
mod sliced;
mod sliced_gromov;
mod spar_sink;
mod support;
mod views;
