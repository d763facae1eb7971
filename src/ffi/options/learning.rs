//! The options of the models of graphs.

use super::{Access, OptionRow};
use crate::runtime::Limits;
use crate::{GraphBuilder, GraphModel, Gromov, Hold, Options, Partition, PartitionMatrix};

pub static ATOM_NODES: &[&OptionRow] = &[
&OptionRow {
 name: c"support_size",
 help: c"The nodes of an atom. 0 takes them from the options below, or else the graphs' mean n; for a graphon n / log2 n, and for a compression its root.",
 access: field!(int Options::SUPPORT_SIZE, Options.support_size),
},
&table!(c"initial_structure", c"The structures that a fit begins from, one below the other. Unset, they come from the graphs.", copy, GraphModel.initial_structure),
];

pub static NODE_WEIGHTS: OptionRow = table!(
    c"support_weights",
    c"The weights of the nodes of an atom, scaled to a total of 1. Unset, they are equal.",
    shares,
    Options.support_weights
);

pub static FUSED_MODEL: &[&OptionRow] = &[
    &OptionRow {
        name: c"alpha",
        help: c"The weight of the structures. Unset, it is 0.5 if there are features, and else 1.",
        access: field!(optional Gromov::ALPHA, GraphModel.alpha),
    },
    &table!(
        c"initial_features",
        c"The features that a fit begins from, one atom below the other.",
        copy,
        GraphModel.initial_features
    ),
];

pub static RESAMPLE_WEIGHTS: OptionRow = OptionRow {
    name: c"resample_weights",
    help: c"Gives the nodes the mean of the graphs' sorted and resampled weights.",
    access: field!(flag GraphModel.resample_weights),
};

pub static HOLD: OptionRow = OptionRow {
    name: c"hold",
    help: c"Keeps initial_structure or initial_features as it is.",
    access: field!(choice [c"nothing" => Hold::Nothing, c"structure" => Hold::Structure, c"features" => Hold::Features], GraphModel.hold),
};

pub static CENTRES: OptionRow = OptionRow {
    name: c"clusters",
    help: c"The number of centres, or of graphons in a mixture.",
    access: field!(int GraphModel::COUNT, GraphModel.clusters),
};

pub static GRAPHON: &[&OptionRow] = &[
&OptionRow {
 name: c"epsilon",
 help: c"The entropic regularisation of the plans. Unset, twice the mean square entry, over the mean number of nodes.",
 access: field!(optional Limits::POSITIVE, GraphModel.epsilon),
},
&OptionRow {
 name: c"balanced",
 help: c"Gives each graphon of a mixture an equal share of the graphs.",
 access: field!(flag GraphModel.balanced),
},
&OptionRow {
 name: c"smoothing",
 help: c"Weighs the squared Laplacian of the graphon against its misfit. Unset, it is chosen by cross-validation, up to 1.",
 access: field!(optional Gromov::SPARSITY, GraphModel.smoothing),
},
];

pub static ATOM_COUNT: OptionRow = OptionRow {
    name: c"atoms",
    help: c"The number of atoms.",
    access: field!(int GraphModel::COUNT, GraphModel.atoms),
};

pub static DICTIONARY: &[&OptionRow] = &[
&OptionRow {
 name: c"clusters",
 help: c"The k-means clusters of the embeddings, which give labels. 0 is none.",
 access: field!(int GraphModel::COUNT_OR_NONE, GraphModel.clusters),
},
&OptionRow {
 name: c"epochs",
 help: c"The passes of a fit over the graphs. Unset, 5, or as many as take 200 steps if that is more.",
 access: field!(optional GraphModel::COUNT_OR_NONE, GraphModel.epochs),
},
&OptionRow {
 name: c"batch_size",
 help: c"The graphs of one step.",
 access: field!(int GraphModel::COUNT, GraphModel.batch_size),
},
&OptionRow {
 name: c"learning_rate",
 help: c"The length of Adam's steps, over the size of the graphs' entries.",
 access: field!(real GraphModel::LEARNING_RATE, GraphModel.learning_rate),
},
];

pub static GDL: &[&OptionRow] = &[
    &OptionRow {
        name: c"sparsity",
        help: c"Subtracts this times the squared norm of each embedding.",
        access: field!(real Gromov::SPARSITY, GraphModel.sparsity),
    },
    &OptionRow {
        name: c"learn_weights",
        help: c"Also learns atoms of node weights, which a graph mixes by shares of their own.",
        access: field!(flag GraphModel.learn_weights),
    },
];

pub static SRGW_DICTIONARY: &[&OptionRow] = &[
&OptionRow {
 name: c"sparsity",
 help: c"Adds this times the sum of the roots of each embedding.",
 access: field!(real Gromov::SPARSITY, GraphModel.sparsity),
},
&OptionRow {
 name: c"complete",
 help: c"A transform takes NaN entries as unknown, and fills them in.",
 access: field!(flag GraphModel.complete),
},
&OptionRow {
 name: c"threshold",
 help: c"An entry of a structure that is filled in becomes 1 above this, and else 0. Unset, it is not rounded.",
 access: field!(optional GraphModel::THRESHOLD, GraphModel.threshold),
},
];

pub static PARTITION: &[&OptionRow] = &[
&OptionRow {
 name: c"clusters",
 help: c"The most clusters. 0 takes the root of the number of nodes, up to 32.",
 access: field!(int Partition::CLUSTERS, Partition.clusters),
},
&OptionRow {
 name: c"representation",
 help: c"The matrix that tells which nodes belong together. auto tries both, and keeps the likelier labels.",
 access: field!(choice [c"auto" => PartitionMatrix::Auto, c"adjacency" => PartitionMatrix::Adjacency, c"heat_kernel" => PartitionMatrix::HeatKernel], Partition.representation),
},
&OptionRow {
 name: c"heat_time",
 help: c"The t of the heat kernel exp(-t L), with the normalised Laplacian.",
 access: field!(real Partition::HEAT_TIME, Partition.heat_time),
},
&OptionRow {
 name: c"balanced",
 help: c"Plain Gromov-Wasserstein, in which every cluster gets the same weight.",
 access: field!(flag Partition.balanced),
},
];

pub static SAMPLE: &[&OptionRow] = &[
    &OptionRow {
        name: c"nodes",
        help: c"The nodes of each graph.",
        access: field!(int GraphBuilder::NODES, GraphBuilder.nodes),
    },
    &OptionRow {
        name: c"seed",
        help: c"Chooses the graphs.",
        access: field!(int Options::SEED, GraphBuilder.seed),
    },
];
