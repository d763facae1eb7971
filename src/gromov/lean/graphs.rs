//! Gromov-Wasserstein between large sparse graphs, by plans that stay sparse.
//!
//! The first plan matches the nodes' descriptors, from coarse parts of both graphs to fine ones. Up to
//! terms in one index, the gradient is minus the weight of the edges that a pair would keep, which is
//! sparse. Each step solves on the best few pairs of each source. Descriptors choose among pairs that
//! keep as many edges, so that a few right pairs can spread. Where that ends, neighbours that move at
//! once undo each other's gains, so steps on independent sets of the sources follow.

use super::descriptors::{WIDTH, describe};
use super::found::Found;
use super::movers::Movers;
use crate::exact::{Emd, EmdSpace};
use crate::geometry::{Start, Structure};
use crate::gromov::Gromov;
use crate::gromov::problem::QuadraticProblem;
use crate::gromov::tuning::{CANDIDATES, GRAPH_GAIN, GRAPH_PATIENCE, HUB, LIKENESS};
use crate::input::{Inputs, Kind, Matrix, Measure, Shape, SparseRows};
use crate::numeric::view;
use crate::plan::{Entry, Stored};
use crate::runtime::{Allocator, Buffer, Error, Phase, Result, Status, Stream, Team, sum};
use crate::simd;
use crate::solver::{Call, Finished, Options, Solving, Summary, solve_part};

/// The sources that a thread takes at a time.
const RUN: usize = 256;

/// The kinds of step, in their order.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Spreading,
    Independent,
    Plain,
}

/// One row of the gradient's sparse part.
#[derive(Default)]
struct Kept {
    /// Zero between rows.
    weights: Buffer<f64>,
    is_listed: Buffer<bool>,
    listed: Buffer<(f64, u32)>,
}

#[derive(Default)]
pub struct Graphs {
    descriptors: [Buffer<f64>; 2],
    spare: Buffer<f64>,
    first: EmdSpace,
    exact: EmdSpace,
    /// The present plan.
    plan: SparseRows,
    /// The step's cost. A row has its entries in the plan, and then `CANDIDATES` slots.
    cost: SparseRows,
    /// For each source, its row's length, and what the present plan keeps of its edges.
    rows: Buffer<(usize, f64)>,
    kept: Vec<Kept>,
    movers: Movers,
    threads: usize,
}

fn step_shape([n, m]: [usize; 2]) -> Shape {
    Shape { nonzeros: Some((CANDIDATES + 1) * n + m), ..Shape::of_points(n, m, 0) }
}

/// Sorts a plan's entries into rows.
fn place(entries: &[Entry], SparseRows { pattern, values, .. }: &mut SparseRows) {
    pattern.starts.fill(0);
    entries.iter().for_each(|entry| pattern.starts[entry.source as usize] += 1);
    (1..pattern.starts.len()).for_each(|i| pattern.starts[i] += pattern.starts[i - 1]);
    for entry in entries {
        let at = &mut pattern.starts[entry.source as usize];
        *at -= 1;
        (pattern.columns[*at], values[*at]) = (entry.target, entry.mass);
    }
}

impl Kept {
    /// Sets entries of row `i` of (A T B' + A' T B) / 2, and returns their number. They are those of the
    /// plan, and all that are reached through a node that is no hub.
    fn find(&mut self, i: usize, [own, other]: &[Structure; 2], plan: &SparseRows) -> usize {
        let (mut len, ways) = (0, if own.is_symmetric && other.is_symmetric { 1 } else { 2 });
        let paths = || {
            own.sparse.iter().zip(other.sparse.iter().rev()).take(ways).flat_map(
                |(rows, columns)| {
                    rows.row(i).flat_map(move |(k, x)| {
                        plan.row(k).map(move |(l, mass)| (columns, l, x * mass / ways as f64))
                    })
                },
            )
        };
        let is_hub =
            |(columns, l, _): &(&SparseRows, usize, f64)| columns.pattern.range(*l).len() > HUB;
        let reached = paths()
            .filter(|path| !is_hub(path))
            .flat_map(|(columns, l, carried)| columns.row(l).map(move |(j, y)| (j, carried * y)));
        plan.row(i).map(|(j, _)| (j, 0.0)).chain(reached).for_each(|(j, weight)| {
            self.weights[j] += weight;
            self.listed[len].1 = j as u32;
            len += usize::from(!std::mem::replace(&mut self.is_listed[j], true));
        });
        for (columns, l, carried) in paths().filter(is_hub) {
            let (ends, values) =
                (columns.pattern.columns(l), &columns.values[columns.pattern.range(l)]);
            for (_, j) in &self.listed[..len] {
                self.weights[*j as usize] +=
                    ends.binary_search(j).map_or(0.0, |at| carried * values[at]);
            }
        }
        len
    }
}

