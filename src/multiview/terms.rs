//! The objective: sliced values among clouds, and the plan that weighs them. The views come first
//! among the clouds, and then any references.

use super::ViewModel;
use crate::entropic::{Sinkhorn, SinkhornSpace, soften};
use crate::geometry::{CostScale, Start, or_one};
use crate::input::{Inputs, Measure, Shape};
use crate::numeric::{least_at, view, view_mut};
use crate::runtime::{Allocator, Buffer, Error, Result, Team};
use crate::simd;
use crate::sliced::{MaxSliced, Sliced};
use crate::solver::{Algorithm, Gathering, Input, Options, Solving, solve_part};

#[derive(Default)]
pub struct Cloud {
    pub points: Buffer<f64>,
    pub weights: Buffer<f64>,
    /// Of the objective, by the points.
    pub gradient: Buffer<f64>,
}

#[derive(Default)]
struct Term {
    ends: [usize; 2],
    value: f64,
    gradients: [Buffer<f64>; 2],
}

#[derive(Default)]
struct Lane {
    mean: <Sliced as Algorithm>::Workspace,
    max: <MaxSliced as Algorithm>::Workspace,
}

#[derive(Default)]
pub struct Terms {
    /// Those past the counts are stale.
    pub clouds: Vec<Cloud>,
    terms: Vec<Term>,
    counts: (usize, usize),
    lanes: Vec<Lane>,
    sinkhorn: SinkhornSpace,
    scale: CostScale,
    /// A row a view, and a column a reference or else a view.
    pub values: Buffer<f64>,
    pub plan: Buffer<f64>,
    pub epsilon: Option<f64>,
}

impl Cloud {
    pub fn reserve(&mut self, len: usize, components: usize) -> Result<()> {
        Allocator::allocating().reserve(&mut self.weights, len)?;
        Allocator::allocating()
            .reserve_each([&mut self.points, &mut self.gradient], len.saturating_mul(components))
    }

    fn measure(&self) -> Measure<'_> {
        let len = self.weights.len();
        Measure::new().weights(&self.weights[..]).points(view(
            &self.points,
            len,
            self.points.len() / len,
        ))
    }
}

impl Term {
    fn solve<M: Solving>(
        &mut self,
        space: &mut M::Workspace,
        clouds: &[Cloud],
        options: &Options,
        team: Team<'_>,
    ) -> Result<()> {
        let (method, allocator, [source, target]) = (
            M::default(),
            &mut Allocator::allocating(),
            self.ends.map(|end| clouds[end].measure()),
        );
        let inputs = Inputs { source, target, cost: None };
        let shape = method.shape(&inputs)?;
        self.value = solve_part((&method, space), (inputs, options, Start::Cold), (team, 1))?.value;
        team.proceed()?;
        if !self.value.is_finite() {
            return Err(Error::Range(text!("the mapped views overflow; scale them as in the fit")));
        }
        let derivatives = M::parts(space).derivatives.expect("a method with gradients");
        for (end, (gradient, len)) in self.gradients.iter_mut().zip(shape.counts()).enumerate() {
            allocator.reserve(gradient, len * shape.d)?;
            gradient.fill(0.0);
            derivatives.add(Input::Points, end, team, view_mut(gradient, len, shape.d))?;
        }
        Ok(())
    }
}

impl Terms {
    pub fn prepare(&mut self, views: usize, references: usize, threads: usize) -> Result<()> {
        let (allocator, columns) =
            (&mut Allocator::allocating(), if references > 0 { references } else { views });
        allocator
            .reserve_each([&mut self.values, &mut self.plan], views.saturating_mul(columns))?;
        let count = if references > 0 { views * references } else { views * (views - 1) / 2 };
        let mut pairs = (0..views).flat_map(|s| {
            if references > 0 { views..views + references } else { s + 1..views }
                .map(move |t| [s, t])
        });
        allocator.reserve_many(&mut self.terms, count, |_, _, term| {
            term.ends = pairs.next().expect("as many as were counted");
            Ok(())
        })?;
        allocator.reserve_many(&mut self.clouds, views + references, |_, _, _| Ok(()))?;
        self.counts = (views, count);
        allocator.reserve_many(&mut self.lanes, threads, |_, _, _| Ok(()))
    }

    /// A row a view.
    pub fn shape(&self) -> (usize, usize) {
        (self.counts.0, self.values.len() / self.counts.0.max(1))
    }

