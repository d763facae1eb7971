//! Checked copies of the measures of a fit, and their shares.

use crate::geometry::{Balance, Layout, Measure, Sample, check_count, read_weights};
use crate::runtime::{Buffer, Error, Result, Room, view};
use crate::solver::{Gathering, Table};
use std::io::Write;

/// Squared distances stay far from overflow.
const MAX_COORDINATE: f64 = 1e140;

/// Calls `work` with "measures[k]", which takes no allocation.
pub fn named<R>(k: usize, work: impl FnOnce(&str) -> R) -> R {
    let mut text = std::io::Cursor::new([0; 32]);
    write!(text, "measures[{k}]").expect("room for any index");
    work(std::str::from_utf8(&text.get_ref()[..text.position() as usize]).expect("ASCII"))
}

/// Packs the points and weights of measure `k`, in rows, and returns it.
pub fn load_points<'m>(
    call: &Gathering<'_, 'm>,
    k: usize,
    sample: &mut Sample,
) -> Result<Measure<'m>> {
    let measure = (call.measures.get)(k)?;
    named(k, |name| {
        let points =
            measure.points.ok_or_else(|| Error::Input(text!("{name}.points is absent")))?;
        sample.fit(
            &mut Room::allocating(),
            measure.len(name, None)?,
            check_count(points.size().1, name, "coordinates")?,
        )?;
        sample.load(&measure, name, Layout::Rows, false)?;
        if sample.largest > MAX_COORDINATE {
            return Err(Error::Range(text!(
                "{name}.points reach {:e}, past the limit of {MAX_COORDINATE:e}; scale them down",
                sample.largest
            )));
        }
        Ok(measure)
    })
}

/// The weight of each measure, and the mass that they all have.
#[derive(Default)]
pub struct Shares {
    pub weights: Buffer<f64>,
    pub mass: f64,
    /// The total and the dimension of the first measure.
    first: (f64, usize),
}

impl Shares {
    pub fn load(&mut self, count: usize, given: Option<&Table>) -> Result<()> {
        Room::allocating().fit(&mut self.weights, count)?;
        match given {
            None => self.weights.fill(1.0 / count as f64),
            Some(given) if given.rows == count => self.weights.copy_from_slice(&given.values),
            Some(given) => {
                return Err(Error::Shape(text!(
                    "measure_weights has {} entries, but there are {count} measures",
                    given.rows
                )));
            }
        }
        Ok(())
    }

    /// Checks the total and the dimension of measure `k` against those of the first.
    pub fn admit(&mut self, k: usize, (total, d): (f64, usize), normalize: bool) -> Result<()> {
        if k == 0 {
            self.first = (total, d);
        } else if d != self.first.1 {
            return Err(Error::Shape(text!(
                "measures[{k}].points has {d} columns, but measures[0].points has {}",
                self.first.1
            )));
        }
        let balance = Balance::new([self.first.0, total], normalize).map_err(|_| {
            Error::Unbalanced(text!(
                "measures[0].weights total {:?} and measures[{k}].weights total {total:?}, but they must agree. \
                 Set the option normalize to scale each to 1",
                self.first.0
            ))
        })?;
        self.mass = balance.mass;
        Ok(())
    }
}

#[derive(Default)]
pub struct Members {
    pub shares: Shares,
    /// Their weights total 1. Those past the count of the shares are stale.
    samples: Vec<Sample>,
}

impl Members {
    /// If there is a cost of this many rows, the points are not read.
    pub fn load(&mut self, gathering: &Gathering<'_, '_>, cost_rows: Option<usize>) -> Result<()> {
        self.shares.load(gathering.measures.len, gathering.options.measure_weights.as_deref())?;
        Room::allocating().fit_many(&mut self.samples, gathering.measures.len, |room, k, sample| {
            let measure = if cost_rows.is_none() {
                load_points(gathering, k, sample)?
            } else {
                (gathering.measures.get)(k)?
            };
            named(k, |name| {
                if let Some(rows) = cost_rows {
                    sample.fit(room, measure.len(name, Some((rows, "rows")))?, 0)?;
                }
                let d = sample.dimension();
                let total = read_weights(&measure, name, &mut sample.weights)?;
                sample.weights.iter_mut().for_each(|weight| *weight /= total);
                sample.uniform = None;
                self.shares.admit(k, (total, d), gathering.options.normalize)
            })
        })
    }

    pub fn samples(&self) -> &[Sample] {
        &self.samples[..self.shares.weights.len()]
    }

    pub fn dimension(&self) -> usize {
        self.samples[0].dimension()
    }

    pub fn measure(&self, k: usize) -> Measure<'_> {
        let sample = &self.samples[k];
        Measure::new().weights(&sample.weights[..]).points(view(
            sample.rows(),
            sample.len,
            sample.dimension(),
        ))
    }

    /// The copy that the option `support` holds, once its dimension is checked.
    pub fn support<'a>(&self, gathering: &Gathering<'a, '_>) -> Result<Option<&'a [f64]>> {
        match &gathering.options.support {
            Some(support) if support.cols != self.dimension() => Err(Error::Shape(text!(
                "support has {} columns, but measures[0].points has {}",
                support.cols,
                self.dimension()
            ))),
            support => Ok(support.as_ref().map(|support| &*support.values)),
        }
    }
}
