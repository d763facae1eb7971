//! The adaptive Hilbert curve, which halves the points where the box curve halves the box.

use super::places::Places;
use crate::numeric::Word;
use crate::runtime::{Allocator, Buffer, Result, Team};
use crate::simd::{self, PANEL};
use std::cmp::Ordering;
use std::hint::select_unpredictable;
use std::ops::Range;

/// A measure is halved fewer times than this, so no later axis is ever reached.
const MAX_DEPTH: usize = 32;
/// Up to this many points are ranked against each other.
const FEW: usize = PANEL;
const HELD: usize = 3;
const REVERSED: u8 = 0x80;
const BETWEEN_POLLS: usize = 1 << 14;

/// How the curve lies in one cell: Skilling's transform, a bit at a time.
#[derive(Clone, Copy)]
struct Frame {
    /// The axis that each slot stands for, and whether it is reversed.
    slots: [u8; MAX_DEPTH],
    next: usize,
    parity: bool,
}

impl Frame {
    fn axis(&self) -> usize {
        usize::from(self.slots[self.next] & !REVERSED)
    }

    fn upper_half_is_first(&self) -> bool {
        self.parity != (self.slots[self.next] & REVERSED != 0)
    }

    #[inline]
    fn child(mut self, is_second: bool, d: usize) -> Self {
        if self.parity != is_second {
            self.slots[0] ^= REVERSED;
        } else {
            self.slots.swap(0, self.next);
        }
        Self { next: if self.next + 1 == d { 0 } else { self.next + 1 }, parity: is_second, ..self }
    }
}

/// A point, with single-precision keys along a few axes. Halving moves these, since reading the
/// points themselves at every level would wait on memory. Where keys tie, the points decide.
#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Record {
    keys: [i32; HELD],
    index: u32,
}

#[derive(Default)]
pub struct MedianCurve {
    records: Buffer<Record>,
    keys: Buffer<i32>,
}

impl MedianCurve {
    pub fn reserve(&mut self, allocator: &mut Allocator, len: usize) -> Result<()> {
        allocator.reserve(&mut self.records, len)?;
        allocator.reserve(&mut self.keys, len.next_multiple_of(PANEL))
    }

    /// A stop leaves the order unfinished, which still gives a feasible plan.
    pub fn order(&mut self, places: Places<'_>, words: &mut [Word], team: Team<'_>) {
        self.records.iter_mut().zip(0..).for_each(|(record, index)| record.index = index);
        let frame = Frame { slots: std::array::from_fn(|axis| axis as u8), next: 0, parity: false };
        MedianSplit { places, keys: &mut self.keys, team }.descend(
            &mut self.records,
            &frame,
            [u8::MAX; HELD],
        );
        words.iter_mut().zip(&*self.records).for_each(|(word, record)| *word = record.index.into());
    }
}

struct MedianSplit<'a> {
    places: Places<'a>,
    keys: &'a mut [i32],
    team: Team<'a>,
}

/// One halving: the key that it reads, and what turns that into the curve's direction.
#[derive(Clone, Copy)]
struct Cut {
    axis: usize,
    column: usize,
    flip: i32,
}

impl Cut {
    #[inline(always)]
    fn key(self, record: &Record) -> i32 {
        record.keys[self.column] ^ self.flip
    }
}

