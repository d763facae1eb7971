//! The term <T, C> of a low-rank plan. The cost is kept centred, as two factors or whole.

use super::Objective;
use super::blocks::{moments, product};
use super::landmarks::{Landmarks, no_forbidden};
use crate::geometry::{Combine, Ground, MAX_BANDS, Metric, Problem, ProblemSpace};
use crate::input::{Inputs, Kind, Matrix, Shape, heaviest};
use crate::numeric::view;
use crate::plan::Factors;
use crate::runtime::{
    Allocator, Buffer, Error, Limits, Ranks, Result, Team, reserve_products, sum,
};
use crate::simd;
use crate::solver::{Call, Options};

/// A computed cost with up to this many entries is kept whole.
const WHOLE: usize = 1 << 22;
/// A sampled cost with up to this many entries is read once more, to price the plan exactly.
const PRICED: usize = 1 << 27;

#[derive(Clone, Copy, Default, PartialEq)]
enum Route {
    #[default]
    Whole,
    /// This times the squared distance between the packed points.
    Squared(f64),
    Factored,
    Sampled,
}

#[derive(Default)]
pub struct LinearCost {
    pub problem: ProblemSpace,
    pub terms: Terms,
    landmarks: Landmarks,
}

#[derive(Default)]
pub struct Terms {
    route: Route,
    /// U' and V', where the centred cost is U V'.
    factors: [Buffer<f64>; 2],
    whole: Buffer<f64>,
    /// The price of the product plan, and that of the last factors less it.
    independent: f64,
    centred: f64,
    magnitude: f64,
    /// Q'U and R'V.
    moments: [Buffer<f64>; 2],
    partials: Buffer<f64>,
    by_point: [Buffer<f64>; 2],
    /// What centring has taken from each row and each column, beside `independent`.
    offsets: [Buffer<f64>; 2],
}

impl LinearCost {
    pub const COST_RANK: Limits = Limits { min: 1.0, max: 1024.0 };
    pub const USUAL_COST_RANK: usize = 64;

