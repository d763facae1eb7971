//! Passes that several kernels share: over the rows of the cost, and by soft minima.

use super::operator::Pass;
use crate::geometry::{Combine, Passes, Problem, Scratch};
use crate::plan::{Gibbs, ScaledKernel};
use crate::runtime::{Ranks, Result, Team, sum};
use crate::simd::{self, Real};
use bytemuck::cast_slice_mut;

/// `Kernel::rebuild`. Each row's minimum is taken out first, so no epsilon overflows.
pub fn rebuild(
    pass: Pass<'_, '_>,
    matrix: Option<&mut ScaledKernel>,
    with_cost: bool,
) -> Result<Option<f64>> {
    if pass.is_single {
        rebuild_in::<f32>(pass, matrix, with_cost)
    } else {
        rebuild_in::<f64>(pass, matrix, with_cost)
    }
}

fn rebuild_in<T: Real>(
    pass: Pass<'_, '_>,
    matrix: Option<&mut ScaledKernel>,
    with_cost: bool,
) -> Result<Option<f64>> {
    let Pass { problem, team, epsilon, masses, offsets, least, sums, columns, row_scratch, .. } =
        pass;
    let (bands, start) = (problem.bands, problem.row_start());
    let mut kernel = matrix.map(|matrix| {
        matrix.v.fill(1.0);
        matrix.is_single = pass.is_single;
        bands.split_at(cast_slice_mut::<f64, T>(&mut matrix.words), start)
    });
    let outputs = bands.split(least).zip(bands.split(sums)).zip(bands.split(row_scratch));
    let states = outputs.map(move |outputs| (outputs, kernel.as_mut().and_then(Iterator::next)));
    problem.each_row(team, states, Combine::Sum(columns), |row, state, scratch| {
        let (((least, sums), priced), kernel) = state;
        let Scratch { reduced, spare, totals, .. } = scratch;
        let (k, len, simd) = (row.in_band, row.costs.len(), simd::active());
        let entries = match kernel {
            Some(kernel) => &mut kernel[start(row.index) - start(row.index - k)..][..len],
            None => &mut cast_slice_mut(spare)[..len],
        };
        (least[k], sums[k], priced[k]) = (0.0, 0.0, 0.0);
        let reduced = (masses.weights[row.index] > 0.0).then(|| row.reduce(offsets, reduced));
        let Some((reduced, minimum)) = reduced.filter(|(_, minimum)| minimum.is_finite()) else {
            return entries.fill(T::zeroed());
        };
        simd.decay(reduced, minimum, 1.0 / epsilon, entries, row.upcoming);
        (least[k], sums[k]) = (minimum, simd.total(entries));
        let factor = masses.factor(row.index, minimum, sums[k]);
        row.scatter(factor, entries, totals);
        if with_cost {
            reduced.fill(1.0);
            priced[k] = factor * simd.priced_dot(entries, reduced, row.costs);
        }
    })?;
    Ok(with_cost.then(|| sum(row_scratch.iter().copied())))
}

/// `Kernel::cost`, from the stored entries if there are any.
pub fn cost(
    problem: &mut Problem<'_>,
    team: Team<'_>,
    (plan, matrix): (&Gibbs, Option<&ScaledKernel>),
    priced: &mut [f64],
) -> Result<f64> {
    let (states, simd) = (problem.bands.split(priced), simd::active());
    problem.each_row(team, states, Combine::Nothing, |row, priced, scratch| {
        let (i, Scratch { reduced, spare, .. }) = (row.index, scratch);
        priced[row.in_band] = plan.factors[i]
            * match matrix {
                Some(matrix) if matrix.is_single => {
                    simd.priced_dot(matrix.row::<f32>(i), row.gather(&matrix.v, spare), row.costs)
                }
                Some(matrix) => {
                    simd.priced_dot(matrix.row::<f64>(i), row.gather(&matrix.v, spare), row.costs)
                }
                None if plan.factors[i] == 0.0 => 0.0,
                None => {
                    simd.decay(
                        row.reduce(&plan.offsets, reduced).0,
                        plan.least[i],
                        1.0 / plan.epsilon,
                        spare,
                        &[],
                    );
                    reduced.fill(1.0);
                    simd.priced_dot(spare, reduced, row.costs)
                }
            };
    })?;
    Ok(sum(priced.iter().copied()))
}