impl Graphs {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        threads: usize,
    ) -> Result<()> {
        let ([n, m], step) = (shape.counts(), step_shape(shape.counts()));
        allocator.reserve(&mut self.descriptors[0], n * WIDTH)?;
        allocator.reserve(&mut self.descriptors[1], m * WIDTH)?;
        allocator.reserve(&mut self.spare, 2 * n.max(m))?;
        allocator.reserve(&mut self.rows, n)?;
        Emd::new().reserve(
            &mut self.first,
            allocator,
            Shape::of_points(n, m, WIDTH),
            &Options::new(),
            threads,
        )?;
        Emd::new().reserve(&mut self.exact, allocator, step, &Options::new(), threads)?;
        self.plan.reserve(allocator, n, n + m)?;
        self.cost.reserve(allocator, n, step.entries())?;
        self.movers.reserve(allocator, [n, m])?;
        self.threads = threads;
        allocator.reserve_many(&mut self.kept, threads, |allocator, _, kept| {
            allocator.reserve(&mut kept.weights, m)?;
            allocator.reserve(&mut kept.is_listed, m)?;
            allocator.reserve(&mut kept.listed, m + 1)
        })
    }

    /// If it is warm, `found` holds the last plan.
    pub fn solve(
        &mut self,
        (problem, found): (&QuadraticProblem, &mut Found),
        is_warm: bool,
        call: &Call<'_>,
    ) -> Result<Summary> {
        let (simd, team, weights) = (simd::active(), call.team, problem.marginals());
        let (measures, on) =
            (weights.map(|weights| Measure::new().weights(weights)), (team.nested(), self.threads));
        for (side, structure) in problem.structures.iter().enumerate() {
            describe(structure, &mut self.spare, &mut self.descriptors[side]);
            structure.both_sums(
                |x| x * x,
                weights[side],
                &mut [],
                &mut found.weight_derivatives[side],
            );
        }
        let own = 0.5
            * (0..2)
                .map(|side| simd.dot(&found.weight_derivatives[side], weights[side]))
                .sum::<f64>();
        if !own.is_finite() {
            return Err(Error::Range(text!(
                "the objective overflows; scale the weights or the structures down"
            )));
        }
        team.enter(Phase::Start);
        if !(is_warm && self.marginal_error(found.plan.entries(), weights) < 1e-12) {
            let [source, target] = [0, 1].map(|side| {
                measures[side].points(view(&self.descriptors[side], weights[side].len(), WIDTH))
            });
            solve_part(
                (&Emd::new(), &mut self.first),
                (Inputs { source, target, cost: None }, &Options::new(), Start::Cold),
                on,
            )?;
            found.plan.assign(self.first.entries());
        }
        team.enter(Phase::Descent);
        // What one edge that is kept adds to the gradient.
        let edges: usize =
            problem.structures.iter().map(|structure| structure.sparse[0].values.len()).sum();
        let edge = own / problem.balance.mass * (problem.n * problem.m) as f64
            / (edges.max(1) * problem.n.max(problem.m)) as f64;
        let (mut stage, mut best, mut idle, mut steps) = (Stage::Spreading, f64::INFINITY, 0, 0);
        place(found.plan.entries(), &mut self.plan);
        let mut has_stepped = false;
        let stop = loop {
            match stage {
                Stage::Independent => self.movers.draw(
                    &problem.structures[0],
                    &self.plan,
                    Stream::new(call.options.seed, steps as usize),
                ),
                _ => self.movers.take_all(),
            }
            let likeness = if stage == Stage::Spreading { LIKENESS * edge } else { 0.0 };
            let Some(kept) = team.salvage(self.write_cost(problem, likeness, team))? else {
                break team.poll();
            };
            let value = Some(own - 2.0 * kept).filter(|&value| value > 1e-14 * own).unwrap_or(0.0);
            let gain = best - value;
            idle = if gain > GRAPH_GAIN * (own - value).min(value) { 0 } else { idle + 1 };
            if gain > 0.0 {
                best = value;
                found.plan.clear();
                Stored::Rows(&self.plan).for_each(|i, j, mass| found.plan.push(i, j, mass));
            }
            if stage != Stage::Plain && (idle >= GRAPH_PATIENCE || value == 0.0) {
                stage = if stage == Stage::Spreading { Stage::Independent } else { Stage::Plain };
                (idle, has_stepped) = (0, false);
                place(found.plan.entries(), &mut self.plan);
                continue;
            } else if stage == Stage::Plain && has_stepped && gain <= call.options.tolerance * best
            {
                break None;
            } else if let Some(stop) =
                team.step(steps, call.options.iteration_limit::<Gromov>(), gain / value)
            {
                break Some(stop);
            }
            let cost = Some(Matrix(Kind::Sparse(self.cost.as_input_of(problem.m))));
            let inputs = Inputs { source: measures[0], target: measures[1], cost };
            let solved = solve_part(
                (&Emd::new(), &mut self.exact),
                (inputs, &Options::new(), Start::Cold),
                on,
            );
            if team.salvage(solved)?.is_none() || team.poll().is_some() {
                break team.poll();
            }
            place(self.exact.entries(), &mut self.plan);
            (steps, has_stepped) = (steps + 1, true);
        };
        team.enter(Phase::Results);
        let has_potentials = !stop.is_some_and(Status::is_interruption);
        if has_potentials {
            for (out, potentials) in
                found.weight_derivatives.iter_mut().zip(self.exact.potentials())
            {
                simd.add_scaled(4.0, potentials, out);
            }
        }
        let plan = std::mem::take(&mut found.plan);
        let matched = found.match_by(Some(Stored::Sparse(&plan)), team, |i, _| {
            self.cost.row(i).min_by(|p, q| p.1.total_cmp(&q.1)).map_or(0, |(j, _)| j)
        });
        found.plan = plan;
        let is_whole = team.salvage(matched)?.is_some() && has_potentials;
        let value = if best.is_finite() { best } else { f64::NAN };
        Ok(Summary {
            status: stop.unwrap_or(Status::Solved),
            finished: if is_whole { Finished::All } else { Finished::Plan },
            regularized_value: best.is_finite().then_some(best),
            marginal_error: Some(self.marginal_error(found.plan.entries(), weights)),
            iterations: steps,
            ..Found::summarise(problem, [0.0, value])
        })
    }

    fn marginal_error(&mut self, entries: &[Entry], [a, b]: [&[f64]; 2]) -> f64 {
        let lacks = &mut self.spare[..a.len() + b.len()];
        lacks.iter_mut().zip(a.iter().chain(b)).for_each(|(out, weight)| *out = *weight);
        for entry in entries {
            [entry.source as usize, a.len() + entry.target as usize]
                .into_iter()
                .for_each(|k| lacks[k] -= entry.mass);
        }
        simd::active().magnitude(lacks) / simd::active().total(a)
    }

    /// Writes the cost of a step, and returns <A T B', T> of the present plan.
    fn write_cost(
        &mut self,
        problem: &QuadraticProblem,
        likeness: f64,
        team: Team<'_>,
    ) -> Result<f64> {
        let Self {
            plan,
            cost: SparseRows { pattern, values, .. },
            rows,
            kept,
            descriptors,
            movers,
            ..
        } = self;
        let (plan, start) = (&*plan, |i: usize| {
            plan.pattern.start(i.min(problem.n)) + CANDIDATES * i.min(problem.n)
        });
        let (mut columns, mut costs, [x, y]) = (
            &mut *pattern.columns,
            &mut **values,
            descriptors.each_ref().map(|side| side.as_chunks::<WIDTH>().0),
        );
        let runs = (0..).step_by(RUN).zip(rows.chunks_mut(RUN)).map(|(first, rows)| {
            let len = start(first + RUN) - start(first);
            (
                first,
                rows,
                columns.split_off_mut(..len).expect("a slot for each"),
                costs.split_off_mut(..len).expect("a slot for each"),
            )
        });

        team.pass(
            kept[..self.threads].iter_mut(),
            runs,
            |_, kept, (first, rows, columns, costs)| {
                for (i, (len, paid)) in (first..).zip(rows) {
                    let count = kept.find(i, &problem.structures, plan);
                    let Kept { weights, is_listed, listed } = kept;
                    let cost = |j: usize| {
                        likeness
                            * x[i]
                                .iter()
                                .zip(&y[j])
                                .map(|(x, y)| (x - y).powi(2))
                                .sum::<f64>()
                                .ln_1p()
                            - weights[j]
                    };
                    *paid = plan.row(i).map(|(j, mass)| mass * weights[j]).sum();
                    plan.row(i).for_each(|(j, _)| is_listed[j] = false);
                    let listed = &mut listed[..count];
                    listed.iter_mut().for_each(|(out, j)| {
                        *out = if is_listed[*j as usize]
                            && movers.sources[i]
                            && movers.targets[*j as usize]
                        {
                            cost(*j as usize)
                        } else {
                            f64::INFINITY
                        }
                    });
                    if count > CANDIDATES {
                        listed.select_nth_unstable_by(CANDIDATES, |p, q| p.0.total_cmp(&q.0));
                    }
                    let best = listed
                        .iter()
                        .take(CANDIDATES)
                        .filter(|(cost, _)| cost.is_finite())
                        .copied();
                    let slots = columns.iter_mut().zip(&mut *costs).skip(start(i) - start(first));
                    *len = slots
                        .zip(plan.row(i).map(|(j, _)| (cost(j), j as u32)).chain(best))
                        .map(|(slot, pair)| (*slot.1, *slot.0) = pair)
                        .count();
                    listed.iter().for_each(|&(_, j)| {
                        (weights[j as usize], is_listed[j as usize]) = (0.0, false)
                    });
                }
                Ok(())
            },
        )?;
        for (i, &(len, _)) in rows.iter().enumerate() {
            let at = pattern.starts[i];
            pattern.columns.copy_within(start(i)..start(i) + len, at);
            values.copy_within(start(i)..start(i) + len, at);
            pattern.starts[i + 1] = at + len;
        }
        Ok(sum(rows.iter().map(|row| row.1)))
    }
}
