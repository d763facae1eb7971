//! The method table. It drives validation, introspection, the header's names and the reference page.

use super::engine::{Engine, create};
use super::options::{self as option, OptionRow};
use super::results::{self as result, ResultRow};
use super::status::Failure;
use crate::runtime::Result;
use crate::{Emd, Sinkhorn};
use std::ffi::CStr;

pub(super) struct MethodRow {
    pub name: &'static CStr,
    pub help: &'static CStr,
    pub create: fn() -> Result<Box<dyn Engine>>,
    options: &'static [&'static [&'static OptionRow]],
    results: &'static [&'static [&'static ResultRow]],
}

static COMMON_OPTIONS: &[&OptionRow] =
    &[&option::NORMALIZE, &option::TIME_LIMIT, &option::THREAD_COUNT];
static LINEAR_OPTIONS: &[&OptionRow] = &[
    &option::METRIC,
    &option::POWER,
    &option::TOLERANCE,
    &option::MAX_ITERATIONS,
    &option::WARM_START,
    &option::INITIAL_SOURCE_POTENTIAL,
    &option::INITIAL_TARGET_POTENTIAL,
];
static COMMON_RESULTS: &[&ResultRow] = &[&result::VALUE, &result::STATUSES];
static LINEAR_RESULTS: &[&ResultRow] = &[
    &result::PLAN,
    &result::SOURCE_POTENTIAL,
    &result::TARGET_POTENTIAL,
    &result::TRANSPORT_COST,
    &result::MARGINAL_ERROR,
    &result::DUALITY_GAP,
    &result::ITERATIONS,
    &result::WARM_STARTED,
];

pub(super) static METHODS: &[MethodRow] = &[
    MethodRow {
        name: c"emd",
        help: c"Exact transport, by the network simplex. The value is <T, C>.",
        create: create::<Emd>,
        options: &[LINEAR_OPTIONS, COMMON_OPTIONS],
        results: &[COMMON_RESULTS, &[&result::DISTANCE], LINEAR_RESULTS],
    },
    MethodRow {
        name: c"sinkhorn",
        help: c"Entropic transport. The value is <T, C> + epsilon KL(T, a b').",
        create: create::<Sinkhorn>,
        options: &[
            &[&option::EPSILON, &option::RELATIVE_EPSILON, &option::PRECISION],
            LINEAR_OPTIONS,
            COMMON_OPTIONS,
        ],
        results: &[COMMON_RESULTS, &[&result::EPSILON], LINEAR_RESULTS],
    },
];

pub(super) fn find(name: &str) -> Result<&'static MethodRow, Failure> {
    let found = METHODS.iter().find(|row| row.name.to_bytes() == name.as_bytes());
    found.ok_or_else(|| {
        Failure::unknown(
            format_args!("there is no method"),
            name,
            METHODS.iter().map(|row| row.name),
        )
    })
}

impl MethodRow {
    pub fn options(&self) -> impl Iterator<Item = &'static OptionRow> + use<> {
        self.options.iter().copied().flatten().copied()
    }

    pub fn results(&self) -> impl Iterator<Item = &'static ResultRow> + use<> {
        self.results.iter().copied().flatten().copied()
    }

    pub fn option(&self, name: &str) -> Result<&'static OptionRow, Failure> {
        self.options().find(|row| row.name.to_bytes() == name.as_bytes()).ok_or_else(|| {
            let known = self.options().map(|row| row.name);
            Failure::unknown(format_args!("the method {:?} has no option", self.name), name, known)
        })
    }

    pub fn result(&self, name: &str) -> Result<&'static ResultRow, Failure> {
        self.results().find(|row| row.name.to_bytes() == name.as_bytes()).ok_or_else(|| {
            let known = self.results().map(|row| row.name);
            Failure::unknown(format_args!("the method {:?} has no result", self.name), name, known)
        })
    }
}
