//! A sample of the cost whose kernel has the whole one as its mean.
//!
//! A row draws one column from each of its strata, and an entry that is drawn q times on average
//! costs epsilon ln q more. The pairs of one feasible plan are always taken, with q = 1.

use super::cells::{CoarsePlan, TRUST};
use crate::geometry::{Combine, Cost, Problem};
use crate::input::{Shape, SparseRows};
use crate::plan::{Entry, SparsePlan};
use crate::runtime::{Allocator, Buffer, Error, Result, Stream, Team, lock};
use crate::simd;
use std::sync::Mutex;

/// Rows that draw neighbouring columns, and so find them in cache. Each row's own law is the same.
const GROUP: usize = 64;

#[derive(Default)]
pub struct Sketch {
    /// A column that is drawn twice is listed twice, the second time as forbidden.
    pub rows: SparseRows,
    /// ln q of each entry.
    pub log_rates: Buffer<f32>,
    /// Row by row.
    pub backbone: SparsePlan,
    /// The running total of the roots of b, scaled to m, and where it passes each whole number.
    cumulative: Buffer<f64>,
    guide: Buffer<u32>,
}

/// How a row draws its columns.
#[derive(Clone, Copy)]
enum Density<'a> {
    Uniform,
    /// A running total that ends at m, and a guide to it if there is one.
    Running(&'a [f64], &'a [u32]),
    /// The same over the cells of a coarse plan.
    Cells(&'a [f64], &'a CoarsePlan),
}

/// What a sample is mostly drawn by.
#[derive(Clone, Copy)]
pub enum Guide<'a> {
    /// The roots of b.
    Weights,
    Coarse(&'a CoarsePlan),
    /// The rows of the plan that has these offsets.
    Offsets(&'a [f64]),
}

/// What all the rows of one sample share.
#[derive(Clone, Copy)]
struct Draw<'a> {
    cost: Cost<'a>,
    m: usize,
    backbone: &'a [Entry],
    epsilon: f64,
    /// The seed, and the stream of the first row.
    streams: (u64, usize),
    /// The rows on earlier ranks.
    first: usize,
}

fn of_row(entries: &[Entry], i: usize) -> &[Entry] {
    let rest = &entries[entries.partition_point(|entry| (entry.source as usize) < i)..];
    &rest[..rest.iter().take_while(|entry| entry.source as usize == i).count()]
}

fn scale_running(values: &mut [f64]) {
    let (factor, mut total) = (values.len() as f64 / simd::active().total(values), 0.0);
    values.iter_mut().for_each(|x| (total, *x) = (total + *x, (total + *x) * factor));
}

/// By column, and a certain entry first. The rates keep the digits of an f32, as their logarithms do.
fn sort_row(columns: &mut [u32], rates: &mut [f64]) {
    let words: &mut [u64] = bytemuck::cast_slice_mut(rates);
    for (word, &column) in words.iter_mut().zip(&*columns) {
        *word = u64::from(column) << 32
            | u64::from(!(f64::from_bits(*word) as f32).max(f32::MIN_POSITIVE).to_bits());
    }
    words.sort_unstable();
    for (word, column) in words.iter_mut().zip(columns) {
        (*column, *word) =
            ((*word >> 32) as u32, f64::from(f32::from_bits(!(*word as u32))).to_bits());
    }
}

