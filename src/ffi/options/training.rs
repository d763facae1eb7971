//! The options of the losses, of the models of views, and of domain adaptation.

use super::{Access, OptionRow};
use crate::adapt::GivenPlan;
use crate::runtime::Limits;
use crate::{
    AmortizedMaxSliced, BarycentricMap, Conditional, GraphBuilder, KernelFusion, Options,
    SinkhornEnergy, SinkhornLpl1, ViewModel,
};

pub static CONDITIONAL: &[&OptionRow] =
    epsilon_options!(c"The temperature of the softmaxes, in units of the features' squared distances, or without features, of the cost.", Conditional.epsilon);

pub static ENERGY: &[&OptionRow] = epsilon_options!(
    c"The regularisation of all six terms, in units of the cost.",
    SinkhornEnergy.sinkhorn.epsilon
);

pub static AMORTIZED: &[&OptionRow] = &[
    &table!(c"initial_parameters", c"The d + n + m numbers w, u and v of a cold solve. Unset, they are 0, 1 and -1, which give the difference of the means.", copy, AmortizedMaxSliced.initial_parameters),
    &OptionRow {
        name: c"learning_rate",
        help: c"The length of the step that each solve takes in each parameter. With warm_start, the next goes on from there.",
        access: field!(real AmortizedMaxSliced::RATE, AmortizedMaxSliced.learning_rate),
    },
];

pub static LPL1_EPSILON: &[&OptionRow] =
    epsilon_options!(c"The regularisation, in units of the cost.", SinkhornLpl1.sinkhorn.epsilon);

pub static LPL1: &[&OptionRow] = &[
    &table!(c"labels", c"A whole number for each source: its class, or if it is negative, none. Unset, no source has one.", copy, SinkhornLpl1.labels),
    &OptionRow {
        name: c"class_penalty",
        help: c"The factor of sqrt(0.001 + the mass from a class to a target), in units of the cost.",
        access: field!(real SinkhornLpl1::PENALTY, SinkhornLpl1.class_penalty),
    },
];

pub static MAPPED_PLAN: OptionRow = OptionRow {
    name: c"plan",
    help: c"The plan of any method, dense or sparse. Unset, that of emd.",
    access: Access::Matrix(|engine, given| {
        let plan = given.map(GivenPlan::copy).transpose()?;
        field!(set engine, plan, BarycentricMap.plan)
    }),
};

pub static MAP_EPSILON: OptionRow = OptionRow {
    name: c"epsilon",
    help: c"If it is set, the map is the entropic one at this regularisation, and keeps only the targets and their potential.",
    access: field!(optional Limits::POSITIVE, BarycentricMap.epsilon),
};

pub static VIEWS: &[&OptionRow] = &[
    &OptionRow {
        name: c"components",
        help: c"The dimension of the shared space, at most the rank of each view.",
        access: field!(int ViewModel::COMPONENTS, ViewModel.components),
    },
    &OptionRow {
        name: c"max_sliced",
        help: c"Takes the values of max_sliced in place of those of sliced.",
        access: field!(flag ViewModel.max_sliced),
    },
];

pub static REFERENCE_SIZE: OptionRow = OptionRow {
    name: c"support_size",
    help: c"The points of a reference. 0 takes those of the smallest view, up to 1000.",
    access: field!(int Options::SUPPORT_SIZE, Options.support_size),
};

pub static REFERENCES: OptionRow = OptionRow {
    name: c"references",
    help: c"The learned references that the views go to. With 0 they go to each other.",
    access: field!(int ViewModel::REFERENCES, ViewModel.references),
};

pub static BALANCED_REFERENCES: OptionRow = OptionRow {
    name: c"balanced",
    help: c"Gives every reference an equal share of the views.",
    access: field!(flag ViewModel.balanced),
};

pub static VIEW_EPSILON: &[&OptionRow] = epsilon_options!(
    c"The regularisation of the plan among the views, in units of the sliced values.",
    ViewModel.epsilon
);

pub static FUSION: &[&OptionRow] = &[
    &OptionRow {
        name: c"clusters",
        help: c"The nodes of the barycenter.",
        access: field!(int KernelFusion::CLUSTERS, KernelFusion.clusters),
    },
    &OptionRow {
        name: c"neighbors",
        help: c"The other samples that each is joined with, in a view that has no structure.",
        access: field!(int Limits::COUNT, KernelFusion.neighbors),
    },
    &OptionRow {
        name: c"heat_time",
        help: c"The t of that view's kernel exp(-t L), for the normalised Laplacian L.",
        access: field!(real GraphBuilder::LENGTH, KernelFusion.heat_time),
    },
    &OptionRow {
        name: c"balanced",
        help: c"Gives every cluster the same weight.",
        access: field!(flag KernelFusion.balanced),
    },
];
