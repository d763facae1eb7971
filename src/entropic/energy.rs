//! The method `sinkhorn_energy`: the minibatch energy distance (Salimans, Zhang, Radford and Metaxas).

use super::terms::{self, Term, add_term, solve_small};
use super::{Sinkhorn, SinkhornSpace};
use crate::geometry::{Layout, Sample, Start};
use crate::input::{Balance, Inputs, Measure, SIDES, Shape};
use crate::numeric::view;
use crate::runtime::{Allocator, Error, Result, Team, sum};
use crate::solver::{
    Algorithm, Call, Derivatives, Input, Method, Options, Parts, Solves, Solving, Summary,
    epsilon_builders, epsilon_hooks,
};
use faer::MatMut;
use std::ops::Range;

/// The batches of each term, and its factor. Batches 0 and 1 are the source's halves.
const TERMS: [([usize; 2], f64); 6] = [
    ([0, 2], 0.25),
    ([0, 3], 0.25),
    ([1, 2], 0.25),
    ([1, 3], 0.25),
    ([0, 1], -0.5),
    ([2, 3], -0.5),
];

/// The first and the second half of a measure's rows are two independent batches. The value is the
/// mean value of `Sinkhorn` between the measures' batches, less that within them. Its expectation is 0
/// when all four come from one law, so it can be negative.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SinkhornEnergy {
    pub(crate) sinkhorn: Sinkhorn,
}

impl SinkhornEnergy {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    epsilon_builders!(sinkhorn.epsilon);
}

#[derive(Default)]
pub struct Workspace {
    /// The weights of each half total 1.
    samples: [Sample; 2],
    balance: Balance,
    sinkhorn: SinkhornSpace,
    terms: [Term; 6],
    threads: usize,
}

fn rows_of(batch: usize, counts: [usize; 2]) -> Range<usize> {
    let len = counts[batch / 2];
    [0..len / 2, len / 2..len][batch % 2].clone()
}

fn batches(samples: &[Sample; 2], pair: [usize; 2]) -> Inputs<'_> {
    let [source, target] = pair.map(|batch| {
        let (sample, rows) =
            (&samples[batch / 2], rows_of(batch, [samples[0].len, samples[1].len]));
        let points =
            view(sample.rows(), sample.len, sample.dimension()).subrows(rows.start, rows.len());
        Measure::new().points(points).weights(&sample.weights[rows])
    });
    Inputs { source, target, cost: None }
}

impl Workspace {
    fn load(&mut self, call: &Call<'_>) -> Result<()> {
        self.balance = call.load_samples(&mut self.samples, Layout::Rows, false)?;
        for batch in 0..4 {
            let (sample, rows) =
                (&mut self.samples[batch / 2], rows_of(batch, call.shape.counts()));
            let total = sum(rows.clone().map(|i| sample.weight(i)));
            if total == 0.0 {
                let (side, half) = (SIDES[batch / 2], ["first", "second"][batch % 2]);
                return Err(Error::Input(text!(
                    "the {half} half of {side}.weights totals 0; each half is a batch"
                )));
            }
            rows.for_each(|i| sample.weights[i] = sample.weight(i) / total);
        }
        Ok(())
    }
}

impl Method for SinkhornEnergy {
    type Calls = Solves;
}

impl Algorithm for SinkhornEnergy {
    type Workspace = Workspace;
    const TAKES_METRIC: bool = true;
    const TAKES_DEVICE: bool = true;
    const MAX_ITERATIONS: u64 = Sinkhorn::MAX_ITERATIONS;

    fn check(&self) -> Result<()> {
        self.sinkhorn.check()
    }

    fn parts(space: &Workspace) -> Parts<'_> {
        Parts { derivatives: Some(space), ..Parts::default() }
    }
}

impl Solving for SinkhornEnergy {
    fn shape(&self, inputs: &Inputs<'_>) -> Result<Shape> {
        let shape = inputs.shape_of_points()?;
        match shape.counts().iter().position(|&len| len < 2) {
            Some(side) => Err(Error::Shape(text!(
                "{} has 1 point, but its two halves are batches",
                SIDES[side]
            ))),
            None => Ok(Shape { grid: None, ..shape }),
        }
    }

    fn reserve(
        &self,
        space: &mut Workspace,
        allocator: &mut Allocator,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        let most = shape.n.max(shape.m).div_ceil(2);
        self.sinkhorn.reserve(
            &mut space.sinkhorn,
            allocator,
            Shape { n: most, m: most, ..shape },
            options,
            threads,
        )?;
        for (term, (pair, _)) in space.terms.iter_mut().zip(TERMS) {
            let [n, m] = pair.map(|batch| rows_of(batch, shape.counts()).len());
            term.reserve(&self.sinkhorn, allocator, Shape::of_points(n, m, shape.d), options)?;
        }
        space.threads = threads;
        space
            .samples
            .iter_mut()
            .zip(shape.counts())
            .try_for_each(|(sample, len)| sample.reserve(allocator, len, shape.d))
    }

    fn worth_threads(&self, shape: Shape) -> bool {
        terms::worth_threads(shape.n.max(shape.m) / 2)
    }

    fn solve(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        space.load(call)?;
        let (mut method, mut all) = (self.sinkhorn.clone(), Summary::default());
        solve_small(&method, &mut space.terms, call, |k| {
            (batches(&space.samples, TERMS[k].0), Start::Cold)
        })?;
        for (term, (pair, factor)) in space.terms.iter_mut().zip(TERMS) {
            let inputs = batches(&space.samples, pair);
            let call = &Call { inputs, shape: inputs.shape()?, start: Start::Cold, ..*call };
            let (own, _) = term.solve(&method, (&mut space.sinkhorn, space.threads), call)?;
            method.epsilon.absolute = own.epsilon;
            add_term(&mut all, factor * space.balance.mass, &own);
        }
        Ok(all)
    }

    /// That of the first term.
    fn cost_scale(&self, space: &mut Workspace, call: &Call<'_>) -> Result<f64> {
        space.load(call)?;
        let inputs = batches(&space.samples, TERMS[0].0);
        let shape = inputs.shape()?;
        self.sinkhorn.reserve(
            &mut space.sinkhorn,
            &mut Allocator::allocating(),
            shape,
            call.options,
            space.threads,
        )?;
        self.sinkhorn.cost_scale(&mut space.sinkhorn, &Call { inputs, shape, ..*call })
    }

    epsilon_hooks!(sinkhorn.epsilon);
}

impl Derivatives for Workspace {
    fn size(&self, input: Input, side: usize) -> Option<(usize, usize)> {
        (input == Input::Points).then(|| (self.samples[side].len, self.samples[side].dimension()))
    }

    fn balance(&self) -> Balance {
        self.balance
    }

    fn add(&self, _: Input, side: usize, team: Team<'_>, mut out: MatMut<'_, f64>) -> Result<()> {
        out *= faer::Scale(1.0 / self.balance.mass);
        for (term, (pair, factor)) in self.terms.iter().zip(TERMS) {
            for end in (0..2).filter(|&end| pair[end] / 2 == side) {
                let rows = rows_of(pair[end], [self.samples[0].len, self.samples[1].len]);
                term.add_gradient(
                    &self.sinkhorn,
                    (end, factor),
                    team,
                    out.as_mut().subrows_mut(rows.start, rows.len()),
                )?;
            }
        }
        out *= faer::Scale(self.balance.mass);
        Ok(())
    }
}
