//! The C interface. The comments on its functions become `include/kantor.h`.
//!
//! Every function has one safety contract: a pointer is NULL, or valid for the sizes given with it.

#![allow(unsafe_code, non_camel_case_types, clippy::missing_safety_doc)]

#[macro_use]
mod options;

mod arithmetic;
mod boundary;
mod communicator;
mod control;
mod engine;
mod fitting;
#[cfg(test)]
mod generate;
mod getters;
mod graphs;
mod handle;
mod introspect;
mod message;
mod methods;
mod pointers;
mod results;
mod setters;
mod status;
mod traits;
mod views;
