//! The inputs of a solve, and their sizes.

use super::matrix::{Grid, Kind, Matrix};
use super::shape::{GridSize, RankSizes, Shape};
use crate::runtime::{Error, Part, Ranks, Result};

/// The most points in a measure, and coordinates in a point. Nodes are numbered in 32 bits.
const MAX_COUNT: usize = 1_000_000_000;

pub const SIDES: [&str; 2] = ["source", "target"];

/// Weights, and points or a structure. Absent weights are uniform, with a total of 1.
#[derive(Clone, Copy, Debug, Default)]
pub struct Measure<'a> {
    pub(crate) weights: Option<Matrix<'a>>,
    pub(crate) points: Option<Matrix<'a>>,
    pub(crate) structure: Option<Matrix<'a>>,
    pub(crate) features: Option<Matrix<'a>>,
    pub(crate) prices: Option<Matrix<'a>>,
    pub(crate) part: Part<'a>,
}

impl<'a> Measure<'a> {
    /// A uniform measure that takes its size from the cost.
    pub fn new() -> Self {
        Self::default()
    }

    /// One non-negative weight a point. They are used as given, not normalised.
    #[must_use]
    pub fn weights(self, weights: impl Into<Matrix<'a>>) -> Self {
        Self { weights: Some(weights.into()), ..self }
    }

    /// One row a point.
    #[must_use]
    pub fn points(self, points: impl Into<Matrix<'a>>) -> Self {
        Self { points: Some(points.into()), ..self }
    }

    /// For `Gromov`, the n x n relations among the nodes. For `Gaussian`, the covariance; `points` is
    /// then the mean.
    #[must_use]
    pub fn structure(self, structure: impl Into<Matrix<'a>>) -> Self {
        Self { structure: Some(structure.into()), ..self }
    }

    /// One row a node, for a fused `Gromov`.
    #[must_use]
    pub fn features(self, features: impl Into<Matrix<'a>>) -> Self {
        Self { features: Some(features.into()), ..self }
    }

    /// For `Emd`, the cost of a unit of mass that is left unmatched: one number, or one a point. They
    /// take the place of the method's own prices for this measure.
    #[must_use]
    pub fn prices(self, prices: impl Into<Matrix<'a>>) -> Self {
        Self { prices: Some(prices.into()), ..self }
    }

    /// The number of points, which must be the same by every account.
    pub(crate) fn len(&self, side: &str, by_cost: Option<(usize, &str)>) -> Result<usize> {
        check_count(self.count(side, by_cost)?, side, "points")
    }

    /// `len`, which may be 0.
    fn count(&self, side: &str, by_cost: Option<(usize, &str)>) -> Result<usize> {
        let by_points = self.points.map(|points| points.size().0);
        let Some(len) = by_cost.map(|(len, _)| len).or(by_points) else {
            return Err(Error::Input(text!("{side}.points is absent, and no cost is given")));
        };
        let disagree = |field, count, unit| {
            Error::Shape(match by_cost {
                Some((_, axis)) => {
                    text!("{side}.{field} has {count} {unit}, but the cost has {len} {axis}")
                }
                None => text!("{side}.{field} has {count} {unit}, but there are {len} points"),
            })
        };
        if let Some(count) = by_points.filter(|&count| count != len) {
            return Err(disagree("points", count, "rows"));
        }
        if let Some(weights) = self.weights {
            let count = weights.vector_len(format_args!("{side}.weights"))?;
            if count != len {
                return Err(disagree("weights", count, "entries"));
            }
        }
        if len == 0 { Ok(0) } else { check_count(len, side, "points") }
    }
}

pub fn check_count(count: usize, side: &str, unit: &str) -> Result<usize> {
    match count {
        0 => Err(Error::Input(text!("{side} is empty: it has 0 {unit}"))),
        1..=MAX_COUNT => Ok(count),
        _ => Err(Error::Range(text!("{side} has {count} {unit}; the limit is {MAX_COUNT}"))),
    }
}

#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub source: Measure<'a>,
    pub target: Measure<'a>,
    pub cost: Option<Matrix<'a>>,
}

impl<'a> Inputs<'a> {
    pub fn sides(&self) -> [&Measure<'a>; 2] {
        [&self.source, &self.target]
    }

    pub fn shape_of_points(&self) -> Result<Shape> {
        if let Some(cost) = self.cost {
            return Err(cost.wrong_kind("cost", "absent, since this method works on the points"));
        }
        if let Some(side) = self.sides().iter().position(|side| side.points.is_none()) {
            return Err(Error::Input(text!("{}.points is absent", SIDES[side])));
        }
        self.shape()
    }

    pub fn shape(&self) -> Result<Shape> {
        self.shape_by(Measure::len)
    }

    /// Where mass may be left at a price, a measure may be empty.
    pub fn priced_shape(&self) -> Result<Shape> {
        Ok(Shape { is_priced: true, ..self.shape_by(Measure::count)? })
    }

    fn shape_by(
        &self,
        len: impl Fn(&Measure<'a>, &str, Option<(usize, &str)>) -> Result<usize>,
    ) -> Result<Shape> {
        let size = self.cost.map(|cost| cost.size());
        let n = len(&self.source, "source", size.map(|size| (size.0, "rows")))?;
        let m = len(&self.target, "target", size.map(|size| (size.1, "columns")))?;
        let (rows, cols) = (self.source.part, self.target.part);
        let is_ring = cols.ranks.exist();
        let distributed = rows.ranks.exist().then(|| RankSizes {
            ranks: rows.ranks.count(),
            whole: [rows.whole, if is_ring { cols.whole } else { m }],
            largest: [rows.largest, if is_ring { cols.largest } else { m }],
            is_ring,
        });
        if let Some(cost) = self.cost {
            return Ok(Shape { distributed, ..Shape::of_points(n, m, 0).with_cost(cost) });
        }
        let [d, other] =
            [self.source, self.target].map(|side| side.points.map_or(0, |x| x.size().1));
        // An empty measure has any dimension.
        let (d, other) = if n == 0 { (other.max(usize::from(m == 0)), other) } else { (d, other) };
        if d != other && n.min(m) > 0 {
            return Err(Error::Shape(text!(
                "source.points has {d} columns and target.points has {other}; they must have the \
                 same dimension"
            )));
        }
        let shape = Shape::of_points(n, m, check_count(d, "source.points", "columns")?);
        Ok(Shape { grid: self.grids().and_then(GridSize::of), distributed, ..shape })
    }

    pub fn grids(&self) -> Option<[Grid<'a>; 2]> {
        match (self.source.points?.0, self.target.points?.0) {
            (Kind::Grid(source), Kind::Grid(target)) => Some([source, target]),
            _ => None,
        }
    }
}

impl<'a> Measure<'a> {
    /// This rank's even part of packed points and weights that every rank holds.
    pub(crate) fn own_slice(self, ranks: Ranks<'a>) -> Self {
        let (Some(Matrix(Kind::F64(points))), Some(Matrix(Kind::F64(weights)))) =
            (self.points, self.weights)
        else {
            unreachable!("the solver has packed them")
        };
        let (rows, whole) = (ranks.slice(points.nrows()), points.nrows());
        let part = Part {
            ranks,
            first: rows.start,
            whole,
            largest: whole.div_ceil(ranks.count()),
            counts: &[],
        };
        let own = match rows.len() {
            0 => Self::new().points(points.subrows(0, 1)).weights(&[0.0][..]),
            len => Self::new()
                .points(points.subrows(rows.start, len))
                .weights(weights.subrows(rows.start, len)),
        };
        Self { part, ..own }
    }
}
