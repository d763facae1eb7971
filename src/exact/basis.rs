//! The basis of the network simplex: a tree over the points and one artificial root.
//!
//! Nodes 0..n are sources and n..n+m are targets. Each holds the arc to its parent, which points
//! up from a source and down to a target. Arcs at the root carry the mass that is not yet placed.
//! Flows are integers, so degeneracy is exact: arcs without flow all point up (the tree is strongly
//! feasible), and the simplex cannot cycle.

use crate::input::Shape;
use crate::runtime::{Allocator, Buffer, Result, Sum};

/// The parent of a node that is not in the tree.
pub const DETACHED: u32 = u32::MAX;
/// The total mass is between this many units of flow and twice as many.
const UNITS: f64 = (1u128 << 120) as f64;
/// Flow this many bits below the mass around it comes from the rounding of the weights.
const ROUND_OFF_BITS: u32 = 48;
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
    /// A ring through the tree in preorder. A subtree is `size` nodes of it, ending at `last`.
    pub thread: Buffer<u32>,
    pub reverse_thread: Buffer<u32>,
    pub size: Buffer<u32>,
    pub last: Buffer<u32>,
    pub flow: Buffer<i128>,
    pub cost: Buffer<f64>,
    /// f at sources and -g at targets, so that a subtree shifts as one.
    pub potential: Buffer<f64>,
    /// After a refresh, a reduced cost within the sum of these at its ends is rounding. The test is
    /// local, so that huge costs in one place do not blur small ones in another.
    pub rounding: Buffer<f64>,
    precise: Buffer<Sum>,
    supply: Buffer<i128>,
    /// Each node's weight over the weight of both sides.
    share: Buffer<f64>,
    total: i128,
    /// The mass of `UNITS`.
    magnitude: f64,
}

impl Basis {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        let Self {
            parent,
            thread,
            reverse_thread,
            size,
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
        allocator.reserve_each([parent, thread, reverse_thread, size, last], nodes)?;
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
        // A power of two, so that weights with equal sums keep them.
        self.magnitude = f64::from_bits(mass.to_bits() & (0x7ff << 52));
        let (inverse, half) = (1.0 / self.magnitude, 0.5 / mass);
        for ((supply, share), &weight) in
            self.supply.iter_mut().zip(&mut *self.share).zip(a.iter().chain(b))
        {
            *supply = ((weight * inverse * UNITS) as i128).max((weight > 0.0).into());
            *share = weight * half;
        }
        let root = self.root();
        let (sources, targets) = self.supply[..root].split_at_mut(self.n);
        self.total = sources.iter().sum();
        let excess = self.total - targets.iter().sum::<i128>();
        *targets.iter_mut().max().expect("a measure is not empty") += excess;
    }

    /// The flow that the rounding of all the weights could add up to.
    pub fn round_off(&self) -> i128 {
        self.total >> ROUND_OFF_BITS
    }

    pub fn mass_of(&self, flow: i128) -> f64 {
        // In halves, which the processor converts itself.
        let (high, low) = ((flow >> 62) as i64, flow as i64 & ((1 << 62) - 1));
        (high as f64 * (1u64 << 62) as f64 + low as f64) / UNITS * self.magnitude
    }

    /// Takes the tree apart. Until a node is attached, its flow is the mass it has left to place.
    pub fn uproot(&mut self) {
        self.parent.fill(DETACHED);
        self.size.fill(1);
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

    fn attach(&mut self, child: usize, parent: usize, cost: f64) {
        (self.parent[child], self.cost[child]) = (parent as u32, cost);
        self.link(self.last[parent] as usize, child);
        self.last[parent] = self.last[child];
        self.size[parent] += self.size[child];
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
    fn subtree(&self, top: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(top), |&node| Some(self.thread[node] as usize))
            .take(self.size[top] as usize)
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
        self.flow[node] <= self.round_off() && self.flow[node] <= lighter() >> 30
    }

    /// The real arcs whose flow is more than rounding, with that flow. Children come before parents.
    pub fn carrying_arcs(&self) -> impl Iterator<Item = (Arc, i128)> {
        let root = self.root();
        let backwards =
            std::iter::successors(Some(root), |&node| Some(self.reverse_thread[node] as usize));
        backwards.skip(1).take(self.size[root] as usize - 1).filter_map(move |node| {
            let (parent, flow) = (self.parent[node] as usize, self.flow[node]);
            let (source, target) = (node.min(parent) as u32, node.max(parent) as u32);
            (parent != root && !self.carries_round_off(node))
                .then_some((Arc { source, target, cost: self.cost[node] }, flow))
        })
    }

    /// Copies those whose flow is more than the rounding of the total, and returns their number.
    pub fn save_arcs(&self, out: &mut [Arc]) -> usize {
        let main = self.carrying_arcs().filter(|&(_, flow)| flow > self.round_off());
        out.iter_mut().zip(main).map(|(out, (arc, _))| *out = arc).count()
    }

    /// Whether the arc from `top` to the root carries more than the rounding of the weights below it.
    fn is_short(&self, top: usize) -> bool {
        let flow = self.flow[top];
        let weight = || self.subtree(top).map(|node| self.supply[node]).sum::<i128>();
        // Each weight was also rounded to a unit.
        flow >= self.size[top].into()
            && (flow > self.round_off() || flow > weight() >> ROUND_OFF_BITS)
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
        let rounding = excused.max(self.round_off());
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
        let largest = self.lower_potentials(mean);
        if mean.abs() <= 1e6 * largest {
            return largest;
        }
        // The rounding of so large a mean has left them off centre.
        self.lower_potentials(crate::simd::active().dot(&self.share, &self.potential))
    }

    fn lower_potentials(&mut self, amount: f64) -> f64 {
        let mut largest = 0.0;
        let nodes = self.potential.iter_mut().zip(&mut *self.rounding).zip(&mut *self.precise);
        for (((potential, rounding), precise), &parent) in nodes.zip(&*self.parent) {
            *precise = precise.plus(-amount);
            *potential = if parent == DETACHED { 0.0 } else { precise.value() };
            *rounding = if parent == DETACHED {
                0.0
            } else {
                *rounding + precise.last_error() + ROUNDING * potential.abs()
            };
            largest = potential.abs().max(largest);
        }
        largest
    }

    /// The weighted mean of |f| plus that of |g|, or the size that their rounding would suit.
    pub fn mean_potential(&self) -> f64 {
        2.0 * self.mean_rounding() / ROUNDING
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
            assert!(basis.flow[node] >= i128::from(node >= N));
            let (i, target) =
                (node.min(basis.parent[node] as usize), node.max(basis.parent[node] as usize));
            assert!(
                target == root
                    || (basis.cost[node] + basis.potential[target] - basis.potential[i]).abs()
                        < 1e-9
            );
        }
    }

    #[test]
    fn every_pivot_keeps_a_strongly_feasible_tree_and_they_end_with_all_mass_placed() {
        for seed in 0..20 {
            let (mut stream, mut basis) = (Stream::new(seed, 0), Basis::default());
            basis.reserve(&mut Allocator::allocating(), Shape::of_points(N, M, 0)).unwrap();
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
            }
            let placed: f64 = basis.carrying_arcs().map(|(_, flow)| basis.mass_of(flow)).sum();
            assert!(placed == 9.0 && !basis.has_unplaced_mass(0));
        }
    }
}
