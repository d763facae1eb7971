//! The options of the Gromov-Wasserstein methods, and of the graphs for them.

use super::{Access, OptionRow};
use crate::input::Marginals;
use crate::runtime::Limits;
use crate::{
    EdgeWeight, GraphBuilder, Gromov, GromovAlgorithm, GromovStart, Loss, Metric, Representation,
};

pub static ALPHA: OptionRow = OptionRow {
    name: c"alpha",
    help: c"The weight of the structures. The cost has the weight 1 - alpha.",
    access: field!(real Gromov::ALPHA, Gromov.alpha),
};

pub static BALANCED: &[&OptionRow] = &[&OptionRow {
    name: c"algorithm",
    help: c"How the plan descends.",
    access: field!(choice [
            c"conditional_gradient" => GromovAlgorithm::ConditionalGradient,
            c"entropic" => GromovAlgorithm::Entropic,
            c"proximal" => GromovAlgorithm::Proximal,
            c"badmm" => GromovAlgorithm::Badmm,
            c"lowrank" => GromovAlgorithm::LowRank
        ], Gromov.algorithm),
}];

pub static GROMOV_PENALTIES: &[&OptionRow] = &[
    &OptionRow {
        name: c"source_penalty",
        help: c"Unbalanced: if it is finite, this times KL(T 1 x T 1, a x a), with x the tensor product, stands for the constraint on the rows.",
        access: field!(real Marginals::PENALTY, Gromov.marginals.source_penalty),
    },
    &OptionRow {
        name: c"target_penalty",
        help: c"The same for the columns.",
        access: field!(real Marginals::PENALTY, Gromov.marginals.target_penalty),
    },
];

pub static GROMOV_RANK: &[&OptionRow] = rank_options!(Gromov.low_rank);

pub static SEMI_RELAXED: &[&OptionRow] = &[
    &OptionRow {
        name: c"algorithm",
        help: c"How the plan descends.",
        access: field!(choice [
            c"conditional_gradient" => GromovAlgorithm::ConditionalGradient,
            c"mirror_descent" => GromovAlgorithm::MirrorDescent
        ], Gromov.algorithm),
    },
    &OptionRow {
        name: c"sparsity",
        help: c"Adds this times the sum of the roots of the target's weights.",
        access: field!(real Gromov::SPARSITY, Gromov.sparsity),
    },
];

pub static GROMOV: &[&OptionRow] = &[
    &OptionRow {
        name: c"loss",
        help: c"Between entries a and b: (a - b)^2, a ln(a / b) - a + b, or abs(a - b)^loss_power.",
        access: field!(choice [
            c"square" => Loss::Square,
            c"kl" => Loss::Kl,
            c"absolute" => Loss::Absolute
        ], Gromov.loss),
    },
    &OptionRow {
        name: c"loss_power",
        help: c"The power of the absolute loss.",
        access: field!(real Limits::POSITIVE, Gromov.loss_power),
    },
    &OptionRow {
        name: c"structure_power",
        help: c"A structure from points is the metric to this power.",
        access: field!(real Limits::POSITIVE, Gromov.structure_power),
    },
    &OptionRow {
        name: c"epsilon",
        help: c"The regularisation or inverse step of every algorithm but conditional_gradient and lowrank, and that of an unbalanced problem.",
        access: field!(optional Limits::POSITIVE, Gromov.epsilon),
    },
    &OptionRow {
        name: c"relative_epsilon",
        help: c"An unset epsilon is this times the scale of the problem, and for badmm 100 times that.",
        access: field!(real Limits::POSITIVE, Gromov.relative_epsilon),
    },
    &OptionRow {
        name: c"start",
        help: c"The first start. The option restarts adds random ones.",
        access: field!(choice [
            c"auto" => GromovStart::Auto,
            c"product" => GromovStart::Product,
            c"spectral" => GromovStart::Spectral,
            c"degree" => GromovStart::Degree,
            c"eccentricity" => GromovStart::Eccentricity,
            c"random" => GromovStart::Random
        ], Gromov.start),
    },
    &OptionRow {
        name: c"initial_plan",
        help: c"A dense n x m plan to begin from, in place of start, until it is unset.",
        access: Access::Matrix(|engine, plan| {
            let table = plan.map(|given| Gromov::new().initial_plan(given)).transpose()?;
            field!(set engine, table.and_then(|method| method.initial_plan), Gromov.initial_plan)
        }),
    },
];

pub static GRAPH: &[&OptionRow] = &[
    &OptionRow {
        name: c"representation",
        help: c"The matrix to make.",
        access: field!(choice [
            c"adjacency" => Representation::Adjacency,
            c"shortest_paths" => Representation::ShortestPaths,
            c"laplacian" => Representation::Laplacian,
            c"heat_kernel" => Representation::HeatKernel
        ], GraphBuilder.representation),
    },
    &OptionRow {
        name: c"edge_weight",
        help: c"The given entry (between neighbours, 1), always 1, or the distance between the points.",
        access: field!(choice [
            c"given" => EdgeWeight::Given,
            c"unit" => EdgeWeight::Unit,
            c"distance" => EdgeWeight::Distance
        ], GraphBuilder.edge_weight),
    },
    &OptionRow {
        name: c"neighbors",
        help: c"Without a structure, each point is joined with this many others, in both directions.",
        access: field!(int Limits::COUNT, GraphBuilder.neighbors),
    },
    &OptionRow {
        name: c"metric",
        help: c"The distance between points.",
        access: field!(metric GraphBuilder.metric),
    },
    &period!(GraphBuilder.period),
    &OptionRow {
        name: c"heat_time",
        help: c"The t of the heat kernel exp(-t L).",
        access: field!(real GraphBuilder::LENGTH, GraphBuilder.heat_time),
    },
    &OptionRow {
        name: c"normalized_laplacian",
        help: c"Divides the Laplacian's rows and columns by the roots of the degrees.",
        access: field!(flag GraphBuilder.normalized_laplacian),
    },
    &OptionRow {
        name: c"unreachable",
        help: c"The length that stands in where there is no path. Unset, such a graph is refused.",
        access: field!(optional GraphBuilder::LENGTH, GraphBuilder.unreachable),
    },
    &OptionRow {
        name: c"rescale",
        help: c"Divides the structure by its largest magnitude.",
        access: field!(flag GraphBuilder.rescale),
    },
];
