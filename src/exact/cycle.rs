//! The cycle that an arc closes with the tree.

use crate::runtime::{Allocator, Buffer, Result};

#[derive(Default)]
pub struct Cycle {
    /// The nodes that the last search passed hold `stamp`.
    marks: Buffer<u32>,
    stamp: u32,
    paths: [Buffer<u32>; 2],
    lens: [usize; 2],
}

impl Cycle {
    pub fn reserve(&mut self, allocator: &mut Allocator, nodes: usize) -> Result<()> {
        let [first, second] = &mut self.paths;
        allocator.reserve_each([&mut self.marks, first, second], nodes)
    }

    /// Climbs from both ends in turn, so that the two chains of loads overlap, until one meets the other's trail.
    #[inline]
    pub fn trace(&mut self, parent: &[u32], ends: [usize; 2]) {
        if self.stamp == u32::MAX {
            self.forget();
        }
        self.stamp += 1;
        let (marks, stamp, mut nodes, mut lens) = (&mut *self.marks, self.stamp, ends, [0; 2]);
        let paths = self.paths.each_mut().map(|path| &mut **path);
        loop {
            for side in 0..2 {
                let node = nodes[side];
                // A side that has passed the root waits.
                let Some(mark) = marks.get_mut(node) else { continue };
                if std::mem::replace(mark, stamp) == stamp {
                    let trail = &paths[1 - side][..lens[1 - side]];
                    let join = trail.iter().rposition(|&passed| passed as usize == node);
                    lens[1 - side] = join.expect("the other side marked it");
                    self.lens = lens;
                    return;
                }
                paths[side][lens[side]] = node as u32;
                (nodes[side], lens[side]) = (parent[node] as usize, lens[side] + 1);
            }
        }
    }

    /// From each end upward, the nodes whose arcs are on the cycle. Sources and targets alternate.
    #[inline]
    pub fn paths(&self) -> [&[u32]; 2] {
        [0, 1].map(|side| &self.paths[side][..self.lens[side]])
    }

    /// Lends three arrays with an item a node. `forget` must follow.
    pub fn scratch(&mut self) -> [&mut [u32]; 3] {
        let [first, second] = &mut self.paths;
        [&mut self.marks, first, second]
    }

    pub fn forget(&mut self) {
        self.marks.fill(0);
        self.stamp = 0;
    }
}
