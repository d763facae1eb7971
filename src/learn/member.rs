//! The checked copy of one graph, and what a plan carries between it and an atom.

use super::atoms::Frame;
use super::options::{GraphModel, Kind};
use crate::geometry::{Ground, Metric, Structure};
use crate::input::{Balance, Form, Measure, read_weights};
use crate::numeric::{multiply, multiply_shared, view, view_mut};
use crate::runtime::{Allocator, Buffer, Error, Result, Team};
use crate::simd;
use crate::solver::named;

/// Squares of entries stay far from overflow, and from underflow.
const MAX_ENTRY: f64 = 1e100;
const DISTANCES: Ground = Ground::new(Metric::Euclidean, 1.0);

/// What is asked of every graph of a call.
#[derive(Clone, Copy)]
pub struct Requirements {
    pub d: usize,
    pub ignores_features: bool,
    pub normalize: bool,
    pub needs_dense: bool,
    pub allows_unknown: bool,
}

impl Requirements {
    pub fn new(method: &GraphModel, d: usize, normalize: bool) -> Self {
        let (ignores_features, needs_dense) =
            (d == 0 && method.ignores_features(), method.kind == Kind::Factorization);
        Self { d, ignores_features, normalize, needs_dense, allows_unknown: false }
    }
}

#[derive(Default)]
pub struct Member {
    /// Its place in the collection.
    pub number: usize,
    pub structure: Structure,
    pub features: Buffer<f64>,
    /// They total 1.
    pub weights: Buffer<f64>,
    /// The structure before it is made dense.
    given: Structure,
    work: Buffer<f64>,
    pub thin: Buffer<f64>,
}

impl Member {
    /// Up to this size every form is made dense, which is quicker, and breaks ties alike.
    pub const DENSE_NODES: usize = 256;

    /// The form in which a structure is held.
    pub fn form(len: usize, given: Form, demands: Requirements) -> Form {
        if len <= Self::DENSE_NODES || demands.needs_dense || given.is_dense() {
            Form::Dense
        } else {
            given
        }
    }

