//! Matrix views and measures as C holds them.

use super::arithmetic::with_defaults;
use super::pointers::{self, count};
use crate::input::{Compressed, CostBlocks, Grid, Indices, Kind, Matrix, Measure, Values};
use crate::runtime::{Error, Result};
use std::ffi::c_void;
use std::fmt::Display;
use std::ops::Range;

/// A borrowed view, made by one of the functions that return it. All zero means absent.
/// Nothing is read or checked until the view is used, and its arrays are never written.
#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub struct kantor_matrix {
    opaque: [u64; 16],
}

/// A weighted set of points. Set it to zero, then fill in what the method needs.
#[repr(C)]
pub struct kantor_measure {
    /// n x 1 or 1 x n, used as given. Absent means uniform, with a total of 1.
    weights: kantor_matrix,
    /// n x d. Needed when no cost is given.
    points: kantor_matrix,
    /// n x n, for Gromov-Wasserstein methods. For "gaussian", a d x d covariance, with the mean as
    /// `points`. Others ignore it.
    structure: kantor_matrix,
    /// n x k, for fused methods. Others ignore it.
    features: kantor_matrix,
    /// For "emd", the cost of a unit of mass that is left unmatched: 1 x 1, or one a point. They take
    /// the place of the option source_price or target_price. Others ignore them.
    prices: kantor_matrix,
    /// Must be zero.
    reserved: [kantor_matrix; 1],
}

/// Writes the costs of `rows` rows from `first_row` against `cols` columns from `first_col` into
/// `out`, row by row, and returns 0; anything else ends the solve. A pair may be asked for many
/// times, and must always get the same cost.
pub type kantor_cost_fn = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        first_row: i64,
        rows: i64,
        first_col: i64,
        cols: i64,
        out: *mut f64,
    ) -> i32,
>;

/// For `kantor_sparse`: compressed columns, not rows.
pub const KANTOR_SPARSE_CSC: u32 = 1;
/// For `kantor_sparse`: starts and indices count from 1.
pub const KANTOR_SPARSE_ONE_BASED: u32 = 2;
/// For `kantor_sparse`: starts and indices are `int32_t`, not `int64_t`.
pub const KANTOR_SPARSE_INDEX32: u32 = 4;
/// For `kantor_sparse`: values are `float`, not `double`.
pub const KANTOR_SPARSE_F32: u32 = 8;
/// For `kantor_callback`: the function may run on any thread, and on several at once.
pub const KANTOR_THREAD_SAFE: u32 = 1;

// The first word of a view. The high bits keep uninitialised memory from passing for one.
const DENSE: u64 = 0x4b41_4e54_0000_0001;
const DENSE_F32: u64 = DENSE + 1;
const SPARSE: u64 = DENSE + 2;
const GRID: u64 = DENSE + 3;
const CALLBACK: u64 = DENSE + 4;
const SHAPE: u64 = DENSE + 5;
const SPARSE_SHAPE: u64 = DENSE + 6;
const FACTORED: u64 = DENSE + 7;
const ABSENT: kantor_matrix = kantor_matrix { opaque: [0; 16] };

fn view<const N: usize>(
    kind: u64,
    numbers: [i64; N],
    addresses: &[*const c_void],
) -> kantor_matrix {
    let mut view = ABSENT;
    view.opaque[0] = kind;
    view.opaque[1..=N].copy_from_slice(&numbers.map(i64::cast_unsigned));
    for (word, address) in view.opaque[8..].iter_mut().zip(addresses) {
        *word = address.expose_provenance() as u64;
    }
    view
}

/// Entry (i, j) is data[i * row_stride + j * col_stride]. Strides count elements, and may be
/// negative or zero.
#[unsafe(no_mangle)]
pub extern "C" fn kantor_dense(
    data: *const f64,
    rows: i64,
    cols: i64,
    row_stride: i64,
    col_stride: i64,
) -> kantor_matrix {
    view(DENSE, [rows, cols, row_stride, col_stride], &[data.cast()])
}

