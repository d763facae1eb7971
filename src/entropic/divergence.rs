//! The method `sinkhorn_divergence` (Genevay, Peyré and Cuturi; unbalanced, Séjourné et al.).

use super::terms::{self, Term, add_term, solve_small};
use super::{Precision, Sinkhorn, SinkhornSpace};
use crate::distributed::Distribution;
use crate::geometry::Start;
use crate::input::{Balance, Inputs, Marginals, Measure, RankSizes, Shape, Weights};
use crate::numeric::{view, view_mut};
use crate::runtime::{Allocator, Buffer, Result, Team};
use crate::simd;
use crate::solver::{
    Algorithm, Call, Derivatives, Input, Linear, Method, Options, Parts, Solves, Solving, Summary,
    epsilon_builders, epsilon_hooks,
};
use faer::MatMut;

/// The sides of the three terms, and their factors.
const TERMS: [([usize; 2], f64); 3] = [([0, 1], 1.0), ([0, 0], -0.5), ([1, 1], -0.5)];

/// S(a, b) - S(a, a) / 2 - S(b, b) / 2 between two clouds, where S is the value of `Sinkhorn`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SinkhornDivergence {
    pub(crate) sinkhorn: Sinkhorn,
}

impl SinkhornDivergence {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    epsilon_builders!(sinkhorn.epsilon);

    /// As `Sinkhorn::precision`.
    #[must_use]
    pub fn precision(self, precision: Precision) -> Self {
        Self { sinkhorn: self.sinkhorn.precision(precision) }
    }

    /// Both of `Sinkhorn::penalties`. If it is finite, the value gains epsilon / 2 (sum a - sum b)^2.
    #[must_use]
    pub fn penalty(self, penalty: f64) -> Self {
        Self { sinkhorn: self.sinkhorn.penalties(penalty, penalty) }
    }
}

#[derive(Default)]
pub struct Workspace {
    sinkhorn: SinkhornSpace,
    weights: Weights,
    terms: [Term; 3],
    /// That of each term's target.
    potentials: [Buffer<f64>; 3],
    derivatives: [Buffer<f64>; 2],
    /// On ranks, the derivatives by the points, which are taken while each term's plan is at hand.
    point_gradients: Option<[Buffer<f64>; 2]>,
    threads: usize,
    /// The terms are solved for the weights over this.
    mass: f64,
}

/// The shape of one term on ranks. A target that they all hold is cut where it gives the rows.
fn term_shape(shape: Shape, distributed: RankSizes, sides: [usize; 2]) -> Shape {
    let pick = |sizes: [usize; 2]| sides.map(|side| sizes[side]);
    let ([mut n, m], mut largest) = (pick(shape.counts()), pick(distributed.largest));
    if sides[0] == 1 && !distributed.is_ring {
        (n, largest[0]) = (m.div_ceil(distributed.ranks), m.div_ceil(distributed.ranks));
    }
    let is_ring = distributed.is_ring || sides[1] == 0;
    Shape {
        n,
        m,
        distributed: Some(RankSizes {
            whole: pick(distributed.whole),
            largest,
            is_ring,
            ..distributed
        }),
        ..shape
    }
}

fn start_from(is_warm: bool, potential: &[f64]) -> Start<'_> {
    if is_warm { Start::Given([None, Some(potential)]) } else { Start::Cold }
}

impl Method for SinkhornDivergence {
    type Calls = Solves;
}

impl Algorithm for SinkhornDivergence {
    type Workspace = Workspace;
    const SHORTCUT: Option<&'static str> = Some("a larger tolerance or epsilon");
    const TAKES_METRIC: bool = true;
    const TAKES_DEVICE: bool = true;
    const MAX_ITERATIONS: u64 = Sinkhorn::MAX_ITERATIONS;

    fn check(&self) -> Result<()> {
        Marginals::PENALTY.check("penalty", self.sinkhorn.marginals.source_penalty)?;
        self.sinkhorn.check()
    }

    fn parts(space: &Workspace) -> Parts<'_> {
        Parts { derivatives: Some(space), ..Parts::default() }
    }
}

