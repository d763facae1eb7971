//! The options of solves on several ranks, and of `decentralized`.

use super::{Access, OptionRow};
use crate::Decentralized;
use crate::runtime::Limits;

pub static SPREAD_TARGET: OptionRow = OptionRow {
    name: c"spread_target",
    help: c"With a communicator, each rank passes its own part of the target, and not all of it.",
    access: field!(flag Options.spread_target),
};

pub static SPREAD_GRADIENTS: OptionRow = OptionRow {
    name: c"spread_gradients",
    help: c"With a communicator, the ranks compute the gradients as a solve ends; otherwise there are none.",
    access: field!(flag Options.spread_gradients),
};

pub static AGENT_EPSILON: &[&OptionRow] =
    epsilon_options!(c"The regularisation, in units of the cost.", Decentralized.epsilon);

pub static AGENTS: &[&OptionRow] = &[
    &OptionRow {
        name: c"source_agents",
        help: c"How many of the agents, from the first, are sources. 0 takes the rows of protocol, or else half.",
        access: field!(int Limits::NON_NEGATIVE, Decentralized.source_agents),
    },
    &table!(c"protocol", c"The chance that a source agent (a row) talks with a target agent, in any unit. Unset, the product of their masses.", copy, Decentralized.protocol),
    &OptionRow {
        name: c"bits",
        help: c"Agents send this many signs and a norm in place of each point. With 0 they send the points.",
        access: field!(int Decentralized::BITS, Decentralized.bits),
    },
    &OptionRow {
        name: c"partners",
        help: c"The partners that an agent draws in a round.",
        access: field!(int Limits::COUNT, Decentralized.partners),
    },
];
