//! The option table: name, type, range, help, and where each value lives. Defaults are those of
//! the Rust API, read from a new solver.

use super::engine::Engine;
use crate::geometry::{Matrix, Metric};
use crate::runtime::{Limits, Result, THREADS};
use crate::sliced::{Family, ORDER, Slicer};
use crate::solver::Options;
use crate::{Curve, Hcp, MaxSliced, Precision, Sinkhorn, Sliced, Subspaces};
use std::ffi::CStr;

pub(super) struct OptionRow {
    pub name: &'static CStr,
    pub help: &'static CStr,
    pub access: Access,
}

type Get<T> = fn(&(dyn Engine + 'static)) -> T;
type Set<T> = fn(&mut (dyn Engine + 'static), T) -> Result<()>;

pub(super) enum Access {
    /// NaN stands for unset.
    Real(Limits, Get<f64>, Set<f64>),
    Int(Limits, Get<i64>, Set<i64>),
    /// The value is a position among the choices.
    Text(&'static [&'static CStr], Get<usize>, Set<usize>),
    Matrix(fn(&mut (dyn Engine + 'static), Option<Matrix<'_>>) -> Result<()>),
}

/// An option that is a field of `Options`, or of the method's own type.
macro_rules! field {
    (real $limits:expr, $($place:tt)*) => { Access::Real($limits, |e| field!(get e, $($place)*), |e, x| field!(set e, x, $($place)*)) };
    (int $limits:expr, $($place:tt)*) => { Access::Int($limits, |e| field!(get e, $($place)*) as i64, |e, x| field!(set e, x as _, $($place)*)) };
    (flag $($place:tt)*) => { Access::Int(Limits::FLAG, |e| field!(get e, $($place)*).into(), |e, x| field!(set e, x != 0, $($place)*)) };
    (choice [$($name:literal => $value:expr),*], $($place:tt)*) => {
        Access::Text(
            &[$($name),*],
            |e| [$($value),*].iter().position(|&x| x == field!(get e, $($place)*)).expect("every value has a name"),
            |e, k| field!(set e, [$($value),*][k], $($place)*),
        )
    };
    (get $engine:ident, Options.$field:ident) => { $engine.options().$field };
    (get $engine:ident, $method:ident$(.$field:ident)+) => { $engine.method::<$method>()$(.$field)+ };
    (set $engine:ident, $value:expr, Options.$field:ident) => { $engine.edit_options(|options| options.$field = $value) };
    (set $engine:ident, $value:expr, $method:ident$(.$field:ident)+) => { $engine.edit_method::<$method>(|method| method$(.$field)+ = $value) };
}

pub(super) static METRIC: OptionRow = OptionRow {
    name: c"metric",
    help: c"The distance between points, when no cost is given.",
    access: field!(choice [
        c"euclidean" => Metric::Euclidean,
        c"manhattan" => Metric::Manhattan,
        c"chebyshev" => Metric::Chebyshev,
        c"cosine" => Metric::Cosine,
        c"great_circle" => Metric::GreatCircle
    ], Options.metric),
};

pub(super) static POWER: OptionRow = OptionRow {
    name: c"power",
    help: c"The cost from points is the metric to this power.",
    access: field!(real Limits::POSITIVE, Options.power),
};

pub(super) static NORMALIZE: OptionRow = OptionRow {
    name: c"normalize",
    help: c"Scales the weights of each measure to a total of 1.",
    access: field!(flag Options.normalize),
};

pub(super) static TOLERANCE: OptionRow = OptionRow {
    name: c"tolerance",
    help: c"The marginal error, relative gap or relative gain of a further step that counts as solved.",
    access: field!(real Options::TOLERANCE, Options.tolerance),
};

pub(super) static MAX_ITERATIONS: OptionRow = OptionRow {
    name: c"max_iterations",
    help: c"Stops after this many iterations.",
    access: Access::Int(
        Options::MAX_ITERATIONS,
        |engine| engine.iteration_limit() as i64,
        |engine, count| field!(set engine, Some(count as u64), Options.max_iterations),
    ),
};

pub(super) static TIME_LIMIT: OptionRow = OptionRow {
    name: c"time_limit",
    help: c"Stops after this many seconds.",
    access: field!(real Options::TIME_LIMIT, Options.time_limit),
};

pub(super) static WARM_START: OptionRow = OptionRow {
    name: c"warm_start",
    help: c"Starts from the last solve if it had the same sizes.",
    access: field!(flag Options.warm_start),
};

pub(super) static THREAD_COUNT: OptionRow = OptionRow {
    name: c"threads",
    help: c"0 takes what the process may use. KANTOR_NUM_THREADS changes the default.",
    access: Access::Int(
        THREADS,
        |engine| engine.shared().requested_threads() as i64,
        |engine, count| field!(set engine, Some(count as usize), Options.threads),
    ),
};

pub(super) static INITIAL_SOURCE_POTENTIAL: OptionRow = OptionRow {
    name: c"initial_source_potential",
    help: c"A start for the next solve only, n x 1. NaN entries are filled by c-transform.",
    access: Access::Matrix(|engine, potential| engine.shared_mut().set_potential(0, potential)),
};

pub(super) static INITIAL_TARGET_POTENTIAL: OptionRow = OptionRow {
    name: c"initial_target_potential",
    help: c"A start for the next solve only, m x 1. NaN entries are filled by c-transform.",
    access: Access::Matrix(|engine, potential| engine.shared_mut().set_potential(1, potential)),
};

pub(super) static EPSILON: OptionRow = OptionRow {
    name: c"epsilon",
    help: c"The regularisation, in units of the cost.",
    access: Access::Real(
        Sinkhorn::EPSILON,
        |engine| field!(get engine, Sinkhorn.epsilon).unwrap_or(f64::NAN),
        |engine, x| field!(set engine, (!x.is_nan()).then_some(x), Sinkhorn.epsilon),
    ),
};

pub(super) static RELATIVE_EPSILON: OptionRow = OptionRow {
    name: c"relative_epsilon",
    help: c"An unset epsilon is this times the weighted mean of C_ij - min_j C_ij.",
    access: field!(real Sinkhorn::EPSILON, Sinkhorn.relative_epsilon),
};

pub(super) static PRECISION: OptionRow = OptionRow {
    name: c"precision",
    help: c"The type that the n x m kernel is stored in.",
    access: field!(choice [c"double" => Precision::Double, c"single" => Precision::Single], Sinkhorn.precision),
};

pub(super) static POWER_OF_GAPS: OptionRow = OptionRow {
    name: c"power",
    help: c"The p of W_p. At infinity the value is the widest gap that carries mass.",
    access: field!(real ORDER, Options.power),
};

pub(super) static SEED: OptionRow = OptionRow {
    name: c"seed",
    help: c"Chooses the random directions and starts.",
    access: field!(int Options::SEED, Options.seed),
};

pub(super) static RESTARTS: OptionRow = OptionRow {
    name: c"restarts",
    help: c"The starts of the local search beyond its first. The best result is kept.",
    access: Access::Int(
        Options::RESTARTS,
        |engine| engine.restart_count() as i64,
        |engine, count| field!(set engine, Some(count as u64), Options.restarts),
    ),
};

pub(super) static PROJECTIONS: OptionRow = OptionRow {
    name: c"projections",
    help: c"The number of random directions, or of subspaces.",
    access: field!(int Options::PROJECTIONS, Options.projections),
};

pub(super) static ORTHOGONAL: OptionRow = OptionRow {
    name: c"orthogonal",
    help: c"Draws the random directions in orthonormal blocks.",
    access: field!(flag Options.orthogonal),
};

pub(super) static DIRECTIONS: OptionRow = OptionRow {
    name: c"directions",
    help: c"Directions to use in place of random ones, one a row. Their lengths do not matter.",
    access: Access::Matrix(|engine, directions| {
        let table = directions.map(|given| Options::new().directions(given)).transpose()?;
        field!(set engine, table.and_then(|options| options.directions), Options.directions)
    }),
};

macro_rules! slicer_options {
    ($method:ident) => {
        &[
            &OptionRow {
                name: c"family",
                help: c"A point goes to its distance from radius times the direction, or through a polynomial.",
                access: field!(choice [c"circular" => Family::Circular, c"polynomial" => Family::Polynomial], $method.slicer.family),
            },
            &OptionRow {
                name: c"radius",
                help: c"Of the circular family. Choose it near the size of the clouds.",
                access: field!(real Slicer::RADIUS, $method.slicer.radius),
            },
            &OptionRow {
                name: c"degree",
                help: c"Of the homogeneous polynomial. It must be odd.",
                access: field!(int Slicer::DEGREE, $method.slicer.degree),
            },
        ]
    };
}

pub(super) static MEAN_SLICER: &[&OptionRow] = slicer_options!(Sliced);
pub(super) static MAX_SLICER: &[&OptionRow] = slicer_options!(MaxSliced);

pub(super) static HCP: &[&OptionRow] = &[
    &OptionRow {
        name: c"curve",
        help:
            c"The Hilbert curve splits each cloud at its medians, or cuts its bounding box evenly.",
        access: field!(choice [c"adaptive" => Curve::Adaptive, c"box" => Curve::Box], Hcp.curve),
    },
    &OptionRow {
        name: c"order",
        help: c"The box curve has 2^order cells along each axis.",
        access: field!(int Hcp::ORDER, Hcp.order),
    },
    &OptionRow {
        name: c"subspaces",
        help: c"Compares the clouds whole, or takes the mean or the worst over subspaces.",
        access: field!(choice [
            c"none" => Subspaces::None,
            c"mean" => Subspaces::Mean,
            c"worst" => Subspaces::Worst
        ], Hcp.subspaces),
    },
    &OptionRow {
        name: c"subspace_dimension",
        help: c"The dimension of each subspace, which takes as many rows of directions.",
        access: field!(int Hcp::SUBSPACE_DIMENSION, Hcp.subspace_dimension),
    },
];
