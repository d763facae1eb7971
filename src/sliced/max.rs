//! The methods `max_sliced` and `max_generalized_sliced`: the best direction.
//!
//! Ascents start from the difference of the means and from the best of the sampled directions.
//! Each is rough, and the highest then goes on to the tolerance.

use super::ascent::{Bundle, Goal};
use super::derivatives::write_derivatives;
use super::directions;
use super::mean::worth_threads;
use super::price::{GapDerivative, ORDER, Price};
use super::projector::{Scratch, Slicer};
use super::slices::{Scene, Slices, Worker};
use crate::input::{Balance, Shape};
use crate::numeric::normalise;
use crate::runtime::{Allocator, Buffer, Limits, Result, Team, lock};
use crate::simd;
use crate::solver::{
    Algorithm, Call, Derivatives, Input, Method, Options, Parts, Solves, Solving, Summary,
    sample_size,
};
use faer::MatMut;

const ROUGH: f64 = 1e-4;
/// The cosine between directions that count as one start.
const NEIGHBOUR: f64 = 0.99;

/// The greatest W_p^p over projections to a line that a local search finds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MaxSliced {
    pub(crate) slicer: Slicer,
}

impl MaxSliced {
    /// Projects as `Sliced::new` does.
    pub fn new() -> Self {
        Self::default()
    }

    /// Projects as `Sliced::circular` does.
    pub fn circular(radius: f64) -> Self {
        Self { slicer: Slicer::circular(radius) }
    }

    /// Projects as `Sliced::polynomial` does.
    pub fn polynomial(degree: u32) -> Self {
        Self { slicer: Slicer::polynomial(degree) }
    }
}

#[derive(Default)]
pub struct Workspace {
    slices: Slices,
    /// One a thread. The first holds the result.
    bundles: Vec<Bundle>,
    /// The start of each ascent, and then its peak.
    peaks: Buffer<f64>,
    /// The height of each peak, and the evaluations that it took.
    climbs: Buffer<(f64, u64)>,
}

impl Method for MaxSliced {
    type Calls = Solves;
}

impl Algorithm for MaxSliced {
    type Workspace = Workspace;
    const POWER: Limits = ORDER;
    const MAX_ITERATIONS: u64 = 10_000;
    const RESTARTS: u64 = 4;

    fn check(&self) -> Result<()> {
        self.slicer.check()
    }

    fn parts(space: &Workspace) -> Parts<'_> {
        Parts {
            direction: Some(space.bundles[0].peak()),
            derivatives: Some(space),
            ..Parts::default()
        }
    }
}

impl Solving for MaxSliced {
    fn reserve(
        &self,
        space: &mut Workspace,
        allocator: &mut Allocator,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        space.slices.reserve(allocator, self.slicer, shape, options, threads)?;
        let width = space.slices.scene.projector.width;
        let starts = 1 + options.restart_count::<Self>().min(directions::count(options, 1));
        allocator.reserve(&mut space.peaks, starts * width)?;
        allocator.reserve(&mut space.climbs, starts)?;
        allocator.reserve_many(&mut space.bundles, threads, |allocator, _, bundle| {
            bundle.reserve(allocator, width)
        })
    }

    fn worth_threads(&self, shape: Shape) -> bool {
        worth_threads(shape)
    }

