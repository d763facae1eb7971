//! Entropic transport among agents that talk in pairs (Wang, Xu and Yang).

mod agent;
mod method;
mod network;
mod options;
mod protocol;
mod sketch;

pub use options::Decentralized;
