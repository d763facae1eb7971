//! Dense matrices on a device, in double precision: their products, and the steps of a descent.

use super::array::{Array, View};
use super::context::{Context, Place};
use super::driver::Argument;
use super::program::Program;
use crate::runtime::{Allocator, Error, Result, Team, sum};
use std::ffi::CStr;

/// The rows and the columns of a group's tile of a product.
const TILE: [usize; 2] = [128, 64];
/// The groups that go through the entries of a matrix.
const MOST_GROUPS: usize = 1024;

/// A matrix, and whether it is read transposed.
type Factor = (View, bool);

/// Its results are all n x m.
#[derive(Default)]
pub struct Matrices {
    context: Option<&'static Context>,
    size: [usize; 2],
    vectors: Array,
}

impl Matrices {
    /// Also sizes `arrays`, each for its number of entries.
    pub fn reserve<'a>(
        &mut self,
        allocator: &Allocator,
        (place, [n, m]): (Place, [usize; 2]),
        mut arrays: impl Iterator<Item = (&'a mut Array, usize)>,
    ) -> Result<()> {
        if !allocator.is_allocating() {
            return Ok(());
        }
        let context = Context::open(place)?;
        if !context.abilities.has_double {
            return Err(Error::Device(text!(
                "Gromov-Wasserstein needs double precision, which this device lacks"
            )));
        }
        arrays.try_for_each(|(array, len)| array.reserve(context, len.saturating_mul(8)))?;
        self.vectors.reserve(context, 8 * (n + m).max(2 * MOST_GROUPS))?;
        (self.context, self.size) = (Some(context), [n, m]);
        context.build(Program::Matrices, &[c"multiply", c"blend", c"write_plan", c"measure_step"])
    }

    fn context(&self) -> &'static Context {
        self.context.expect("a device that is reserved")
    }

    /// out = addend + factor left right, where those two meet in `inner` entries.
    pub fn multiply(
        &self,
        (out, addend): (View, Option<View>),
        (factor, inner): (f64, usize),
        [left, right]: [Factor; 2],
        team: Team<'_>,
    ) -> Result<()> {
        let ([n, m], context) = (self.size, self.context());
        let tiles = n.div_ceil(TILE[0]) * m.div_ceil(TILE[1]);
        let step = context.abilities.groups_of((2 * TILE[0] * TILE[1] * inner) as f64);
        for first in (0..tiles).step_by(step) {
            team.proceed()?;
            let [out, sum, a, b] =
                [out, addend.unwrap_or(out), left.0, right.0].map(View::argument);
            let flags = [addend.is_some(), left.1, right.1].map(|flag| Argument::int(flag.into()));
            let [n, m, inner, at] = [n, m, inner, first].map(Argument::int);
            let arguments = [
                out,
                sum,
                a,
                b,
                n,
                m,
                inner,
                flags[0],
                flags[1],
                flags[2],
                at,
                Argument::of(factor),
            ];
            context.launch(
                (Program::Matrices, c"multiply"),
                step.min(tiles - first),
                &arguments,
            )?;
            context.wait()?;
        }
        Ok(())
    }

    /// Runs a kernel over the entries, and returns its number of groups.
    fn each_entry(&self, name: &'static CStr, own: &[Argument]) -> Result<usize> {
        let len = self.size[0] * self.size[1];
        let groups = len.div_ceil(Program::Matrices.threads()).min(MOST_GROUPS);
        let mut arguments = [Argument::of(len as i64); 8];
        arguments[1] = Argument::int(groups);
        arguments[2..2 + own.len()].copy_from_slice(own);
        self.context()
            .launch((Program::Matrices, name), groups, &arguments[..2 + own.len()])
            .map(|()| groups)
    }

    /// `out` goes a share of the way from the first to the second. It may be either.
    pub fn blend(&self, out: View, [from, to]: [View; 2], share: f64) -> Result<()> {
        self.each_entry(
            c"blend",
            &[out.argument(), from.argument(), to.argument(), Argument::of(share)],
        )
        .map(drop)
    }

    /// out = exp((f + g - cost) / epsilon).
    pub fn write_plan(
        &self,
        [out, cost]: [View; 2],
        [f, g]: [&[f64]; 2],
        epsilon: f64,
    ) -> Result<()> {
        self.vectors.view().write(0, f)?;
        self.vectors.view().write(f.len(), g)?;
        let ([n, m], rate) = (self.size.map(Argument::int), Argument::of(1.0 / epsilon));
        self.each_entry(
            c"write_plan",
            &[out.argument(), cost.argument(), self.vectors.argument(), n, m, rate],
        )
        .map(drop)
    }

    /// The chi-squared length of a step between two plans, and from their gradients the curvature along it.
    pub fn measure_step(&self, plans: [View; 2], gradients: [View; 2]) -> Result<[f64; 2]> {
        let arrays = [self.vectors.view(), plans[0], plans[1], gradients[0], gradients[1]];
        let groups = self.each_entry(c"measure_step", &arrays.map(View::argument))?;
        let parts = &mut [[0.0; 2]; MOST_GROUPS][..groups];
        self.vectors.view().read(0, parts.as_flattened_mut())?;
        Ok([0, 1].map(|k| sum(parts.iter().map(|part| part[k]))))
    }
}
