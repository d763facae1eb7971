//! Coarser copies of both tables. A cell has the mean features of its nodes, so a plan between cells
//! has the moments and the objective of the plan that spreads it over them.

use super::features::Columns;
use super::objective::Objective;
use super::step::Level;
use crate::geometry::{BRANCHING, Cells, Clouds, Ground, Hierarchy, MAX_LEVELS};
use crate::gromov::tuning::COARSEST;
use crate::input::Shape;
use crate::numeric::view;
use crate::runtime::{Allocator, Buffer, Result, Team};
use crate::simd;

/// The cells are cut along the given features, h, and so many axes of u.
const CUT_AXES: usize = 8;

#[derive(Default)]
pub struct Levels {
    clouds: Clouds,
    hierarchies: [Hierarchy; 2],
    /// From the finest on.
    cells: [[Cells; 2]; MAX_LEVELS],
    tables: [Buffer<f64>; 2],
    weights: [Buffer<f64>; 2],
}

impl Levels {
    /// The most cells of the finest copy.
    pub fn largest(counts: [usize; 2]) -> [usize; 2] {
        counts.map(|len| len.min(counts[0].max(counts[1]).div_ceil(2).max(COARSEST)))
    }

    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        counts: [usize; 2],
        columns: Columns,
    ) -> Result<()> {
        let d = Columns { rank: columns.rank.min(CUT_AXES), ..columns }.width();
        self.clouds.reserve(
            allocator,
            Shape::of_points(counts[0], counts[1], d),
            Ground::SQUARED,
        )?;
        for (side, len) in Self::largest(counts).into_iter().enumerate() {
            self.hierarchies[side].reserve(allocator, counts[side], d)?;
            allocator.reserve(&mut self.tables[side], len * columns.width())?;
            allocator.reserve(&mut self.weights[side], len)?;
        }
        Ok(())
    }

    /// Returns the number of copies. The last has `COARSEST` cells, or all the nodes.
    pub fn build(&mut self, objective: Objective<'_>, team: Team<'_>) -> Result<usize> {
        let (Objective { features, columns: Columns { linear, .. }, .. }, d) =
            (objective, self.clouds.d);
        for (side, features) in features.iter().enumerate() {
            // As a step weighs them, where the two structures agree.
            let scale = |k: usize| match k.checked_sub(linear) {
                None => objective.linear,
                Some(0) => 2.0 * objective.quadratic,
                Some(_) => 8.0 * objective.quadratic * features.variances[k],
            };
            for i in 0..features.shares.len() {
                let point = &mut self.tables[side][..d];
                point
                    .iter_mut()
                    .zip(features.row(i))
                    .enumerate()
                    .for_each(|(k, (out, x))| *out = x * scale(k).sqrt());
                self.clouds.assign(side, i, point);
            }
        }
        let counts = self.clouds.counts();
        let lens = std::iter::successors(Some(COARSEST), |len| Some(len * BRANCHING));
        let count = lens
            .take_while(|&len| len <= Self::largest(counts).into_iter().fold(COARSEST, usize::max))
            .count();
        let copies = team.both(self.hierarchies.each_mut(), |team, side, own| {
            let mut cells = own.build((&self.clouds, side), &features[side].shares, team)?;
            Ok(std::array::from_fn::<_, MAX_LEVELS, _>(|level| {
                if level < count {
                    cells =
                        own.coarsen(cells, COARSEST * BRANCHING.pow((count - 1 - level) as u32));
                }
                cells
            }))
        })?;
        self.cells = std::array::from_fn(|level| copies.each_ref().map(|side| side[level]));
        Ok(count)
    }

    pub fn level(&mut self, objective: Objective<'_>, level: usize) -> Level<'_> {
        let (cells, width) = (self.cells[level], objective.columns.width());
        for (side, features) in objective.features.iter().enumerate() {
            let (hierarchy, cells) = (&self.hierarchies[side], cells[side]);
            for (k, (row, weight)) in self.tables[side]
                .chunks_mut(width)
                .zip(&mut *self.weights[side])
                .take(cells.len)
                .enumerate()
            {
                let nodes = (hierarchy.start(cells, k)..hierarchy.start(cells, k + 1))
                    .map(|at| hierarchy.index(at));
                *weight = nodes.clone().map(|i| features.shares[i]).sum();
                row.fill(0.0);
                nodes.for_each(|i| {
                    simd::active().add_scaled(features.shares[i] / *weight, features.row(i), row)
                });
            }
        }
        Level {
            tables: [0, 1].map(|side| view(&self.tables[side], cells[side].len, width)),
            weights: [0, 1].map(|side| &self.weights[side][..cells[side].len]),
            mass: 1.0,
            entropy: None,
        }
    }
}