impl Draw<'_> {
    fn row(
        self,
        i: usize,
        density: Density<'_>,
        (columns, costs, logs): (&mut [u32], &mut [f64], &mut [f32]),
        rates: &mut [f64],
    ) -> Result<()> {
        let (m, len) = (self.m, columns.len());
        if len == m {
            columns.iter_mut().zip(0..).for_each(|(out, j)| *out = j);
            logs.fill(0.0);
            return self.cost.entries(i, columns, costs);
        }
        let (certain, rates) = (of_row(self.backbone, i), &mut rates[..len]);
        let (width, mut stream) = (
            m as f64 / (len - certain.len()) as f64,
            Stream::new(self.streams.0, self.streams.1 + (self.first + i) / GROUP),
        );
        let (mut certain, mut at, mut j) =
            (certain.iter().map(|entry| entry.target).peekable(), 0, 0);
        let mut put =
            |column: u32, rate: f64| ((columns[at], rates[at]), at) = ((column, rate), at + 1);
        let turn = (((self.first + i) % GROUP) as f64 / width).fract();
        for stratum in 0..len - certain.len() {
            let place = stream.unit() + turn;
            let level = (stratum as f64 + place - f64::from(place >= 1.0)) * width;
            let mut seek = |totals: &[f64], from: usize| {
                j = j.max(from);
                j +=
                    totals[j..totals.len() - 1].iter().take_while(|&&total| total <= level).count();
                let before = j.checked_sub(1).map_or(0.0, |before| totals[before]);
                (j, totals[j] - before, level - before)
            };
            let (column, share) = match density {
                Density::Uniform => ((level as usize).min(m - 1), 1.0),
                Density::Running(totals, guide) => {
                    let (column, share, _) = seek(
                        totals,
                        guide.get(level as usize).map_or(0, |&guided| guided as usize),
                    );
                    (column, share)
                }
                Density::Cells(totals, plan) => {
                    let (cell, share, past) = seek(totals, 0);
                    let (column, within) = plan.pick(cell, past / share);
                    (column, share * within)
                }
            };
            while let Some(column) = certain.next_if(|&certain| certain <= column as u32) {
                put(column, f64::INFINITY);
            }
            put(column as u32, (share / width).max(f64::MIN_POSITIVE));
        }
        certain.for_each(|column| put(column, f64::INFINITY));
        if matches!(density, Density::Cells(..)) {
            sort_row(columns, rates);
        }
        self.cost.entries(i, columns, costs)?;
        let mut first = 0;
        for run in columns.chunk_by(|p, q| p == q) {
            // A column that spans two strata is sure to be drawn.
            let rate = if rates[first] >= 2.0 { 1.0 } else { rates[first] / run.len() as f64 };
            rates[first..first + run.len()].fill(rate);
            costs[first + 1..first + run.len()].fill(f64::INFINITY);
            first += run.len();
        }
        simd::active().log(rates);
        logs.iter_mut().zip(&*rates).for_each(|(out, &log)| *out = log.max(-700.0) as f32);
        simd::active().add_scaled(self.epsilon, logs, costs);
        Ok(())
    }
}

