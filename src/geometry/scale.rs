//! The scale of a cost, from which an unset epsilon is taken.
//!
//! It is a trimmed mean of the cost above a low quantile, under the product of the weights. So it
//! follows the cost's scale, and ignores a shift, outliers, and which measure is the source. A large
//! cost is judged by a sample of its pairs, which is the same for every form of cost and on any ranks.
//! Ranks exchange only sums, and never the costs.

use super::Problem;
use super::passes::{ByRows, Costs};
use crate::input::Shape;
use crate::runtime::{Allocator, Buffer, Part, Ranks, Result, Stream, Team};

/// Up to this many pairs are all read, so that the order of the points does not matter.
const ALL: usize = 1 << 14;
/// The pairs of a sample, whose error is about 1%.
const SAMPLE: usize = 1 << 13;
/// The low quantile and the median. No simple fraction equals them, so rounding cannot move them from
/// one entry to the next.
const LOW: f64 = 0.047_123_9;
const MIDDLE: f64 = 0.499_871_3;
/// Among few points the low quantile rises, as far as this, past the pairs of the heaviest one.
const MOST_LOW: f64 = 0.262_137_1;
/// An excess loses its weight between this many medians and twice as many.
const FENCE: f64 = 8.0;
/// Pairs without excess, such as one that has nearly all the weight, thin the mean by at most this.
const DILUTION: f64 = 4.0;
/// Equal entries this many times above the range of the others stand for forbidden pairs.
const MASK: f64 = 1e4;

/// A cost, and the weight of its pair.
type Entry = [f64; 2];

#[derive(Default)]
pub struct CostScale {
    /// This rank's, of which `len` are in use.
    entries: Buffer<Entry>,
    len: usize,
    /// The largest share of its side's mass that a point of this rank has.
    heaviest: f64,
    /// For each stratum of each side's weights, the point that was drawn, among those of all ranks.
    picks: [Buffer<f64>; 2],
}

/// A part of a finite cost, whose rows and columns are runs of all the sources and targets.
pub struct Block<'a, C> {
    /// Each totals 1.
    pub weights: [&'a [f64]; 2],
    /// The share of each side's mass that comes before the block, and the share in it.
    pub spans: [[f64; 2]; 2],
    /// The share of the pairs' weight that is in it.
    pub share: f64,
    pub cost: C,
}

/// The stratum of the target that goes with one of the source. It is its own inverse, so exchanging
/// the measures transposes the sample.
fn partner(stratum: usize) -> usize {
    stratum.reverse_bits() >> (usize::BITS - SAMPLE.ilog2())
}

