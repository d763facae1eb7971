//! The bits of `kantor_info.traits`.

/// A method that `kantor_solve` and `kantor_pairwise` run.
pub const KANTOR_TRAIT_SOLVE: u64 = 1;
/// A method that `kantor_fit` runs.
pub const KANTOR_TRAIT_FIT: u64 = 2;
/// A method that `kantor_transform` runs.
pub const KANTOR_TRAIT_TRANSFORM: u64 = 4;
/// A method whose main input is the n x n structure of each measure.
pub const KANTOR_TRAIT_STRUCTURE: u64 = 8;
/// A result that is a list, among which the `index` of a getter picks.
pub const KANTOR_TRAIT_LIST: u64 = 16;
/// A matrix result that always has one column.
pub const KANTOR_TRAIT_VECTOR: u64 = 32;
/// A matrix result of whole numbers.
pub const KANTOR_TRAIT_WHOLE: u64 = 64;
/// A method that `kantor_update` runs.
pub const KANTOR_TRAIT_UPDATE: u64 = 128;
/// A method whose fit leaves a model, for `kantor_save` and `kantor_load`.
pub const KANTOR_TRAIT_MODEL: u64 = 256;
