//! The options that many methods share.

use super::{Access, OptionRow};
use crate::runtime::{Limits, THREADS};
use crate::{Device, Metric, Options};

pub static METRIC: OptionRow = OptionRow {
    name: c"metric",
    help: c"The distance between points, or features, where no cost or structure is given.",
    access: field!(metric Options.metric),
};

pub static POWER: OptionRow = OptionRow {
    name: c"power",
    help: c"The cost from points or features is the metric to this power.",
    access: field!(real Limits::POSITIVE, Options.power),
};

pub static PERIOD: OptionRow = period!(Options.period);

pub static NORMALIZE: OptionRow = OptionRow {
    name: c"normalize",
    help: c"Scales the weights of each measure to a total of 1.",
    access: field!(flag Options.normalize),
};

pub static TOLERANCE: OptionRow = OptionRow {
    name: c"tolerance",
    help: c"The marginal error, relative gap, or gain or length of a further step that counts as solved.",
    access: Access::Real(
        Options::TOLERANCE,
        |engine| engine.options().tolerance,
        |engine, tolerance| field!(set engine, (!tolerance.is_nan()).then_some(tolerance), Options.chosen_tolerance),
    ),
};

pub static MAX_ITERATIONS: OptionRow = OptionRow {
    name: c"max_iterations",
    help: c"Stops after this many iterations.",
    access: Access::Int(
        Options::MAX_ITERATIONS,
        |engine| engine.iteration_limit() as i64,
        |engine, count| field!(set engine, Some(count as u64), Options.max_iterations),
    ),
};

pub static TIME_LIMIT: OptionRow = OptionRow {
    name: c"time_limit",
    help: c"Stops after this many seconds.",
    access: field!(real Options::TIME_LIMIT, Options.time_limit),
};

pub static GRACE_TIME: OptionRow = OptionRow {
    name: c"grace_time",
    help: c"The seconds that a call may take to finish its results after a cancellation or time_limit. Those that are unfinished then are absent.",
    access: field!(real Options::TIME_LIMIT, Options.grace_time),
};

pub static WARM_START: OptionRow = OptionRow {
    name: c"warm_start",
    help: c"Starts from the last solve if it had the same sizes.",
    access: field!(flag Options.warm_start),
};

pub static THREAD_COUNT: OptionRow = OptionRow {
    name: c"threads",
    help: c"0 takes what the process may use. KANTOR_NUM_THREADS changes the default.",
    access: Access::Int(
        THREADS,
        |engine| engine.shared().requested_threads() as i64,
        |engine, count| field!(set engine, Some(count as usize), Options.threads),
    ),
};

pub static DEVICE: &[&OptionRow] = &[
    &OptionRow {
        name: c"device",
        help: c"What the solver computes on: the processor, or a device such as a GPU, through OpenCL.",
        access: field!(choice [c"cpu" => Device::Cpu, c"opencl" => Device::OpenCl], Options.device),
    },
    &OptionRow {
        name: c"device_index",
        help: c"Which device of that kind, counted from 0 in the list of their names.",
        access: field!(int Options::DEVICE_INDEX, Options.device_index),
    },
];

pub static INITIAL_SOURCE_POTENTIAL: OptionRow = OptionRow {
    name: c"initial_source_potential",
    help: c"A start for the next solve only, n x 1. NaN entries are filled by c-transform.",
    access: Access::Matrix(|engine, potential| engine.shared_mut().set_potential(0, potential)),
};

pub static INITIAL_TARGET_POTENTIAL: OptionRow = OptionRow {
    name: c"initial_target_potential",
    help: c"A start for the next solve only, m x 1. NaN entries are filled by c-transform.",
    access: Access::Matrix(|engine, potential| engine.shared_mut().set_potential(1, potential)),
};

pub static SEED: OptionRow = OptionRow {
    name: c"seed",
    help: c"Chooses the random directions and starts.",
    access: field!(int Options::SEED, Options.seed),
};

pub static RESTARTS: OptionRow = OptionRow {
    name: c"restarts",
    help: c"The starts of the local search beyond its first. The best result is kept.",
    access: Access::Int(
        Options::RESTARTS,
        |engine| engine.restart_count() as i64,
        |engine, count| field!(set engine, Some(count as u64), Options.restarts),
    ),
};

pub static MEMORY_LIMIT: OptionRow = OptionRow {
    name: c"memory_limit",
    help: c"The most bytes for an array of an entry a pair. Unset, three quarters of the memory that the process may use.",
    access: field!(optional Limits::NON_NEGATIVE, Options.memory_limit),
};
