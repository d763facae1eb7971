//! The costs from each measure to a fixed support. Measures on the same points share theirs.

use super::cells::{Lattice, step_of_cost};
use super::kernel::{Kernel, Room};
use super::members::Members;
use crate::input::{Grid, GridSize, Shape};
use crate::numeric::view;
use crate::runtime::{Allocator, Buffer, Error, Result, Team};

use crate::solver::{Gathering, Table, named};

#[derive(Default)]
pub struct Kernels {
    all: Vec<Kernel>,
    used: usize,
    /// The kernel of each measure, and last of the support with itself.
    chosen: Buffer<usize>,

    /// The cost of a step between neighbours, if the support is evenly spaced.
    pub cell: Option<f64>,
    /// Whether no kernel needs a pass over all of its pairs.
    pub is_by_axes: bool,
}

impl Kernels {
    pub fn of(&self, k: usize) -> &Kernel {
        &self.all[self.chosen[k]]
    }

    pub fn set_epsilon(&mut self, epsilon: f64, team: Team<'_>) -> Result<()> {
        self.all[..self.used].iter_mut().try_for_each(|kernel| kernel.set_epsilon(epsilon, team))
    }

    /// Gives each measure its room, once epsilon is known.
    pub fn furnish<'r>(
        &mut self,
        rooms: impl Iterator<Item = &'r mut Room>,
        epsilon: f64,
        gathering: &Gathering<'_, '_>,
    ) -> Result<()> {
        let mut spare = gathering.options.pair_bytes();
        self.chosen.iter().zip(rooms).try_for_each(|(&k, room)| {
            self.all[k].furnish(room, (epsilon, &mut spare), gathering.options, gathering.team)
        })
    }

    /// Loads `count` kernels: those of the measures, and then perhaps that of the support.
    pub fn load(
        &mut self,
        (members, support): (&Members, &[f64]),
        cost: Option<&Table>,
        gathering: &Gathering<'_, '_>,
        count: usize,
    ) -> Result<()> {
        let (allocator, options, d) =
            (&mut Allocator::allocating(), gathering.options, members.dimension());
        let points = |k: usize| members.samples().get(k).map_or(support, |sample| sample.rows());
        let lattice = Lattice::of(support, d);
        self.cell = cost.map_or_else(|| lattice.as_ref()?.step(options.ground()), step_of_cost);
        // A period goes by the coordinates, and so must the axes.
        let is_in_order = |own: &Lattice| options.period.is_open() || own.order[..d].is_sorted();
        let lattice = lattice.filter(|own| options.ground().is_separable() && is_in_order(own));
        if cost.is_none() {
            options.ground().check(d)?;
        }
        self.is_by_axes = true;
        allocator.reserve(&mut self.chosen, count)?;
        allocator.reserve_many(&mut self.all, count, |_, _, _| Ok(()))?;
        self.used = 0;
        for k in 0..count {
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
                kernel.size = cost.map(|_| GridSize::dense(n, m)).or(by_axes.map(|(_, size)| size));
                kernel.size.map_or(Ok(()), |size| {
                    kernel.whole.reserve(allocator, size, options.pair_bytes())
                })?;
                match (cost, by_axes) {
                    (Some(cost), _) => kernel.whole.load_dense(n, m).copy_from_slice(&cost.values),
                    (_, Some((grids, _))) => kernel.whole.load_grids(grids, options.ground()),
                    _ => {
                        kernel.clouds.reserve(
                            allocator,
                            Shape::of_points(n, m, d),
                            options.ground(),
                        )?;
                        let views = [view(points(k), n, d).into(), view(support, m, d).into()];
                        named(k, |name| {
                            kernel
                                .clouds
                                .load_named(views, [&format_args!("{name}.points"), &"support"])
                        })?;
                        if !kernel.may_truncate() {
                            kernel.store(options, gathering.team)?;
                        }
                    }
                }
                if kernel.largest() > 1e300 {
                    return Err(Error::Range(text!(
                        "the cost from measures[{k}] to the support overflows; scale it down"
                    )));
                }
            }
            self.chosen[k] = self.used - 1;
        }
        Ok(())
    }
}
