//! Graph dictionary learning (Vincent-Cuaz et al.): a graph as a convex combination of the atoms.

use super::atoms::Frame;
use super::lanes::{Context, Lane, Record};
use super::learned::{dot_from, write_products};
use crate::gromov::Begin;
use crate::numeric::{exchange_weights, least_at};
use crate::runtime::{Result, Team};
use crate::simd;

const ROUNDS: usize = 100;
/// The steps on the shares of the node weights shrink to this.
const LEAST_STEP: f64 = 0.02;

/// Writes the mixture of graphs by `shares`, and of their weights by `weight_shares` if there are any.
pub fn mix(frame: Frame, graphs: &[f64], [shares, weight_shares]: [&[f64]; 2], out: &mut [f64]) {
    let (simd, graphs) = (simd::active(), graphs.chunks(frame.len()));
    let (entries, weights) = out[..frame.len()].split_at_mut(frame.len() - frame.size);
    entries.fill(0.0);
    graphs
        .clone()
        .zip(shares)
        .for_each(|(graph, &share)| simd.add_scaled(share, &graph[..entries.len()], entries));
    weights.fill(0.0);
    let weight_shares = if weight_shares.is_empty() { &[1.0] } else { weight_shares };
    graphs
        .zip(weight_shares)
        .for_each(|(graph, &share)| simd.add_scaled(share, frame.split(graph)[2], weights));
}

/// Lowers w' products w + 2 <derivatives, w> over the simplex. Returns the gain.
pub fn reweigh(
    products: &[f64],
    derivatives: &mut [f64],
    shares: &mut [f64],
    least_gain: f64,
) -> f64 {
    let count = shares.len();
    exchange_weights(
        0..count,
        |p| &products[p * count..][..count],
        [shares, derivatives],
        (least_gain, 100 * count),
    )
}

impl Lane {
    /// Alternates the plan and the shares, from equal ones.
    pub fn unmix(
        &mut self,
        context: Context<'_>,
        record: &mut Record,
        team: Team<'_>,
    ) -> Result<f64> {
        let (outline, simd) = (&context.model.outline, simd::active());
        let (shares, rest) = record.code.split_at_mut(outline.count);
        let (weight_shares, derivatives) = rest.split_at_mut(rest.len().min(outline.count));
        shares
            .iter_mut()
            .chain(&mut *weight_shares)
            .for_each(|share| *share = 1.0 / outline.count as f64);
        let (mut step, mut loss) = (if outline.learns_weights { 0.5 } else { 0.0 }, 0.0);
        let bonus = |shares: &[f64]| context.method.sparsity * simd.dot(shares, shares);
        for round in 0..ROUNDS {
            let begin = [Begin::Afresh, Begin::Both].get(round).copied().unwrap_or(Begin::FromPlan);
            let mut misfit = self.couple_mixture(
                context,
                [shares, weight_shares],
                (begin, &mut record.plans),
                team,
            )?;
            if outline.learns_weights {
                derivatives.copy_from_slice(self.coupler.target_derivatives());
                misfit = self.move_weights(
                    context,
                    (shares, weight_shares, derivatives),
                    (&mut step, misfit),
                    &mut record.plans,
                    team,
                )?;
            }
            let is_plan_settled =
                round > 1 && context.is_settled(loss - (misfit - bonus(shares)), misfit);
            loss = misfit - bonus(shares);
            if is_plan_settled && step < LEAST_STEP || team.poll().is_some() {
                break;
            }
            let gain =
                self.move_shares(context, [shares, weight_shares], (&record.plans, misfit), team)?;
            loss -= gain;
            if context.is_settled(gain, misfit) && step < LEAST_STEP {
                break;
            }
        }
        Ok(loss.max(-context.method.sparsity))
    }