impl CostScale {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        let pairs = shape.whole().n.saturating_mul(shape.whole().m);
        allocator.reserve(&mut self.entries, pairs.min(ALL))?;
        allocator.reserve_each(self.picks.each_mut(), if pairs > ALL { SAMPLE } else { 0 })
    }

    /// Of a cost whose finite entries `cost` gives, or 0 if they are all the same.
    pub fn of_entries(&mut self, weights: [&[f64]; 2], cost: impl Fn(usize, usize) -> f64) -> f64 {
        (self.len, self.heaviest) = (0, 0.0);
        let block = Block { weights, spans: [[0.0, 1.0]; 2], share: 1.0, cost };
        self.add(weights[0].len().saturating_mul(weights[1].len()), block);
        self.of_blocks(Ranks::default())
    }

    /// Takes in a block of a cost of this many pairs.
    pub fn add(&mut self, pairs: usize, block: Block<'_, impl Fn(usize, usize) -> f64>) {
        let Block { weights: [a, b], spans, share, cost } = block;
        let Self { entries, len, heaviest, picks } = self;
        let mut push = |entry| (entries[*len], *len) = (entry, *len + 1);
        let units = [a, b].map(|weights| 1.0 / weights.iter().sum::<f64>());
        for (side, weights) in [a, b].into_iter().enumerate() {
            *heaviest = heaviest.max(largest(weights) * units[side] * spans[side][1]);
        }
        if pairs <= ALL {
            for (i, j) in (0..a.len()).flat_map(|i| (0..b.len()).map(move |j| (i, j))) {
                push([cost(i, j), share * (a[i] * units[0]) * (b[j] * units[1])]);
            }
            return;
        }
        for (side, picks) in picks.iter_mut().enumerate() {
            let ([before, own], stream) = (spans[side], &mut Stream::new(0, 0));
            let weights = [a, b][side].iter().map(|weight| weight * units[side] * own);
            let drawn = stream.strata_within(weights, SAMPLE, [before, before + own, 1.0]);
            picks.iter_mut().zip(drawn).for_each(|(pick, k)| *pick = k.map_or(-1.0, |k| k as f64));
        }
        for k in (0..SAMPLE).filter(|&k| picks[0][k].min(picks[1][partner(k)]) >= 0.0) {
            let (i, j) = (picks[0][k] as usize, picks[1][partner(k)] as usize);
            push([cost(i, j), share / (spans[0][1] * spans[1][1])]);
        }
    }

    /// Of the blocks that the ranks have added since the last call.
    pub fn of_blocks(&mut self, ranks: Ranks<'_>) -> f64 {
        let heaviest = ranks.most(std::mem::take(&mut self.heaviest));
        let low = ((1.0 + LOW) * heaviest).clamp(LOW, MOST_LOW);
        trimmed_excess(&mut self.entries[..std::mem::take(&mut self.len)], low, ranks)
    }

    /// Of the allowed pairs of a problem, or 1 if they all cost the same.
    pub fn of(&mut self, problem: &mut Problem<'_>, team: Team<'_>) -> Result<f64> {
        self.of_all((problem, &mut ByRows), team)
    }

    /// `of`, where the targets may be on other ranks.
    pub fn of_all(&mut self, (problem, passes): Costs<'_, '_>, team: Team<'_>) -> Result<f64> {
        let (Shape { n, m, .. }, ranks) = (problem.shape.whole(), problem.ranks()[0]);
        (self.len, self.heaviest) = (0, largest(problem.a).max(largest(problem.b)) / problem.mass);
        if n.saturating_mul(m) <= ALL {
            each_pair((problem, passes), team, |_, entry| self.push(entry))?;
        } else {
            self.read_sample((problem, passes), team)?;
            if 4.0 * ranks.total(self.len as f64) < SAMPLE as f64 {
                self.sift((problem, passes), team)?;
            }
        }
        let scale = or_one(self.of_blocks(ranks));
        ranks.agreed().map(|()| scale)
    }

    fn push(&mut self, entry: Entry) {
        (self.entries[self.len], self.len) = (entry, self.len + 1);
    }

    fn draw(&mut self, weights: [&[f64]; 2], parts: [Part<'_>; 2]) {
        for ((picks, weights), part) in self.picks.iter_mut().zip(weights).zip(parts) {
            let stream = &mut Stream::new(0, 0);
            for (pick, own) in picks.iter_mut().zip(part.strata(stream, weights, SAMPLE)) {
                *pick = own.map_or(0.0, |own| (part.first + own) as f64);
            }
            part.ranks.sum(picks);
        }
    }

    fn read_sample(&mut self, (problem, passes): Costs<'_, '_>, team: Team<'_>) -> Result<()> {
        self.draw([problem.a, problem.b], problem.parts);
        let first_row = problem.parts[0].first;
        let own = first_row..first_row + if largest(problem.a) > 0.0 { problem.shape.n } else { 0 };
        passes.each_block(problem, team, &mut |block, _, first| {
            let columns = first..first + block.shape.m;
            for k in 0..SAMPLE {
                let (i, j) = (self.picks[0][k] as usize, self.picks[1][partner(k)] as usize);
                if own.contains(&i) && columns.contains(&j) {
                    // A fault is named where it first occurs.
                    let cost = block.entry(i - first_row, j - first).or_else(|fault| {
                        (0..=i - first_row)
                            .try_for_each(|i| block.with_checked_row(i, |_, _| ()))?;
                        Err(fault)
                    })?;
                    cost.is_finite().then(|| self.push([cost, 1.0]));
                }
            }
            Ok(())
        })
    }

    /// For a cost that forbids most pairs: each slot keeps the allowed pair of least hash that falls in it.
    fn sift(&mut self, (problem, passes): Costs<'_, '_>, team: Team<'_>) -> Result<()> {
        let Self { entries, len, picks: [own, least], .. } = self;
        own.fill(f64::INFINITY);
        each_pair((problem, passes), team, |[i, j], [cost, weight]| {
            let hash = scramble((i.min(j) as u64) << 32 | i.max(j) as u64);
            let (pair, key) = (hash as usize % (SAMPLE / 2), (hash >> 12) as f64);
            // A pair and its transpose have neighbouring slots, and the diagonal takes both.
            for slot in 2 * pair + usize::from(i < j)..=2 * pair + usize::from(i <= j) {
                if key < own[slot] {
                    let share = if i == j { 0.5 } else { 1.0 };
                    (own[slot], entries[slot]) = (key, [cost, share * weight]);
                }
            }
        })?;
        least.copy_from_slice(own);
        problem.ranks()[0].min(least);
        for ((entry, own), least) in entries.iter_mut().zip(&**own).zip(&**least) {
            *entry = if own == least && own.is_finite() { *entry } else { [0.0; 2] };
        }
        *len = SAMPLE;
        Ok(())
    }
}

