//! Sorting doubles whose indices are not wanted. They are dealt into parts that fit in cache, and
//! each part into more bins than it has values, which leaves only near neighbours to exchange.

use crate::simd;

/// Up to this many values are sorted by comparison.
const FEW: usize = 24;
/// The mean size of a part, and the greatest that is sorted without being split again.
const PART: usize = 1 << 12;
const LEAF: usize = 1 << 14;
const MAX_PARTS: usize = 1 << 10;
/// Values that still crowd one part after this many splits are sorted by comparison.
const MAX_SPLITS: u32 = 5;

/// Sorts finite `values` into `sorted`. `spare` is as long, and `bins` is four times as long.
pub fn sort_plain(values: &[f64], sorted: &mut [f64], spare: &mut [f64], bins: &mut [u16]) {
    if values.len() <= LEAF {
        return sort_leaf(values, sorted, bins);
    }
    let ends = split(values, sorted, bins);
    sort_parts(&ends, sorted, spare, bins, 1);
}

fn sort_parts(ends: &[u32], sorted: &mut [f64], spare: &mut [f64], bins: &mut [u16], splits: u32) {
    let mut start = 0;
    for &end in ends {
        let part = &mut sorted[std::mem::replace(&mut start, end as usize)..end as usize];
        if simd::active().first_descent(part).is_none() {
            continue;
        }
        let copy = &mut spare[..part.len()];
        copy.copy_from_slice(part);
        if part.len() <= LEAF {
            sort_leaf(copy, part, bins);
        } else if splits < MAX_SPLITS {
            sort_parts(&split(copy, part, bins), part, spare, bins, splits + 1);
        } else {
            part.sort_unstable_by(f64::total_cmp);
        }
    }
}

/// Bins a unit. A span too wide or too narrow for a double puts every value into one bin.
fn scale_for(bins: usize, (low, high): (f64, f64)) -> (f64, f64) {
    let scale = bins as f64 / (high - low);
    if scale.is_normal() { (low, scale) } else { (0.0, 0.0) }
}

/// Returns the end of each part. The span is that of a sample, so that outliers do not stretch it.
fn split(values: &[f64], parts: &mut [f64], bins: &mut [u16]) -> [u32; MAX_PARTS] {
    const CHUNK: usize = 512;
    let (simd, count) = (simd::active(), (values.len() / PART).clamp(8, MAX_PARTS));
    let sample: [f64; 128] = std::array::from_fn(|k| values[k * (values.len() / 128)]);
    let (low, high) = simd.span(&sample);
    let scale = scale_for(count - 2, if low < high { (low, high) } else { simd.span(values) });
    let (bins, mut next) = (&mut bins[..CHUNK], [0u32; MAX_PARTS]);
    for chunk in values.chunks(CHUNK) {
        simd.find_bins(chunk, scale, count, bins);
        bins[..chunk.len()].iter().for_each(|&bin| next[usize::from(bin) % MAX_PARTS] += 1);
    }
    next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for chunk in values.chunks(CHUNK) {
        simd.find_bins(chunk, scale, count, bins);
        for (&bin, &value) in bins.iter().zip(chunk) {
            let next = &mut next[usize::from(bin) % MAX_PARTS];
            simd::prefetch(parts, *next as usize + 16);
            parts[*next as usize] = value;
            *next += 1;
        }
    }
    next
}

fn sort_leaf(values: &[f64], sorted: &mut [f64], bins: &mut [u16]) {
    let (simd, len) = (simd::active(), values.len());
    if len <= FEW {
        sorted.copy_from_slice(values);
        return sorted.sort_unstable_by(f64::total_cmp);
    }
    let (bins, next) = bins.split_at_mut(len);
    let next = &mut next[..(len + len / 2).next_multiple_of(4)];
    simd.find_bins(values, scale_for(next.len() - 2, simd.span(values)), next.len(), bins);
    next.fill(0);
    bins.iter().for_each(|&bin| next[usize::from(bin)] += 1);
    into_starts(next);
    for (&bin, &value) in bins.iter().zip(values) {
        let next = &mut next[usize::from(bin)];
        sorted[usize::from(*next)] = value;
        *next += 1;
    }
    simd.exchange_neighbours(sorted);
    let (mut at, mut moves) = (0, 0);
    while let Some(ahead) = simd.first_descent(&sorted[at..]) {
        at += ahead + 1;
        let passed = sorted[..at].iter().rev().take_while(|&&x| x > sorted[at]).count();
        sorted[at - passed..=at].rotate_right(1);
        moves += passed;
        if moves > len {
            return sorted.sort_unstable_by(f64::total_cmp);
        }
    }
}

/// Replaces each count by the sum of those before it. One product sums four.
fn into_starts(counts: &mut [u16]) {
    const EACH: u64 = 0x0001_0001_0001_0001;
    let mut start = 0;
    for four in counts.as_chunks_mut::<4>().0 {
        let packed = (0..4).fold(0, |packed, k| packed | u64::from(four[k]) << (16 * k));
        let ends = packed.wrapping_mul(EACH);
        *four = std::array::from_fn(|k| ((ends - packed + start * EACH) >> (16 * k)) as u16);
        start += ends >> 48;
    }
}
