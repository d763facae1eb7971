//! The results of the losses, of the models of views, and of domain adaptation.

use super::{Array, LIST, Read, ResultRow, VECTOR, WHOLE, column};

pub static PARAMETERS: ResultRow = ResultRow {
    name: c"parameters",
    help: c"w, u and v after their step.",
    traits: VECTOR,
    read: Read::Matrix(|last| last.solution?.parameters().map(column)),
};

pub static PARAMETER_GRADIENT: ResultRow = ResultRow {
    name: c"parameter_gradient",
    help: c"The derivative of the value by the parameters before their step, unless it overflows.",
    traits: VECTOR,
    read: Read::Matrix(|last| last.solution?.parameter_gradient().map(column)),
};

pub static MAPPED: ResultRow = ResultRow {
    name: c"mapped",
    help: c"A list: the points of each measure after the map. The fit of a barycentric map has only the source's.",
    traits: LIST,
    read: Read::Each(|last, k| last.solution?.mapped(k).map(Array::Dense)),
};

pub static MAPS: ResultRow = ResultRow {
    name: c"maps",
    help: c"A list: A in the map x -> A x + offset of each view.",
    traits: LIST,
    read: Read::Each(|last, k| last.views?.map(k).map(Array::Dense)),
};

pub static MAP_OFFSETS: ResultRow = ResultRow {
    name: c"map_offsets",
    help: c"A list: the offset of each of those maps.",
    traits: LIST | VECTOR,
    read: Read::Each(|last, k| last.views?.map_offset(k).map(column)),
};

pub static REFERENCE_POINTS: ResultRow = ResultRow {
    name: c"reference_points",
    help: c"A list: the points of each reference.",
    traits: LIST,
    read: Read::Each(|last, k| last.views?.reference(k).map(Array::Dense)),
};

pub static VIEW_VALUES: ResultRow = ResultRow {
    name: c"view_values",
    help: c"The sliced value from each view (a row) to each reference, or else to each view.",
    traits: 0,
    read: Read::Matrix(|last| last.solution?.view_values().map(Array::Dense)),
};

pub static VIEW_PLAN: ResultRow = ResultRow {
    name: c"view_plan",
    help: c"The weight of each of those values in the objective.",
    traits: 0,
    read: Read::Matrix(|last| last.solution?.view_plan().map(Array::Dense)),
};

pub static GROUPS: ResultRow = ResultRow {
    name: c"groups",
    help: c"The group of each view: its heaviest reference, or else shared with the view that it sends most to.",
    traits: VECTOR | WHOLE,
    read: Read::Matrix(|last| last.solution?.labels().map(Array::Indices)),
};

pub static SAMPLE_LABELS: ResultRow = ResultRow {
    name: c"sample_labels",
    help: c"A list: the cluster of each sample of each view.",
    traits: LIST | VECTOR | WHOLE,
    read: Read::Each(|last, k| last.solution?.labels_of(k).map(Array::Indices)),
};

pub static FUSED_KERNEL: ResultRow = ResultRow {
    name: c"fused_kernel",
    help: c"The barycenter: a kernel among the clusters.",
    traits: 0,
    read: Read::Matrix(|last| last.atoms?.structure(0).map(Array::Dense)),
};
