//! The method `hcp`: the Hilbert curve projection distance.

use super::directions::{self, standard_error};
use super::line::couple;
use super::places::Places;
use super::price::{GapDerivative, ORDER, Price};
use super::projector::Slicer;
use super::route::{Curve, Pairing, Route};
use super::slices::Scene;
use super::subspace::{Search, SubspaceCoupler};
use crate::geometry::Layout;
use crate::input::{Balance, Shape};
use crate::plan::Stored;
use crate::runtime::{Allocator, Buffer, Error, Limits, Result, Team, lock};
use crate::solver::{
    Algorithm, Call, Derivatives, Input, Method, Options, Parts, Solves, Solving, Summary,
    sample_size,
};
use faer::{MatMut, MatRef};
use std::sync::Mutex;

/// Where `Hcp` compares the clouds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subspaces {
    /// In their own space. The value bounds the exact one from above.
    #[default]
    None,
    /// In random or given subspaces, whose values are averaged.
    Mean,
    /// In the subspace of greatest value that a local search finds.
    Worst,
}

/// Orders each cloud along a Hilbert curve, couples the orders, and prices that plan by
/// sum_k |x_k - y_k|^p, where p is `power`.
#[derive(Clone, Debug, PartialEq)]
pub struct Hcp {
    pub(crate) curve: Curve,
    pub(crate) order: u32,
    pub(crate) subspaces: Subspaces,
    pub(crate) subspace_dimension: usize,
}

impl Default for Hcp {
    fn default() -> Self {
        Self {
            curve: Curve::Adaptive,
            order: 16,
            subspaces: Subspaces::None,
            subspace_dimension: 2,
        }
    }
}

impl Hcp {
    pub(crate) const ORDER: Limits = Limits { min: 1.0, max: 32.0 };
    pub(crate) const SUBSPACE_DIMENSION: Limits = Limits { min: 1.0, max: 1e9 };

    /// The adaptive curve, in the clouds' own space.
    pub fn new() -> Self {
        Self::default()
    }

    /// The curve that orders each cloud.
    #[must_use]
    pub fn curve(self, curve: Curve) -> Self {
        Self { curve, ..self }
    }

    /// The order of the box curve, at most 32. The default is 16.
    #[must_use]
    pub fn order(self, order: u32) -> Self {
        Self { order, ..self }
    }

    /// Compares projections of the clouds. `Options` holds their number, or their bases.
    #[must_use]
    pub fn subspaces(self, subspaces: Subspaces) -> Self {
        Self { subspaces, ..self }
    }

    /// The dimension of each subspace. The default is 2.
    #[must_use]
    pub fn subspace_dimension(self, subspace_dimension: usize) -> Self {
        Self { subspace_dimension, ..self }
    }
}

#[derive(Default)]
pub struct Workspace {
    subspaces: Subspaces,
    /// Its block is the dimension of a subspace.
    scene: Scene,
    routes: [Route; 2],
    no_shift: Buffer<f64>,
    bases: Buffer<f64>,
    prices: Buffer<Price>,
    values: Buffer<f64>,
    shares: Buffer<f64>,
    /// The subspaces that the value is taken over.
    done: usize,
    search: Search,
    /// Locked, because gradients are computed when they are read.
    couplers: Mutex<Vec<SubspaceCoupler>>,
    potentials: Mutex<[Buffer<f64>; 2]>,
    threads: usize,
}

