//! Checked, balanced copies of the two measures' weights.

use super::marginals::{BALANCE, Marginals, check_mass};
use super::matrix::Matrix;
use super::measure::{Inputs, Measure, SIDES};
use super::shape::Shape;
use crate::runtime::{Allocator, Buffer, Error, Limits, Ranks, Result, Sum, sum};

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
            return Err(Error::Unbalanced(text!(
                "source.weights total {source:?} and target.weights total {target:?}, but balanced \
                 transport needs totals within {BALANCE:e} of each other. Set the option normalize \
                 to scale both to 1, or for unbalanced transport source_penalty and target_penalty \
                 of sinkhorn, or for partial transport mass of emd or sinkhorn, \
                 or source_price and target_price of emd"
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
    /// The next load takes a weight below this share of the mass as 0.
    pub negligible: f64,
    pub a: Buffer<f64>,
    /// With the total of `a`.
    pub b: Buffer<f64>,
    pub mass: f64,
    /// Of the problem that the caller posed, as are its `totals`.
    pub balance: Balance,
    pub totals: [f64; 2],
    /// Of each point's mass that stays behind. Both are empty unless the problem is priced.
    pub prices: [Buffer<f64>; 2],
    pub is_priced: bool,
}

impl Weights {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        self.is_priced = shape.is_priced;
        for (prices, len) in self.prices.iter_mut().zip(shape.unpadded().counts()) {
            allocator.reserve(prices, if shape.is_priced { len } else { 0 })?;
        }
        allocator.reserve(&mut self.a, shape.n)?;
        allocator.reserve(&mut self.b, shape.m)
    }

    /// Unless the marginals are fixed, the totals may differ, and the copies are scaled to 1. If the
    /// arrays are padded, a last point on each side takes instead what a partial plan leaves behind.
    pub fn load(
        &mut self,
        inputs: &Inputs<'_>,
        normalize: bool,
        (marginals, is_padded): (Marginals, bool),
    ) -> Result<()> {
        let negligible = std::mem::take(&mut self.negligible);
        if self.is_priced {
            return self.load_priced(inputs, normalize);
        }
        let padding = usize::from(is_padded);
        let (n, m) = (self.a.len() - padding, self.b.len() - padding);
        let source = read_weights(&inputs.source, "source", &mut self.a[..n])?;
        let given = [source, read_weights(&inputs.target, "target", &mut self.b[..m])?];
        let is_kept = !marginals.are_fixed() && !normalize;
        self.balance = Balance::new(if is_kept { [source; 2] } else { given }, normalize)?;
        self.totals = if is_kept { given } else { [self.balance.mass; 2] };
        let copies = if marginals.are_fixed() || is_padded {
            self.balance
        } else {
            Balance::new(given, true)?
        };
        for (weights, factor) in [&mut self.a, &mut self.b].into_iter().zip(copies.factors) {
            if factor != 1.0 {
                weights.iter_mut().for_each(|weight| *weight *= factor);
            }
        }
        self.mass = copies.mass;
        if negligible > 0.0 {
            let weights = self.a[..n].iter_mut().chain(&mut self.b[..m]);
            weights
                .filter(|weight| **weight < negligible * copies.mass)
                .for_each(|weight| *weight = 0.0);
        }
        if let Some(mass) = marginals.mass.filter(|_| is_padded) {
            let mass = check_mass(mass, self.totals)?;
            // Weight that could never move would only swamp the mass in rounding.
            let [source, target] = [&mut self.a[..n], &mut self.b[..m]].map(|weights| {
                weights.iter_mut().for_each(|weight| *weight = weight.min(2.0 * mass));
                sum(weights.iter().copied())
            });
            (self.a[n], self.b[m]) = ((target - mass).max(0.0), (source - mass).max(0.0));
            (self.mass, self.balance.mass) = (source + self.a[n], mass);
        }
        Ok(())
    }

    /// The last point of each side can take all of the other side's mass.
    fn load_priced(&mut self, inputs: &Inputs<'_>, normalize: bool) -> Result<()> {
        self.balance = Balance { mass: 0.0, factors: [1.0; 2], is_normalized: normalize };
        for (side, (all, prices)) in
            [&mut self.a, &mut self.b].into_iter().zip(&mut self.prices).enumerate()
        {
            let (measure, name, weights) =
                (inputs.sides()[side], SIDES[side], &mut all[..prices.len()]);
            read_side_prices(measure, name, prices)?;
            let total = match read_weights(measure, name, weights) {
                _ if weights.is_empty() => 0.0,
                Err(_) if !normalize && measure.weights.is_some_and(|own| own.is_zero_vector()) => {
                    0.0
                }
                total => total?,
            };
            self.balance.factors[side] = if normalize && total > 0.0 { 1.0 / total } else { 1.0 };
            weights.iter_mut().for_each(|weight| *weight *= self.balance.factors[side]);
            self.totals[side] = sum(weights.iter().copied());
        }
        // Where there is nothing at all, the last two points trade a unit for free.
        let [source, target] = if self.totals == [0.0; 2] { [1.0; 2] } else { self.totals };
        let [n, m] = self.prices.each_ref().map(|prices| prices.len());
        (self.a[n], self.b[m], self.mass) = (target, source, self.totals[0] + target);
        self.balance.mass = self.mass;
        Ok(())
    }
}

/// Fills `out` from one price or from as many, and checks them.
pub fn read_prices(
    prices: Matrix<'_>,
    name: std::fmt::Arguments<'_>,
    out: &mut [f64],
) -> Result<()> {
    let (len, mut one) = (prices.vector_len(name)?, [0.0]);
    if len != 1 && len != out.len() {
        return Err(Error::Shape(text!(
            "{name} has {len} entries, but there are {} points",
            out.len()
        )));
    }
    let given = if len == 1 { &mut one } else { &mut *out };
    prices.read_vector(name, given)?;
    if let Some(i) = given.iter().position(|&x| !(0.0..=1e300).contains(&x) && x != f64::INFINITY) {
        return Err(Error::Input(text!(
            "{name}[{i}] is {:?}; a price must be from 0 to 1e300, or inf",
            given[i]
        )));
    }
    out.iter_mut().take_while(|_| len == 1).for_each(|out| *out = one[0]);
    Ok(())
}

/// Without prices, none of a measure may be left.
pub fn read_side_prices(measure: &Measure<'_>, side: &str, out: &mut [f64]) -> Result<()> {
    read_prices(
        measure.prices.unwrap_or([f64::INFINITY][..].into()),
        format_args!("{side}.prices"),
        out,
    )
}

/// Fills `out` and returns the total.
pub fn read_weights(measure: &Measure<'_>, side: &str, out: &mut [f64]) -> Result<f64> {
    let Some(weights) = measure.weights else {
        out.fill(1.0 / out.len() as f64);
        return Ok(1.0);
    };
    read_distributed_masses(weights, format_args!("{side}.weights"), out, measure.part.ranks)
}

/// `read_weights`, of any vector.
pub fn read_masses(
    weights: Matrix<'_>,
    name: std::fmt::Arguments<'_>,
    out: &mut [f64],
) -> Result<f64> {
    read_distributed_masses(weights, name, out, Ranks::default())
}

fn read_distributed_masses(
    weights: Matrix<'_>,
    name: std::fmt::Arguments<'_>,
    out: &mut [f64],
    ranks: Ranks<'_>,
) -> Result<f64> {
    weights.read_vector(name, out)?;
    let mut total = Sum::default();
    for (i, &weight) in out.iter().enumerate() {
        if !(0.0..f64::INFINITY).contains(&weight) {
            return Err(Error::Input(text!(
                "{name}[{i}] is {weight:?}; weights must be finite and not negative"
            )));
        }
        total = total.plus(weight);
    }
    let (total, limits) = (ranks.total(total.value()), Limits::POSITIVE);
    if total == 0.0 {
        return Err(Error::Input(text!("{name} total 0; some weight must be positive")));
    }
    if !(limits.min..=limits.max).contains(&total) {
        return Err(Error::Range(text!("{name} total {total:?}; it must be {limits}")));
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
    sum(weights.col_iter().flat_map(|column| column.iter()).map(|&x| x.into()))
}

/// The position of a greatest weight.
pub fn heaviest(weights: &[f64]) -> usize {
    (0..weights.len()).max_by(|&p, &q| weights[p].total_cmp(&weights[q])).unwrap_or(0)
}
