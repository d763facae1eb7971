//! The method `wasserstein_1d`.

use super::line::{Coupling, Line};
use super::price::{ORDER, Price, Slope};
use crate::geometry::{Balance, Inputs, Layout, Sample, Shape};
use crate::plan::Stored;
use crate::runtime::{Error, Limits, Result, Room, Team};
use crate::simd;
use crate::solver::{
    Algorithm, Call, Derivatives, Input, Method, Options, Parts, Summary, sample_size,
};
use faer::MatMut;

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
    /// Once they are sorted, their points make way for the potentials by rank, and their weights
    /// for the potentials by point.
    samples: [Sample; 2],
    lines: [Line; 2],
    balance: Balance,
    power: f64,
    has_potentials: bool,
}

impl Workspace {
    fn coupling(&self) -> Coupling<'_> {
        Coupling::new(self.lines.each_ref(), self.samples.each_ref(), self.balance, 0.0)
    }

    /// Returns the dual value and the error of the marginals.
    fn find_potentials(&mut self, team: Team<'_>) -> Result<(f64, f64)> {
        let coupling =
            Coupling::new(self.lines.each_ref(), self.samples.each_ref(), self.balance, 0.0);
        if self.power.is_infinite() {
            self.has_potentials = false;
            return Ok((f64::NAN, coupling.plan.walk(|_, _, _| {})));
        }
        let by_rank = self.samples.each_mut().map(|sample| &mut sample.points[..sample.len]);
        let found = coupling.potentials(self.power, by_rank);
        let are_finite = team.both(self.samples.each_mut(), |side, sample| {
            Line::unsort(&self.lines[side].words, &sample.points, &mut sample.weights);
            Ok(simd::active().magnitude(&sample.points[..sample.len]).is_finite())
        })?;
        self.has_potentials = are_finite == [true; 2];
        Ok(found)
    }
}

impl Method for Wasserstein1d {}

impl Algorithm for Wasserstein1d {
    type Workspace = Workspace;
    const POWER: Limits = ORDER;

    fn shape(&self, inputs: &Inputs<'_>) -> Result<Shape> {
        match inputs.shape_of_points()? {
            shape @ Shape { d: 1, .. } => Ok(shape),
            Shape { d, .. } => Err(Error::Shape(format!(
                "source.points has {d} columns, but wasserstein_1d needs 1; sliced takes any dimension"
            ))),
        }
    }

    fn fit(
        &self,
        space: &mut Workspace,
        room: &mut Room,
        shape: Shape,
        _: &Options,
        _: usize,
    ) -> Result<()> {
        for (side, len) in shape.counts().into_iter().enumerate() {
            space.samples[side].fit(room, len, 1)?;
            space.lines[side].fit(room, len)?;
        }
        Ok(())
    }

    fn worth_threads(&self, shape: Shape) -> bool {
        shape.n.min(shape.m) > super::WORTH_THREADS
    }

    fn solve(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        space.balance = call.load_samples(&mut space.samples, Layout::Rows, false)?;
        space.power = call.options.power;
        call.team.both(space.lines.each_mut(), |side, line| {
            line.sort(&space.samples[side].points);
            line.weigh(&space.samples[side]);
            Ok(())
        })?;
        let Price { value, distance } =
            Price::of(&space.coupling(), space.balance.mass, space.power);
        let (dual, error) = space.find_potentials(call.team)?;
        Ok(Summary {
            status: call.team.poll().unwrap_or_default(),
            value,
            distance: Some(distance),
            transport_cost: Some(value),
            marginal_error: Some(error / space.balance.mass),
            duality_gap: space.has_potentials.then_some(value - dual),
            ..Summary::default()
        })
    }

    fn parts(space: &Workspace) -> Parts<'_> {
        Parts {
            plan: Some(Stored::Monotone(space.coupling().plan)),
            potentials: space
                .has_potentials
                .then(|| space.samples.each_ref().map(|sample| &*sample.weights)),
            derivatives: Some(space),
            ..Parts::default()
        }
    }
}

impl Derivatives for Workspace {
    fn size(&self, input: Input, side: usize) -> Option<(usize, usize)> {
        sample_size(&self.samples[side], input, self.power)
    }

    fn balance(&self) -> Balance {
        self.balance
    }

    fn add(&self, input: Input, side: usize, _: Team<'_>, out: MatMut<'_, f64>) -> Result<()> {
        let (coupling, mut out) = (self.coupling(), out.col_mut(0));
        if input == Input::Points {
            coupling.slopes(Slope::of_value(&coupling, self.power, 1.0), |own, point, _, term| {
                if own == side {
                    out[point] += term;
                }
            });
        } else {
            out.iter_mut()
                .zip(&*self.samples[side].weights)
                .for_each(|(out, potential)| *out += potential);
        }
        Ok(())
    }
}
