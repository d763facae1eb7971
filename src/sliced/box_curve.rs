//! The Hilbert curve of a fixed order on a cloud's bounding box.

use super::line::Line;
use super::places::Places;
use crate::numeric::{Word, index_of};
use crate::runtime::{Allocator, Buffer, Result};
use crate::simd::{self, Cells, PANEL};

/// The bits of a position that fit in a double, and are sorted by radix.
const LEADING: usize = 52;
/// Points of a lattice lie on the walls of cells. This keeps rounding from choosing their side.
const NUDGE: f64 = 1e-11;

#[derive(Default)]
pub struct BoxCurve {
    order: usize,
    /// For each axis, half its least coordinate, and half its greatest or then half its extent.
    bounds: Buffer<[f64; 2]>,
    cells: Buffer<Cells>,
    digits: Buffer<Cells>,
    leading: Buffer<f64>,
    /// Whole positions, written only for points whose leading bits are tied.
    positions: Buffer<u32>,
}

impl BoxCurve {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        len: usize,
        d: usize,
        order: u32,
    ) -> Result<()> {
        self.order = order as usize;
        let words = (d * self.order).div_ceil(32);
        allocator.reserve(&mut self.bounds, d)?;
        allocator.reserve(&mut self.cells, d)?;
        allocator.reserve(&mut self.digits, words.max(2))?;
        allocator.reserve(&mut self.leading, len.next_multiple_of(PANEL))?;
        allocator.reserve(
            &mut self.positions,
            if d * self.order > LEADING { len.saturating_mul(words) } else { 0 },
        )
    }

    pub fn order(&mut self, places: Places<'_>, line: &mut Line) {
        let bits = places.d * self.order;
        let leading = bits.min(LEADING);
        self.measure(places);
        for first in (0..places.len).step_by(PANEL) {
            self.locate(
                places,
                std::array::from_fn(|lane| (first + lane).min(places.len - 1)),
                leading,
            );
            let (high, low) =
                (self.digits[0], if leading > 32 { self.digits[1] } else { [0; PANEL] });
            for (lane, key) in self.leading[first..][..PANEL].iter_mut().enumerate() {
                *key = f64::from(high[lane]) + f64::from(low[lane]) / (1u64 << 32) as f64;
            }
        }
        line.sort(&self.leading);

        let width = if bits > LEADING { bits.div_ceil(32) } else { 0 };
        if width > 0 {
            self.locate_ties(places, line, bits);
        }
        let position = |word: Word| &self.positions[index_of(word) * width..][..width];
        let mut start = 0;
        for tied in line.values.chunk_by(|x, y| x == y) {
            if tied.len() > 1 {
                line.words[start..start + tied.len()].sort_unstable_by(|&x, &y| {
                    position(x)
                        .cmp(position(y))
                        .then_with(|| places.compare(0, index_of(x), index_of(y)))
                });
            }
            start += tied.len();
        }
    }

    fn measure(&mut self, places: Places<'_>) {
        self.bounds.fill([f64::INFINITY, f64::NEG_INFINITY]);
        for point in 0..places.len {
            for (axis, [low, high]) in self.bounds.iter_mut().enumerate() {
                let half = 0.5 * places.at(point, axis);
                (*low, *high) = (simd::lesser(*low, half), simd::greater(*high, half));
            }
        }
        self.bounds
            .iter_mut()
            .for_each(|[low, high]| *high = (*high - *low).max(f64::MIN_POSITIVE));
    }

    /// Leaves the first `bits` bits of the points' positions in `digits`.
    fn locate(&mut self, places: Places<'_>, points: [usize; PANEL], bits: usize) {
        for (axis, (cells, &[low, extent])) in
            self.cells.iter_mut().zip(&*self.bounds).enumerate().take(bits)
        {
            let coordinates = points.map(|point| places.at(point, axis));
            simd::active().find_cells(&coordinates, (low, extent), NUDGE, cells);
        }
        simd::active().hilbert_words(&mut self.cells, bits, &mut self.digits);
    }

    fn locate_ties(&mut self, places: Places<'_>, line: &Line, bits: usize) {
        let (keys, width) = (&*line.values, bits.div_ceil(32));
        let is_tied = |&rank: &usize| {
            (rank > 0 && keys[rank - 1] == keys[rank]) || keys.get(rank + 1) == Some(&keys[rank])
        };
        let mut tied =
            (0..keys.len()).filter(is_tied).map(|rank| index_of(line.words[rank])).peekable();
        while let Some(&first) = tied.peek() {
            let points = std::array::from_fn(|_| tied.next().unwrap_or(first));
            self.locate(places, points, bits);
            for (lane, point) in points.into_iter().enumerate() {
                let position = &mut self.positions[point * width..][..width];
                position
                    .iter_mut()
                    .zip(&*self.digits)
                    .for_each(|(out, digits)| *out = digits[lane]);
            }
        }
    }
}
