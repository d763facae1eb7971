//! Sources that may move at once. If no edge joins two of them, the objective is linear in their moves.

use crate::geometry::Structure;
use crate::input::SparseRows;
use crate::runtime::{Allocator, Buffer, Result, Stream};

#[derive(Default)]
pub struct Movers {
    pub sources: Buffer<bool>,
    /// Those that some of them hold.
    pub targets: Buffer<bool>,
    order: Buffer<u32>,
}

impl Movers {
    pub fn reserve(&mut self, allocator: &mut Allocator, [n, m]: [usize; 2]) -> Result<()> {
        allocator.reserve(&mut self.sources, n)?;
        allocator.reserve(&mut self.order, n)?;
        allocator.reserve(&mut self.targets, m)
    }

    pub fn take_all(&mut self) {
        self.sources.fill(true);
        self.targets.fill(true);
    }

    /// Takes a maximal independent set, in a random order.
    pub fn draw(&mut self, structure: &Structure, plan: &SparseRows, mut stream: Stream) {
        for i in 0..self.order.len() {
            self.order[i] = i as u32;
            self.order.swap(i, stream.below(i + 1));
        }
        self.sources.fill(false);
        self.targets.fill(false);
        for i in self.order.iter().map(|&i| i as usize) {
            if !structure.sparse.iter().flat_map(|rows| rows.row(i)).any(|(k, _)| self.sources[k]) {
                self.sources[i] = true;
                plan.row(i).for_each(|(j, _)| self.targets[j] = true);
            }
        }
    }
}
