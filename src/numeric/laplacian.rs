//! An approximate inverse of the dual's Hessian, for small epsilon.
//!
//! Groups of points that exchange almost no mass make Sinkhorn, and any first-order acceleration
//! of it, crawl. The Hessian is the Laplacian of the plan's graph, so it is factored from the few
//! largest entries of each row by elimination with sampled fill (after Kyng and Sachdeva). Dropped
//! entries stay on the diagonal, where they give back Sinkhorn's own step.

use crate::runtime::{Allocator, Buffer, Ranks, Result, Team};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// The factor's capacity, in entries for each one kept. Past it, the rest is diagonal.
const FILL: usize = 3;
/// Each column is damped by its own error, so that no solve gives a step longer than this.
const LONGEST_STEP: f64 = 300.0;
/// A column of which a sample has less than this share keeps the rest on its diagonal.
const SAMPLED_SHARE: f64 = 0.2;
/// A starved column gets this share of its weight there too, since its sum grows faster than a line.
const HUNGER: f64 = 0.3;
const END: usize = usize::MAX;
/// A round takes about one in this many of the columns that are left, and the last takes the rest.
const ROUND: f64 = 8.0;
const ROUNDS: usize = 128;

/// Some entries of a plan.
pub struct Entries<R> {
    /// For each row, its sum, and the columns and masses of its entries.
    pub rows: R,
    /// Whether they stand for all entries. Otherwise, what they lack of a column's sum stays on the diagonal.
    pub is_sample: bool,
}

#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Link {
    node: u32,
    weight: f64,
}

/// The graph among columns that are not yet eliminated, numbered in the order of elimination.
/// An edge is listed at its lower end.
#[derive(Default)]
struct Graph {
    head: Buffer<usize>,
    edges: Buffer<(Link, usize)>,
    free: usize,
    /// The part of each diagonal entry that no edge accounts for.
    ground: Buffer<f64>,
    prefix: Buffer<f64>,
}

#[derive(Default)]
pub struct LaplacianSolver {
    graph: Graph,
    star: Buffer<Link>,
    position: Buffer<usize>,
    order: Buffer<u32>,
    multipliers: Buffer<Link>,
    ends: Buffer<usize>,
    work: Buffer<f64>,
    random: Option<Xoshiro256PlusPlus>,
}

impl LaplacianSolver {
    /// For `m` columns, and this many entries in all the rows.
    pub fn reserve(&mut self, allocator: &mut Allocator, m: usize, slots: usize) -> Result<()> {
        allocator.reserve(&mut self.graph.edges, slots)?;
        allocator.reserve(&mut self.multipliers, FILL * slots)?;
        allocator.reserve_each([&mut self.graph.head, &mut self.position, &mut self.ends], m)?;
        allocator
            .reserve_each([&mut self.graph.ground, &mut self.graph.prefix, &mut self.work], m)?;
        allocator.reserve(&mut self.star, m)?;
        allocator.reserve(&mut self.order, m)
    }

    /// Draws the order of elimination, before a factor. If the columns are listed with neighbours
    /// together, it goes through that list in rounds, and keeps to the cache.
    pub fn order(&mut self, listed: Option<impl Iterator<Item = usize> + Clone>) {
        let (order, mut random) = (&mut *self.order, Xoshiro256PlusPlus::seed_from_u64(0));
        match listed {
            None => {
                for j in 0..order.len() {
                    order[j] = j as u32;
                    order.swap(j, random.random_range(0..=j as u64) as usize);
                }
            }
            Some(listed) => {
                let mut starts = [0; ROUNDS + 1];
                for round in order.iter_mut() {
                    *round = ((-ROUND * random.random::<f64>().ln()) as u32).min(ROUNDS as u32 - 1);
                    starts[*round as usize + 1] += 1;
                }
                (0..ROUNDS).for_each(|round| starts[round + 1] += starts[round]);
                for j in listed {
                    let next = &mut starts[order[j] as usize];
                    (order[j], *next) = (*next, *next + 1);
                }
            }
        }
        self.random = Some(random);
    }