impl MedianSplit<'_> {
    /// `held` are the axes of the records' keys.
    fn descend(&mut self, records: &mut [Record], frame: &Frame, mut held: [u8; HELD]) {
        if records.len() < 2 || (records.len() > BETWEEN_POLLS && self.team.poll().is_some()) {
            return;
        }
        let (axis, d) = (frame.axis(), self.places.d);
        let column = held.iter().position(|&held| usize::from(held) == axis).unwrap_or_else(|| {
            held = std::array::from_fn(|k| {
                frame.slots[(frame.next + k) % d.min(MAX_DEPTH)] & !REVERSED
            });
            self.write_keys(records, held);
            0
        });
        let cut = Cut { axis, column, flip: -i32::from(frame.upper_half_is_first()) };
        match records {
            [x, y] if cut.key(x) != cut.key(y) => {
                (x.index, y.index) = select_unpredictable(
                    cut.key(x) < cut.key(y),
                    (x.index, y.index),
                    (y.index, x.index),
                );
                return;
            }
            _ if records.len() <= FEW => self.rank(records, cut),
            _ => self.halve(records, cut),
        }
        let (first, second) = records.split_at_mut(records.len() / 2);
        let children = [false, true].map(|is_second| frame.child(is_second, d));
        self.descend(first, &children[0], held);
        self.descend(second, &children[1], held);
    }

    fn write_keys(&self, records: &mut [Record], axes: [u8; HELD]) {
        let place =
            |record: &Record| axes.map(|axis| self.places.at(record.index as usize, axis.into()));
        let origin = place(&records[0]);
        for at in 0..records.len() {
            if let Some(ahead) = records.get(at + 24) {
                self.places.prefetch(ahead.index as usize, axes[1].into());
            }
            let point = place(&records[at]);
            records[at].keys = std::array::from_fn(|k| key_of((point[k] - origin[k]) as f32));
        }
    }

    fn compare(&self, cut: Cut, x: &Record, y: &Record) -> Ordering {
        let (x, y) = if cut.flip == 0 { (x, y) } else { (y, x) };
        self.places.compare(cut.axis, x.index as usize, y.index as usize)
    }

    fn rank(&self, records: &mut [Record], cut: Cut) {
        let mut keys = [0; FEW];
        keys.iter_mut().zip(&*records).for_each(|(key, record)| *key = cut.key(record));
        let ranks = &simd::active().rank_keys(&keys, records.len())[..records.len()];
        if ranks.iter().sum::<u32>() as usize == ranks.len() * (ranks.len() - 1) / 2 {
            let mut sorted = [records[0]; FEW];
            ranks
                .iter()
                .zip(&*records)
                .for_each(|(&rank, record)| sorted[rank as usize % FEW] = *record);
            records.copy_from_slice(&sorted[..ranks.len()]);
        } else {
            records.sort_unstable_by(|x, y| {
                cut.key(x).cmp(&cut.key(y)).then_with(|| self.compare(cut, x, y))
            });
        }
    }

    fn halve(&mut self, records: &mut [Record], cut: Cut) {
        let (len, middle) = (records.len(), records.len() / 2);
        let keys = &mut self.keys[..len.next_multiple_of(PANEL)];
        keys[len..].fill(i32::MAX);
        keys.iter_mut().zip(&*records).for_each(|(key, record)| *key = cut.key(record));
        let (median, tied) = find_median(keys, len);
        move_forward(records, |record| cut.key(record) < median);
        if !tied.is_empty() {
            move_forward(&mut records[tied.start..], |record| cut.key(record) == median);
            records[tied.clone()]
                .select_nth_unstable_by(middle - tied.start, |x, y| self.compare(cut, x, y));
        }
    }
}

/// Puts the chosen records first.
fn move_forward(records: &mut [Record], is_chosen: impl Fn(&Record) -> bool) {
    let mut count = 0;
    for at in 0..records.len() {
        let chosen = is_chosen(&records[at]);
        records.swap(count, at);
        count += usize::from(chosen);
    }
}

/// An integer in the order of the floats, the same for both zeros.
#[inline(always)]
fn key_of(x: f32) -> i32 {
    mirror((x + 0.0).to_bits() as i32)
}

/// Its own inverse.
#[inline(always)]
fn mirror(bits: i32) -> i32 {
    bits ^ (bits >> 31 & i32::MAX)
}

/// Returns a bound that half the keys are below; or the median, and the ranks that tie with it.
fn find_median(keys: &[i32], len: usize) -> (i32, Range<usize>) {
    // The median lies from `low` to `high`, and the keys in that range have the ranks `ranks`.
    let (simd, middle) = (simd::active(), len / 2);
    let (_, mut high, mut low) = simd.count_below(&keys[..len], i32::MIN);
    let (mut ranks, mut step) = (0..len, 0);
    while low < high {
        let [from, to] = [low, high].map(|key| f32::from_bits(mirror(key) as u32));
        let share = (middle - ranks.start) as f32 / ranks.len() as f32;
        // Interpolation is quick on smooth data, and bisection bounds the steps on any.
        step += 1;
        let guess = if step > 4 && step % 2 == 0 {
            low.midpoint(high)
        } else {
            key_of(from + share * (to - from))
        };
        let bound = guess.clamp(low + 1, high);
        match simd.count_below(keys, bound) {
            (count, ..) if count == middle => return (bound, 0..0),
            (count, _, above) if count < middle => (low, ranks.start) = (above, count),
            (count, below, _) => (high, ranks.end) = (below, count),
        }
    }
    (low, ranks)
}
