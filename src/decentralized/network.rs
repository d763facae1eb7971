//! The agents of this process, which are all of them or one, and the messages among agents.

use super::Decentralized;
use super::agent::{Agent, Partner};
use super::protocol::{AgentSummary, Protocol};
use super::sketch::Sketcher;
use crate::geometry::{Block, Clouds, CostScale, Ground, or_one};
use crate::input::Shape;
use crate::numeric::view;
use crate::runtime::{Allocator, Error, Ranks, Result};
use crate::solver::{Gathering, load_points};

#[derive(Default)]
pub struct Network {
    pub protocol: Protocol,
    /// Those past `count` are stale.
    all: Vec<Agent>,
    count: usize,
    /// By the agents of this process.
    pub bytes_sent: usize,
    sketcher: Sketcher,
    clouds: Clouds,
    scale: CostScale,
}

impl Network {
    pub fn agents(&self) -> &[Agent] {
        &self.all[..self.count]
    }

    /// Those of one side.
    pub fn side(&mut self, side: usize) -> impl Iterator<Item = &mut Agent> {
        let protocol = &self.protocol;
        self.all[..self.count].iter_mut().filter(move |agent| protocol.side(agent.number) == side)
    }

    /// Reads the measures, and tells everybody their sizes.
    pub fn enrol(&mut self, method: &Decentralized, call: &Gathering<'_, '_>) -> Result<()> {
        let (allocator, ranks, count) =
            (&mut Allocator::allocating(), call.team.ranks(), call.measures.len);
        if ranks.exist() && count != 1 {
            return Err(Error::Input(text!(
                "there are {count} measures, but with a communicator an agent is a rank, and passes one"
            )));
        }
        (self.count, self.bytes_sent) = (0, 0);
        allocator.reserve(&mut self.protocol.cards, count * ranks.count())?;
        allocator.reserve_many(&mut self.all, count, |_, k, agent| {
            let (measure, sample) = (load_points(call, k, &mut agent.sample)?, &mut agent.sample);
            (0..sample.len).for_each(|i| sample.weights[i] = sample.weight(i) / sample.total);
            let mass = if measure.weights.is_some() { sample.total } else { sample.len as f64 };
            agent.number = k + ranks.own();
            ranks.gather(
                AgentSummary { len: sample.len, d: sample.dimension(), mass },
                &mut self.protocol.cards[k..],
            )
        })?;
        self.count = count;
        self.protocol.load(method)
    }

    /// Partners send each other their points, or sketches of them, and each finds its costs.
    pub fn acquaint(&mut self, bits: usize, call: &Gathering<'_, '_>) -> Result<()> {
        let (allocator, team, protocol, d) =
            (&mut Allocator::allocating(), call.team, &self.protocol, self.protocol.cards[0].d);
        let (words, mut limit) =
            (if bits > 0 { Sketcher::width(bits) } else { d }, call.options.pair_bytes());
        self.sketcher.prepare(bits, d)?;
        for agent in &mut self.all[..self.count] {
            let (partners, mut first) = (protocol.partners(agent.number), 0);
            agent.share = protocol.share(agent.number);
            allocator.reserve(&mut agent.partners, partners.clone().count())?;
            for (out, (other, chance)) in agent.partners.iter_mut().zip(partners) {
                *out = Partner {
                    agent: other,
                    first,
                    len: protocol.cards[other].len,
                    share: chance / agent.share,
                    is_fresh: false,
                };
                first += out.len;
            }
            agent.reserve(words, limit)?;
            limit -= 8.0 * agent.costs.len() as f64;
        }
        for agent in &mut self.all[..self.count] {
            match bits {
                0 => agent.outbox.copy_from_slice(agent.sample.rows()),
                _ => self.sketcher.write(
                    agent.sample.rows(),
                    call.options.seed,
                    team,
                    &mut agent.outbox,
                )?,
            }
        }
        team.ranks().agreed()?;
        self.post(team.ranks(), words, |_, _, _| true);
        for agent in &mut self.all[..self.count] {
            let (len, width) = (agent.sample.len, agent.width());
            if bits > 0 {
                self.sketcher.write_costs(&agent.outbox, &agent.inbox, team, &mut agent.costs)?;
                continue;
            }
            self.clouds.reserve(allocator, Shape::of_points(len, width, d), Ground::SQUARED)?;
            self.clouds.load_named(
                [view(&agent.outbox, len, d).into(), view(&agent.inbox, width, d).into()],
                [&"points"; 2],
            )?;
            self.clouds.fill_all(team, &mut agent.costs, width)?;
        }
        team.ranks().agreed()
    }

