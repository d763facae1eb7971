//! A kernel that computes, in every pass, only the panels of each row that hold its mass.
//!
//! Boxes bound cost less potential anew at each pass, so what is left out is bounded at every iterate.
//! Computing a panel is quicker than reading it from memory, and none is stored. On ranks, each
//! holds all the targets.

use super::super::tuning::{
    LEFT_OUT, LIGHT, ROUGH_MARGIN, SEARCH_PANELS, STORED_SINGLE_ERROR, TRUNCATED_ENTRIES,
    TRUNCATED_WINDOW,
};
use super::operator::{Accuracy, Kernel, Pass, RowMasses};
use super::sampling::draw_entries;
use crate::geometry::{
    BandSpace, Bands, BoundingHierarchy, Clouds, Combine, MAX_TRUNCATED_DIMENSION, Passes, Problem,
    Scratch, Shortlist, margin_for,
};
use crate::input::Shape;
use crate::numeric::view_mut;
use crate::plan::{self, Gibbs, Stored, Truncation};
use crate::runtime::{Allocator, Buffer, Part, Result, Team, lock, sum};
use crate::simd::{self, FAR, Kept, Lanes, Offsets, PANEL, Real, Walk};
use bytemuck::cast_slice_mut;
use faer::MatMut;
use std::sync::Mutex;

const SAMPLED_ROWS: usize = 64;
const UNKNOWN: u32 = u32::MAX;

/// What a pass finds in a row.
#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Found {
    least: f64,
    sum: f64,
    priced: f64,
    /// The panel of the least, where the next pass looks first.
    panel: u32,
}

#[derive(Default)]
pub struct Truncated {
    /// This rank's sources, and all the targets.
    clouds: Clouds,
    truncation: Truncation,
    plan: Gibbs,
    has_plan: bool,
    /// The margin of the passes before the last, in epsilons.
    rough_margin: f64,
    left_out: f64,
    /// These three go in the order of the boxes.
    rows: Buffer<Found>,
    offsets: Buffer<f64>,
    columns: Buffer<f64>,
    lifts: Buffer<f64>,
    /// By the indices of either side.
    spare: [Buffer<f64>; 2],
    bands: BandSpace,
    /// Where this rank's targets lie among all, if they are spread.
    own_targets: Option<std::ops::Range<usize>>,
    /// That by all the targets, if they are spread. Locked, because it is computed when it is read.
    gradient: Mutex<Buffer<f64>>,
}

/// What the rows of one pass share.
#[derive(Clone, Copy)]
struct Rows<'a> {
    clouds: &'a Clouds,
    boxes: &'a BoundingHierarchy,
    offsets: Offsets<'a>,
    masses: RowMasses<'a>,
    epsilon: f64,
    margin: f64,
}

