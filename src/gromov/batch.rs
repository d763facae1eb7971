//! The semi-relaxed values of all pairs of small graphs, many in each launch of a device.

use super::{Gromov, GromovAlgorithm, GromovStart, Loss};
use crate::device::{Argument, Array, Context, Program};
use crate::geometry::{Ground, Structure};
use crate::input::{Form, Measure, read_weights};
use crate::runtime::{Allocator, Result, Team, grow};
use crate::solver::{Options, Pairs};

/// One thread of a group takes each node.
const MOST_NODES: usize = 64;
/// The descents of a pair, before any restarts.
const ROUNDS: usize = 48;
/// The groups that each multiprocessor gets.
const GROUPS: usize = 16;
/// Past this range, the squares of entries or of masses could leave that of a double.
const RANGE: std::ops::Range<f64> = 1e-50..1e50;

impl Gromov {
    fn has_batch_form(&self, options: &Options) -> bool {
        let is_plain = self.algorithm == GromovAlgorithm::ConditionalGradient
            && self.loss == Loss::Square
            && self.sparsity == 0.0;
        let is_free = self.start == GromovStart::Auto && self.initial_plan.is_none();
        self.is_semi_relaxed()
            && is_plain
            && is_free
            && (!self.is_fused || options.feature_ground() == Ground::SQUARED)
    }

    /// Appends a graph's structure, weights and features, and returns its nodes and its feature
    /// columns. One that is unfit is left to the solve of each pair, which names any fault.
    fn pack(
        &self,
        measure: &Measure<'_>,
        (structure, packed): (&mut Structure, &mut Vec<f64>),
        options: &Options,
        team: Team<'_>,
    ) -> Option<[usize; 2]> {
        let (len, form) = Form::of(measure, "").ok().filter(|&(len, _)| len <= MOST_NODES)?;
        structure.reserve(&mut Allocator::allocating(), len, form, self.ground(options)).ok()?;
        structure.load(measure, "", team).ok()?;
        let features = if self.is_fused {
            Some(measure.features.filter(|own| own.size().1 > 0)?)
        } else {
            None
        };
        let (d, start) = (features.map_or(0, |features| features.size().1), packed.len());
        grow(packed, len * (len + 1 + d)).ok()?;
        (0..len).for_each(|i| {
            packed.extend_from_slice(structure.row(i, false, &mut [0.0; MOST_NODES]))
        });
        packed.resize(start + len * (len + 1 + d), 0.0);
        let (weights, rest) = packed[start + len * len..].split_at_mut(len);
        let total = read_weights(measure, "", weights).ok()?;
        weights
            .iter_mut()
            .for_each(|weight| *weight /= if options.normalize { total } else { 1.0 });
        features.map_or(Ok(()), |features| features.read_finite("", 0..len, rest)).ok()?;
        let is_in_range = RANGE.contains(&total)
            && (structure.largest == 0.0 || RANGE.contains(&structure.largest));
        (structure.is_symmetric && is_in_range && rest.iter().all(|x| x.abs() < RANGE.end))
            .then_some([len, d])
    }

    /// As `Solving::solve_together`.
    pub(super) fn solve_batch(
        &self,
        pairs: &Pairs<'_, '_>,
        team: Team<'_>,
        values: &mut [f64],
    ) -> Result<()> {
        let Pairs { left, right, options, .. } = pairs;
        let Some(place) =
            options.place().filter(|_| self.has_batch_form(options) && !values.is_empty())
        else {
            return Ok(());
        };
        let context = Context::open(place)?;
        if !context.abilities.has_double {
            return Ok(());
        }
        let (mut packed, mut structure, mut most) = (Vec::new(), Structure::default(), 1);
        grow(&mut packed, 3 * (left.len + right.len))?;
        packed.resize(3 * (left.len + right.len), 0.0);
        for (k, measure) in
            (0..left.len).map(left.get).chain((0..right.len).map(right.get)).enumerate()
        {
            team.proceed()?;
            let start = packed.len();
            let size = measure
                .ok()
                .and_then(|own| self.pack(&own, (&mut structure, &mut packed), options, team));
            let [len, d] = size.unwrap_or([0; 2]);
            packed[3 * k..3 * k + 3].copy_from_slice(&[start, len, d].map(|x| x as f64));
            most = most.max(len);
        }
        let rounds = ROUNDS + options.restart_count::<Self>();
        let groups = (GROUPS * context.abilities.units).min(values.len());
        let step = context.abilities.items_of((rounds * most * most * MOST_NODES * 8) as f64);
        let step = step.next_multiple_of(groups).min(values.len());
        let [mut found, mut graphs, mut scratch] = <[Array; 3]>::default();
        found.reserve(context, 8 * step)?;
        graphs.reserve(context, 8 * packed.len())?;
        scratch.reserve(context, 8 * groups * 3 * most * MOST_NODES)?;
        graphs.view().write(0, &packed)?;
        team.tell_route("moves on the device");
        // A step of conditional gradient moves every row.
        let moves =
            options.iteration_limit::<Self>().saturating_mul(most as u64).min(1 << 14) as usize;
        for (first, values) in (0i64..).step_by(step).zip(values.chunks_mut(step)) {
            if team.poll().is_some() {
                break;
            }
            let [count, all, lefts, rights, most, rounds, moves] =
                [values.len(), groups, left.len, right.len, most, rounds, moves].map(Argument::int);
            let (seed, [alpha, tolerance]) = (
                Argument::of((options.seed ^ options.seed >> 32) as u32),
                [self.alpha, options.tolerance].map(Argument::of),
            );
            let [out, graphs, scratch] = [&found, &graphs, &scratch].map(Array::argument);
            let arguments = [
                out,
                graphs,
                scratch,
                Argument::of(first),
                count,
                all,
                lefts,
                rights,
                most,
                rounds,
                moves,
                seed,
                alpha,
                tolerance,
            ];
            context.launch((Program::Moves, c"descend"), groups, &arguments)?;
            found.view().read(0, values)?;
            values.iter_mut().filter(|value| **value < 0.0).for_each(|value| *value = f64::NAN);
        }
        Ok(())
    }
}
