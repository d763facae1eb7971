//! Proof that forbidden pairs leave no feasible plan.
//!
//! A plan exists unless some set of targets asks for more than the sources allowed to reach it
//! hold (Hall's condition). Dual ascent drives the potentials of such a set upward without end, so
//! only the sets of highest potential are tried.

use super::{Combine, Problem};
use crate::input::Shape;
use crate::runtime::{Allocator, Buffer, Error, Result, Sum, Team};

/// Weights carry this much rounding, whatever the tolerance.
const ROUNDING: f64 = 1e-14;

#[derive(Default)]
pub struct HallCertificate {
    by_potential: Buffer<u32>,
    rank: Buffer<u32>,
    /// For each source, the best rank among its allowed targets.
    first_reached: Buffer<u32>,
    supply: Buffer<Sum>,
}

impl HallCertificate {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        allocator.reserve_each([&mut self.by_potential, &mut self.rank], shape.m)?;
        allocator.reserve(&mut self.first_reached, shape.n)?;
        allocator.reserve(&mut self.supply, shape.m + 1)
    }

    /// Fails if the target potential `g` shows that no plan has a marginal error within `tolerance`.
    /// A side's sums may reach its item of `caps` times its weights.
    pub fn check(
        &mut self,
        problem: &mut Problem<'_>,
        team: Team<'_>,
        g: &[f64],
        (tolerance, caps): (f64, [f64; 2]),
    ) -> Result<()> {
        if problem.shape.is_ring() || !problem.ranks()[0].any(problem.survey().has_forbidden) {
            return Ok(());
        }
        let (a, b, m) = (problem.a, problem.b, g.len() as u32);
        self.by_potential.iter_mut().zip(0..).for_each(|(slot, j)| *slot = j);
        let height = |j: u32| if b[j as usize] > 0.0 { g[j as usize] } else { f64::NEG_INFINITY };
        self.by_potential
            .sort_unstable_by(|&p, &q| height(q).total_cmp(&height(p)).then(p.cmp(&q)));
        self.by_potential.iter().zip(0..).for_each(|(&j, rank)| self.rank[j as usize] = rank);

        let (rank, states) = (&*self.rank, problem.bands.split(&mut self.first_reached));
        problem.each_row(team, states, Combine::Nothing, |row, first, _| {
            let allowed = (0..row.costs.len()).filter(|&k| row.costs[k].is_finite());
            first[row.in_band] = allowed.map(|k| rank[row.column(k)]).min().unwrap_or(m);
        })?;
        self.supply.fill(Sum::default());
        for (&first, &a) in self.first_reached.iter().zip(a) {
            self.supply[first as usize] = self.supply[first as usize].plus(a);
        }
        problem.ranks()[0].sum(bytemuck::cast_slice_mut(&mut self.supply));

        let (mut asked, mut offered) = (Sum::default(), Sum::default());
        for (rank, &j) in self.by_potential.iter().enumerate() {
            asked = asked.plus(b[j as usize]);
            offered = offered.plus(self.supply[rank].value());
            let (asked, offered) = (asked.value(), offered.value());
            let slack = 0.5 * tolerance.max(ROUNDING) * problem.mass;
            if caps != [1.0; 2] {
                let is_last = self.by_potential.get(rank + 1).is_none_or(|&j| b[j as usize] == 0.0);
                let others = if is_last { 0.0 } else { (problem.mass - asked).max(slack) };
                if caps[0] * offered + caps[1] * others < problem.mass - slack {
                    return Err(too_little_moves());
                }
            } else if asked - offered > slack {
                let first = self.by_potential[0];
                let targets = match rank {
                    0 => text!("target[{first}] needs"),
                    _ => text!("target[{first}] and {rank} more need"),
                };
                return Err(Error::Infeasible(text!(
                    "the problem is infeasible: {targets} a mass of {asked:?}, but the cost's \
                     forbidden pairs let only {offered:?} get there"
                )));
            }
        }
        Ok(())
    }
}

pub fn too_little_moves() -> Error {
    Error::Infeasible(text!(
        "the problem is infeasible: the cost's forbidden pairs let less mass move than must"
    ))
}
