//! The inputs of a solve on ranks: checked against each other, packed, and never empty.

use super::digest::Digest;
use crate::input::{Inputs, Matrix, Measure, SIDES, check_count, read_weights};
use crate::numeric::view;
use crate::runtime::{Allocator, Buffer, Error, Part, Ranks, Result};

/// The first of this rank's own rows among the results of each side, and their number.
pub type Own = [(usize, usize); 2];
/// What a rank tells of one side: its points, their columns, and whether they have weights.
type Report = [usize; 3];

#[derive(Default)]
struct Share {
    points: Buffer<f64>,
    weights: Buffer<f64>,
    reports: Buffer<Report>,
    counts: Buffer<usize>,
    d: usize,
    is_distributed: bool,
    /// Where this rank's own points lie in the arrays, and how many they are.
    own: (usize, usize),
}

#[derive(Default)]
pub struct Shares {
    sides: [Share; 2],
    /// The one row of a given cost, on a rank that has none.
    blank: Buffer<f64>,
}

fn report(measure: &Measure<'_>, side: &str, by_cost: Option<(usize, &str)>) -> Result<Report> {
    let (rows, d) = measure.points.map_or((0, 0), |points| points.size());
    let weighed = measure.weights.map_or(0, |weights| weights.size().0 * weights.size().1);
    if rows + weighed + by_cost.map_or(0, |(len, _)| len) == 0 {
        return Ok([0; 3]);
    }
    let d = if by_cost.is_some() { 0 } else { d };
    Ok([measure.len(side, by_cost)?, d, measure.weights.is_some().into()])
}

impl Share {
    /// Learns the sizes of all ranks, and makes room.
    fn survey(
        &mut self,
        own: Report,
        side: &str,
        ranks: Ranks<'_>,
        is_gathered: bool,
    ) -> Result<()> {
        let allocator = &mut Allocator::allocating();
        allocator.reserve(&mut self.reports, ranks.count())?;
        allocator.reserve(&mut self.counts, ranks.count())?;
        ranks.gather(own, &mut self.reports)?;
        self.counts.iter_mut().zip(&*self.reports).for_each(|(count, report)| *count = report[0]);
        let Some(first) = self.counts.iter().position(|&count| count > 0) else {
            return check_count(0, side, "points").map(drop);
        };
        let [_, d, has_weights] = self.reports[first];
        if own[0] > 0 && own[1] != d {
            return Err(Error::Shape(text!(
                "{side}.points has {} columns, but on rank {first} it has {d}",
                own[1]
            )));
        } else if own[0] > 0 && own[2] != has_weights {
            return Err(Error::Input(text!(
                "{side}.weights is given on only one of this rank and rank {first}"
            )));
        }
        let (before, whole) = (self.counts[..ranks.own()].iter().sum(), self.counts.iter().sum());
        (self.d, self.is_distributed) = (d, ranks.exist() && !is_gathered);
        self.own = (if is_gathered { before } else { 0 }, own[0]);
        let len = if is_gathered { check_count(whole, side, "points")? } else { own[0].max(1) };
        allocator.reserve(&mut self.points, len.saturating_mul(d))?;
        allocator.reserve(&mut self.weights, len)
    }

    fn pack(&mut self, measure: &Measure<'_>, side: &str, ranks: Ranks<'_>) -> Result<()> {
        let ((at, len), d, whole) = (self.own, self.d, self.counts.iter().sum::<usize>());
        self.points.fill(0.0);
        self.weights.fill(0.0);
        if let Some(points) = measure.points.filter(|_| len * d > 0) {
            points.read_points(side, 0..len, &mut self.points[at * d..][..len * d])?;
        }
        let weights = &mut self.weights[at..][..len];
        if self.reports.iter().any(|report| report[2] > 0) {
            let given = measure.weights.filter(|_| len > 0).unwrap_or((&[0.0; 0][..]).into());
            let part = Part { ranks, ..Part::default() };
            read_weights(&Measure { part, ..Measure::new().weights(given) }, side, weights)?;
        } else {
            weights.fill(1.0 / whole as f64);
        }
        if !self.is_distributed {
            ranks.sum(&mut self.points);
            ranks.sum(&mut self.weights);
        } else if self.counts.contains(&0) {
            // The point of an empty rank is a copy of a real one, so that every metric takes it.
            let is_lender = self.counts.iter().position(|&count| count > 0) == Some(ranks.own());
            for x in self.points[..d].chunks_mut(64) {
                let copy = &mut [0.0; 64][..x.len()];
                if is_lender {
                    copy.copy_from_slice(x);
                }
                ranks.sum(copy);
                if len == 0 {
                    x.copy_from_slice(copy);
                }
            }
        }
        Ok(())
    }

