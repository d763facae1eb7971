//! Positions along the Hilbert curve in any dimension, by Skilling's transform.

use super::{Lanes, PANEL, lesser};

/// One coordinate of the cells of a panel of points, from the most significant bit down.
pub type Cells = [u32; PANEL];

kernel! {
    /// The cells of coordinates along an axis that is given by half its start and half its extent.
    pub fn find_cells(_simd, coordinates: &Lanes, axis: (f64, f64), nudge: f64, cells: &mut Cells) {
        const CELLS: f64 = (1u64 << 32) as f64;
        // Adding this to a number below 2^32 leaves it in the low bits, with 20 of its fraction.
        const FIXED_POINT: f64 = CELLS;
        for lane in 0..PANEL {
            let share = (0.5 * coordinates[lane] - axis.0) / axis.1 + nudge;
            cells[lane] = ((lesser(share * CELLS, CELLS - 1.0) + FIXED_POINT).to_bits() >> 20) as u32;
        }
    }

    /// Writes the first `bits` bits of each lane's position, 32 to a word from its top, and spoils
    /// `cells`. A level of the curve takes one bit from each coordinate.
    pub fn hilbert_words(_simd, cells: &mut [Cells], bits: usize, words: &mut [Cells]) {
        let (mut first, mut parity, mut word) = (cells[0], [0u32; PANEL], [0u32; PANEL]);
        let (mut axis, mut level) = (0, 31);
        for bit in 0..bits {
            let mut own = if axis == 0 { first } else { cells[axis] };
            let lower = (1u32 << level) - 1;
            for lane in 0..PANEL {
                // A set bit reflects the first axis below this level; a clear one swaps the two.
                let set = ((own[lane] >> level) & 1).wrapping_neg();
                let swapped = (first[lane] ^ own[lane]) & lower & !set;
                first[lane] ^= (lower & set) | swapped;
                own[lane] ^= swapped;
                parity[lane] ^= set;
                word[lane] |= parity[lane] & (1 << (31 - bit % 32));
            }
            cells[axis] = own;
            axis += 1;
            if axis == cells.len() {
                (axis, level) = (0, level.max(1) - 1);
            }
            if bit % 32 == 31 || bit + 1 == bits {
                words[bit / 32] = std::mem::take(&mut word);
            }
        }
    }
}
