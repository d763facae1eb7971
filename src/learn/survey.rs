//! The first look at a collection: it checks every graph, and settles the model's sizes and scales.

use super::atoms::Frame;
use super::lanes::Lane;
use super::learned::{Outline, TrainingStatistics};
use super::member::Requirements;
use super::options::{GraphModel, Hold, Kind};
use crate::geometry::or_one;
use crate::input::{Form, Measure};
use crate::runtime::{Allocator, Buffer, Error, Result};
use crate::simd;
use crate::solver::{Gathering, Options, named};

/// An atom of more nodes takes gigabytes, and hours a graph.
const MAX_NODES: usize = 10_000;

impl GraphModel {
    /// For graphs of about `len` nodes, whose features have `d` columns.
    pub(super) fn outline(&self, options: &Options, len: usize, d: usize) -> Result<Outline> {
        let (count, d) = (self.atom_count(), if self.ignores_features() { 0 } else { d });
        if d == 0
            && !self.ignores_features()
            && (self.alpha.is_some() || self.kind == Kind::FusedBarycenter)
        {
            return Err(Error::Input(text!(
                "measures[0].features is absent, but alpha is below 1"
            )));
        }
        let (structure, features) =
            (self.initial_structure.as_deref(), self.initial_features.as_deref());
        let accounts = [
            ("support_size", Some(options.support_size).filter(|&size| size > 0)),
            ("support_weights", options.support_weights.as_ref().map(|weights| weights.rows)),
            ("initial_structure", structure.map(|structure| structure.cols)),
            ("initial_features", features.map(|features| features.rows.div_ceil(count))),
        ];
        let mut given = accounts.into_iter().filter_map(|(name, size)| Some((name, size?)));
        let usual = match self.kind {
            Kind::Graphon => (len as f64 / (len as f64).log2().max(1.0)).round() as usize,
            Kind::Compression => (len as f64).sqrt().ceil() as usize,
            _ => len,
        };
        let (first, size) = given.next().unwrap_or(("the size of the graphs", usual));
        if let Some((name, other)) = given.find(|&(_, other)| other != size) {
            return Err(Error::Shape(text!(
                "by {first} an atom has {size} nodes, but by {name} it has {other}"
            )));
        } else if size > MAX_NODES {
            return Err(Error::Range(text!(
                "by {first} an atom has {size} nodes; support_size may be at most {MAX_NODES}"
            )));
        }
        let starts = [
            ("initial_structure", structure, size, Hold::Structure),
            ("initial_features", features, d, Hold::Features),
        ];
        for (name, table, cols, hold) in starts {
            match table {
                None if self.hold == hold => {
                    return Err(Error::Option(text!("option hold is set, but {name} is not")));
                }
                Some(table) if (table.rows, table.cols) != (count * size, cols) => {
                    return Err(Error::Shape(text!(
                        "{name} is {} x {}, but {count} atoms, one below the other, take {} x {cols}",
                        table.rows,
                        table.cols,
                        count * size
                    )));
                }
                Some(table) if table.values.iter().any(|x| x.abs() > 1e100) => {
                    return Err(Error::Range(text!(
                        "{name} has entries past 1e100; scale them down"
                    )));
                }
                _ => {}
            }
        }
        if self.resample_weights && options.support_weights.is_some() {
            return Err(Error::Option(text!(
                "options resample_weights and support_weights are both set; choose one"
            )));
        }
        Ok(Outline {
            kind: self.kind,
            frame: Frame { size, d },
            count,
            clusters: if self.kind.is_dictionary() { self.clusters } else { 0 },
            learns_weights: self.learn_weights,
            statistics: TrainingStatistics {
                units: [1.0; 2],
                largest: 1.0,
                len: len as f64,
                ..TrainingStatistics::default()
            },
        })
    }
}

#[derive(Default)]
pub struct Survey {
    pub lens: Buffer<usize>,
    /// Of the atoms' nodes.
    pub weights: Buffer<f64>,
    line: Buffer<f64>,
    origin: Buffer<f64>,
}