/// `kantor_dense` for floats.
#[unsafe(no_mangle)]
pub extern "C" fn kantor_dense_f32(
    data: *const f32,
    rows: i64,
    cols: i64,
    row_stride: i64,
    col_stride: i64,
) -> kantor_matrix {
    view(DENSE_F32, [rows, cols, row_stride, col_stride], &[data.cast()])
}

/// A packed column: length x 1.
#[unsafe(no_mangle)]
pub extern "C" fn kantor_vector(data: *const f64, length: i64) -> kantor_matrix {
    kantor_dense(data, length, 1, 1, 1)
}

/// Compressed rows, counted from 0; `row_start` has rows + 1 entries. Columns may come in any
/// order, but only once in a row. An entry absent from a cost is a forbidden pair, and one
/// absent from a structure is 0.
#[unsafe(no_mangle)]
pub extern "C" fn kantor_csr(
    row_start: *const i64,
    col: *const i64,
    value: *const f64,
    rows: i64,
    cols: i64,
) -> kantor_matrix {
    kantor_sparse(row_start.cast(), col.cast(), value.cast(), rows, cols, 0)
}

/// `kantor_csr` in other layouts; `flags` combines the `KANTOR_SPARSE_` constants.
#[unsafe(no_mangle)]
pub extern "C" fn kantor_sparse(
    start: *const c_void,
    index: *const c_void,
    value: *const c_void,
    rows: i64,
    cols: i64,
    flags: u32,
) -> kantor_matrix {
    view(SPARSE, [rows, cols, flags.into()], &[start, index, value])
}

/// A structure, or a cost of "lowrank", that is `left` times the transpose of `right`, and is never
/// formed. Both come from `kantor_dense`, or both from `kantor_shape`, and have as many columns.
#[unsafe(no_mangle)]
pub extern "C" fn kantor_factored(left: kantor_matrix, right: kantor_matrix) -> kantor_matrix {
    let mut view = ABSENT;
    view.opaque[0] = FACTORED;
    for (words, factor) in view.opaque[1..].chunks_exact_mut(6).zip([left, right]) {
        words[..5].copy_from_slice(&factor.opaque[..5]);
        words[5] = factor.opaque[8];
    }
    view
}

/// The points of a regular grid, the last axis running fastest. Each array has `axes` entries.
/// A NULL `origin` is 0, and a NULL `spacing` is 1.
#[unsafe(no_mangle)]
pub extern "C" fn kantor_grid(
    axes: i64,
    counts: *const i64,
    origin: *const f64,
    spacing: *const f64,
) -> kantor_matrix {
    view(GRID, [0, axes], &[counts.cast(), origin.cast(), spacing.cast()])
}

/// A cost that `fill` computes on demand. It runs on the calling thread only, unless `flags` is
/// `KANTOR_THREAD_SAFE`.
#[unsafe(no_mangle)]
pub extern "C" fn kantor_callback(
    fill: kantor_cost_fn,
    user: *mut c_void,
    rows: i64,
    cols: i64,
    flags: u32,
) -> kantor_matrix {
    let function = fill.map_or(std::ptr::null(), |fill| fill as *const c_void);
    view(CALLBACK, [rows, cols, flags.into()], &[function, user])
}

/// The size of a matrix that is not sparse, for `kantor_reserve` and `kantor_workspace_bytes`.
#[unsafe(no_mangle)]
pub extern "C" fn kantor_shape(rows: i64, cols: i64) -> kantor_matrix {
    view(SHAPE, [rows, cols], &[])
}

/// The size of a sparse matrix, for `kantor_reserve` and `kantor_workspace_bytes`.
#[unsafe(no_mangle)]
pub extern "C" fn kantor_sparse_shape(rows: i64, cols: i64, nonzeros: i64) -> kantor_matrix {
    view(SPARSE_SHAPE, [rows, cols, nonzeros], &[])
}

/// How much of a view a call reads.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    Shapes,
    Contents,
}

impl kantor_matrix {
    fn number(&self, at: usize) -> i64 {
        self.opaque[1 + at].cast_signed()
    }

    pub(super) fn address<T>(&self, at: usize) -> *const T {
        std::ptr::with_exposed_provenance(self.opaque[8 + at] as usize)
    }

