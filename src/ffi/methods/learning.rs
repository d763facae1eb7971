//! The rows of the models of graphs.

use super::row::{COMMON_OPTIONS, MethodRow, RUNNING, SEARCH_OPTIONS};
use crate::ffi::engine::{create, create_with};
use crate::ffi::graphs;
use crate::ffi::options::{self as option, OptionRow};
use crate::ffi::results::{self as result, ResultRow};
use crate::ffi::traits::{
    KANTOR_TRAIT_FIT as FIT, KANTOR_TRAIT_MODEL, KANTOR_TRAIT_STRUCTURE as STRUCTURE,
    KANTOR_TRAIT_TRANSFORM as TRANSFORM, KANTOR_TRAIT_UPDATE as UPDATE,
};
use crate::{GraphBuilder, GraphModel, Partition};

const MODEL: u64 = FIT | TRANSFORM | STRUCTURE | KANTOR_TRAIT_MODEL;

static AVERAGING_OPTIONS: &[&OptionRow] =
    &[&option::SEED, &option::RESTARTS, &option::TOLERANCE, &option::MAX_ITERATIONS];
static LEARNING_OPTIONS: &[&OptionRow] = &[&option::SEED, &option::RESTARTS, &option::TOLERANCE];
static COURSE: &[&ResultRow] = &[&result::LOSSES, &result::LOSS_HISTORY, &result::ITERATIONS];
static ONE_ATOM: &[&ResultRow] =
    &[&result::MODEL_STRUCTURE, &result::MODEL_FEATURES, &result::MODEL_WEIGHTS, &result::PLANS];
static ATOMS: &[&ResultRow] = &[&result::ATOMS, &result::ATOM_FEATURES, &result::ATOM_WEIGHTS];
static EMBEDDED: &[&ResultRow] = &[&result::EMBEDDINGS, &result::GRAPH_LABELS];

pub const GW_BARYCENTER: MethodRow = MethodRow {
    name: c"gw_barycenter",
    help: c"The graph of least mean value of gw to the measures, at a local optimum.",
    traits: MODEL,
    create: || create_with(GraphModel::barycenter()),
    options: &[
        &[&option::MEASURE_WEIGHTS, &option::NODE_WEIGHTS, &option::RESAMPLE_WEIGHTS],
        option::ATOM_NODES,
        AVERAGING_OPTIONS,
        COMMON_OPTIONS,
    ],
    results: &[
        &[&result::VALUE],
        &[&result::MODEL_STRUCTURE, &result::MODEL_WEIGHTS, &result::PLANS],
        COURSE,
    ],
};

pub const FGW_BARYCENTER: MethodRow = MethodRow {
    name: c"fgw_barycenter",
    help: c"As gw_barycenter, with features, for the value of fgw.",
    traits: MODEL,
    create: || create_with(GraphModel::fused_barycenter()),
    options: &[
        option::FUSED_MODEL,
        &[
            &option::HOLD,
            &option::MEASURE_WEIGHTS,
            &option::NODE_WEIGHTS,
            &option::RESAMPLE_WEIGHTS,
        ],
        option::ATOM_NODES,
        AVERAGING_OPTIONS,
        COMMON_OPTIONS,
    ],
    results: &[&[&result::VALUE], ONE_ATOM, COURSE],
};

pub const COMPRESSION: MethodRow = MethodRow {
    name: c"compression",
    help: c"A few nodes, with weights of their own, that stand for one graph. The value is that of srgw or srfgw.",
    traits: MODEL,
    create: || create_with(GraphModel::compression()),
    options: &[option::ATOM_NODES, option::FUSED_MODEL, AVERAGING_OPTIONS, COMMON_OPTIONS],
    results: &[&[&result::VALUE], ONE_ATOM, &[&result::NODE_LABELS], COURSE],
};

pub const GRAPH_KMEANS: MethodRow = MethodRow {
    name: c"graph_kmeans",
    help: c"k-means of graphs, whose centres are barycenters. The value is the mean of gw or fgw to the nearest.",
    traits: MODEL,
    create: || create_with(GraphModel::kmeans()),
    options: &[&[&option::CENTRES, &option::MEASURE_WEIGHTS, &option::NODE_WEIGHTS], option::ATOM_NODES, option::FUSED_MODEL, AVERAGING_OPTIONS, COMMON_OPTIONS],
    results: &[&[&result::VALUE], ATOMS, EMBEDDED, &[&result::PLANS], COURSE],
};

