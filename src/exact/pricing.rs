//! The passes over the whole cost that choose the shortlist and keep it up.
//!
//! In both, g is -inf at targets without weight, and f becomes the c-transform of g.

use super::basis::Basis;
use crate::geometry::{
    BandLists, BoundingHierarchy, Combine, List, Potentials, Problem, Query, Row, Scratch,
    Shortlist,
};
use crate::numeric::select_least;
use crate::runtime::{Result, Team};
use crate::simd::active;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub struct Pricer<'a> {
    /// Around the targets, if the rows can be searched and need not be read.
    pub bounds: Option<&'a mut BoundingHierarchy>,
    pub team: Team<'a>,
}

/// A band's lists, and its f.
type Band<'a> = (BandLists<'a>, &'a mut [f64]);

/// The entry that the north-west corner rule would take, which is a good way to break ties.
fn diagonal(row: &Row<'_>, n: usize) -> usize {
    match row.columns {
        None => row.index * row.costs.len() / n,
        Some(columns) => row.index % columns.len().max(1),
    }
}

impl Pricer<'_> {
    /// Shows each row to `visit`, with at least its entry of least reduced cost, and those that
    /// `wanted` asks for from its index and its slots: so many of the least below a bound.
    fn each_row(
        &mut self,
        problem: &mut Problem<'_>,
        (f, g, list): (&mut [f64], &[f64], &mut Shortlist),
        wanted: impl Fn(usize, usize) -> (usize, f64) + Sync,
        visit: impl Fn(Row<'_>, &mut Band<'_>, &mut Scratch<'_>) + Sync,
    ) -> Result<()> {
        let states = list.split(problem.bands).zip(problem.bands.split(f));
        let (Some(bounds), Some(clouds)) = (&mut self.bounds, problem.clouds()) else {
            return problem.each_row(self.team, states, Combine::Nothing, visit);
        };
        bounds.fit(g, self.team)?;
        let [n, m] = clouds.counts();
        problem.each_tiled_band(
            self.team,
            states,
            Combine::Nothing,
            |team, rows, mut band, tile, mut scratch| {
                let (costs, columns) = tile.split_at_mut(g.len());
                let columns: &mut [u32] = bytemuck::cast_slice_mut(columns);
                for (in_band, index) in rows.enumerate() {
                    if in_band % 16 == 0 {
                        team.proceed()?;
                    }
                    let query = &mut Query {
                        columns,
                        costs,
                        reduced: scratch.reduced,
                        spare: scratch.spare,
                    };
                    // Mass stays behind for nothing, by way of the points past the clouds.
                    let (len, free) = if index < n {
                        let wanted = wanted(index, band.0.row(in_band).slots());
                        (
                            bounds.search(clouds.sources(index..index + 1), wanted, query).0,
                            m..g.len(),
                        )
                    } else {
                        (0, 0..m)
                    };
                    let len = free.fold(len, |len, j| {
                        (columns[len], costs[len]) = (j as u32, 0.0);
                        len + 1
                    });
                    let row = Row {
                        index,
                        in_band,
                        costs: &costs[..len],
                        columns: Some(&columns[..len]),
                        upcoming: &[],
                    };
                    visit(row, &mut band, &mut scratch);
                }
                Ok(())
            },
        )
    }

    /// Fills half of each row's slots with the entries of least reduced cost, or all of them if they
    /// hold the whole cost. Those within `tied` of the least count as equal, so that rows take different ones.
    pub fn choose(
        &mut self,
        problem: &mut Problem<'_>,
        potentials: &mut Potentials,
        list: &mut Shortlist,
        tied: f64,
    ) -> Result<()> {
        let (a, g, everything) = (problem.a, &*potentials.g, list.holds_everything);
        let wanted = |_, slots: usize| (slots.div_ceil(2).max(1), f64::INFINITY);
        self.each_row(problem, (&mut potentials.f, g, list), wanted, |row, (lists, f), scratch| {
            if a[row.index] == 0.0 {
                return;
            }
            let (reduced, least) = row.reduce(g, scratch.reduced);
            f[row.in_band] = least;
            let mut list = lists.row(row.in_band);
            if everything && row.columns.is_none() && active().magnitude(reduced).is_finite() {
                return list.fill(row.costs);
            } else if everything {
                let allowed =
                    reduced.iter().zip(row.costs).enumerate().filter(|(_, (x, _))| x.is_finite());
                return allowed.for_each(|(k, (_, &cost))| list.push(row.column(k), cost));
            }
            let count =
                if list.slots() == reduced.len() { list.slots() } else { list.slots().div_ceil(2) };
            if tied > 0.0 {
                reduced.iter_mut().for_each(|x| *x = x.max(least + tied));
            }
            let favoured = diagonal(&row, a.len());
            for &k in select_least(
                reduced,
                f64::INFINITY,
                count,
                favoured,
                scratch.spare,
                scratch.indices,
            ) {
                list.push(row.column(k as usize), row.costs[k as usize]);
            }
        })
    }

    /// Checks the basis against the whole cost, and lists the worst violations of each row.
    /// Returns the number of rows that had any.
    pub fn price(
        &mut self,
        problem: &mut Problem<'_>,
        basis: &Basis,
        potentials: &mut Potentials,
        list: &mut Shortlist,
    ) -> Result<usize> {
        // A light target with a huge potential gives up its own rounding, or the transform would take
        // it out of the potential of a heavy source.
        let unusual = 16.0 * basis.mean_rounding();
        for (node, (g, &b)) in (basis.n..).zip(potentials.g.iter_mut().zip(problem.b)) {
            let margin = if basis.rounding[node] > unusual { basis.rounding[node] } else { 0.0 };
            *g = if b > 0.0 { -basis.potential[node] - margin } else { f64::NEG_INFINITY };
        }
        let (a, g, node_potentials, violated) =
            (problem.a, &*potentials.g, &*basis.potential, AtomicUsize::new(0));
        // Twice the simplex's allowance, so that it is sure to take what is found here.
        let wanted = |i: usize, slots: usize| {
            (slots.div_ceil(4).max(1), node_potentials[i] - 2.0 * basis.rounding[i])
        };
        self.each_row(
            problem,
            (&mut potentials.f, g, list),
            wanted,
            |row, (lists, f), scratch| {
                if a[row.index] == 0.0 {
                    return;
                }
                let (reduced, least) = row.reduce(g, scratch.reduced);
                f[row.in_band] = least;
                let mut list = lists.row(row.in_band);
                let (count, bound) = wanted(row.index, list.slots());
                if least >= bound {
                    return;
                }
                let rounding = row.gather(&basis.rounding[basis.n..], scratch.spare);
                reduced.iter_mut().zip(rounding).for_each(|(x, rounding)| *x += 2.0 * rounding);
                let favoured = diagonal(&row, a.len());
                let worst =
                    select_least(reduced, bound, count, favoured, scratch.spare, scratch.indices);
                if !worst.is_empty() {
                    violated.fetch_add(1, Relaxed);
                    evict(&mut list, worst.len(), g, scratch.spare);
                    worst
                        .iter()
                        .for_each(|&k| list.push(row.column(k as usize), row.costs[k as usize]));
                }
            },
        )?;
        Ok(violated.into_inner())
    }
}

/// Frees `needed` slots by dropping the entries of highest reduced cost. The basis keeps its own
/// copy of its arcs, so any entry may go.
fn evict(list: &mut List<'_>, needed: usize, g: &[f64], spare: &mut [f64]) {
    let (len, keep) = (*list.len as usize, list.slots() - needed);
    if len <= keep {
        return;
    }
    let reduced = |list: &List<'_>, k: usize| list.values[k] - g[list.columns[k] as usize];
    (0..len).for_each(|k| spare[k] = reduced(list, k));
    let cutoff = *spare[..len].select_nth_unstable_by(keep, f64::total_cmp).1;
    let mut ties = keep - spare[..keep].iter().filter(|&&x| x < cutoff).count();
    *list.len = 0;
    for k in 0..len {
        let reduced = reduced(list, k);
        if reduced < cutoff || (reduced == cutoff && ties > 0) {
            ties -= usize::from(reduced == cutoff);
            list.push(list.columns[k] as usize, list.values[k]);
        }
    }
}
