//! The gradient of the objective at a plan, and the four-index sum itself.
//!
//! The sum E is quadratic, so its gradient Q(T) is linear, and E(T) = <Q(T), T> / 2.

use super::Loss;
use super::device::OnDevice;
use super::problem::QuadraticProblem;
use crate::input::Shape;
use crate::plan::{Entry, dense_sums};
use crate::runtime::{Allocator, Buffer, Result, Team, reserve_products};
use crate::simd;

/// A plan with the problem's marginals.
#[derive(Clone, Copy)]
pub enum Iterate<'a> {
    Product,
    Sparse(&'a [Entry]),
    Dense(&'a [f64]),
}

#[derive(Default)]
pub struct Scratch {
    /// n x m.
    pub work: Buffer<f64>,
    /// For products with factors.
    pub thin: Buffer<f64>,
    /// Each as long as the longer side.
    pub lines: [Buffer<f64>; 4],
    /// If there is one, it takes the products of n x m arrays.
    pub device: Option<OnDevice>,
}

impl Scratch {
    /// Products take up to this many vectors at once, however short the other side is.
    pub const VECTORS: usize = 8;

    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        let (longer, rank) =
            (shape.n.max(shape.m), shape.forms[0].rank().max(shape.forms[1].rank()));
        reserve_products(allocator)?;
        allocator.reserve(&mut self.work, shape.entries())?;
        allocator
            .reserve(&mut self.thin, rank.saturating_mul(longer.max(rank).max(Self::VECTORS)))?;
        allocator.reserve_each(self.lines.each_mut(), longer)
    }
}

impl QuadraticProblem {
    /// Completes a problem whose inputs are loaded.
    pub fn prepare(&mut self, scratch: &mut Scratch) {
        let mut sums = std::mem::take(&mut self.own_sums);
        self.magnitude = 0.0;
        for (axis, (sums, weights)) in sums.iter_mut().zip(self.marginals()).enumerate() {
            self.own_sum(axis, weights, &mut scratch.thin, sums);
        }
        let terms =
            sums.iter().zip(self.marginals()).flat_map(|(sums, weights)| sums.iter().zip(weights));
        let own: f64 = terms.map(|(sum, weight)| sum.abs() * weight).sum();
        self.magnitude =
            if self.method.loss == Loss::Absolute { 0.0 } else { self.method.alpha * own };
        self.own_sums = sums;
    }

    pub fn own_sum(&self, axis: usize, weights: &[f64], thin: &mut [f64], out: &mut [f64]) {
        match self.method.loss {
            Loss::Kl => {
                self.structure(axis).both_sums(|x| self.own_kl(axis, x), weights, thin, out)
            }
            _ => self.structure(axis).both_sums(|x| x * x, weights, thin, out),
        }
    }

    /// out = (1 - alpha) C + alpha Q(plan).
    pub fn gradient(
        &self,
        plan: Iterate<'_>,
        scratch: &mut Scratch,
        team: Team<'_>,
        out: &mut [f64],
    ) -> Result<()> {
        self.weighted_gradient(plan, self.method.alpha, scratch, team, out)?;
        Ok(())
    }

    /// Writes the part of the gradient that takes no product of the two structures.
    pub fn write_own_terms(
        &self,
        plan: Iterate<'_>,
        alpha: f64,
        scratch: &mut Scratch,
        out: &mut [f64],
    ) {
        let (n, m, is_split) = (self.n, self.m, self.method.loss != Loss::Absolute);
        let Scratch { thin, lines: [first, second, third, fourth], .. } = scratch;
        let [mut row_terms, mut column_terms] = self.own_sums.each_ref().map(|sums| &**sums);
        if !self.method.marginals.are_fixed() && !matches!(plan, Iterate::Product) {
            self.sums(plan, [&mut first[..n], &mut second[..m]]);
            self.own_sum(1, &second[..m], thin, &mut third[..m]);
            column_terms = &third[..m];
            if self.method.is_relaxed() {
                self.own_sum(0, &first[..n], thin, &mut fourth[..n]);
                row_terms = &fourth[..n];
            }
        }
        let share = if is_split { alpha } else { 0.0 };
        for (i, (out, row_term)) in out.chunks_mut(m).zip(row_terms).enumerate() {
            out.iter_mut()
                .zip(column_terms)
                .for_each(|(out, term)| *out = share * (row_term + term));
            if alpha < 1.0 {
                simd::active().add_scaled(1.0 - alpha, &self.cost[i * m..][..m], out);
            }
        }
    }

    /// The factor of each product, and whether it is A' T B and not A T B'. They are one if both are symmetric.
    pub fn cross_terms(&self, alpha: f64) -> impl Iterator<Item = (f64, bool)> {
        let ways = 2 - usize::from(self.structures.iter().all(|own| own.is_symmetric));
        let factor = -2.0 * alpha * self.method.loss.cross() / ways as f64;
        [(factor, false), (factor, true)].into_iter().take(ways)
    }

