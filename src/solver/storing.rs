//! A model as portable bytes: the frame that every format has, and the words within it.
//! docs/models.md describes the formats, which every release must load.

use super::{Method, Solver};
use crate::runtime::{Allocator, Buffer, Error, Result, grow};
use std::fmt::Display;

type Word = [u8; 8];

const MAGIC: Word = *b"KANTORGM";
const LATEST_FORMAT: u64 = 3;
const NAME_WORDS: usize = 4;
/// The mark, the format and the length come first.
const HEAD_WORDS: usize = 3 + NAME_WORDS;

/// A `Model` that `Solver::save` takes. Only this crate implements it.
pub trait SavedModel: Storing {}

pub trait Storing: Method {
    /// The format that brought in this method's words.
    #[doc(hidden)]
    const FORMAT: u64;

    /// The last format that changed them, and the earliest that can hold this model.
    #[doc(hidden)]
    const LAST_FORMAT: u64 = Self::FORMAT;

    #[doc(hidden)]
    fn format(_solver: &Solver<Self>) -> u64 {
        Self::FORMAT
    }

    #[doc(hidden)]
    fn name(&self) -> &'static str;

    /// Fails if there is no model.
    #[doc(hidden)]
    fn write(solver: &Solver<Self>, out: &mut Writer<'_>) -> Result<()>;

    /// Changes the solver only once all is read and `Words::end` has passed.
    #[doc(hidden)]
    fn read(solver: &mut Solver<Self>, words: &mut Words<'_>) -> Result<()>;
}

pub fn refuse<T>(cause: impl Display) -> Result<T> {
    Err(Error::Model(text!("the bytes cannot be loaded: {cause}")))
}

fn unsound<T>() -> Result<T> {
    refuse("their sizes or numbers are those of no model")
}

/// Counts the words, and writes those that it has room for.
pub struct Writer<'a> {
    out: &'a mut [Word],
    len: usize,
}

impl Writer<'_> {
    fn word(&mut self, word: Word) {
        if let Some(out) = self.out.get_mut(self.len) {
            *out = word;
        }
        self.len += 1;
    }

    pub fn integers(&mut self, integers: impl IntoIterator<Item = u64>) {
        integers.into_iter().for_each(|integer| self.word(integer.to_le_bytes()));
    }

    pub fn counts(&mut self, counts: impl IntoIterator<Item = usize>) {
        self.integers(counts.into_iter().map(|count| count as u64));
    }

    pub fn reals(&mut self, reals: &[f64]) {
        reals.iter().for_each(|real| self.word(real.to_le_bytes()));
    }
}

/// The words that are still to be read.
pub struct Words<'a> {
    rest: &'a [Word],
    pub format: u64,
}

impl Words<'_> {
    fn take(&mut self, count: usize) -> Result<&[Word]> {
        self.rest.split_off(..count).map_or_else(unsound, Ok)
    }

    pub fn integers<const K: usize>(&mut self) -> Result<[u64; K]> {
        self.take(K).map(|words| std::array::from_fn(|at| u64::from_le_bytes(words[at])))
    }

    pub fn counts<const K: usize>(&mut self) -> Result<[usize; K]> {
        Ok(self.integers()?.map(|count| usize::try_from(count).unwrap_or(usize::MAX)))
    }

    pub fn reals<const K: usize>(&mut self) -> Result<[f64; K]> {
        Ok(self.integers()?.map(f64::from_bits))
    }

    /// Finite numbers. The words are counted first, so a false length allocates nothing.
    pub fn array(&mut self, out: &mut Buffer<f64>, len: usize) -> Result<()> {
        let words = self.take(len)?;
        Allocator::allocating().reserve(out, len)?;
        out.iter_mut().zip(words).for_each(|(out, &word)| *out = f64::from_le_bytes(word));
        Self::require(out.iter().all(|x| x.is_finite()))
    }

    pub fn len(&self) -> usize {
        self.rest.len()
    }

    pub fn require(is_sound: bool) -> Result<()> {
        if is_sound { Ok(()) } else { unsound() }
    }

    pub fn end(&self) -> Result<()> {
        Self::require(self.rest.is_empty())
    }
}

fn padded(name: &str) -> [u8; 8 * NAME_WORDS] {
    std::array::from_fn(|at| name.as_bytes().get(at).copied().unwrap_or(0))
}

impl<M: SavedModel> Solver<M> {
    /// The model, with any optimiser's state and the options that `update` and `transform` read.
    pub fn save(&self) -> Result<Vec<u8>> {
        let (len, mut bytes) = (self.saved_len()?, Vec::new());
        grow(&mut bytes, len)?;
        bytes.resize(len, 0);
        self.save_into(&mut bytes).map(|()| bytes)
    }

    pub(crate) fn saved_len(&self) -> Result<usize> {
        let counter = &mut Writer { out: &mut [], len: HEAD_WORDS + 1 };
        M::write(self, counter).map(|()| 8 * counter.len)
    }

    /// `out` has the length that `saved_len` gave.
    pub(crate) fn save_into(&self, out: &mut [u8]) -> Result<()> {
        let len = out.len();
        let (body, checksum) = out.split_at_mut(len - 8);
        let writer = &mut Writer { out: body.as_chunks_mut().0, len: 0 };
        writer.word(MAGIC);
        writer.integers([M::format(self), len as u64]);
        padded(self.method().name()).as_chunks().0.iter().for_each(|&word| writer.word(word));
        M::write(self, writer)?;
        checksum.copy_from_slice(&u64::from(crc32fast::hash(body)).to_le_bytes());
        Ok(())
    }

    /// Replaces the model, and the options that were saved with it, by what a solver of the same
    /// kind saved. On an error nothing changes.
    pub fn load(&mut self, bytes: &[u8]) -> Result<()> {
        let (head, body) = checked_words(bytes)?.split_at(HEAD_WORDS);
        let (saved, own) = (head[3..].as_flattened(), self.method().name());
        if saved != padded(own) {
            return refuse(format_args!(
                "they hold a model of the method {:?}, and this solver is for {own:?}",
                String::from_utf8_lossy(saved).trim_end_matches('\0'),
            ));
        }
        let format = u64::from_le_bytes(head[1]);
        Words::require((M::FORMAT..=M::LAST_FORMAT).contains(&format))?;
        M::read(self, &mut Words { rest: body, format })?;
        self.drop_result();
        Ok(())
    }
}

/// All but the checksum.
fn checked_words(bytes: &[u8]) -> Result<&[Word]> {
    let words = bytes.as_chunks::<8>().0;
    if !bytes.iter().zip(MAGIC).all(|(&byte, mark)| byte == mark) {
        return refuse("they do not begin as a saved model does");
    }
    match [1, 2].map(|at| words.get(at).map(|&word| u64::from_le_bytes(word))) {
        [Some(format), _] if format > LATEST_FORMAT => refuse(format_args!(
            "they are of format {format}, from a later release or damaged; this one reads up to format {LATEST_FORMAT}"
        )),
        [_, None] => refuse(format_args!("they are truncated, to {} bytes", bytes.len())),
        [_, Some(len)] if len != bytes.len() as u64 => refuse(format_args!(
            "there are {} where {len} were saved; they are truncated or altered",
            bytes.len()
        )),
        _ => match words.split_last() {
            Some((&checksum, body))
                if body.len() >= HEAD_WORDS
                    && bytes.len().is_multiple_of(8)
                    && u64::from_le_bytes(checksum)
                        == u64::from(crc32fast::hash(body.as_flattened())) =>
            {
                Ok(body)
            }
            _ => refuse("their checksum is wrong; they have been altered"),
        },
    }
}