impl Workspace {
    fn whole(&self) -> Pairing<'_> {
        let samples = self.scene.samples.each_ref();
        let plan =
            couple(self.routes.each_ref().map(|route| &route.line), samples, self.scene.balance);
        Pairing { plan, places: samples.map(Places::of), shift: &self.no_shift }
    }

    fn basis_len(&self) -> usize {
        self.scene.block * self.scene.projector.d
    }

    fn solve_whole(&mut self, curve: Curve, team: Team<'_>) -> Summary {
        team.share(
            std::iter::repeat(()),
            self.routes.iter_mut().zip(&self.scene.samples),
            |team, (), (route, sample)| {
                route.follow(curve, Places::of(sample), sample, team);
            },
        );
        let (pairing, mass) = (self.whole(), self.scene.balance.mass);
        let Price { value, distance } = Price::of(&pairing, mass, self.scene.power);
        let marginal_error = Some(pairing.plan.walk(|_, _, _| {}) / mass);
        Summary {
            value,
            distance: Some(distance),
            transport_cost: Some(value),
            marginal_error,
            ..Summary::default()
        }
    }

    fn solve_projected(&mut self, call: &Call<'_>) -> Result<Summary> {
        let (len, scene, couplers) = (self.basis_len(), &self.scene, &mut *lock(&self.couplers));
        let columns = (scene.projector.d, "coordinates in a point");
        directions::fill(call.options, call.team, columns, scene.block, &mut self.bases)?;
        self.prices.fill(Price::UNKNOWN);
        let tasks = self.bases.chunks(len).zip(self.prices.iter_mut()).enumerate();
        call.team.try_share(
            couplers[..self.threads].iter_mut(),
            tasks,
            |team, coupler, (k, (basis, price))| {
                if k == 0 || team.poll().is_none() {
                    *price = Price::of(
                        &coupler.view(scene, basis, team)?,
                        scene.balance.mass,
                        scene.power,
                    );
                    team.count_one();
                }
                Ok(())
            },
        )?;
        let known = Price::known(&self.prices).len();
        let mut summary = Summary { iterations: known as u64, ..Summary::default() };
        self.done = known;
        if self.subspaces == Subspaces::Worst {
            let (k, limit) =
                (Price::greatest(&self.prices[..known]), call.options.iteration_limit::<Hcp>());
            let start = (&self.bases[k * len..][..len], self.prices[k]);
            let (price, steps, stop) =
                self.search.climb(scene, start, &mut couplers[0], limit, call.team)?;
            self.bases[..len].copy_from_slice(&self.search.best);
            (self.prices[0], self.done) = (price, 1);
            (summary.iterations, summary.status) =
                (summary.iterations + steps, stop.unwrap_or_default());
        }
        let prices = &self.prices[..self.done];
        self.values.iter_mut().zip(prices).for_each(|(out, price)| *out = price.value);
        Price::shares(prices, scene.power, &mut self.shares);
        let Price { value, distance } = Price::mean(prices, scene.power);
        let standard_error =
            standard_error(&self.values[..self.done], 1).filter(|_| scene.power.is_finite());
        Ok(Summary { value, distance: Some(distance), standard_error, ..summary })
    }
}

impl Method for Hcp {
    type Calls = Solves;
}

impl Algorithm for Hcp {
    type Workspace = Workspace;
    const POWER: Limits = ORDER;
    const MAX_ITERATIONS: u64 = 1000;

    fn check(&self) -> Result<()> {
        Self::ORDER.check("order", self.order.into())?;
        Self::SUBSPACE_DIMENSION.check("subspace_dimension", self.subspace_dimension as f64)
    }

    fn parts(space: &Workspace) -> Parts<'_> {
        let parts = Parts { derivatives: Some(space), ..Parts::default() };
        if space.subspaces == Subspaces::None {
            return Parts { plan: Some(Stored::Monotone(space.whole().plan)), ..parts };
        }
        let (rows, d) = (space.done * space.scene.block, space.scene.projector.d);
        Parts {
            directions: Some(MatRef::from_row_major_slice(&space.bases[..rows * d], rows, d)),
            direction_values: Some(&space.values[..space.done]),
            ..parts
        }
    }
}

