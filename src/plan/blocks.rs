//! Writing into a matrix of any strides.

use faer::MatMut;

/// Whether stepping along a row is the shorter stride.
pub fn runs_by_rows(out: &MatMut<'_, f64>) -> bool {
    out.ncols() > 1 && out.col_stride().unsigned_abs() <= out.row_stride().unsigned_abs()
}

/// `out` in blocks of `height` rows, each with the index of its first.
pub fn row_blocks(
    out: MatMut<'_, f64>,
    height: usize,
) -> impl Iterator<Item = (usize, MatMut<'_, f64>)> + Send {
    let (rows, mut rest) = (out.nrows(), Some(out));
    (0..rows).step_by(height).map(move |first| {
        let whole = rest.take().expect("put back below");
        let (block, below) = whole.split_at_row_mut(height.min(rows - first));
        rest = Some(below);
        (first, block)
    })
}

pub fn fill_zero(out: MatMut<'_, f64>) {
    let out = if runs_by_rows(&out) { out.transpose_mut() } else { out };
    for column in out.col_iter_mut() {
        if column.row_stride() == 1 {
            column.try_as_col_major_mut().expect("a unit stride").as_slice_mut().fill(0.0);
        } else {
            column.iter_mut().for_each(|out| *out = 0.0);
        }
    }
}
