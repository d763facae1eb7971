//! The options of the method `decentralized`.

use crate::input::Matrix;
use crate::runtime::{Arc, Error, Limits, Result};
use crate::solver::{Epsilon, Table, epsilon_builders};

/// Entropic transport, at squared distances and a mass of 1, between source agents and target agents
/// that talk in pairs. The measures of `Solver::fit` are the agents, sources first; with a
/// communicator each rank passes its own one. A point without a weight counts 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Decentralized {
    pub(crate) epsilon: Epsilon,
    pub(crate) source_agents: usize,
    pub(crate) protocol: Option<Arc<Table>>,
    pub(crate) bits: usize,
    pub(crate) partners: usize,
}

impl Default for Decentralized {
    fn default() -> Self {
        Self { epsilon: Epsilon::default(), source_agents: 0, protocol: None, bits: 0, partners: 3 }
    }
}

impl Decentralized {
    pub(crate) const BITS: Limits = Limits { min: 0.0, max: 1_048_576.0 };

    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    epsilon_builders!(epsilon);

    /// How many of the agents are sources. The default, 0, takes the rows of the protocol, or else half.
    #[must_use]
    pub fn source_agents(self, source_agents: usize) -> Self {
        Self { source_agents, ..self }
    }

    /// Copies the chance that a source agent (a row) talks with a target agent, in any unit. The
    /// default is the product of their masses, which poses the problem of `Sinkhorn`.
    pub fn protocol<'a>(self, chances: impl Into<Matrix<'a>>) -> Result<Self> {
        let method = Self { protocol: Some(Table::copy("protocol", chances.into())?), ..self };
        method.check_options().map(|()| method)
    }

    /// Agents send this many signs and a norm in place of each point. With the default, 0, they send the points.
    #[must_use]
    pub fn bits(self, bits: usize) -> Self {
        Self { bits, ..self }
    }

    /// The partners that an agent draws in a round. The default is 3.
    #[must_use]
    pub fn partners(self, partners: usize) -> Self {
        Self { partners, ..self }
    }

    pub(super) fn check_options(&self) -> Result<()> {
        if let Some(table) = &self.protocol
            && let Some(at) = table.values.iter().position(|chance| !(0.0..=1e280).contains(chance))
        {
            let (i, j, chance) = (at / table.cols, at % table.cols, table.values[at]);
            return Err(Error::Input(text!(
                "protocol[{i}, {j}] is {chance:?}; it must be from 0 to 1e280"
            )));
        }
        Self::BITS.check("bits", self.bits as f64)?;
        Limits::COUNT.check("partners", self.partners as f64)?;
        self.epsilon.check()
    }
}