impl Rows<'_> {
    /// Finds the panels that row `i` keeps, from the panel `hint`. Returns their number, the least cost
    /// less offset, and the panel of that.
    #[inline]
    fn find(
        &self,
        i: usize,
        hint: u32,
        scratch: &mut Scratch<'_>,
        costs: &mut [Lanes],
    ) -> (usize, f64, u32) {
        let (simd, from) = (simd::active(), &mut [0.0; MAX_TRUNCATED_DIMENSION]);
        let (point, tree) =
            (&self.boxes.seen_from(self.clouds.query(0, i, from)), self.boxes.tree());
        let (targets, reduced) = ((tree, self.offsets), scratch.reduced.as_chunks_mut().0);
        let hinted = Kept { panels: &mut [hint], reduced, costs: &mut [] };
        let above = if hint == UNKNOWN {
            f64::INFINITY
        } else {
            simd.keep_panels(targets, point, 0.0, hinted).1
        };
        // A heavy row feeds many light columns, each of which must see it.
        let heavy = LIGHT * self.masses.weights[i] * self.clouds.counts()[1] as f64;
        let margin = self.epsilon * (self.margin + if heavy > 1.0 { heavy.ln() } else { 0.0 });
        // The boxes know the least with the lifts, which is lower, so a second walk may be needed.
        let mut above = if above.is_finite() { above } else { self.boxes.least(point.at) };
        loop {
            let limit = (above + margin).min(0.5 * FAR);
            let len = simd.walk(tree, point, limit, &mut Walk::default(), scratch.indices);
            let kept = Kept { panels: &mut scratch.indices[..len], reduced, costs };
            let found = simd.keep_panels(targets, point, limit, kept);
            if found.1 <= above || above >= 0.5 * FAR {
                return found;
            }
            above = found.1;
        }
    }

    /// Writes the entries of row `i` into `spare`, and into `reduced` each one's share of the row plus its
    /// share of its column. Returns their number, and the sum of the latter shares.
    fn share(
        &self,
        (i, mass): (usize, f64),
        hint: u32,
        inverses: &[Lanes],
        scratch: &mut Scratch<'_>,
    ) -> (usize, f64) {
        if mass.is_nan() || mass <= 0.0 {
            return (0, 0.0);
        }
        let (simd, (len, least, _)) = (simd::active(), self.find(i, hint, scratch, &mut []));
        let entries = &mut scratch.spare[..len * PANEL];
        simd.decay(scratch.reduced, least, 1.0 / self.epsilon, entries, &[]);
        let (unit, shares) = (1.0 / simd.total(entries), &mut scratch.reduced[..len * PANEL]);
        for ((out, entries), &panel) in shares
            .as_chunks_mut::<PANEL>()
            .0
            .iter_mut()
            .zip(entries.as_chunks::<PANEL>().0)
            .zip(&*scratch.indices)
        {
            *out = std::array::from_fn(|k| {
                entries[k] * unit * (1.0 + mass * inverses[panel as usize][k])
            });
        }
        (len * PANEL, (simd.total(shares) - 1.0).max(1e-9))
    }

    /// Scales row `i` to its mass, and adds it to the column totals.
    #[inline]
    fn scale<T: Real>(
        &self,
        i: usize,
        row: &mut Found,
        scratch: &mut Scratch<'_>,
        costs: &mut [Lanes],
    ) {
        let (simd, (len, least, panel)) = (simd::active(), self.find(i, row.panel, scratch, costs));
        if !least.is_finite() {
            return;
        }
        let entries = &mut cast_slice_mut::<f64, T>(scratch.spare)[..len * PANEL];
        simd.decay(scratch.reduced, least, 1.0 / self.epsilon, entries, &[]);
        let sum = simd.total(entries);
        let factor = self.masses.factor(i, least, sum);
        simd.add_panels(
            factor,
            &scratch.indices[..len],
            entries.as_chunks().0,
            scratch.totals.as_chunks_mut().0,
        );
        let priced =
            if costs.is_empty() { 0.0 } else { factor * simd.dot(entries, costs.as_flattened()) };
        *row = Found { least, sum, priced, panel };
    }
}

/// A row's arrays have whole panels, and room for a walk to end.
fn padded(m: usize) -> usize {
    m.next_multiple_of(PANEL) + PANEL
}

