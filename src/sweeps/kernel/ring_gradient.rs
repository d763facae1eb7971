//! The derivative of a plan by the points, when both clouds are distributed.

use crate::distributed::{Ring, Visit};
use crate::input::Shape;
use crate::plan::{Engine, Gibbs, Implicit, Stored};
use crate::runtime::{Allocator, Buffer, Result, Team};
use faer::MatMut;

/// A plan in the form exp((p_i + q_j - C_ij) / epsilon), which serves either side as the rows.
#[derive(Default)]
pub struct RingGradient {
    block: Gibbs,
    exponents: [Buffer<f64>; 2],
}

impl RingGradient {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        let [n, m] = shape.distributed.unwrap_or_default().largest;
        self.block.reserve(allocator, Shape::of_points(shape.n.max(shape.m), n.max(m), 0))?;
        self.exponents
            .iter_mut()
            .zip(shape.counts())
            .try_for_each(|(own, len)| allocator.reserve(own, len))
    }

    /// Adds the derivative by this rank's points of one side to `out`.
    pub fn add(
        &mut self,
        (ring, plan): (&mut Ring, &Gibbs),
        side: usize,
        team: Team<'_>,
        mut out: MatMut<'_, f64>,
    ) -> Result<()> {
        let Self { block, exponents } = self;
        for ((out, least), factor) in exponents[0].iter_mut().zip(&*plan.least).zip(&*plan.factors)
        {
            *out = least + plan.epsilon * factor.ln();
        }
        exponents[1].copy_from_slice(&plan.offsets);
        for ((factor, least), &own) in
            block.factors.iter_mut().zip(&mut *block.least).zip(&*exponents[side])
        {
            (*factor, *least) = (f64::from(own.is_finite()), own);
        }
        block.epsilon = plan.epsilon;
        ring.circuit.round(
            team,
            side,
            &exponents[1 - side],
            |Visit { problem, carried, .. }| {
                block.offsets[..carried.len()].copy_from_slice(carried);
                let clouds = problem.clouds().expect("a ring is of points");
                Stored::Implicit(Implicit { plan: block, clouds, engine: Engine::Tiles })
                    .add_gradient(clouds, 0, team, out.as_mut())
            },
        )
    }
}
