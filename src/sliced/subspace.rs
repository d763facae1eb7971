//! The Hilbert-curve distance between two clouds' projections to a subspace.

use super::line::couple;
use super::places::Places;
use super::price::{GapDerivative, Price};
use super::projector::Scratch;
use super::route::{Curve, Pairing, Route};
use super::slices::{Scene, overflow};
use crate::input::Shape;
use crate::numeric::{normalise, orthonormalise};
use crate::runtime::{Allocator, Buffer, Result, Status, Team};
use crate::simd::{self, PANEL};

/// What one thread needs to price a subspace.
#[derive(Default)]
pub struct SubspaceCoupler {
    curve: Curve,
    routes: [Route; 2],
    /// For each side, a padded row an axis of the subspace.
    places: [Buffer<f64>; 2],
    shift: Buffer<f64>,
    scratch: Scratch,
}

impl SubspaceCoupler {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        scene: &Scene,
        shape: Shape,
        curve: (Curve, u32),
    ) -> Result<()> {
        self.curve = curve.0;
        for (side, len) in shape.counts().into_iter().enumerate() {
            self.routes[side].reserve(allocator, (len, scene.block), curve)?;
            allocator.reserve(
                &mut self.places[side],
                len.next_multiple_of(PANEL).saturating_mul(scene.block),
            )?;
        }
        allocator.reserve(&mut self.shift, scene.block)?;
        scene.projector.reserve_scratch(allocator, &mut self.scratch)
    }

    /// Projects both clouds on the rows of `basis`, and couples them there.
    pub fn view<'a>(
        &'a mut self,
        scene: &Scene,
        basis: &[f64],
        team: Team<'_>,
    ) -> Result<Pairing<'a>> {
        let (samples, projector) = (scene.samples.each_ref(), &scene.projector);
        for (side, places) in self.places.iter_mut().enumerate() {
            team.proceed()?;
            if !projector.project(samples[side], basis, &mut self.scratch, places) {
                return Err(overflow(side));
            }
        }
        for (shift, axis) in self.shift.iter_mut().zip(basis.chunks(projector.d)) {
            *shift = projector.shift(samples, axis);
        }
        let places = [0, 1].map(|side| Places::projected(&self.places[side], samples[side].len));
        team.share(
            std::iter::repeat(()),
            self.routes.iter_mut().enumerate(),
            |team, (), (side, route)| {
                route.follow(self.curve, places[side], samples[side], team);
            },
        );
        let plan = couple(self.routes.each_ref().map(|route| &route.line), samples, scene.balance);
        Ok(Pairing { plan, places, shift: &self.shift })
    }
}

/// The search for the worst subspace: a power iteration on the plan's displacements.
#[derive(Default)]
pub struct Search {
    pub best: Buffer<f64>,
    basis: Buffer<f64>,
    gradient: Buffer<f64>,
    derivatives: [Buffer<f64>; 2],
}

impl Search {
    /// The value is not continuous, so a smaller relative gain than this says nothing.
    const GAIN: f64 = 1e-3;
    const PATIENCE: u32 = 3;

    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        dimension: usize,
    ) -> Result<()> {
        allocator.reserve_each(
            [&mut self.best, &mut self.basis, &mut self.gradient],
            dimension.saturating_mul(shape.d),
        )?;
        let mut sides = self.derivatives.iter_mut().zip(shape.counts());
        sides.try_for_each(|(derivatives, len)| {
            allocator.reserve(derivatives, len.next_multiple_of(PANEL).saturating_mul(dimension))
        })
    }

    /// Returns the price of `best`, the subspaces tried, and why it stopped early if it did.
    pub fn climb(
        &mut self,
        scene: &Scene,
        (start, mut best): (&[f64], Price),
        coupler: &mut SubspaceCoupler,
        limit: u64,
        team: Team<'_>,
    ) -> Result<(Price, u64, Option<Status>)> {
        self.basis.copy_from_slice(start);
        self.best.copy_from_slice(start);
        let mut failures = 0;
        for step in 1..=limit {
            let pairing = coupler.view(scene, &self.basis, team)?;
            let price = Price::of(&pairing, scene.balance.mass, scene.power);
            if let Some(stop) = team.poll() {
                return Ok((best, step, Some(stop)));
            }
            failures =
                if price.distance > best.distance * (1.0 + Self::GAIN) { 0 } else { failures + 1 };
            if price.distance > best.distance {
                best = price;
                self.best.copy_from_slice(&self.basis);
            }
            self.derivatives.iter_mut().for_each(|derivatives| derivatives.fill(0.0));
            let padded =
                self.derivatives.each_ref().map(|derivatives| derivatives.len() / scene.block);
            pairing.derivatives(
                GapDerivative::of_distance(price.distance, scene.power),
                |[i, j], axis, term| {
                    self.derivatives[0][axis * padded[0] + i] += term;
                    self.derivatives[1][axis * padded[1] + j] -= term;
                },
            );
            for (axis, out) in self.gradient.chunks_mut(scene.projector.d).enumerate() {
                team.proceed()?;
                let derivatives = [0, 1].map(|side| &self.derivatives[side][axis * padded[side]..]);
                scene.projector.by_direction(
                    scene.samples.each_ref(),
                    derivatives,
                    &mut coupler.scratch,
                    out,
                );
            }
            if failures == Self::PATIENCE || !self.turn(scene.projector.d) {
                return Ok((best, step, None));
            }
        }
        Ok((best, limit, Some(Status::IterationLimit)))
    }

    /// Turns the basis towards its gradient, unless that leaves no basis.
    fn turn(&mut self, d: usize) -> bool {
        /// The old basis fills in where the gradient has a lower rank.
        const KEPT: f64 = 0.02;
        if !normalise(&mut self.gradient).is_normal() {
            return false;
        }
        simd::active().add_scaled(KEPT, &self.basis, &mut self.gradient);
        if orthonormalise(&mut self.gradient, d).is_err() {
            return false;
        }
        // Rounded, so that a small move of the points leaves it alone, as the gradients assume.
        let steps = 256.0 * (d as f64).sqrt();
        self.basis.iter_mut().zip(&*self.gradient).for_each(|(out, x)| *out = (x * steps).round());
        orthonormalise(&mut self.basis, d).is_ok()
    }
}
