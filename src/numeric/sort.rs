//! Sorting doubles, with their indices: a radix sort on their places between the least and the
//! greatest, and then a repair of the few that fell into one place.

use crate::simd;

/// A key in the high half, and an index in the low half.
pub type Word = u64;

/// Up to this many words are sorted by comparison.
const FEW: usize = 96;
/// This many words and their spare copy stay in cache. More are first split by their top bits.
const CACHED: usize = 1 << 17;
const MAX_DIGIT: u32 = 12;
/// Values that still crowd one place after this many magnifications are sorted by comparison.
const MAX_ZOOMS: u32 = 3;

#[inline]
pub fn index_of(word: Word) -> usize {
    word as u32 as usize
}

/// Sorts finite `values` into `sorted`, and leaves their indices in `words`. Ties keep their order.
pub fn sort_values(values: &[f64], words: &mut [Word], spare: &mut [Word], sorted: &mut [f64]) {
    give_keys(values, true, words);
    sort_words(values, words, spare, 32, sorted, 0);
}

fn give_keys(values: &[f64], numbered: bool, words: &mut [Word]) {
    let (low, high) = simd::active().span(values);
    let scale = f64::from(u32::MAX - 1) / (high - low);
    // A span too wide or too narrow for a double gives equal keys, and is left to the repair.
    let (origin, scale) = if scale.is_normal() { (low, scale) } else { (0.0, 0.0) };
    simd::active().quantise(values, origin, scale, numbered, words);
}

/// Sorts words that differ only in the low `bits` of their keys, as finely as their number needs.
fn sort_words(
    values: &[f64],
    words: &mut [Word],
    spare: &mut [Word],
    bits: u32,
    sorted: &mut [f64],
    zooms: u32,
) {
    let len = words.len();
    if len <= FEW {
        words.sort_unstable();
        finish(values, words, spare, 0, sorted, zooms);
    } else if len <= CACHED || bits <= 2 * MAX_DIGIT - 4 {
        let digit = (len.ilog2() / 2 + 4).min(MAX_DIGIT).min(bits.div_ceil(2));
        let rest = bits.saturating_sub(2 * digit);
        // Clearing the counts of the widest digit would take a short sort a quarter of its time.
        let passes = if digit <= 8 { two_passes::<256> } else { two_passes::<{ 1 << MAX_DIGIT }> };
        passes(words, spare, 32 + rest, digit);
        finish(values, words, spare, rest, sorted, zooms);
    } else {
        // Parts of a few thousand words, from few enough streams for the cache to hold their ends.
        let digit = (len.ilog2() - 12).min(10);
        let (shift, mut ends) = (32 + bits - digit, [0; 1 << MAX_DIGIT]);
        words.iter().for_each(|&word| ends[digit_of(word, shift, digit) % (1 << MAX_DIGIT)] += 1);
        scatter(words, spare, shift, digit, &mut ends);
        let mut start = 0;
        for &end in &ends[..1 << digit] {
            let part = start..end as usize;
            start = part.end;
            let (words, spare) = (&mut words[part.clone()], &mut spare[part.clone()]);
            words.copy_from_slice(spare);
            sort_words(values, words, spare, bits - digit, &mut sorted[part], zooms);
        }
    }
}

#[inline(always)]
fn digit_of(word: Word, shift: u32, digit: u32) -> usize {
    (word >> shift) as usize & ((1 << digit) - 1)
}

fn two_passes<const K: usize>(words: &mut [Word], spare: &mut [Word], shift: u32, digit: u32) {
    let (mut low, mut high) = ([0; K], [0; K]);
    for &word in &*words {
        low[digit_of(word, shift, digit) % K] += 1;
        high[digit_of(word, shift + digit, digit) % K] += 1;
    }
    scatter(words, spare, shift, digit, &mut low);
    scatter(spare, words, shift + digit, digit, &mut high);
}

/// Moves the words into the order of one digit. Each count becomes the end of its part.
fn scatter<const K: usize>(
    from: &[Word],
    to: &mut [Word],
    shift: u32,
    digit: u32,
    counts: &mut [u32; K],
) {
    let mut start = 0;
    for count in &mut counts[..1 << digit] {
        start += std::mem::replace(count, start);
    }
    for &word in from {
        let next = &mut counts[digit_of(word, shift, digit) % K];
        to[*next as usize] = word;
        *next += 1;
    }
}

