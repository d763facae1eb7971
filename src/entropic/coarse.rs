//! A start from coarser copies of both clouds (Schmitzer; Feydy).
//!
//! Epsilon falls as the cells shrink, so that a row has about as many entries at every level. Each
//! level gets its target potential as the soft c-transform of the coarser level's source potential.

use super::begin::{Begin, Nested, Solved};
use super::options::Sinkhorn;
use super::tuning::{BLUR, COARSEST, LEVEL_ERROR, LEVEL_STEPS, UNRESOLVED};
use crate::geometry::{
    BRANCHING, Cells, Clouds, Hierarchy, MAX_LEVELS, Metric, Problem, Start, margin_for, offsets,
};
use crate::input::{Inputs, Measure, RankSizes, Shape};
use crate::numeric::view;
use crate::runtime::{Allocator, Buffer, Result, Team};
use crate::solver::{Call, Options};

#[derive(Default)]
pub struct Coarse<W> {
    /// On ranks, the points of all.
    gathered: Clouds,
    hierarchies: [Hierarchy; 2],
    /// These are first those of all points, and then those of a level.
    weights: [Buffer<f64>; 2],
    points: [Buffer<f64>; 2],
    f: Buffer<f64>,
    offsets: Buffer<f64>,
    /// The one in which the levels take turns.
    inner: Vec<W>,
    solved: Solved,
    threads: usize,
}

fn level_options(options: &Options) -> Options {
    Options::on(options.ground()).memory_limit(0.0)
}

