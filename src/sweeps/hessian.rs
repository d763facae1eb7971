//! Fills the preconditioner from Sinkhorn's plan.

use super::preconditioner::{KEPT, Preconditioner};
use super::scaling::{Scaling, ScalingSpace};
use super::tuning::NARROW_SHARE;
use crate::geometry::{Combine, List, Row, Scratch};
use crate::numeric::{DualPoint, select_least};
use crate::runtime::Result;
use crate::simd;
use crate::simd::Real;

/// Entries below this share of their row are lost in the damping.
const NEGLIGIBLE: f64 = 1e-14;
const SAMPLED_ROWS: usize = 64;

/// Whether the largest entries stand for too little of the plan, in a sample of its rows. A kernel
/// with boxes draws entries that stand for all of it.
pub fn has_wide_rows(
    scaling: &mut Scaling<'_, '_>,
    preconditioner: &mut Preconditioner,
) -> Result<bool> {
    if scaling.kernel.boxes().is_some() {
        return Ok(false);
    }
    let stride = scaling.space.a.len().div_ceil(SAMPLED_ROWS);
    list_largest(scaling, preconditioner, stride)?;
    let rows = scaling.space.a.iter().enumerate().step_by(stride);
    let lack = |(i, a): (usize, &f64)| {
        NARROW_SHARE * a - preconditioner.largest.row(i).1.iter().sum::<f64>()
    };
    Ok(scaling.problem.ranks()[0].total(rows.map(lack).sum()) > 0.0)
}

pub fn factor_hessian(
    scaling: &mut Scaling<'_, '_>,
    preconditioner: &mut Preconditioner,
) -> Result<()> {
    if scaling.kernel.boxes().is_some() {
        scaling.write_offsets();
        let (kernel, pass) = scaling.pass();
        kernel.draw(pass, (&mut preconditioner.largest, KEPT))?;
    } else {
        list_largest(scaling, preconditioner, 1)?;
    }
    let boxes = scaling.kernel.boxes();
    let ScalingSpace { a, b, columns, least, sums, row_scratch: rows, relaxation, .. } =
        &mut *scaling.space;
    // A row whose sum gives way ties its columns less tightly, as if it had more entries.
    for (place, out) in rows.iter_mut().enumerate() {
        let i = boxes.map_or(place, |[sources, _]| sources.index(place));
        let curvature = relaxation.proxes.map(|[prox, _]| {
            prox.curvature(least[i] - scaling.epsilon * sums[i].ln(), scaling.epsilon)
        });
        *out = a[i] / (1.0 - curvature.unwrap_or(0.0)).max(1e-9);
    }
    // Damping bounds the step of a group that is cut off from the rest, and fades with the error.
    let damping = (1e-5 * scaling.error).max(1e-13);
    let at = DualPoint {
        dual: scaling.dual,
        columns,
        wanted: b,
        curvature: &relaxation.curvature,
        ranks: Default::default(),
    };
    preconditioner.factor(
        (scaling.team, scaling.problem.parts),
        (rows, boxes.map(|[_, targets]| targets)),
        at,
        damping,
    )
}

/// In every `stride`th row.
fn list_largest(
    scaling: &mut Scaling<'_, '_>,
    preconditioner: &mut Preconditioner,
    stride: usize,
) -> Result<()> {
    scaling.write_offsets();
    let (problem, team) = (&mut *scaling.problem, scaling.team);
    let ScalingSpace { a, least, sums, offsets, .. } = &*scaling.space;
    preconditioner.begin(problem);
    let states = preconditioner.largest.split(problem.bands);
    let is_listed = |i: usize| i.is_multiple_of(stride) && sums[i] > 0.0;
    // The negated entries of the row are in `scratch.reduced`.
    let keep = |row: Row<'_>, mut list: List<'_>, scratch: &mut Scratch<'_>| {
        let (i, negated) =
            (row.index, &scratch.reduced[..row.columns.map_or(offsets.len(), <[u32]>::len)]);
        let (bound, favoured) = (-NEGLIGIBLE * sums[i], i * negated.len() / a.len());
        for &at in
            select_least(negated, bound, list.slots(), favoured, scratch.spare, scratch.indices)
        {
            let mass = -negated[at as usize] / sums[i] * a[i];
            if mass > 0.0 {
                list.push(row.column(at as usize), mass);
            }
        }
    };
    let Some(matrix) = scaling.kernel.matrix() else {
        let rate = 1.0 / scaling.epsilon;
        return problem.each_row(team, states, Combine::Nothing, |row, lists, scratch| {
            if is_listed(row.index) {
                let reduced = row.reduce(offsets, scratch.reduced).0;
                simd::active().decay(reduced, least[row.index], rate, scratch.spare, &[]);
                reduced.iter_mut().zip(&*scratch.spare).for_each(|(out, entry)| *out = -entry);
                keep(row, lists.row(row.in_band), scratch);
            }
        });
    };
    let pattern = problem.pattern();
    problem.each_band(team, states, Combine::Nothing, |rows, mut lists, mut scratch| {
        for (k, i) in rows.enumerate().filter(|&(_, i)| is_listed(i)) {
            let row = Row::of(pattern, i);
            let v = row.gather(&matrix.v, scratch.spare);
            if matrix.is_single {
                negate(matrix.row::<f32>(i), v, scratch.reduced);
            } else {
                negate(matrix.row::<f64>(i), v, scratch.reduced);
            }
            keep(row, lists.row(k), &mut scratch);
        }
    })
}

fn negate<T: Real>(entries: &[T], v: &[f64], out: &mut [f64]) {
    out.iter_mut()
        .zip(entries.iter().zip(v))
        .for_each(|(out, (&entry, v))| *out = -entry.into() * v);
}
