//! The start: k-means on the unit rows of the leading eigenvectors, with regularised degrees (Qin and Rohe).

use super::network::Network;
use crate::numeric::{KMeans, Subspace};
use crate::runtime::{Result, Stream, Team};
use crate::simd;

/// A large graph gets as many rounds as this many multiplications pay for, within these bounds.
const WORK: usize = 4_000_000_000;
const ROUNDS: [usize; 2] = [10, 200];
/// Of the Chebyshev polynomial that damps the unwanted eigenvalues in each round.
const DEGREE: usize = 6;
const SETTLED: f64 = 1e-7;
const TRIES: usize = 4;

pub fn label(
    network: &mut Network,
    (space, kmeans): (&mut Subspace, &mut KMeans),
    regulariser: f64,
    stream: &mut Stream,
    team: Team<'_>,
    labels: &mut [usize],
) -> Result<()> {
    let (len, width, simd) = (network.len(), space.values.len(), simd::active());
    let shift = regulariser / len as f64;
    network.scale(|own, other| ((own + shift) * (other + shift)).sqrt());
    let radius = 1.0 / (1.0 + shift / simd.span(&network.degrees).1.max(shift));
    stream.fill_normal(&mut space.image);
    let work = width * (DEGREE * network.edges.values.len() + 3 * len * width);
    let (rounds, mut trace) = ((WORK / work).clamp(ROUNDS[0], ROUNDS[1]), f64::NEG_INFINITY);
    space.iterate(|round, space| {
        network.multiply((1.0, &space.vectors), &mut space.image, team, |_, row| row.fill(0.0))?;
        space.decompose(false)?;
        let last = std::mem::replace(&mut trace, simd.total(&space.values));
        if trace - last <= SETTLED * trace || round + 1 == rounds || team.poll().is_some() {
            return Ok(false);
        }
        let cut = space.values[0].max(0.0);
        let (centre, reach) = (0.5 * (cut - radius), 0.5 * (cut + radius));
        space
            .image
            .iter_mut()
            .zip(&*space.vectors)
            .for_each(|(y, x)| *y = (*y - centre * x) / reach);
        for _ in (1..DEGREE).take_while(|_| team.poll().is_none()) {
            let Subspace { vectors: older, image: newer, .. } = space;
            network.multiply((2.0 / reach, newer), older, team, |i, row| {
                row.iter_mut()
                    .zip(&newer[i * width..])
                    .for_each(|(x, y)| *x = -*x - 2.0 * centre / reach * y)
            })?;
            std::mem::swap(older, newer);
        }
        Ok(true)
    })?;
    let linked = network.degrees.iter().filter(|&&degree| degree > 0.0).count();
    for ((row, weight), &degree) in
        space.vectors.chunks_mut(width).zip(&mut *space.image).zip(&*network.degrees)
    {
        let length = simd.dot(row, row).sqrt().max(1e-100);
        row.iter_mut().for_each(|x| *x /= length);
        *weight =
            if linked == 0 { 1.0 / len as f64 } else { f64::from(degree > 0.0) / linked as f64 };
    }
    kmeans.label((&space.vectors, &space.image[..len]), TRIES, stream, team, labels)?;
    Ok(())
}