    /// For plans to atoms of `size` nodes.
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        (len, given): (usize, Form),
        size: usize,
        demands: Requirements,
    ) -> Result<()> {
        if given != Form::Dense {
            self.given.reserve(allocator, len, given, DISTANCES)?;
        }
        if allocator.is_reserving {
            self.structure.reserve(
                allocator,
                len.min(Self::DENSE_NODES),
                Form::Dense,
                DISTANCES,
            )?;
        }
        self.structure.reserve(allocator, len, Self::form(len, given, demands), DISTANCES)?;
        allocator.reserve(&mut self.features, len.saturating_mul(demands.d))?;
        allocator.reserve(&mut self.weights, len)?;
        allocator.reserve(&mut self.work, len.saturating_mul(size))?;
        allocator.reserve(&mut self.thin, given.rank().saturating_mul(size.max(given.rank())))
    }

    pub fn len(&self) -> usize {
        self.weights.len()
    }

    /// If entries may be unknown, `inspect` must follow once they are filled in.
    pub fn load(
        &mut self,
        (k, measure): (usize, &Measure<'_>),
        size: usize,
        demands: Requirements,
        team: Team<'_>,
    ) -> Result<()> {
        self.number = k;
        named(k, |name| {
            let measure = &Measure {
                features: measure.features.filter(|_| !demands.ignores_features),
                ..*measure
            };
            let (len, form) = Form::of(measure, name)?;
            let d = measure.features.map_or(0, |features| features.size().1);
            if d != demands.d {
                let advice = if demands.d == 0 { ". Set alpha to 1 to leave them out" } else { "" };
                return Err(Error::Shape(text!(
                    "{name}.features has {d} columns, but the model has {}{advice}",
                    demands.d
                )));
            }
            self.reserve(&mut Allocator::allocating(), (len, form), size, demands)?;
            self.read_weights(measure, name, demands.normalize)?;
            if self.structure.form == form {
                self.structure.read(measure, name, team)?;
            } else {
                self.given.read(measure, name, team)?;
                if matches!(form, Form::Points { .. }) {
                    self.given.inspect(&format_args!("the distances among {name}.points"))?;
                }
                self.structure.values.fill(0.0);
                self.structure
                    .values
                    .chunks_mut(len)
                    .enumerate()
                    .for_each(|(i, row)| self.given.add_row(i, false, 1.0, row));
            }
            if let Some(features) = measure.features.filter(|_| d > 0) {
                features.read_rows(format_args!("{name}.features"), 0..len, &mut self.features)?;
            }
            if demands.allows_unknown { Ok(()) } else { self.inspect(name) }
        })
    }

    fn read_weights(&mut self, measure: &Measure<'_>, name: &str, normalize: bool) -> Result<()> {
        let total = read_weights(measure, name, &mut self.weights)?;
        Balance::new([1.0, total], normalize).map_err(|_| {
            Error::Unbalanced(text!("{name}.weights total {total:?}, but a model of graphs needs a total of 1. Set the option normalize to scale them"))
        })?;
        self.weights.iter_mut().for_each(|weight| *weight /= total);
        Ok(())
    }

    pub fn inspect(&mut self, name: &str) -> Result<()> {
        self.structure.inspect(&format_args!("{name}.structure"))?;
        let (largest, d) = (self.structure.largest, self.features.len() / self.len());
        if largest > 0.0 && !(1.0 / MAX_ENTRY..=MAX_ENTRY).contains(&largest) {
            return Err(Error::Range(text!(
                "the largest entry of {name}.structure is {largest:e}; scale it into the range 1e-100 to 1e100"
            )));
        }
        match self.features.iter().position(|x| x.is_nan() || x.abs() > MAX_ENTRY) {
            Some(at) => Err(Error::Input(text!(
                "{name}.features[{}, {}] is {:?}; it must be finite, and within 1e100 of 0",
                at / d,
                at % d,
                self.features[at]
            ))),
            None => Ok(()),
        }
    }

    pub fn measure(&self) -> Measure<'_> {
        let measure =
            Measure::new().structure(self.structure.as_input()).weights(&self.weights[..]);
        match self.features.len() / self.len() {
            0 => measure,
            d => measure.features(view(&self.features, self.len(), d)),
        }
    }

    /// Writes T' A T, T' X and T' 1. The objective of a plan T depends on the graph through them alone.
    pub fn project(
        &mut self,
        plan: &[f64],
        frame: Frame,
        team: Team<'_>,
        out: &mut [f64],
    ) -> Result<()> {
        let (len, Frame { size, d }, [structure, features, weights]) =
            (self.len(), frame, frame.split_mut(out));
        let back = view(plan, len, size).transpose();
        self.work.fill(0.0);
        self.structure.add_before((1.0, false), plan, &mut self.thin, &mut self.work, team)?;
        multiply_shared(structure, back, view(&self.work, len, size), team)?;
        multiply(view_mut(features, size, d), 1.0, back, view(&self.features, len, d));
        weights.fill(0.0);
        plan.chunks(size).for_each(|row| simd::active().add_scaled(1.0, row, weights));
        Ok(())
    }

    /// Writes the atom as the plan lays it on this graph's nodes.
    pub fn push(
        &mut self,
        plan: &[f64],
        frame: Frame,
        atom: &[f64],
        team: Team<'_>,
        out: &mut [f64],
    ) -> Result<()> {
        let (len, Frame { size, d }, given) = (self.len(), frame, frame.split(atom));
        let (own, plan) = (Frame { size: len, d }, view(plan, len, size));
        let [structure, features, weights] = own.split_mut(out);
        multiply_shared(&mut self.work, plan, view(given[0], size, size), team)?;
        multiply_shared(structure, view(&self.work, len, size), plan.transpose(), team)?;
        multiply(view_mut(features, len, d), 1.0, plan, view(given[1], size, d));
        let inverse = |weight: f64| if weight > 1e-150 { 1.0 / weight } else { 0.0 };
        weights.iter_mut().zip(&*self.weights).for_each(|(out, &weight)| *out = inverse(weight));
        for (i, factor) in weights.iter().enumerate() {
            structure[i * len..][..len]
                .iter_mut()
                .zip(&*weights)
                .for_each(|(x, other)| *x *= factor * other);
            features[i * d..][..d].iter_mut().for_each(|x| *x *= factor);
        }
        weights.copy_from_slice(&self.weights);
        Ok(())
    }
}
