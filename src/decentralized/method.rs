//! The method `decentralized`: rounds in which each agent hears a few partners and updates its potential.

use super::network::Network;
use super::options::Decentralized;
use crate::numeric::view;
use crate::runtime::{Limits, Ranks, Result, Status, Team, sum};
use crate::simd;
use crate::solver::{
    Algorithm, Cooling, Epsilon, Fits, Fitting, Gathering, Lists, Method, Model, Parts, Sharing,
    Solution, Summary,
};
use faer::MatRef;

/// Between two rounds in which everybody is heard, an agent hears each partner about this often.
const PASSES: usize = 2;

impl Network {
    /// Stages take rounds of messages, so there are any only for outliers under an unset epsilon.
    fn cooling(&mut self, given: Epsilon, ranks: Ranks<'_>) -> Result<Cooling> {
        if let Some(epsilon) = given.absolute {
            return Ok(Cooling::new(epsilon, [0.0; 2], 1));
        }
        let scale = self.scale(ranks)?;
        let epsilon = given.resolve(|| Ok(scale))?;
        let largest = self.agents().iter().map(|agent| simd::active().largest(&agent.costs));
        let largest = ranks.most(largest.fold(0.0, f64::max));
        let len = self.protocol.cards.iter().map(|card| card.len).sum::<usize>() / 2;
        let cooling = Cooling::new(epsilon, [scale, largest], len);
        Ok(if cooling.has_outliers { cooling } else { Cooling::new(epsilon, [0.0; 2], 1) })
    }
    /// Sources and then targets update. If `hears_all`, the targets only propose.
    fn round(&mut self, hears_all: bool, epsilon: f64, team: Team<'_>) {
        for side in 0..2 {
            self.hear((side, hears_all), epsilon, team.ranks());
            for agent in self.side(side) {
                // Its partners wait for this agent's messages, so it leaves only at the next meeting.
                agent.propose(epsilon, team).ok();
                if side == 0 || !hears_all {
                    agent.potential.copy_from_slice(&agent.proposal);
                }
            }
        }
    }

    /// After a round in which everybody was heard.
    fn conclude(&mut self, epsilon: f64, team: Team<'_>) -> Result<Summary> {
        let mut own = [0.0, 0.0, 0.0, self.bytes_sent as f64];
        for side in 0..2 {
            for agent in self.side(side) {
                let price = agent.write_plan(epsilon, team)?;
                own[side] +=
                    agent.share * simd::active().dot(&agent.potential, &agent.sample.weights);
                own[2] += if side == 0 { price } else { 0.0 };
            }
        }
        let [source, target, price, bytes] = team.ranks().totals(own);
        self.bytes_sent = bytes as usize;
        for (side, shift) in [target - source, source - target].into_iter().enumerate() {
            self.side(side)
                .for_each(|agent| simd::active().add_constant(0.5 * shift, &mut agent.potential));
        }
        let (value, epsilon) = (source + target, Some(epsilon));
        Ok(Summary { value, epsilon, transport_cost: Some(price), ..Summary::default() })
    }
}

impl Method for Decentralized {
    type Calls = Fits;
}

impl Model for Decentralized {}

impl Algorithm for Decentralized {
    type Workspace = Network;
    const MAX_ITERATIONS: u64 = 10_000;
    const POWER: Limits = Limits::SQUARE;

    fn tolerance(&self) -> f64 {
        1e-6
    }

    fn check(&self) -> Result<()> {
        self.check_options()
    }

    fn parts(network: &Network) -> Parts<'_> {
        Parts { lists: Some(network), ..Parts::default() }
    }
}

impl Fitting for Decentralized {
    fn sharing(&self) -> Sharing {
        Sharing::Measures
    }

    fn run(&self, network: &mut Network, call: &Gathering<'_, '_>) -> Result<Summary> {
        let (team, ranks, options) = (call.team, call.team.ranks(), call.options);
        network.enrol(self, call)?;
        network.acquaint(self.bits, call)?;
        let mut cooling = network.cooling(self.epsilon, ranks)?;
        let most = (0..network.protocol.len())
            .map(|agent| network.protocol.partners(agent).count())
            .max()
            .unwrap_or(1);
        let period =
            if most > self.partners { (PASSES * most).div_ceil(self.partners) as u64 } else { 1 };
        let (limit, mut rounds) = (options.iteration_limit::<Self>(), 0);
        loop {
            let epsilon = cooling.epsilon();
            network.round(true, epsilon, team);
            team.proceed()?;
            let error = ranks.total(sum(network.side(1).map(|agent| agent.error(epsilon))));
            rounds += 1;
            // The potentials cannot show an error that lies below their last bits.
            let size = network.agents().iter().map(|agent| {
                agent.share * simd::active().dot(&agent.potential, &agent.sample.weights).abs()
            });
            let noise = f64::EPSILON * (1.0 + ranks.total(sum(size)) / epsilon);
            let stop =
                team.step(rounds, limit, error).or((error <= noise).then_some(Status::Stalled));
            let error = error.max(noise);
            if !cooling.is_final() {
                // The last round that is allowed is at the last epsilon.
                let is_over = rounds + 1 >= limit || team.poll().is_some();
                if is_over || error <= cooling.stage_error.max(noise) {
                    cooling.cool(is_over);
                    continue;
                }
            } else if let Some(status) =
                (error <= options.tolerance).then_some(Status::Solved).or(stop)
            {
                return Ok(Summary {
                    status,
                    iterations: rounds,
                    marginal_error: Some(error),
                    ..network.conclude(epsilon, team)?
                });
            }
            network.side(1).for_each(|agent| agent.potential.copy_from_slice(&agent.proposal));
            let left = limit - rounds - u64::from(!cooling.is_final());
            for _ in (1..period.min(left)).take_while(|_| team.poll().is_none()) {
                network.protocol.draw(options.seed, rounds as usize);
                network.round(false, epsilon, team);
                rounds += 1;
            }
        }
    }
}

impl Lists for Network {
    fn plan(&self, measure: usize) -> Option<MatRef<'_, f64>> {
        let agent = self.agents().get(measure)?;
        Some(view(&agent.costs, agent.sample.len, agent.width()))
    }
}

impl<'a> Solution<'a> {
    /// The potential of one agent of `Decentralized`.
    pub fn potential_of(&self, measure: usize) -> Option<&'a [f64]> {
        Some(&self.workspace::<Network>()?.agents().get(measure)?.potential)
    }

    /// The bytes that the agents of `Decentralized` sent each other.
    pub fn bytes_sent(&self) -> Option<u64> {
        Some(self.workspace::<Network>()?.bytes_sent as u64)
    }
}