impl<W: Nested> Coarse<W> {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        (method, shape): (&Sinkhorn, Shape),
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        let (whole, ground) = (shape.whole(), options.ground());
        if shape.distributed.is_some() {
            self.gathered.reserve(allocator, whole, ground)?;
        }
        let (d, most) =
            (ground.packed_dimension(shape.d), whole.n.max(whole.m).div_ceil(BRANCHING));
        let [n, m] = whole.counts().map(|len| len.min(most));
        for (side, len) in whole.counts().into_iter().enumerate() {
            self.hierarchies[side].reserve(allocator, len, d)?;
            allocator.reserve(&mut self.weights[side], len)?;
            allocator.reserve(&mut self.points[side], [n, m][side] * d)?;
        }
        allocator.reserve_each([&mut self.f, &mut self.offsets], n)?;
        self.solved.boxes.reserve(allocator, (n, d), threads)?;
        let distributed = shape.distributed.map(|RankSizes { ranks, .. }| RankSizes {
            ranks,
            whole: [n, m],
            largest: [n.div_ceil(ranks), m],
            is_ring: false,
        });
        let level = Shape {
            distributed,
            ..Shape::of_points(distributed.map_or(n, |sizes| sizes.largest[0]), m, d)
        };
        self.threads = threads;
        allocator.reserve_many(&mut self.inner, 1, |allocator, _, inner| {
            inner.reserve_nested(allocator, (method, level, true), &level_options(options), threads)
        })
    }

    /// Orders both clouds, and returns their copies from the finest on, and the number of those.
    fn build(
        &mut self,
        problem: &Problem<'_>,
        team: Team<'_>,
    ) -> Result<([[Cells; 2]; MAX_LEVELS], usize)> {
        let mut clouds = problem.clouds().expect("a problem on points");
        if problem.ranks()[0].exist() {
            self.gathered.gather(clouds, problem.parts);
            clouds = &self.gathered;
        }
        for (side, own) in [problem.a, problem.b].into_iter().enumerate() {
            problem.parts[side].gather(own, &mut self.weights[side]);
        }
        problem.ranks()[0].agreed()?;
        let (mut levels, mut top, weights) =
            ([[Cells::default(); 2]; MAX_LEVELS], 0, &self.weights);
        levels[0] = team.both(self.hierarchies.each_mut(), |team, side, own| {
            own.build((clouds, side), &weights[side], team)
        })?;
        loop {
            let (fine, len) = (levels[top], levels[top][0].len.max(levels[top][1].len));
            if len <= COARSEST {
                return Ok((levels, top + 1));
            }
            top += 1;
            levels[top] = team.both(self.hierarchies.each_mut(), |_, side, own| {
                Ok(own.coarsen(fine[side], len.div_ceil(BRANCHING)))
            })?;
        }
    }

    /// Solves the levels down to the last one that `epsilon` can tell from the points. Returns how
    /// the points are to begin.
    pub fn solve(
        &mut self,
        (method, epsilon): (&Sinkhorn, f64),
        (problem, is_symmetric): (&Problem<'_>, bool),
        call: &Call<'_>,
    ) -> Result<Begin<'_>> {
        let (team, ground) = (call.team, call.options.ground());
        let (levels, count) = self.build(problem, team)?;
        let floors = [0, 1].map(|side| {
            self.hierarchies[side].spacing(levels[..count].iter().map(|level| level[side]))
        });
        let blur = |level: usize| {
            let [source, target] =
                [0, 1].map(|side| levels[level][side].variance.max(floors[side]));
            ground.of_square(
                BLUR * (source * target).sqrt().min(if ground.metric == Metric::Euclidean {
                    f64::MAX
                } else {
                    1.0
                }),
            )
        };
        let options =
            &level_options(call.options).max_iterations(LEVEL_STEPS).tolerance(LEVEL_ERROR);
        for level in (1..count).rev() {
            let is_first = level + 1 == count;
            if !is_first && (blur(level + 1) < UNRESOLVED * epsilon || team.poll().is_some()) {
                break;
            }
            team.tell_level(level as u32);
            let own = Sinkhorn {
                marginals: method.marginals,
                ..Sinkhorn::new().epsilon(blur(level).max(epsilon))
            };
            let call = &Call { options, team: team.nested(), start: Start::Cold, ..*call };
            if !self.solve_level((&own, levels[level]), (problem, is_symmetric, is_first), call)? {
                return Ok(Begin::Exact);
            }
        }
        Ok(if count > 1 { Begin::Refine(&self.solved) } else { Begin::AsCalled })
    }

    /// Tells whether it could.
    fn solve_level(
        &mut self,
        (method, cells): (&Sinkhorn, [Cells; 2]),
        (problem, is_symmetric, is_first): (&Problem<'_>, bool, bool),
        call: &Call<'_>,
    ) -> Result<bool> {
        let Self { hierarchies, weights, points, inner, solved, .. } = self;
        let (d, inner, ranks) =
            (problem.clouds().map_or(0, |clouds| clouds.d), &mut inner[0], problem.ranks()[0]);
        let ground = call.options.ground();
        let totals = if method.marginals.are_fixed() { [1.0; 2] } else { problem.totals };
        for side in 0..2 {
            for (k, (point, weight)) in points[side]
                .chunks_mut(d)
                .zip(&mut *weights[side])
                .take(cells[side].len)
                .enumerate()
            {
                point.copy_from_slice(hierarchies[side].centre(cells[side], k));
                if ground.metric != Metric::Euclidean {
                    let length = point.iter().fold(0.0, |length: f64, x| length.hypot(*x));
                    point.iter_mut().for_each(|x| *x /= length);
                }
                *weight = totals[side] * hierarchies[side].share(cells[side], k);
            }
        }
        let [n, m] = cells.map(|cells| cells.len);
        let [source, target] = [0, 1].map(|side| {
            Measure::new()
                .points(view(&points[side], cells[side].len, d))
                .weights(&weights[side][..cells[side].len])
        });
        let inputs = Inputs {
            source: if ranks.exist() { source.own_slice(ranks) } else { source },
            target,
            cost: None,
        };
        let call = &Call { inputs, shape: inputs.shape()?, ..*call };
        inner.reserve_nested(
            &mut Allocator::allocating(),
            (method, call.shape, true),
            call.options,
            self.threads,
        )?;
        let begin = if is_first { Begin::AsCalled } else { Begin::Refine(solved) };
        let Some((found, [f, g])) = inner.solve_nested(method, call, (begin, is_symmetric))? else {
            return Ok(false);
        };
        call.team.proceed()?;
        if found.status == crate::runtime::Status::IterationLimit
            && !method.marginals.are_penalised()
        {
            return Ok(false);
        }

        let (epsilon, f_all) = (found.epsilon.unwrap_or(1.0), &mut self.f[..n]);
        inputs.source.part.gather(f, f_all);
        ranks.agreed()?;
        offsets(f_all, &weights[0][..n], 1.0, epsilon, &mut self.offsets[..n]);

        solved.boxes.arrange(0..n, (d, |k, axis| points[0][k * d + axis]), ground, call.team)?;
        solved.boxes.fit(&self.offsets, call.team)?;
        (solved.epsilon, solved.margin) = (epsilon, margin_for(1, 1e-5));
        solved.damping = 1.0 / (1.0 + epsilon / method.marginals.target_penalty);
        solved.ceiling =
            method.marginals.mass.map_or(f64::INFINITY, |_| crate::simd::active().span(&g[..m]).1);
        Ok(true)
    }
}
