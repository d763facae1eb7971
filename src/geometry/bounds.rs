//! The least of cost less potential from a point to many points, without looking at most of them.
//!
//! The cost is the Euclidean distance to a power of at least 1, so it lies above its tangent at a
//! box's centre. The potential lies below a plane over each box. The two bound the whole box.

use super::hierarchy::{WeightedPoints, extent};
use super::points::raise;
use crate::runtime::{Allocator, Buffer, Result, Team};
use crate::simd::{self, Boxes, FAR, Lanes, PANEL, QueryPoint, SLACK, lesser};
use std::array::from_fn;

/// A box of one tier holds `PANEL` of the tier below, so this many cover every measure.
const MAX_TIERS: usize = 8;

/// A search, with arrays that have room for every point.
pub struct Query<'a> {
    pub columns: &'a mut [u32],
    pub costs: &'a mut [f64],
    pub reduced: &'a mut [f64],
    pub spare: &'a mut [f64],
}

/// How far a search has come.
struct Candidates<'a> {
    point: QueryPoint<'a>,
    wanted: usize,
    /// No point above both of these is wanted.
    cutoff: f64,
    least: f64,
    len: usize,
    full: usize,
}

/// Nested boxes around the points of a `Hierarchy`, each with a plane above the potential there.
#[derive(Default)]
pub struct BoundingHierarchy {
    len: usize,
    d: usize,
    power: f64,
    /// `d` items a panel of points.
    points: Buffer<Lanes>,
    potential: Buffer<Lanes>,
    /// For each panel of boxes, the fields of `Boxes` one after the other.
    boxes: Buffer<Lanes>,
    /// Where each tier's panels begin, and the tier that has only one.
    starts: [usize; MAX_TIERS],
    top: usize,
    /// For each thread, what it takes to fit a plane.
    scratch: Buffer<f64>,
}

impl BoundingHierarchy {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        (len, d): (usize, usize),
        threads: usize,
    ) -> Result<()> {
        let panels = len.div_ceil(PANEL);
        allocator.reserve(&mut self.points, panels.saturating_mul(d))?;
        allocator.reserve(&mut self.potential, panels)?;
        allocator.reserve(
            &mut self.boxes,
            (panels / (PANEL - 1) + MAX_TIERS.min(len)).saturating_mul(3 * d + 1),
        )?;
        allocator.reserve(&mut self.scratch, threads.saturating_mul(scratch_len(d)))
    }

    /// `potential` is finite at each of the points.
    pub fn build(
        &mut self,
        team: Team<'_>,
        points: WeightedPoints<'_>,
        potential: &[f64],
        power: f64,
    ) -> Result<()> {
        let d = points.d;
        (self.len, self.d, self.power) = (points.len(), d, power);
        let panels = self.points.chunks_mut(d).zip(&mut *self.potential);
        for ((axes, own), (points, given)) in
            panels.zip(points.chunks(PANEL).zip(potential.chunks(PANEL)))
        {
            for (k, axis) in axes.iter_mut().enumerate() {
                *axis = from_fn(|lane| points.at(if lane < given.len() { lane } else { 0 })[k]);
            }
            *own = from_fn(|lane| given.get(lane).copied().unwrap_or(f64::NEG_INFINITY));
        }
        let (mut start, bend) = (0, f64::from(power == 2.0));
        for tier in 0..MAX_TIERS {
            let size = PANEL.pow(tier as u32 + 1);
            let members = points.chunks(PANEL * size).zip(potential.chunks(PANEL * size));
            let (count, scratch) = (members.len(), self.scratch.chunks_exact_mut(scratch_len(d)));
            let panels = self.boxes[start * (3 * d + 1)..].chunks_mut(3 * d + 1).zip(members);
            team.pass(scratch, panels, |_, scratch, (boxes, (points, potential))| {
                boxes.fill([0.0; PANEL]);
                boxes[3 * d].fill(f64::NEG_INFINITY);
                for (lane, members) in points.chunks(size).zip(potential.chunks(size)).enumerate() {
                    // The usual dimensions get loops of a known length.
                    match d {
                        2 => enclose((boxes, lane), 2, members, bend, scratch),
                        3 => enclose((boxes, lane), 3, members, bend, scratch),
                        _ => enclose((boxes, lane), d, members, bend, scratch),
                    }
                }
                Ok(())
            })?;
            (self.starts[tier], self.top) = (start, tier);
            start += count;
            if count == 1 {
                break;
            }
        }
        Ok(())
    }

    /// Finds a point of least cost less potential, and the `wanted` least of those below `bound`,
    /// among a few others. Returns their number, and that least.
    pub fn search(
        &self,
        from: &[f64],
        (wanted, bound): (usize, f64),
        query: &mut Query<'_>,
    ) -> (usize, f64) {
        let (cutoff, least) = (bound.min(0.5 * FAR), 0.5 * FAR);
        let mut candidates = Candidates {
            point: QueryPoint { at: from, power: self.power, raise },
            wanted,
            cutoff,
            least,
            len: 0,
            full: wanted,
        };
        self.descend((self.top, 0), &mut candidates, query);
        (candidates.len, candidates.least)
    }

    fn descend(
        &self,
        (tier, index): (usize, usize),
        candidates: &mut Candidates<'_>,
        query: &mut Query<'_>,
    ) {
        let (simd, mut floors) = (simd::active(), [0.0; PANEL]);
        let (d, panel) = (self.d, self.starts[tier] + index);
        let (centres, rest) = self.boxes[panel * (3 * d + 1)..].split_at(d);
        let boxes =
            Boxes { centres, reaches: &rest[..d], slopes: &rest[d..2 * d], offsets: &rest[2 * d] };
        simd.find_floors(&candidates.point, &boxes, &mut floors);
        let mut floor = simd.next_floor(&floors, f64::NEG_INFINITY);
        while floor <= candidates.limit() {
            let child = index * PANEL + simd::lane_of(floor);
            floor = simd.next_floor(&floors, floor);
            if tier > 0 {
                self.descend((tier - 1, child), candidates, query);
            } else {
                self.collect(child, candidates, query);
            }
        }
    }

    fn collect(&self, panel: usize, candidates: &mut Candidates<'_>, query: &mut Query<'_>) {
        let mut found = [[0.0; PANEL]; 2];
        let least = simd::active().reduce_panel(
            &candidates.point,
            &self.points[panel * self.d..][..self.d],
            &self.potential[panel],
            &mut found,
        );
        if least > candidates.limit() {
            return;
        }
        candidates.least = lesser(least, candidates.least);
        let (first, limit, [costs, reduced], mut len) =
            (panel * PANEL, candidates.limit(), &found, candidates.len);
        for ((column, &cost), &reduced) in (first..self.len).zip(costs).zip(reduced) {
            query.put(len, column as u32, cost, reduced);
            len += usize::from(reduced <= limit);
        }
        candidates.len = len;
        if len >= candidates.full {
            candidates.tighten(query);
        }
    }
}

