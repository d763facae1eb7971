//! The options of the methods that project and sort.

use super::{Access, OptionRow};
use crate::runtime::Limits;
use crate::sliced::{Family, ORDER, Slicer};
use crate::{Curve, Hcp, MaxSliced, Options, Sliced, SlicedGromov, Subspaces};

pub static POWER_OF_GAPS: OptionRow = OptionRow {
    name: c"power",
    help: c"The p of W_p. At infinity the value is the widest gap that carries mass.",
    access: field!(real ORDER, Options.power),
};

pub static PROJECTIONS: OptionRow = OptionRow {
    name: c"projections",
    help: c"The number of random directions, or of subspaces.",
    access: field!(int Options::PROJECTIONS, Options.projections),
};

pub static ORTHOGONAL: OptionRow = OptionRow {
    name: c"orthogonal",
    help: c"Draws the random directions in orthonormal blocks.",
    access: field!(flag Options.orthogonal),
};

pub static DIRECTIONS: OptionRow = OptionRow {
    name: c"directions",
    help: c"Directions to use in place of random ones, one a row. Their lengths do not matter.",
    access: Access::Matrix(|engine, directions| {
        let table = directions.map(|given| Options::new().directions(given)).transpose()?;
        field!(set engine, table.and_then(|options| options.directions), Options.directions)
    }),
};

macro_rules! slicer_options {
    ($method:ident) => {
        &[
            &OptionRow {
                name: c"family",
                help: c"A point goes to its distance from radius times the direction, or through a polynomial.",
                access: field!(choice [c"circular" => Family::Circular, c"polynomial" => Family::Polynomial], $method.slicer.family),
            },
            &OptionRow {
                name: c"radius",
                help: c"Of the circular family. Choose it near the size of the clouds.",
                access: field!(real Slicer::RADIUS, $method.slicer.radius),
            },
            &OptionRow {
                name: c"degree",
                help: c"Of the homogeneous polynomial. It must be odd.",
                access: field!(int Slicer::DEGREE, $method.slicer.degree),
            },
        ]
    };
}

pub static MEAN_SLICER: &[&OptionRow] = slicer_options!(Sliced);
pub static MAX_SLICER: &[&OptionRow] = slicer_options!(MaxSliced);

pub static HCP: &[&OptionRow] = &[
    &OptionRow {
        name: c"curve",
        help:
            c"The Hilbert curve splits each cloud at its medians, or cuts its bounding box evenly.",
        access: field!(choice [c"adaptive" => Curve::Adaptive, c"box" => Curve::Box], Hcp.curve),
    },
    &OptionRow {
        name: c"order",
        help: c"The box curve has 2^order cells along each axis.",
        access: field!(int Hcp::ORDER, Hcp.order),
    },
    &OptionRow {
        name: c"subspaces",
        help: c"Compares the clouds whole, or takes the mean or the worst over subspaces.",
        access: field!(choice [
            c"none" => Subspaces::None,
            c"mean" => Subspaces::Mean,
            c"worst" => Subspaces::Worst
        ], Hcp.subspaces),
    },
    &OptionRow {
        name: c"subspace_dimension",
        help: c"The dimension of each subspace, which takes as many rows of directions.",
        access: field!(int Hcp::SUBSPACE_DIMENSION, Hcp.subspace_dimension),
    },
];

pub static SLICED_STRUCTURE_POWER: OptionRow = OptionRow {
    name: c"structure_power",
    help: c"1 compares distances along each line, and 2 their squares.",
    access: field!(int SlicedGromov::STRUCTURE_POWER, SlicedGromov.structure_power),
};
