//! Unbalanced and partial transport: the weights that the proxes give each sweep.
//!
//! A cap on the columns would put kinks in the dual. A proximal term smooths them: it draws the
//! column sums to a prior, which is moved until it stays.

use super::prox::MarginalProx;
use super::tuning::PROXIMITY;
use crate::geometry::Problem;
use crate::input::{Marginal, Shape};
use crate::runtime::{Allocator, Buffer, Result};
use crate::simd;

/// A level that has moved by more temperatures was no guess, and may have overflowed sums in f32: the
/// pass is made again.
const STALE: f64 = 25.0;

#[derive(Default)]
pub struct Relaxation {
    /// Of the rows and the columns, unless both have fixed sums.
    pub proxes: Option<[MarginalProx; 2]>,
    pub has_prior: bool,
    /// ln(weight / prior) of each column.
    pub lags: Buffer<f64>,
    pub curvature: Buffer<f64>,
    pub order: Buffer<u32>,
    potentials: Buffer<f64>,
    row_dual: f64,
}

impl Relaxation {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Option<Shape>) -> Result<()> {
        let Shape { n, m, .. } = shape.unwrap_or_default();
        allocator.reserve_each([&mut self.lags, &mut self.curvature], m)?;
        allocator.reserve(&mut self.potentials, n.max(m))?;
        allocator.reserve(&mut self.order, n.max(m))
    }

    /// The weights must total 1.
    pub fn begin(&mut self, marginals: Option<[Marginal; 2]>) {
        self.proxes = marginals.map(|sides| sides.map(|side| MarginalProx::new(side, 0.0, 0.0)));
        self.has_prior = matches!(marginals, Some([_, Marginal::Capped(_)]));
        self.lags.fill(0.0);
    }

    pub fn smooth(&mut self, epsilon: f64) {
        if let Some([rows, columns]) = &mut self.proxes {
            let smoothing = if self.has_prior { PROXIMITY * epsilon } else { 0.0 };
            *rows = MarginalProx::new(rows.marginal, epsilon, rows.level);
            *columns = MarginalProx::new(columns.marginal, smoothing, columns.level);
        }
    }

    /// After a pass, sets the rows' masses `a`. Returns the factor that the column sums lack, unless
    /// the pass must be made again.
    pub fn prox_rows(
        &mut self,
        problem: &Problem<'_>,
        epsilon: f64,
        [least, sums]: [&[f64]; 2],
        a: &mut [f64],
    ) -> Option<f64> {
        let Some([prox, _]) = &mut self.proxes else { return Some(1.0) };
        let (soft, guess) = (&mut self.potentials[..a.len()], prox.level);
        soft.copy_from_slice(sums);
        simd::active().log(soft);
        soft.iter_mut().zip(least).for_each(|(log, least)| *log = least - epsilon * *log);
        self.row_dual = prox.balance(problem.a, soft, (&mut self.order, problem.ranks()[0]));
        for ((out, weight), &soft) in a.iter_mut().zip(problem.a).zip(&*soft) {
            *out = weight * prox.log_density(soft).exp();
        }
        let moved = (prox.level - guess) / prox.temperature;
        let is_capped = matches!(prox.marginal, Marginal::Capped(_));
        (moved.abs() <= if is_capped { 0.0 } else { STALE }).then(|| moved.exp())
    }

    /// Sets the wanted column sums `b`, and returns the dual.
    pub fn prox_columns(
        &mut self,
        problem: &Problem<'_>,
        epsilon: f64,
        [g, x]: [&[f64]; 2],
        b: &mut [f64],
    ) -> Option<f64> {
        let [_, prox] = self.proxes.as_mut()?;
        let potentials = &mut self.potentials[..b.len()];
        potentials.copy_from_slice(g);
        simd::active().add_scaled(epsilon, x, potentials);
        if self.has_prior {
            simd::active().add_scaled(prox.temperature, &self.lags, potentials);
        }
        let dual = prox.balance(problem.b, potentials, (&mut self.order, problem.ranks()[1]));
        for (j, &potential) in potentials.iter().enumerate() {
            b[j] = problem.b[j] * prox.log_density(potential).exp();
            self.curvature[j] = prox.curvature(potential, epsilon);
        }
        Some((self.row_dual + dual) / epsilon)
    }

    /// Turns the c-transform `g` of column `j` into its potential.
    pub fn settle_column(&self, j: usize, g: &mut f64, epsilon: f64) {
        if let Some([_, prox]) = self.proxes {
            let lead = if self.has_prior { prox.temperature * self.lags[j] } else { 0.0 };
            *g = prox.settle(*g, lead, epsilon);
        }
    }
}
