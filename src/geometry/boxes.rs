//! The least of cost less potential from a point to many sites, without looking at most of them.
//!
//! The cost is the Euclidean distance to a power of at least 1, so it lies above its tangent at a
//! box's centre. The potential lies below a plane over each box. The two bound the whole box.

use super::points::raise;
use super::sites::{AXES, Site};
use crate::runtime::{Allocator, Buffer, Result, Team};
use crate::simd::{self, FAR, Family, Lanes, PANEL, QueryPoint, SLACK, lesser};
use std::array::from_fn;

/// A box of one tier holds `PANEL` of the tier below, so this many cover every measure.
const MAX_TIERS: usize = 8;

#[derive(Default)]
pub struct Boxes {
    len: usize,
    power: f64,
    points: Buffer<[Lanes; AXES]>,
    potential: Buffer<Lanes>,
    families: Buffer<Family>,
    /// Where each tier's families begin, and the tier that has only one.
    starts: [usize; MAX_TIERS],
    top: usize,
}

/// A search, with arrays that have room for every site.
pub struct Query<'a> {
    pub columns: &'a mut [u32],
    pub costs: &'a mut [f64],
    pub reduced: &'a mut [f64],
    pub spare: &'a mut [f64],
}

/// How far a search has come.
struct Candidates {
    point: QueryPoint,
    wanted: usize,
    /// No site above both of these is wanted.
    cutoff: f64,
    least: f64,
    len: usize,
    full: usize,
}

impl Boxes {
    pub fn reserve(&mut self, allocator: &mut Allocator, len: usize) -> Result<()> {
        let panels = len.div_ceil(PANEL);
        allocator.reserve(&mut self.points, panels)?;
        allocator.reserve(&mut self.potential, panels)?;
        allocator.reserve(&mut self.families, panels / (PANEL - 1) + MAX_TIERS.min(len))
    }

    /// `sites` should be arranged, and `potential` is finite at each.
    pub fn build(
        &mut self,
        team: Team<'_>,
        sites: &[Site],
        potential: &[f64],
        power: f64,
    ) -> Result<()> {
        let panels = self.points.iter_mut().zip(&mut *self.potential);
        for ((points, own), (sites, given)) in
            panels.zip(sites.chunks(PANEL).zip(potential.chunks(PANEL)))
        {
            *points = from_fn(|k| from_fn(|lane| sites.get(lane).unwrap_or(&sites[0]).at[k]));
            *own = from_fn(|lane| given.get(lane).copied().unwrap_or(f64::NEG_INFINITY));
        }
        (self.len, self.power) = (sites.len(), power);
        let mut start = 0;
        for tier in 0..MAX_TIERS {
            let size = PANEL.pow(tier as u32 + 1);
            let members = sites.chunks(PANEL * size).zip(potential.chunks(PANEL * size));
            let count = members.len();
            team.each(
                self.families[start..].iter_mut().zip(members),
                |(family, (sites, potential))| {
                    family.offsets.fill(f64::NEG_INFINITY);
                    for (lane, (sites, potential)) in
                        sites.chunks(size).zip(potential.chunks(size)).enumerate()
                    {
                        enclose(family, lane, (sites, potential), f64::from(power == 2.0));
                    }
                },
            )?;
            (self.starts[tier], self.top) = (start, tier);
            start += count;
            if count == 1 {
                break;
            }
        }
        Ok(())
    }

    /// Finds a site of least cost less potential, and the `wanted` least of those below `bound`,
    /// among a few others. Returns their number, and that least.
    pub fn search(
        &self,
        from: &Site,
        (wanted, bound): (usize, f64),
        query: &mut Query<'_>,
    ) -> (usize, f64) {
        let (cutoff, least) = (bound.min(0.5 * FAR), 0.5 * FAR);
        let mut candidates = Candidates {
            point: QueryPoint { at: from.at, power: self.power, raise },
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
        candidates: &mut Candidates,
        query: &mut Query<'_>,
    ) {
        let (simd, mut floors) = (simd::active(), [0.0; PANEL]);
        simd.find_floors(&candidates.point, &self.families[self.starts[tier] + index], &mut floors);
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

    fn collect(&self, panel: usize, candidates: &mut Candidates, query: &mut Query<'_>) {
        let mut found = [[0.0; PANEL]; 2];
        let least = simd::active().reduce_panel(
            &candidates.point,
            &self.points[panel],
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

impl Candidates {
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

/// Sets one box. What the cost is known to lie above its tangent, `bend` times the squared
/// distance from the centre, is taken off the potential.
fn enclose(family: &mut Family, lane: usize, (sites, potential): (&[Site], &[f64]), bend: f64) {
    let [low, high] = Site::corners(sites.iter().copied());
    let centre: [f64; AXES] = from_fn(|k| low[k] + 0.5 * (high[k] - low[k]));
    let dot = |p: [f64; AXES], q: [f64; AXES]| p[0] * q[0] + p[1] * q[1] + p[2] * q[2];
    let members = sites.iter().zip(potential).map(|(site, &potential)| {
        let place: [f64; AXES] = from_fn(|k| site.at[k] - centre[k]);
        (place, potential, bend * dot(place, place))
    });
    // Any plane would be right, so a rough least-squares fit will do.
    let mut moments = [[0.0; AXES + 2]; AXES + 1];
    for ([x, y, z], value, bent) in members.clone().step_by((sites.len() / 64) | 1) {
        let terms = [x, y, z, 1.0, value - bent - potential[0]];
        for (row, factor) in moments.iter_mut().zip(terms) {
            row.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
        }
    }
    let (mut slope, totals) = ([0.0; AXES], moments[AXES]);
    for k in (0..AXES).cycle().take(4 * AXES) {
        let [x, y, z, _, value] = from_fn(|j| moments[k][j] - totals[k] * totals[j] / totals[AXES]);
        let step = (value - dot([x, y, z], slope)) / [x, y, z][k];
        slope[k] += if step.abs() < 1e100 { step } else { 0.0 };
    }
    family.offsets[lane] = members
        .map(|(place, value, bent)| value - bent - dot(slope, place) + SLACK * (value.abs() + bent))
        .fold(f64::MIN, f64::max);
    for k in 0..AXES {
        (family.centres[k][lane], family.derivatives[k][lane]) = (centre[k], slope[k]);
        family.reaches[k][lane] = (high[k] - centre[k]).max(centre[k] - low[k]);
    }
}