impl Truncated {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        ground: crate::geometry::Ground,
        threads: usize,
    ) -> Result<()> {
        let own = Shape::of_points(shape.n, shape.whole().m, shape.d);
        self.clouds.reserve(allocator, own, ground)?;
        self.truncation.reserve(allocator, own, self.clouds.d, threads)?;
        self.plan.reserve(allocator, own)?;
        allocator.reserve(&mut self.rows, own.n)?;
        allocator.reserve_each([&mut self.offsets, &mut self.columns], padded(own.m))?;
        allocator.reserve(&mut self.lifts, own.m.div_ceil(PANEL))?;
        allocator.reserve_each(self.spare.each_mut(), own.n.max(own.m))?;
        allocator
            .reserve(&mut lock(&self.gradient), if shape.is_ring() { own.m * own.d } else { 0 })?;
        self.bands.reserve(allocator, Shape { m: padded(own.m), ..own }, threads)
    }

    /// Takes in the points, and tells whether boxes can hold them.
    pub fn arrange(&mut self, problem: &mut Problem<'_>, team: Team<'_>) -> Result<bool> {
        let (own, part) = (problem.clouds().expect("a problem on points"), problem.parts[1]);
        self.clouds.gather(own, [Part::default(), part]);
        self.own_targets = part.ranks.exist().then(|| part.first..part.first + part.own_len(0));
        let (bound, ranks) = (self.clouds.radial_bound(), problem.ranks()[0]);
        let fits = !ranks.any(bound.is_none());
        ranks.agreed()?;
        let Some(bound) = bound.filter(|_| fits) else { return Ok(false) };
        if self.own_targets.is_none() {
            problem.vouch(bound);
        }
        self.rows.iter_mut().for_each(|row| row.panel = UNKNOWN);
        self.has_plan = false;
        let [sources, targets] = &mut self.truncation.boxes;
        sources.arrange_side(&self.clouds, 0, team)?;
        targets.arrange_side(&self.clouds, 1, team).map(|()| true)
    }

    /// What a row costs in a rough pass with these offsets, in panels, by a sample of them.
    pub fn width(
        &mut self,
        problem: &Problem<'_>,
        (offsets, epsilon): (&[f64], f64),
        team: Team<'_>,
    ) -> Result<f64> {
        let (boxes, all) =
            (&mut self.truncation.boxes[1], &mut self.spare[0][..self.clouds.counts()[1]]);
        problem.parts[1].gather(offsets, all);
        boxes.fit(all, team)?;
        let (from, mut counts) = (&mut [0.0; MAX_TRUNCATED_DIMENSION], [0.0; 2]);
        let rows = (0..problem.a.len()).filter(|&i| problem.a[i] > 0.0);
        for i in rows.clone().step_by((rows.count() / SAMPLED_ROWS) | 1) {
            let from = self.clouds.query(0, i, from);
            boxes.each_below(from, boxes.least(from) + self.rough_margin * epsilon, |_, _| {
                counts[0] += 1.0
            });
            counts[1] += 1.0;
        }
        let [panels, rows] = problem.ranks()[0].totals(counts);
        Ok(SEARCH_PANELS + panels / rows)
    }

    /// Fits the boxes to the offsets of a pass. A light column is sought as if it were heavier, since
    /// its own sum must be right, and not only small.
    fn fit(&mut self, pass: &Pass<'_, '_>) -> Result<()> {
        let (m, part, boxes) =
            (self.clouds.counts()[1], pass.problem.parts[1], &mut self.truncation.boxes[1]);
        let [offsets, lifted] = self.spare.each_mut().map(|spare| &mut spare[..m]);
        part.gather(pass.offsets, offsets);
        part.gather(pass.wanted, lifted);
        let light = LIGHT / m as f64;
        lifted.iter_mut().for_each(|x| {
            *x = if 0.0 < *x && *x < light { pass.epsilon * (light / *x).ln() } else { 0.0 }
        });
        boxes.pack(lifted, 0.0, &mut self.offsets);
        for (out, lifts) in self.lifts.iter_mut().zip(self.offsets.as_chunks::<PANEL>().0) {
            *out = lifts.iter().fold(0.0, |most, &lift| simd::greater(lift, most));
        }
        boxes.pack(offsets, f64::NEG_INFINITY, &mut self.offsets);
        simd::active().add_scaled(1.0, offsets, lifted);
        boxes.fit(lifted, pass.team)
    }

    fn bands(&self) -> Bands {
        let [n, m] = self.clouds.counts();
        Bands::new(Shape {
            nonzeros: Some(n * m.min(TRUNCATED_ENTRIES)),
            ..Shape::of_points(n, padded(m), 0)
        })
    }

    fn stored(&self) -> plan::Truncated<'_> {
        plan::Truncated { plan: &self.plan, clouds: &self.clouds, truncation: &self.truncation }
    }

    /// The derivative by this rank's points of one side, if both are spread.
    pub fn add_spread_gradient(
        &self,
        side: usize,
        team: Team<'_>,
        mut out: MatMut<'_, f64>,
    ) -> Result<()> {
        if side == 0 {
            return self.stored().add_gradient(0, team, out);
        }
        let (all, d) = (&mut **lock(&self.gradient), out.ncols());
        all.fill(0.0);
        self.stored().add_gradient(1, team, view_mut(all, all.len() / d, d))?;
        team.ranks().sum(all);
        for (out, row) in
            out.as_mut().row_iter_mut().zip(self.own_targets.clone().into_iter().flatten())
        {
            out.iter_mut().zip(&all[row * d..]).for_each(|(out, slope)| *out += slope);
        }
        Ok(())
    }
}

