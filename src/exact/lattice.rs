//! The Manhattan distance on one grid, as a flow among neighbours (Ling and Okada).
//!
//! Every point is a source and a target, and holds a buffer of mass that covers all that could pass
//! through it. Mass then moves far by way of short arcs, of which each point has two an axis.

use super::certificate::PlanWriter;
use super::flow::{Flow, Units};
use super::network::{Network, Outcome};
use super::simplex::Simplex;
use crate::geometry::{Ground, Metric, Potentials, Problem};
use crate::input::{Inputs, Shape};
use crate::plan::SparsePlan;
use crate::runtime::{Allocator, Buffer, Phase, Result, Team};

/// The shortlist has room for the neighbours along so many.
const MAX_AXES: usize = 7;

/// The length of each axis, and the step between neighbours along it.
#[derive(Clone, Copy)]
pub struct Axes([(usize, usize); MAX_AXES]);

impl Axes {
    /// If both measures are on one grid, and the cost is the distance along it.
    pub fn of(inputs: &Inputs<'_>, problem: &mut Problem<'_>) -> Option<Self> {
        let (counts, shape) = (inputs.grids()?.map(|grid| grid.counts), problem.shape);
        let is_manhattan = problem.clouds()?.ground == Ground::new(Metric::Manhattan, 1.0);
        let is_alike = (0..shape.d).all(|axis| counts[0].get(axis) == counts[1].get(axis));
        if !(is_manhattan && is_alike && shape.grid.is_some() && shape.d <= MAX_AXES)
            || shape.is_padded
        {
            return None;
        }
        let (clouds, mut axes, mut step) = (problem.safe_clouds()?, [(1, 1); MAX_AXES], 1);
        for (axis, own) in axes[..shape.d].iter_mut().enumerate().rev() {
            *own = (counts[0].get(axis) as usize, step);
            step *= own.0;
        }
        (0..shape.n).all(|k| clouds.coordinates(k, k).all(|(x, y)| x == y)).then_some(Self(axes))
    }

    fn neighbours(self, k: usize) -> impl Iterator<Item = usize> {
        self.0.into_iter().filter(|&(len, _)| len > 1).flat_map(move |(len, step)| {
            let place = k / step % len;
            [(place > 0).then(|| k - step), (place + 1 < len).then_some(k + step)]
                .into_iter()
                .flatten()
        })
    }

    /// In a comb that spans the grid, the neighbour that is nearer to the first point.
    fn parent(self, k: usize) -> usize {
        self.0
            .into_iter()
            .rfind(|&(len, step)| !(k / step).is_multiple_of(len))
            .map_or(k, |(_, step)| k - step)
    }
}

#[derive(Default)]
pub struct Lattice {
    /// What each point has to send, less what it has to receive.
    surplus: Buffer<i128>,
    /// The flows between neighbours by source, and for each point the next of its own that is not used up.
    steps: Buffer<Flow>,
    cursors: Buffer<u32>,
    entries: Buffer<Flow>,
}

