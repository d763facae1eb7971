//! The results of the models of graphs.

use super::{Array, LIST, Read, ResultRow, VECTOR, WHOLE, column};
use crate::plan::{Plan, Stored};
use faer::MatRef;

/// A plan or a structure, which can also be read as triplets, or applied.
pub fn operator(values: MatRef<'_, f64>) -> Array<'_> {
    Array::Plan(Plan {
        reads_whole: false,
        stored: Stored::Dense(values),
        size: values.shape(),
        reader: Default::default(),
    })
}

pub static MODEL_STRUCTURE: ResultRow = ResultRow {
    name: c"structure",
    help: c"The structure of the graph that was fitted.",
    traits: 0,
    read: Read::Matrix(|last| last.atoms?.structure(0).map(operator)),
};

pub static MODEL_FEATURES: ResultRow = ResultRow {
    name: c"features",
    help: c"Its features, one row a node, if it is fused.",
    traits: 0,
    read: Read::Matrix(|last| last.atoms?.features(0).map(Array::Dense)),
};

pub static MODEL_WEIGHTS: ResultRow = ResultRow {
    name: c"weights",
    help: c"The weights of its nodes.",
    traits: VECTOR,
    read: Read::Matrix(|last| last.atoms?.weights(0).map(column)),
};

pub static ATOMS: ResultRow = ResultRow {
    name: c"atoms",
    help: c"A list: the structure of each atom or centre.",
    traits: LIST,
    read: Read::Each(|last, k| last.atoms?.structure(k).map(operator)),
};

pub static ATOM_FEATURES: ResultRow = ResultRow {
    name: c"atom_features",
    help: c"A list: the features of each atom or centre, if they are fused.",
    traits: LIST,
    read: Read::Each(|last, k| last.atoms?.features(k).map(Array::Dense)),
};

pub static ATOM_WEIGHTS: ResultRow = ResultRow {
    name: c"atom_weights",
    help: c"A list: the weights of the nodes of each atom or centre.",
    traits: LIST | VECTOR,
    read: Read::Each(|last, k| last.atoms?.weights(k).map(column)),
};

pub static MAHALANOBIS: ResultRow = ResultRow {
 name: c"mahalanobis",
 help: c"M, for which (w - v)' M (w - v) bounds the Gromov-Wasserstein value between two embeddings, unless weights are learned.",
 traits: 0,
 read: Read::Matrix(|last| last.atoms?.mahalanobis().map(Array::Dense)),
};

pub static EMBEDDINGS: ResultRow = ResultRow {
 name: c"embeddings",
 help: c"A row for each graph: its shares of the atoms or of one atom's nodes, or its losses against the centres.",
 traits: 0,
 read: Read::Matrix(|last| last.solution?.embeddings().map(Array::Dense)),
};

pub static WEIGHT_EMBEDDINGS: ResultRow = ResultRow {
    name: c"weight_embeddings",
    help: c"A row for each graph: its shares of the atoms' weights, if those are learned.",
    traits: 0,
    read: Read::Matrix(|last| last.solution?.weight_embeddings().map(Array::Dense)),
};

pub static GRAPH_LABELS: ResultRow = ResultRow {
    name: c"labels",
    help: c"The cluster of each graph, if there are clusters and no graph was left out.",
    traits: VECTOR | WHOLE,
    read: Read::Matrix(|last| last.solution?.labels().map(Array::Indices)),
};

pub static NODE_LABELS: ResultRow = ResultRow {
    name: c"labels",
    help: c"The cluster of each node of the one graph.",
    traits: VECTOR | WHOLE,
    read: Read::Matrix(|last| last.solution?.labels().map(Array::Indices)),
};

pub static CLUSTER_WEIGHTS: ResultRow = ResultRow {
    name: c"target_weights",
    help: c"The weight of each cluster that is used.",
    traits: VECTOR,
    read: Read::Matrix(|last| last.solution?.target_weights().map(column)),
};

pub static LOSSES: ResultRow = ResultRow {
    name: c"losses",
    help: c"The objective of each graph. It is NaN for those that an early stop left out.",
    traits: VECTOR,
    read: Read::Matrix(|last| last.solution?.losses().map(column)),
};

pub static LOSS_HISTORY: ResultRow = ResultRow {
    name: c"loss_history",
    help: c"The objective after each round, or on each batch before its step, if there was any.",
    traits: VECTOR,
    read: Read::Matrix(|last| last.solution?.loss_history().map(column)),
};

pub static PLANS: ResultRow = ResultRow {
    name: c"plans",
    help: c"A list: the plan from the nodes of each graph to those of its model.",
    traits: LIST,
    read: Read::Each(|last, k| last.solution?.plan_of(k).map(operator)),
};

pub static COMPLETED: ResultRow = ResultRow {
    name: c"completed",
    help:
        c"A list: the structure of each graph, filled in by a transform with the option complete.",
    traits: LIST,
    read: Read::Each(|last, k| last.solution?.completed(k).map(operator)),
};

pub static COMPLETED_FEATURES: ResultRow = ResultRow {
    name: c"completed_features",
    help: c"A list: its features, likewise, if they are fused.",
    traits: LIST,
    read: Read::Each(|last, k| last.solution?.completed_features(k).map(Array::Dense)),
};
