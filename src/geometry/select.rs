//! The least few entries of a row, without sorting it.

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
