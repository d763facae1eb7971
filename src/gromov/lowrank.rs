//! The balanced or unbalanced problem with the square loss, on plans of low rank (Scetbon, Peyré and Cuturi).
//! It takes no n x m array, and linear time on factored structures.

use super::Gromov;
use crate::geometry::{Ground, Period, Structure};
use crate::input::{Balance, Form, Inputs, Measure, Penalties, SIDES, Shape, read_weights};
use crate::lowrank::{Descent, LinearCost, Objective, Terms, product};
use crate::numeric::{multiply, view, view_mut};
use crate::plan::Factors;
use crate::runtime::{Allocator, Buffer, Error, Result, Team, reserve_products};
use crate::simd;
use crate::solver::{Call, Finished, Options, Summary};

#[derive(Default)]
pub struct LowRankSpace {
    pub descent: Descent,
    structures: Structures,
    weights: [Buffer<f64>; 2],
    cost: LinearCost,
}

#[derive(Default)]
struct Structures {
    sides: [Structure; 2],
    /// For each side Q'A and Q'A', and Q'A Q.
    products: [[Buffer<f64>; 2]; 2],
    coarse: [Buffer<f64>; 2],
    thin: Buffer<f64>,
    /// The sum is `own` less twice `cross`.
    own: f64,
    cross: f64,
    /// What the plan's sums add to `own`, where they are not the weights.
    drift: f64,
}

/// The two terms and their factors, for a mass of 1.
struct Fused<'a> {
    structures: (&'a mut Structures, f64),
    cost: Option<(&'a mut Terms, f64)>,
    alpha: f64,
}

/// Squared distances factor exactly.
fn form(method: &Gromov, options: &Options, given: Form) -> Form {
    match given {
        Form::Points { d }
            if (Ground { power: method.structure_power, ..options.ground() })
                == Ground::SQUARED =>
        {
            Form::Factored { rank: d + 2 }
        }
        _ => given,
    }
}

impl LowRankSpace {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        method: &Gromov,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        let (rank, structures) = (method.low_rank.rank_for(shape.counts())?, &mut self.structures);
        let (ground, forms) = (
            Ground { power: method.structure_power, ..options.ground() },
            shape.forms.map(|given| form(method, options, given)),
        );
        for (side, len) in shape.counts().into_iter().enumerate() {
            structures.sides[side].reserve(allocator, len, forms[side], ground)?;
            allocator
                .reserve_each(structures.products[side].each_mut(), rank.saturating_mul(len))?;
            allocator.reserve(&mut structures.coarse[side], rank * rank)?;
            allocator.reserve(&mut self.weights[side], len)?;
        }
        let width = forms[0].rank().max(forms[1].rank());
        allocator.reserve(&mut structures.thin, width.saturating_mul(width.max(rank)))?;
        reserve_products(allocator)?;
        if method.is_fused {
            self.cost.reserve(
                allocator,
                shape,
                [rank, LinearCost::USUAL_COST_RANK],
                &Options { period: Period::OPEN, ..options.clone() },
                threads,
            )?;
        }
        self.descent.marginals.reserve(allocator, shape, method.marginals)?;
        self.descent.reserve(allocator, shape, rank, 0)
    }

    /// Returns the totals.
    fn load(&mut self, call: &Call<'_>) -> Result<[f64; 2]> {
        let (Structures { sides, products, thin, own, drift, .. }, mut totals) =
            (&mut self.structures, [0.0; 2]);
        (*own, *drift) = (0.0, 0.0);
        for (side, measure) in call.inputs.sides().into_iter().enumerate() {
            let weights = &mut self.weights[side];
            totals[side] = read_weights(measure, SIDES[side], weights)?;
            weights.iter_mut().for_each(|weight| *weight /= totals[side]);
            match measure
                .points
                .filter(|_| measure.structure.is_none() && sides[side].form.rank() > 0)
            {
                Some(points) => sides[side].factor_squares(points, weights, SIDES[side])?,
                None => sides[side].load(measure, SIDES[side], call.team)?,
            }
            let sums = &mut products[side][0][..weights.len()];
            sides[side].both_sums(|x| x * x, weights, thin, sums);
            *own += 0.5 * simd::active().dot(sums, weights);
        }
        if !own.is_finite() {
            return Err(Error::Range(text!("the objective overflows; scale the structures down")));
        }
        Ok(if call.options.normalize { [1.0; 2] } else { totals })
    }

    pub fn solve(&mut self, method: &Gromov, call: &Call<'_>) -> Result<Summary> {
        let (totals, alpha) = (self.load(call)?, method.alpha);
        let penalties =
            method.is_unbalanced().then(|| Penalties::quadratic(method.marginals, totals, 0.0));
        let mut mass = penalties.map_or_else(
            || Balance::new(totals, false).map(|own| own.mass),
            |own| Ok(own.first_mass()),
        )?;
        self.descent.marginals.begin(penalties);
        let [source, target] =
            call.inputs.sides().map(|side| Measure { points: side.features, ..*side });
        let linear = Inputs { source, target, ..call.inputs };
        if method.is_fused {
            for (features, side) in [source.points, target.points]
                .into_iter()
                .flatten()
                .zip(SIDES)
                .filter(|_| linear.cost.is_none())
            {
                features.check_finite(format_args!("{side}.features"))?;
            }
            self.cost.load(&linear, call)?;
        }
        let cost = (method.is_fused && alpha < 1.0).then_some((&mut self.cost.terms, 1.0 - alpha));
        let objective =
            &mut Fused { structures: (&mut self.structures, alpha * mass), cost, alpha };

        let limits = (
            method.low_rank_settings()?,
            call.options.tolerance,
            call.options.iteration_limit::<Gromov>(),
        );
        let summary = self.descent.run(
            objective,
            self.weights.each_ref().map(|weights| &**weights),
            limits,
            call,
        )?;
        let estimate = Summary { value: mass * summary.value, ..summary };
        if summary.finished != Finished::All {
            self.descent.scale(mass);
            return Ok(estimate);
        }
        let (mut price, mut error) = (None, None);
        if method.is_fused {
            let Self {
                cost, descent: Descent { factors, gradients, marginals, .. }, weights, ..
            } = self;
            let found = cost.terms.write_gradients(factors, call.team, gradients).and_then(|()| {
                marginals.measure(&mut cost.terms, factors, weights.each_ref().map(|own| &**own));
                cost.price(&linear, call, factors)
            });
            match call.team.salvage(found)? {
                Some(found) => (price, error) = (Some(found.0), found.1),
                None if penalties.is_some() => return Err(Error::ABANDONED),
                None => {
                    self.descent.scale(mass);
                    return Ok(estimate);
                }
            }
        }
        let (unit_costs, mut penalty) =
            ([alpha * self.structures.sum(), (1.0 - alpha) * price.unwrap_or(0.0)], 0.0);
        if let Some(penalties) = penalties {
            let divergences = self.descent.marginals.divergences;
            let (best, is_vanishing) = penalties.best_mass(unit_costs, divergences);
            // Factors are divided by their weights, which therefore stay above 0.
            mass = if is_vanishing { best * 1e-100 } else { best };
            penalty = penalties.paid(mass, divergences).iter().sum();
        }
        self.descent.scale(mass);
        let structure_cost = mass * mass * self.structures.sum();
        let value = alpha * structure_cost + mass * unit_costs[1] + penalty;
        Ok(Summary {
            value,
            regularized_value: Some(value),
            structure_cost: Some(structure_cost),
            mass: Some(mass),
            transport_cost: price.map(|price| mass * price),
            standard_error: error.map(|error| (1.0 - alpha) * mass * error),
            distance: (!method.is_fused && penalties.is_none()).then(|| value.sqrt()),
            ..summary
        })
    }
}

