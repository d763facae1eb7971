//! The method `conditional` (Zheng and Zhou): two one-sided plans, each a softmax of similarities.

use crate::geometry::{Clouds, CostScale, Ground, ProblemSpace, or_one};
use crate::input::{Balance, Inputs, SIDES, Shape, check_count};
use crate::numeric::view;
use crate::plan::Stored;
use crate::runtime::{Allocator, Buffer, Error, Result, Team};
use crate::simd;
use crate::solver::{
    Algorithm, Call, Derivatives, Epsilon, Input, Method, Options, Parts, Solves, Solving, Summary,
    epsilon_builders, epsilon_hooks,
};
use faer::MatMut;

/// The mean cost of two plans. In one each source goes to the targets in proportion to
/// b exp(-D / epsilon), and in the other each target likewise to the sources. D is the squared
/// distance between the measures' features, or without features, the cost.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conditional {
    pub(crate) epsilon: Epsilon,
}

impl Conditional {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    epsilon_builders!(epsilon);
}

/// For each point of one side, its softmax: the least D that has weight, the total of its terms, and its mean cost.
#[derive(Default)]
struct Softmax {
    least: Buffer<f64>,
    totals: Buffer<f64>,
    costs: Buffer<f64>,
    derivatives: Buffer<f64>,
}

#[derive(Default)]
pub struct Workspace {
    problem: ProblemSpace,
    features: Clouds,
    /// The costs, and then the mean of the two plans.
    plan: Buffer<f64>,
    /// D, and then the derivative by it. Without features, that by the cost.
    point_gradients: Buffer<f64>,
    sides: [Softmax; 2],
    rows: [Buffer<f64>; 3],
    scale: CostScale,
}

impl Workspace {
    /// Fills in the costs and D.
    fn load(&mut self, call: &Call<'_>) -> Result<()> {
        let (m, problem) = (
            call.shape.m,
            &mut self.problem.load(&call.inputs, call.shape, call.options.normalize)?,
        );
        problem.write_dense(call.team, &mut self.plan)?;
        if problem.survey().has_forbidden {
            return Err(Error::Input(text!(
                "the cost has an inf, but conditional transport forbids no pair"
            )));
        }
        let [Some(source), Some(target)] = call.inputs.sides().map(|side| side.features) else {
            let costs = &*self.plan;
            return call.team.in_runs(&mut self.point_gradients, |first, run| {
                run.copy_from_slice(&costs[first..][..run.len()])
            });
        };
        self.features.load_named([source, target], [&"source.features", &"target.features"])?;
        self.features.fill_all(call.team, &mut self.point_gradients, m)?;
        if simd::active().span(&self.point_gradients).1 > 1e300 {
            return Err(Error::Range(text!(
                "the distances between the features overflow; scale them down"
            )));
        }
        Ok(())
    }

    fn scale(&mut self) -> f64 {
        let (a, b) = (&*self.problem.weights.a, &*self.problem.weights.b);
        or_one(self.scale.of_entries([a, b], |i, j| self.point_gradients[i * b.len() + j]))
    }