/// The finaliser of SplitMix64.
fn scramble(bits: u64) -> u64 {
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

fn largest(weights: &[f64]) -> f64 {
    weights.iter().fold(0.0, |most, weight| weight.max(most))
}

/// Shows `visit` every allowed pair of this rank that has weight, by its indices among all ranks.
fn each_pair(
    (problem, passes): Costs<'_, '_>,
    team: Team<'_>,
    mut visit: impl FnMut([usize; 2], Entry),
) -> Result<()> {
    let (a, unit, first_row) = (problem.a, 1.0 / problem.mass, problem.parts[0].first);
    passes.each_block(problem, team, &mut |block, b, first| {
        for (i, a) in a.iter().enumerate() {
            if i % 16 == 15 {
                team.proceed()?;
            }
            block.with_checked_row(i, |row, _| {
                for (k, &cost) in row.costs.iter().enumerate() {
                    let (j, weight) = (row.column(k), a * unit * (b[row.column(k)] * unit));
                    if weight > 0.0 && cost.is_finite() {
                        visit([first_row + i, first + j], [cost, weight]);
                    }
                }
            })?;
        }
        Ok(())
    })
}

pub fn or_one(scale: f64) -> f64 {
    if scale > 0.0 { scale } else { 1.0 }
}

/// Moves the wanted entries to the front, and returns them.
fn retain(entries: &mut [Entry], is_wanted: impl Fn(Entry) -> bool) -> &mut [Entry] {
    let mut count = 0;
    for at in 0..entries.len() {
        entries.swap(count, at);
        count += usize::from(is_wanted(entries[count]));
    }
    &mut entries[..count]
}

fn total(entries: &[Entry]) -> f64 {
    entries.iter().map(|[_, weight]| weight).sum()
}

/// The least cost at or below which this share of the weight lies.
fn quantile(entries: &mut [Entry], share: f64, ranks: Ranks<'_>) -> f64 {
    let wanted = share * ranks.total(total(entries));
    if ranks.exist() { bisect(entries, wanted, ranks) } else { select(entries, wanted) }
}

/// Over the doubles in their order, so that it ends on a cost.
fn bisect(entries: &[Entry], wanted: f64, ranks: Ranks<'_>) -> f64 {
    let double = |at: i64| f64::from_bits(at.unsigned_abs()).copysign(at as f64);
    let mut ends = [-(f64::MAX.to_bits() as i64), f64::MAX.to_bits() as i64];
    while ends[0] + 1 < ends[1] {
        let middle = ends[0].midpoint(ends[1]);
        let below = entries.iter().filter(|entry| entry[0] <= double(middle));
        ends[usize::from(ranks.total(below.map(|entry| entry[1]).sum()) >= wanted)] = middle;
    }
    double(ends[1])
}

fn select(mut entries: &mut [Entry], mut wanted: f64) -> f64 {
    let mut whole = total(entries);
    loop {
        // With equal weights the first guess is right.
        let guess = (wanted / whole).clamp(0.03, 0.97) * entries.len() as f64;
        let (below, &mut [cost, weight], above) =
            entries.select_nth_unstable_by(guess as usize, |p, q| p[0].total_cmp(&q[0]));
        let lower = total(below);
        if wanted <= lower && !below.is_empty() {
            (entries, whole) = (below, lower);
        } else if wanted <= lower + weight || above.is_empty() {
            return cost;
        } else {
            (wanted, whole) = (wanted - lower - weight, total(above));
            entries = above;
        }
    }
}

/// The weighted mean of the cost's excess over its low quantile, without far entries. It is 0 if the
/// entries are all equal. It spoils them.
fn trimmed_excess(entries: &mut [Entry], low: f64, ranks: Ranks<'_>) -> f64 {
    let mut entries = retain(entries, |[_, weight]| weight > 0.0);
    let range = |entries: &[Entry], ceiling: f64| {
        let costs = entries.iter().map(|entry| entry[0]).filter(|&cost| cost < ceiling);
        let (low, high) =
            costs.fold((f64::MAX, f64::MIN), |(low, high), cost| (cost.min(low), cost.max(high)));
        (ranks.least(low), ranks.most(high))
    };
    let (least, top) = range(entries, f64::INFINITY);
    let next = range(entries, top).1;
    if next > least && top - least > MASK * (next - least) {
        entries = retain(entries, |[cost, _]| cost < top);
    } else if least >= top {
        return 0.0;
    }
    let (whole, low) = (ranks.total(total(entries)), quantile(entries, low, ranks));
    // Where nearly all pairs cost the most, the others still tell the scale.
    let low = if low == top { least } else { low };
    let above = retain(entries, |[cost, _]| cost - low > 1e-13 * low.abs());
    if !ranks.any(!above.is_empty()) {
        return 0.0;
    }
    let fence = FENCE * (quantile(above, MIDDLE, ranks) - low);
    let (mut mean, mut counted, mut dropped) = (0.0, 0.0, 0.0);
    for &[cost, weight] in &*above {
        let (kept, share) = ((2.0 - (cost - low) / fence).clamp(0.0, 1.0), weight / whole);
        mean += kept * share * (cost - low);
        (counted, dropped) = (counted + kept * share, dropped + (1.0 - kept) * share);
    }
    let [mean, counted, dropped] = ranks.totals([mean, counted, dropped]);
    mean / (1.0 - dropped).min(DILUTION * counted)
}
