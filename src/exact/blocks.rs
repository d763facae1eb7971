//! Potentials in two parts, so that a pivot in a large tree need not visit the nodes that it shifts.
//!
//! The tree is cut into connected blocks, which form a small tree of their own. A node's potential is
//! its own part plus its block's offset. A pivot splits one block, and shifts the offsets below the cut.

use crate::runtime::{Allocator, Buffer, Result};

const NONE: u32 = u32::MAX;

/// A block's place among the others.
#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Links {
    parent: u32,
    first_child: u32,
    next: u32,
    previous: u32,
}

#[derive(Default)]
pub struct Blocks {
    pub of_node: Buffer<u32>,
    pub offsets: Buffer<f64>,
    links: Buffer<Links>,
    pub count: usize,
    /// A piece with fewer nodes does not become a block.
    pub least: usize,
}

impl Blocks {
    pub fn reserve(&mut self, allocator: &mut Allocator, nodes: usize) -> Result<()> {
        allocator.reserve(&mut self.of_node, nodes)?;
        allocator.reserve(&mut self.offsets, nodes / 2)?;
        allocator.reserve(&mut self.links, nodes / 2)
    }

    /// Leaves only the root's block.
    pub fn clear(&mut self, least: usize) {
        self.count = 0;
        self.open(0.0);
        (self.count, self.least) = (1, least);
    }

    pub fn is_full(&self) -> bool {
        self.count == self.links.len()
    }

    /// The next block, which counts only once it is `kept`.
    pub fn open(&mut self, offset: f64) -> u32 {
        self.offsets[self.count] = offset;
        self.links[self.count] =
            Links { parent: NONE, first_child: NONE, next: NONE, previous: NONE };
        self.count as u32
    }

    pub fn keep(&mut self, parent: u32) {
        self.hang(self.count as u32, parent);
        self.count += 1;
    }

    pub fn hang(&mut self, block: u32, parent: u32) {
        let links = &mut *self.links;
        let old = links[block as usize];
        if let Some(previous) = links.get_mut(old.previous as usize) {
            previous.next = old.next;
        } else if let Some(old_parent) = links.get_mut(old.parent as usize) {
            old_parent.first_child = old.next;
        }
        if let Some(next) = links.get_mut(old.next as usize) {
            next.previous = old.previous;
        }
        let next = std::mem::replace(&mut links[parent as usize].first_child, block);
        links[block as usize] = Links { parent, next, previous: NONE, ..old };
        if let Some(next) = links.get_mut(next as usize) {
            next.previous = block;
        }
    }

    /// Shifts `top` and the blocks below it, and returns their number.
    pub fn shift(&mut self, top: u32, shift: f64) -> usize {
        let (links, offsets) = (&*self.links, &mut *self.offsets);
        let (mut block, mut count) = (top, 0);
        loop {
            offsets[block as usize] += shift;
            count += 1;
            let mut next = links[block as usize].first_child;
            while next == NONE {
                if block == top {
                    return count;
                }
                Links { next, parent: block, .. } = links[block as usize];
            }
            block = next;
        }
    }
}
