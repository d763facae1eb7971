//! A list of measures, which are read one at a time.

use crate::distributed::Digest;
use crate::input::Measure;
use crate::runtime::{Error, Ranks, Result, Status};

/// Measures by index. An unreadable one fails its own pairs only.
#[derive(Clone, Copy)]
pub struct Collection<'a, 'm> {
    pub len: usize,
    pub get: &'a (dyn Fn(usize) -> Result<Measure<'m>> + Sync),
}

impl Collection<'_, '_> {
    /// Fails unless every rank holds the same measures.
    pub(super) fn check_same(self, name: &str, ranks: Ranks<'_>) -> Result<()> {
        if !ranks.exist() {
            return Ok(());
        }
        let mut digest = Digest::default();
        (0..self.len).for_each(|k| digest.add_measure(&(self.get)(k).unwrap_or_default()));
        ranks.same(digest.finish(), || {
            Error::Input(text!(
                "{name} differs from that of rank 0; every rank must pass all the measures"
            ))
        })
    }
}

/// The measures of a pairwise call, and where the value and the outcome of each pair go.
pub struct PairTable<'a, 'm> {
    pub left: Collection<'a, 'm>,
    /// Absent if it is `left`.
    pub right: Option<Collection<'a, 'm>>,
    pub values: &'a mut [f64],
    pub records: &'a mut [i8],
    pub record: fn(Result<Status, &Error>) -> i8,
}
