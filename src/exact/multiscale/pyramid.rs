//! The two clouds of a problem at every scale, with exact weights.

use crate::exact::flow::Units;
use crate::exact::tuning::{
    COARSEST, FEW_COLUMNS, LEAST_PAIRS, MANY_PAIRS, MAX_COLUMNS, MAX_DIMENSION,
};
use crate::geometry::{BRANCHING, Cells, Clouds, Ground, Hierarchy, MAX_LEVELS, Problem};
use crate::input::Shape;
use crate::runtime::{Allocator, Buffer, Result, Team};
use std::ops::Range;

/// The level of the caller's points that have weight, and the one on which equal points are merged.
pub const POINTS: usize = 0;
pub const FINEST: usize = 1;

/// Its sources are the caller's side with more distinct points.
#[derive(Default)]
pub struct Pyramid {
    hierarchies: [Hierarchy; 2],
    /// The flow of the ordered points before each, and of all.
    running: [Buffer<i128>; 2],
    levels: [[Cells; 2]; MAX_LEVELS],
    /// The level with one cell a side.
    pub top: usize,
    /// The caller's number for each side.
    pub sides: [usize; 2],
    pub units: Units,
    /// The flow that moves.
    pub moved: i128,
    pub is_partial: bool,
    pub ground: Ground,
    pub d: usize,
    /// No cost is larger.
    pub bound: f64,
}

/// The most columns that a problem of this size may have, if it is large enough at all.
pub fn most_columns(shape: Shape) -> Option<usize> {
    let pairs = match shape {
        Shape { d: 0, .. } | Shape { is_priced: true, .. } => 0,
        // It is the only route on ranks.
        Shape { distributed: Some(_), .. } => usize::MAX,
        _ => shape.unpadded().entries(),
    };
    (pairs >= LEAST_PAIRS).then_some(if pairs >= MANY_PAIRS { MAX_COLUMNS } else { FEW_COLUMNS })
}

impl Pyramid {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        counts: [usize; 2],
        d: usize,
    ) -> Result<()> {
        for (side, len) in counts.into_iter().enumerate() {
            self.hierarchies[side].reserve(allocator, len, d)?;
            allocator.reserve(&mut self.running[side], len + 1)?;
        }
        Ok(())
    }

    /// Tells whether the problem suits a solve from coarse to fine.
    pub fn build(&mut self, problem: &Problem<'_>, team: Team<'_>) -> Result<bool> {
        let suits = |clouds: &&Clouds| {
            most_columns(problem.shape) >= Some(clouds.d) && clouds.ground.is_radial()
        };
        let Some((clouds, bound)) = problem
            .clouds()
            .filter(suits)
            .and_then(|clouds| Some((clouds, clouds.radial_bound()?)))
        else {
            return Ok(false);
        };
        (self.ground, self.d, self.bound) = (clouds.ground, clouds.d, bound);
        let weights = [0, 1].map(|side| &[problem.a, problem.b][side][..clouds.counts()[side]]);
        let [first, second] = team.both(self.hierarchies.each_mut(), |team, side, hierarchy| {
            let points = hierarchy.build((clouds, side), weights[side], team)?;
            Ok([points, hierarchy.coarsen(points, usize::MAX)])
        })?;
        [self.levels[POINTS], self.levels[FINEST]] = [0, 1].map(|k| [first[k], second[k]]);
        self.sides = if first[1].len >= second[1].len { [0, 1] } else { [1, 0] };
        self.coarsen(team)?;
        self.weigh(weights, problem);
        team.ranks().agreed()?;
        // Only this route merges equal points.
        let is_repeated = BRANCHING * first[1].len * second[1].len <= first[0].len * second[0].len;
        Ok(self.d <= FEW_COLUMNS
            || is_repeated
            || team.ranks().exist()
            || self.dimension() <= MAX_DIMENSION)
    }

    /// A side that is much the shorter waits for the other.
    fn coarsen(&mut self, team: Team<'_>) -> Result<()> {
        self.top = FINEST;
        while self.top == FINEST || self.level(self.top).len(0) > 1 {
            let (fine, len) = (self.levels[self.top], self.level(self.top).len(0));
            let count = if len > COARSEST { len.div_ceil(BRANCHING) } else { 1 };
            self.top += 1;
            self.levels[self.top] = team.both(self.hierarchies.each_mut(), |_, side, own| {
                Ok(own.coarsen(fine[side], count))
            })?;
        }
        Ok(())
    }

    fn weigh(&mut self, weights: [&[f64]; 2], problem: &Problem<'_>) {
        self.units = Units::new(problem.mass);
        let totals = [0, 1].map(|side| {
            let (running, count) = (&mut self.running[side], self.levels[POINTS][side].len);
            running[0] = 0;
            for k in 0..count {
                running[k + 1] =
                    running[k] + self.units.flow_of(weights[side][self.hierarchies[side].index(k)]);
            }
            running[count]
        });
        self.is_partial = problem.shape.is_padded;
        let left = problem.b.get(weights[1].len()).map_or(0, |&left| self.units.flow_of(left));
        (self.moved, self.units.total) = (totals[0] - left, totals[0]);
        if self.is_partial {
            self.moved = self.moved.min(totals[1]);
            return;
        }
        // The heaviest target takes what the rounding of the weights has left between the totals.
        let running = &mut self.running[1][..=self.levels[POINTS][1].len];
        let heaviest = (1..running.len()).max_by_key(|&k| running[k] - running[k - 1]).unwrap_or(0);
        running[heaviest..].iter_mut().for_each(|flow| *flow += totals[0] - totals[1]);
    }

    /// Of the surface that the sources lie near, from how fast their cells shrink.
    fn dimension(&self) -> f64 {
        let variance = |level: usize| self.levels[level.min(self.top)][self.sides[0]].variance;
        2.0 * (BRANCHING as f64).ln() / (variance(FINEST + 3) / variance(FINEST + 2)).ln().max(0.0)
    }

    pub fn level(&self, index: usize) -> Level<'_> {
        let sides = self.sides.map(|side| Side {
            hierarchy: &self.hierarchies[side],
            running: &self.running[side],
            cells: self.levels[index][side],
        });
        Level { pyramid: self, index, sides }
    }
}

