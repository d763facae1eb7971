//! The costs from each measure to a fixed support. Measures on the same points share theirs.

use super::cells::{Lattice, step_of_cost};
use super::members::Members;
use crate::geometry::{Clouds, Separable, Stages};
use crate::input::{Grid, GridSize, Shape};
use crate::numeric::view;
use crate::runtime::{Allocator, Buffer, Error, Result, Team};
use crate::simd;
use crate::solver::{Gathering, Table, named};

#[derive(Default)]
pub struct Kernels {
    all: Vec<Separable>,
    used: usize,
    /// The kernel of each measure, and last of the support with itself.
    chosen: Buffer<usize>,
    clouds: Clouds,
    /// The cost of a step between neighbours, if the support is evenly spaced.
    pub cell: Option<f64>,
    /// Whether no kernel needs a pass over all of its pairs.
    pub is_by_axes: bool,
}

impl Kernels {
    pub fn of(&self, k: usize) -> &Separable {
        &self.all[self.chosen[k]]
    }

    pub fn set_epsilon(&mut self, epsilon: f64, team: Team<'_>) -> Result<()> {
        self.all[..self.used].iter_mut().try_for_each(|kernel| kernel.set_epsilon(epsilon, team))
    }

    /// Loads a kernel for each item of `stages`: the measures, and then perhaps the support.
    pub fn load<'s>(
        &mut self,
        (members, support): (&Members, &[f64]),
        cost: Option<&Table>,
        gathering: &Gathering<'_, '_>,
        stages: impl ExactSizeIterator<Item = &'s mut Stages>,
    ) -> Result<()> {
        let (allocator, options, d) =
            (&mut Allocator::allocating(), gathering.options, members.dimension());
        let points = |k: usize| members.samples().get(k).map_or(support, |sample| sample.rows());
        let lattice = Lattice::of(support, d);
        self.cell = cost.map_or_else(|| lattice.as_ref()?.step(options.ground()), step_of_cost);
        let lattice = lattice.filter(|_| options.ground().is_separable());
        self.is_by_axes = true;
        allocator.reserve(&mut self.chosen, stages.len())?;
        allocator.reserve_many(&mut self.all, stages.len(), |_, _, _| Ok(()))?;
        self.used = 0;
        let mut size = GridSize::dense(1, 1);
        for (k, stages) in stages.enumerate() {
            if k == 0 || (cost.is_none() && points(k) != points(k - 1)) {
                let kernel = &mut self.all[self.used];
                self.used += 1;
                let own = lattice.as_ref().and_then(|_| Lattice::of(points(k), d));
                let pair =
                    own.as_ref().zip(lattice.as_ref()).filter(|(own, to)| own.order == to.order);
                let grids = pair.map(|(own, to)| [own.grid(), to.grid()]);
                let on_line = |grids: [Grid<'_>; 2]| {
                    (d == 1).then(|| GridSize::dense(grids[0].len(), grids[1].len()))
                };
                let by_axes =
                    grids.and_then(|grids| Some((grids, GridSize::of(grids).or(on_line(grids))?)));
                let (n, m) = cost.map_or_else(
                    || (points(k).len() / d, support.len() / d),
                    |cost| (cost.rows, cost.cols),
                );
                self.is_by_axes &= by_axes.is_some();
                size = by_axes.map_or(GridSize::dense(n, m), |(_, size)| size);
                kernel.reserve(allocator, size, options.pair_bytes())?;
                match (cost, by_axes) {
                    (Some(cost), _) => kernel.load_dense(n, m).copy_from_slice(&cost.values),
                    (_, Some((grids, _))) => kernel.load_grids(grids, options.ground()),
                    _ => {
                        self.clouds.reserve(
                            allocator,
                            Shape::of_points(n, m, d),
                            options.ground(),
                        )?;
                        let views = [view(points(k), n, d).into(), view(support, m, d).into()];
                        named(k, |name| {
                            self.clouds
                                .load_named(views, [&format_args!("{name}.points"), &"support"])
                        })?;
                        self.clouds.fill_all(gathering.team, kernel.load_dense(n, m), m)?;
                    }
                }
                if simd::active().largest(kernel.costs()) > 1e300 {
                    return Err(Error::Range(text!(
                        "the cost from measures[{k}] to the support overflows; scale it down"
                    )));
                }
            }
            self.chosen[k] = self.used - 1;
            stages.reserve(allocator, size)?;
        }
        Ok(())
    }
}