    /// Factors the Hessian of a plan with these entries and column sums. `damping` times the column
    /// sums is added to its diagonal.
    pub fn factor<I: Iterator<Item = (usize, f64)>>(
        &mut self,
        team: Team<'_>,
        Entries { rows, is_sample }: Entries<impl Iterator<Item = (f64, I)> + Clone>,
        DualPoint { columns, wanted, curvature, .. }: DualPoint<'_>,
        damping: f64,
    ) -> Result<()> {
        let Self { graph, star, position, order, multipliers, ends, random, .. } = self;
        let mut random = random.take().expect("an order has been drawn");
        graph.clear();
        let (share, hunger) = if is_sample { (SAMPLED_SHARE, HUNGER) } else { (1.0, 0.0) };
        for (j, mass) in rows.clone().flat_map(|(_, entries)| entries) {
            graph.ground[order[j] as usize] -= mass;
        }
        for ((&node, c), &b) in order.iter().zip(columns).zip(wanted) {
            let ground = &mut graph.ground[node as usize];
            *ground = if b > 0.0 {
                (*ground + share * c).max(0.0)
                    + damping * c.max(b)
                    + (b - c).abs() / LONGEST_STEP
                    + hunger * b * (1.0 - c / b).max(0.0).powi(3)
            } else {
                1.0
            };
        }
        for ((&node, b), curvature) in order.iter().zip(wanted).zip(curvature) {
            graph.ground[node as usize] += curvature * b;
        }
        for (i, (total, entries)) in rows.enumerate() {
            if i % 4096 == 4095 {
                team.proceed()?;
            }
            let links = star.iter_mut().zip(entries);
            let len =
                links.map(|(link, (j, weight))| *link = Link { node: order[j], weight }).count();
            let dropped =
                (total - star[..len].iter().map(|link| link.weight).sum::<f64>()).max(0.0);
            graph.eliminate(&mut star[..len], dropped, &mut random);
        }
        position.fill(END);
        let mut used = 0;
        for (node, end) in ends.iter_mut().enumerate() {
            if node % 4096 == 0 {
                team.proceed()?;
            }
            let count = graph.take_star(node, star, position);
            let (star, ground) = (&mut star[..count], graph.ground[node]);
            let pivot = ground + star.iter().map(|link| link.weight).sum::<f64>();
            if let Some(slots) = multipliers.get_mut(used..used + count) {
                for (slot, link) in slots.iter_mut().zip(&*star) {
                    *slot = Link { weight: link.weight / pivot, ..*link };
                }
                used += count;
                graph.eliminate(star, ground, &mut random);
            } else {
                star.iter().for_each(|link| graph.ground[link.node as usize] += link.weight);
            }
            (graph.ground[node], *end) = (pivot, used);
        }
        Ok(())
    }

    /// Multiplies `x` by the inverse of the factored matrix.
    pub fn solve(&mut self, x: &mut [f64]) {
        let Self { order, multipliers, ends, work, graph, .. } = self;
        let links = |node: usize| {
            &multipliers[node.checked_sub(1).map_or(0, |last| ends[last])..ends[node]]
        };
        order.iter().zip(&*x).for_each(|(&node, &x)| work[node as usize] = x);
        for node in 0..x.len() {
            let own = work[node];
            links(node).iter().for_each(|link| work[link.node as usize] += link.weight * own);
        }
        for node in (0..x.len()).rev() {
            let later: f64 =
                links(node).iter().map(|link| link.weight * work[link.node as usize]).sum();
            work[node] = work[node] / graph.ground[node] + later;
        }
        order.iter().zip(x).for_each(|(&node, x)| *x = work[node as usize]);
    }
}

impl Graph {
    fn clear(&mut self) {
        self.head.fill(END);
        self.ground.fill(0.0);
        self.edges.iter_mut().zip(1..).for_each(|(edge, next)| edge.1 = next);
        self.free = 0;
    }

    /// Removes the edges of `node`, merges parallel ones into `star`, and returns their number.
    fn take_star(&mut self, node: usize, star: &mut [Link], position: &mut [usize]) -> usize {
        let (mut at, mut count) = (self.head[node], 0);
        while at != END {
            let (link, next) = self.edges[at];
            self.edges[at].1 = std::mem::replace(&mut self.free, at);
            at = next;
            let position = &mut position[link.node as usize];
            if *position == END {
                (*position, star[count]) = (count, link);
                count += 1;
            } else {
                star[*position].weight += link.weight;
            }
        }
        star[..count].iter().for_each(|link| position[link.node as usize] = END);
        count
    }

