//! One step: the best plan for the gradient at some moments G.
//!
//! Up to terms in one index, that gradient is -4 h_i h_j - 16 u_i' G v_j, and so a squared distance between
//! points in the singular vectors of G. Linear transport on those needs no n x m array.

use super::features::Columns;
use super::objective::Objective;
use crate::entropic::{Sinkhorn, SinkhornSpace};
use crate::exact::{Emd, EmdSpace};
use crate::geometry::Start;
use crate::input::{Inputs, Measure, Shape};
use crate::numeric::{Decomposer, multiply, view, view_mut};
use crate::plan::{Entry, SparsePlan, Stored, fill_zero};
use crate::runtime::{Allocator, Buffer, Result, Team};
use crate::simd;
use crate::solver::{Linear, Options, Solving, Summary, solve_part};
use faer::{MatMut, MatRef};

/// A coordinate keeps the digits that it has beside this many times the largest.
const SNAP: f64 = 1e3;

/// The nodes of both sides, or their cells.
#[derive(Clone, Copy)]
pub struct Level<'a> {
    pub tables: [MatRef<'a, f64>; 2],
    pub weights: [&'a [f64]; 2],
    pub mass: f64,
    /// Of entropic steps: epsilon over the objective's spread, and the marginal error.
    pub entropy: Option<[f64; 2]>,
}

#[derive(Default)]
pub struct Step {
    /// Those of the last step, of `d` columns.
    points: [Buffer<f64>; 2],
    d: usize,
    pub last: Summary,
    /// Whether the last step was on the present level, at the present rank.
    pub is_warm: bool,
    is_entropic: bool,
    exact: EmdSpace,
    /// The best exact plan, which a step that is cut short must not replace.
    kept: SparsePlan,
    sinkhorn: SinkhornSpace,
    /// For each side, the plan times the other's table.
    pub carried: [Buffer<f64>; 2],
    maps: [Buffer<f64>; 2],
    values: Buffer<f64>,
    decomposer: Decomposer,
    threads: usize,
}

fn linear_memory() -> Options {
    Options::new().memory_limit(0.0)
}

/// Those of a plan of this mass.
pub fn find_moments(
    entries: &[Entry],
    (tables, mass): ([MatRef<'_, f64>; 2], f64),
    carried: &mut [f64],
    out: &mut [f64],
) {
    let (n, width) = tables[0].shape();
    carried[..n * width].fill(0.0);
    for entry in entries {
        let row = carried[entry.source as usize * width..].iter_mut();
        row.zip(tables[1].row(entry.target as usize).iter())
            .for_each(|(out, x)| *out += entry.mass * x);
    }
    multiply(
        view_mut(out, width, width),
        1.0 / mass,
        tables[0].transpose(),
        view(carried, n, width),
    );
}

impl Step {
    /// `exact` bounds the levels that take exact steps.
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        [counts, exact]: [[usize; 2]; 2],
        (columns, is_entropic): (Columns, bool),
        threads: usize,
    ) -> Result<()> {
        let shape = |[n, m]: [usize; 2]| Shape::of_points(n, m, columns.width());
        for (side, len) in counts.into_iter().enumerate() {
            allocator.reserve_each(
                [&mut self.points[side], &mut self.carried[side]],
                len.saturating_mul(columns.width()),
            )?;
        }
        allocator.reserve_each(self.maps.each_mut(), columns.rank * columns.rank)?;
        allocator.reserve(&mut self.values, columns.rank)?;
        self.decomposer.reserve_singular(allocator, columns.rank)?;
        self.kept.reserve(allocator, exact[0] + exact[1] + 1)?;
        self.threads = threads;
        if is_entropic {
            Sinkhorn::new().reserve(
                &mut self.sinkhorn,
                allocator,
                shape(counts),
                &linear_memory(),
                threads,
            )?;
        }
        Emd::new().reserve(&mut self.exact, allocator, shape(exact), &linear_memory(), threads)
    }

    pub fn plan(&self) -> Stored<'_> {
        self.is_entropic
            .then(|| self.sinkhorn.plan())
            .flatten()
            .unwrap_or(Stored::Sparse(&self.kept))
    }

    /// Makes the last step's plan the result. An entropic one is that already.
    pub fn keep(&mut self) {
        self.kept.assign(if self.is_entropic { &[] } else { self.exact.entries() });
    }

    /// out = T x, or T' x.
    pub fn carry(
        &self,
        team: Team<'_>,
        transpose: bool,
        x: MatRef<'_, f64>,
        mut out: MatMut<'_, f64>,
    ) -> Result<()> {
        let Stored::Implicit(plan) = self.plan() else {
            return self.plan().multiply(team, transpose, x, out);
        };
        fill_zero(out.as_mut());
        plan.apply_by_products(team, transpose, x, out)
    }

    pub fn point(&self, side: usize, k: usize) -> &[f64] {
        &self.points[side][k * self.d..][..self.d]
    }

    /// Those of the squared distances between the points.
    pub fn potentials(&self) -> [&[f64]; 2] {
        if self.is_entropic { self.sinkhorn.potentials() } else { self.exact.potentials() }
    }

    /// The last plan's entropy term, for a unit of mass.
    pub fn regulariser(&self, mass: f64) -> f64 {
        self.last
            .transport_cost
            .filter(|_| self.is_entropic)
            .map_or(0.0, |cost| (self.last.value - cost) / mass)
    }

    /// Solves for the gradient at `aim`, and writes the moments of that plan.
    pub fn take(
        &mut self,
        (objective, level): (Objective<'_>, Level<'_>),
        aim: &[f64],
        team: Team<'_>,
        found: &mut [f64],
    ) -> Result<()> {
        self.pose(objective, level.tables, aim)?;
        let [source, target] = [0, 1].map(|side| {
            Measure::new()
                .points(view(&self.points[side], level.weights[side].len(), self.d))
                .weights(level.weights[side])
        });
        let (inputs, on) = (Inputs { source, target, cost: None }, (team.nested(), self.threads));
        let start = if std::mem::take(&mut self.is_warm) { Start::Warm } else { Start::Cold };
        self.is_entropic = level.entropy.is_some();
        let ((n, width), (mut carried, tables)) =
            (level.tables[0].shape(), (std::mem::take(&mut self.carried[0]), level.tables));
        let solved =
            match level.entropy {
                None => solve_part(
                    (&Emd::new(), &mut self.exact),
                    (inputs, &linear_memory(), start),
                    on,
                )
                .inspect(|_| {
                    find_moments(self.exact.entries(), (tables, level.mass), &mut carried, found)
                }),
                Some([epsilon, error]) => solve_part(
                    (&Sinkhorn::new().epsilon(epsilon), &mut self.sinkhorn),
                    (inputs, &linear_memory().tolerance(error), start),
                    on,
                )
                .and_then(|summary| {
                    self.carry(team, false, tables[1], view_mut(&mut carried, n, width))?;
                    multiply(
                        view_mut(found, width, width),
                        1.0 / level.mass,
                        tables[0].transpose(),
                        view(&carried, n, width),
                    );
                    Ok(summary)
                }),
            };
        self.carried[0] = carried;
        (self.last, self.is_warm) = (solved?, true);
        Ok(())
    }

    /// Writes the points. Each column has the same variance on both sides, so that the clouds overlap.
    fn pose(
        &mut self,
        objective: Objective<'_>,
        tables: [MatRef<'_, f64>; 2],
        aim: &[f64],
    ) -> Result<()> {
        let Objective { features, columns: Columns { linear, .. }, rank, .. } = objective;
        let (axes, width) = (objective.axes(), objective.columns.width());
        let (values, [left, right]) =
            (&mut self.values[..rank], self.maps.each_mut().map(|map| &mut map[..rank * rank]));
        self.decomposer.singular(
            view(aim, width, width).submatrix(axes.start, axes.start, rank, rank),
            values,
            [left, right],
        )?;
        let balance = |factor: f64, [own, other]: [f64; 2]| {
            if own > 0.0 { (factor * (other / own).sqrt()).sqrt() } else { 0.0 }
        };
        for ((left, right), value) in
            left.chunks_mut(rank).zip(right.chunks_mut(rank)).zip(&*values)
        {
            let [p, q] = [(&*left, 0), (&*right, 1)].map(|(axis, side)| {
                axis.iter()
                    .zip(&features[side].variances[axes.clone()])
                    .map(|(x, variance)| x * x * variance)
                    .sum::<f64>()
            });
            for (axis, variances) in [(left, [p, q]), (right, [q, p])] {
                let scale = balance(8.0 * objective.quadratic * value, variances);
                axis.iter_mut().for_each(|x| *x *= scale);
            }
        }
        self.d = axes.end;
        for (side, table) in tables.into_iter().enumerate() {
            let mut points = view_mut(&mut self.points[side], table.nrows(), self.d);
            let scales = [
                objective.linear.sqrt(),
                balance(
                    2.0 * objective.quadratic,
                    [side, 1 - side].map(|side| features[side].variances[linear]),
                ),
            ];
            for (out, row) in points.as_mut().row_iter_mut().zip(table.row_iter()) {
                out.iter_mut()
                    .zip(row.iter())
                    .take(axes.start)
                    .enumerate()
                    .for_each(|(k, (out, x))| *out = x * scales[usize::from(k == linear)]);
            }
            multiply(
                points.subcols_mut(axes.start, rank),
                1.0,
                table.subcols(axes.start, rank),
                view(&self.maps[side], rank, rank).transpose(),
            );
            // Equal nodes must stay equal, whatever the products have rounded: exact transport merges them.
            for column in view_mut(&mut self.points[side], table.nrows(), self.d).col_iter_mut() {
                let lift = SNAP * column.as_ref().norm_max();
                column.iter_mut().for_each(|x| *x = (*x + lift) - lift);
            }
        }
        Ok(())
    }

    /// Writes cost less offset, for source `i` and every target, up to a constant.
    pub fn reduce(&self, i: usize, offsets: &[f64], out: &mut [f64]) {
        let (own, others) = (self.point(0, i), self.points[1].chunks(self.d));
        out.iter_mut().zip(others).zip(offsets).for_each(|((out, other), offset)| {
            *out = -2.0 * simd::active().dot(own, other) - offset
        });
    }
}