impl Lattice {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        let n = if shape.grid.is_some() { shape.n } else { 0 };
        allocator.reserve(&mut self.surplus, n)?;
        allocator.reserve(&mut self.steps, n)?;
        allocator.reserve(&mut self.cursors, n)?;
        allocator.reserve(&mut self.entries, 3 * n)
    }

    pub fn solve(
        &mut self,
        axes: Axes,
        (problem, potentials, plan): (&Problem<'_>, &mut Potentials, &mut SparsePlan),
        network: &mut Network,
        (simplex, team): (&mut Simplex, Team<'_>),
    ) -> Result<Outcome> {
        team.enter(Phase::Start);
        let (n, clouds) = (problem.shape.n, problem.clouds().expect("it is on a grid"));
        let cost = |i, j| clouds.coordinates(i, j).map(|(x, y)| (x - y).abs()).sum::<f64>();
        let (mut units, weights) = (Units::new(problem.mass), [problem.a, problem.b]);
        // Coarser units leave room for all the buffers.
        let bits = n.ilog2() + 1;
        let [a, b] = weights
            .map(|weights| move |k: usize| (units.flow_of(weights[k]) + (1 << bits) - 1) >> bits);
        let (total, heaviest) = ((0..n).map(a).sum::<i128>(), crate::input::heaviest(problem.b));
        let excess = total - (0..n).map(b).sum::<i128>();
        let b = move |k: usize| b(k) + if k == heaviest { excess } else { 0 };
        units.total = total << bits;

        let len = self.comb(axes, |k| (a(k), b(k)), total + 1, cost);
        potentials.f.fill(0.0);
        network.plant(&mut self.entries[..len], units, &potentials.f);
        let arcs = |i| axes.neighbours(i).chain([i]).map(move |j| (j, cost(i, j)));
        let stop = network.optimise_on(arcs, (simplex, team));

        team.enter(Phase::Results);
        (0..n).for_each(|k| potentials.f[k] = network.potential(0, k));
        make_feasible(axes, potentials, cost);
        let len = self
            .follow(network.flows().filter(|step| step.source != step.target), |k| (a(k), b(k)));
        // Paths that part and meet again leave cycles, all of no cost.
        for entry in &mut self.entries[..len] {
            (entry.amount, entry.price) =
                (entry.amount << bits, cost(entry.source as usize, entry.target as usize));
        }
        network.plant(&mut self.entries[..len], units, &potentials.f);
        let mut writer = PlanWriter::new(plan, problem, units);
        for Flow { amount, source, target, .. } in network.flows() {
            let (i, j) = (source as usize, target as usize);
            if !units.is_round_off(amount, || a(i).min(b(j)) << bits) {
                writer.add([i, j], amount, cost(i, j));
            }
        }
        Ok(Outcome { stop, primal: writer.finish(), has_potentials: true })
    }

    /// Writes the plan that sends all mass along the comb, and returns its length.
    fn comb(
        &mut self,
        axes: Axes,
        weights: impl Fn(usize) -> (i128, i128),
        buffer: i128,
        cost: impl Fn(usize, usize) -> f64,
    ) -> usize {
        let mut len = self.surplus.len();
        for (k, (surplus, stays)) in self.surplus.iter_mut().zip(&mut *self.entries).enumerate() {
            let (a, b) = weights(k);
            (*surplus, *stays) = (
                a - b,
                Flow { amount: a + buffer, source: k as u32, target: k as u32, price: 0.0 },
            );
        }
        for k in (1..len).rev() {
            let (parent, surplus) = (axes.parent(k), self.surplus[k]);
            let (i, j) = if surplus > 0 { (k, parent) } else { (parent, k) };
            self.surplus[parent] += surplus;
            self.entries[i].amount -= surplus.abs();
            self.entries[len] = Flow {
                amount: surplus.abs(),
                source: i as u32,
                target: j as u32,
                price: cost(i, j),
            };
            len += usize::from(surplus != 0);
        }
        len
    }

    /// Follows each surplus along the flows between neighbours to where it is needed. Writes that plan, and returns its length.
    fn follow(
        &mut self,
        flows: impl Iterator<Item = Flow>,
        weights: impl Fn(usize) -> (i128, i128),
    ) -> usize {
        let Self { surplus, steps, cursors, entries } = self;
        let count = steps.iter_mut().zip(flows).map(|(out, step)| *out = step).count();
        steps[..count].sort_unstable_by_key(|step| step.source);
        steps[..count]
            .iter()
            .enumerate()
            .rev()
            .for_each(|(at, step)| cursors[step.source as usize] = at as u32);
        let mut len = 0;
        let mut write = |i: usize, j: usize, amount| {
            entries[len] = Flow { amount, source: i as u32, target: j as u32, price: 0.0 };
            len += usize::from(amount > 0);
        };
        for (k, surplus) in surplus.iter_mut().enumerate() {
            let (a, b) = weights(k);
            *surplus = a - b;
            write(k, k, a.min(b));
        }
        for i in 0..surplus.len() {
            while surplus[i] > 0 {
                let (mut j, mut amount) = (i, surplus[i]);
                while surplus[j] >= 0 {
                    let step = &steps[cursors[j] as usize];
                    (j, amount) = (step.target as usize, amount.min(step.amount));
                }
                let (amount, mut k) = (amount.min(-surplus[j]), i);
                while k != j {
                    let step = &mut steps[cursors[k] as usize];
                    step.amount -= amount;
                    cursors[k] += u32::from(step.amount == 0);
                    k = step.target as usize;
                }
                (surplus[i], surplus[j]) = (surplus[i] - amount, surplus[j] + amount);
                write(i, j, amount);
            }
        }
        len
    }
}

/// Lowers f until no neighbours differ by more than their distance, and sets g to its negative. It
/// rounds down, since errors add up along a path.
fn make_feasible(
    axes: Axes,
    Potentials { f, g, .. }: &mut Potentials,
    cost: impl Fn(usize, usize) -> f64,
) {
    for i in (0..f.len()).chain((0..f.len()).rev()) {
        f[i] = axes.neighbours(i).fold(f[i], |least, j| least.min((f[j] + cost(i, j)).next_down()));
    }
    g.iter_mut().zip(&**f).for_each(|(g, f)| *g = -f);
}
