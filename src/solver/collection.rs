//! Reading the measures of a fit: their names, their points and their shares.

use super::{Gathering, Table};
use crate::geometry::{Layout, Sample};
use crate::input::{Balance, Measure, check_count};
use crate::runtime::{Allocator, Buffer, Error, Result};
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
        sample.reserve(
            &mut Allocator::allocating(),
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
        Allocator::allocating().reserve(&mut self.weights, count)?;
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
