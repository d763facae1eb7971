//! Solves on several ranks, against those of one process, which the other tests certify.

mod collections;
mod decentralized;
mod device;
mod failures;
mod solves;
mod traffic;
mod world;

use crate::support::*;
use kantor::Measure;
use std::ops::Range;
use world::*;

/// Uneven shares of `len` items, some of them empty.
fn shares(len: usize, ranks: usize, random: &mut Random) -> Vec<Range<usize>> {
    let mut cuts: Vec<usize> = (1..ranks).map(|_| random.below(len + 1)).chain([0, len]).collect();
    if ranks > 2 {
        cuts[0] = cuts[1 + random.below(ranks)];
    }
    cuts.sort();
    cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

fn even(len: usize, rank: &Rank) -> Range<usize> {
    rank.rank * len / rank.ranks..(rank.rank + 1) * len / rank.ranks
}

fn part(clouds: &Clouds, side: usize, own: Range<usize>) -> Measure<'_> {
    let points = rows(&clouds.points[side], clouds.d).subrows(own.start, own.len());
    Measure::new().points(points).weights(&clouds.weights[side][own])
}
