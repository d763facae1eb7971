//! Feasible potentials from any guess, by c-transforms, and the lower bound that they give.

use super::iterate::Iterate;
use super::pyramid::{FINEST, Level, Pyramid};
use crate::geometry::{BoundingHierarchy, Metric};
use crate::runtime::{Allocator, Buffer, Result, Team, sum};

/// Points that one thread takes at a time.
const RUN: usize = 256;

/// The potentials of a level's cells, and of its padding, which are -inf where nothing stays behind.
#[derive(Default)]
pub struct Dual {
    pub level: usize,
    pub sides: [Buffer<f64>; 2],
    pub padding: [f64; 2],
    pub value: f64,
}

impl Dual {
    pub fn reserve(&mut self, allocator: &mut Allocator, counts: [usize; 2]) -> Result<()> {
        self.sides.iter_mut().zip(counts).try_for_each(|(side, len)| allocator.reserve(side, len))
    }

    /// Zeros, which are feasible since no cost is negative.
    pub fn clear(&mut self, level: Level<'_>) {
        (0..2).for_each(|side| self.sides[side][..level.len(side)].fill(0.0));
        self.padding =
            [0, 1].map(|side| if level.padding(side) > 0 { 0.0 } else { f64::NEG_INFINITY });
        self.value = 0.0;
    }

    /// Feasible potentials on the finest level from those of a coarse one, with no search.
    ///
    /// If two points are u and v from their centres, which are D apart, then for any t between 0 and 1 their
    /// distance to the power p is at least (1 - t)^(p - 1) (D^p - (t / 2)^(1 - p) (u^p + v^p)), by convexity.
    pub fn spread(&mut self, coarse: &Self, pyramid: &Pyramid) {
        let (cells, finest, ground) =
            (pyramid.level(coarse.level), pyramid.level(FINEST), pyramid.ground);
        let power = match ground.metric {
            Metric::Euclidean => ground.power,
            Metric::Cosine => 2.0 * ground.power,
            // Centres lie inside the sphere, where angles from chords are no metric.
            _ => return self.clear(finest),
        };
        let mut strays = 0.0;
        for (side, fine) in finest.sides.into_iter().enumerate() {
            for (cell, children) in cells.sides[side].children(fine).enumerate() {
                for k in children {
                    self.sides[side][k] =
                        ground.between(fine.centre(k), cells.sides[side].centre(cell));
                    strays += pyramid.units.mass_of(fine.supply(k)) * self.sides[side][k];
                }
            }
        }
        let t = (2.0 * (0.5 * strays / coarse.value).powf(power.recip())).clamp(1e-6, 0.5);
        let (kept, lost) = ((1.0 - t).powf(power - 1.0), (0.5 * t).powf(1.0 - power));
        for (side, own) in self.sides.iter_mut().enumerate() {
            for (children, potential) in
                cells.sides[side].children(finest.sides[side]).zip(&*coarse.sides[side])
            {
                own[children]
                    .iter_mut()
                    .for_each(|stray| *stray = kept * (potential - lost * *stray));
            }
        }
        self.padding = coarse.padding.map(|potential| kept * potential);
        self.evaluate(finest);
    }

    pub fn evaluate(&mut self, level: Level<'_>) {
        self.level = level.index;
        let mass = |flow| level.pyramid.units.mass_of(flow);
        self.value = sum((0..2).map(|side| {
            let own = self.sides[side][..level.len(side)].iter().enumerate();
            let padding =
                (level.padding(side) > 0).then(|| mass(level.padding(side)) * self.padding[side]);
            sum(own
                .map(|(k, potential)| mass(level.sides[side].supply(k)) * potential)
                .chain(padding))
        }));
    }
}

/// Boxes around the cells of one level.
#[derive(Default)]
pub struct Transforms {
    bounds: [BoundingHierarchy; 2],
    /// The level that each side's are arranged for.
    levels: [Option<usize>; 2],
}

impl Transforms {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        size: (usize, usize),
        threads: usize,
    ) -> Result<()> {
        self.bounds.iter_mut().try_for_each(|own| own.reserve(allocator, size, threads))
    }

    pub fn forget(&mut self) {
        self.levels = [None; 2];
    }

    /// For any other points.
    pub fn lend(&mut self) -> &mut BoundingHierarchy {
        self.forget();
        &mut self.bounds[0]
    }

    /// The boxes around one side, under this potential.
    fn around(
        &mut self,
        level: Level<'_>,
        side: usize,
        potential: &[f64],
        team: Team<'_>,
    ) -> Result<&BoundingHierarchy> {
        let (bounds, pyramid) = (&mut self.bounds[side], level.pyramid);
        if self.levels[side].take() != Some(level.index) {
            let coordinate = |k, axis: usize| level.sides[side].centre(k)[axis];
            bounds.arrange(0..level.len(side), (pyramid.d, coordinate), pyramid.ground, team)?;
        }
        self.levels[side] = Some(level.index);
        bounds.fit(potential, team).map(|()| &*bounds)
    }

    /// Makes one side's potentials the greatest that the other's allow.
    pub fn fill(
        &mut self,
        level: Level<'_>,
        side: usize,
        dual: &mut Dual,
        team: Team<'_>,
    ) -> Result<()> {
        let [own, other] = dual.sides.get_disjoint_mut([side, 1 - side]).expect("there are two");
        let (bounds, ceiling) =
            (self.around(level, 1 - side, other, team)?, -dual.padding[1 - side]);
        let (ranks, own) = (team.ranks(), &mut own[..level.len(side)]);
        own.fill(0.0);
        let runs = own.chunks_mut(RUN).enumerate().skip(ranks.own()).step_by(ranks.count());
        team.each(runs, |(run, potentials)| {
            for (k, potential) in (run * RUN..).zip(potentials) {
                *potential = bounds.least(level.sides[side].centre(k)).min(ceiling);
            }
        })?;
        ranks.sum(own);
        ranks.agreed()
    }

    /// Feasible potentials from an iterate's g. The second transform mends what the seams between patches
    /// have cost the first, and is made only if the first falls short of `enough`.
    pub fn certify(
        &mut self,
        level: Level<'_>,
        iterate: &Iterate,
        enough: f64,
        dual: &mut Dual,
        team: Team<'_>,
    ) -> Result<()> {
        dual.sides[1][..level.len(1)].copy_from_slice(&iterate.g[..level.len(1)]);
        dual.padding = iterate.padding;
        for side in 0..2 {
            self.fill(level, side, dual, team)?;
            dual.evaluate(level);
            if dual.value >= enough {
                break;
            }
        }
        Ok(())
    }
}
