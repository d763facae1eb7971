//! The adaptive Hilbert curve, which halves the points where the box curve halves the box.

use super::route::Places;
use crate::geometry::{Word, index_of};
use crate::runtime::Team;

/// A measure is halved fewer times than this, so no later axis is ever reached.
const MAX_DEPTH: usize = 32;
const REVERSED: u8 = 0x80;
const BETWEEN_POLLS: usize = 1 << 14;

/// How the curve lies in one cell: Skilling's transform, a bit at a time.
#[derive(Clone, Copy)]
struct Frame {
    /// The axis that each slot stands for, and whether it is reversed.
    slots: [u8; MAX_DEPTH],
    next: usize,
    parity: bool,
}

impl Frame {
    fn axis(&self) -> usize {
        usize::from(self.slots[self.next] & !REVERSED)
    }

    fn upper_half_is_first(&self) -> bool {
        self.parity != (self.slots[self.next] & REVERSED != 0)
    }

    #[inline]
    fn child(mut self, is_second: bool, d: usize) -> Self {
        if self.parity != is_second {
            self.slots[0] ^= REVERSED;
        } else {
            self.slots.swap(0, self.next);
        }
        Self { next: if self.next + 1 == d { 0 } else { self.next + 1 }, parity: is_second, ..self }
    }
}

/// A stop leaves the order unfinished, which still gives a feasible plan.
pub fn order(places: Places<'_>, words: &mut [Word], team: Team<'_>) {
    words.iter_mut().enumerate().for_each(|(index, word)| *word = index as Word);
    let frame = Frame { slots: std::array::from_fn(|axis| axis as u8), next: 0, parity: false };
    descend(&places, words, frame, team);
}

fn descend(places: &Places<'_>, words: &mut [Word], frame: Frame, team: Team<'_>) {
    if words.len() < 2 || (words.len() > BETWEEN_POLLS && team.poll().is_some()) {
        return;
    }
    let (first, second) = halve(places, words, frame.axis(), frame.upper_half_is_first());
    descend(places, first, frame.child(false, places.d), team);
    descend(places, second, frame.child(true, places.d), team);
}

/// Selects on single-precision keys, and settles any that tie at the median by the points themselves.
fn halve<'w>(
    places: &Places<'_>,
    words: &'w mut [Word],
    axis: usize,
    descending: bool,
) -> (&'w mut [Word], &'w mut [Word]) {
    let (origin, sign) = (places.at(index_of(words[0]), axis), if descending { -1.0 } else { 1.0 });
    for word in words.iter_mut() {
        // Adding zero turns -0 into 0.
        let bits = ((sign * (places.at(index_of(*word), axis) - origin)) as f32 + 0.0).to_bits();
        let key = bits ^ ((bits as i32 >> 31) as u32 | 1 << 31);
        *word = Word::from(key) << 32 | index_of(*word) as Word;
    }
    let middle = words.len() / 2;
    let (first, median, _) = words.select_nth_unstable(middle);
    let key = *median >> 32;
    if first.iter().any(|word| word >> 32 == key) {
        let start = move_forward(&mut words[..middle], |word| word >> 32 != key);
        let end = middle + move_forward(&mut words[middle..], |word| word >> 32 == key);
        words[start..end].select_nth_unstable_by(middle - start, |&x, &y| {
            if descending { places.compare(axis, y, x) } else { places.compare(axis, x, y) }
        });
    }
    words.split_at_mut(middle)
}

/// Puts the chosen words first, and returns their number.
fn move_forward(words: &mut [Word], is_chosen: impl Fn(Word) -> bool) -> usize {
    let mut count = 0;
    for at in 0..words.len() {
        let chosen = is_chosen(words[at]);
        words.swap(count, at);
        count += usize::from(chosen);
    }
    count
}