    /// The first pass finds the softmaxes, and the second their plans and derivatives.
    fn pass(&mut self, epsilon: f64, is_first: bool, team: Team<'_>) -> Result<()> {
        let Self {
            problem,
            features,
            plan,
            point_gradients,
            sides: [rows, columns],
            rows: [forward, backward, spare],
            ..
        } = self;
        let (simd, a, b, rate) =
            (simd::active(), &*problem.weights.a, &*problem.weights.b, 1.0 / epsilon);
        for (i, (costs, gaps)) in
            plan.chunks_mut(b.len()).zip(point_gradients.chunks_mut(b.len())).enumerate()
        {
            team.proceed()?;
            // A point without weight may lie far nearer than any that has some.
            for (out, (gap, least)) in spare.iter_mut().zip(gaps.iter().zip(&*columns.least)) {
                *out = (gap - least).max(-300.0 * epsilon);
            }
            simd.decay(spare, 0.0, rate, backward, &[]);
            spare
                .iter_mut()
                .zip(&*gaps)
                .for_each(|(out, gap)| *out = (gap - rows.least[i]).max(-300.0 * epsilon));
            simd.decay(spare, 0.0, rate, forward, &[]);
            if is_first {
                rows.totals[i] = simd.dot(forward, b);
                rows.costs[i] = simd.priced_dot(forward, b, costs) / rows.totals[i];
                simd.add_scaled(a[i], backward, &mut columns.totals);
                columns
                    .costs
                    .iter_mut()
                    .zip(backward.iter().zip(&*costs))
                    .for_each(|(out, (term, cost))| *out += a[i] * term * cost);
                continue;
            }
            let (mut own_slope, merges) = (0.5 * rows.costs[i], f64::from(features.d == 0));
            for j in 0..b.len() {
                let (ahead, back) = (
                    0.5 * a[i] / rows.totals[i] * forward[j],
                    0.5 * b[j] / columns.totals[j] * backward[j],
                );
                let (by_target, by_source) =
                    (ahead * (costs[j] - rows.costs[i]), back * (costs[j] - columns.costs[j]));
                (own_slope, columns.derivatives[j]) =
                    (own_slope + by_source, columns.derivatives[j] + by_target);
                costs[j] = ahead * b[j] + back * a[i];
                gaps[j] = merges * costs[j] - rate * (by_target * b[j] + by_source * a[i]);
            }
            rows.derivatives[i] = own_slope;
        }
        Ok(())
    }
}

impl Method for Conditional {
    type Calls = Solves;
}

impl Algorithm for Conditional {
    type Workspace = Workspace;
    const TAKES_METRIC: bool = true;

    fn check(&self) -> Result<()> {
        self.epsilon.check()
    }

    fn parts(space: &Workspace) -> Parts<'_> {
        let [n, m] = space.sides.each_ref().map(|side| side.costs.len());
        Parts {
            plan: Some(Stored::Dense(view(&space.plan, n, m))),
            derivatives: Some(space),
            ..Parts::default()
        }
    }
}

impl Solving for Conditional {
    /// The features' columns are kept as the rank.
    fn shape(&self, inputs: &Inputs<'_>) -> Result<Shape> {
        let shape = inputs.shape()?;
        if let Some(cost) = inputs.cost.filter(|_| shape.nonzeros.is_some() || shape.rank.is_some())
        {
            return Err(cost.wrong_kind("cost", "dense or a callback"));
        }
        let sizes = inputs.sides().map(|side| side.features.map(|features| features.size()));
        let Some((_, width)) = sizes[0].or(sizes[1]) else { return Ok(shape) };
        if let Some((side, len)) = shape
            .counts()
            .into_iter()
            .enumerate()
            .find(|&(side, len)| sizes[side] != Some((len, width)))
        {
            let found =
                sizes[side].map_or(text!("absent"), |(rows, cols)| text!("{rows} x {cols}"));
            return Err(Error::Shape(text!(
                "{}.features is {found}; it must be {len} x {width}",
                SIDES[side]
            )));
        }
        Ok(Shape { rank: Some(check_count(width, "source.features", "columns")?), ..shape })
    }

    fn reserve(
        &self,
        space: &mut Workspace,
        allocator: &mut Allocator,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        for array in [&mut space.plan, &mut space.point_gradients] {
            allocator.reserve_pairs(array, shape.entries(), options.pair_bytes())?;
        }
        space.problem.reserve(allocator, shape, options.ground(), threads)?;
        space.features.reserve(
            allocator,
            Shape::of_points(shape.n, shape.m, shape.rank.unwrap_or(0)),
            Ground::SQUARED,
        )?;
        for (Softmax { least, totals, costs, derivatives }, len) in
            space.sides.iter_mut().zip(shape.counts())
        {
            allocator.reserve_each([least, totals, costs, derivatives], len)?;
        }
        space.scale.reserve(allocator, shape)?;
        allocator.reserve_each(space.rows.each_mut(), shape.m)
    }