    /// The objective, and the clouds' gradients. The first call settles an unset epsilon.
    /// With `only`, every view goes to that reference.
    pub fn evaluate(
        &mut self,
        method: &ViewModel,
        call: &Gathering<'_, '_>,
        only: Option<usize>,
    ) -> Result<f64> {
        let ((views, columns), terms) = (self.shape(), &mut self.terms[..self.counts.1]);
        // A rough maximum is good enough to descend on.
        let options = &Options::new()
            .normalize(true)
            .projections(call.options.projections)
            .seed(call.options.seed)
            .orthogonal(true)
            .tolerance(1e-6)
            .restarts(2);
        call.team.try_share(self.lanes.iter_mut(), terms.iter_mut(), |team, lane, term| {
            match method.max_sliced {
                true => term.solve::<MaxSliced>(&mut lane.max, &self.clouds, options, team),
                false => term.solve::<Sliced>(&mut lane.mean, &self.clouds, options, team),
            }
        })?;
        let places = |[s, t]: [usize; 2]| {
            if t >= views {
                [s * columns + t - views; 2]
            } else {
                [s * columns + t, t * columns + s]
            }
        };
        self.values.fill(f64::INFINITY);
        terms.iter().for_each(|term| {
            places(term.ends).into_iter().for_each(|at| self.values[at] = term.value)
        });
        let value = match only {
            Some(reference) => {
                let shares = self.plan.iter_mut().enumerate();
                shares.for_each(|(at, out)| {
                    *out = f64::from(at % columns == reference) / views as f64
                });
                simd::active().dot(&self.plan, &self.values)
            }
            None => self.weigh(method, call.team)?,
        };
        self.clouds.iter_mut().for_each(|cloud| cloud.gradient.fill(0.0));
        for term in &self.terms[..self.counts.1] {
            let [first, second] = places(term.ends);
            let share = self.plan[first] + if first == second { 0.0 } else { self.plan[second] };
            for (end, gradient) in term.ends.into_iter().zip(&term.gradients) {
                simd::active().add_scaled(share, gradient, &mut self.clouds[end].gradient);
            }
        }
        Ok(value)
    }

    /// The entropic plan and its objective when only the views' weights are kept: a softmax a row.
    fn choose_freely(&mut self, method: &ViewModel) -> Result<f64> {
        let ((views, columns), settled) = (self.shape(), self.epsilon);
        let Self { values, plan, scale, .. } = self;
        let epsilon = settled.map_or_else(
            || {
                plan.fill(1.0);
                scale.reserve(&mut Allocator::allocating(), Shape::of_points(views, columns, 0))?;
                let cost = |s: usize, t: usize| values[s * columns + t];
                method.epsilon.resolve(|| {
                    Ok(or_one(scale.of_entries([&plan[..views], &plan[..columns]], cost)))
                })
            },
            Ok,
        )?;
        let rows = values.chunks(columns).zip(plan.chunks_mut(columns)).map(|(costs, out)| {
            soften(costs, 1.0 / epsilon, 1.0 / views as f64, out);
            let nearest = least_at(costs);
            costs[nearest] + epsilon * (out[nearest] * (views * columns) as f64).ln()
        });
        let value = rows.sum::<f64>() / views as f64;
        self.epsilon = Some(epsilon);
        Ok(value)
    }

    /// Sets the plan, and returns the objective. A view's value against itself comes as +inf, and becomes 0.
    fn weigh(&mut self, method: &ViewModel, team: Team<'_>) -> Result<f64> {
        let ((views, columns), mut entropic) = (self.shape(), None);
        let share = 1.0 / self.values.iter().filter(|value| value.is_finite()).count() as f64;
        self.plan
            .iter_mut()
            .zip(&*self.values)
            .for_each(|(out, value)| *out = if value.is_finite() { share } else { 0.0 });
        if method.has_free_shares() {
            entropic = Some(self.choose_freely(method)?);
        } else if method.is_hierarchical {
            let mut sinkhorn = Sinkhorn::new();
            sinkhorn.epsilon = self
                .epsilon
                .map_or(method.epsilon, |epsilon| Sinkhorn::new().epsilon(epsilon).epsilon);
            let inputs = Inputs {
                source: Measure::new(),
                target: Measure::new(),
                cost: Some(view(&self.values, views, columns).into()),
            };
            let found = solve_part(
                (&sinkhorn, &mut self.sinkhorn),
                (inputs, &Options::new(), Start::Cold),
                (team.nested().alone(), 1),
            )?;
            team.proceed()?;
            self.plan.fill(0.0);
            Sinkhorn::parts(&self.sinkhorn)
                .plan
                .expect("a stored kernel")
                .for_each(|s, t, mass| self.plan[s * columns + t] = mass);
            (self.epsilon, entropic) = (found.epsilon, Some(found.value));
        }
        self.values.iter_mut().filter(|value| value.is_infinite()).for_each(|value| *value = 0.0);
        Ok(entropic.unwrap_or_else(|| simd::active().dot(&self.plan, &self.values)))
    }
}