    pub fn check_kind(inputs: &Inputs<'_>) -> Result<()> {
        match inputs.cost {
            Some(cost) if cost.nonzeros().is_some() => Err(cost.wrong_kind(
                "cost",
                "dense, factored or a callback, since a plan of low rank cannot forbid pairs",
            )),
            _ => Ok(()),
        }
    }

    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        [rank, cost_rank]: [usize; 2],
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        let (terms, is_computed, ground) =
            (&mut self.terms, shape.d > 0 || shape.is_callback, options.ground());
        let width;
        (terms.route, width) = match shape.rank {
            Some(width) => (Route::Factored, width),
            None if shape.d > 0 && ground == Ground::SQUARED => (Route::Squared(1.0), shape.d),
            None if shape.d > 0 && ground == Ground::new(Metric::Cosine, 1.0) => {
                (Route::Squared(0.5), shape.d)
            }
            None if is_computed && shape.entries() > WHOLE => (Route::Sampled, cost_rank),
            None => (Route::Whole, 0),
        };
        if shape.distributed.is_some() && !matches!(terms.route, Route::Squared(_)) {
            return Err(Error::Option(text!(
                "on several ranks, lowrank takes its cost from the points: euclidean to the power 2, or cosine to the power 1"
            )));
        }
        match terms.route {
            Route::Whole if !is_computed => {
                let advice = " for a copy of the cost, which is more than memory_limit or the machine \
                              allows. Points, factors or a callback need no copy";
                allocator
                    .reserve_pairs(&mut terms.whole, shape.entries(), options.pair_bytes())
                    .map_err(|_| Error::OutOfMemory {
                        bytes: 8 * shape.entries() as u128,
                        advice,
                    })?;
            }
            // A reservation for a sampled cost also serves the smaller ones.
            Route::Whole => allocator.reserve(&mut terms.whole, shape.entries())?,
            Route::Sampled => allocator.reserve(&mut terms.whole, WHOLE)?,
            Route::Squared(_) | Route::Factored => {}
        }
        for (side, count) in shape.counts().into_iter().enumerate() {
            allocator.reserve(&mut terms.factors[side], count.saturating_mul(width))?;
            allocator.reserve_each([&mut terms.by_point[side], &mut terms.offsets[side]], count)?;
            allocator.reserve(&mut terms.moments[side], rank * width)?;
        }
        allocator.reserve(&mut terms.partials, MAX_BANDS * rank * width)?;
        self.problem.reserve(allocator, shape, ground, threads)?;
        if terms.route == Route::Sampled {
            self.problem.clouds.reserve_targets(allocator, shape.m)?;
            self.landmarks.reserve(allocator, shape, cost_rank)?;
        }
        reserve_products(allocator)
    }

    /// The weights are scaled to a total of 1.
    pub fn load(&mut self, inputs: &Inputs<'_>, call: &Call<'_>) -> Result<()> {
        let terms = &mut self.terms;
        if let Some(Matrix(Kind::Factored(left, right))) = inputs.cost {
            self.problem.weights.load(inputs, true, Default::default())?;
            for ((factor, name), out) in
                [(left, "left"), (right, "right")].into_iter().zip(&mut terms.factors)
            {
                Matrix::from(factor).check_finite(format_args!("the {name} factor of cost"))?;
                Matrix::from(factor.transpose()).read_finite(name, 0..factor.ncols(), out)?;
            }
        } else {
            let problem = &mut self.problem.load(inputs, call.shape, true)?;
            match terms.route {
                Route::Squared(_) => terms.copy_points(problem),
                Route::Sampled => self.landmarks.factorise(
                    problem,
                    call.team,
                    call.options.seed,
                    &mut terms.factors,
                )?,
                _ => terms.copy_whole(problem, call.team)?,
            }
        }
        terms.centre(
            [&self.problem.weights.a, &self.problem.weights.b],
            inputs.sides().map(|side| side.part.ranks),
        );
        if (terms.independent.abs() + terms.magnitude).is_finite() {
            return Ok(());
        }
        Err(Error::Range(text!("the cost overflows; scale the inputs down")))
    }

    /// <T, C> at the factors of the last gradients, and its standard error if it is an estimate.
    pub fn price(
        &mut self,
        inputs: &Inputs<'_>,
        call: &Call<'_>,
        factors: &Factors,
    ) -> Result<(f64, Option<f64>)> {
        let Terms { route, independent, centred, by_point: [priced, _], .. } = &mut self.terms;
        // Centring a whole cost may have taken its digits, so that is read again too.
        if matches!(route, Route::Squared(_) | Route::Factored) {
            // A squared distance is at least 0, so anything less is rounding.
            let least = if matches!(route, Route::Squared(_)) { 0.0 } else { f64::NEG_INFINITY };
            return Ok(((*independent + *centred).max(least), None));
        }
        let problem = &mut self.problem.load(inputs, call.shape, true)?;
        if *route == Route::Sampled && call.shape.entries() > PRICED {
            let (mean, error) =
                self.landmarks.price(problem, call.team, call.options.seed, factors)?;
            return Ok((mean, Some(error)));
        }
        problem.each_row(
            call.team,
            problem.bands.split(priced),
            Combine::Nothing,
            |row, out, _| {
                out[row.in_band] = factors
                    .components()
                    .map(|([q, r], mass)| q[row.index] / mass * simd::active().dot(row.costs, r))
                    .sum();
            },
        )?;
        if problem.survey().has_forbidden {
            return Err(Error::Input(text!(
                "the cost has an inf, but a plan of low rank cannot forbid pairs"
            )));
        }
        Ok((sum(priced.iter().copied()), None))
    }
}

