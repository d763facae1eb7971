//! The option table: name, type, range, help, and where each value lives. Defaults are those of
//! the Rust API, read from a new solver.

use super::engine::Engine;
use crate::geometry::{Matrix, Metric};
use crate::runtime::{Limits, Result, THREADS};
use crate::solver::Options;
use crate::{Precision, Sinkhorn};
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
    (flag $($place:tt)*) => { Access::Int(Limits::FLAG, |e| field!(get e, $($place)*).into(), |e, x| field!(set e, x != 0, $($place)*)) };
    (choice [$($name:literal => $value:expr),*], $($place:tt)*) => {
        Access::Text(
            &[$($name),*],
            |e| [$($value),*].iter().position(|&x| x == field!(get e, $($place)*)).expect("every value has a name"),
            |e, k| field!(set e, [$($value),*][k], $($place)*),
        )
    };
    (get $engine:ident, Options.$field:ident) => { $engine.options().$field };
    (get $engine:ident, $method:ident.$field:ident) => { $engine.method::<$method>().$field };
    (set $engine:ident, $value:expr, Options.$field:ident) => { $engine.edit_options(|options| options.$field = $value) };
    (set $engine:ident, $value:expr, $method:ident.$field:ident) => { $engine.edit_method::<$method>(|method| method.$field = $value) };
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
    access: field!(real Options::POWER, Options.power),
};

pub(super) static NORMALIZE: OptionRow = OptionRow {
    name: c"normalize",
    help: c"Scales the weights of each measure to a total of 1.",
    access: field!(flag Options.normalize),
};

pub(super) static TOLERANCE: OptionRow = OptionRow {
    name: c"tolerance",
    help: c"The marginal error, and for exact transport the relative gap, that counts as solved.",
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
