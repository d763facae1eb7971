//! The communities of one graph, by semi-relaxed Gromov-Wasserstein onto isolated nodes
//! (Vincent-Cuaz et al.; Chowdhury and Needham).
//!
//! With each edge divided by the weights of its ends, that objective is a constant less the modularity.

mod moves;
mod network;
mod progression;
mod spectral;
mod sweeps;

use crate::numeric::{KMeans, Subspace};
use crate::runtime::{Allocator, Buffer, Error, Limits, Result, Status, Stream};
use crate::solver::{Algorithm, Fits, Fitting, Gathering, Method, Model, Parts, Summary};
use moves::Mover;
use network::Network;
use progression::Progression;
use sweeps::Sweeper;

/// The spectral starts add these shares of the mean degree to each degree, in turn.
const REGULARISERS: [f64; 2] = [1.0, 0.1];
const USUAL_CLUSTERS: usize = 32;
/// A bound that is more than this many times the usual count is reached by doublings. The finer labels
/// of each must raise the evidence by this share of what it gains where the new clusters are as sharp
/// as the old: it then grows as the logarithm of their number.
const GENEROUS: f64 = 1.5;
const DECISIVE: f64 = 0.5;

/// The matrix by which `Partition` judges whether nodes belong together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum PartitionMatrix {
    /// Both of the others. The likelier partition is kept.
    #[default]
    Auto,
    /// The edges.
    Adjacency,
    /// The heat kernel of the normalised Laplacian, which is applied and never formed.
    HeatKernel,
}

/// Labels the nodes of one graph, whose structure is an adjacency matrix. Points stand for the
/// graph of their 10 nearest neighbours. The value is minus the modularity.
#[derive(Clone, Debug, PartialEq)]
pub struct Partition {
    pub(crate) clusters: usize,
    pub(crate) representation: PartitionMatrix,
    pub(crate) heat_time: f64,
    pub(crate) balanced: bool,
}

impl Default for Partition {
    fn default() -> Self {
        Self { clusters: 0, representation: PartitionMatrix::Auto, heat_time: 3.0, balanced: false }
    }
}

impl Partition {
    pub(crate) const CLUSTERS: Limits = Limits { min: 0.0, max: 2000.0 };
    pub(crate) const HEAT_TIME: Limits = Limits { min: 0.01, max: 100.0 };

    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The most clusters. The default, 0, takes the root of the number of nodes, up to 32.
    #[must_use]
    pub fn clusters(self, clusters: usize) -> Self {
        Self { clusters, ..self }
    }

    /// The default tries both.
    #[must_use]
    pub fn representation(self, representation: PartitionMatrix) -> Self {
        Self { representation, ..self }
    }

    /// The t of the heat kernel. The default is 3.
    #[must_use]
    pub fn heat_time(self, heat_time: f64) -> Self {
        Self { heat_time, ..self }
    }

    /// Plain Gromov-Wasserstein, in which every cluster gets the same weight. Off by default.
    #[must_use]
    pub fn balanced(self, balanced: bool) -> Self {
        Self { balanced, ..self }
    }
}

#[derive(Default)]
pub struct Space {
    network: Network,
    subspace: Subspace,
    kmeans: KMeans,
    mover: Mover,
    sweeper: Sweeper,
    start: Buffer<usize>,
    /// The best so far, and those that are being tried.
    labels: [Buffer<usize>; 2],
    histories: [Vec<f64>; 2],
    /// What fewer clusters gave, while more are tried.
    coarser: Buffer<usize>,
    coarser_history: Vec<f64>,
    weights: Buffer<f64>,
    numbers: Buffer<usize>,
}

impl Method for Partition {
    type Calls = Fits;
}

impl Model for Partition {}

impl Algorithm for Partition {
    type Workspace = Space;
    const POWER: Limits = Limits::SQUARE;
    const MAX_ITERATIONS: u64 = 1000;

    fn tolerance(&self) -> f64 {
        1e-5
    }

    fn check(&self) -> Result<()> {
        Self::CLUSTERS.check("clusters", self.clusters as f64)?;
        Self::HEAT_TIME.check("heat_time", self.heat_time)
    }

    fn parts(space: &Space) -> Parts<'_> {
        Parts {
            labels: Some(&space.labels[0]),
            target_weights: Some(&space.weights),
            loss_history: Some(&*space.histories[0]).filter(|history| !history.is_empty()),
            ..Parts::default()
        }
    }
}

impl Fitting for Partition {
    fn run(&self, space: &mut Space, call: &Gathering<'_, '_>) -> Result<Summary> {
        if call.measures.len > 1 {
            return Err(Error::Input(text!(
                "there are {} measures, but a partition takes one",
                call.measures.len
            )));
        }
        space.network.load(&(call.measures.get)(0)?, self.balanced, call.team)?;
        let len = space.network.len();
        let usual = ((len as f64).sqrt().ceil() as usize).min(USUAL_CLUSTERS);
        let bound = match self.clusters {
            0 => usual,
            count if count > len && self.balanced => {
                return Err(Error::Option(text!(
                    "option clusters is {count}, but there are only {len} nodes"
                )));
            }
            count => count.min(len),
        };
        let toward = |count: usize| {
            if self.balanced || bound as f64 <= GENEROUS * count as f64 { bound } else { count }
        };
        let mut count = toward(usual);
        let mut kept = self.search(space, count, call)?;
        let mut iterations = kept.steps;
        while count < bound && call.team.poll().is_none() {
            space.coarser.assign(&space.labels[0])?;
            std::mem::swap(&mut space.coarser_history, &mut space.histories[0]);
            count = toward(2 * count);
            let finer = call.team.salvage(self.search(space, count, call))?;
            iterations += finer.map_or(0, |finer| finer.steps);
            if let Some(finer) = finer.filter(|finer| finer.outdoes(&kept)) {
                kept = finer;
            } else {
                std::mem::swap(&mut space.coarser, &mut space.labels[0]);
                std::mem::swap(&mut space.coarser_history, &mut space.histories[0]);
                break;
            }
        }
        let (value, status) = (-space.conclude(!self.balanced)?, kept.status);
        Ok(Summary {
            value,
            iterations,
            status: call.team.poll().unwrap_or(status),
            ..Summary::default()
        })
    }
}