#[derive(Clone, Copy)]
pub struct Side<'a> {
    hierarchy: &'a Hierarchy,
    running: &'a [i128],
    pub cells: Cells,
}

impl<'a> Side<'a> {
    #[inline]
    pub fn centre(&self, k: usize) -> &'a [f64] {
        self.hierarchy.centre(self.cells, k)
    }

    /// The first point of a cell, or the number of points after the last.
    #[inline]
    pub fn start(&self, k: usize) -> usize {
        self.hierarchy.start(self.cells, k)
    }

    #[inline]
    pub fn supply(&self, k: usize) -> i128 {
        self.running[self.start(k + 1)] - self.running[self.start(k)]
    }

    pub fn total(&self) -> i128 {
        self.running[self.start(self.cells.len)]
    }

    /// The caller's indices of the points of a cell.
    #[inline]
    pub fn members(&self, k: usize) -> impl Iterator<Item = usize> + use<'a> {
        let hierarchy = self.hierarchy;
        (self.start(k)..self.start(k + 1)).map(|point| hierarchy.index(point))
    }

    /// One of them.
    #[inline]
    pub fn member(&self, k: usize) -> usize {
        self.hierarchy.index(self.start(k))
    }

    /// For each cell, the cells of a finer copy that lie in it.
    pub fn children(self, fine: Self) -> impl Iterator<Item = Range<usize>> {
        let mut end = 0;
        (0..self.cells.len).map(move |k| {
            let first = end;
            while fine.start(end) < self.start(k + 1) {
                end += 1;
            }
            first..end
        })
    }
}

#[derive(Clone, Copy)]
pub struct Level<'a> {
    pub pyramid: &'a Pyramid,
    pub index: usize,
    pub sides: [Side<'a>; 2],
}

impl Level<'_> {
    pub fn len(&self, side: usize) -> usize {
        self.sides[side].cells.len
    }

    pub fn nodes(&self) -> usize {
        self.len(0) + self.len(1)
    }

    #[inline]
    pub fn cost(&self, i: usize, j: usize) -> f64 {
        self.pyramid.ground.between(self.sides[0].centre(i), self.sides[1].centre(j))
    }

    /// The flow that a side's padding takes or gives: what the other side leaves behind.
    pub fn padding(&self, side: usize) -> i128 {
        self.sides[1 - side].total() - self.pyramid.moved
    }
}