impl Structures {
    /// Every term is at least 0, so anything less is rounding.
    fn sum(&self) -> f64 {
        (self.own + self.drift - 2.0 * self.cross).max(0.0)
    }
}

impl Objective for Fused<'_> {
    fn write_point_terms(&mut self, sums: [&[f64]; 2], out: &mut [Buffer<f64>; 2]) {
        let (Structures { sides, thin, own, drift, .. }, factor) =
            (&mut *self.structures.0, self.structures.1);
        *drift = -*own;
        for ((structure, sums), out) in sides.iter().zip(sums).zip(&mut *out) {
            structure.both_sums(|x| x * x, sums, thin, out);
            *drift += 0.5 * simd::active().dot(out, sums);
            out.iter_mut().for_each(|term| *term *= factor);
        }
        if let Some((terms, factor)) = &mut self.cost {
            terms.add_point_terms(sums, *factor, out);
        }
    }

    fn take_best_mass(&mut self, penalties: Penalties, divergences: [f64; 3]) -> Option<f64> {
        let (terms, factor) = self.cost.as_ref()?;
        let costs = [self.alpha * self.structures.0.sum(), factor * terms.fitted_price()];
        Some(penalties.best_mass(costs, divergences).0)
            .inspect(|mass| self.structures.1 = self.alpha * mass)
    }

    fn write_gradients(
        &mut self,
        factors: &Factors,
        team: Team<'_>,
        out: &mut [Buffer<f64>; 2],
    ) -> Result<()> {
        let (Structures { sides, products, coarse, thin, cross, .. }, factor) =
            (&mut *self.structures.0, self.structures.1);
        let (rank, masses) = (factors.masses.len(), &factors.masses);
        for (side, structure) in sides.iter().enumerate() {
            for (k, out) in
                products[side].iter_mut().enumerate().take(2 - usize::from(structure.is_symmetric))
            {
                structure.after(&factors.sides[side], k == 1, thin, out, team)?;
            }
            multiply(
                view_mut(&mut coarse[side], rank, rank),
                1.0,
                view(&products[side][0], rank, structure.len),
                factors.factor(side),
            );
        }
        let ([source, target], mut sum) = (&mut *coarse, 0.0);
        for (at, (source, target)) in source.iter_mut().zip(&mut **target).enumerate() {
            let unit = 1.0 / (masses[at / rank] * masses[at % rank]);
            sum += *source * unit * *target;
            (*source, *target) = (-2.0 * factor * unit * *source, -2.0 * factor * unit * *target);
        }
        *cross = sum;
        for (side, structure) in sides.iter().enumerate() {
            let other = view(&coarse[1 - side], rank, rank);
            let [plain, turned] = [0, usize::from(!structure.is_symmetric)]
                .map(|k| view(&products[side][k], rank, structure.len));
            product(team, (&mut out[side], false), other, turned)?;
            product(team, (&mut out[side], true), other.transpose(), plain)?;
        }
        if let Some((terms, factor)) = &mut self.cost {
            terms.put_gradients(factors, team, (*factor, true), out)?;
        }
        Ok(())
    }

    fn value(&self) -> f64 {
        self.structures.1 * (self.structures.0.drift - 2.0 * self.structures.0.cross)
            + self.cost.as_ref().map_or(0.0, |(terms, factor)| factor * terms.value())
    }

    fn constant(&self) -> f64 {
        self.structures.1 * self.structures.0.own
            + self.cost.as_ref().map_or(0.0, |(terms, factor)| factor * terms.constant())
    }

    fn magnitude(&self) -> f64 {
        self.structures.1 * self.structures.0.own
            + self.cost.as_ref().map_or(0.0, |(terms, factor)| factor * terms.magnitude())
    }
}
