//! A checked quadratic problem.
//!
//! A local search depends on which measure gives the rows. A symmetric problem is therefore transposed
//! one fixed way round, and has the same value whichever measure is the source.

use super::loss::KL_ZERO;
use super::options::Role;
use super::{Gromov, Loss};
use crate::geometry::{Clouds, Combine, Ground, ProblemSpace, Structure};
use crate::input::{
    Balance, Form, Inputs, Penalties, SIDES, Shape, SparseRows, check_mass, read_weights,
};
use crate::numeric::{view, view_mut};
use crate::runtime::{Allocator, Buffer, Error, Result};
use crate::simd;
use crate::solver::{Call, Input, Options};
use faer::{MatMut, MatRef};
use std::cmp::Ordering;

/// Squares of larger entries overflow, and those of smaller ones underflow.
const RANGE: std::ops::RangeInclusive<f64> = 1e-150..=1e150;

/// A graph of fewer nodes is small, as molecules are.
pub const SMALL: usize = 64;

#[derive(Default)]
pub struct QuadraticProblem {
    pub method: Gromov,
    /// Whether it keeps no array of an entry a pair. The rows are then the source's.
    pub is_lean: bool,
    /// Whether the rows are the target's. All else here is by rows and columns, except where noted.
    pub is_transposed: bool,
    pub n: usize,
    pub m: usize,
    pub balance: Balance,
    /// By source and target, as are `weights` and `features`.
    pub structures: [Structure; 2],
    pub weights: [Buffer<f64>; 2],
    /// Of a partial or unbalanced problem, the caller's weights and their totals. `weights` are then
    /// scaled to one mass, so that every balanced plan is a start.
    pub given: [Buffer<f64>; 2],
    pub totals: [f64; 2],
    pub features: Clouds,
    /// Empty unless the problem is fused.
    pub cost: Buffer<f64>,
    /// What each side's own entries add to the gradient, at its weights.
    pub own_sums: [Buffer<f64>; 2],
    /// The size of the terms that cancel in the objective.
    pub magnitude: f64,
    /// What the KL loss stores for a zero of the target.
    pub log_of_zero: f64,
    given_cost: ProblemSpace,
}

