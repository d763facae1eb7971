//! Weighted k-means on a sample of the points: Lloyd's steps from the seeds of Arthur and Vassilvitskii.

use super::linalg::view;
use crate::runtime::{Allocator, Buffer, Part, Result, Stream, Team};
use crate::simd;
use faer::MatRef;

/// The most points that are clustered, unless there are more centres.
const SAMPLE: usize = 4096;
const STEPS: usize = 12;

#[derive(Default)]
pub struct KMeans {
    /// One a row.
    pub centres: Buffer<f64>,
    points: Buffer<f64>,
    weights: Buffer<f64>,
    /// Each point's squared distance from its centre, times its weight.
    losses: Buffer<f64>,
    sums: Buffer<f64>,
    masses: Buffer<f64>,
}

impl KMeans {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        len: usize,
        d: usize,
        count: usize,
    ) -> Result<()> {
        let len = len.min(SAMPLE.max(count));
        allocator.reserve(&mut self.points, len.saturating_mul(d))?;
        allocator.reserve_each([&mut self.weights, &mut self.losses], len)?;
        allocator.reserve_each([&mut self.centres, &mut self.sums], count.saturating_mul(d))?;
        allocator.reserve(&mut self.masses, count)
    }

    /// The best of several runs on packed points, and the cluster of each point.
    pub fn label(
        &mut self,
        (points, weights): (&[f64], &[f64]),
        tries: usize,
        stream: &mut Stream,
        team: Team<'_>,
        labels: &mut [usize],
    ) -> Result<()> {
        const BLOCK: usize = 4096;
        let (d, seed) = (points.len() / weights.len(), stream.below(usize::MAX) as u64);
        let mut run = |k: usize| {
            self.run(
                view(points, weights.len(), d),
                weights,
                Part::default(),
                &mut Stream::new(seed, k),
                team,
            )
        };
        let best = (0..tries).map(|k| (k, run(k))).min_by(|p, q| p.1.total_cmp(&q.1));
        if let Some((k, _)) = best.filter(|best| best.0 + 1 < tries) {
            run(k);
        }
        team.each(points.chunks(BLOCK * d).zip(labels.chunks_mut(BLOCK)), |(points, labels)| {
            points
                .chunks(d)
                .zip(labels)
                .for_each(|(point, label)| *label = nearest(&self.centres, point).0)
        })?;
        Ok(())
    }

    /// Clusters the rows of `given`, whose weights total 1 over the ranks. Every rank clusters the
    /// same sample. Returns the mean squared distance.
    pub fn run(
        &mut self,
        given: MatRef<'_, f64>,
        given_weights: &[f64],
        part: Part<'_>,
        stream: &mut Stream,
        team: Team<'_>,
    ) -> f64 {
        let Self { centres, points, weights, losses, sums, masses } = self;
        let (simd, d, len) = (simd::active(), given.ncols(), weights.len());
        points.fill(0.0);
        let mut copy =
            |(k, i): (usize, usize)| (0..d).for_each(|c| points[k * d + c] = given[(i, c)]);
        if len == given.nrows().max(part.whole) {
            weights.fill(0.0);
            for (i, &weight) in
                given_weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0)
            {
                copy((part.first + i, i));
                weights[part.first + i] = weight;
            }
            part.ranks.sum(weights);
        } else {
            part.strata(stream, given_weights, len)
                .enumerate()
                .filter_map(|(k, i)| Some((k, i?)))
                .for_each(&mut copy);
            weights.fill(1.0 / len as f64);
        }
        part.ranks.sum(&mut points[..len * d]);
        let points = || points.chunks(d).zip(weights.iter()).take(len);
        let (centres, sums) = (&mut centres[..masses.len() * d], &mut sums[..masses.len() * d]);
        losses.copy_from_slice(weights);
        for (k, centre) in centres.chunks_mut(d).enumerate() {
            let chosen = stream.strata(losses.iter().copied(), 1).next().unwrap_or(0);
            centre.copy_from_slice(points().nth(chosen).expect("one of the points").0);
            for (loss, (point, weight)) in losses.iter_mut().zip(points()) {
                let own = weight * simd.gap_sum(point, centre, 0.0, true);
                *loss = if k == 0 { own } else { own.min(*loss) };
            }
        }
        for _ in (0..STEPS).take_while(|_| team.poll().is_none()) {
            sums.fill(0.0);
            masses.fill(0.0);
            for (loss, (point, &weight)) in losses.iter_mut().zip(points()) {
                let (k, gap) = nearest(centres, point);
                simd.add_scaled(weight, point, &mut sums[k * d..]);
                (*loss, masses[k]) = (weight * gap, masses[k] + weight);
            }
            for ((centre, sum), &mass) in centres.chunks_mut(d).zip(sums.chunks(d)).zip(&**masses) {
                centre
                    .iter_mut()
                    .zip(sum)
                    .filter(|_| mass > 0.0)
                    .for_each(|(x, sum)| *x = sum / mass);
            }
        }
        simd.total(losses)
    }
}

fn nearest(centres: &[f64], point: &[f64]) -> (usize, f64) {
    let simd = simd::active();
    let gaps = centres.chunks(point.len()).map(|centre| simd.gap_sum(point, centre, 0.0, true));
    gaps.enumerate().min_by(|p, q| p.1.total_cmp(&q.1)).expect("some centres")
}