    fn measure<'a>(&'a self, ranks: Ranks<'a>) -> Measure<'a> {
        let part = self.is_distributed.then(|| Part {
            ranks,
            first: self.counts[..ranks.own()].iter().sum(),
            whole: self.counts.iter().sum(),
            largest: self.counts.iter().copied().max().unwrap_or(0),
            counts: &self.counts,
        });
        let points = (self.d > 0).then(|| view(&self.points, self.weights.len(), self.d).into());
        Measure {
            points,
            part: part.unwrap_or_default(),
            ..Measure::new().weights(&self.weights[..])
        }
    }
}

impl Shares {
    /// Unless it `reads`, only shapes are looked at, and only those of the result mean anything.
    pub fn load<'a>(
        &'a mut self,
        given: &Inputs<'a>,
        (distribution, spread_target): (Distribution, bool),
        ranks: Ranks<'a>,
        reads: bool,
    ) -> Result<Inputs<'a>> {
        if distribution == Distribution::None {
            return Err(Error::Input(text!(
                "this method does not solve one problem on several ranks; emd, sinkhorn, sinkhorn_divergence, \
                 lowrank, spar_sink and sliced do, and any method shares the pairs of a pairwise call"
            )));
        } else if let Some(cost) = given.cost.filter(|_| spread_target) {
            return Err(cost
                .wrong_kind("cost", "absent, since with spread_target it comes from the points"));
        }
        let size = given.cost.map(|cost| cost.size());
        let by_cost = [size.map(|size| (size.0, "rows")), size.map(|size| (size.1, "columns"))];
        ranks.same(Digest::of(&given.cost.map(|cost| cost.nonzeros().is_some())), || {
            Error::Input(text!("cost is not as on rank 0: it must be sparse on all ranks or on none, and given on all or on none"))
        })?;
        for (side, (share, measure)) in self.sides.iter_mut().zip(given.sides()).enumerate() {
            let (name, among) = (SIDES[side], ranks.only_if(side == 0 || spread_target));
            let is_gathered = side == 1 && distribution == Distribution::SourceOnly;
            share.survey(report(measure, name, by_cost[side])?, name, among, is_gathered)?;
            if reads {
                share.pack(measure, name, among)?;
            }
        }
        let [source, target] = self.sides.each_ref().map(|share| share.measure(ranks));
        if reads && !spread_target {
            let mut digest = Digest::default();
            digest.add_measure(&target);
            ranks.same(digest.finish(), || {
                Error::Input(text!("target differs from that of rank 0. Pass all of it on every rank, or set the option spread_target"))
            })?;
        }
        let cost = match given.cost.map(|cost| (cost.size(), cost.nonzeros())) {
            Some(((0, m), Some(_))) => Some(Matrix::csr(&[0, 0], &[], &[], m)),
            Some(((0, m), None)) => {
                Allocator::allocating().reserve(&mut self.blank, m)?;
                Some(view(&self.blank, 1, m).into())
            }
            _ => given.cost,
        };
        Ok(Inputs { source, target, cost })
    }

    pub fn own(&self) -> Own {
        self.sides.each_ref().map(|share| share.own)
    }
}

/// What a solve does with measures that are distributed over ranks.
#[derive(Clone, Copy, PartialEq)]
pub enum Distribution {
    None,
    BothSides,
    /// A distributed target is first given to every rank.
    SourceOnly,
}