impl Terms {
    fn copy_points(&mut self, problem: &Problem<'_>) {
        let (clouds, Shape { n, m, d, .. }) =
            (problem.clouds().expect("a cost from points"), problem.shape);
        let central = heaviest(problem.a);
        let ([sources, targets], origin, [ranks, _]) =
            (&mut self.factors, &mut self.moments[0][..d], problem.ranks());
        origin.copy_from_slice(clouds.sources(central..central + 1));
        if ranks.most(problem.a[central]) > problem.a[central] {
            origin.fill(f64::INFINITY);
        }
        ranks.min(origin);
        for (i, point) in clouds.sources(0..n).chunks(d).enumerate() {
            (0..d).for_each(|k| sources[k * n + i] = point[k] - origin[k]);
        }
        for j in 0..m {
            clouds
                .coordinates(central, j)
                .enumerate()
                .for_each(|(k, (_, y))| targets[k * m + j] = y - origin[k]);
        }
    }

    fn copy_whole(&mut self, problem: &mut Problem<'_>, team: Team<'_>) -> Result<()> {
        let m = problem.shape.m;
        problem.write_dense(team, &mut self.whole)?;
        let mut rows = self.whole.chunks(m).enumerate().filter(|_| problem.survey().has_forbidden);
        rows.try_for_each(|(i, costs)| no_forbidden(i, costs, |j| j))
    }