    pub fn weighted_gradient(
        &self,
        plan: Iterate<'_>,
        alpha: f64,
        scratch: &mut Scratch,
        team: Team<'_>,
        out: &mut [f64],
    ) -> Result<()> {
        self.write_own_terms(plan, alpha, scratch, out);
        if alpha == 0.0 {
            return Ok(());
        } else if self.method.loss == Loss::Absolute {
            return self.add_unsplit(plan, alpha, scratch, team, out);
        }
        let (n, m, rows, columns) = (self.n, self.m, self.structure(0), self.structure(1));
        let Scratch { work, thin, lines: [first, second, ..], device } = scratch;
        for way @ (factor, transposed) in self.cross_terms(alpha) {
            match plan {
                Iterate::Product => {
                    let [a, b] = self.marginals();
                    rows.after(a, !transposed, thin, &mut first[..n], team)?;
                    columns.after(b, !transposed, thin, &mut second[..m], team)?;
                    for (out, x) in out.chunks_mut(m).zip(&**first) {
                        simd::active().add_scaled(
                            factor * x / self.balance.mass,
                            &second[..m],
                            out,
                        );
                    }
                    continue;
                }
                Iterate::Sparse(entries) => {
                    work.fill(0.0);
                    for entry in entries {
                        columns.add_row(
                            entry.target as usize,
                            !transposed,
                            entry.mass,
                            &mut work[entry.source as usize * m..][..m],
                        );
                    }
                }
                Iterate::Dense(_) if device.is_some() => {}
                Iterate::Dense(plan) => columns.after(plan, !transposed, thin, work, team)?,
            }
            match (device.as_mut(), plan) {
                (Some(device), Iterate::Dense(plan)) => {
                    device.add_product(self, way, (plan, false), team, out)
                }
                (Some(device), _) => device.add_product(self, way, (work, true), team, out),
                (None, _) => rows.add_before(way, work, thin, out, team),
            }?;
        }
        Ok(())
    }

    fn sums(&self, plan: Iterate<'_>, [rows, columns]: [&mut [f64]; 2]) {
        if let Iterate::Dense(plan) = plan {
            return dense_sums(plan, [rows, columns]);
        }
        rows.fill(0.0);
        columns.fill(0.0);
        self.for_each(plan, |i, j, mass| {
            (rows[i], columns[j]) = (rows[i] + mass, columns[j] + mass)
        });
    }

    #[inline]
    pub fn for_each(&self, plan: Iterate<'_>, mut visit: impl FnMut(usize, usize, f64)) {
        let [a, b] = self.marginals();
        let cells = (0..self.n).flat_map(|i| (0..self.m).map(move |j| (i, j)));
        match plan {
            Iterate::Product => {
                cells.for_each(|(i, j)| visit(i, j, a[i] / self.balance.mass * b[j]))
            }
            Iterate::Sparse(entries) => {
                entries.iter().for_each(|e| visit(e.source as usize, e.target as usize, e.mass))
            }
            Iterate::Dense(plan) => cells
                .zip(plan)
                .filter(|(_, mass)| **mass > 0.0)
                .for_each(|((i, j), &mass)| visit(i, j, mass)),
        }
    }

    /// For a loss that does not split, each entry of the plan adds to the whole gradient.
    fn add_unsplit(
        &self,
        plan: Iterate<'_>,
        alpha: f64,
        scratch: &mut Scratch,
        team: Team<'_>,
        out: &mut [f64],
    ) -> Result<()> {
        let (rows, columns, [first, second, ..]) =
            (self.structure(0), self.structure(1), &mut scratch.lines);
        let ways: &[bool] =
            if rows.is_symmetric && columns.is_symmetric { &[false] } else { &[false, true] };
        let factor = 2.0 * alpha / ways.len() as f64;
        self.for_each(plan, |k, l, mass| {
            if team.proceed().is_err() {
                return;
            }
            for &transposed in ways {
                let (own, other) =
                    (rows.row(k, transposed, first), columns.row(l, transposed, second));
                for (out, &a) in out.chunks_mut(self.m).zip(own) {
                    out.iter_mut()
                        .zip(other)
                        .for_each(|(out, &b)| *out += factor * mass * self.loss(a, b));
                }
            }
        });
        team.proceed()?;
        Ok(())
    }

    /// The sum term by term, in which nothing cancels.
    pub fn direct_sum(&self, entries: &[Entry], scratch: &mut Scratch) -> f64 {
        let ([first, second, ..], loss) = (&mut scratch.lines, self.method.loss);
        let sums = entries.iter().map(|entry| {
            let own = self.structure(0).row(entry.source as usize, false, first);
            let other = self.structure(1).row(entry.target as usize, false, second);
            let terms =
                entries.iter().map(|e| (own[e.source as usize], other[e.target as usize], e.mass));
            entry.mass
                * match loss {
                    Loss::Square => terms.map(|(a, b, mass)| mass * (a - b) * (a - b)).sum::<f64>(),
                    _ => terms.map(|(a, b, mass)| mass * self.loss(a, b)).sum(),
                }
        });
        sums.sum()
    }
}
