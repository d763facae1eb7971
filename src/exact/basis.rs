//! The basis of the network simplex: a tree over the points and one artificial root.
//!
//! Nodes 0..n are sources and n..n+m are targets. Each holds the arc to its parent, which points
//! up from a source and down to a target. Arcs at the root carry the mass that is not yet placed.
//! Flows are integers, so degeneracy is exact: arcs without flow all point up (the tree is strongly
//! feasible), and the simplex cannot cycle.

use super::blocks::Blocks;
use super::cycle::Cycle;
use super::flow::{Flow, ROUND_OFF_BITS, Units};
use super::tuning::{BLOCKED_TREE, LARGE_TREE};
use crate::input::Shape;
use crate::runtime::{Allocator, Buffer, Result, Sum};

/// The parent of a node that is not in the tree.
pub const DETACHED: u32 = u32::MAX;
/// The relative error of a reduced cost that is computed from exact potentials.
const ROUNDING: f64 = 4.0 * f64::EPSILON;

#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct Arc {
    pub source: u32,
    /// A node number, so at least n.
    pub target: u32,
    pub cost: f64,
}

#[derive(Default)]
pub struct Basis {
    pub n: usize,
    pub parent: Buffer<u32>,
    /// A ring through the tree in preorder. A subtree is a run of it, which ends at `last`.
    pub thread: Buffer<u32>,
    pub reverse_thread: Buffer<u32>,
    pub last: Buffer<u32>,
    pub flow: Buffer<i128>,
    pub cost: Buffer<f64>,
    /// f at sources and -g at targets, so that a subtree shifts as one.
    pub potential: Buffer<f64>,
    /// After a refresh, a reduced cost within the sum of these at its ends is rounding. The test is
    /// local, so that huge costs in one place do not blur small ones in another.
    pub rounding: Buffer<f64>,
    /// In a large tree no rounding is taken to be less than a usual one. Potentials near zero would
    /// otherwise break ties one at a time, each with a refresh.
    pub least_rounding: f64,
    precise: Buffer<Sum>,
    supply: Buffer<i128>,
    /// Each node's weight over the weight of both sides.
    share: Buffer<f64>,
    pub units: Units,
    pub cycle: Cycle,
    pub blocks: Blocks,
}

