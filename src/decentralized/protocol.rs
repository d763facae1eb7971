//! What every agent knows of the others: their sizes, and who talks to whom. Sources come first.

use super::Decentralized;
use crate::runtime::{Allocator, Buffer, Error, Result, Stream, sum};

/// What an agent tells of itself.
#[derive(Clone, Copy, Default, bytemuck::Zeroable, bytemuck::Pod)]
#[repr(C)]
pub struct AgentSummary {
    pub len: usize,
    pub d: usize,
    pub mass: f64,
}

#[derive(Default)]
pub struct Protocol {
    pub cards: Buffer<AgentSummary>,
    pub sources: usize,
    /// A row a source. It totals 1.
    chances: Buffer<f64>,
    /// For each agent, the partners that it hears in this round.
    drawn: Buffer<usize>,
}

impl Protocol {
    pub fn len(&self) -> usize {
        self.cards.len()
    }

    pub fn side(&self, agent: usize) -> usize {
        usize::from(agent >= self.sources)
    }

    /// The agents of the other side that this one talks to, and the chance of each pair.
    pub fn partners(&self, agent: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let others = [self.sources..self.len(), 0..self.sources][self.side(agent)].clone();
        others
            .map(move |other| (other, self.chance(agent, other)))
            .filter(|&(_, chance)| chance > 0.0)
    }

    pub fn chance(&self, agent: usize, other: usize) -> f64 {
        let (source, target) = (agent.min(other), agent.max(other));
        if self.side(source) == self.side(target) {
            return 0.0;
        }
        self.chances[source * (self.len() - self.sources) + target - self.sources]
    }

    /// The mass that the protocol gives an agent.
    pub fn share(&self, agent: usize) -> f64 {
        sum(self.partners(agent).map(|(_, chance)| chance))
    }

    /// The cards must be there.
    pub fn load(&mut self, method: &Decentralized) -> Result<()> {
        let (count, given) = (self.len(), method.protocol.as_deref());
        self.sources = match method.source_agents {
            0 => given.map_or(count / 2, |given| given.rows),
            sources => sources,
        };
        if !(1..count).contains(&self.sources) {
            return Err(Error::Input(text!(
                "of the {count} agents, {} are sources by source_agents or protocol; each side needs at least one",
                self.sources
            )));
        } else if let Some(k) = self.cards.iter().position(|card| card.d != self.cards[0].d) {
            return Err(Error::Shape(text!(
                "the points of agent [{k}] have {} columns, but those of agent [0] have {}",
                self.cards[k].d,
                self.cards[0].d
            )));
        }
        let (sources, targets) = self.cards.split_at(self.sources);
        Allocator::allocating()
            .reserve(&mut self.chances, sources.len().saturating_mul(targets.len()))?;
        Allocator::allocating().reserve(&mut self.drawn, count * method.partners.min(count))?;
        match given {
            Some(given) if (given.rows, given.cols) != (sources.len(), targets.len()) => {
                return Err(Error::Shape(text!(
                    "protocol is {} x {}, but there are {} source agents and {} target agents",
                    given.rows,
                    given.cols,
                    sources.len(),
                    targets.len()
                )));
            }
            Some(given) => self.chances.copy_from_slice(&given.values),
            None => {
                let [a, b] = [sources, targets].map(|side| sum(side.iter().map(|card| card.mass)));
                let pairs = sources.iter().flat_map(|source| {
                    targets.iter().map(move |target| (source.mass / a) * (target.mass / b))
                });
                self.chances.iter_mut().zip(pairs).for_each(|(out, chance)| *out = chance);
            }
        }
        let total = sum(self.chances.iter().copied());
        self.chances.iter_mut().for_each(|chance| *chance /= total);
        if let Some(k) = (0..count).find(|&k| self.partners(k).next().is_none()) {
            return Err(Error::Input(text!("protocol gives agent [{k}] nobody to talk to")));
        }
        Ok(())
    }

    /// Every agent can tell from the seed whom the others draw, so nobody has to ask.
    pub fn draw(&mut self, seed: u64, round: usize) {
        let (mut drawn, count) = (std::mem::take(&mut self.drawn), self.len());
        let each = drawn.len() / count;
        for (agent, drawn) in drawn.chunks_mut(each).enumerate() {
            let (mut stream, chances) = (
                Stream::new(seed, !(round * count + agent)),
                (0..count).map(|other| self.chance(agent, other)),
            );
            drawn
                .iter_mut()
                .zip(stream.strata(chances, each))
                .for_each(|(out, other)| *out = other);
        }
        self.drawn = drawn;
    }

    pub fn has_drawn(&self, agent: usize, other: usize) -> bool {
        let each = self.drawn.len() / self.len();
        self.drawn[agent * each..][..each].contains(&other)
    }
}
