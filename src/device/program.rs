//! The programs that a device builds: a source, and the choices that it is compiled for.

use super::driver::Argument;

/// Of the costs, and of their exponentials.
#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    Single,
    /// Costs in f64, and exponentials in f32.
    Mixed,
    Double,
}

impl Precision {
    /// Those of a cost.
    pub fn bytes(self) -> usize {
        if self == Self::Single { 4 } else { 8 }
    }

    /// The side of a group's tile, and so the points in a panel.
    pub fn tile(self) -> usize {
        512 / self.bytes()
    }

    pub fn argument(self, value: f64) -> Argument {
        if self == Self::Single { Argument::of(value as f32) } else { Argument::of(value) }
    }
}

/// How a pair gets its cost.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Given,
    /// A squared distance, from the inner product of centred points.
    Products,
    /// A sum of squared or of absolute differences, to a power.
    Norm {
        is_manhattan: bool,
        raise: Raise,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Raise {
    No,
    Root,
    Power,
}

/// The coordinates of a point, padded to `count` chunks of `depth`.
#[derive(Clone, Copy)]
pub struct Chunks {
    pub count: usize,
    pub depth: usize,
}

impl Chunks {
    /// Four chunks of this depth fit in the least local memory that OpenCL promises.
    const MOST_DEPTH: usize = 12;

    pub fn of(d: usize) -> Self {
        let count = d.div_ceil(Self::MOST_DEPTH).max(1);
        Self { count, depth: d.div_ceil(count).max(1) }
    }

    pub fn len(self) -> usize {
        self.count * self.depth
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Program {
    Pairs { precision: Precision, form: Form, depth: usize, is_wide: bool },
    Matrices,
    Moves,
}

impl Program {
    pub fn pairs(precision: Precision, form: Form, chunks: Chunks) -> Self {
        Self::Pairs { precision, form, depth: chunks.depth, is_wide: chunks.count > 1 }
    }

    /// Of a group.
    pub fn threads(self) -> usize {
        if self == Self::Moves { 64 } else { 256 }
    }

    pub(super) fn source(self) -> String {
        let (precision, body, choices) = match self {
            Self::Pairs { precision, form, depth, is_wide } => {
                let (is_manhattan, raise) = match form {
                    Form::Norm { is_manhattan, raise } => (is_manhattan, raise),
                    _ => (false, Raise::No),
                };
                let choices = vec![
                    ("GIVEN", usize::from(form == Form::Given)),
                    ("PRODUCTS", usize::from(form == Form::Products)),
                    ("MANHATTAN", usize::from(is_manhattan)),
                    ("RAISE", raise as usize),
                    ("DEPTH", depth),
                    ("IS_WIDE", usize::from(is_wide)),
                ];
                (precision, include_str!("kernels/pairs.c"), choices)
            }
            Self::Matrices => (Precision::Double, include_str!("kernels/matrices.c"), Vec::new()),
            Self::Moves => (Precision::Double, include_str!("kernels/moves.c"), Vec::new()),
        };
        let sizes = [
            ("THREADS", self.threads()),
            ("REAL_BYTES", precision.bytes()),
            ("TERM_BYTES", if precision == Precision::Double { 8 } else { 4 }),
        ];
        let lines = sizes.iter().chain(&choices).map(|(name, x)| format!("#define {name} {x}\n"));
        lines.collect::<String>() + include_str!("kernels/prelude.c") + body
    }
}
