//! The checks that a C pointer can be given. What they cannot check is the caller's contract: a
//! pointer that is not NULL is valid, for the sizes given with it, until the call returns.

use crate::runtime::{Error, Result};
use faer::{MatMut, MatRef};
use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::fmt::Display;

fn check<T>(pointer: *const T, name: &dyn Display) -> Result<()> {
    if pointer.is_null() {
        Err(Error::Input(text!("{name} is NULL")))
    } else if !pointer.is_aligned() {
        Err(Error::Input(text!(
            "{name} is at {pointer:p}, not aligned to {} bytes",
            align_of::<T>()
        )))
    } else {
        Ok(())
    }
}

pub(super) fn count(value: i64, name: impl Display) -> Result<usize> {
    usize::try_from(value)
        .map_err(|_| Error::Input(text!("{name} is {value}; it cannot be negative")))
}

fn check_extent<T>(elements: u128, name: &dyn Display) -> Result<()> {
    if elements <= (isize::MAX as usize / size_of::<T>()) as u128 {
        return Ok(());
    }
    Err(Error::Range(text!("{name} spans {elements} elements, which overflows the address space")))
}

pub(super) unsafe fn reference<'a, T>(pointer: *const T, name: impl Display) -> Result<&'a T> {
    check(pointer, &name)?;
    // SAFETY: checked above, and by the caller's contract.
    Ok(unsafe { &*pointer })
}

pub(super) unsafe fn optional<'a, T>(
    pointer: *const T,
    name: impl Display,
) -> Result<Option<&'a T>> {
    // SAFETY: the caller's contract.
    (!pointer.is_null()).then(|| unsafe { reference(pointer, name) }).transpose()
}

pub(super) unsafe fn write<T>(pointer: *mut T, name: impl Display, value: T) -> Result<()> {
    check(pointer, &name)?;
    // SAFETY: checked above, and by the caller's contract.
    unsafe { pointer.write(value) };
    Ok(())
}

pub(super) unsafe fn text<'a>(pointer: *const c_char, name: impl Display) -> Result<Cow<'a, str>> {
    check(pointer, &name)?;
    // SAFETY: checked above, and by the caller's contract it ends in a NUL.
    Ok(unsafe { CStr::from_ptr(pointer) }.to_string_lossy())
}

pub(super) unsafe fn slice<'a, T>(
    pointer: *const T,
    len: usize,
    name: impl Display,
) -> Result<&'a [T]> {
    if len == 0 {
        return Ok(&[]);
    }
    check(pointer, &name).and_then(|()| check_extent::<T>(len as u128, &name))?;
    // SAFETY: checked above, and by the caller's contract.
    Ok(unsafe { std::slice::from_raw_parts(pointer, len) })
}

pub(super) unsafe fn slice_mut<'a, T>(
    pointer: *mut T,
    len: usize,
    name: impl Display,
) -> Result<&'a mut [T]> {
    if len == 0 {
        return Ok(&mut []);
    }
    check(pointer, &name).and_then(|()| check_extent::<T>(len as u128, &name))?;
    // SAFETY: checked above, and by the caller's contract.
    Ok(unsafe { std::slice::from_raw_parts_mut(pointer, len) })
}

/// Rows, columns, and the stride of each.
pub(super) type Layout = [i64; 4];

/// Returns each axis as a length and a stride. The stride of an axis of length 1 means nothing.
fn check_layout<T>(
    pointer: *const T,
    layout: Layout,
    name: &dyn Display,
) -> Result<[(usize, isize); 2]> {
    let rows = count(layout[0], format_args!("the number of rows of {name}"))?;
    let cols = count(layout[1], format_args!("the number of columns of {name}"))?;
    if rows == 0 || cols == 0 {
        return Ok([(rows, 1), (cols, 1)]);
    }
    check(pointer, name)?;
    let axes = [(rows, layout[2]), (cols, layout[3])];
    let reach = |(len, stride): (usize, i64)| (len as u128 - 1) * u128::from(stride.unsigned_abs());
    check_extent::<T>(reach(axes[0]) + reach(axes[1]) + 1, name)?;
    Ok(axes.map(|(len, stride)| (len, if len > 1 { stride as isize } else { 1 })))
}

pub(super) unsafe fn matrix<'a, T>(
    pointer: *const T,
    layout: Layout,
    name: impl Display,
) -> Result<MatRef<'a, T>> {
    let [(rows, row_stride), (cols, col_stride)] = check_layout(pointer, layout, &name)?;
    let pointer = if rows == 0 || cols == 0 { std::ptr::dangling() } else { pointer };
    // SAFETY: checked above, and by the caller's contract.
    Ok(unsafe { MatRef::from_raw_parts(pointer, rows, cols, row_stride, col_stride) })
}

pub(super) unsafe fn matrix_mut<'a>(
    pointer: *mut f64,
    layout: Layout,
    name: impl Display,
) -> Result<MatMut<'a, f64>> {
    let axes @ [(rows, row_stride), (cols, col_stride)] = check_layout(pointer, layout, &name)?;
    // Each step along the longer stride must clear a whole line of the shorter one.
    let mut steps = axes.map(|(len, stride)| (stride.unsigned_abs(), len));
    steps.sort_unstable();
    let mut reach = 0;
    for (stride, len) in steps.into_iter().filter(|&(_, len)| len > 1 && rows > 0 && cols > 0) {
        if stride <= reach {
            return Err(Error::Input(text!(
                "{name} is {rows} x {cols} with strides {} and {}, so its entries overlap",
                layout[2],
                layout[3]
            )));
        }
        reach = stride * (len - 1);
    }
    let pointer = if rows == 0 || cols == 0 { std::ptr::dangling_mut() } else { pointer };
    // SAFETY: no two entries share an address; the rest is checked above, or the caller's contract.
    Ok(unsafe { MatMut::from_raw_parts_mut(pointer, rows, cols, row_stride, col_stride) })
}
