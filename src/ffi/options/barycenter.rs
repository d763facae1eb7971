//! The options of the barycenters.

use super::{Access, OptionRow};
use crate::runtime::Limits;
use crate::{Barycenter, Interpolation, Options};

pub static MEASURE_WEIGHTS: OptionRow = table!(
    c"measure_weights",
    c"The weight of each measure, scaled to a total of 1. Unset, they are equal.",
    shares,
    Options.measure_weights
);

pub static FIXED_EPSILON: &[&OptionRow] =
    epsilon_options!(c"The regularisation, in units of the cost.", Barycenter.epsilon);

pub static FIXED_SUPPORT: &[&OptionRow] = &[
    &OptionRow {
        name: c"debiased",
        help: c"Minimises the mean of S(a_k, b) - S(b, b) / 2, which does not blur. S is the value of sinkhorn.",
        access: field!(flag Barycenter.debiased),
    },
    &OptionRow {
        name: c"penalty",
        help: c"Unbalanced: if it is finite, each plan pays this times the KL of both its sums in place of their constraints, and the totals may differ.",
        access: field!(real crate::input::Marginals::PENALTY, Barycenter.penalty),
    },
    &table!(c"support", c"The barycenter's points, one a row. Unset, those of the first measure.", copy, Options.support),
    &table!(c"cost", c"A dense, finite cost from the points of every measure to the support, in place of both.", copy, Barycenter.cost),
];

pub static MOVING_SUPPORT: &[&OptionRow] = &[
    &table!(c"support", c"The points to start from, one a row. Unset, they are drawn from the first measure.", copy, Options.support),
    &table!(c"support_weights", c"The weights of the points, scaled to the mass. Unset, they are equal.", shares, Options.support_weights),
    &OptionRow {
        name: c"support_size",
        help: c"The number of points. 0 takes it from support, support_weights, or else the first measure.",
        access: field!(int Options::SUPPORT_SIZE, Options.support_size),
    },
];

pub static TIME: OptionRow = OptionRow {
    name: c"time",
    help: c"From 0, the first measure, to 1, the second.",
    access: field!(real Limits::FLAG, Interpolation.time),
};