    fn flags(&self, known: u32, name: &dyn Display) -> Result<u32> {
        match self.number(2) as u32 {
            flags if flags & !known == 0 => Ok(flags),
            flags => {
                Err(Error::Input(text!("{name} has the flags {flags}, not all of which exist")))
            }
        }
    }

    /// `None` if the view is absent. The addresses in it must be valid for as long as it is borrowed.
    pub(super) unsafe fn decode(
        &self,
        name: &dyn Display,
        reading: Reading,
    ) -> Result<Option<Matrix<'_>>> {
        let kind = self.opaque[0];
        if kind == 0 && *self == ABSENT {
            return Ok(None);
        } else if !(DENSE..=FACTORED).contains(&kind) {
            return Err(Error::Input(text!(
                "{name} is no view: set it to zero, or make it with kantor_dense or the like"
            )));
        }
        if kind == FACTORED {
            // SAFETY: the caller's contract.
            return unsafe { self.decode_factored(name, reading) }.map(Some);
        }
        let rows = count(self.number(0), format_args!("the number of rows of {name}"))?;
        let cols = count(self.number(1), format_args!("the number of columns of {name}"))?;
        let layout = [0, 1, 2, 3].map(|at| self.number(at));
        // SAFETY: each address was stored as the type that it is read as, and the caller's contract.
        let matrix = unsafe {
            match kind {
                DENSE | DENSE_F32 | CALLBACK if reading == Reading::Shapes => {
                    Matrix::shape(rows, cols)
                }
                DENSE => pointers::matrix::<f64>(self.address(0), layout, name)?.into(),
                DENSE_F32 => pointers::matrix::<f32>(self.address(0), layout, name)?.into(),
                SPARSE => self.decode_sparse(rows, cols, name, reading)?,
                GRID => self.decode_grid(cols, name)?,
                CALLBACK => {
                    pointers::reference::<u8>(
                        self.address(0),
                        format_args!("the callback of {name}"),
                    )?;
                    let thread_safe = self.flags(KANTOR_THREAD_SAFE, name)? != 0;
                    Matrix(Kind::Blocks { rows, cols, blocks: self, thread_safe })
                }
                SHAPE => Matrix::shape(rows, cols),
                _ => Matrix::sparse_shape(
                    rows,
                    cols,
                    count(layout[2], format_args!("nonzeros of {name}"))?,
                ),
            }
        };
        Ok(Some(matrix))
    }

    unsafe fn decode_sparse(
        &self,
        rows: usize,
        cols: usize,
        name: &dyn Display,
        reading: Reading,
    ) -> Result<Matrix<'_>> {
        let known =
            KANTOR_SPARSE_CSC | KANTOR_SPARSE_ONE_BASED | KANTOR_SPARSE_INDEX32 | KANTOR_SPARSE_F32;
        let flags = self.flags(known, name)?;
        let by_columns = flags & KANTOR_SPARSE_CSC != 0;
        let (outer, inner) = if by_columns { (cols, rows) } else { (rows, cols) };
        let base = i128::from(flags & KANTOR_SPARSE_ONE_BASED != 0);
        let indices = |at, len, array| {
            let name = format_args!("the {array} array of {name}");
            // SAFETY: the caller's contract.
            unsafe {
                match flags & KANTOR_SPARSE_INDEX32 {
                    0 => pointers::slice(self.address(at), len, name).map(Indices::I64),
                    _ => pointers::slice(self.address(at), len, name).map(Indices::I32),
                }
            }
        };
        let starts = indices(0, outer + 1, "start")?;
        // A count that is out of order is refused later, with the other starts.
        let len = (starts.get(outer) - base).max(0) as usize;
        if reading == Reading::Shapes {
            return Ok(Matrix::sparse_shape(rows, cols, len));
        }
        let value_name = format_args!("the value array of {name}");
        // SAFETY: the caller's contract.
        let values = unsafe {
            match flags & KANTOR_SPARSE_F32 {
                0 => Values::F64(pointers::slice(self.address(2), len, value_name)?),
                _ => Values::F32(pointers::slice(self.address(2), len, value_name)?),
            }
        };
        let indices = indices(1, len, "index")?;
        Ok(Matrix(Kind::Sparse(Compressed { starts, indices, values, inner, by_columns, base })))
    }

    unsafe fn decode_factored(&self, name: &dyn Display, reading: Reading) -> Result<Matrix<'_>> {
        let [left, right] = [("left", 1), ("right", 7)].map(|(which, at)| {
            let (words, name) =
                (&self.opaque[at..at + 6], format_args!("the {which} factor of {name}"));
            let layout = [1, 2, 3, 4].map(|k| words[k].cast_signed());
            let size = (
                count(layout[0], format_args!("the number of rows of {name}"))?,
                count(layout[1], format_args!("the number of columns of {name}"))?,
            );
            match words[0] {
                // SAFETY: the caller's contract.
                DENSE if reading == Reading::Contents => unsafe {
                    pointers::matrix::<f64>(
                        std::ptr::with_exposed_provenance(words[5] as usize),
                        layout,
                        &name,
                    )
                    .map(Matrix::from)
                },
                DENSE | SHAPE => Ok(Matrix::shape(size.0, size.1)),
                _ => Err(Error::Input(text!("{name} must come from kantor_dense"))),
            }
        });
        Matrix::factored(left?, right?).map_err(|error| Error::Shape(text!("{name}: {error}")))
    }

    unsafe fn decode_grid(&self, axes: usize, name: &dyn Display) -> Result<Matrix<'_>> {
        // SAFETY: the caller's contract.
        let counts = unsafe {
            pointers::slice::<i64>(self.address(0), axes, format_args!("counts of {name}"))
        }?;
        for (axis, &len) in counts.iter().enumerate() {
            count(len, format_args!("counts[{axis}] of {name}"))?;
        }
        let optional = |at, array| {
            let address = Some(self.address::<f64>(at)).filter(|address| !address.is_null());
            // SAFETY: the caller's contract.
            address
                .map(|address| unsafe {
                    pointers::slice(address, axes, format_args!("{array} of {name}"))
                })
                .transpose()
        };
        let (origin, spacing) = (optional(1, "origin")?, optional(2, "spacing")?);
        Ok(Matrix(Kind::Grid(Grid { counts: Indices::I64(counts), origin, spacing })))
    }
}

