//! A plan as an operator.

use super::blocks::fill_zero;
use super::{Plan, ScaledKernel, Stored, check_size};
use crate::input::{Kind, Matrix};
use crate::runtime::{Reader, Result, Team};
use crate::simd::{self, Real};
use faer::{MatMut, MatRef};

/// A dense kernel is applied in strips of this many columns, to this many vectors at once.
/// The packed vectors then fit on the stack and in the first-level cache.
const STRIP: usize = 256;
const VECTORS: usize = 8;

impl Plan<'_> {
    /// out = T x, without forming T. `x` is dense, with one row a target.
    pub fn apply<'x>(&self, x: impl Into<Matrix<'x>>, out: MatMut<'_, f64>) -> Result<()> {
        self.multiply(false, x.into(), out)
    }

    /// out = T' x, without forming T. `x` is dense, with one row a source.
    pub fn apply_transpose<'x>(
        &self,
        x: impl Into<Matrix<'x>>,
        out: MatMut<'_, f64>,
    ) -> Result<()> {
        self.multiply(true, x.into(), out)
    }

    fn multiply(&self, transpose: bool, x: Matrix<'_>, out: MatMut<'_, f64>) -> Result<()> {
        let (rows, inner) = if transpose { (self.size.1, self.size.0) } else { self.size };
        check_size("x", x.size(), (inner, x.size().1))?;
        check_size("out", out.shape(), (rows, x.size().1))?;
        match x.0 {
            Kind::F64(x) => self.multiply_dense(transpose, x, out),
            Kind::F32(x) => self.multiply_dense(transpose, x, out),
            _ => Err(x.wrong_kind("x", "dense")),
        }
    }

    fn multiply_dense<X: Real>(
        &self,
        transpose: bool,
        x: MatRef<'_, X>,
        out: MatMut<'_, f64>,
    ) -> Result<()> {
        let is_computed = matches!(self.stored, Stored::Implicit(_) | Stored::Truncated(_));
        let reader = if is_computed { self.reader } else { Reader { pool: None, ..self.reader } };
        Self { reader, ..*self }.in_parallel(|team| self.stored.multiply(team, transpose, x, out))
    }
}

impl Stored<'_> {
    /// out = T x, or T' x.
    pub fn multiply<X: Real>(
        self,
        team: Team<'_>,
        transpose: bool,
        x: MatRef<'_, X>,
        mut out: MatMut<'_, f64>,
    ) -> Result<()> {
        fill_zero(out.as_mut());
        match self {
            Stored::Implicit(plan) => return plan.apply(team, transpose, x, out),
            Stored::Truncated(plan) => return plan.apply(team, transpose, x, out),
            Stored::Factored(plan) => plan.apply(transpose, x, out),
            Stored::Scaled(plan) if plan.pattern().is_none() && plan.is_single => {
                in_strips::<f32, X>(plan, transpose, x, out);
            }
            Stored::Scaled(plan) if plan.pattern().is_none() => {
                in_strips::<f64, X>(plan, transpose, x, out);
            }
            _ => self.for_each(|i, j, mass| {
                let (to, from) = if transpose { (j, i) } else { (i, j) };
                let pairs = out.as_mut().row_mut(to).iter_mut().zip(x.row(from).iter());
                pairs.for_each(|(out, &x)| *out += mass * x.into());
            }),
        }
        Ok(())
    }
}

fn in_strips<T: Real, X: Real>(
    plan: &ScaledKernel,
    transpose: bool,
    x: MatRef<'_, X>,
    mut out: MatMut<'_, f64>,
) {
    let simd = simd::active();
    let mut packed = [[0.0; STRIP]; VECTORS];
    for first in (0..x.ncols()).step_by(VECTORS) {
        let vectors = first..x.ncols().min(first + VECTORS);
        for (left, v) in (0..).step_by(STRIP).zip(plan.v.chunks(STRIP)) {
            for (c, packed) in vectors.clone().zip(&mut packed) {
                for (j, (slot, v)) in (left..).zip(packed.iter_mut().zip(v)) {
                    *slot = if transpose { 0.0 } else { v * x[(j, c)].into() };
                }
            }
            for (i, &u) in plan.u.iter().enumerate() {
                let row = &plan.row::<T>(i)[left..left + v.len()];
                for (c, packed) in vectors.clone().zip(&mut packed) {
                    if transpose {
                        simd.add_scaled(u * x[(i, c)].into(), row, packed);
                    } else {
                        out[(i, c)] += u * simd.dot(row, packed);
                    }
                }
            }
            for (c, packed) in vectors.clone().zip(&packed).filter(|_| transpose) {
                (left..).zip(packed.iter().zip(v)).for_each(|(j, (sum, v))| out[(j, c)] = sum * v);
            }
        }
    }
}
