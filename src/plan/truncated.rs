//! A Gibbs plan that is read only where its entries matter.

use super::Engine;
use super::{Gibbs, Implicit, row_blocks};
use crate::geometry::{BoundingHierarchy, Clouds, MAX_TRUNCATED_DIMENSION, QUERIES, margin_for};
use crate::input::Shape;
use crate::runtime::{Allocator, Result, Team};
use crate::simd::{self, Lanes, PANEL, Real};
use faer::{MatMut, MatRef};
use std::array::from_fn;

/// Boxes around the sources and around the targets, fitted to a plan's potentials.
#[derive(Default)]
pub struct Truncation {
    pub boxes: [BoundingHierarchy; 2],
    /// The entries that are listed lie within this many epsilons of the largest in their row.
    pub margin: f64,
}

impl Truncation {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        d: usize,
        threads: usize,
    ) -> Result<()> {
        self.boxes[0].reserve(allocator, (shape.n, d), threads)?;
        self.boxes[1].reserve(allocator, (shape.m, d), threads)
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.boxes.iter_mut().zip(&other.boxes).for_each(|(own, other)| own.copy_from(other));
        self.margin = other.margin;
    }

    /// `spare` has an item a source.
    pub fn fit(&mut self, plan: &Gibbs, spare: &mut [f64], team: Team<'_>) -> Result<()> {
        spare.copy_from_slice(&plan.factors);
        simd::active().log(spare);
        spare
            .iter_mut()
            .zip(&*plan.least)
            .for_each(|(log, least)| *log = least + plan.epsilon * *log);
        self.boxes[0].fit(spare, team)?;
        self.boxes[1].fit(&plan.offsets, team)
    }
}

#[derive(Clone, Copy)]
pub struct Truncated<'a> {
    pub plan: &'a Gibbs,
    pub clouds: &'a Clouds,
    pub truncation: &'a Truncation,
}

/// Some entries of a row or a column. Those past the last point have no mass.
struct Entries<'a> {
    indices: [usize; PANEL],
    masses: Lanes,
    costs: &'a Lanes,
    points: &'a [Lanes],
}

impl<'a> Truncated<'a> {
    /// The same plan, with every entry.
    pub fn whole(self) -> Implicit<'a> {
        Implicit { plan: self.plan, clouds: self.clouds, engine: Engine::Tiles }
    }

    /// Goes through the row (`side` 0) or the column of one point, down to `margin` epsilons below
    /// its largest entry.
    fn each_near(self, (side, k): (usize, usize), margin: f64, mut visit: impl FnMut(Entries<'_>)) {
        let (Gibbs { factors, least, offsets, epsilon }, others) =
            (self.plan, &self.truncation.boxes[1 - side]);
        let (from, last) =
            (&mut [0.0; MAX_TRUNCATED_DIMENSION], self.clouds.counts()[1 - side] - 1);
        let (from, d) = (self.clouds.query(side, k, from), self.clouds.d);
        let lowest = match side {
            0 if factors[k] > 0.0 => least[k],
            1 if offsets[k].is_finite() => others.least(from),
            _ => return,
        };
        others.each_below(from, lowest + margin * epsilon, |first, [costs, _]| {
            let indices = from_fn(|lane| others.index(last.min(first + lane)));
            let pair =
                |lane: usize| if side == 0 { (k, indices[lane]) } else { (indices[lane], k) };
            // Rounded as in a sweep, from either side.
            let mut masses: Lanes = from_fn(|lane| {
                let (i, j) = pair(lane);
                simd::lesser((least[i] - (costs[lane] - offsets[j])) / epsilon, 700.0)
            });
            simd::active().exp(&mut masses);
            for (lane, mass) in masses.iter_mut().enumerate() {
                *mass *= if first + lane <= last { factors[pair(lane).0] } else { 0.0 };
            }
            visit(Entries {
                indices,
                masses,
                costs,
                points: &others.tree().points[first / PANEL * d..][..d],
            });
        });
    }

    /// At which what is left out of a sum for a point of `side` is lost in its rounding.
    fn full_margin(self, side: usize) -> f64 {
        margin_for(self.clouds.counts()[1 - side], 0.0)
    }

    pub fn for_each(self, mut visit: impl FnMut(usize, usize, f64)) {
        let share = (-self.truncation.margin).exp();
        for (i, factor) in self.plan.factors.iter().enumerate() {
            self.each_near(
                (0, i),
                self.truncation.margin,
                |Entries { indices, masses, .. }| {
                    let entries = indices.into_iter().zip(masses);
                    entries
                        .filter(|(_, mass)| *mass > share * factor)
                        .for_each(|(j, mass)| visit(i, j, mass));
                },
            );
        }
    }

    /// Writes what each row costs.
    pub fn price_rows(self, team: Team<'_>, out: &mut [f64]) -> Result<()> {
        team.each(out.chunks_mut(QUERIES).enumerate(), |(run, out)| {
            for (i, out) in (run * QUERIES..).zip(out) {
                *out = 0.0;
                self.each_near((0, i), self.full_margin(0), |entries| {
                    *out += simd::active().dot(&entries.masses, entries.costs)
                });
            }
        })
    }

    /// out += T x, or T' x.
    pub fn apply<X: Real>(
        self,
        team: Team<'_>,
        transpose: bool,
        x: MatRef<'_, X>,
        out: MatMut<'_, f64>,
    ) -> Result<()> {
        let side = usize::from(transpose);
        team.each(row_blocks(out, QUERIES), |(first, out)| {
            for (k, mut out) in (first..).zip(out.row_iter_mut()) {
                self.each_near(
                    (side, k),
                    self.full_margin(side),
                    |Entries { indices, masses, .. }| {
                        for (out, x) in out.as_mut().iter_mut().zip(x.col_iter()) {
                            let terms = indices.iter().zip(masses).filter(|(_, mass)| *mass > 0.0);
                            *out += terms.map(|(&other, mass)| mass * x[other].into()).sum::<f64>();
                        }
                    },
                );
            }
        })
    }

    /// Adds the derivative of the plan's cost by the points of one side.
    pub fn add_gradient(self, side: usize, team: Team<'_>, out: MatMut<'_, f64>) -> Result<()> {
        let clouds = self.clouds;
        team.each(row_blocks(out, QUERIES), |(first, out)| {
            for (k, mut out) in (first..).zip(out.row_iter_mut()) {
                self.each_near(
                    (side, k),
                    self.full_margin(side),
                    |Entries { indices, masses, points, .. }| {
                        if clouds.ground.is_squared() {
                            let own = out.as_mut().iter_mut().zip(clouds.point(side, k));
                            for (axis, ((out, x), others)) in own.zip(points).enumerate() {
                                let terms = masses.iter().zip(others);
                                *out += 2.0
                                    * terms
                                        .map(|(mass, y)| {
                                            mass * clouds.ground.period.centred(axis, x - y)
                                        })
                                        .sum::<f64>();
                            }
                            return;
                        }
                        for (other, mass) in
                            indices.into_iter().zip(masses).filter(|(_, mass)| *mass > 0.0)
                        {
                            let pair = if side == 0 { (k, other) } else { (other, k) };
                            clouds.add_derivative(side, pair, mass, out.as_mut());
                        }
                    },
                );
            }
        })
    }
}
