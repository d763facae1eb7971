//! A few entries that stand for a whole row of the plan, in the preconditioner.
//!
//! The largest entries of a wide row hold little of its mass, and say nothing of how it ties far columns
//! together. A sample does. An entry is drawn by its share of its row plus its share of its column, so
//! that light columns are tied in too. Those of a large share are all kept.

use crate::geometry::List;
use crate::simd;

/// Entries below this share of their row are lost in the damping.
const NEGLIGIBLE: f64 = 1e-14;
const GOLDEN: f64 = 0.618_033_988_749_894_9;

/// Fills `list` from the entries of row `i`, which has this mass, by their `shares`.
pub fn draw_entries(
    (i, mass): (usize, f64),
    [entries, shares]: [&[f64]; 2],
    column: impl Fn(usize) -> usize,
    mut list: List<'_>,
) {
    let (total, slots) = (simd::active().total(shares), list.slots());
    let (mut step, mut large) = (total / slots as f64, 0);
    loop {
        let (count, rest) = shares.iter().fold((0, 0.0), |(count, rest), &x| {
            (count + usize::from(x >= step), rest + if x < step { x } else { 0.0 })
        });
        if count <= large || count >= slots {
            break;
        }
        (large, step) = (count, (rest / (slots - count) as f64).max(NEGLIGIBLE * total));
    }
    let mut ahead = step * (1.0 - (i as f64 * GOLDEN).fract());
    for (at, (&share, entry)) in shares.iter().zip(entries).enumerate() {
        ahead -= simd::lesser(share, step);
        if ahead <= 0.0 && (*list.len as usize) < slots {
            ahead += step;
            list.push(column(at), entry * (step / share).max(1.0));
        }
    }
    let drawn = &mut list.values[..*list.len as usize];
    let factor = mass / drawn.iter().sum::<f64>();
    drawn.iter_mut().for_each(|x| *x *= factor);
}
