//! The methods `free_barycenter` (Cuturi and Doucet) and `sliced_barycenter` (Bonneel et al.):
//! points of fixed weights move down the mean gradient of a distance.

use super::members::Members;
use crate::exact::Emd;
use crate::geometry::Start;
use crate::input::{Inputs, Measure};
use crate::numeric::{view, view_mut};
use crate::runtime::{Allocator, Buffer, Error, Limits, Result, Status, Stream, sum};
use crate::simd;
use crate::sliced::Sliced;
use crate::solver::{
    Algorithm, Call, Fits, Fitting, Gathering, Input, Method, Model, Options, Parts, Sharing,
    Solving, Summary,
};

/// Points that minimise the weighted mean of W_2^2 to the measures, to a local optimum.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FreeBarycenter {}

/// As `FreeBarycenter`, for the value of `Sliced` along one set of directions.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SlicedBarycenter {}

/// The distance to one measure.
struct Lane<M: Solving> {
    space: M::Workspace,
    gradient: Buffer<f64>,
    found: Summary,
}

impl<M: Solving> Default for Lane<M> {
    fn default() -> Self {
        Self { space: Default::default(), gradient: Buffer::default(), found: Summary::default() }
    }
}

#[derive(Default)]
pub struct Workspace<M: Solving> {
    members: Members,
    lanes: Vec<Lane<M>>,
    weights: Buffer<f64>,
    points: Buffer<f64>,
    trial: Buffer<f64>,
    /// Minus the gradient at `points`, over twice the weights: the way to the plans' means.
    point_gradient: Buffer<f64>,
}

impl<M: Solving> Workspace<M> {
    fn load(&mut self, gathering: &Gathering<'_, '_>) -> Result<()> {
        self.members.load(gathering, None)?;
        let (allocator, options, d, first) = (
            &mut Allocator::allocating(),
            gathering.options,
            self.members.dimension(),
            &self.members.samples()[0],
        );
        let support = self.members.support(gathering)?;
        let sizes = [
            ("support", support.map(|support| support.len() / d)),
            ("support_weights", options.support_weights.as_ref().map(|weights| weights.rows)),
            ("support_size", Some(options.support_size).filter(|&size| size > 0)),
        ];
        let mut sizes = sizes.into_iter().filter_map(|(name, size)| Some((name, size?)));
        let (name, n) = sizes.next().unwrap_or(("", first.len));
        if let Some((other, size)) = sizes.find(|&(_, size)| size != n) {
            return Err(Error::Shape(text!(
                "option {name} is for {n} points, but {other} is for {size}"
            )));
        }
        allocator.reserve_each(
            [&mut self.points, &mut self.trial, &mut self.point_gradient],
            n.saturating_mul(d),
        )?;
        allocator.reserve(&mut self.weights, n)?;
        match &options.support_weights {
            Some(given) => self.weights.copy_from_slice(&given.values),
            None => self.weights.fill(1.0 / n as f64),
        }
        if let Some(support) = support {
            self.trial.copy_from_slice(support);
        } else {
            let mut stream = Stream::new(options.seed, 0);
            for (out, i) in
                self.trial.chunks_mut(d).zip(stream.strata(first.weights.iter().copied(), n))
            {
                out.copy_from_slice(&first.rows()[i * d..][..d]);
            }
        }
        allocator.reserve_many(&mut self.lanes, gathering.measures.len, |allocator, _, lane| {
            allocator.reserve(&mut lane.gradient, n * d)
        })
    }

    /// The objective at `trial`, unless a solve stopped early.
    fn evaluate(
        &mut self,
        gathering: &Gathering<'_, '_>,
        start: Start<'_>,
    ) -> Result<(f64, Option<Status>)> {
        let (n, d, shares) =
            (self.weights.len(), self.members.dimension(), &*self.members.shares.weights);
        let (source, members) = (
            Measure::new().weights(&self.weights[..]).points(view(&self.trial, n, d)),
            &self.members,
        );
        // Each measure has a workspace of its own, so none may keep its cost.
        let options = &Options {
            max_iterations: None,
            memory_limit: Some(0.0),
            ..gathering.options.clone().tolerance(M::default().tolerance()).normalize(true)
        };
        let tasks = self.lanes[..shares.len()].iter_mut().enumerate();
        let ranks = gathering.team.ranks();
        gathering.team.try_share(std::iter::repeat(()), tasks, |team, (), (k, lane)| {
            lane.gradient.fill(0.0);
            lane.found = Summary::default();
            if k % ranks.count() != ranks.own() {
                return Ok(());
            }
            let (method, inputs) =
                (M::default(), Inputs { source, target: members.measure(k), cost: None });
            let shape = method.shape(&inputs)?;
            method.reserve(&mut lane.space, &mut Allocator::allocating(), shape, options, 1)?;
            lane.found =
                method.solve(&mut lane.space, &Call { inputs, shape, options, team, start })?;
            let derivatives = M::parts(&lane.space).derivatives.expect("a method with gradients");
            derivatives.add(Input::Points, 0, team, view_mut(&mut lane.gradient, n, d))
        })?;
        for lane in &mut self.lanes[..shares.len()] {
            ranks.sum(&mut lane.gradient);
            lane.found.value = ranks.total(lane.found.value);
        }
        let found = || self.lanes.iter().zip(shares).map(|(lane, share)| (share, lane.found));
        let stop = found()
            .map(|(_, found)| found.status)
            .enumerate()
            .find(|&(_, status)| status != Status::Solved);
        let stop = ranks.first_stop(stop).map(|(_, status)| status);
        Ok((sum(found().map(|(share, found)| share * found.value)), stop))
    }

