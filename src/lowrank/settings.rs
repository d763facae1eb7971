//! The options of a low-rank descent.

use crate::runtime::{Error, Limits, Result};

/// Where a low-rank plan begins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum LowRankStart {
    /// From clusters of the sources.
    #[default]
    KMeans,
    /// From factors drawn from `seed`.
    Random,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// 0 stands for 20, or the smaller side if that is less.
    pub rank: usize,
    pub step: f64,
    pub start: LowRankStart,
}

impl Default for Settings {
    fn default() -> Self {
        Self { rank: 0, step: 10.0, start: LowRankStart::KMeans }
    }
}

impl Settings {
    pub const STEP: Limits = Limits { min: 1e-3, max: 1e6 };
    pub const TOLERANCE: f64 = 1e-3;

    pub fn rank_for(self, [n, m]: [usize; 2]) -> Result<usize> {
        match self.rank {
            0 => Ok(n.min(m).min(20)),
            rank if rank <= n.min(m) => Ok(rank),
            rank => Err(Error::Option(text!(
                "option rank is {rank}; for {n} x {m} points it must be from 1 to {}",
                n.min(m)
            ))),
        }
    }
}