    /// Takes out what depends on the row alone or the column alone, for which all plans pay alike.
    fn centre(&mut self, [a, b]: [&[f64]; 2], ranks: [Ranks<'_>; 2]) {
        let (simd, m) = (simd::active(), b.len());
        (self.independent, self.magnitude) = (0.0, 0.0);
        self.offsets.iter_mut().for_each(|offsets| offsets.fill(0.0));
        if self.route == Route::Whole {
            let [rows, means] = &mut self.offsets;
            for ((row, &a), own) in self.whole.chunks_mut(m).zip(a).zip(&mut **rows) {
                let mean = simd.dot(row, b);
                *own = mean;
                simd.add_constant(-mean, row);
                simd.add_scaled(a, row, means);
                self.independent += a * mean;
                self.magnitude +=
                    a * row.iter().zip(b).map(|(cost, b)| b * cost.abs()).sum::<f64>();
            }
            simd.add_constant(-self.independent, rows);
            return self.whole.chunks_mut(m).for_each(|row| simd.add_scaled(-1.0, means, row));
        }
        let [left, right] = &mut self.factors;
        for (u, v) in left.chunks_mut(a.len()).zip(right.chunks_mut(m)) {
            let [(own, variance), (other, other_variance)] =
                [(&mut *u, a, ranks[0]), (&mut *v, b, ranks[1])].map(|(values, weights, ranks)| {
                    let mean = ranks.total(simd.dot(values, weights));
                    simd.add_constant(-mean, values);
                    (
                        mean,
                        ranks.total(
                            values.iter().zip(weights).map(|(x, weight)| weight * x * x).sum(),
                        ),
                    )
                });
            self.magnitude += variance.sqrt() * other_variance.sqrt();
            let sides = [(&*u, own, other, variance), (&*v, other, own, other_variance)];
            for (offsets, (values, own, other, variance)) in self.offsets.iter_mut().zip(sides) {
                offsets.iter_mut().zip(values).for_each(|(out, x)| {
                    *out += match self.route {
                        Route::Squared(factor) => {
                            factor * (x * (x + 2.0 * (own - other)) - variance)
                        }
                        _ => x * other,
                    }
                });
            }
            self.independent += match self.route {
                Route::Squared(factor) => {
                    v.iter_mut().for_each(|y| *y *= -2.0 * factor);
                    factor * (variance + other_variance + (own - other).powi(2))
                }
                _ => own * other,
            };
        }
    }

    /// As `Objective::write_point_terms`, but adds `factor` times them. It follows `put_gradients`.
    pub fn add_point_terms(&mut self, sums: [&[f64]; 2], factor: f64, out: &mut [Buffer<f64>; 2]) {
        for ((offsets, sums), out) in self.offsets.iter().zip(sums).zip(out) {
            simd::active().add_scaled(factor, offsets, out);
            self.centred += simd::active().dot(offsets, sums);
        }
    }

    /// <T, C> of the last factors, by the fitted cost.
    pub fn fitted_price(&self) -> f64 {
        self.independent + self.centred
    }

    /// Writes `factor` times the gradients, or adds that.
    pub fn put_gradients(
        &mut self,
        factors: &Factors,
        team: Team<'_>,
        (factor, adds): (f64, bool),
        out: &mut [Buffer<f64>; 2],
    ) -> Result<()> {
        let (simd, masses, [n, m]) =
            (simd::active(), &*factors.masses, [0, 1].map(|side| factors.count(side)));
        if self.route == Route::Whole {
            for (side, cost) in [view(&self.whole, n, m).transpose(), view(&self.whole, n, m)]
                .into_iter()
                .enumerate()
            {
                let rescale = |out: &mut [f64], power: i32| {
                    for (row, mass) in out.chunks_mut(cost.ncols()).zip(masses) {
                        let scale = (factor / mass).powi(power);
                        row.iter_mut().for_each(|x| *x *= scale);
                    }
                };
                let priced = |out: &[f64]| {
                    sum(factors
                        .components()
                        .zip(out.chunks(n))
                        .map(|(([q, _], _), row)| simd.dot(q, row)))
                };
                let before = if adds && side == 0 { priced(&out[0]) } else { 0.0 };
                rescale(&mut out[side][..usize::from(adds) * masses.len() * cost.ncols()], -1);
                product(team, (&mut out[side], adds), factors.factor(1 - side).transpose(), cost)?;
                rescale(&mut out[side], 1);
                self.centred =
                    if side == 0 { (priced(&out[0]) - before) / factor } else { self.centred };
            }
            return Ok(());
        }
        let width = self.moments[0].len() / masses.len();
        for (side, count) in [n, m].into_iter().enumerate() {
            moments(
                team,
                count,
                [&factors.sides[side], &self.factors[side]],
                (&mut self.partials, &mut self.moments[side]),
            )?;
            factors.ranks(side, team).sum(&mut self.moments[side]);
        }
        let ([source, target], mut centred) = (&mut self.moments, 0.0);
        for ((source, target), mass) in
            source.chunks_mut(width).zip(target.chunks_mut(width)).zip(masses)
        {
            centred += simd.dot(source, target) / mass;
            source.iter_mut().chain(target).for_each(|x| *x *= factor / mass);
        }
        self.centred = centred;
        for (side, count) in [n, m].into_iter().enumerate() {
            product(
                team,
                (&mut out[side], adds),
                view(&self.moments[1 - side], masses.len(), width),
                view(&self.factors[side], width, count),
            )?;
        }
        Ok(())
    }
}

impl Objective for Terms {
    fn write_gradients(
        &mut self,
        factors: &Factors,
        team: Team<'_>,
        out: &mut [Buffer<f64>; 2],
    ) -> Result<()> {
        self.put_gradients(factors, team, (1.0, false), out)
    }

    fn write_point_terms(&mut self, sums: [&[f64]; 2], out: &mut [Buffer<f64>; 2]) {
        out.iter_mut().for_each(|terms| terms.fill(0.0));
        self.add_point_terms(sums, 1.0, out);
    }

    fn constant(&self) -> f64 {
        if self.route == Route::Sampled { f64::NAN } else { self.independent }
    }

    fn value(&self) -> f64 {
        self.centred
    }

    fn magnitude(&self) -> f64 {
        self.magnitude
    }

    fn coordinates(&self) -> Option<&[f64]> {
        matches!(self.route, Route::Squared(_)).then_some(&self.factors[0])
    }
}
