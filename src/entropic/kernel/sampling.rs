//! A few entries that stand for a whole row of the plan, in the preconditioner.
//!
//! The largest entries of a wide row hold little of its mass, and say nothing of how it ties far columns
//! together. A sample does: large entries are kept, and each of the others that is drawn stands for
//! an equal share of the rest.

use crate::geometry::List;
use crate::simd;

/// Entries below this share of their row are lost in the damping.
const NEGLIGIBLE: f64 = 1e-14;
const GOLDEN: f64 = 0.618_033_988_749_894_9;

/// Fills `list` from the entries of row `i`, which has this mass.
pub fn draw_entries((i, entries): (usize, &[f64]), mass: f64, column: impl Fn(usize) -> usize, mut list: List<'_>) {
    let (total, slots) = (simd::active().total(entries), list.slots());
    let (mut step, mut large) = (total / slots as f64, 0);
    loop {
        let (count, rest) = entries.iter().fold((0, 0.0), |(count, rest), &x| (count + usize::from(x >= step), rest + if x < step { x } else { 0.0 }));
        if count <= large || count >= slots {
            break;
        }
        (large, step) = (count, (rest / (slots - count) as f64).max(NEGLIGIBLE * total));
    }
    let mut ahead = step * (1.0 - (i as f64 * GOLDEN).fract());
    for (at, &entry) in entries.iter().enumerate() {
        ahead -= simd::lesser(entry, step);
        if ahead <= 0.0 && (*list.len as usize) < slots {
            ahead += step;
            list.push(column(at), entry.max(step) / total * mass);
        }
    }
}