impl Solving for SinkhornDivergence {
    const DISTRIBUTION: Distribution = Distribution::BothSides;

    fn reserve(
        &self,
        space: &mut Workspace,
        allocator: &mut Allocator,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        let (counts, most) = (shape.counts(), shape.n.max(shape.m));
        if let Some(distributed) = shape.distributed {
            for (sides, _) in TERMS {
                self.sinkhorn.reserve(
                    &mut space.sinkhorn,
                    allocator,
                    term_shape(shape, distributed, sides),
                    options,
                    threads,
                )?;
            }
            for (point_gradient, len) in
                space.point_gradients.get_or_insert_default().iter_mut().zip(counts)
            {
                allocator.reserve(point_gradient, len * shape.d)?;
            }
        } else {
            self.sinkhorn.reserve(
                &mut space.sinkhorn,
                allocator,
                Shape { n: most, m: most, ..shape },
                options,
                threads,
            )?;
            space.point_gradients = None;
        }
        for ((term, potential), (sides, _)) in
            space.terms.iter_mut().zip(&mut space.potentials).zip(TERMS)
        {
            let shape = Shape { n: counts[sides[0]], m: counts[sides[1]], ..shape };
            term.reserve(&self.sinkhorn, allocator, shape, options)?;
            allocator.reserve(potential, shape.m)?;
        }
        space.threads = threads;
        space
            .derivatives
            .iter_mut()
            .zip(counts)
            .try_for_each(|(derivatives, len)| allocator.reserve(derivatives, len))?;
        space.weights.reserve(allocator, shape)
    }

    fn worth_threads(&self, shape: Shape) -> bool {
        terms::worth_threads(shape.n.max(shape.m))
    }

    fn solve(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        let Workspace {
            sinkhorn,
            weights,
            terms,
            potentials,
            derivatives,
            point_gradients,
            threads,
            mass,
        } = space;
        let (mut method, simd) = (self.sinkhorn.clone(), simd::active());
        weights.load(&call.inputs, call.options.normalize, (method.marginals, false))?;
        let (totals, options) = (weights.totals, &call.options.clone().normalize(false));
        // Balanced terms hold epsilon mass^2, which cancels, and would take the value's digits with it.
        *mass = if method.marginals.are_penalised() { 1.0 } else { weights.mass };
        for (copy, total) in [&mut weights.a, &mut weights.b].into_iter().zip(totals) {
            let factor = if method.marginals.are_penalised() { total } else { mass.recip() };
            copy.iter_mut().for_each(|weight| *weight *= factor);
        }
        let measures = [(call.inputs.source, &weights.a), (call.inputs.target, &weights.b)]
            .map(|(measure, weights)| Measure::weights(measure, &weights[..]));
        let (mut all, mut size) = (Summary { warm_started: true, ..Summary::default() }, 0.0);
        derivatives
            .iter_mut()
            .chain(point_gradients.iter_mut().flatten())
            .for_each(|sums| sums.fill(0.0));
        let ranks = call.inputs.source.part.ranks;
        let is_warm = matches!(call.start, Start::Warm);
        terms
            .iter_mut()
            .zip(TERMS)
            .for_each(|(term, (sides, _))| term.own.is_symmetric = sides[0] == sides[1]);
        solve_small(&method, terms, &Call { options, ..*call }, |k| {
            let [source, target] = TERMS[k].0.map(|side| measures[side]);
            (Inputs { source, target, cost: None }, start_from(is_warm, &potentials[k]))
        })?;
        for ((term, potential), (sides, factor)) in terms.iter_mut().zip(potentials).zip(TERMS) {
            let [source, target] = sides.map(|side| measures[side]);
            // The ranks also share the rows of the term of a target that they all hold.
            let is_cut = ranks.exist() && !source.part.ranks.exist();
            let inputs = Inputs {
                source: if is_cut { source.own_slice(ranks) } else { source },
                target,
                cost: None,
            };
            let (shape, start) = (inputs.shape()?, start_from(is_warm, potential));
            sinkhorn.is_symmetric = sides[0] == sides[1];
            let (own, sinkhorn) = term.solve(
                &method,
                (sinkhorn, *threads),
                &Call { inputs, shape, options, start, team: call.team },
            )?;
            method.epsilon.absolute = own.epsilon;
            for (end, side) in sides.into_iter().enumerate() {
                let mut own = sinkhorn.derivatives(end).0;
                // Only the sum of the two potentials is determined where clusters exchange no mass.
                if is_cut && end == 0 {
                    let rows = ranks.slice(potential.len());
                    potential.fill(0.0);
                    potential[rows.clone()].copy_from_slice(&own[..rows.len()]);
                    ranks.sum(potential);
                    own = potential;
                }
                simd.add_scaled(factor, own, &mut derivatives[side]);
            }
            potential.copy_from_slice(sinkhorn.potentials()[1]);
            if let Some(point_gradients) = point_gradients {
                for end in
                    (usize::from(sides[0] == sides[1])..2).filter(|_| options.spread_gradients)
                {
                    let (point_gradient, sign) =
                        (&mut *point_gradients[sides[end]], factor.signum());
                    point_gradient.iter_mut().for_each(|x| *x *= sign);
                    sinkhorn.add_gradient(
                        end,
                        call.team,
                        view_mut(point_gradient, shape.counts()[end], shape.d),
                    )?;
                    point_gradient.iter_mut().for_each(|x| *x *= sign);
                }
            }
            add_term(&mut all, factor, &own);
            size += own.value.abs();
        }
        let (epsilon, surplus) = (method.epsilon.absolute.unwrap_or(0.0), totals[0] - totals[1]);
        simd.add_constant(epsilon * surplus, &mut derivatives[0]);
        simd.add_constant(-epsilon * surplus, &mut derivatives[1]);
        let value = all.value + 0.5 * epsilon * surplus * surplus;
        // A difference of either sign that lies in the terms' last bits has no digit of its own.
        let rounding = 8.0 * f64::EPSILON * size;
        // Each term is a lower bound, and the first may fall short by more than the others.
        let shortfall = epsilon * totals[0] / *mass * all.marginal_error.unwrap_or(0.0);
        let value = if (-rounding - shortfall..=rounding).contains(&value) { 0.0 } else { value };
        Ok(Summary { value: *mass * value, epsilon: Some(epsilon), ..all })
    }