    /// Eliminates the centre of `star`. Exactly, that would join all its neighbours; a random tree
    /// with the same expectation is added instead, so the number of edges never grows.
    fn eliminate(&mut self, star: &mut [Link], ground: f64, random: &mut Xoshiro256PlusPlus) {
        star.sort_unstable_by(|p, q| p.weight.total_cmp(&q.weight).then(p.node.cmp(&q.node)));
        let mut total = 0.0;
        for (prefix, link) in self.prefix.iter_mut().zip(&*star) {
            total += link.weight;
            *prefix = total;
        }
        for (k, link) in star.iter().enumerate() {
            let share = link.weight / (total + ground);
            self.ground[link.node as usize] += share * ground;
            let heavier = total - self.prefix[k];
            if k + 1 < star.len() && share * heavier > 0.0 {
                let draw = self.prefix[k] + random.random::<f64>() * heavier;
                let skipped = self.prefix[k + 1..star.len() - 1].partition_point(|&sum| sum < draw);
                let other = star[k + 1 + skipped].node;
                let (lower, node) = (link.node.min(other) as usize, link.node.max(other));
                let edge = (Link { node, weight: share * heavier }, self.head[lower]);
                self.head[lower] = self.free;
                self.free = std::mem::replace(&mut self.edges[self.free], edge).1;
            }
        }
    }
}

/// The dual at a point: its value, and the column sums beside those wanted.
#[derive(Clone, Copy)]
pub struct DualPoint<'a> {
    pub dual: f64,
    pub columns: &'a [f64],
    /// Zero for columns that are held still.
    pub wanted: &'a [f64],
    /// How fast the logarithm of each wanted sum falls as x rises. Empty if they are fixed.
    pub curvature: &'a [f64],
    /// Those that the columns are distributed over.
    pub ranks: Ranks<'a>,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::Stream;

    const M: usize = 40;
    const DAMPING: f64 = 1e-3;

    /// For a plan whose row i has the columns i + `steps`: x, and the solver's answer to Hessian x.
    fn round_trip(steps: &[usize], rows: usize) -> [Vec<f64>; 2] {
        let (mut stream, k) = (Stream::new(0, 0), steps.len());
        let columns: Vec<u32> =
            (0..rows).flat_map(|i| steps.iter().map(move |step| ((i + step) % M) as u32)).collect();
        let masses: Vec<f64> = columns.iter().map(|_| 0.1 + stream.unit()).collect();
        let totals: Vec<f64> = masses.chunks(k).map(|row| row.iter().sum()).collect();
        let (x, mut sums): (Vec<f64>, _) =
            ((0..M).map(|j| (j as f64 / 7.0).sin() + 0.1 * stream.unit()).collect(), [0.0; M]);
        columns.iter().zip(&masses).for_each(|(&j, mass)| sums[j as usize] += mass);
        let row = |i: usize| (&columns[k * i..][..k], &masses[k * i..][..k]);
        let mut image: Vec<f64> = (0..M).map(|j| (1.0 + DAMPING) * sums[j] * x[j]).collect();
        for (i, total) in totals.iter().enumerate() {
            let entries = row(i).0.iter().zip(row(i).1);
            let mean = entries.clone().map(|(&j, mass)| mass * x[j as usize]).sum::<f64>() / total;
            entries.for_each(|(&j, mass)| image[j as usize] -= mass * mean);
        }
        let mut solver = LaplacianSolver::default();
        solver.reserve(&mut Allocator::allocating(), M, 2 * masses.len()).unwrap();
        let at = DualPoint {
            dual: 0.0,
            columns: &sums,
            wanted: &sums,
            curvature: &[],
            ranks: Default::default(),
        };
        solver.order(None::<std::ops::Range<usize>>);
        let rows = totals.iter().enumerate().map(|(i, &total)| {
            (total, row(i).0.iter().map(|&j| j as usize).zip(row(i).1.iter().copied()))
        });
        Team::unwatched(None, |team| {
            solver.factor(team, Entries { rows, is_sample: false }, at, DAMPING)
        })
        .unwrap();
        solver.solve(&mut image);
        [x, image]
    }

    fn relative_error([x, found]: [Vec<f64>; 2]) -> f64 {
        let squares: f64 = x.iter().zip(&found).map(|(x, y)| (x - y).powi(2)).sum();
        (squares / x.iter().map(|x| x * x).sum::<f64>()).sqrt()
    }

    #[test]
    fn a_path_needs_no_sampled_fill_and_is_solved_exactly() {
        assert!(relative_error(round_trip(&[0, 1], M - 1)) < 1e-10);
    }

    #[test]
    fn sampled_fill_leaves_a_good_approximation() {
        let error = relative_error(round_trip(&[0, 1, 2, 3], M));
        assert!(1e-6 < error && error < 0.5, "{error}");
    }
}