    fn couple_mixture(
        &mut self,
        context: Context<'_>,
        shares: [&[f64]; 2],
        start: (Begin<'_>, &mut [f64]),
        team: Team<'_>,
    ) -> Result<f64> {
        let mut mixed = std::mem::take(&mut self.mixed);
        mix(context.frame(), &context.model.atoms, shares, &mut mixed);
        let misfit = self.couple(context, &mixed, start, team);
        self.mixed = mixed;
        misfit
    }

    /// The best shares for a plan. Returns the gain.
    fn move_shares(
        &mut self,
        context: Context<'_>,
        [shares, weight_shares]: [&mut [f64]; 2],
        (plan, misfit): (&[f64], f64),
        team: Team<'_>,
    ) -> Result<f64> {
        let (frame, alpha, model, simd) =
            (context.frame(), context.alpha(), context.model, simd::active());
        self.member.project(plan, frame, team, &mut self.projected)?;
        let (projected, origin) =
            (frame.split(&self.projected), model.outline.origin(&model.atoms));
        if weight_shares.is_empty() {
            self.products.copy_from_slice(&model.products);
        } else {
            write_products(frame, &model.atoms, (projected[2], alpha, origin), &mut self.products);
        }
        self.products
            .iter_mut()
            .step_by(shares.len() + 1)
            .for_each(|x| *x -= context.method.sparsity);
        for (slope, atom) in self.line.iter_mut().zip(model.atoms()) {
            let [structure, features, _] = frame.split(atom);
            let width = if origin.is_empty() { features.len().max(1) } else { frame.d };
            let nodes = projected[1].chunks(width).zip(projected[2]).zip(features.chunks(width));
            let likeness: f64 = nodes.map(|((x, &mass), y)| dot_from(origin, (x, mass), y)).sum();
            *slope = -alpha * simd.dot(projected[0], structure) - (1.0 - alpha) * likeness;
        }
        Ok(reweigh(&self.products, &mut self.line, shares, 1e-3 * context.tolerance * misfit))
    }

    /// Tries a step towards the atom of weights that the potentials favour. Returns the new misfit.
    fn move_weights(
        &mut self,
        context: Context<'_>,
        (shares, weight_shares, derivatives): (&[f64], &mut [f64], &mut [f64]),
        (step, misfit): (&mut f64, f64),
        plan: &mut [f64],
        team: Team<'_>,
    ) -> Result<f64> {
        let frame = context.frame();
        let (mut tried, mut spare) =
            (std::mem::take(&mut self.line), std::mem::take(&mut self.spare_plan));
        tried
            .iter_mut()
            .zip(context.model.atoms())
            .for_each(|(out, atom)| *out = simd::active().dot(derivatives, frame.split(atom)[2]));
        let best = least_at(&tried);
        tried.iter_mut().zip(&*weight_shares).for_each(|(out, share)| *out = (1.0 - *step) * share);
        tried[best] += *step;
        spare.copy_from_slice(plan);
        let mut outcome =
            self.couple_mixture(context, [shares, &tried], (Begin::FromPlan, &mut spare), team);
        if outcome.as_ref().is_ok_and(|&own| !context.is_settled(misfit - own, own)) {
            weight_shares.copy_from_slice(&tried);
            plan.copy_from_slice(&spare);
            derivatives.copy_from_slice(self.coupler.target_derivatives());
        } else {
            (*step, outcome) = (*step / 3.0, outcome.map(|_| misfit));
        }
        (self.line, self.spare_plan) = (tried, spare);
        outcome
    }

    pub fn add_linear_derivatives(
        &mut self,
        context: Context<'_>,
        record: &Record,
        sums: &mut [f64],
        team: Team<'_>,
    ) -> Result<()> {
        let (frame, count, simd) = (context.frame(), context.model.outline.count, simd::active());
        let (shares, rest) = record.code.split_at(count);
        let (weight_shares, derivatives) = rest.split_at(rest.len().min(count));
        mix(frame, &context.model.atoms, [shares, weight_shares], &mut self.mixed);
        self.find_derivatives(context, &record.plans, team)?;
        for (s, sum) in sums.chunks_mut(frame.len()).enumerate() {
            simd.add_scaled(shares[s], &self.projected, sum);
            weight_shares
                .get(s)
                .into_iter()
                .for_each(|&share| simd.add_scaled(share, derivatives, frame.split_mut(sum)[2]));
        }
        Ok(())
    }
}