    fn solve(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        let Workspace { slices, bundles, peaks, climbs } = space;
        slices.aim(call.options, call.team)?;
        slices.price(call)?;
        let (scene, crew) = (&slices.scene, &mut *lock(&slices.crew));
        let (width, prices) = (scene.projector.width, &mut slices.prices[..slices.done]);
        let sampled = |k: usize| &slices.directions[k * width..][..width];
        let (worker, scratch) = crew.members().next().expect("one thread");
        if !scene.difference_of_means(worker, scratch, &mut peaks[..width]) {
            peaks[..width].copy_from_slice(sampled(Price::greatest(prices)));
        }
        for start in peaks.chunks_mut(width).skip(1) {
            let best = Price::greatest(prices);
            start.copy_from_slice(sampled(best));
            // Its neighbours would climb the same peak.
            for (k, price) in prices.iter_mut().enumerate() {
                if simd::active().dot(sampled(k), start).abs() > NEIGHBOUR {
                    price.distance = -1.0;
                }
            }
        }

        let goal = Goal {
            tolerance: call.options.tolerance,
            evaluations: call.options.iteration_limit::<Self>(),
        };
        let rough = Goal { tolerance: goal.tolerance.max(ROUGH), ..goal };
        let (members, starts) = (
            crew.members().zip(bundles.iter_mut()),
            peaks.chunks_mut(width).zip(climbs.iter_mut()),
        );
        call.team.try_share(
            members,
            starts,
            |team, ((worker, scratch), bundle), (peak, climb)| {
                if team.poll().is_some() {
                    *climb = (f64::NEG_INFINITY, 0);
                    return Ok(());
                }
                let (height, evaluations, _) = bundle.climb(peak, rough, team, |at, slope| {
                    scene.height(at, worker, scratch, slope)
                })?;
                peak.copy_from_slice(bundle.peak());
                *climb = (height, evaluations);
                Ok(())
            },
        )?;
        let best = (0..climbs.len())
            .fold(0, |best, k| if climbs[k].0 > climbs[best].0 { k } else { best });
        call.team.proceed()?;
        let ((worker, scratch), bundle) =
            (crew.members().next().expect("one thread"), &mut bundles[0]);
        let start = &peaks[best * width..][..width];
        let (_, evaluations, stop) = bundle
            .climb(start, goal, call.team, |at, slope| scene.height(at, worker, scratch, slope))?;

        call.team.proceed()?;
        scene.project(bundle.peak(), worker, scratch)?;
        let Price { value, distance } = Price::of(
            &scene.sort(bundle.peak(), (0, false), worker).0,
            scene.balance.mass,
            scene.power,
        );
        Ok(Summary {
            status: call.team.poll().or(stop).unwrap_or_default(),
            value,
            distance: Some(distance),
            iterations: evaluations + climbs.iter().map(|climb| climb.1).sum::<u64>(),
            ..Summary::default()
        })
    }
}

impl Scene {
    /// The distance along a direction, and its gradient by the direction.
    pub fn height(
        &self,
        direction: &[f64],
        worker: &mut Worker,
        scratch: &mut Scratch,
        gradient: &mut [f64],
    ) -> Result<f64> {
        self.project(direction, worker, scratch)?;
        let (coupling, mut rows) = self.sort(direction, (0, true), worker);
        let distance = Price::of(&coupling, self.balance.mass, self.power).distance;
        write_derivatives(
            &self.projector,
            &coupling,
            GapDerivative::of_distance(distance, self.power),
            &mut rows,
        );
        self.projector.by_direction(
            self.samples.each_ref(),
            rows.map(|row| &*row),
            scratch,
            gradient,
        );
        Ok(distance)
    }

    /// Writes it as a direction, and tells whether there is one.
    fn difference_of_means(
        &self,
        worker: &mut Worker,
        scratch: &mut Scratch,
        out: &mut [f64],
    ) -> bool {
        for ((row, sample), sign) in worker.rows.iter_mut().zip(&self.samples).zip([1.0, -1.0]) {
            row.fill(0.0);
            (0..sample.len).for_each(|i| row[i] = sign * (sample.weight(i) / sample.total));
        }
        self.projector.by_direction(
            self.samples.each_ref(),
            worker.rows.each_ref().map(|row| &**row),
            scratch,
            out,
        );
        // One sign whichever measure is the source, so that the value is symmetric.
        let sign = out.iter().find(|&&x| x != 0.0).map_or(0.0, |x| x.signum());
        out.iter_mut().for_each(|x| *x *= sign);
        normalise(out).is_normal() && out.iter().all(|x| x.is_finite())
    }
}

impl Derivatives for Workspace {
    fn size(&self, input: Input, side: usize) -> Option<(usize, usize)> {
        sample_size(&self.slices.scene.samples[side], input, self.slices.scene.power)
    }

    fn balance(&self) -> Balance {
        self.slices.scene.balance
    }

    fn add(&self, input: Input, side: usize, team: Team<'_>, out: MatMut<'_, f64>) -> Result<()> {
        self.slices.add_gradient(self.bundles[0].mixture(), (input, side), team, out)
    }
}