    fn cost_scale(&self, space: &mut Workspace, call: &Call<'_>) -> Result<f64> {
        self.sinkhorn.reserve(
            &mut space.sinkhorn,
            &mut Allocator::allocating(),
            call.shape,
            call.options,
            space.threads,
        )?;
        self.sinkhorn.cost_scale(&mut space.sinkhorn, call)
    }

    epsilon_hooks!(sinkhorn.epsilon);
}

impl Derivatives for Workspace {
    fn size(&self, input: Input, side: usize) -> Option<(usize, usize)> {
        match input {
            Input::Points => Some((self.derivatives[side].len(), self.terms[0].given_dimension())),
            Input::Weights => Some((self.derivatives[side].len(), 1)),
            _ => None,
        }
    }

    fn balance(&self) -> Balance {
        self.weights.balance
    }

    fn mean_derivative(&self, _: f64, side: usize) -> f64 {
        simd::active().dot(&self.derivatives[side], [&self.weights.a, &self.weights.b][side])
    }

    fn add(
        &self,
        input: Input,
        side: usize,
        team: Team<'_>,
        mut out: MatMut<'_, f64>,
    ) -> Result<()> {
        if input == Input::Weights {
            out.col_mut(0)
                .iter_mut()
                .zip(&*self.derivatives[side])
                .for_each(|(out, slope)| *out += slope);
            return Ok(());
        }
        out *= faer::Scale(self.mass.recip());
        if let Some(point_gradients) = &self.point_gradients {
            out += view(&point_gradients[side], out.nrows(), out.ncols());
        } else {
            // A cloud's own plan is symmetric, so its two half gradients make one.
            self.terms[1 + side].add_gradient(&self.sinkhorn, (side, -1.0), team, out.as_mut())?;
            self.terms[0].add_gradient(&self.sinkhorn, (side, 1.0), team, out.as_mut())?;
        }
        out *= faer::Scale(self.mass);
        Ok(())
    }
}
