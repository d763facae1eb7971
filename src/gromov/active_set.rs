//! The plans that conditional gradient has mixed, and the best mixture of them (simplicial
//! decomposition, after von Hohenbalken).
//!
//! Plain steps zigzag without end about an optimum inside a face. Weighing the same vertices anew
//! needs only their products with each other.

use crate::numeric::exchange_weights;
use crate::plan::Entry;
use crate::runtime::{Allocator, Buffer, Result};

/// The first corner is a dense plan, which the caller holds. The others are vertices.
const CORNERS: usize = 32;
const EXCHANGES: usize = 64;

type Line = [f64; CORNERS];

#[derive(Default)]
pub struct ActiveSet {
    /// A corner without weight is a free slot, unless it is the first.
    weights: Line,
    /// The objective is the quadratic form of this matrix in the weights.
    products: Buffer<Line>,
    lens: [usize; CORNERS],
    entries: Buffer<Entry>,
}

impl ActiveSet {
    pub fn reserve(&mut self, allocator: &mut Allocator, nodes: usize) -> Result<()> {
        allocator.reserve(&mut self.products, CORNERS)?;
        allocator.reserve(&mut self.entries, CORNERS * nodes)
    }

    /// Begins with the dense plan alone.
    pub fn begin(&mut self, objective: f64) {
        self.weights = [0.0; CORNERS];
        self.products.fill([0.0; CORNERS]);
        (self.weights[0], self.products[0][0]) = (1.0, objective);
    }

    fn vertex(&self, corner: usize) -> &[Entry] {
        &self.entries[corner * (self.entries.len() / CORNERS)..][..self.lens[corner]]
    }

    fn vertices(&self) -> impl Iterator<Item = usize> + use<> {
        let weights = self.weights;
        (1..CORNERS).filter(move |&corner| weights[corner] > 0.0)
    }

    /// A free slot. If there is none, the lightest vertex is merged into the dense plan.
    pub fn vacate(&mut self, merge: impl FnOnce(&[Entry], f64)) -> usize {
        let weights = &self.weights;
        let slot =
            (2..CORNERS).fold(1, |best, k| if weights[k] < weights[best] { k } else { best });
        if weights[slot] > 0.0 {
            let share = weights[slot] / (weights[0] + weights[slot]);
            merge(self.vertex(slot), share);
            self.weights[0] += std::mem::take(&mut self.weights[slot]);
            self.products.iter_mut().for_each(|row| row[0] += share * (row[slot] - row[0]));
            let row = self.products[slot];
            self.products[0].iter_mut().zip(row).for_each(|(x, y)| *x += share * (y - *x));
        }
        slot
    }

    /// Steps `share` of the way to a new vertex, given its products with the dense plan and with
    /// any vertex.
    pub fn add(
        &mut self,
        (slot, vertex, share): (usize, &[Entry], f64),
        with_dense: f64,
        with_vertex: impl Fn(&[Entry]) -> f64,
    ) {
        let start = slot * (self.entries.len() / CORNERS);
        self.entries[start..][..vertex.len()].copy_from_slice(vertex);
        self.lens[slot] = vertex.len();
        self.weights.iter_mut().for_each(|weight| *weight *= 1.0 - share);
        self.weights[slot] = share;
        for k in std::iter::once(0).chain(self.vertices()) {
            let product = if k == 0 { with_dense } else { with_vertex(self.vertex(k)) };
            (self.products[slot][k], self.products[k][slot]) = (product, product);
        }
    }

    /// Moves weight between pairs of corners while that gains more than `least_gain`.
    pub fn reweigh(&mut self, least_gain: f64) {
        let (mut corners, mut count, mut derivatives) = ([0; CORNERS], 1, [0.0; CORNERS]);
        for corner in self.vertices() {
            corners[count] = corner;
            count += 1;
        }
        let (corners, products) = (corners[..count].iter().copied(), &self.products);
        exchange_weights(
            corners,
            |k| &products[k],
            [&mut self.weights, &mut derivatives],
            (least_gain, EXCHANGES),
        );
    }

    pub fn write_mixture(&self, dense: &[f64], m: usize, plan: &mut [f64]) {
        plan.iter_mut().zip(dense).for_each(|(out, mass)| *out = self.weights[0] * mass);
        for corner in self.vertices() {
            for entry in self.vertex(corner) {
                plan[entry.source as usize * m + entry.target as usize] +=
                    self.weights[corner] * entry.mass;
            }
        }
    }
}