impl QuadraticProblem {
    /// The numbers of rows and columns.
    pub fn size(method: &Gromov, shape: Shape) -> [usize; 2] {
        if method.may_transpose() {
            [shape.n.min(shape.m), shape.n.max(shape.m)]
        } else {
            shape.counts()
        }
    }

    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        method: &Gromov,
        shape: Shape,
        options: &Options,
    ) -> Result<()> {
        [self.n, self.m] = if self.is_lean { shape.counts() } else { Self::size(method, shape) };
        let ground = method.ground(options);
        for (side, len) in shape.counts().into_iter().enumerate() {
            self.structures[side].is_lean = self.is_lean;
            self.structures[side].reserve(allocator, len, shape.forms[side], ground)?;
            allocator.reserve(&mut self.weights[side], len)?;
            allocator.reserve(&mut self.own_sums[side], [self.n, self.m][side])?;
        }
        allocator.reserve(
            &mut self.cost,
            if method.is_fused && !self.is_lean { shape.entries() } else { 0 },
        )?;
        self.reserve_given(allocator, method, shape)?;
        if method.is_fused && shape.d == 0 {
            self.given_cost.reserve(allocator, shape, options.ground(), 1)?;
        }
        self.features.reserve(allocator, shape, options.feature_ground())
    }

    pub fn reserve_given(
        &mut self,
        allocator: &mut Allocator,
        method: &Gromov,
        shape: Shape,
    ) -> Result<()> {
        let mut sides = self.given.iter_mut().zip(shape.counts()).filter(|_| method.is_relaxed());
        sides.try_for_each(|(given, len)| allocator.reserve(given, len))
    }

    /// The source or target that gives the rows (`axis` 0) or the columns, and the reverse.
    pub fn side(&self, axis: usize) -> usize {
        axis ^ usize::from(self.is_transposed)
    }

    pub fn structure(&self, axis: usize) -> &Structure {
        &self.structures[self.side(axis)]
    }

    pub fn marginals(&self) -> [&[f64]; 2] {
        [0, 1].map(|axis| &*self.weights[self.side(axis)])
    }

    pub fn given_marginals(&self) -> [&[f64]; 2] {
        [0, 1].map(|axis| &*self.given[self.side(axis)])
    }

    /// Keeps the caller's weights, and returns the factors that take them to the mass of a start.
    fn relax(&mut self, totals: [f64; 2], normalize: bool) -> Result<[f64; 2]> {
        let factors = totals.map(|total| if normalize { 1.0 / total } else { 1.0 });
        self.totals = if normalize { [1.0; 2] } else { totals };
        for ((given, weights), factor) in self.given.iter_mut().zip(&self.weights).zip(factors) {
            given.iter_mut().zip(&**weights).for_each(|(out, weight)| *out = factor * weight);
        }
        let mass = match self.method.marginals.mass {
            Some(mass) => check_mass(mass, self.totals)?,
            None => Penalties::quadratic(self.method.marginals, self.totals, 0.0).first_mass(),
        };
        self.balance = Balance { mass, factors, is_normalized: normalize };
        Ok(totals.map(|total| mass / total))
    }

    /// Whether the slower starts are worth their time. Between small graphs of unequal sizes, which
    /// come in thousands of pairs, features or a model's rounds do their work.
    pub fn is_worth_care(&self) -> bool {
        !self.has_help() || self.n == self.m || self.n.min(self.m) >= SMALL
    }

    pub fn has_help(&self) -> bool {
        self.method.alpha < 1.0 || matches!(self.method.role, Role::Model | Role::Completion)
    }

    /// As `Derivatives::size`.
    pub fn derivative_size(&self, input: Input, side: usize) -> Option<(usize, usize)> {
        let structure = &self.structures[side];
        let columns = match (input, structure.form) {
            (Input::Points, Form::Points { d }) => d,
            (Input::Points, _) | (Input::Structure, Form::Points { .. }) => 0,
            (Input::Structure, _) => structure.len,
            (Input::Features, _) => self.features.given_dimension(),
            (Input::Weights, _) => usize::from(side == 0 || !self.method.is_semi_relaxed()),
        };
        (columns > 0).then_some((structure.len, columns))
    }

    /// An n x m array with the sources as its rows.
    pub fn as_given<'a>(&self, values: &'a [f64]) -> MatRef<'a, f64> {
        if self.is_transposed {
            view(values, self.n, self.m).transpose()
        } else {
            view(values, self.n, self.m)
        }
    }

    pub fn as_given_mut<'a>(&self, values: &'a mut [f64]) -> MatMut<'a, f64> {
        let values = view_mut(values, self.n, self.m);
        if self.is_transposed { values.transpose_mut() } else { values }
    }

    /// With `keeps_orientation`, measures of equal size stay the way round that they were last time.
    pub fn load(
        &mut self,
        method: &Gromov,
        call: &Call<'_>,
        keeps_orientation: bool,
    ) -> Result<()> {
        self.method.clone_from(method);
        let (measures, mut totals) = (call.inputs.sides(), [0.0; 2]);
        for side in [0, 1] {
            totals[side] = read_weights(measures[side], SIDES[side], &mut self.weights[side])?;
            self.structures[side].load(measures[side], SIDES[side], call.team)?;
        }
        let is_rescaled = !method.marginals.are_fixed() || method.role == Role::Hint;
        self.balance =
            Balance::new([totals[0], totals[usize::from(!is_rescaled)]], call.options.normalize)?;
        if is_rescaled {
            self.balance.factors[1] = self.balance.mass / totals[1];
        }
        let factors = if method.is_relaxed() {
            self.relax(totals, call.options.normalize)?
        } else {
            self.balance.factors
        };
        for (weights, factor) in self.weights.iter_mut().zip(factors) {
            weights.iter_mut().for_each(|weight| *weight *= factor);
        }
        self.check_entries()?;
        let features = measures.map(|measure| measure.features);
        if let (true, [Some(source), Some(target)]) = (call.shape.d > 0, features) {
            self.features.load_named([source, target], [&"source.features", &"target.features"])?;
        }
        if self.is_lean {
            return Ok(());
        }
        self.is_transposed = method.may_transpose()
            && match call.shape.n.cmp(&call.shape.m) {
                Ordering::Equal if keeps_orientation => self.is_transposed,
                order => order.then_with(|| self.compare_sides()).is_gt(),
            };
        if method.is_fused { self.read_cost(call) } else { Ok(()) }
    }

    fn compare_sides(&self) -> Ordering {
        let [source, target] = [0, 1].map(|side| {
            let Structure { form, values, sparse: [SparseRows { values: stored, .. }, _], .. } =
                &self.structures[side];
            let is_sparse = matches!(form, Form::Sparse { .. });
            let places = (0..if is_sparse { self.n } else { 0 }).flat_map(move |i| {
                self.structures[side].sparse[0].row(i).map(move |(k, _)| (i * self.n + k) as f64)
            });
            self.weights[side]
                .iter()
                .chain(if is_sparse { &**stored } else { &**values })
                .copied()
                .chain(places)
        });
        let features = (0..self.n)
            .flat_map(|i| self.features.coordinates(i, i))
            .take(self.n * self.features.d);
        source
            .zip(target)
            .chain(features)
            .find(|(x, y)| x != y)
            .map_or(Ordering::Equal, |(x, y)| x.total_cmp(&y))
    }

    fn check_entries(&mut self) -> Result<()> {
        let [source, target] = &mut self.structures;
        let largest = source.largest.max(target.largest);
        if largest > 0.0 && !RANGE.contains(&largest) {
            return Err(Error::Range(text!(
                "the largest entry of the structures is {largest:e}; scale it into the range 1e-150 to 1e150"
            )));
        }
        if self.method.loss == Loss::Kl {
            let found = [source.find(|x| x < 0.0), target.find(|x| x < 0.0)];
            if let Some((side, (i, k, x))) =
                SIDES.into_iter().zip(found).find_map(|(side, found)| Some((side, found?)))
            {
                return Err(Error::Input(text!(
                    "{side}.structure[{i}, {k}] is {x:?}, but the kl loss takes no negative entry"
                )));
            }
            let log_of_zero = (KL_ZERO * largest.max(*RANGE.start())).ln();
            target.values.iter_mut().for_each(|x| *x = if *x > 0.0 { x.ln() } else { log_of_zero });
            self.log_of_zero = log_of_zero;
        } else if source.form.is_dense() && target.form.is_dense() && !self.is_lean {
            // A common offset changes no difference, but would change the starts, and take the digits
            // of the split sums.
            let simd = simd::active();
            let [(low, high), (other_low, other_high)] =
                [&source.values, &target.values].map(|values| simd.span(values));
            let (low, high) = (low.min(other_low), high.max(other_high));
            if low > 0.0 || high - low < 0.25 * largest {
                source.values.iter_mut().chain(&mut *target.values).for_each(|x| *x -= low);
            }
        }
        Ok(())
    }

    fn read_cost(&mut self, call: &Call<'_>) -> Result<()> {
        let mut cost = std::mem::take(&mut self.cost);
        let outcome = self.write_cost(call, &mut cost);
        self.cost = cost;
        outcome?;
        let is_bad = |x: &f64| x.is_nan() || x.abs() > 1e300;
        let Some(at) = (is_bad(&simd::active().magnitude(&self.cost)))
            .then(|| self.cost.iter().position(is_bad))
            .flatten()
        else {
            return Ok(());
        };
        let [i, j] = [0, 1].map(|side| [at / self.m, at % self.m][self.side(side)]);
        Err(match call.inputs.cost {
            Some(_) => Error::Input(text!(
                "cost[{i}, {j}] is inf, but a fused problem cannot forbid pairs"
            )),
            None => Error::Range(text!(
                "the cost from source.features[{i}] to target.features[{j}] overflows; scale them down"
            )),
        })
    }

    fn write_cost(&mut self, call: &Call<'_>, cost: &mut [f64]) -> Result<()> {
        if call.inputs.cost.is_none() {
            if self.is_transposed {
                self.features.fill_all_transposed(cost, self.n);
            } else {
                self.features.fill_all(call.team, cost, self.m)?;
            }
            return Ok(());
        }
        let out = self.as_given_mut(cost);
        let inputs =
            Inputs { source: Default::default(), target: Default::default(), ..call.inputs };
        let mut given = self.given_cost.load(&inputs, call.shape, true)?;
        let bands = crate::plan::row_blocks(out, given.bands.height());
        given.each_row(call.team.alone(), bands, Combine::Nothing, |row, (_, out), _| {
            out.as_mut()
                .row_mut(row.in_band)
                .iter_mut()
                .zip(row.costs)
                .for_each(|(out, &cost)| *out = cost);
        })
    }
}