impl Passes for Truncated {
    fn soft_minima(
        &mut self,
        (team, Problem { parts, .. }): (Team<'_>, &Problem<'_>),
        (side, epsilon): (usize, f64),
        offsets: &[f64],
    ) -> Result<Option<&[f64]>> {
        let (counts, [given, found]) = (self.clouds.counts(), &mut self.spare);
        let (given, found, boxes) = (
            &mut given[..counts[1 - side]],
            &mut found[..counts[side]],
            &mut self.truncation.boxes[1 - side],
        );
        [parts[1], Part::default()][side].gather(offsets, given);
        boxes.fit(given, team)?;
        boxes.soft_minima(
            (&self.clouds, side),
            [epsilon, margin_for(given.len(), 0.0)],
            team,
            found,
        )?;
        let (ranks, len) = (parts[0].ranks, counts[side]);
        if side == 0 || !ranks.exist() {
            return Ok(Some(&self.spare[1][..len]));
        }
        let [all, found] = self.spare.each_mut().map(|spare| &mut spare[..len]);
        super::rows::merge_soft_minima(ranks, epsilon, found, all);
        all.copy_from_slice(found);
        let own = self.own_targets.as_ref().map_or(len, |own| own.len().max(1));
        parts[1].take(all, f64::INFINITY, &mut found[..own]);
        Ok(Some(&found[..own]))
    }
}

