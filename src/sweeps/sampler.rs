//! Stochastic steps on the semi-dual.
//!
//! Each epoch visits the rows in a new random order, and a heavy row several times. A pass over the
//! cost checks the average of a few epochs, and its gradient is the control variate of the next
//! (Johnson and Zhang), so the step need not shrink.

use super::scaling::Scaling;
use crate::input::Shape;
use crate::runtime::{Allocator, Buffer, Result, Stream};
use crate::simd;

/// Epochs between two checks.
const EPOCHS: usize = 4;

/// A batch holds this many entries of the cost for each target.
const BATCH: usize = 8;

/// The most epsilons by which an iterate strays from the last check.
const REACH: f64 = 100.0;

#[derive(Default)]
pub struct Sampler {
    pub seed: u64,
    visits: Buffer<u32>,
    /// How much more a batch sends to each column than it did at the last check.
    drawn: Buffer<f64>,
    /// The iterate less the potential of that check, in epsilons, and its exponential.
    x: Buffer<f64>,
    scalings: Buffer<f64>,
    entries: Buffer<f64>,
}

impl Sampler {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        let Self { visits, drawn, x, scalings, entries, .. } = self;
        allocator.reserve(visits, 2 * shape.n)?;
        allocator.reserve_each([drawn, x, scalings, entries], shape.m)
    }

    /// Moves x to the average of the last of some epochs, and evaluates the dual there.
    pub fn run_epochs(&mut self, scaling: &mut Scaling<'_, '_>) -> Result<()> {
        scaling.write_offsets();
        let Self { seed, visits, drawn, x, scalings, entries } = self;
        let (simd, epsilon, space) = (simd::active(), scaling.epsilon, &mut *scaling.space);
        let (n, m) = (space.a.len(), x.len());
        let repeats =
            |i: usize| (space.a[i] * n as f64 - 1e-6).ceil().max(f64::from(space.a[i] > 0.0));
        let rows = (0..n).flat_map(|i| std::iter::repeat_n(i as u32, repeats(i) as usize));
        let count = visits.iter_mut().zip(rows).map(|(out, i)| *out = i).count();
        let (mut stream, mut share, mut read) =
            (Stream::new(*seed, scaling.iterations as usize), 0.0, 0);
        scalings.fill(1.0);
        x.fill(0.0);
        drawn.fill(0.0);
        for (epoch, k) in (0..EPOCHS).flat_map(|epoch| (0..count).map(move |k| (epoch, k))) {
            visits.swap(k, k + stream.below(count - k));
            let (i, mass) =
                (visits[k] as usize, space.a[visits[k] as usize] / repeats(visits[k] as usize));
            scaling.problem.with_row(i, |row, spare| {
                let (reduced, least) = row.reduce(&space.offsets, spare);
                let entries = &mut entries[..reduced.len()];
                if least.is_finite() {
                    simd.decay(reduced, least, 1.0 / epsilon, entries, &[]);
                    let scalings = row.gather(scalings, spare);
                    let (now, before) =
                        (mass / simd.dot(entries, scalings), mass / simd.total(entries));
                    entries
                        .iter_mut()
                        .zip(scalings)
                        .for_each(|(entry, v)| *entry *= now * v - before);
                    row.scatter(1.0, entries, drawn);
                }
                (share, read) = (share + mass, read + entries.len());
            })?;
            if read < BATCH * m && k + 1 < count {
                continue;
            } else if scaling.team.proceed().map(|()| scaling.team.poll())?.is_some() {
                break;
            }
            for (((x, drawn), &b), checked) in
                x.iter_mut().zip(&mut **drawn).zip(&*space.b).zip(&*space.columns)
            {
                let slope = share * (b - checked) - std::mem::take(drawn);
                *x += if b > 0.0 {
                    simd::lesser(simd::greater(slope / simd::greater(b, *checked), -1.0), 1.0)
                } else {
                    0.0
                };
            }
            scalings.iter_mut().zip(&**x).for_each(|(out, x)| *out = x.clamp(-REACH, REACH));
            simd.exp(scalings);
            if 2 * epoch >= EPOCHS {
                simd.add_scaled(share * 2.0 / EPOCHS as f64, x, &mut space.x);
            }
            (share, read) = (0.0, 0);
        }
        scaling.begin(epsilon)
    }
}