/// A pass as two half-steps in the log domain, for a kernel that finds soft minima by itself.
pub fn by_soft_minima(kernel: &mut impl Passes, mut pass: Pass<'_, '_>) -> Result<()> {
    let (team, epsilon) = (pass.team, pass.epsilon);
    let soft = kernel.soft_minima((team, pass.problem), (0, epsilon), pass.offsets)?;
    scale_rows(&mut pass, soft.expect("its own pass"));
    let soft = kernel.soft_minima((team, pass.problem), (1, epsilon), pass.row_scratch)?;
    sum_columns(&mut pass, soft.expect("its own pass"));
    Ok(())
}

/// From the rows' soft minima, writes their results, and into `row_scratch` their offsets.
pub fn scale_rows(pass: &mut Pass<'_, '_>, soft: &[f64]) {
    let Pass { problem, epsilon, masses, least, sums, row_scratch, .. } = pass;
    for (i, (sum, mass)) in sums.iter_mut().zip(&mut **row_scratch).enumerate() {
        let is_open = soft[i] < f64::INFINITY;
        (least[i], *sum) =
            (if is_open { soft[i] } else { 0.0 }, f64::from(is_open && problem.a[i] > 0.0));
        *mass = if is_open { masses.factor(i, least[i], 1.0) } else { 0.0 };
    }
    simd::active().log(row_scratch);
    row_scratch.iter_mut().zip(&**least).for_each(|(log, soft)| *log = soft + *epsilon * *log);
}

/// From the columns' soft minima.
pub fn sum_columns(pass: &mut Pass<'_, '_>, soft: &[f64]) {
    for ((out, offset), soft) in pass.columns.iter_mut().zip(pass.offsets).zip(soft) {
        *out = ((offset - soft) / pass.epsilon).min(700.0);
    }
    simd::active().exp(pass.columns);
}

/// Turns the soft minima over each rank's rows into those over all.
pub fn merge_soft_minima(ranks: Ranks<'_>, epsilon: f64, soft: &mut [f64], least: &mut [f64]) {
    if ranks.exist() {
        least.iter_mut().zip(&*soft).for_each(|(out, soft)| *out = soft.min(f64::MAX));
        ranks.min(least);
        soft.iter_mut()
            .zip(&*least)
            .for_each(|(own, least)| *own = ((least - *own) / epsilon).exp());
        ranks.sum(soft);
        soft.iter_mut().zip(&*least).for_each(|(own, least)| *own = least - epsilon * own.ln());
    }
}

/// Writes a plan into a dense kernel.
pub fn store(
    problem: &mut Problem<'_>,
    team: Team<'_>,
    plan: &Gibbs,
    matrix: &mut ScaledKernel,
) -> Result<()> {
    (matrix.is_stale, matrix.is_single) = (true, false);
    matrix.u.copy_from_slice(&plan.factors);
    matrix.v.fill(1.0);
    let (m, bands) =
        (problem.shape.m, problem.bands.split_at(&mut matrix.words, problem.row_start()));
    problem.each_row(team, bands, Combine::Nothing, |row, band, scratch| {
        let out = &mut band[row.in_band * m..][..m];
        if plan.factors[row.index] == 0.0 {
            return out.fill(0.0);
        }
        let reduced = row.reduce(&plan.offsets, scratch.reduced).0;
        simd::active().decay(reduced, plan.least[row.index], 1.0 / plan.epsilon, out, row.upcoming);
    })?;
    matrix.is_stale = false;
    Ok(())
}