    /// That of the cost between all sources and all targets, of which each source agent holds its blocks.
    pub fn scale(&mut self, ranks: Ranks<'_>) -> Result<f64> {
        self.hear((0, true), 1.0, ranks);
        let protocol = &self.protocol;
        let of_side = |side: usize| (0..protocol.len()).filter(move |&k| protocol.side(k) == side);
        let [n, m] = [0, 1].map(|side| of_side(side).map(|k| protocol.cards[k].len).sum::<usize>());
        let span = |agent: usize| {
            let earlier = of_side(protocol.side(agent)).take_while(|&k| k < agent);
            [earlier.map(|k| protocol.share(k)).sum(), protocol.share(agent)]
        };
        self.scale.reserve(&mut Allocator::allocating(), Shape::of_points(n, m, 0))?;
        for agent in self.all[..self.count].iter_mut().filter(|x| protocol.side(x.number) == 0) {
            // The partners' offsets at an epsilon of 1 are the logarithms of their weights.
            let width = agent.width();
            crate::simd::active().exp(&mut agent.inbox[..width]);
            for partner in &*agent.partners {
                let block = Block {
                    weights: [&agent.sample.weights, &agent.inbox[partner.first..][..partner.len]],
                    spans: [span(agent.number), span(partner.agent)],
                    share: agent.share * partner.share,
                    cost: |i: usize, j: usize| agent.costs[i * width + partner.first + j],
                };
                self.scale.add(n.saturating_mul(m), block);
            }
        }
        Ok(or_one(self.scale.of_blocks(ranks)))
    }

    /// The agents of `side` hear the offsets of all their partners, or of those that they have drawn.
    pub fn hear(&mut self, (side, hears_all): (usize, bool), epsilon: f64, ranks: Ranks<'_>) {
        self.side(1 - side).for_each(|agent| agent.write_offsets(epsilon));
        self.post(ranks, 1, |protocol, to, from| {
            protocol.side(to) == side && (hears_all || protocol.has_drawn(to, from))
        });
    }

    /// Delivers `words` numbers a point between those partners that `is_due(protocol, to, from)`.
    fn post(
        &mut self,
        ranks: Ranks<'_>,
        words: usize,
        is_due: impl Fn(&Protocol, usize, usize) -> bool,
    ) {
        let protocol = &self.protocol;
        let is_due = |to, from| protocol.chance(to, from) > 0.0 && is_due(protocol, to, from);
        let open = |partners: &mut [Partner], from: usize| {
            let partner = &mut partners[partners.partition_point(|partner| partner.agent < from)];
            partner.is_fresh = true;
            partner.first * words..(partner.first + partner.len) * words
        };
        for [to, from] in ranks.turns() {
            let Agent { number, sample, partners, outbox, inbox, .. } = &mut self.all[0];
            let sent = &outbox[..if is_due(to, *number) { sample.len * words } else { 0 }];
            let allocator = if is_due(*number, from) { open(partners, from) } else { 0..0 };
            ranks.swap([to, from], sent, &mut inbox[allocator]);
            self.bytes_sent += size_of_val(sent);
        }
        for to in (0..self.count).filter(|_| !ranks.exist()) {
            for (from, _) in protocol.partners(to).filter(|&(from, _)| is_due(to, from)) {
                let [receiver, sender] = self.all.get_disjoint_mut([to, from]).expect("two agents");
                let sent = &sender.outbox[..sender.sample.len * words];
                receiver.inbox[open(&mut receiver.partners, from)].copy_from_slice(sent);
                self.bytes_sent += size_of_val(sent);
            }
        }
    }
}
