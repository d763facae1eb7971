//! Checked, balanced copies of the two measures' weights.

use super::{Inputs, Measure, Shape};
use crate::runtime::{Buffer, Error, Limits, Result, Room, Sum};

/// Weights that were normalised in f32 miss their total by about 1e-5.
const BALANCE: f64 = 1e-4;

/// How the given weights are scaled to one mass.
#[derive(Clone, Copy, Debug, Default)]
pub struct Balance {
    pub mass: f64,
    pub factors: [f64; 2],
    pub is_normalized: bool,
}

impl Balance {
    pub fn new([source, target]: [f64; 2], normalize: bool) -> Result<Self> {
        if !normalize && (source - target).abs() > BALANCE * source.max(target) {
            return Err(Error::Unbalanced(format!(
                "source.weights total {source:?} and target.weights total {target:?}, but balanced \
                 transport needs totals within {BALANCE:e} of each other. Set the option normalize \
                 to scale both to 1; for unbalanced or partial transport, give the lighter side an \
                 extra point that holds the difference"
            )));
        }
        let mass = if normalize { 1.0 } else { source };
        // A last-bit difference is left to the solver: rescaling would round every weight.
        let factors = [mass / source, mass / target]
            .map(|factor| if (factor - 1.0).abs() > f64::EPSILON { factor } else { 1.0 });
        Ok(Self { mass, factors, is_normalized: normalize })
    }
}

#[derive(Default)]
pub struct Weights {
    pub a: Buffer<f64>,
    /// Rescaled to the total of `a`.
    pub b: Buffer<f64>,
    pub balance: Balance,
}

impl Weights {
    pub fn fit(&mut self, room: &mut Room, shape: Shape) -> Result<()> {
        room.fit(&mut self.a, shape.n)?;
        room.fit(&mut self.b, shape.m)
    }

    pub fn load(&mut self, inputs: &Inputs<'_>, normalize: bool) -> Result<()> {
        let source = read_weights(&inputs.source, "source", &mut self.a)?;
        let target = read_weights(&inputs.target, "target", &mut self.b)?;
        self.balance = Balance::new([source, target], normalize)?;
        for (weights, factor) in [&mut self.a, &mut self.b].into_iter().zip(self.balance.factors) {
            if factor != 1.0 {
                weights.iter_mut().for_each(|weight| *weight *= factor);
            }
        }
        Ok(())
    }
}

/// Fills `out` and returns the total.
pub fn read_weights(measure: &Measure<'_>, side: &str, out: &mut [f64]) -> Result<f64> {
    let Some(weights) = measure.weights else {
        out.fill(1.0 / out.len() as f64);
        return Ok(1.0);
    };
    weights.read_vector(format_args!("{side}.weights"), out)?;
    let mut total = Sum::default();
    for (i, &weight) in out.iter().enumerate() {
        if !(0.0..f64::INFINITY).contains(&weight) {
            return Err(Error::Input(format!(
                "{side}.weights[{i}] is {weight:?}; weights must be finite and not negative"
            )));
        }
        total = total.plus(weight);
    }
    let (total, limits) = (total.value(), Limits::POSITIVE);
    if total == 0.0 {
        return Err(Error::Input(format!("{side}.weights total 0; some weight must be positive")));
    }
    if !(limits.min..=limits.max).contains(&total) {
        return Err(Error::Range(format!("{side}.weights total {total:?}; it must be {limits}")));
    }
    Ok(total)
}

/// Whether neither measure would be rescaled by more than rounding, whichever is the target.
pub fn totals_agree(first: &Measure<'_>, second: &Measure<'_>) -> bool {
    let total = |measure: &Measure<'_>| match measure.weights.map(|weights| weights.0) {
        Some(super::Kind::F64(weights)) => dense_total(weights),
        Some(super::Kind::F32(weights)) => dense_total(weights),
        _ => 1.0,
    };
    (total(first) / total(second) - 1.0).abs() <= 8.0 * f64::EPSILON
}

fn dense_total<T: Copy + Into<f64>>(weights: faer::MatRef<'_, T>) -> f64 {
    crate::runtime::sum(weights.col_iter().flat_map(|column| column.iter()).map(|&x| x.into()))
}
