//! The sources of a level, cut into compact patches by planes that differ from sweep to sweep.

use super::pyramid::{Level, Side};
use crate::exact::flow::Flow;
use crate::exact::tuning::MAX_COLUMNS;
use crate::geometry::extent;
use crate::runtime::{Allocator, Buffer, Result, Stream, Team};
use std::ops::Range;

/// A cut is across the widest of so many directions, as so many sources show it.
const DIRECTIONS: usize = 4;
const SAMPLE: usize = 32;
/// The halves of a part with more sources are cut side by side.
const THREADED: usize = 1 << 12;

#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct Member {
    /// Across the cut that is being made.
    height: f64,
    pub source: u32,
    begins_patch: bool,
}

#[derive(Default)]
pub struct Partition {
    /// Patch after patch, each in the order of the level.
    members: Buffer<Member>,
    len: usize,
    /// For each source, its first entry of a plan that is sorted by source.
    starts: Buffer<u32>,
}

/// The sources of one patch.
#[derive(Clone)]
pub struct Span<'a> {
    pub members: &'a [Member],
    starts: &'a [u32],
    /// Where a sweep writes its new entries, which are at most one more a source.
    pub slots: Range<usize>,
}

fn entries_of(starts: &[u32], member: &Member) -> Range<usize> {
    starts[member.source as usize] as usize..starts[member.source as usize + 1] as usize
}

fn entry_count(starts: &[u32], members: &[Member]) -> usize {
    members.iter().map(|member| entries_of(starts, member).len()).sum()
}

impl Span<'_> {
    /// Each with the place of its source among the members.
    pub fn entries(&self, plan: &[Flow]) -> impl Iterator<Item = (u32, Flow)> {
        let rows = self.members.iter().map(|member| &plan[entries_of(self.starts, member)]);
        (0..).zip(rows).flat_map(|(k, row)| row.iter().map(move |&entry| (k, entry)))
    }

    pub fn holds(&self, source: u32) -> bool {
        self.members.binary_search_by_key(&source, |member| member.source).is_ok()
    }

    /// Whether its plan could change.
    pub fn is_open(&self) -> bool {
        self.members.len() > 1 && self.slots.len() > self.members.len()
    }
}

impl Partition {
    pub fn reserve(&mut self, allocator: &mut Allocator, n: usize) -> Result<()> {
        allocator.reserve(&mut self.members, n)?;
        allocator.reserve(&mut self.starts, n + 2)
    }

    /// Leaves in each source's place of `starts`, moved up by `shift`, the entries that come before its own.
    fn count<'a>(&mut self, entries: impl Iterator<Item = &'a Flow>, n: usize, shift: usize) {
        let starts = &mut self.starts[..=n + shift];
        starts.fill(0);
        entries.for_each(|entry| starts[entry.source as usize + 1 + shift] += 1);
        (1..starts.len()).for_each(|k| starts[k] += starts[k - 1]);
    }

    /// Copies the slots that hold flow, sorted by source, and returns their number.
    pub fn sort(&mut self, slots: &[Flow], n: usize, out: &mut [Flow]) -> usize {
        let entries = slots.iter().filter(|entry| entry.amount > 0);
        self.count(entries.clone(), n, 1);
        for entry in entries {
            let next = &mut self.starts[entry.source as usize + 1];
            out[*next as usize] = *entry;
            *next += 1;
        }
        self.starts[n] as usize
    }

    /// Makes patches of one source, or of at most `limit` entries and half as many sources.
    pub fn cut(
        &mut self,
        (level, plan): (Level<'_>, &[Flow]),
        limit: usize,
        seed: u64,
        team: Team<'_>,
    ) -> Result<()> {
        self.len = level.len(0);
        self.count(plan.iter(), self.len, 0);
        let members = &mut self.members[..self.len];
        for (member, source) in members.iter_mut().zip(0..) {
            *member = Member { height: 0.0, source, begins_patch: false };
        }
        Cutter { sources: level.sides[0], starts: &self.starts, limit, seed }.cut(members, 0, team)
    }

    pub fn spans(&self) -> impl Iterator<Item = Span<'_>> + Send {
        let (starts, mut end) = (&*self.starts, 0);
        self.members[..self.len].chunk_by(|_, next| !next.begins_patch).map(move |members| {
            let first = end;
            end += members.len() + entry_count(starts, members);
            Span { members, starts, slots: first..end }
        })
    }
}

struct Cutter<'a> {
    sources: Side<'a>,
    starts: &'a [u32],
    limit: usize,
    seed: u64,
}

impl Cutter<'_> {
    /// So many members come before these.
    fn cut(&self, members: &mut [Member], before: usize, team: Team<'_>) -> Result<()> {
        let len = members.len();
        let load = entry_count(self.starts, members).max(2 * len);
        let parts = load.div_ceil(self.limit).min(len);
        if parts == 1 {
            members.sort_unstable_by_key(|member| member.source);
            members[0].begins_patch = true;
            return Ok(());
        }
        let middle = len * (parts / 2) / parts;
        self.measure_heights(members, Stream::new(self.seed, before + middle));
        members.select_nth_unstable_by(middle, |p, q| p.height.total_cmp(&q.height));
        let (low, high) = members.split_at_mut(middle);
        if len > THREADED {
            team.proceed()?;
            let cut = |team: Team<'_>, k, half| self.cut(half, before + k * middle, team);
            return team.both([low, high], cut).map(drop);
        }
        self.cut(low, before, team)?;
        self.cut(high, before + middle, team)
    }

    /// Along a line through two of the members, which follows the surface that they lie near.
    fn measure_heights(&self, members: &mut [Member], mut stream: Stream) {
        let centre = |member: &Member| self.sources.centre(member.source as usize);
        let height = |member: &Member, direction: &[f64]| -> f64 {
            centre(member).iter().zip(direction).map(|(x, y)| x * y).sum()
        };
        let (mut best, mut widest) = ([0.0; MAX_COLUMNS], 0.0);
        for _ in 0..DIRECTIONS {
            let [x, y] = [(); 2].map(|()| centre(&members[stream.below(members.len())]));
            let mut direction = [0.0; MAX_COLUMNS];
            direction.iter_mut().zip(x.iter().zip(y)).for_each(|(out, (x, y))| *out = x - y);
            let length = direction.iter().map(|x| x * x).sum::<f64>().sqrt();
            let sample = members.iter().step_by(members.len().div_ceil(SAMPLE));
            let [low, high] = extent(sample.map(|member| height(member, &direction)));
            if high - low > widest * length {
                (best, widest) = (direction, (high - low) / length);
            }
        }
        members.iter_mut().for_each(|member| member.height = height(member, &best));
    }
}
