//! The derivatives of a solve in linear memory, with the plan held fixed.

use super::Lean;
use super::route::Route;
use super::rows::{Lines, RUN};
use crate::input::Balance;
use crate::plan::row_blocks;
use crate::runtime::{Result, Team, lock};
use crate::simd;
use crate::solver::{Derivatives, Input};
use faer::MatMut;

impl Lean {
    /// Row `i` of the derivative by a structure: 2 alpha (a a' A - T B T').
    fn derive_row<'a>(
        &self,
        side: usize,
        i: usize,
        [out, first, second]: &'a mut Lines,
    ) -> &'a [f64] {
        let (simd, structures, weights) =
            (simd::active(), &self.problem.structures, &self.problem.weights[side]);
        let (out, ends) = (&mut out[..weights.len()], |source: u32, target: u32| {
            if side == 0 { [source, target] } else { [target, source] }.map(|k| k as usize)
        });
        out.fill(0.0);
        if self.problem.method.takes_epsilon() {
            let (other, columns, carried) = (
                &self.embedded.features[1 - side],
                self.embedded.columns,
                &self.embedded.descent.step.carried[side],
            );
            let mut rows = carried.chunks(columns.width()).map(|row| &row[columns.linear..]);
            let own = rows.clone().nth(i).expect("a row for each node");
            for ((out, row), weight) in out.iter_mut().zip(&mut rows).zip(&**weights) {
                *out = self.embedded.unit
                    * ((other.mean * weights[i] + own[0]) * weight + weights[i] * row[0]
                        - 2.0 * simd.dot(&own[1..], &row[1..]));
            }
        } else {
            let entries = || {
                self.found
                    .plan
                    .entries()
                    .iter()
                    .map(|entry| (ends(entry.source, entry.target), entry.mass))
            };
            second[..structures[1 - side].len].fill(0.0);
            for ([_, j], mass) in entries().filter(|([own, _], _)| *own == i) {
                simd.add_scaled(mass, structures[1 - side].row(j, false, first), second);
            }
            entries().for_each(|([k, l], mass)| out[k] += mass * second[l]);
        }
        for ((out, x), weight) in
            out.iter_mut().zip(structures[side].row(i, false, first)).zip(&**weights)
        {
            *out = 2.0 * self.problem.method.alpha * (weights[i] * weight * x - *out);
        }
        out
    }
}

impl Derivatives for Lean {
    fn size(&self, input: Input, side: usize) -> Option<(usize, usize)> {
        self.problem.derivative_size(input, side)
    }

    fn balance(&self) -> Balance {
        self.problem.balance
    }

    fn mean_derivative(&self, _: f64, side: usize) -> f64 {
        simd::active().dot(&self.found.weight_derivatives[side], &self.problem.weights[side])
    }

    fn add(
        &self,
        input: Input,
        side: usize,
        team: Team<'_>,
        mut out: MatMut<'_, f64>,
    ) -> Result<()> {
        match (input, self.route) {
            (Input::Weights, _) => out
                .col_mut(0)
                .iter_mut()
                .zip(&*self.found.weight_derivatives[side])
                .for_each(|(out, slope)| *out += slope),
            (Input::Features, Some(Route::Features { columns, .. })) => {
                let (own, other) =
                    (&self.embedded.features[side], &self.embedded.features[1 - side]);
                let carried = self.embedded.descent.step.carried[side].chunks(columns.width());
                for (i, (carried, weight)) in carried.zip(&*self.problem.weights[side]).enumerate()
                {
                    for k in 0..columns.linear {
                        out[(i, k)] += 2.0
                            * (1.0 - self.problem.method.alpha)
                            * (weight * (own.row(i)[k] + own.centre[k] - other.centre[k])
                                - carried[k]);
                    }
                }
            }
            _ => {
                let (mut rows, clouds) =
                    (lock(&self.lent_rows), &self.problem.structures[side].clouds);
                team.pass(
                    rows.lines(),
                    row_blocks(out.as_mut(), RUN),
                    |_, lines, (first, out)| {
                        for (i, mut out) in (first..).zip(out.row_iter_mut()) {
                            let slopes = self.derive_row(side, i, lines);
                            if matches!(input, Input::Structure) {
                                out.iter_mut().zip(slopes).for_each(|(out, slope)| *out += slope);
                            } else {
                                // The derivative is symmetric, and so is the structure.
                                slopes.iter().enumerate().for_each(|(k, slope)| {
                                    clouds.add_derivative(0, (i, k), 2.0 * slope, out.as_mut())
                                });
                            }
                        }
                        Ok(())
                    },
                )?;
            }
        }
        Ok(())
    }
}