impl Survey {
    pub fn run(
        &mut self,
        method: &GraphModel,
        call: &Gathering<'_, '_>,
        shares: &[f64],
        lane: &mut Lane,
    ) -> Result<Outline> {
        let (count, allocator) = (call.measures.len, &mut Allocator::allocating());
        if method.kind == Kind::Compression && count > 1 {
            return Err(Error::Input(text!(
                "there are {count} measures, but a compression takes one"
            )));
        } else if method.clusters > count {
            return Err(Error::Option(text!(
                "option clusters is {}, but there are only {count} measures",
                method.clusters
            )));
        }
        allocator.reserve(&mut self.lens, count)?;
        for (k, len) in self.lens.iter_mut().enumerate() {
            let measure = Measure { features: None, ..(call.measures.get)(k)? };
            *len = named(k, |name| Form::of(&measure, name))?.0;
        }
        let mean: f64 = self.lens.iter().zip(shares).map(|(&len, share)| len as f64 * share).sum();
        let d = (call.measures.get)(0)?.features.map_or(0, |features| features.size().1);
        let mut outline = method.outline(call.options, mean.round() as usize, d)?;
        let Frame { size, d } = outline.frame;
        allocator.reserve(&mut self.origin, d)?;
        allocator.reserve(&mut self.weights, size)?;
        self.weights.fill(if method.resample_weights { 0.0 } else { 1.0 / size as f64 });
        if let Some(given) = &call.options.support_weights {
            self.weights.copy_from_slice(&given.values);
        }
        let (mut statistics, demands, simd) = (
            TrainingStatistics { len: mean, ..TrainingStatistics::default() },
            Requirements::new(method, d, call.options.normalize),
            simd::active(),
        );
        for (k, share) in shares.iter().enumerate() {
            call.team.proceed()?;
            let member = &mut lane.member;
            member.load((k, &(call.measures.get)(k)?), 1, demands, call.team)?;
            statistics.note_kind(member);
            statistics.largest = statistics.largest.max(member.structure.largest);
            allocator.reserve(&mut self.line, member.len())?;
            member.structure.both_sums(
                |x| x * x,
                &member.weights,
                &mut member.thin,
                &mut self.line,
            );
            statistics.units[0] += 0.5 * share * simd.dot(&self.line, &member.weights);
            let rows = member.features.chunks(d.max(1)).zip(&*member.weights);
            if k == 0 {
                self.origin.fill(0.0);
                rows.clone()
                    .for_each(|(row, &weight)| simd.add_scaled(weight, row, &mut self.origin));
            }
            statistics.units[1] += rows
                .map(|(row, weight)| {
                    share * weight * simd.gap_sum(row, &self.origin, 0.0, true) / d as f64
                })
                .sum::<f64>();
            if method.resample_weights {
                self.line.copy_from_slice(&member.weights);
                add_resampled(&mut self.line, *share, &mut self.weights);
            }
        }
        (statistics.units, statistics.largest) =
            (statistics.units.map(|square| or_one(square.sqrt())), or_one(statistics.largest));
        if let Some(given) = &method.initial_structure {
            let mut atoms = given.values.chunks(size * size);
            statistics.is_directed |= atoms.any(|atom| {
                (0..size * size).any(|at| atom[at] != atom[at % size * size + at / size])
            });
            let (low, high) = simd.span(&given.values);
            (statistics.is_signed, statistics.largest) =
                (statistics.is_signed || low < 0.0, statistics.largest.max(high).max(-low));
        }
        outline.statistics = statistics;
        Ok(outline)
    }
}

impl TrainingStatistics {
    pub fn note_kind(&mut self, member: &super::member::Member) {
        let structure = &member.structure;
        self.is_directed |= !structure.is_symmetric;
        self.is_signed |= structure.find(|x| x < 0.0).is_some()
            || (structure.form.rank() > 0 && simd::active().span(&structure.values).0 < 0.0);
    }
}

/// Sorts the weights, largest first, and adds a share of what falls in each equal part of their ranks.
fn add_resampled(weights: &mut [f64], share: f64, out: &mut [f64]) {
    weights.sort_unstable_by(|x, y| y.total_cmp(x));
    let (len, size) = (weights.len(), out.len());
    for (j, out) in out.iter_mut().enumerate() {
        let overlap = |i: usize| ((i + 1) * size).min((j + 1) * len) - (i * size).max(j * len);
        let ranks = j * len / size..((j + 1) * len).div_ceil(size);
        *out += share * ranks.map(|i| weights[i] * overlap(i) as f64).sum::<f64>() / size as f64;
    }
}