impl Basis {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        let Self {
            parent,
            thread,
            reverse_thread,
            last,
            flow,
            cost,
            potential,
            precise,
            supply,
            share,
            ..
        } = self;
        let nodes = shape.n + shape.m + 1;
        allocator.reserve_each([parent, thread, reverse_thread, last], nodes)?;
        self.cycle.reserve(allocator, nodes)?;
        self.blocks.reserve(allocator, if nodes > BLOCKED_TREE { nodes } else { 0 })?;
        allocator.reserve_each([flow, supply], nodes)?;
        allocator.reserve_each([cost, potential, share, &mut self.rounding], nodes)?;
        self.n = shape.n;
        allocator.reserve(precise, nodes)
    }

    pub fn root(&self) -> usize {
        self.parent.len() - 1
    }

    /// Turns the weights into integers with equal totals.
    pub fn set_weights(&mut self, a: &[f64], b: &[f64], mass: f64) {
        let (units, half) = (Units::new(mass), 0.5 / mass);
        for ((supply, share), &weight) in
            self.supply.iter_mut().zip(&mut *self.share).zip(a.iter().chain(b))
        {
            (*supply, *share) = (units.flow_of(weight), weight * half);
        }
        let root = self.root();
        (self.units, self.share[root]) = (units, 0.0);
        let (sources, targets) = self.supply[..root].split_at_mut(self.n);
        self.units.total = sources.iter().sum();
        let excess = self.units.total - targets.iter().sum::<i128>();
        *targets.iter_mut().max().expect("a measure is not empty") += excess;
    }

    /// Takes the sums of a plan as the weights.
    pub fn set_supplies(&mut self, plan: &[Flow], units: Units) {
        self.supply.fill(0);
        for entry in plan {
            self.supply[entry.source as usize] += entry.amount;
            self.supply[self.n + entry.target as usize] += entry.amount;
        }
        self.units = units;
        self.units.total = self.supply[..self.n].iter().sum();
        let half = 0.5 / units.mass_of(self.units.total);
        for (share, &supply) in self.share.iter_mut().zip(&*self.supply) {
            *share = units.mass_of(supply) * half;
        }
    }

    /// Takes the tree apart. Until a node is attached, its flow is the mass it has left to place.
    pub fn uproot(&mut self) {
        self.parent.fill(DETACHED);
        self.last.iter_mut().zip(0..).for_each(|(last, node)| *last = node);
        self.flow.copy_from_slice(&self.supply);
    }

    #[inline]
    pub fn is_open(&self, node: usize) -> bool {
        self.parent[node] == DETACHED && self.flow[node] > 0
    }

    /// Sends all that can go along `arc`, and hangs the end that is used up under the other.
    #[inline]
    pub fn offer(&mut self, arc: Arc) {
        let (source, target) = (arc.source as usize, arc.target as usize);
        if self.is_open(source) && self.is_open(target) {
            let full = self.flow[target] <= self.flow[source];
            let (child, parent) = if full { (target, source) } else { (source, target) };
            self.flow[parent] -= self.flow[child];
            self.attach(child, parent, arc.cost);
        }
    }

    /// Hangs every remaining node that has weight under the root, at the cost `price(node)`.
    pub fn close(&mut self, price: impl Fn(usize) -> f64) {
        let root = self.root();
        for node in 0..root {
            if self.parent[node] == DETACHED && self.supply[node] > 0 {
                self.attach(node, root, price(node));
            }
        }
        self.link(self.last[root] as usize, root);
    }

    /// Once all of the child's own children are attached.
    pub fn attach(&mut self, child: usize, parent: usize, cost: f64) {
        (self.parent[child], self.cost[child]) = (parent as u32, cost);
        self.link(self.last[parent] as usize, child);
        self.last[parent] = self.last[child];
    }

    #[inline]
    pub fn link(&mut self, first: usize, second: usize) {
        (self.thread[first], self.reverse_thread[second]) = (second as u32, first as u32);
    }

    /// Gives the real arcs their costs in a dense matrix.
    pub fn reprice(&mut self, cost: &[f64]) {
        let (n, root) = (self.n, self.root());
        for (node, (out, &parent)) in self.cost.iter_mut().zip(&self.parent[..root]).enumerate() {
            let (i, target) = (node.min(parent as usize), node.max(parent as usize));
            if target < root {
                *out = cost[i * (root - n) + target - n];
            }
        }
    }

    /// The nodes of the subtree of `top`, in preorder.
    pub fn subtree(&self, top: usize) -> impl Iterator<Item = usize> {
        let end = self.last[top] as usize;
        std::iter::successors(Some(top), move |&node| {
            (node != end).then(|| self.thread[node] as usize)
        })
    }

    /// The arc between a node and its parent. The root counts as a target.
    #[inline]
    pub fn arc_above(&self, node: usize) -> Arc {
        let (own, parent) = (node as u32, self.parent[node]);
        Arc { source: own.min(parent), target: own.max(parent), cost: self.cost[node] }
    }

    /// The children of the root.
    pub fn tops(&self) -> impl Iterator<Item = usize> + Clone {
        let root = self.root();
        (0..root).filter(move |&node| self.parent[node] as usize == root)
    }

    /// Whether the flow from `node` to its parent is only the rounding of their weights.
    #[inline]
    pub fn carries_round_off(&self, node: usize) -> bool {
        let lighter = || self.supply[node].min(self.supply[self.parent[node] as usize]);
        self.units.is_round_off(self.flow[node], lighter)
    }

    /// The real arcs whose flow is more than rounding, with that flow. Children come before parents.
    pub fn carrying_arcs(&self) -> impl Iterator<Item = (Arc, i128)> {
        let root = self.root();
        let backwards =
            std::iter::successors(Some(root), |&node| Some(self.reverse_thread[node] as usize));
        backwards
            .skip(1)
            .take_while(move |&node| node != root)
            .filter(move |&node| {
                self.parent[node] as usize != root && !self.carries_round_off(node)
            })
            .map(|node| (self.arc_above(node), self.flow[node]))
    }

    /// Copies those whose flow is more than the rounding of the total, and returns their number.
    pub fn save_arcs(&self, out: &mut [Arc]) -> usize {
        let main = self.carrying_arcs().filter(|&(_, flow)| flow > self.units.round_off());
        out.iter_mut().zip(main).map(|(out, (arc, _))| *out = arc).count()
    }

    /// Whether the arc from `top` to the root carries more than the rounding of the weights below it.
    fn is_short(&self, top: usize) -> bool {
        let flow = self.flow[top];
        let weight = || self.subtree(top).map(|node| self.supply[node]).sum::<i128>();
        // Each weight was also rounded to a unit.
        flow > self.units.round_off()
            || (flow > 0
                && flow >= self.subtree(top).count() as i128
                && flow > weight() >> ROUND_OFF_BITS)
    }

    /// Whether some arc at the root carries more than `excused`, and more than rounding.
    pub fn has_unplaced_mass(&self, excused: i128) -> bool {
        self.tops().any(|top| self.flow[top] > excused && self.is_short(top))
    }

    pub fn unplaced_mass(&self) -> i128 {
        self.tops().map(|top| self.flow[top]).sum()
    }

    /// Makes unplaced mass dearer. Once all that is left is the rounding of heavy points, it is
    /// only made dearer at light ones, which hands it back.
    pub fn raise_penalty(&mut self, step: f64, excused: i128) {
        let rounding = excused.max(self.units.round_off());
        let everywhere = self.tops().any(|top| self.flow[top] > rounding);
        for top in 0..self.root() {
            if self.parent[top] as usize == self.root() && (everywhere || self.is_short(top)) {
                self.cost[top] += step;
            }
        }
    }

    /// Sets the root's arcs so that the potentials under each have a weighted mean of zero.
    pub fn centre_subtrees(&mut self) {
        self.accumulate_potentials();
        for top in 0..self.root() {
            if self.parent[top] as usize == self.root() {
                let weight: f64 = self.subtree(top).map(|node| self.share[node]).sum();
                let moment: f64 = self
                    .subtree(top)
                    .map(|node| self.share[node] * self.precise[node].value())
                    .sum();
                let mean = if weight > 0.0 { moment / weight } else { 0.0 };
                self.cost[top] -= if top < self.n { mean } else { -mean };
            }
        }
    }

    /// Sums costs down from the root in double length, and returns the weighted mean.
    fn accumulate_potentials(&mut self) -> f64 {
        let root = self.root();
        let (precise, parent, cost, thread) =
            (&mut *self.precise, &*self.parent, &*self.cost, &*self.thread);
        precise[root] = Sum::default();
        self.rounding[root] = 0.0;
        let (mut node, mut mean) = (thread[root] as usize, 0.0);
        while node != root {
            let rise = if node < self.n { cost[node] } else { -cost[node] };
            precise[node] = precise[parent[node] as usize].plus(rise);
            self.rounding[node] = self.rounding[parent[node] as usize] + precise[node].last_error();
            mean += self.share[node] * precise[node].value();
            node = thread[node] as usize;
        }
        mean
    }

    /// Recomputes the potentials, centred and each right to its last bit, and returns the largest.
    pub fn refresh_potentials(&mut self) -> f64 {
        let mean = self.accumulate_potentials();
        let centre = self.median_potential().unwrap_or(mean);
        let largest = self.lower_potentials(centre);
        if centre.abs() <= 1e6 * largest {
            return largest;
        }
        // The rounding of so large a centre has left them off it.
        let mean = crate::simd::active().dot(&self.share, &self.potential);
        self.lower_potentials(self.median_potential().unwrap_or(mean))
    }

    /// In a large tree, that of a sample by weight. Unlike the mean it leaves the many small potentials
    /// their digits beside the huge ones of a few outliers.
    fn median_potential(&self) -> Option<f64> {
        const SAMPLE: usize = 15;
        if self.root() < LARGE_TREE {
            return None;
        }
        let (mut sample, mut len, mut passed) = ([0.0; SAMPLE], 0, 0.0);
        for (share, precise) in self.share.iter().zip(&*self.precise) {
            passed += share * SAMPLE as f64;
            while len < SAMPLE && passed > len as f64 + 0.5 {
                (sample[len], len) = (precise.value(), len + 1);
            }
        }
        Some(*sample.select_nth_unstable_by(SAMPLE / 2, f64::total_cmp).1)
    }

    /// The rounding of the costs adds up along the long cycles of a large tree. On a lattice it breaks
    /// countless ties, which no pivot should be spent on.
    fn relative_rounding(&self) -> f64 {
        if self.root() < LARGE_TREE { ROUNDING } else { 4.0 * ROUNDING }
    }

    fn lower_potentials(&mut self, amount: f64) -> f64 {
        let (mut largest, relative) = (0.0, self.relative_rounding());
        let nodes = self.potential.iter_mut().zip(&mut *self.rounding).zip(&mut *self.precise);
        for (((potential, rounding), precise), &parent) in nodes.zip(&*self.parent) {
            *precise = precise.plus(-amount);
            *potential = if parent == DETACHED { 0.0 } else { precise.value() };
            *rounding = if parent == DETACHED {
                0.0
            } else {
                *rounding + precise.last_error() + relative * potential.abs()
            };
            largest = potential.abs().max(largest);
        }
        if self.root() >= LARGE_TREE {
            let mut sample: [f64; 15] =
                std::array::from_fn(|k| self.rounding[k * self.root() / 15]);
            let least =
                self.mean_rounding().min(*sample.select_nth_unstable_by(7, f64::total_cmp).1);
            self.rounding.iter_mut().for_each(|own| *own = crate::simd::greater(*own, least));
            self.least_rounding = least;
        }
        largest
    }

    /// The weighted mean of |f| plus that of |g|, or the size that their rounding would suit.
    pub fn mean_potential(&self) -> f64 {
        2.0 * self.mean_rounding() / self.relative_rounding()
    }

    pub fn mean_rounding(&self) -> f64 {
        crate::simd::active().dot(&self.share, &self.rounding)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::Stream;

    const N: usize = 7;
    const M: usize = 9;

    fn check_tree(basis: &Basis) {
        let root = basis.root();
        let preorder: Vec<usize> = basis.subtree(root).collect();
        let is_below = |node: usize, top: usize| {
            std::iter::successors(Some(node), |&k| (k != root).then(|| basis.parent[k] as usize))
                .any(|k| k == top)
        };
        assert_eq!((preorder.len(), basis.thread[preorder[root]] as usize), (root + 1, root));
        for &node in &preorder {
            let own: Vec<usize> = basis.subtree(node).collect();
            assert!((0..=root).all(|other| own.contains(&other) == is_below(other, node)));
            assert_eq!(own.last(), Some(&(basis.last[node] as usize)));
            assert_eq!(basis.reverse_thread[basis.thread[node] as usize] as usize, node);
        }
        for node in 0..root {
            let children = (0..root).filter(|&k| basis.parent[k] as usize == node);
            assert_eq!(
                basis.flow[node] + children.map(|k| basis.flow[k]).sum::<i128>(),
                basis.supply[node]
            );
            // Strongly feasible: an arc without flow points up.
            assert!(basis.flow[node] >= i128::from(node >= basis.n));
        }
    }

    fn check_potentials(basis: &Basis, reduced: impl Fn(&Arc) -> f64) {
        let arcs = (0..basis.root()).map(|node| basis.arc_above(node));
        assert!(
            arcs.filter(|arc| (arc.target as usize) < basis.root())
                .all(|arc| reduced(&arc).abs() < 1e-9)
        );
    }

    fn reserved(n: usize, m: usize) -> Basis {
        let (mut basis, allocator) = (Basis::default(), &mut Allocator::allocating());
        basis.reserve(allocator, Shape::of_points(n, m, 0)).unwrap();
        basis.blocks.reserve(allocator, n + m + 1).unwrap();
        basis
    }

    #[test]
    fn a_plan_with_cycles_becomes_a_basis_of_no_greater_cost_whose_blocks_follow_its_pivots() {
        const SIDE: u32 = 30;
        for seed in 0..20 {
            let (mut stream, mut basis) =
                (Stream::new(seed, 0), reserved(SIDE as usize, SIDE as usize));
            let pairs = (0..SIDE * SIDE).map(|at| (at / SIDE, at % SIDE));
            let arcs: Vec<Arc> = pairs
                .map(|(source, j)| Arc { source, target: SIDE + j, cost: stream.below(50) as f64 })
                .collect();
            let mut plan = Vec::new();
            for &Arc { source, target, cost: price } in &arcs {
                if target == source + SIDE || stream.below(20) == 0 {
                    plan.push(Flow {
                        amount: 1 + stream.below(3) as i128,
                        source,
                        target: target - SIDE,
                        price,
                    });
                }
            }
            let before: f64 = plan.iter().map(|entry| entry.amount as f64 * entry.price).sum();
            basis.plant(&mut plan, Units::new(1.0), &[0.0; SIDE as usize]);
            check_tree(&basis);
            let after: f64 = basis.carrying_arcs().map(|(arc, flow)| flow as f64 * arc.cost).sum();
            assert!(after < before && basis.unplaced_mass() == 0);

            basis.refresh_potentials();
            basis.cut_into_blocks();
            while let Some(arc) = arcs.iter().find(|arc| basis.reduced_costs()(arc) < -1e-9) {
                let reduced = basis.reduced_costs()(arc);
                basis.pivot_in_blocks(*arc, reduced);
                check_potentials(&basis, basis.reduced_costs());
                if basis.blocks.is_full() {
                    check_tree(&basis);
                    basis.refresh_potentials();
                    basis.cut_into_blocks();
                }
            }
        }
    }

    #[test]
    fn every_pivot_keeps_a_strongly_feasible_tree_and_they_end_with_all_mass_placed() {
        for seed in 0..20 {
            let (mut stream, mut basis) = (Stream::new(seed, 0), reserved(N, M));
            // Equal partial sums make pivots that move nothing.
            basis.set_weights(&[1.0, 2.0, 1.0, 1.0, 2.0, 1.0, 1.0], &[1.0; M], 9.0);
            basis.uproot();
            basis.close(|_| 100.0);
            basis.refresh_potentials();
            let arcs: Vec<Arc> = (0..N * M)
                .map(|at| Arc {
                    source: (at / M) as u32,
                    target: (N + at % M) as u32,
                    cost: stream.below(5) as f64,
                })
                .collect();
            let reduced = |basis: &Basis, arc: &Arc| {
                arc.cost + basis.potential[arc.target as usize]
                    - basis.potential[arc.source as usize]
            };
            while let Some(arc) = arcs.iter().find(|arc| reduced(&basis, arc) < -1e-9) {
                basis.pivot(*arc, reduced(&basis, arc));
                check_tree(&basis);
                check_potentials(&basis, |arc| reduced(&basis, arc));
            }
            let placed: f64 =
                basis.carrying_arcs().map(|(_, flow)| basis.units.mass_of(flow)).sum();
            assert!(placed == 9.0 && !basis.has_unplaced_mass(0));
        }
    }
}
