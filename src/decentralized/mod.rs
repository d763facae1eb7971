//! Entropic transport among agents that talk in pairs (Wang, Xu and Yang).

mod agent;
mod method;
mod network;
mod protocol;
mod sketch;

pub use method::Decentralized;
