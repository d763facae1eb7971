//! A few entries of each row of a plan, and the factor of their Laplacian, which stands for the dual's
//! Hessian. On ranks, each gathers the entries of all, and makes the same factor.

use crate::geometry::{BoundingHierarchy, Problem, Shortlist};
use crate::input::Shape;
use crate::numeric::{DualPoint, Entries, LaplacianSolver};
use crate::runtime::{Allocator, Buffer, Part, Result, Team};

/// Entries kept for each source and each target.
pub const KEPT: usize = 6;

#[derive(Default)]
pub struct Preconditioner {
    pub largest: Shortlist,
    pub inverse: LaplacianSolver,
    /// For each row of all ranks, its total and its length, and then its columns and masses.
    gathered: Buffer<[f64; 2]>,
    /// The sums, the wanted sums and the curvature of all the columns, if they are spread.
    whole: [Buffer<f64>; 3],
}

impl Preconditioner {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        self.reserve_up_to(allocator, shape, usize::MAX)
    }

    /// For at most this many points a side.
    pub fn reserve_up_to(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        most: usize,
    ) -> Result<()> {
        let [n, m] = shape.whole().counts().map(|len| len.min(most));
        let own = Shape { n: shape.n.min(most), m, ..shape };
        let mut slots = Shortlist::capacity(own, KEPT);
        self.largest.reserve(allocator, own, slots)?;
        if let Some(sizes) = shape.distributed {
            let rows = n + sizes.ranks.min(most);
            slots = Shortlist::capacity(Shape::of_points(rows, m, 0), KEPT);
            allocator.reserve(&mut self.gathered, slots + rows)?;
        }
        allocator.reserve_each(self.whole.each_mut(), if shape.is_ring() { m } else { 0 })?;
        self.inverse.reserve(allocator, m, slots)
    }

    /// Empties `largest`, for the caller to fill.
    pub fn begin(&mut self, problem: &Problem<'_>) {
        let share = |i: usize| problem.a[i] / problem.mass;
        if !problem.ranks()[0].exist() {
            return self.largest.allot(problem, KEPT, share);
        }
        let columns =
            problem.ranks()[1].total(problem.b.iter().filter(|&&b| b > 0.0).count() as f64);
        let start = problem.row_start();
        self.largest.deal(false, |i| {
            Shortlist::slots_for(KEPT, share(i), columns).min(start(i + 1) - start(i))
        });
    }

    /// As `LaplacianSolver::factor`. With boxes around the targets, the entries are a sample.
    pub fn factor(
        &mut self,
        (team, parts): (Team<'_>, [Part<'_>; 2]),
        (rows, targets): (&[f64], Option<&BoundingHierarchy>),
        at: DualPoint<'_>,
        damping: f64,
    ) -> Result<()> {
        let Self { largest, inverse, gathered, whole } = self;
        let own = rows.iter().enumerate().map(|(i, &total)| {
            let (columns, masses) = largest.row(i);
            (total, columns.iter().map(|&j| j as usize).zip(masses.iter().copied()))
        });
        inverse.order(targets.map(BoundingHierarchy::indices));
        let is_sample = targets.is_some();
        let ranks = parts[0].ranks;
        if !ranks.exist() {
            return inverse.factor(team, Entries { rows: own, is_sample }, at, damping);
        }
        let [first, _, len] =
            ranks.running((rows.len() + largest.len()) as f64).map(|x| x as usize);
        ranks.agreed()?;
        let all = &mut gathered[..len];
        all.fill([0.0; 2]);
        let items = own.flat_map(|(total, entries)| {
            std::iter::once([total, entries.len() as f64])
                .chain(entries.map(|(j, mass)| [j as f64, mass]))
        });
        all[first..].iter_mut().zip(items).for_each(|(out, item)| *out = item);
        ranks.sum(all.as_flattened_mut());
        let mut at = at;
        if parts[1].ranks.exist() {
            for (all, own) in whole.iter_mut().zip([at.columns, at.wanted, at.curvature]) {
                if own.is_empty() { all.fill(0.0) } else { parts[1].gather(own, all) }
            }
            at = DualPoint { columns: &whole[0], wanted: &whole[1], curvature: &whole[2], ..at };
        }
        ranks.agreed()?;
        let mut rest = &*all;
        let rows = std::iter::from_fn(move || {
            let &[total, len] = rest.split_off_first()?;
            Some((
                total,
                rest.split_off(..len as usize)?.iter().map(|&[j, mass]| (j as usize, mass)),
            ))
        });
        inverse.factor(team, Entries { rows, is_sample }, at, damping)
    }

    /// Multiplies this rank's part of a vector by the inverse of the factored matrix.
    pub fn solve(&mut self, part: Part<'_>, x: &mut [f64]) {
        if !part.ranks.exist() {
            return self.inverse.solve(x);
        }
        part.gather(x, &mut self.whole[0]);
        self.inverse.solve(&mut self.whole[0]);
        part.take(&self.whole[0], 0.0, x);
    }
}
