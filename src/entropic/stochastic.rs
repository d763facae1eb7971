//! The method `stochastic`: averaged stochastic ascent on the semi-dual (Genevay et al.).
//!
//! Each epoch visits the rows in a new random order, and a heavy row several times. A pass over the
//! cost checks the average of a few epochs, and its gradient is the control variate of the next
//! (Johnson and Zhang), so the step need not shrink.

use super::solve::Workspace as SinkhornSpace;
use super::{Scaling, Sinkhorn};
use crate::input::{Inputs, Shape};
use crate::runtime::{Allocator, Buffer, Result, Stream};
use crate::simd;
use crate::solver::{
    Algorithm, Call, Method, Options, Parts, Solves, Solving, Summary, epsilon_builders,
    epsilon_hooks,
};

/// Epochs between two checks.
const EPOCHS: usize = 4;
/// A batch holds this many entries of the cost for each target.
const BATCH: usize = 8;
/// The most epsilons by which an iterate strays from the last check.
const REACH: f64 = 100.0;

/// Entropic transport, as `Sinkhorn`, from small random batches of the cost's rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stochastic {
    pub(crate) sinkhorn: Sinkhorn,
}

impl Stochastic {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    epsilon_builders!(sinkhorn.epsilon);
}

#[derive(Default)]
pub struct Sampler {
    seed: u64,
    visits: Buffer<u32>,
    /// How much more a batch sends to each column than it did at the last check.
    drawn: Buffer<f64>,
    /// The iterate less the potential of that check, in epsilons, and its exponential.
    x: Buffer<f64>,
    scalings: Buffer<f64>,
    entries: Buffer<f64>,
}

impl Scaling<'_, '_> {
    /// Moves x to the average of the last of some epochs, and evaluates the dual there.
    pub(super) fn sample_steps(&mut self) -> Result<()> {
        self.write_offsets();
        let Some(Sampler { seed, visits, drawn, x, scalings, entries }) =
            self.sampler.as_deref_mut()
        else {
            return Ok(());
        };
        let (simd, epsilon, space) = (simd::active(), self.epsilon, &mut *self.space);
        let (n, m) = (space.a.len(), x.len());
        let repeats =
            |i: usize| (space.a[i] * n as f64 - 1e-6).ceil().max(f64::from(space.a[i] > 0.0));
        let rows = (0..n).flat_map(|i| std::iter::repeat_n(i as u32, repeats(i) as usize));
        let count = visits.iter_mut().zip(rows).map(|(out, i)| *out = i).count();
        let (mut stream, mut share, mut read) =
            (Stream::new(*seed, self.iterations as usize), 0.0, 0);
        scalings.fill(1.0);
        x.fill(0.0);
        drawn.fill(0.0);
        for (epoch, k) in (0..EPOCHS).flat_map(|epoch| (0..count).map(move |k| (epoch, k))) {
            visits.swap(k, k + stream.below(count - k));
            let (i, mass) =
                (visits[k] as usize, space.a[visits[k] as usize] / repeats(visits[k] as usize));
            self.problem.with_row(i, |row, spare| {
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
            } else if self.team.proceed().map(|()| self.team.poll())?.is_some() {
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
        self.begin(epsilon)
    }
}

#[derive(Default)]
pub struct Workspace {
    sinkhorn: SinkhornSpace,
    sampler: Sampler,
}

impl Method for Stochastic {
    type Calls = Solves;
}

impl Algorithm for Stochastic {
    type Workspace = Workspace;
    const TAKES_METRIC: bool = true;
    const TAKES_POTENTIALS: bool = true;
    const MAX_ITERATIONS: u64 = 10_000;

    fn tolerance(&self) -> f64 {
        1e-4
    }

    fn check(&self) -> Result<()> {
        self.sinkhorn.check()
    }

    fn parts(space: &Workspace) -> Parts<'_> {
        Sinkhorn::parts(&space.sinkhorn)
    }
}

impl Solving for Stochastic {
    fn shape(&self, inputs: &Inputs<'_>) -> Result<Shape> {
        inputs.shape()
    }

    fn reserve(
        &self,
        space: &mut Workspace,
        allocator: &mut Allocator,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        let Sampler { visits, drawn, x, scalings, entries, .. } = &mut space.sampler;
        self.sinkhorn.reserve(&mut space.sinkhorn, allocator, shape, options, threads)?;
        allocator.reserve(visits, 2 * shape.n)?;
        allocator.reserve_each([drawn, x, scalings, entries], shape.m)
    }

    fn solve(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        space.sampler.seed = call.options.seed;
        let options = &call.options.clone().max_iterations(call.options.iteration_limit::<Self>());
        space.sinkhorn.solve(&self.sinkhorn, &Call { options, ..*call }, Some(&mut space.sampler))
    }

    fn is_symmetric(&self) -> bool {
        false
    }

    fn cost_scale(&self, space: &mut Workspace, call: &Call<'_>) -> Result<f64> {
        self.sinkhorn.cost_scale(&mut space.sinkhorn, call)
    }

    epsilon_hooks!(sinkhorn.epsilon);
}
