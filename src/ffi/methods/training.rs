//! The rows of the losses, of the models of views, and of domain adaptation.

use super::row::{
    COMMON_OPTIONS, COMMON_RESULTS, GRADIENTS, LINEAR_OPTIONS, LINEAR_RESULTS, MEMORY_LIMIT,
    MethodRow, RUNNING, SEARCH_OPTIONS, STOPPING_OPTIONS,
};
use crate::ffi::engine::{create, create_with};
use crate::ffi::options::{self as option, OptionRow};
use crate::ffi::results::{self as result, ResultRow};
use crate::ffi::traits::{
    KANTOR_TRAIT_FIT as FIT, KANTOR_TRAIT_MODEL, KANTOR_TRAIT_SOLVE as SOLVE,
    KANTOR_TRAIT_TRANSFORM as TRANSFORM,
};
use crate::{
    AmortizedMaxSliced, BarycentricMap, Conditional, KernelFusion, SinkhornEnergy, SinkhornLpl1,
    ViewModel,
};

static GROUND: &[&OptionRow] = &[&option::METRIC, &option::POWER];
static DIRECTIONS: &[&OptionRow] = &[&option::PROJECTIONS, &option::SEED];
static VIEW_RESULTS: &[&ResultRow] = &[
    &result::VALUE,
    &result::MAPPED,
    &result::MAPS,
    &result::MAP_OFFSETS,
    &result::VIEW_VALUES,
    &result::LOSS_HISTORY,
    &result::ITERATIONS,
];

const MODEL: u64 = FIT | TRANSFORM | KANTOR_TRAIT_MODEL;

pub const CONDITIONAL: MethodRow = MethodRow {
    name: c"conditional",
    help: c"The mean cost of two one-sided plans. Each is a softmax of the distances between features, or without them, of the cost.",
    traits: SOLVE,
    create: create::<Conditional>,
    options: &[option::CONDITIONAL, GROUND, &[&option::PERIOD], MEMORY_LIMIT, COMMON_OPTIONS],
    results: &[COMMON_RESULTS, &[&result::EPSILON, &result::PLAN], GRADIENTS, &[&result::SOURCE_FEATURE_GRADIENT, &result::TARGET_FEATURE_GRADIENT]],
};

pub const SINKHORN_ENERGY: MethodRow = MethodRow {
    name: c"sinkhorn_energy",
    help: c"The minibatch energy distance. Each measure's halves are two batches, and the value is the mean of sinkhorn between the measures' batches, less that within them.",
    traits: SOLVE,
    create: create::<SinkhornEnergy>,
    options: &[option::ENERGY, LINEAR_OPTIONS, MEMORY_LIMIT, COMMON_OPTIONS, option::DEVICE],
    results: &[COMMON_RESULTS, &[&result::EPSILON, &result::MARGINAL_ERROR, &result::ITERATIONS], &[&result::SOURCE_GRADIENT, &result::TARGET_GRADIENT]],
};

pub const AMORTIZED_MAX_SLICED: MethodRow = MethodRow {
    name: c"amortized_max_sliced",
    help: c"W_p^p along the direction that a learned linear model gives. It is w + X'u / n + Y'v / m, for the points X and Y.",
    traits: SOLVE,
    create: create::<AmortizedMaxSliced>,
    options: &[option::AMORTIZED, &[&option::POWER_OF_GAPS, &option::WARM_START], COMMON_OPTIONS],
    results: &[COMMON_RESULTS, &[&result::DISTANCE, &result::DIRECTION, &result::PARAMETERS, &result::PARAMETER_GRADIENT, &result::WARM_STARTED], GRADIENTS],
};

pub const SINKHORN_LPL1: MethodRow = MethodRow {
    name: c"sinkhorn_lpl1",
    help: c"Entropic transport that keeps the classes of the sources apart. The value is that of sinkhorn plus the class penalty, at a local optimum.",
    traits: SOLVE,
    create: create::<SinkhornLpl1>,
    options: &[option::LPL1, option::LPL1_EPSILON, LINEAR_OPTIONS, MEMORY_LIMIT, COMMON_OPTIONS],
    results: &[COMMON_RESULTS, &[&result::EPSILON], LINEAR_RESULTS, GRADIENTS],
};

pub const BARYCENTRIC_MAP: MethodRow = MethodRow {
    name: c"barycentric_map",
    help: c"Maps the first of two measures to the means of a plan's rows, and new points as their nearest source. The value is the mean squared move, or 0 between different dimensions.",
    traits: MODEL,
    create: create::<BarycentricMap>,
    options: &[&[&option::MAPPED_PLAN, &option::MAP_EPSILON], GROUND, COMMON_OPTIONS],
    results: &[&[&result::VALUE, &result::MAPPED]],
};

pub const SLICED_CCA: MethodRow = MethodRow {
    name: c"sliced_cca",
    help: c"Linear maps of unaligned views to one white space, of least mean sliced value between the views, at a local optimum.",
    traits: MODEL,
    create: || create_with(ViewModel::cca()),
    options: &[option::VIEWS, DIRECTIONS, SEARCH_OPTIONS, RUNNING],
    results: &[VIEW_RESULTS],
};

pub const SLICED_GCCA: MethodRow = MethodRow {
    name: c"sliced_gcca",
    help: c"As sliced_cca, for the mean sliced value from the views to one learned reference.",
    traits: MODEL,
    create: || create_with(ViewModel::gcca()),
    options: &[option::VIEWS, &[&option::REFERENCE_SIZE], DIRECTIONS, SEARCH_OPTIONS, RUNNING],
    results: &[VIEW_RESULTS, &[&result::REFERENCE_POINTS]],
};

pub const HIERARCHICAL: MethodRow = MethodRow {
    name: c"hierarchical",
    help: c"As sliced_cca, for the value of sinkhorn on the sliced values, among the views or from them to learned references. Its plan groups the views.",
    traits: MODEL,
    create: || create_with(ViewModel::hierarchical(0)),
    options: &[option::VIEWS, &[&option::REFERENCES, &option::REFERENCE_SIZE], option::VIEW_EPSILON, DIRECTIONS, SEARCH_OPTIONS, RUNNING, &[&option::BALANCED_REFERENCES]],
    results: &[VIEW_RESULTS, &[&result::REFERENCE_POINTS, &result::VIEW_PLAN, &result::GROUPS, &result::EPSILON]],
};

pub const KERNEL_FUSION: MethodRow = MethodRow {
    name: c"kernel_fusion",
    help: c"Clusters the samples of unaligned views, by their plans to a small barycenter of the views' kernels.",
    traits: MODEL,
    create: create::<KernelFusion>,
    options: &[option::FUSION, &[&option::MEASURE_WEIGHTS], STOPPING_OPTIONS, RUNNING],
    results: &[&[&result::VALUE, &result::SAMPLE_LABELS, &result::FUSED_KERNEL, &result::PLANS, &result::LOSSES, &result::LOSS_HISTORY, &result::ITERATIONS]],
};
