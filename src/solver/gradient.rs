//! Derivatives of the value. They are computed when they are read, from what the solver has kept.

use crate::geometry::{ProblemSpace, Sample};
use crate::input::Balance;
use crate::plan::{Stored, check_size, fill_zero};
use crate::runtime::{Error, Reader, Result, Team, sum};
use faer::MatMut;
use std::fmt;

/// The part of a measure that a derivative is taken by.
#[derive(Clone, Copy, PartialEq)]
pub enum Input {
    Points,
    Weights,
    Structure,
    Features,
}

/// A workspace that can differentiate its last value. `side` is 0 for the source, 1 for the target.
pub trait Derivatives: Sync {
    /// The shape of the derivative, if there is one.
    fn size(&self, input: Input, side: usize) -> Option<(usize, usize)>;

    fn balance(&self) -> Balance;

    /// The weighted mean of the derivative by the weights, which is linear in the value.
    fn mean_derivative(&self, value: f64, _side: usize) -> f64 {
        0.5 * value
    }

    /// Adds the derivative to `out`. That by the weights is for the balanced weights. That by
    /// points that every rank holds is this rank's term of a sum.
    fn add(&self, input: Input, side: usize, team: Team<'_>, out: MatMut<'_, f64>) -> Result<()>;
}

/// `Derivatives::size`, for a method on points. At an infinite power, weights only make jumps.
pub fn sample_size(sample: &Sample, input: Input, power: f64) -> Option<(usize, usize)> {
    match input {
        Input::Points => Some((sample.len, sample.dimension())),
        Input::Weights if power.is_finite() => Some((sample.len, 1)),
        _ => None,
    }
}

/// A workspace of a linear problem, whose derivatives come from its plan and its potentials.
pub trait Linear: Sync {
    fn problem(&self) -> &ProblemSpace;

    fn plan(&self) -> Option<Stored<'_>>;

    /// Adds the derivative by one side's points.
    fn add_gradient(&self, side: usize, team: Team<'_>, out: MatMut<'_, f64>) -> Result<()> {
        self.add_own_gradient(side, team, out)
    }

    /// `add_gradient`, from the plan that this rank holds.
    fn add_own_gradient(&self, side: usize, team: Team<'_>, out: MatMut<'_, f64>) -> Result<()> {
        if let (Some(clouds), Some(plan)) = (self.problem().clouds(), self.plan()) {
            plan.add_gradient(clouds, side, team, out)?;
        }
        Ok(())
    }

    /// The derivatives by one side's weights, less a constant, and that constant.
    fn derivatives(&self, side: usize) -> (&[f64], f64);
}

impl<L: Linear> Derivatives for L {
    fn size(&self, input: Input, side: usize) -> Option<(usize, usize)> {
        let count = self.derivatives(side).0.len();
        match input {
            Input::Points => Some((count, self.problem().clouds()?.given_dimension())),
            Input::Weights => Some((count, 1)),
            _ => None,
        }
    }

    fn balance(&self) -> Balance {
        self.problem().weights.balance
    }

    fn mean_derivative(&self, _: f64, side: usize) -> f64 {
        let ((derivatives, constant), weights) = (self.derivatives(side), &self.problem().weights);
        sum(derivatives.iter().zip(&**[&weights.a, &weights.b][side]).map(|(x, w)| x * w))
            + constant
    }

    fn add(&self, input: Input, side: usize, team: Team<'_>, out: MatMut<'_, f64>) -> Result<()> {
        if input == Input::Points {
            return self.add_gradient(side, team, out);
        }
        let (derivatives, constant) = self.derivatives(side);
        out.col_mut(0).iter_mut().zip(derivatives).for_each(|(out, x)| *out += x + constant);
        Ok(())
    }
}

/// The derivative of a solution's value by one of its inputs, in the shape of that input.
#[derive(Clone, Copy)]
pub struct Gradient<'a> {
    pub(super) derivatives: &'a dyn Derivatives,
    pub(super) input: Input,
    pub(super) side: usize,
    pub(super) size: (usize, usize),
    /// The chain rule through the scaling of the weights: (slope - offset) * factor.
    pub(super) offset: f64,
    pub(super) factor: f64,
    pub(super) reader: Reader<'a>,
}

impl Gradient<'_> {
    /// Its rows and columns. A gradient by weights has one column.
    pub fn shape(&self) -> (usize, usize) {
        self.size
    }

    /// Computes the gradient into `out`, which has its shape.
    pub fn write_to(&self, mut out: MatMut<'_, f64>) -> Result<()> {
        check_size("out", out.shape(), self.size)?;
        fill_zero(out.as_mut());
        self.reader.run(|team| self.derivatives.add(self.input, self.side, team, out.as_mut()))?;
        if self.input == Input::Weights {
            let Self { offset, factor, .. } = *self;
            out.as_mut()
                .col_mut(0)
                .iter_mut()
                .for_each(|slope| *slope = (*slope - offset) * factor);
        }
        match out.as_ref().row_iter().position(|row| row.iter().any(|slope| !slope.is_finite())) {
            None => Ok(()),
            Some(row) => Err(Error::Range(text!(
                "gradient[{row}] overflows; scale the inputs down or lower the power"
            ))),
        }
    }
}

impl fmt::Debug for Gradient<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a {} x {} gradient", self.size.0, self.size.1)
    }
}