/// Fetches the values, and sorts those whose keys differ only in the low `bits`.
fn finish(
    values: &[f64],
    words: &mut [Word],
    spare: &mut [Word],
    bits: u32,
    sorted: &mut [f64],
    zooms: u32,
) {
    /// A value that is further than this from its place is part of a crowd.
    const NEAR: usize = 24;
    sorted.iter_mut().zip(&*words).for_each(|(out, &word)| *out = values[index_of(word)]);
    let mut next = 1;
    while let Some(ahead) =
        sorted.get(next - 1..).and_then(|rest| simd::active().first_descent(rest))
    {
        let at = next + ahead;
        let (value, word) = (sorted[at], words[at]);
        if at < NEAR || sorted[at - NEAR] <= value {
            let mut to = at;
            while to > 0 && sorted[to - 1] > value {
                (sorted[to], words[to]) = (sorted[to - 1], words[to - 1]);
                to -= 1;
            }
            (sorted[to], words[to], next) = (value, word, at + 1);
            continue;
        }
        let is_crowd = |other: &&Word| (**other ^ word) >> 32 >> bits == 0;
        let start = at - words[..at].iter().rev().take_while(is_crowd).count();
        next = at + words[at..].iter().take_while(is_crowd).count();
        zoom(
            values,
            &mut words[start..next],
            &mut spare[start..next],
            &mut sorted[start..next],
            zooms,
        );
    }
}

/// Sorts a crowd on a scale of its own. Its words keep the key by which they were found.
fn zoom(values: &[f64], words: &mut [Word], spare: &mut [Word], sorted: &mut [f64], zooms: u32) {
    let key = words[0] >> 32 << 32;
    if zooms < MAX_ZOOMS {
        give_keys(sorted, false, words);
        sort_words(values, words, spare, 32, sorted, zooms + 1);
    } else {
        let value = |word: Word| (values[index_of(word)], index_of(word));
        words.sort_unstable_by(|&x, &y| value(x).partial_cmp(&value(y)).expect("finite values"));
        sorted.iter_mut().zip(&*words).for_each(|(out, &word)| *out = value(word).0);
    }
    words.iter_mut().for_each(|word| *word = key | index_of(*word) as Word);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::Stream;

    #[test]
    fn both_sorts_equal_a_stable_one() {
        let shapes: [fn(f64) -> f64; 8] = [
            |u| u,
            |u| (1.0 / (u - 0.5)).powi(3),
            |u| (5.0 * u).floor() - 2.0,
            |u| (1400.0 * u - 700.0).exp(),
            |u| if u < 0.01 { 1e30 } else { 1.0 + (u * 999.0).floor() * f64::EPSILON },
            |u| (2.0 * u - 1.0) * f64::MAX,
            |u| u * 1e-320,
            |_| 7.0,
        ];
        for (kind, shape) in shapes.into_iter().enumerate() {
            for len in [1, 2, 25, 96, 97, 1000, 40_000, 300_001] {
                let mut random = Stream::new(kind as u64, len);
                let values: Vec<f64> = (0..len).map(|_| shape(random.unit())).collect();
                let (mut words, mut spare, mut sorted) =
                    (vec![0; len], vec![0; len], vec![0.0; len]);
                sort_values(&values, &mut words, &mut spare, &mut sorted);
                let mut order: Vec<usize> = (0..len).collect();
                order.sort_by(|&i, &j| values[i].partial_cmp(&values[j]).unwrap());
                assert!(
                    words.iter().map(|&word| index_of(word)).eq(order.iter().copied()),
                    "{kind} {len}"
                );
                assert!(order.iter().map(|&i| values[i]).eq(sorted.clone()), "{kind} {len}");
                let mut plain = vec![0.0; len];
                crate::numeric::sort_plain(
                    &values,
                    &mut plain,
                    &mut vec![0.0; len],
                    &mut vec![0; 4 * len],
                );
                assert!(plain == sorted, "{kind} {len}");
            }
        }
    }
}
