//! How a call ends: a status with a result, or an error without one.
//!
//! A message puts indices, and no other numbers, in square brackets, so that hosts can renumber them.

use std::mem::discriminant;

/// How a solve that produced a result ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The returned result was checked and meets the tolerance.
    #[default]
    Solved,
    /// Stopped at `max_iterations`.
    IterationLimit,
    /// Stopped at `time_limit`.
    TimeLimit,
    /// Stopped by the cancel token or the progress callback.
    Cancelled,
    /// Rounding error, or the error of a sample, keeps the solver from reaching the tolerance.
    Stalled,
}

/// Why a call gave no result. The message names the argument, the index and the value.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An input is absent, malformed, or holds a value that it may not.
    #[error("{0}")]
    Input(String),
    /// The sizes of the inputs disagree.
    #[error("{0}")]
    Shape(String),
    /// An option is unknown or out of range.
    #[error("{0}")]
    Option(String),
    /// The two measures have different totals.
    #[error("{0}")]
    Unbalanced(String),
    /// The forbidden pairs leave no plan with these marginals.
    #[error("{0}")]
    Infeasible(String),
    /// A size is past the library's limits, or a number is past the range of a double.
    #[error("{0}")]
    Range(String),
    /// The workspace could not be allocated.
    #[error("out of memory: the call needs an array of {bytes} bytes{advice}")]
    #[non_exhaustive]
    OutOfMemory {
        /// The size of the allocation that failed.
        bytes: u128,
        /// What would need less, or nothing.
        advice: &'static str,
    },
    /// The cost callback reported a failure.
    #[error("{0}")]
    Callback(String),
    /// Worker threads could not be started.
    #[error("{0}")]
    Threads(String),
    /// No model has been fitted, or the bytes hold none that this solver can load.
    #[error("{0}")]
    Model(String),
    /// The communicator reported a failure, or the ranks did not make the same calls.
    #[error("{0}")]
    Communication(String),
    /// One of the ranks failed. Every rank returns this, with the first that did.
    #[error("on rank {rank}: {cause}")]
    #[non_exhaustive]
    Rank {
        /// Counted from 0.
        rank: usize,
        /// Its indices count within that rank's own inputs.
        cause: Box<Error>,
    },
    /// The cancel token was set while a result was being computed from a solution.
    #[error("{0}")]
    Abandoned(String),
    /// The device is absent, cannot build a kernel, or has failed.
    #[error("{0}")]
    Device(String),
}

impl Status {
    pub(crate) const ALL: [Self; 5] =
        [Self::Solved, Self::IterationLimit, Self::TimeLimit, Self::Cancelled, Self::Stalled];

    /// The first of the two that is not `Solved`.
    pub(crate) fn or(self, other: Self) -> Self {
        if self == Self::Solved { other } else { self }
    }

    /// Whether the call was told to stop, and may have had no time to finish its results.
    pub(crate) fn is_interruption(self) -> bool {
        matches!(self, Self::TimeLimit | Self::Cancelled)
    }

    /// A number that sorts by `position`, and holds the status too.
    pub(crate) fn at(self, position: usize) -> usize {
        position * Self::ALL.len() + self as usize
    }

    pub(crate) fn from_key(key: usize) -> (usize, Self) {
        (key / Self::ALL.len(), Self::ALL[key % Self::ALL.len()])
    }
}

impl Error {
    /// What a pass returns once the grace time is over. It has no text, so it allocates nothing.
    pub(crate) const ABANDONED: Self = Self::Abandoned(String::new());

    const WITH_TEXT: [fn(String) -> Self; 12] = [
        Self::Input,
        Self::Shape,
        Self::Option,
        Self::Unbalanced,
        Self::Infeasible,
        Self::Range,
        Self::Callback,
        Self::Threads,
        Self::Model,
        Self::Communication,
        Self::Abandoned,
        Self::Device,
    ];

    pub(crate) fn is_abandonment(&self) -> bool {
        match self {
            Self::Rank { cause, .. } => cause.is_abandonment(),
            _ => matches!(self, Self::Abandoned(_)),
        }
    }

    /// The kind, the bytes that were lacking, and the text, for another rank.
    pub(crate) fn parts(&self) -> (usize, u128, String) {
        let is_own =
            |make: &fn(String) -> Self| discriminant(&make(String::new())) == discriminant(self);
        match self {
            Self::Rank { cause, .. } => cause.parts(),
            Self::OutOfMemory { bytes, .. } => (Self::WITH_TEXT.len(), *bytes, String::new()),
            _ => (
                Self::WITH_TEXT.iter().position(is_own).expect("a kind with text"),
                0,
                text!("{self}"),
            ),
        }
    }

    pub(crate) fn from_parts(kind: usize, bytes: u128, text: String) -> Self {
        Self::WITH_TEXT.get(kind).map_or(Self::OutOfMemory { bytes, advice: "" }, |make| make(text))
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;