pub const GRAPHON: MethodRow = MethodRow {
    name: c"graphon",
    help: c"The step function that unaligned graphs were drawn from, or a mixture of them. The value is the mean of entropic gw, with its regulariser.",
    traits: MODEL,
    create: || create_with(GraphModel::graphon()),
    options: &[&[&option::CENTRES, &option::MEASURE_WEIGHTS], option::GRAPHON, option::ATOM_NODES, AVERAGING_OPTIONS, COMMON_OPTIONS],
    results: &[&[&result::VALUE], &[&result::MODEL_STRUCTURE, &result::ATOMS, &result::PLANS, &result::EPSILON], EMBEDDED, COURSE],
};

pub const GDL: MethodRow = MethodRow {
    name: c"gdl",
    help: c"Graph dictionary learning: each graph is a convex combination of atoms. The value is the mean of gw or fgw, less the sparsity term.",
    traits: MODEL | UPDATE,
    create: || create_with(GraphModel::gdl()),
    options: &[&[&option::ATOM_COUNT, &option::NODE_WEIGHTS], option::ATOM_NODES, option::FUSED_MODEL, option::GDL, option::DICTIONARY, LEARNING_OPTIONS, COMMON_OPTIONS],
    results: &[&[&result::VALUE], ATOMS, EMBEDDED, &[&result::MAHALANOBIS, &result::WEIGHT_EMBEDDINGS, &result::PLANS], COURSE],
};

pub const SRGW_DICTIONARY: MethodRow = MethodRow {
    name: c"srgw_dictionary",
    help: c"One atom, of which each graph takes the nodes that it needs. The value is the mean of srgw or srfgw, plus the sparsity term.",
    traits: MODEL | UPDATE,
    create: || create_with(GraphModel::srgw_dictionary()),
    options: &[option::ATOM_NODES, option::FUSED_MODEL, option::SRGW_DICTIONARY, option::DICTIONARY, LEARNING_OPTIONS, COMMON_OPTIONS],
    results: &[&[&result::VALUE], &[&result::MODEL_STRUCTURE, &result::MODEL_FEATURES, &result::PLANS], EMBEDDED, &[&result::COMPLETED, &result::COMPLETED_FEATURES], COURSE],
};

pub const GW_FACTORIZATION: MethodRow = MethodRow {
    name: c"gw_factorization",
    help: c"Each graph is a barycenter of atoms. The value is the mean objective of gw or fgw between the two, at the identity plan.",
    traits: MODEL | UPDATE,
    create: || create_with(GraphModel::factorization()),
    options: &[&[&option::ATOM_COUNT, &option::NODE_WEIGHTS], option::ATOM_NODES, option::FUSED_MODEL, option::DICTIONARY, LEARNING_OPTIONS, COMMON_OPTIONS],
    results: &[&[&result::VALUE], ATOMS, EMBEDDED, COURSE],
};

pub const PARTITION: MethodRow = MethodRow {
    name: c"partition",
    help: c"The communities of one graph, whose structure is an adjacency matrix. The value is minus the modularity.",
    traits: FIT | STRUCTURE,
    create: create::<Partition>,
    options: &[option::PARTITION, &[&option::SEED], SEARCH_OPTIONS, RUNNING],
    results: &[&[&result::VALUE, &result::NODE_LABELS, &result::CLUSTER_WEIGHTS, &result::LOSS_HISTORY, &result::ITERATIONS]],
};

pub const GRAPHON_SAMPLE: MethodRow = MethodRow {
    name: c"graphon_sample",
    help: c"Draws a graph from each measure, whose structure is a graphon and whose weights are the widths of its blocks.",
    traits: TRANSFORM | STRUCTURE,
    create: || graphs::create(GraphBuilder::new().sample(100, 0)),
    options: &[option::SAMPLE, RUNNING],
    results: &[&[&result::STRUCTURE, &result::DEGREE_WEIGHTS]],
};