impl Gromov {
    /// That of a structure from points.
    pub(super) fn ground(&self, options: &Options) -> Ground {
        Ground { power: self.structure_power, ..options.ground() }
    }

    /// Whether exchanging the measures leaves the problem as it is.
    pub(super) fn may_transpose(&self) -> bool {
        self.marginals.source_penalty == self.marginals.target_penalty && self.loss != Loss::Kl
    }
}

impl QuadraticProblem {
    /// The h of the KL loss.
    #[inline]
    pub fn log_of(&self, b: f64) -> f64 {
        if b > 0.0 { b.ln() } else { self.log_of_zero }
    }

    /// The entry that a stored one stands for.
    #[inline]
    pub fn as_entry(&self, axis: usize, stored: f64) -> f64 {
        match (self.method.loss, axis) {
            (Loss::Kl, 1) if stored == self.log_of_zero => 0.0,
            (Loss::Kl, 1) => stored.exp(),
            _ => stored,
        }
    }

    /// The f of the KL loss on axis 0, and its g on axis 1, of a stored entry.
    #[inline]
    pub fn own_kl(&self, axis: usize, x: f64) -> f64 {
        if axis == 0 { x * self.log_of(x) - x } else { self.as_entry(1, x) }
    }

    /// Of two stored entries.
    #[inline]
    pub fn loss(&self, a: f64, b: f64) -> f64 {
        match self.method.loss {
            Loss::Square => (a - b) * (a - b),
            Loss::Kl if self.log_of(a) == b => 0.0,
            Loss::Kl => self.own_kl(0, a) + self.own_kl(1, b) - a * b,
            Loss::Absolute if self.method.loss_power == 1.0 => (a - b).abs(),
            Loss::Absolute => (a - b).abs().powf(self.method.loss_power),
        }
    }
}