impl Sketch {
    pub fn capacity(shape: Shape, samples: usize) -> usize {
        let own = (samples as u128 * shape.n as u128).div_ceil(shape.whole().n as u128) as usize;
        shape.entries().min(own.saturating_add(2 * (shape.n + shape.m)))
    }

    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        entries: usize,
    ) -> Result<()> {
        allocator.reserve(&mut self.rows.values, entries)?;
        allocator.reserve(&mut self.log_rates, entries)?;
        self.rows.pattern.reserve(allocator, shape.n, entries)?;
        self.backbone.reserve(allocator, shape.n + shape.m + 1)?;
        allocator.reserve(&mut self.cumulative, shape.m)?;
        allocator.reserve(&mut self.guide, shape.m)
    }

    /// Takes the pairs of the north-west corner rule as the backbone. Ranks go on from each other in turn.
    pub fn lay_corner(&mut self, problem: &Problem<'_>) {
        let ([ranks, _], has_weight) = (problem.ranks(), problem.a.iter().any(|&a| a > 0.0));
        let last = ranks.most(if has_weight { ranks.own() as f64 } else { 0.0 }) as usize;
        let first = problem.b.iter().position(|&b| b > 0.0).unwrap_or(0);
        let mut reached = [first as f64, problem.b[first]];
        self.backbone.clear();
        for turn in 0..=last {
            let own = (turn == ranks.own())
                .then(|| self.walk_corner(problem, (reached[0] as usize, reached[1]), turn < last));
            reached = ranks.totals(own.map_or([0.0; 2], |(j, demand)| [j as f64, demand]));
        }
    }

    /// From a target and what it still needs, to where the next rank's first source finds them.
    fn walk_corner(
        &mut self,
        problem: &Problem<'_>,
        (mut j, mut demand): (usize, f64),
        has_more: bool,
    ) -> (usize, f64) {
        const ELSEWHERE: usize = usize::MAX;
        let has_weight = |&(_, weight): &(usize, f64)| weight > 0.0;
        let mut sources = problem
            .a
            .iter()
            .copied()
            .enumerate()
            .filter(has_weight)
            .chain(has_more.then_some((ELSEWHERE, 0.0)));
        let mut targets =
            problem.b.iter().copied().enumerate().skip(j + 1).filter(has_weight).peekable();
        let (mut i, mut supply) = sources.next().unwrap_or((ELSEWHERE, 0.0));
        while i != ELSEWHERE {
            self.backbone.push(i, j, 1.0);
            let lead = supply - demand;
            let next_source =
                (lead <= 0.0 || targets.peek().is_none()).then(|| sources.next()).flatten();
            let next_target =
                (lead >= 0.0 || next_source.is_none()).then(|| targets.next()).flatten();
            if next_source.is_none() && next_target.is_none() {
                break;
            }
            ((i, supply), (j, demand)) =
                (next_source.unwrap_or((i, lead)), next_target.unwrap_or((j, -lead)));
        }
        (j, demand)
    }

    /// Takes these pairs as the backbone.
    pub fn lay(&mut self, entries: &[Entry]) {
        self.backbone.assign(entries);
        self.backbone.slots()[..entries.len()]
            .sort_unstable_by_key(|entry| (entry.source, entry.target));
    }

    /// Deals the samples out by the roots of a, and returns the number of entries.
    fn allot(&mut self, problem: &Problem<'_>, samples: usize) -> Result<usize> {
        let (starts, m) = (&mut self.rows.pattern.starts, problem.shape.m);
        let per_root =
            samples as f64 / problem.ranks()[0].total(problem.a.iter().map(|a| a.sqrt()).sum());
        starts.fill(0);
        self.backbone.entries().iter().for_each(|entry| starts[entry.source as usize + 1] += 1);
        for (i, a) in problem.a.iter().enumerate() {
            let drawn = if samples >= problem.shape.whole().entries() {
                m
            } else {
                (a.sqrt() * per_root).round().max(1.0) as usize
            };
            starts[i + 1] = starts[i] + m.min(starts[i + 1] + drawn);
        }
        let entries = starts[problem.shape.n];
        self.reserve(&mut Allocator::allocating(), problem.shape, entries).map(|()| entries)
    }

    /// Returns the number of entries.
    pub fn draw(
        &mut self,
        problem: &mut Problem<'_>,
        team: Team<'_>,
        (samples, epsilon): (usize, f64),
        (seed, round): (u64, usize),
        by: Guide<'_>,
    ) -> Result<usize> {
        let entries = self.allot(problem, samples)?;
        let Self {
            rows: SparseRows { pattern, values, .. },
            log_rates,
            backbone,
            cumulative,
            guide,
        } = self;
        cumulative.iter_mut().zip(problem.b).for_each(|(out, b)| *out = b.sqrt());
        scale_running(cumulative);
        guide.iter_mut().enumerate().fold(0, |j, (level, out)| {
            *out = (j + cumulative[j..cumulative.len() - 1]
                .iter()
                .take_while(|&&total| total <= level as f64)
                .count()) as u32;
            *out as usize
        });
        let (bands, starts, m) = (problem.bands, &*pattern.starts, problem.shape.m);
        let streams = (seed, round * problem.shape.whole().n);
        let draw = Draw {
            cost: problem.cost,
            m,
            backbone: backbone.entries(),
            epsilon,
            streams,
            first: problem.parts[0].first,
        };
        let start = |i| starts[i];
        let states = bands
            .split_at(&mut pattern.columns, start)
            .zip(bands.split_at(values, start))
            .zip(bands.split_at(log_rates, start));
        let failure = Mutex::new(None::<(usize, Error)>);
        let fill = |[first, i]: [usize; 2],
                    density: Density<'_>,
                    ((columns, costs), logs): &mut ((&mut [u32], &mut [f64]), &mut [f32]),
                    rates: &mut [f64]| {
            let range = starts[i] - starts[first]..starts[i + 1] - starts[first];
            let drawn = draw.row(
                i,
                density,
                (&mut columns[range.clone()], &mut costs[range.clone()], &mut logs[range]),
                rates,
            );
            let Err(error) = drawn else { return true };
            let earliest = &mut *lock(&failure);
            *earliest = earliest.take_if(|(at, _)| *at < i).or(Some((i, error)));
            false
        };
        if let Guide::Offsets(offsets) = by {
            problem.each_row(team, states, Combine::Nothing, |row, out, scratch| {
                let (reduced, least) = row.reduce(offsets, scratch.reduced);
                simd::active().decay(
                    reduced,
                    least.min(f64::MAX),
                    1.0 / epsilon,
                    scratch.spare,
                    row.upcoming,
                );
                let (factor, mut total) =
                    (TRUST * m as f64 / simd::active().total(scratch.spare).max(1.0), 0.0);
                let rest = if least.is_finite() { 1.0 - TRUST } else { 1.0 };
                for (out, plain) in scratch.spare.iter_mut().zip(&**cumulative) {
                    total += *out;
                    *out = factor * total + rest * plain;
                }
                fill(
                    [row.index - row.in_band, row.index],
                    Density::Running(scratch.spare, &[]),
                    out,
                    scratch.reduced,
                );
            })?;
        } else {
            let is_uniform = problem.b.iter().all(|&b| b == problem.b[0]);
            let density =
                if is_uniform { Density::Uniform } else { Density::Running(cumulative, guide) };
            problem.each_tiled_band(
                problem.cost.readers(team),
                states,
                Combine::Nothing,
                |team, rows, mut out, _, scratch| {
                    for i in rows.clone() {
                        team.proceed()?;
                        let density = match by {
                            Guide::Coarse(plan) => Density::Cells(
                                plan.row(i, m as f64, (scratch.reduced, scratch.spare)),
                                plan,
                            ),
                            _ => density,
                        };
                        if !fill([rows.start, i], density, &mut out, scratch.reduced) {
                            break;
                        }
                    }
                    Ok(())
                },
            )?;
        }
        lock(&failure).take().map_or(Ok(entries), |(_, error)| Err(error))
    }
}
