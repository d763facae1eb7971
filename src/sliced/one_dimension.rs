//! The method `wasserstein_1d`.

use super::line::{Coupling, Line};
use super::price::{GapDerivative, ORDER, Price};
use crate::geometry::{Layout, Sample};
use crate::input::{Balance, Inputs, Shape};
use crate::plan::Stored;
use crate::runtime::{Allocator, Buffer, Error, Limits, Result, Team, lock};
use crate::simd;
use crate::solver::{
    Algorithm, Call, Derivatives, Duals, FindsPotentials, Input, Method, Options, Parts, Solves,
    Solving, Summary, sample_size,
};
use faer::MatMut;
use std::sync::{Mutex, OnceLock};

/// Exact transport on the line, by sorting. The value is W_p^p, where p is `power`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Wasserstein1d {}

impl Wasserstein1d {
    /// The method has no options of its own.
    pub fn new() -> Self {
        Self::default()
    }
}

#[derive(Default)]
pub struct Workspace {
    samples: [Sample; 2],
    lines: [Line; 2],
    balance: Balance,
    power: f64,
    /// The space of the potentials moves from here to `found` when they are first read.
    spare: Mutex<Potentials>,
    found: OnceLock<Potentials>,
}

#[derive(Default)]
struct Potentials {
    by_rank: [Buffer<f64>; 2],
    by_point: [Buffer<f64>; 2],
    are_finite: bool,
}

impl Workspace {
    fn coupling(&self) -> Coupling<'_> {
        Coupling::new(self.lines.each_ref(), self.samples.each_ref(), self.balance, 0.0)
    }

    fn find_potentials(&self, team: Team<'_>) -> &Potentials {
        self.found.get_or_init(|| {
            let Potentials { mut by_rank, mut by_point, .. } =
                std::mem::take(&mut *lock(&self.spare));
            self.coupling().potentials(
                self.power,
                by_rank.each_mut().map(|side| &mut **side),
                team,
            );
            team.share(
                std::iter::repeat(()),
                by_point.iter_mut().enumerate(),
                |_, (), (side, out)| Line::unsort(&self.lines[side].words, &by_rank[side], out),
            );
            let are_finite = by_rank.iter().all(|side| simd::active().magnitude(side).is_finite());
            Potentials { by_rank, by_point, are_finite }
        })
    }
}

impl FindsPotentials for Workspace {
    fn potentials(&self, team: Team<'_>) -> Option<[&[f64]; 2]> {
        let found = self.find_potentials(team);
        found.are_finite.then(|| found.by_point.each_ref().map(|side| &**side))
    }
}

impl Method for Wasserstein1d {
    type Calls = Solves;
}

impl Algorithm for Wasserstein1d {
    type Workspace = Workspace;
    const POWER: Limits = ORDER;

    fn parts(space: &Workspace) -> Parts<'_> {
        Parts {
            plan: Some(Stored::Monotone(space.coupling().plan)),
            potentials: space.power.is_finite().then_some(Duals::OnDemand(space)),
            derivatives: Some(space),
            ..Parts::default()
        }
    }
}

impl Solving for Wasserstein1d {
    fn shape(&self, inputs: &Inputs<'_>) -> Result<Shape> {
        match inputs.shape_of_points()? {
            shape @ Shape { d: 1, .. } => Ok(shape),
            Shape { d, .. } => Err(Error::Shape(text!(
                "source.points has {d} columns, but wasserstein_1d needs 1; sliced takes any dimension"
            ))),
        }
    }

    fn reserve(
        &self,
        space: &mut Workspace,
        allocator: &mut Allocator,
        shape: Shape,
        _: &Options,
        _: usize,
    ) -> Result<()> {
        let potentials = &mut *lock(&space.spare);
        if let Some(found) = space.found.take() {
            *potentials = found;
        }
        for (side, len) in shape.counts().into_iter().enumerate() {
            allocator.reserve_each(
                [&mut potentials.by_rank[side], &mut potentials.by_point[side]],
                len,
            )?;
            space.samples[side].reserve(allocator, len, 1)?;
            space.lines[side].reserve(allocator, len)?;
        }
        Ok(())
    }

    fn worth_threads(&self, shape: Shape) -> bool {
        shape.n.min(shape.m) > super::WORTH_THREADS
    }

    fn solve(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        space.balance = call.load_samples(&mut space.samples, Layout::Rows, false)?;
        space.power = call.options.power;
        call.team.both(space.lines.each_mut(), |_, side, line| {
            line.arrange(&space.samples[side].points, &space.samples[side], true);
            Ok(())
        })?;

        let (Price { value, distance }, error) = space.coupling().residual(space.power);
        Ok(Summary {
            status: call.team.poll().unwrap_or_default(),
            value,
            distance: Some(distance),
            transport_cost: Some(value),
            marginal_error: Some(error / space.balance.mass),

            ..Summary::default()
        })
    }
}

impl Derivatives for Workspace {
    fn size(&self, input: Input, side: usize) -> Option<(usize, usize)> {
        sample_size(&self.samples[side], input, self.power)
    }

    fn balance(&self) -> Balance {
        self.balance
    }

    fn add(&self, input: Input, side: usize, team: Team<'_>, out: MatMut<'_, f64>) -> Result<()> {
        let (coupling, mut out) = (self.coupling(), out.col_mut(0));
        if input == Input::Points {
            coupling.derivatives(
                GapDerivative::of_value(&coupling, self.power, 1.0),
                |own, point, _, term| {
                    if own == side {
                        out[point] += term;
                    }
                },
            );
        } else {
            out.iter_mut()
                .zip(&*self.find_potentials(team).by_point[side])
                .for_each(|(out, potential)| *out += potential);
        }
        Ok(())
    }
}
