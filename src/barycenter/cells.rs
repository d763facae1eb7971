//! Supports that are evenly spaced, as the cells of a histogram are.

use crate::geometry::{Ground, Metric};
use crate::input::{Grid, Indices};
use crate::solver::Table;

const MOST_AXES: usize = 8;

/// Points that fill a grid in the order of its axes, whichever coordinate runs fastest.
#[derive(Default)]
pub struct Lattice {
    /// The coordinate of each axis, from the slowest. These arrays are used as far as `len`.
    pub order: [usize; MOST_AXES],
    counts: [usize; MOST_AXES],
    origin: [f64; MOST_AXES],
    spacing: [f64; MOST_AXES],
    len: usize,
}

impl Lattice {
    /// Of points that are rows of `d` coordinates.
    pub fn of(points: &[f64], d: usize) -> Option<Self> {
        let n = points.len().checked_div(d).filter(|&n| n > 0 && d <= MOST_AXES)?;
        let stride = |c: usize| (1..n).find(|i| points[i * d + c] != points[c]).unwrap_or(n);
        let (mut own, mut run) =
            (Self { order: std::array::from_fn(|c| c), len: d, ..Self::default() }, n);
        own.order[..d].sort_unstable_by_key(|&c| (n - stride(c), c));
        for (axis, &c) in own.order[..d].iter().enumerate() {
            let (stride, first) = (stride(c), points[c]);
            let (count, last) = (run / stride, points[(n - 1) * d + c]);
            let spacing = if count > 1 { (last - first) / (count - 1) as f64 } else { 1.0 };
            let rounding = 8.0 * f64::EPSILON * first.abs().max(last.abs());
            let is_placed = |i: usize| {
                (points[i * d + c] - first - (i / stride % count) as f64 * spacing).abs()
                    <= rounding
            };
            if run % stride != 0 || spacing == 0.0 || !(0..n).all(is_placed) {
                return None;
            }
            (own.counts[axis], own.origin[axis], own.spacing[axis], run) =
                (count, first, spacing, stride);
        }
        (run == 1).then_some(own)
    }

    pub fn grid(&self) -> Grid<'_> {
        Grid {
            counts: Indices::Usize(&self.counts[..self.len]),
            origin: Some(&self.origin[..self.len]),
            spacing: Some(&self.spacing[..self.len]),
        }
    }

    /// The cost of the shortest step between neighbours.
    pub fn step(&self, ground: Ground) -> Option<f64> {
        let steps = self.counts.iter().zip(self.spacing).filter(|(count, _)| **count > 1);
        let shortest = steps.map(|(_, step)| step.abs()).reduce(f64::min)?;
        (!matches!(ground.metric, Metric::Cosine | Metric::GreatCircle))
            .then(|| shortest.powf(ground.power))
    }
}

/// The same of a square cost, if every point has its nearest neighbour equally far.
pub fn step_of_cost(cost: &Table) -> Option<f64> {
    let rows = cost.values.chunks(cost.cols).enumerate().filter(|_| cost.rows == cost.cols);
    let nearest = rows.map(|(i, row)| {
        let others = row[..i].iter().chain(&row[i + 1..]);
        others.fold(f64::INFINITY, |least, x| least.min(x - row[i]))
    });
    let (least, most) =
        nearest.fold((f64::INFINITY, 0.0), |(least, most), x| (x.min(least), x.max(most)));
    (least > 0.0 && least.is_finite() && most <= 1.01 * least).then_some(least)
}
