//! Where mass may be left at a price, only a pair that costs less than its two prices can be of use.
//! If those are few, the problem is solved on them alone. Its potentials are feasible for the others
//! too, since none passes its price.

use super::tuning::{SEARCHED_PAIRS, SHORT, USEFUL_PAIRS};
use crate::geometry::{BoundingHierarchy, MAX_TRUNCATED_DIMENSION, Problem};
use crate::input::{Padding, Shape, SparseRows};
use crate::runtime::{Allocator, Buffer, Result, Team};

#[derive(Default)]
pub struct Useful {
    rows: SparseRows,
    boxes: BoundingHierarchy,
    /// The columns and costs of one row.
    found: Buffer<(u32, f64)>,
}

impl Useful {
    fn applies(shape: Shape) -> bool {
        shape.is_priced && shape.nonzeros.is_none() && shape.entries() > SHORT
    }

    /// `shape` is padded.
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        threads: usize,
    ) -> Result<()> {
        if !Self::applies(shape) {
            return Ok(());
        }
        self.rows.reserve(
            allocator,
            shape.n,
            (shape.entries() / 2).min(USEFUL_PAIRS * (shape.n + shape.m)),
        )?;
        if shape.entries() >= SEARCHED_PAIRS {
            self.boxes.reserve(
                allocator,
                (shape.m, shape.d.min(MAX_TRUNCATED_DIMENSION)),
                threads,
            )?;
        }
        allocator.reserve(&mut self.found, shape.m)
    }

    /// Gives the problem only the useful pairs and the padding, if there is room for them. Tells whether it did.
    pub fn narrow<'p>(&'p mut self, problem: &mut Problem<'p>, team: Team<'_>) -> Result<bool> {
        let (Padding::Priced([p, q]), true) = (problem.padding, Self::applies(problem.shape))
        else {
            return Ok(false);
        };
        let (Self { rows: SparseRows { pattern, values, .. }, boxes, found }, [n, m]) =
            (&mut *self, [p.len(), q.len()]);
        let searched = problem.clouds().filter(|clouds| {
            let is_flat = clouds.d <= MAX_TRUNCATED_DIMENSION && clouds.ground.is_radial();
            problem.shape.entries() >= SEARCHED_PAIRS
                && is_flat
                && q.iter().all(|&price| price < 1e100)
                && clouds.radial_bound().is_some()
        });
        if let Some(clouds) = searched {
            boxes.arrange_side(clouds, 1, team)?;
            boxes.fit(q, team)?;
        }
        pattern.starts[0] = 0;
        for i in 0..=n {
            team.proceed()?;
            let (price, mut len) = (p.get(i).copied().unwrap_or(f64::INFINITY), 0);
            let mut offer = |j: usize, cost: f64| {
                found[len] = (j as u32, cost);
                len += usize::from(cost < price + q[j]);
            };
            match searched.filter(|_| i < n) {
                Some(clouds) => {
                    boxes.each_below(
                        clouds.query(0, i, &mut [0.0; MAX_TRUNCATED_DIMENSION]),
                        price,
                        |first, [costs, _]| {
                            (first..m)
                                .zip(costs)
                                .for_each(|(place, &cost)| offer(boxes.index(place), cost));
                        },
                    );
                    found[..len].sort_unstable_by_key(|entry| entry.0);
                }
                None => problem.with_checked_row(i, |row, _| {
                    row.costs[..m].iter().enumerate().for_each(|(j, &cost)| offer(j, cost))
                })?,
            }
            found[len] = (m as u32, problem.entry(i, m)?);
            let slots = pattern.starts[i]..pattern.starts[i] + len + 1;
            if slots.end > values.len() {
                return Ok(false);
            }
            pattern.starts[i + 1] = slots.end;
            slots.zip(&**found).for_each(|(at, &entry)| (pattern.columns[at], values[at]) = entry);
        }
        problem.restrict_to(&self.rows);
        Ok(true)
    }
}
