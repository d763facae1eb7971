//! The sums of a low-rank plan where they give way at a penalty (Scetbon, Klein, Palla and Cuturi).
//!
//! The plan keeps a total of 1, since its best total follows from its shape.

use super::Objective;
use crate::input::{Marginals, Penalties, Shape, shape_divergence};
use crate::plan::Factors;
use crate::runtime::{Allocator, Buffer, Error, Result, sum};
use crate::simd;

#[derive(Default)]
pub struct Sums {
    /// Absent if the problem is balanced.
    pub penalties: Option<Penalties>,
    /// The total at which a quadratic problem is weighed.
    pub mass: f64,
    /// Those of the plan, and their divergences from the weights.
    pub drawn: [Buffer<f64>; 2],
    pub divergences: [f64; 3],
    /// Each point's potential, and then what `Rows` takes as its weight.
    pub potentials: [Buffer<f64>; 2],
}

impl Sums {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        marginals: Marginals,
    ) -> Result<()> {
        if marginals.are_penalised() && shape.distributed.is_some() {
            return Err(Error::Option(text!(
                "a penalty is set, but unbalanced lowrank does not run on several ranks"
            )));
        }
        let sides = self.drawn.iter_mut().zip(&mut self.potentials).zip(shape.counts());
        sides
            .filter(|_| marginals.are_penalised())
            .try_for_each(|((drawn, own), len)| allocator.reserve_each([drawn, own], len))
    }

    pub fn begin(&mut self, penalties: Option<Penalties>) {
        (self.penalties, self.mass) = (penalties, penalties.map_or(1.0, |own| own.first_mass()));
    }

    fn factors(&self) -> [f64; 3] {
        self.penalties.map_or([f64::INFINITY; 3], |own| own.linearised(self.mass))
    }

    /// Those that the plan has, or should have.
    pub fn or<'a>(&'a self, weights: [&'a [f64]; 2]) -> [&'a [f64]; 2] {
        if self.penalties.is_some() { self.drawn.each_ref().map(|own| &**own) } else { weights }
    }

    /// Finds the sums, and the part of the potentials that the objective's gradients leave out. Returns
    /// what the penalties add to its value.
    pub fn measure(
        &mut self,
        objective: &mut impl Objective,
        factors: &Factors,
        weights: [&[f64]; 2],
    ) -> f64 {
        if self.penalties.is_none() {
            return 0.0;
        }
        let penalties = self.factors();
        for (side, drawn) in self.drawn.iter_mut().enumerate() {
            if penalties[side].is_finite() {
                drawn.fill(0.0);
                factors.sides[side]
                    .chunks(drawn.len())
                    .for_each(|row| simd::active().add_scaled(1.0, row, drawn));
            } else {
                drawn.copy_from_slice(weights[side]);
            }
            self.divergences[side] = shape_divergence(drawn, weights[side]);
        }
        objective.write_point_terms(self.drawn.each_ref().map(|own| &**own), &mut self.potentials);
        sum((0..2)
            .filter(|&side| penalties[side].is_finite())
            .map(|side| penalties[side] * self.divergences[side]))
    }

    /// Once the potentials are whole: the gain that moving mass between points offers, and the spread of its slope.
    pub fn offer(&self, weights: [&[f64]; 2]) -> [f64; 2] {
        let (mut gain, mut spread) = (0.0, 0.0);
        for (side, penalty) in
            self.factors().into_iter().enumerate().take(2).filter(|(_, x)| x.is_finite())
        {
            let points = self.potentials[side]
                .iter()
                .zip(weights[side])
                .zip(&*self.drawn[side])
                .filter(|((_, a), _)| **a > 0.0);
            let least = points.clone().fold(f64::INFINITY, |least, ((f, _), _)| f.min(least));
            let lost = sum(points.clone().map(|((f, a), _)| a * ((least - f) / penalty).exp_m1()));
            let log = if lost > -0.5 {
                lost.ln_1p()
            } else {
                sum(points.clone().map(|((f, a), _)| a * ((least - f) / penalty).exp())).ln()
            };
            let mean = sum(points.clone().map(|((f, _), p)| p * (f - least)))
                + penalty * self.divergences[side];
            gain += (mean + penalty * log).max(0.0);
            let slope = |f: f64, ratio: f64| {
                f - least
                    + if (ratio - 1.0).abs() > 1e-12 {
                        penalty * ratio.max(1e-300).ln()
                    } else {
                        0.0
                    }
            };
            spread = sum(points.map(|((f, a), p)| p * (slope(*f, p / a) - mean).abs())).max(spread);
        }
        [gain, spread]
    }

    /// Turns the potentials into the weights of a step at this rate, and returns the power at which a point's own sum counts.
    pub fn step(&mut self, weights: [&[f64]; 2], rate: f64) -> [f64; 2] {
        let penalties = self.factors();
        [0, 1].map(|side| {
            let (own, power) = (&mut self.potentials[side], 1.0 / (1.0 + rate * penalties[side]));
            let pull = 1.0 / (1.0 / rate + penalties[side]);
            for (f, &a) in own.iter_mut().zip(weights[side]) {
                *f = if a > 0.0 { (1.0 - power) * a.ln() - pull * *f } else { f64::NEG_INFINITY };
            }
            let top = simd::active().span(own).1;
            own.iter_mut().for_each(|log| *log = (*log - top).exp());
            if penalties[side].is_infinite() {
                own.copy_from_slice(weights[side]);
            }
            power
        })
    }
}
