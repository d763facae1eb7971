//! The results of `decentralized`.

use super::{LIST, Read, ResultRow, VECTOR, column};

pub static BYTES_SENT: ResultRow = ResultRow {
    name: c"bytes_sent",
    help: c"The bytes of points, sketches and potentials that all the agents sent each other.",
    traits: 0,
    read: Read::Int(|last| Some(last.solution?.bytes_sent()? as i64)),
};

pub static AGENT_POTENTIALS: ResultRow = ResultRow {
    name: c"potentials",
    help: c"A list: the dual potential of each agent that this process holds.",
    traits: LIST | VECTOR,
    read: Read::Each(|last, k| last.solution?.potential_of(k).map(column)),
};

pub static AGENT_PLANS: ResultRow = ResultRow {
    name: c"plans",
    help: c"A list: the plan from the points of each agent that this process holds to those of its partners, in their order.",
    traits: LIST,
    read: Read::Each(|last, k| last.solution?.plan_of(k).map(super::operator)),
};
