//! GW factorization (Xu): a graph as a barycenter of the atoms, on the graph's own nodes.
//!
//! The barycenter begins at the graph, so that the identity is a plan between them. The loss is taken there.

use super::atoms::Frame;
use super::lanes::{Context, Lane, Record};
use super::learned::{product, write_products};
use super::unmixing::{mix, reweigh};
use crate::gromov::Begin;
use crate::runtime::{Result, Team};
use crate::simd;

/// The steps of the barycenter.
const ROUNDS: usize = 2;

impl Lane {
    pub fn factorize(
        &mut self,
        context: Context<'_>,
        record: &mut Record,
        team: Team<'_>,
    ) -> Result<f64> {
        let (frame, count) = (context.frame(), context.model.outline.count);
        let (own, plan_len) = (Frame { size: record.len, ..frame }, record.len * frame.size);
        record.code.fill(1.0 / count as f64);
        for round in 0..ROUNDS {
            for (atom, plan) in context.model.atoms().zip(record.plans.chunks_mut(plan_len)) {
                let (source, begin) = match round {
                    0 => (self.member.measure(), Begin::Afresh),
                    _ => (own.measure(&self.pushed[count * own.len()..]), Begin::FromPlan),
                };
                self.coupler.couple(
                    (&context.coupling(), context.tolerance),
                    [source, frame.measure(atom)],
                    (begin, plan),
                    team,
                )?;
                if team.poll().is_some() {
                    return Ok(f64::NAN);
                }
            }
            self.push_atoms(context, record, team)?;
            let ((atoms, spare), metric) = (
                self.pushed.split_at_mut(count * own.len()),
                (
                    &*self.member.weights,
                    context.alpha(),
                    context.model.outline.origin(&context.model.atoms),
                ),
            );
            let [structure, features, _] = own.split_mut(spare);
            structure.copy_from_slice(&self.member.structure.values);
            features.copy_from_slice(&self.member.features);
            write_products(own, atoms, metric, &mut self.products);
            self.line
                .iter_mut()
                .zip(atoms.chunks(own.len()))
                .for_each(|(slope, atom)| *slope = -product(own, [atom, spare], metric));
            reweigh(
                &self.products,
                &mut self.line,
                &mut record.code,
                1e-3 * context.tolerance * product(own, [spare, spare], metric),
            );
            mix(own, atoms, [&record.code, &[]], spare);
        }
        self.subtract_member(own);
        let residual = &self.pushed[count * own.len()..];
        Ok(product(own, [residual; 2], (&self.member.weights, context.alpha(), &[])))
    }

    fn push_atoms(&mut self, context: Context<'_>, record: &Record, team: Team<'_>) -> Result<()> {
        let (frame, own) = (context.frame(), Frame { size: record.len, ..context.frame() });
        let pairs = context.model.atoms().zip(record.plans.chunks(record.len * frame.size));
        pairs
            .zip(self.pushed.chunks_mut(own.len()))
            .try_for_each(|((atom, plan), out)| self.member.push(plan, frame, atom, team, out))
    }

    /// From the barycenter, which is the last of `pushed`.
    fn subtract_member(&mut self, own: Frame) {
        let start = self.pushed.len() - own.len();
        let [structure, features, _] = own.split_mut(&mut self.pushed[start..]);
        simd::active().add_scaled(-1.0, &self.member.structure.values, structure);
        simd::active().add_scaled(-1.0, &self.member.features, features);
    }

    /// The derivatives by an atom are the residual, pulled back by that atom's plan. It overwrites the member.
    pub fn add_factor_derivatives(
        &mut self,
        context: Context<'_>,
        record: &Record,
        sums: &mut [f64],
        team: Team<'_>,
    ) -> Result<()> {
        let (frame, alpha, simd) = (context.frame(), context.alpha(), simd::active());
        let own = Frame { size: record.len, ..frame };
        self.push_atoms(context, record, team)?;
        let (atoms, spare) = self.pushed.split_at_mut(record.code.len() * own.len());
        mix(own, atoms, [&record.code, &[]], spare);
        self.subtract_member(own);
        let [structure, features, _] = own.split(&self.pushed[record.code.len() * own.len()..]);
        self.member.structure.values.copy_from_slice(structure);
        self.member.structure.is_symmetric = false;
        self.member.features.copy_from_slice(features);
        let parts = record
            .plans
            .chunks(record.len * frame.size)
            .zip(sums.chunks_mut(frame.len()))
            .zip(&*record.code);
        for ((plan, sum), &share) in parts.filter(|part| *part.1 > 0.0) {
            self.member.project(plan, frame, team, &mut self.projected)?;
            for ((projected, sum), weight) in frame
                .split(&self.projected)
                .into_iter()
                .zip(frame.split_mut(sum))
                .zip([alpha, 1.0 - alpha])
            {
                simd.add_scaled(2.0 * weight * share, projected, sum);
            }
        }
        Ok(())
    }
}