impl Kernel for Truncated {
    fn name(&self) -> &'static str {
        "truncated kernel"
    }

    fn prepare(
        &mut self,
        _: &mut Problem<'_>,
        Accuracy { tolerance, .. }: Accuracy,
    ) -> Option<f64> {
        // A row that lacks this share is off by as much, and so are the columns that it feeds.
        self.left_out = LEFT_OUT * tolerance;
        self.truncation.margin = margin_for(self.clouds.counts()[1], 0.5 * self.left_out);
        self.rough_margin = (ROUGH_MARGIN - tolerance.max(STORED_SINGLE_ERROR).ln())
            .clamp(ROUGH_MARGIN, self.truncation.margin.max(ROUGH_MARGIN));
        Some(STORED_SINGLE_ERROR + self.left_out)
    }

    fn left_out(&self) -> f64 {
        self.left_out
    }

    fn rebuild(&mut self, pass: Pass<'_, '_>, with_cost: bool) -> Result<Option<f64>> {
        self.fit(&pass)?;
        let Pass { problem, team, epsilon, is_single, masses, least, sums, columns, .. } = pass;
        let (bands, [sources, boxes]) = (self.bands(), &self.truncation.boxes);
        let margin = if with_cost { self.truncation.margin } else { self.rough_margin };
        let offsets = Offsets { values: self.offsets.as_chunks().0, lifts: &self.lifts };
        let rows = Rows { clouds: &self.clouds, boxes, offsets, masses, epsilon, margin };
        let scale = if is_single { Rows::scale::<f32> } else { Rows::scale::<f64> };
        let layout = (bands, self.columns.len(), problem.ranks()[0]);
        self.bands.run(
            team,
            layout,
            bands.split(&mut self.rows),
            Combine::Sum(&mut self.columns),
            |team, places, found, tile, mut scratch| {
                let costs = if with_cost { tile.as_chunks_mut().0 } else { &mut [] };
                for (place, row) in places.zip(found) {
                    if place % PANEL == 0 {
                        team.proceed()?;
                    }
                    let i = sources.index(place);
                    *row = Found { least: 0.0, sum: 0.0, priced: 0.0, ..*row };
                    if masses.weights[i] > 0.0 {
                        scale(&rows, i, row, &mut scratch, costs);
                    }
                }
                Ok(())
            },
        )?;
        sources
            .indices()
            .zip(&*self.rows)
            .for_each(|(i, row)| (least[i], sums[i]) = (row.least, row.sum));
        let all = &mut self.spare[0];
        boxes.indices().zip(&*self.columns).for_each(|(j, &total)| all[j] = total);
        problem.parts[1].take(all, 0.0, columns);
        Ok(with_cost.then(|| sum(self.rows.iter().map(|row| row.priced))))
    }

    fn draw(
        &mut self,
        pass: Pass<'_, '_>,
        (lists, per_point): (&mut Shortlist, usize),
    ) -> Result<()> {
        self.fit(&pass)?;
        let Pass { problem, team, epsilon, masses, least, sums, columns, .. } = pass;
        let (bands, [sources, boxes], m) =
            (self.bands(), &self.truncation.boxes, self.clouds.counts()[1]);
        let inverses = &mut self.spare[0][..m];
        problem.parts[1].gather(columns, inverses);
        inverses.iter_mut().for_each(|sum| *sum = if *sum > 1e-100 { 1.0 / *sum } else { 0.0 });
        let live = inverses.iter().filter(|&&x| x > 0.0).count() as f64;
        boxes.pack(inverses, 0.0, &mut self.columns);
        let offsets = Offsets { values: self.offsets.as_chunks().0, lifts: &self.lifts };
        let rows = Rows {
            clouds: &self.clouds,
            boxes,
            offsets,
            masses,
            epsilon,
            margin: self.truncation.margin.min(self.rough_margin),
        };
        let layout = (bands, self.columns.len(), Default::default());
        let mass = |i: usize| sums[i] * masses.factor(i, least[i], sums[i]);
        let share = |place: usize, scratch: &mut Scratch<'_>| {
            let i = sources.index(place);
            rows.share((i, mass(i)), self.rows[place].panel, self.columns.as_chunks().0, scratch)
        };
        // A row gets slots for the columns that it feeds.
        let fed = &mut self.spare[1][..self.rows.len()];
        self.bands.run(
            team,
            layout,
            bands.split(fed),
            Combine::Nothing,
            |team, places, fed, _, mut scratch| {
                for (place, fed) in places.zip(fed) {
                    team.proceed()?;
                    *fed = share(place, &mut scratch).1;
                }
                Ok(())
            },
        )?;
        let total = problem.ranks()[0].total(simd::active().total(fed)).max(live);
        lists.deal(false, |place| Shortlist::slots_for(per_point, fed[place] / total, live).min(m));
        self.bands.run(
            team,
            layout,
            lists.split(bands),
            Combine::Nothing,
            |team, places, mut lists, _, mut scratch| {
                for (k, place) in places.enumerate().filter(|&(_, place)| fed[place] > 0.0) {
                    team.proceed()?;
                    let (i, len) = (sources.index(place), share(place, &mut scratch).0);
                    let column = |at: usize| {
                        boxes.index(
                            (m - 1).min(scratch.indices[at / PANEL] as usize * PANEL + at % PANEL),
                        )
                    };
                    draw_entries(
                        (i, mass(i)),
                        [&scratch.spare[..len], &scratch.reduced[..len]],
                        column,
                        lists.row(k),
                    );
                }
                Ok(())
            },
        )
    }

    fn steps_between_reviews(&self, _: &Problem<'_>) -> Option<u64> {
        Some(TRUNCATED_WINDOW)
    }

    fn boxes(&self) -> Option<&[BoundingHierarchy; 2]> {
        Some(&self.truncation.boxes)
    }

    fn take_plan(&mut self, problem: &mut Problem<'_>, team: Team<'_>, plan: &Gibbs) -> Result<()> {
        self.plan.factors.copy_from_slice(&plan.factors);
        self.plan.least.copy_from_slice(&plan.least);
        problem.parts[1].gather(&plan.offsets, &mut self.plan.offsets);
        self.plan.epsilon = plan.epsilon;
        self.truncation.fit(&self.plan, &mut self.spare[0][..plan.least.len()], team)?;
        self.has_plan = true;
        Ok(())
    }

    fn cost(
        &mut self,
        _: &mut Problem<'_>,
        team: Team<'_>,
        _: &Gibbs,
        priced: &mut [f64],
    ) -> Result<f64> {
        self.stored().price_rows(team, priced).map(|()| sum(priced.iter().copied()))
    }

    fn plan<'a>(&'a self, _: &'a Gibbs, _: Option<&'a Clouds>) -> Option<Stored<'a>> {
        let plan = self.stored();
        Some(if self.has_plan { Stored::Truncated(plan) } else { Stored::Implicit(plan.whole()) })
    }
}
