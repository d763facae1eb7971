//! The plan that couples two orders by their quantiles. It is walked, never stored.

use crate::numeric::{Word, index_of};
use crate::runtime::{Sum, Team};
use std::hint::select_unpredictable;
use std::iter::repeat;

/// Running totals of the two sides that are this close, as a share of the mass, differ by the
/// rounding of the weights alone. They are taken as equal, so that no sliver joins distant points.
const ROUND_OFF: f64 = 8.0 * f64::EPSILON;

/// One measure's points in some order. Positions in it are called ranks.
#[derive(Clone, Copy)]
pub struct Order<'a> {
    pub words: &'a [Word],
    /// By rank, and to be multiplied by `factor`. Empty when each weight is `factor`.
    pub weights: &'a [f64],
    pub factor: f64,
}

impl Order<'_> {
    #[inline]
    pub fn index(&self, rank: usize) -> usize {
        index_of(self.words[rank])
    }

    #[inline]
    fn weight(&self, rank: usize) -> f64 {
        self.weights.get(rank).map_or(self.factor, |weight| weight * self.factor)
    }

    fn last_with_weight(&self) -> usize {
        (0..self.words.len()).rfind(|&rank| self.weight(rank) > 0.0).unwrap_or(0)
    }
}

#[derive(Clone, Copy)]
pub struct Monotone<'a> {
    pub sides: [Order<'a>; 2],
    pub mass: f64,
}

/// Without a branch, which the processor would guess wrong half the time.
#[inline(always)]
fn choose(condition: bool, then: f64, otherwise: f64) -> f64 {
    let mask = std::hint::black_box(u64::from(condition).wrapping_neg());
    f64::from_bits(then.to_bits() & mask | otherwise.to_bits() & !mask)
}

impl Monotone<'_> {
    /// The mass of each entry, if the plan pairs equal ranks.
    pub fn matched_mass(&self) -> Option<f64> {
        let [a, b] = self.sides;
        let is_matching =
            a.weights.is_empty() && b.weights.is_empty() && a.words.len() == b.words.len();
        is_matching.then_some(a.factor)
    }

    /// Calls `visit(source rank, target rank, mass)` along a path on which one rank or both go up
    /// by one at each step. Some masses are 0. Returns the L1 error of the marginals.
    #[inline]
    pub fn walk(&self, mut visit: impl FnMut(usize, usize, f64)) -> f64 {
        let [a, b] = self.sides;
        if let Some(mass) = self.matched_mass() {
            (0..a.words.len()).for_each(|rank| visit(rank, rank, mass));
            return 0.0;
        }
        let (last_i, last_j, round_off) =
            (a.last_with_weight(), b.last_with_weight(), ROUND_OFF * self.mass);
        let (mut i, mut j, mut supply, mut demand) = (0, 0, a.weight(0), b.weight(0));
        let (mut drift, mut error) = (0.0, 0.0);
        while i < last_i && j < last_j {
            let (lead, moved) = (supply - demand, crate::simd::lesser(supply, demand));
            let (next_supply, next_demand) = (a.weight(i + 1), b.weight(j + 1));
            visit(i, j, moved);
            if lead.abs() <= round_off
                && lead.abs() <= moved / 16.0
                && f64::abs(drift + lead) <= round_off
            {
                (drift, error) = (drift + lead, error + lead.abs());
                (i, j, supply, demand) = (i + 1, j + 1, next_supply, next_demand);
            } else {
                let is_spent = lead < 0.0;
                supply = choose(is_spent, next_supply, lead);
                demand = choose(is_spent, -lead, next_demand);
                (i, j) = (i + usize::from(is_spent), j + usize::from(!is_spent));
            }
        }
        // The last point with weight serves all that remain, so that the lightest are not lost.
        while i < last_i || j < last_j {
            let moved = if i < last_i { supply.min(b.weight(j)) } else { demand.min(a.weight(i)) };
            visit(i, j, moved);
            (supply, demand) = (supply - moved, demand - moved);
            if i < last_i {
                (error, i, supply) = (error + supply, i + 1, a.weight(i + 1));
            } else {
                (error, j, demand) = (error + demand, j + 1, b.weight(j + 1));
            }
        }
        let moved = supply.max(demand).min(a.weight(i)).min(b.weight(j));
        visit(i, j, moved);
        (i + 1..a.words.len()).for_each(|i| visit(i, j, 0.0));
        (j + 1..b.words.len()).for_each(|j| visit(a.words.len() - 1, j, 0.0));
        error + (supply - moved).abs() + (demand - moved).abs()
    }

    /// Writes, by rank, centred potentials that are tight along the path. They are the derivative
    /// of the plan's cost by the weights, and are feasible if the cost is convex in a 1-D gap.
    pub fn potentials(
        &self,
        cost: impl Fn(usize, usize) -> f64,
        [f, g]: [&mut [f64]; 2],
        team: Team<'_>,
    ) {
        let (mut last, mut last_cost) = ((0, 0), cost(0, 0));
        let (mut middle, mut moved) = ((0, 0), 0.0);
        (f[0], g[0]) = (0.0, 0.0);
        self.walk(
            #[inline(always)]
            |i, j, mass| {
                let (own, source_moved) = (cost(i, j), i != last.0);
                let rise = own - last_cost;
                if source_moved & (j != last.1) {
                    // A kink: the mean of the two ways round it.
                    f[i] = 0.5 * (rise + (cost(i, last.1) - cost(last.0, j)));
                    g[j] = rise - f[i];
                } else {
                    *select_unpredictable(source_moved, &mut f[i], &mut g[j]) = rise;
                }
                middle = if moved < 0.5 * self.mass { (i, j) } else { middle };
                (last, last_cost, moved) = ((i, j), own, moved + mass);
            },
        );
        // Summed from the middle outwards, so that a far outlier's cost swamps no other potential.
        let half = 0.5 * cost(middle.0, middle.1);
        let (mut source, mut target) = (0.0, 0.0);
        let sides = [(&mut *f, middle.0, &mut source), (&mut *g, middle.1, &mut target)];
        team.share(
            repeat(()),
            sides.into_iter().zip(self.sides),
            |_, (), ((steps, middle, mean), order)| {
                *mean = integrate(steps, middle, half, order) / self.mass;
            },
        );
        let shift = 0.5 * (source - target);
        team.share(repeat(()), [(f, -shift), (g, shift)].into_iter(), |_, (), (side, shift)| {
            side.iter_mut().for_each(|x| *x += shift)
        });
    }
}

/// Turns the steps up to each rank into values, `start` at `middle`. Returns their weighted sum.
fn integrate(steps: &mut [f64], middle: usize, start: f64, order: Order<'_>) -> f64 {
    let (mut level, mut total) = (Sum::default().plus(start), 0.0);
    for rank in (0..=middle).rev() {
        let step = std::mem::replace(&mut steps[rank], level.value());
        (level, total) = (level.plus(-step), total + order.weight(rank) * steps[rank]);
    }
    level = Sum::default().plus(start);
    for (rank, step) in steps.iter_mut().enumerate().skip(middle + 1) {
        level = level.plus(*step);
        *step = level.value();
        total += order.weight(rank) * *step;
    }
    total
}