    fn solve(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        space.load(call)?;
        let (simd, epsilon) = (simd::active(), self.epsilon.resolve(|| Ok(space.scale()))?);
        let (weights, [rows, columns]) = (&space.problem.weights, &mut space.sides);
        columns.least.fill(f64::INFINITY);
        for ((gaps, least), &a) in
            space.point_gradients.chunks(call.shape.m).zip(&mut *rows.least).zip(&*weights.a)
        {
            call.team.proceed()?;
            *least = gaps.iter().zip(&*weights.b).fold(f64::INFINITY, |least, (&gap, &b)| {
                if b > 0.0 { simd::lesser(least, gap) } else { least }
            });
            if a > 0.0 {
                simd.lower(gaps, 0.0, &mut columns.least);
            }
        }
        columns.totals.fill(0.0);
        columns.costs.fill(0.0);
        space.pass(epsilon, true, call.team)?;
        let least = 1e-300 * space.problem.weights.mass;
        if space.sides.iter().any(|side| simd.span(&side.totals).0 < least) {
            return Err(Error::Range(text!(
                "a point is drawn only to weights below 1e-300 of the mass; set such weights to 0"
            )));
        }
        let Softmax { totals, costs, derivatives, .. } = &mut space.sides[1];
        for ((cost, slope), total) in costs.iter_mut().zip(&mut **derivatives).zip(&**totals) {
            *cost /= total;
            *slope = 0.5 * *cost;
        }
        space.pass(epsilon, false, call.team)?;
        let (weights, [rows, columns]) = (&space.problem.weights, &mut space.sides);
        let halves = [(&rows.costs, &weights.a), (&columns.costs, &weights.b)]
            .map(|(costs, weights)| 0.5 * simd.dot(costs, weights));
        // The constant that gives both sides' derivatives the same weighted sum.
        let shift = 0.5 * (halves[1] - halves[0]) / weights.mass;
        simd.add_constant(shift, &mut rows.derivatives);
        simd.add_constant(-shift, &mut columns.derivatives);
        let value = halves[0] + halves[1];
        Ok(Summary {
            status: call.team.poll().unwrap_or_default(),
            value,
            epsilon: Some(epsilon),
            ..Summary::default()
        })
    }

    fn cost_scale(&self, space: &mut Workspace, call: &Call<'_>) -> Result<f64> {
        space.load(call).map(|()| space.scale())
    }

    epsilon_hooks!(epsilon);
}

impl Derivatives for Workspace {
    fn size(&self, input: Input, side: usize) -> Option<(usize, usize)> {
        let width = match input {
            Input::Points => self.problem.clouds()?.given_dimension(),
            Input::Features => self.features.d,
            Input::Weights => 1,
            Input::Structure => 0,
        };
        (width > 0).then_some((self.sides[side].costs.len(), width))
    }

    fn balance(&self) -> Balance {
        self.problem.weights.balance
    }

    fn add(
        &self,
        input: Input,
        side: usize,
        team: Team<'_>,
        mut out: MatMut<'_, f64>,
    ) -> Result<()> {
        let [n, m] = self.sides.each_ref().map(|side| side.costs.len());
        let (factors, clouds) = match input {
            Input::Weights => {
                out += view(&self.sides[side].derivatives, out.nrows(), 1);
                return Ok(());
            }
            Input::Features => (&self.point_gradients, &self.features),
            _ => (
                if self.features.d > 0 { &self.plan } else { &self.point_gradients },
                &self.problem.clouds,
            ),
        };
        Stored::Dense(view(factors, n, m)).add_gradient(clouds, side, team, out)?;
        Ok(())
    }
}
