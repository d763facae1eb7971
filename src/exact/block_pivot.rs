//! Pivots in a tree that is cut into blocks.

use super::basis::{Arc, Basis};
use super::tuning::BLOCK_SIZE;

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
        blocks.clear(4 + (BLOCK_SIZE * (root as f64).sqrt()) as usize);
        let (sizes, least) = (&mut *blocks.of_node, blocks.least as u32);
        sizes.fill(1);
        let mut node = before[root] as usize;
        while node != root {
            sizes[parent[node] as usize] += if sizes[node] < least { sizes[node] } else { 0 };
            node = before[node] as usize;
        }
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
