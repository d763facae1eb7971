//! A feasible plan and a guess of g on one level, and their way down to a finer one.

use super::pyramid::{Level, Side};
use crate::exact::flow::Flow;
use crate::geometry::Ground;
use crate::runtime::{Allocator, Buffer, Result, sum};

#[derive(Default)]
pub struct Iterate {
    pub level: usize,
    /// The first `len` are the plan, which has no entries for mass that stays behind.
    pub slots: Buffer<Flow>,
    pub len: usize,
    pub g: Buffer<f64>,
    /// Of a partial problem, the potentials of the padding. Each side's own may not pass the negative
    /// of the other side's. They are -inf where nothing stays behind.
    pub padding: [f64; 2],
}

/// Where a coarse cell's next flow goes: to which child, of those up to the last, and how much fits there.
#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Cursor {
    room: i128,
    child: u32,
    last: u32,
}

impl Cursor {
    /// The last child takes whatever is left, so that a plan may be off by rounding.
    #[inline]
    fn enter(child: usize, last: usize, fine: &Side<'_>) -> Self {
        let room = if child == last { i128::MAX } else { fine.supply(child) };
        Self { room, child: child as u32, last: last as u32 }
    }

    #[inline]
    fn take(&mut self, amount: i128, fine: &Side<'_>) -> u32 {
        let child = self.child;
        self.room -= amount;
        if self.room == 0 {
            *self = Self::enter(child as usize + 1, self.last as usize, fine);
        }
        child
    }
}

/// The scratch of a refinement.
#[derive(Default)]
pub struct Refiner {
    cursors: [Buffer<Cursor>; 2],
    /// For each coarse target, the mean of its sources, and the share of its weight that they fill.
    origins: Buffer<f64>,
}

impl Iterate {
    /// Patches leave a few more entries than a tree has, and need room for one more a source.
    pub fn capacity(nodes: usize) -> usize {
        3 * nodes
    }

    pub fn reserve(&mut self, allocator: &mut Allocator, n: usize, m: usize) -> Result<()> {
        allocator.reserve(&mut self.slots, Self::capacity(n + m))?;
        allocator.reserve(&mut self.g, m)
    }

    /// On the level that has one cell a side.
    pub fn begin(&mut self, top: Level<'_>) {
        self.slots[0] = Flow { amount: top.pyramid.moved, ..Flow::default() };
        (self.level, self.len, self.g[0]) = (top.index, 1, 0.0);
        self.padding =
            [0, 1].map(|side| if top.padding(side) > 0 { 0.0 } else { f64::NEG_INFINITY });
    }

    pub fn plan(&self) -> &[Flow] {
        &self.slots[..self.len]
    }

    pub fn value(&self, level: Level<'_>) -> f64 {
        self.value_at(level, level.pyramid.ground)
    }

    pub fn value_at(
        &self,
        Level { pyramid, sides: [sources, targets], .. }: Level<'_>,
        ground: Ground,
    ) -> f64 {
        sum(self.plan().iter().map(|entry| {
            let (x, y) =
                (sources.centre(entry.source as usize), targets.centre(entry.target as usize));
            pyramid.units.mass_of(entry.amount) * ground.between(x, y)
        }))
    }
}

impl Refiner {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        [n, m]: [usize; 2],
        d: usize,
    ) -> Result<()> {
        allocator.reserve(&mut self.cursors[0], n)?;
        allocator.reserve(&mut self.cursors[1], m)?;
        allocator.reserve(&mut self.origins, m.saturating_mul(d + 1))
    }

    pub fn refine(&mut self, from: &Iterate, fine: Level<'_>, out: &mut Iterate) {
        (out.level, out.len, out.padding) = (fine.index, 0, from.padding);
        self.split(from, fine, |entry| {
            out.slots[out.len] = entry;
            out.len += 1;
        });
        self.extrapolate(from, fine, &mut out.g);
    }

    /// Deals each entry out among the children of its ends, in their order. The pieces keep the entries' order.
    pub fn split(&mut self, from: &Iterate, fine: Level<'_>, mut visit: impl FnMut(Flow)) {
        let coarse = fine.pyramid.level(from.level);
        for (side, cursors) in self.cursors.iter_mut().enumerate() {
            for (cursor, children) in
                cursors.iter_mut().zip(coarse.sides[side].children(fine.sides[side]))
            {
                *cursor = Cursor::enter(children.start, children.end - 1, &fine.sides[side]);
            }
        }
        let [sources, targets] = &mut self.cursors;
        for entry in from.plan() {
            let (source, target) =
                (&mut sources[entry.source as usize], &mut targets[entry.target as usize]);
            let mut left = entry.amount;
            while left > 0 {
                let amount = left.min(source.room).min(target.room);
                let (source, target) =
                    (source.take(amount, &fine.sides[0]), target.take(amount, &fine.sides[1]));
                visit(Flow { amount, source, target, price: 0.0 });
                left -= amount;
            }
        }
    }

    /// Gives each child the g that keeps it as good for its parent's sources as its parent was.
    fn extrapolate(&mut self, from: &Iterate, fine: Level<'_>, g: &mut [f64]) {
        let (pyramid, d) = (fine.pyramid, fine.pyramid.d);
        let [sources, targets] = pyramid.level(from.level).sides;
        let origins = &mut self.origins[..targets.cells.len * (d + 1)];
        origins.fill(0.0);
        for entry in from.plan() {
            let (origin, mass) = (
                &mut origins[entry.target as usize * (d + 1)..][..=d],
                pyramid.units.mass_of(entry.amount),
            );
            origin[d] += mass;
            let share = if origin[d] > 0.0 { mass / origin[d] } else { 0.0 };
            origin.iter_mut().zip(sources.centre(entry.source as usize)).enumerate().for_each(
                |(axis, (mean, x))| *mean += share * pyramid.ground.period.centred(axis, x - *mean),
            );
        }
        for (k, (origin, children)) in
            origins.chunks(d + 1).zip(targets.children(fine.sides[1])).enumerate()
        {
            let share = (origin[d] / pyramid.units.mass_of(targets.supply(k))).min(1.0);
            let cost = |target| pyramid.ground.between(&origin[..d], target);
            let before = cost(targets.centre(k));
            for j in children {
                g[j] = (from.g[k] + share * (cost(fine.sides[1].centre(j)) - before))
                    .min(-from.padding[0]);
            }
        }
    }
}
