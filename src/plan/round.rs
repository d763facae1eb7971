//! The sums of a dense plan, and its rounding to given ones (Altschuler, Weed and Rigollet).

use crate::runtime::Ranks;
use crate::simd;

pub fn dense_sums(plan: &[f64], [rows, columns]: [&mut [f64]; 2]) {
    let simd = simd::active();
    columns.fill(0.0);
    for (row, sum) in plan.chunks(columns.len()).zip(rows) {
        *sum = simd.total(row);
        simd.add_scaled(1.0, row, columns);
    }
}

/// Scales down the rows and columns that hold too much, and spreads what is then missing.
/// If the columns are free, they only receive that in proportion to their weights.
pub fn round_to(
    plan: &mut [f64],
    [a, b]: [&[f64]; 2],
    are_columns_free: bool,
    sums: [&mut [f64]; 2],
) {
    round_distributed(plan, [a, b], are_columns_free, sums, Ranks::default());
}

/// `round_to`, with the columns distributed over ranks.
pub fn round_distributed(
    plan: &mut [f64],
    [a, b]: [&[f64]; 2],
    are_columns_free: bool,
    [rows, columns]: [&mut [f64]; 2],
    ranks: Ranks<'_>,
) {
    let (simd, m) = (simd::active(), b.len());
    let shrink = |sum: f64, wanted: f64| if sum > wanted { wanted / sum } else { 1.0 };
    for (row, &a) in plan.chunks_mut(m).zip(a) {
        let sum = ranks.total(simd.total(row));
        let factor = if are_columns_free && sum > 1e-300 { a / sum } else { shrink(sum, a) };
        row.iter_mut().for_each(|x| *x *= factor);
    }
    dense_sums(plan, [rows, columns]);
    if are_columns_free {
        columns.copy_from_slice(b);
        rows.iter_mut().zip(a).for_each(|(sum, &a)| *sum = if *sum > 0.5 * a { 0.0 } else { a });
    } else {
        columns.iter_mut().zip(b).for_each(|(sum, &b)| *sum = shrink(*sum, b));
        plan.iter_mut().zip(columns.iter().cycle()).for_each(|(x, factor)| *x *= factor);
        dense_sums(plan, [rows, columns]);
        ranks.sum(rows);
        // What is missing by rounding alone would only fill a sparse plan with round-off.
        for (sum, weight) in rows.iter_mut().zip(a).chain(columns.iter_mut().zip(b)) {
            *sum = if weight - *sum > 8.0 * f64::EPSILON * weight { weight - *sum } else { 0.0 };
        }
    }
    let missing = ranks.total(simd.total(columns));
    for (row, lack) in
        plan.chunks_mut(m).zip(rows).filter(|(_, lack)| **lack > 0.0 && missing > 0.0)
    {
        simd.add_scaled(*lack / missing, columns, row);
    }
}
