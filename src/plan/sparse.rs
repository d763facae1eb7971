//! A plan as a list of its entries.

use crate::runtime::{Buffer, Result, Room};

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
    pub fn fit(&mut self, room: &mut Room, capacity: usize) -> Result<()> {
        room.fit(&mut self.slots, capacity)
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    #[inline]
    pub fn push(&mut self, source: usize, target: usize, mass: f64) {
        self.slots[self.len] = Entry { source: source as u32, target: target as u32, mass };
        self.len += usize::from(mass > 0.0);
    }

    pub fn entries(&self) -> &[Entry] {
        &self.slots[..self.len]
    }
}
