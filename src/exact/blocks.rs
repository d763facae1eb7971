//! Potentials in two parts, so that a pivot in a large tree need not visit the nodes that it shifts.
//!
//! The tree is cut into connected blocks, which form a small tree of their own. A node's potential is
//! its own part plus its block's offset. A pivot splits one block, and shifts the offsets below the cut.

use super::basis::{Arc, Basis};
use super::tuning::BLOCK_SIZE;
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
    of_node: Buffer<u32>,
    offsets: Buffer<f64>,
    links: Buffer<Links>,
    count: usize,
    /// A piece with fewer nodes does not become a block.
    least: usize,
}

impl Blocks {
    pub fn reserve(&mut self, allocator: &mut Allocator, nodes: usize) -> Result<()> {
        allocator.reserve(&mut self.of_node, nodes)?;
        allocator.reserve(&mut self.offsets, nodes / 2)?;
        allocator.reserve(&mut self.links, nodes / 2)
    }

    pub fn is_full(&self) -> bool {
        self.count == self.links.len()
    }

    /// The next block, which counts only once it is `kept`.
    fn open(&mut self, offset: f64) -> u32 {
        self.offsets[self.count] = offset;
        self.links[self.count] =
            Links { parent: NONE, first_child: NONE, next: NONE, previous: NONE };
        self.count as u32
    }

    fn keep(&mut self, parent: u32) {
        self.hang(self.count as u32, parent);
        self.count += 1;
    }

    fn hang(&mut self, block: u32, parent: u32) {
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
    fn shift(&mut self, top: u32, shift: f64) -> usize {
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

/// What a pivot in blocks did.
pub struct Pivoted {
    /// Its target is the root if it was not a real arc.
    pub left: Arc,
    /// The nodes on the cycle, and the nodes and blocks that the shift visited.
    pub cycle: usize,
    pub shifted: usize,
}

impl Basis {
    /// From fresh potentials. Until the next refresh, only `reduced_costs` can read them.
    pub fn cut_into_blocks(&mut self) {
        let (root, blocks) = (self.root(), &mut self.blocks);
        let (parent, before) = (&*self.parent, &*self.reverse_thread);
        (blocks.count, blocks.least) = (1, 4 + (BLOCK_SIZE * (root as f64).sqrt()) as usize);
        let (sizes, least) = (&mut *blocks.of_node, blocks.least as u32);
        sizes.fill(1);
        let mut node = before[root] as usize;
        while node != root {
            sizes[parent[node] as usize] += if sizes[node] < least { sizes[node] } else { 0 };
            node = before[node] as usize;
        }
        blocks.offsets[0] = 0.0;
        blocks.links[0] = Links { parent: NONE, first_child: NONE, next: NONE, previous: NONE };
        (blocks.of_node[root], node) = (0, self.thread[root] as usize);
        while node != root {
            let mut block = blocks.of_node[parent[node] as usize];
            if blocks.of_node[node] >= least {
                let above = std::mem::replace(&mut block, blocks.open(0.0));
                blocks.keep(above);
            }
            (blocks.of_node[node], node) = (block, self.thread[node] as usize);
        }
    }

    #[inline]
    pub fn reduced_costs(&self) -> impl Fn(&Arc) -> f64 {
        let (own, of_node, offsets) =
            (&*self.potential, &*self.blocks.of_node, &*self.blocks.offsets);
        let of_node = &of_node[..own.len()];
        move |arc| {
            let (source, target) = (arc.source as usize, arc.target as usize);
            (arc.cost + own[target] - own[source])
                + (offsets[of_node[target] as usize] - offsets[of_node[source] as usize])
        }
    }

    /// `pivot`, in a tree that is cut into blocks and has room for another.
    pub fn pivot_in_blocks(&mut self, arc: Arc, reduced_cost: f64) -> Pivoted {
        let (exchange, cycle) = self.send_round(arc);
        let (inner, outer, top) = (exchange.inner, exchange.outer, exchange.blocked);
        let (left, shift) = (self.arc_above(top), self.shift_of(inner, reduced_cost));
        let (mut shifted, is_block) = self.split_block(top);
        let blocks = &mut self.blocks;
        if is_block {
            // The path to the cut is about to be reversed, and so are the blocks along it.
            let (mut node, mut above) = (inner, outer);
            while above != top {
                if blocks.of_node[node] != blocks.of_node[above] {
                    blocks.hang(blocks.of_node[node], blocks.of_node[above]);
                }
                (above, node) = (node, self.parent[node] as usize);
            }
            shifted += blocks.shift(blocks.of_node[inner], shift);
        } else {
            let host = blocks.of_node[outer];
            let shift = shift + (blocks.offsets[blocks.count] - blocks.offsets[host as usize]);
            let mut node = top;
            for _ in 0..shifted {
                self.potential[node] += shift;
                (blocks.of_node[node], node) = (host, self.thread[node] as usize);
            }
        }
        self.exchange(exchange);
        Pivoted { left, cycle, shifted }
    }

    /// Moves `top` and what its block has below it to an open block. Returns the number of those
    /// nodes, and whether they stay a block: they do unless they are the whole of a small subtree.
    fn split_block(&mut self, top: usize) -> (usize, bool) {
        let (blocks, thread, last) = (&mut self.blocks, &*self.thread, &*self.last);
        let old = blocks.of_node[top];
        if old != blocks.of_node[self.parent[top] as usize] {
            return (0, true);
        }
        let (new, end) = (blocks.open(blocks.offsets[old as usize]), thread[last[top] as usize]);
        let (mut node, mut count, mut has_children) = (top, 0, false);
        while node != end as usize {
            if blocks.of_node[node] == old {
                blocks.of_node[node] = new;
            } else {
                blocks.hang(blocks.of_node[node], new);
                (node, has_children) = (last[node] as usize, true);
            }
            (node, count) = (thread[node] as usize, count + 1);
        }
        let is_block = has_children || count > blocks.least;
        if is_block {
            blocks.keep(old);
        }
        (count, is_block)
    }
}
