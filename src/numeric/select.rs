//! The least entries of a row, without sorting it.

use crate::simd;

/// Finds up to `count` of the least `values` below `bound`, and returns their indices.
///
/// Ties go to the indices at and after `favoured`, so that the rows of a flat cost do not all pick
/// the same columns. `spare` and `indices` are at least as long as `values`.
pub fn select_least<'s>(
    values: &[f64],
    bound: f64,
    count: usize,
    favoured: usize,
    spare: &mut [f64],
    indices: &'s mut [u32],
) -> &'s [u32] {
    let simd = simd::active();
    let groups = (2 * count).next_multiple_of(16);
    let mut bound = bound;
    if count > 0 && 2 * groups <= values.len() {
        // At least `count` values are no greater than this, and seldom many more.
        let minima = &mut spare[..groups];
        simd.fold_minima(values, minima);
        let cutoff = *minima.select_nth_unstable_by(count - 1, f64::total_cmp).1;
        bound = bound.min(cutoff.next_up());
    }
    let found = simd.find_below(values, bound, indices);
    if found > count {
        let turn = |index: u32| index.wrapping_sub(favoured as u32);
        indices[..found].select_nth_unstable_by(count, |&p, &q| {
            values[p as usize].total_cmp(&values[q as usize]).then(turn(p).cmp(&turn(q)))
        });
    }
    &indices[..found.min(count)]
}

/// The height above `least`, their minimum, at which the values lie `volume` deep in all, and the
/// indices of those below it (Michelot).
pub fn fill_least<'s>(
    values: &[f64],
    least: f64,
    volume: f64,
    indices: &'s mut [u32],
) -> (f64, &'s [u32]) {
    let mut count = simd::active().find_below(values, (least + volume).next_up(), indices);
    loop {
        let excess = |index: u32| values[index as usize] - least;
        let height = (volume + indices[..count].iter().map(|&index| excess(index)).sum::<f64>())
            / count as f64;
        let before = std::mem::take(&mut count);
        for at in 0..before {
            indices[count] = indices[at];
            count += usize::from(excess(indices[at]) <= height);
        }
        if count == before {
            return (height, &indices[..count]);
        }
    }
}

/// The position of the first of the least values.
pub fn least_at(values: &[f64]) -> usize {
    let least = crate::simd::active().span(values).0;
    values.iter().position(|&x| x == least).unwrap_or(0)
}