impl CostBlocks for kantor_matrix {
    fn fill(&self, rows: Range<usize>, cols: Range<usize>, out: &mut [f64]) -> Result<(), String> {
        // SAFETY: only a view from `kantor_callback` is used as `CostBlocks`, and it stored this type.
        let fill = unsafe { std::mem::transmute::<*const c_void, kantor_cost_fn>(self.address(0)) };
        let [first_row, rows, first_col, cols] =
            [rows.start, rows.len(), cols.start, cols.len()].map(|x| x as i64);
        let user = self.address::<c_void>(1).cast_mut();
        let fill = fill.expect("checked when the view was read");
        // SAFETY: `out` holds rows * cols entries; the function is the caller's contract.
        match with_defaults(|| unsafe {
            fill(user, first_row, rows, first_col, cols, out.as_mut_ptr())
        }) {
            0 => Ok(()),
            code => Err(text!("it returned {code}")),
        }
    }
}

impl kantor_measure {
    pub(super) unsafe fn decode(
        &self,
        name: &dyn Display,
        reading: Reading,
    ) -> Result<Measure<'_>> {
        if self.reserved != [ABSENT] {
            return Err(Error::Input(text!(
                "{name}.reserved is not zero; set a measure to zero before filling it"
            )));
        }
        // SAFETY: the caller's contract.
        unsafe {
            Ok(Measure {
                weights: self.weights.decode(&format_args!("{name}.weights"), reading)?,
                points: self.points.decode(&format_args!("{name}.points"), reading)?,
                structure: self.structure.decode(&format_args!("{name}.structure"), reading)?,
                features: self.features.decode(&format_args!("{name}.features"), reading)?,
                prices: self.prices.decode(&format_args!("{name}.prices"), reading)?,
                ..Measure::new()
            })
        }
    }
}
