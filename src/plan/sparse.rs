//! A plan as a list of its entries.

use crate::runtime::{Allocator, Buffer, Result};

#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct Entry {
    pub source: u32,
    pub target: u32,
    pub mass: f64,
}

#[derive(Default)]
pub struct SparsePlan {
    slots: Buffer<Entry>,
    len: usize,
}

impl SparsePlan {
    pub fn reserve(&mut self, allocator: &mut Allocator, capacity: usize) -> Result<()> {
        allocator.reserve(&mut self.slots, capacity)
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    #[inline]
    pub fn push(&mut self, source: usize, target: usize, mass: f64) {
        self.slots[self.len] = Entry { source: source as u32, target: target as u32, mass };
        self.len += usize::from(mass > 0.0);
    }

    pub fn assign(&mut self, entries: &[Entry]) {
        self.slots[..entries.len()].copy_from_slice(entries);
        self.len = entries.len();
    }

    pub fn retain(&mut self, is_kept: impl Fn(&Entry) -> bool) {
        for at in 0..std::mem::take(&mut self.len) {
            self.slots[self.len] = self.slots[at];
            self.len += usize::from(is_kept(&self.slots[at]));
        }
    }

    /// Every slot, for threads to fill. `close_up` then makes them the plan.
    pub fn slots(&mut self) -> &mut [Entry] {
        &mut self.slots
    }

    /// Takes these runs of slots, which rise, as the entries.
    pub fn close_up(&mut self, runs: impl Iterator<Item = std::ops::Range<usize>>) {
        self.len = 0;
        for run in runs {
            self.slots.copy_within(run.clone(), self.len);
            self.len += run.len();
        }
    }

    pub fn entries(&self) -> &[Entry] {
        &self.slots[..self.len]
    }
}