    /// Takes the trial points, and returns what a whole step against their gradient would gain.
    fn accept(&mut self) -> f64 {
        let (simd, d, mut gain) = (simd::active(), self.members.dimension(), 0.0);
        self.points.copy_from_slice(&self.trial);
        self.point_gradient.fill(0.0);
        self.lanes.iter().zip(&*self.members.shares.weights).for_each(|(lane, share)| {
            simd.add_scaled(-0.5 * share, &lane.gradient, &mut self.point_gradient)
        });
        for (point_gradient, &weight) in self
            .point_gradient
            .chunks_mut(d)
            .zip(&*self.weights)
            .filter(|(_, weight)| **weight > 0.0)
        {
            point_gradient.iter_mut().for_each(|x| *x /= weight);
            gain += weight * simd.dot(point_gradient, point_gradient);
        }
        gain
    }

    /// `reach` is the step that the distance's curvature allows, in gradients.
    fn descend<F: Method>(
        &mut self,
        gathering: &Gathering<'_, '_>,
        reach: impl Fn(usize) -> f64,
    ) -> Result<Summary> {
        self.load(gathering)?;
        let (tolerance, limit, reach) = (
            gathering.options.tolerance,
            gathering.options.iteration_limit::<F>(),
            reach(self.members.dimension()),
        );
        let (mut value, mut stop) = self.evaluate(gathering, Start::Cold)?;
        let (mut gain, mut length, mut iterations) = (reach * self.accept(), reach, 0);
        let spread = simd::active().span(&self.points);
        let (first, noise) =
            (value, (16.0 * f64::EPSILON * spread.0.abs().max(spread.1.abs())).powi(2) * reach);
        while stop.is_none() && gain > (tolerance * value.max(tolerance * first)).max(noise) {
            stop = gathering
                .team
                .step(iterations, limit, gain / value)
                .or((length < 1e-6 * reach).then_some(Status::Stalled));
            if stop.is_some() {
                break;
            }
            self.trial.copy_from_slice(&self.points);
            simd::active().add_scaled(length, &self.point_gradient, &mut self.trial);
            let lower;
            ((lower, stop), iterations) = (self.evaluate(gathering, Start::Warm)?, iterations + 1);
            if stop.is_none() && lower < value - 0.1 * gain * length / reach {
                (value, gain) = (lower, reach * self.accept());
            } else {
                length *= 0.5;
            }
        }
        let mass = self.members.shares.mass;
        self.weights.iter_mut().for_each(|weight| *weight *= mass);
        Ok(Summary {
            status: stop.unwrap_or_default(),
            value: mass * value,
            iterations,
            ..Summary::default()
        })
    }
}

macro_rules! moving_barycenter {
    ($name:ident, $distance:ty, $tolerance:expr, $reach:expr) => {
        impl $name {
            /// The method has no options of its own.
            pub fn new() -> Self {
                Self::default()
            }
        }

        impl Method for $name {
            type Calls = Fits;
        }

        impl Model for $name {}

        impl Algorithm for $name {
            type Workspace = Workspace<$distance>;
            const POWER: Limits = Limits::SQUARE;
            const MAX_ITERATIONS: u64 = 1000;

            fn tolerance(&self) -> f64 {
                $tolerance
            }

            fn parts(space: &Self::Workspace) -> Parts<'_> {
                let points = view(&space.points, space.weights.len(), space.members.dimension());
                Parts { weights: Some(&space.weights), points: Some(points), ..Parts::default() }
            }
        }

        impl Fitting for $name {
            fn sharing(&self) -> Sharing {
                Sharing::Work
            }

            fn run(
                &self,
                space: &mut Self::Workspace,
                gathering: &Gathering<'_, '_>,
            ) -> Result<Summary> {
                space.descend::<Self>(gathering, $reach)
            }
        }
    };
}

moving_barycenter!(FreeBarycenter, Emd, 1e-9, |_| 1.0);
// A mean over directions sees 1 / d of each squared gap.
moving_barycenter!(SlicedBarycenter, Sliced, 1e-5, |d| d as f64);