impl Query<'_> {
    fn put(&mut self, at: usize, column: u32, cost: f64, reduced: f64) {
        (self.columns[at], self.costs[at], self.reduced[at]) = (column, cost, reduced);
    }
}

impl Candidates<'_> {
    fn limit(&self) -> f64 {
        if self.cutoff > self.least { self.cutoff } else { self.least }
    }

    /// Lowers the cutoff to the last of the wanted. Ties with it stay, for the caller to choose from.
    fn tighten(&mut self, query: &mut Query<'_>) {
        let values = &mut query.spare[..self.len];
        values.copy_from_slice(&query.reduced[..self.len]);
        self.cutoff =
            self.cutoff.min(*values.select_nth_unstable_by(self.wanted - 1, f64::total_cmp).1);
        for at in 0..std::mem::take(&mut self.len) {
            let reduced = query.reduced[at];
            query.put(self.len, query.columns[at], query.costs[at], reduced);
            self.len += usize::from(reduced <= self.limit());
        }
        self.full = 2 * self.len.max(self.wanted);
    }
}

fn scratch_len(d: usize) -> usize {
    (d + 1) * (d + 2) + 3 * d + 2
}

/// Sets one box. What the cost is known to lie above its tangent, `bend` times the squared
/// distance from the centre, is taken off the potential.
#[inline(always)]
fn enclose(
    (boxes, lane): (&mut [Lanes], usize),
    d: usize,
    (points, potential): (WeightedPoints<'_>, &[f64]),
    bend: f64,
    scratch: &mut [f64],
) {
    let (centre, rest) = scratch.split_at_mut(d);
    let (slope, rest) = rest.split_at_mut(d);
    let (terms, moments) = rest.split_at_mut(d + 2);
    let moments = &mut moments[..(d + 1) * (d + 2)];
    for k in 0..d {
        let [low, high] = extent((0..potential.len()).map(|i| points.at(i)[k]));
        centre[k] = low + 0.5 * (high - low);
        (boxes[k][lane], boxes[d + k][lane]) = (centre[k], (high - centre[k]).max(centre[k] - low));
    }
    let place = |i: usize| points.at(i)[..d].iter().zip(&*centre).map(|(x, centre)| x - centre);
    let bent = |i: usize| bend * place(i).map(|x| x * x).sum::<f64>();
    // Any plane would be right, so a rough least-squares fit will do.
    moments.fill(0.0);
    for i in (0..potential.len()).step_by((potential.len() / 64) | 1) {
        terms.iter_mut().zip(place(i)).for_each(|(term, x)| *term = x);
        (terms[d], terms[d + 1]) = (1.0, potential[i] - bent(i) - potential[0]);
        for (row, factor) in moments.chunks_exact_mut(d + 2).zip(&*terms) {
            row.iter_mut().zip(&*terms).for_each(|(sum, term)| *sum += factor * term);
        }
    }
    slope.fill(0.0);
    let totals = &moments[d * (d + 2)..];
    for k in (0..4).flat_map(|_| 0..d) {
        let centred = |j: usize| moments[k * (d + 2) + j] - totals[k] * totals[j] / totals[d];
        let step =
            (centred(d + 1) - (0..d).map(|j| centred(j) * slope[j]).sum::<f64>()) / centred(k);
        slope[k] += if step.abs() < 1e100 { step } else { 0.0 };
    }
    let above = |(i, &value): (usize, &f64)| {
        let (bent, rise) =
            (bent(i), slope.iter().zip(place(i)).map(|(slope, x)| slope * x).sum::<f64>());
        value - bent - rise + SLACK * (value.abs() + bent)
    };
    boxes[3 * d][lane] = potential.iter().enumerate().map(above).fold(f64::MIN, f64::max);
    (0..d).for_each(|k| boxes[2 * d + k][lane] = slope[k]);
}

#[cfg(test)]
mod tests {
    use super::super::{Clouds, Ground, Hierarchy};
    use super::*;
    use crate::input::{Inputs, Measure, Shape};
    use crate::numeric::view;
    use crate::runtime::Stream;

    #[test]
    fn a_search_finds_the_least_reduced_cost_in_any_dimension() {
        const M: usize = 700;
        for (d, power) in [(1, 2.0), (2, 1.0), (3, 2.0), (5, 1.5), (12, 2.0)] {
            let (mut stream, allocator) = (Stream::new(d as u64, 0), &mut Allocator::allocating());
            let mut values = vec![0.0; (M + 20) * d];
            stream.fill_normal(&mut values);
            let (targets, sources) = values.split_at(M * d);
            let measure = Measure::new().points(view(targets, M, d));
            let (mut clouds, mut hierarchy, mut bounds) =
                (Clouds::default(), Hierarchy::default(), BoundingHierarchy::default());
            clouds.reserve(allocator, Shape::of_points(M, M, d), Ground::SQUARED).unwrap();
            clouds.load(&Inputs { source: measure, target: measure, cost: None }).unwrap();
            hierarchy.reserve(allocator, M, d).unwrap();
            bounds.reserve(allocator, (M, d), 1).unwrap();
            Team::unwatched(None, |team| hierarchy.build((&clouds, 1), &[1.0; M], |_| true, team))
                .unwrap();
            let coarse = hierarchy.coarsen(0..M);
            let (points, coarse) = (hierarchy.points(0..M), hierarchy.points(coarse));
            let moment = |points: WeightedPoints<'_>| {
                (0..points.len()).map(|k| points.weight(k) * points.at(k)[d - 1]).sum::<f64>()
            };
            assert!((moment(points) - moment(coarse)).abs() < 1e-10);
            assert!((0..M).all(|k| points.at(k) == &targets[hierarchy.index(k) * d..][..d]));

            let g: Vec<f64> =
                (0..M).map(|k| 3.0 * points.at(k)[0].sin() + 0.1 * stream.unit()).collect();
            Team::unwatched(None, |team| bounds.build(team, points, &g, power)).unwrap();
            let ([costs, reduced, spare], columns) = (&mut [[0.0; M]; 3], &mut [0; M]);
            for x in sources.chunks(d) {
                let cost = |k: usize| {
                    x.iter()
                        .zip(points.at(k))
                        .map(|(x, y)| (x - y).powi(2))
                        .sum::<f64>()
                        .powf(0.5 * power)
                };
                let mut all: Vec<_> = (0..M).map(|k| (cost(k) - g[k], k as u32)).collect();
                all.sort_by(|p, q| p.0.total_cmp(&q.0));
                let (len, least) = bounds.search(
                    x,
                    (5, f64::INFINITY),
                    &mut Query { columns, costs, reduced, spare },
                );
                assert!((least - all[0].0).abs() < 1e-12 && len < M / 4, "{d}: {len}");
                assert!(all[..5].iter().all(|(_, k)| columns[..len].contains(k)));
            }
        }
    }
}