impl Solving for Hcp {
    fn reserve(
        &self,
        space: &mut Workspace,
        allocator: &mut Allocator,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        let (scene, curve, q) =
            (&mut space.scene, (self.curve, self.order), self.subspace_dimension);
        let is_whole = self.subspaces == Subspaces::None;
        if !is_whole && q > shape.d {
            let message = text!(
                "option subspace_dimension is {q}, but the points have {} coordinates",
                shape.d
            );
            return Err(Error::Shape(message));
        } else if is_whole && options.directions.is_some() {
            return Err(Error::Option(text!(
                "option directions is set, but subspaces is none; set it to mean or worst"
            )));
        }
        (space.subspaces, space.threads, scene.block) = (self.subspaces, threads, q);
        for (side, len) in shape.counts().into_iter().enumerate() {
            scene.samples[side].reserve(allocator, len, shape.d)?;
            allocator.reserve(&mut lock(&space.potentials)[side], len)?;
            if is_whole {
                space.routes[side].reserve(allocator, (len, shape.d), curve)?;
            }
        }
        if is_whole {
            return allocator.reserve(&mut space.no_shift, shape.d);
        } else if self.subspaces == Subspaces::Worst {
            space.search.reserve(allocator, shape, q)?;
        }
        let count = directions::count(options, q);
        scene.projector.reserve(allocator, Slicer::default(), shape.d)?;
        allocator.reserve(&mut space.bases, count.saturating_mul(q).saturating_mul(shape.d))?;
        allocator.reserve(&mut space.prices, count)?;
        allocator.reserve_each([&mut space.values, &mut space.shares], count)?;
        allocator.reserve_many(&mut lock(&space.couplers), threads, |allocator, _, coupler| {
            coupler.reserve(allocator, scene, shape, curve)
        })
    }

    fn worth_threads(&self, shape: Shape) -> bool {
        match self.subspaces {
            Subspaces::None => 8 * shape.n.min(shape.m) > super::WORTH_THREADS,
            _ => super::mean::worth_threads(shape),
        }
    }

    fn solve(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        let is_whole = self.subspaces == Subspaces::None;
        let layout = if is_whole { Layout::Rows } else { Layout::Panels };
        space.scene.balance = call.load_samples(&mut space.scene.samples, layout, !is_whole)?;
        space.scene.power = call.options.power;
        let summary = if is_whole {
            space.solve_whole(self.curve, call.team)
        } else {
            space.solve_projected(call)?
        };
        Ok(Summary { status: call.team.poll().unwrap_or(summary.status), ..summary })
    }
}

impl Derivatives for Workspace {
    fn size(&self, input: Input, side: usize) -> Option<(usize, usize)> {
        sample_size(&self.scene.samples[side], input, self.scene.power)
    }

    fn balance(&self) -> Balance {
        self.scene.balance
    }

    fn add(
        &self,
        input: Input,
        side: usize,
        team: Team<'_>,
        mut out: MatMut<'_, f64>,
    ) -> Result<()> {
        let (power, d) = (self.scene.power, out.ncols());
        let mut add = |pairing: Pairing<'_>, basis: Option<&[f64]>, share: f64| {
            if input == Input::Weights {
                let potentials = &mut *lock(&self.potentials);
                pairing.potentials(power, potentials.each_mut().map(|side| &mut **side), team);
                for (rank, potential) in potentials[side].iter().enumerate() {
                    out[(pairing.plan.sides[side].index(rank), 0)] += share * potential;
                }
                return;
            }
            let slope = GapDerivative::of_value(&pairing, power, [share, -share][side]);
            pairing.derivatives(slope, |points, axis, term| match basis {
                None => out[(points[side], axis)] += term,
                Some(basis) => {
                    let row = out.as_mut().row_mut(points[side]);
                    row.iter_mut().zip(&basis[axis * d..]).for_each(|(out, x)| *out += term * x);
                }
            });
        };
        if self.subspaces == Subspaces::None {
            add(self.whole(), None, 1.0);
            return Ok(());
        }
        let coupler = &mut lock(&self.couplers)[0];
        for (basis, &share) in self.bases.chunks(self.basis_len()).zip(&self.shares[..self.done]) {
            if share > 0.0 {
                add(coupler.view(&self.scene, basis, team)?, Some(basis), share);
            }
        }
        Ok(())
    }
}