/// How well the labels of a search explain the graph.
#[derive(Clone, Copy)]
struct Found {
    evidence: f64,
    clusters: usize,
    steps: u64,
    status: Status,
}

impl Found {
    fn outdoes(&self, coarser: &Self) -> bool {
        let [own, other] = [self, coarser].map(|found| (found.clusters.max(2) as f64).ln());
        let wanted = DECISIVE * (own / other - 1.0).max(0.0);
        self.evidence > coarser.evidence + wanted * coarser.evidence.abs()
    }
}

impl Partition {
    fn search(&self, space: &mut Space, count: usize, call: &Gathering<'_, '_>) -> Result<Found> {
        let (len, allocator, [best, tried]) =
            (space.network.len(), &mut Allocator::allocating(), &mut space.labels);
        allocator.reserve_each([&mut space.start, best, tried], len)?;
        allocator.reserve(&mut space.weights, count)?;
        allocator.reserve(&mut space.numbers, count)?;
        space.subspace.reserve(allocator, len, count)?;
        space.kmeans.reserve(allocator, len, count, count)?;
        space.mover.reserve(allocator, count)?;
        let (mut best, mut steps) = (None, 0);
        call.team.salvage(self.descend(space, call, &mut best, &mut steps))?;
        let (_, status) = best.ok_or(Error::ABANDONED)?;
        let (network, labels) = (&space.network, &space.labels[0]);
        let verdict = network.judge(labels, &mut space.weights);
        let evidence = network.evidence(verdict, labels, &mut space.weights);
        let clusters = space.weights.iter().filter(|&&size| size > 0.0).count();
        Ok(Found { evidence, clusters, steps, status })
    }

    /// Descends from each start on each matrix, and keeps the likeliest labels. `best` gets their
    /// likelihood and how their descent ended.
    fn descend(
        &self,
        space: &mut Space,
        call: &Gathering<'_, '_>,
        best: &mut Option<(f64, Status)>,
        steps: &mut u64,
    ) -> Result<()> {
        let Space {
            network,
            subspace,
            kmeans,
            mover,
            sweeper,
            start,
            labels,
            histories,
            weights,
            ..
        } = space;
        let team = call.team;
        for round in 0..REGULARISERS.len() * (1 + call.options.restart_count::<Self>()) {
            let regulariser = REGULARISERS[round % REGULARISERS.len()];
            spectral::label(
                network,
                (subspace, kmeans),
                regulariser,
                &mut Stream::new(call.options.seed, round),
                team,
                start,
            )?;
            for matrix in [PartitionMatrix::Adjacency, PartitionMatrix::HeatKernel] {
                if ![matrix, PartitionMatrix::Auto].contains(&self.representation) {
                    continue;
                }
                let (tried, history) = (&mut labels[1], &mut histories[1]);
                tried.copy_from_slice(start);
                history.clear();
                let (tolerance, limit) =
                    (call.options.tolerance, call.options.iteration_limit::<Self>());
                let course = &mut Progression {
                    team,
                    tolerance,
                    limit,
                    steps: *steps,
                    history,
                    status: Status::Solved,
                };
                let time = (matrix == PartitionMatrix::HeatKernel).then_some(self.heat_time);
                loop {
                    if time.is_some() || self.balanced {
                        sweeper.run((network, subspace), (time, self.balanced), tried, course)?;
                    } else {
                        mover.descend(network, tried, course)?;
                    }
                    if self.balanced
                        || course.status != Status::Solved
                        || team.poll().is_some()
                        || !mover.merge(network, tried, team)
                    {
                        break;
                    }
                }
                let own = (network.judge(tried, weights).likelihood(), course.status);
                *steps = course.steps;
                if best.is_none_or(|best| own.0 > best.0) {
                    *best = Some(own);
                    labels.swap(0, 1);
                    histories.swap(0, 1);
                }
            }
            if team.poll().is_some() {
                break;
            }
        }
        Ok(())
    }
}

impl Space {
    /// Numbers the clusters as they first appear. Nodes without edges may get a spare one, or else the lightest.
    /// Returns their modularity.
    fn conclude(&mut self, moves_isolated: bool) -> Result<f64> {
        let (labels, network) = (&mut self.labels[0], &self.network);
        self.weights.fill(0.0);
        labels
            .iter()
            .zip(&*network.degrees)
            .for_each(|(&label, degree)| self.weights[label] += degree);
        let spare = crate::numeric::least_at(&self.weights);
        self.numbers.fill(usize::MAX);
        let mut used = 0;
        for (label, &degree) in labels.iter_mut().zip(&*network.degrees) {
            let number =
                &mut self.numbers[if degree == 0.0 && moves_isolated { spare } else { *label }];
            if *number == usize::MAX {
                (*number, used) = (used, used + 1);
            }
            *label = *number;
        }
        Allocator::allocating().reserve(&mut self.weights, used)?;
        Ok(network.judge(labels, &mut self.weights).modularity())
    }
}
