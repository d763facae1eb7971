//! The cutting of a pass into launches, which are short enough for a prompt stop and fill the device.

use super::driver::Abilities;

/// The multiplications in f32 that a launch gives each core of a CPU, and each multiprocessor of a GPU.
const WORK: [f64; 2] = [1e8, 3e9];
/// The groups that a multiprocessor runs at once.
const RESIDENT: usize = 2;
/// A longer run of tiles would lose small terms from its sum in f32.
const MOST_SPAN: usize = 256;
/// A group's start and end take as long as this many multiplications for each pair of a tile.
const OVERHEAD: f64 = 24.0;

impl Abilities {
    /// The items of this much work that one launch takes.
    pub fn items_of(self, work: f64) -> usize {
        let most = (WORK[usize::from(self.is_gpu)] * self.units as f64 / work) as usize;
        most.max(1)
    }

    /// `items_of`, for groups: they come in whole waves.
    pub fn groups_of(self, work: f64) -> usize {
        self.items_of(work).next_multiple_of(RESIDENT * self.units)
    }
}

/// A launch takes up to `rows` tiles of the own side. Each group takes one, against `span` of the other's.
#[derive(Clone, Copy)]
pub struct Launches {
    pub rows: usize,
    pub span: usize,
    pub segments: usize,
}

impl Launches {
    /// For a pass over this many tiles of each side, at `work` multiplications a pair, whose groups
    /// have room for `room` results.
    pub fn plan(
        device: Abilities,
        [own, other]: [usize; 2],
        (tile, work): (usize, f64),
        room: usize,
    ) -> Self {
        let (slots, least_span) = (RESIDENT * device.units, other.div_ceil(room));
        let most_rows = device.items_of((tile * tile * other) as f64 * work).min(own);
        let time = |plan: &Self| {
            let waves = |rows: usize| (rows * plan.segments).div_ceil(slots) as f64;
            let all = (own / plan.rows) as f64 * waves(plan.rows) + waves(own % plan.rows);
            all * (plan.span as f64 * work + OVERHEAD)
        };
        let plans = (least_span..=MOST_SPAN.min(other).max(least_span)).map(|span| {
            let segments = other.div_ceil(span);
            Self { rows: most_rows.min(room / segments), span, segments }
        });
        plans.min_by(|p, q| time(p).total_cmp(&time(q))).expect("a span")
    }
}
