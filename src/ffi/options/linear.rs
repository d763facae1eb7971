//! The options of the linear methods.

use super::{Access, OptionRow};
use crate::lowrank::LinearCost;
use crate::runtime::Limits;
use crate::solver::Table;
use crate::{
    Badmm, Emd, Gromov, LowRank, LowRankStart, Precision, Proximal, Quadratic, Regularizer,
    Sinkhorn, SinkhornDivergence, SparSink, Stochastic,
};

type Rows = &'static [&'static OptionRow];

macro_rules! mass {
    ($($place:tt)*) => {
        &OptionRow {
            name: c"mass",
            help: c"Partial transport: moves only this mass, and no more than its weight from or to a point.",
            access: field!(optional Limits::POSITIVE, $($place)*.marginals.mass),
        }
    };
}

macro_rules! precision {
    ($($place:tt)*) => {
        &OptionRow {
            name: c"precision",
            help: c"The type that the n x m kernel is stored in.",
            access: field!(choice [c"double" => Precision::Double, c"single" => Precision::Single], $($place)*.precision),
        }
    };
}

macro_rules! penalties {
    ($($place:tt)*) => {
        &[
            &OptionRow {
                name: c"source_penalty",
                help: c"Unbalanced transport: if it is finite, this times KL(T 1, a) stands for the constraint on the rows.",
                access: field!(real crate::input::Marginals::PENALTY, $($place)*.marginals.source_penalty),
            },
            &OptionRow {
                name: c"target_penalty",
                help: c"The same for the columns, with KL(T' 1, b).",
                access: field!(real crate::input::Marginals::PENALTY, $($place)*.marginals.target_penalty),
            },
        ]
    };
}

pub static LOW_RANK_PENALTIES: Rows = penalties!(LowRank);
pub static GROMOV_MASS: Rows = &[mass!(Gromov)];

pub static EMD: Rows = &[mass!(Emd)];

pub static POWER_OF_EMD: OptionRow = OptionRow {
    name: c"power",
    help: c"The cost from points is the metric to this power. At infinity the value is the bottleneck distance: the greatest distance, cost or price that any mass pays.",
    access: field!(real Emd::POWERS, Options.power),
};

macro_rules! price {
    ($name:literal, $help:literal, $field:ident) => {
        &OptionRow {
            name: $name,
            help: $help,
            access: Access::Numbers(|engine, given| {
                let table = given.map(|given| Table::prices(&$name.to_string_lossy(), given)).transpose()?;
                field!(set engine, table, Emd.$field)
            }),
        }
    };
}

pub static PRICES: Rows = &[
    price!(c"source_price", c"The cost of a unit of the source that is left unmatched: one number, or one a point. Unset, none may be left. A measure's own prices come first.", source_price),
    price!(c"target_price", c"The same for the target.", target_price),
];

pub static SINKHORN_EPSILON: Rows =
    epsilon_options!(c"The regularisation, in units of the cost.", Sinkhorn.epsilon);
pub static SINKHORN_PENALTIES: Rows = penalties!(Sinkhorn);
pub static SINKHORN: Rows = &[precision!(Sinkhorn), mass!(Sinkhorn)];

pub static DIVERGENCE_EPSILON: Rows = epsilon_options!(
    c"The regularisation of all three terms.",
    SinkhornDivergence.sinkhorn.epsilon
);
pub static DIVERGENCE: Rows = &[
    precision!(SinkhornDivergence.sinkhorn),
    &OptionRow {
        name: c"penalty",
        help: c"Unbalanced transport: both source_penalty and target_penalty of sinkhorn.",
        access: Access::Real(
            crate::input::Marginals::PENALTY,
            |engine| field!(get engine, SinkhornDivergence.sinkhorn.marginals.source_penalty),
            |engine, penalty| {
                engine.edit_method::<SinkhornDivergence>(|method| {
                    *method = method.clone().penalty(penalty)
                })
            },
        ),
    },
];

pub static PROXIMAL: Rows = epsilon_options!(
    c"The inverse length of a step, in units of the cost.",
    Proximal.sinkhorn.epsilon
);
pub static QUADRATIC: Rows =
    epsilon_options!(c"The factor of half the sum of the plan's squares.", Quadratic.epsilon);
pub static STOCHASTIC: Rows =
    epsilon_options!(c"The regularisation, in units of the cost.", Stochastic.sinkhorn.epsilon);

pub static BADMM_EPSILON: Rows =
    epsilon_options!(c"The penalty of ADMM, in units of the cost.", Badmm.epsilon);
pub static BADMM: Rows = &[
    &OptionRow {
        name: c"regularizer",
        help: c"Adds nothing, regularization times KL(T, a b'), or half that times the sum of the plan's squares.",
        access: field!(choice [
            c"none" => Regularizer::None,
            c"entropic" => Regularizer::Entropic,
            c"quadratic" => Regularizer::Quadratic
        ], Badmm.regularizer),
    },
    &OptionRow {
        name: c"regularization",
        help: c"The factor of the regularizer.",
        access: field!(real Limits::POSITIVE, Badmm.regularization),
    },
];

pub static SPAR_SINK_EPSILON: Rows =
    epsilon_options!(c"The regularisation, in units of the cost.", SparSink.sinkhorn.epsilon);
pub static SPAR_SINK_PENALTIES: Rows = penalties!(SparSink.sinkhorn);
pub static SPAR_SINK: Rows = &[
    &OptionRow {
        name: c"samples",
        help: c"The expected entries of the sample, at least n + m. Unset, 16 n ln n for the larger n.",
        access: field!(optional Limits::COUNT, SparSink.samples),
    },
    &OptionRow {
 name: c"sampling",
 help: c"By an estimate of the plan wherever the weights alone would be inaccurate, or once by the roots of the weights, as in the paper.",
 access: field!(choice [c"plan" => crate::Sampling::Plan, c"weights" => crate::Sampling::Weights], SparSink.sampling),
},
&OptionRow { name: c"refine",
        help: c"Solves again on a sample from a rough plan of the whole cost, even where the first sample is accurate or the passes over that cost take long.",
        access: field!(flag SparSink.refine),
    },
];

pub static LOW_RANK_STEPS: Rows = rank_options!(LowRank.settings);
pub static LOW_RANK: Rows = &[
    &OptionRow {
        name: c"start",
        help: c"Clusters of the sources, or random factors.",
        access: field!(choice [c"kmeans" => LowRankStart::KMeans, c"random" => LowRankStart::Random], LowRank.settings.start),
    },
    &OptionRow {
        name: c"cost_rank",
        help: c"The rank of the sampled factorisation of a large cost that has no exact one.",
        access: field!(int LinearCost::COST_RANK, LowRank.cost_rank),
    },
];
