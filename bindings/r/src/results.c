// Reading results. With no `index`, a result that is absent is NULL, not an error.

#include "binding.h"

static int64_t index_of(SEXP index) { return Rf_isNull(index) ? 1 : Rf_asInteger(index); }

SEXP storage(SEXP handle, SEXP name, SEXP index) {
  kantor_solver *solver = solver_of(handle);
  int32_t kind, status = kantor_get_storage(solver, text_of(name), index_of(index), &kind);
  if (status == KANTOR_ERROR_NO_RESULT && Rf_isNull(index)) return R_NilValue;
  checked(status, solver);
  return Rf_mkString(kind == KANTOR_STORAGE_SPARSE  ? "sparse"
                     : kind == KANTOR_STORAGE_DENSE ? "dense"
                                                    : "computed");
}

SEXP get_number(SEXP handle, SEXP name, SEXP index) {
  kantor_solver *solver = solver_of(handle);
  double number;
  int32_t status = kantor_get_real(solver, text_of(name), &number);
  if (status == KANTOR_ERROR_NO_RESULT && Rf_isNull(index)) return R_NilValue;
  checked(status, solver);
  return Rf_ScalarReal(number);
}

SEXP get_count(SEXP handle, SEXP name) {
  int32_t count = 0, kind;
  while (kantor_get_storage(solver_of(handle), text_of(name), count + 1, &kind) == KANTOR_OK)
    count++;
  return Rf_ScalarInteger(count);
}

SEXP get_dense(SEXP handle, SEXP name, SEXP index) {
  kantor_solver *solver = solver_of(handle);
  int64_t rows, cols, at = index_of(index);
  checked(kantor_get_shape(solver, text_of(name), at, &rows, &cols), solver);
  SEXP out = PROTECT(Rf_allocMatrix(REALSXP, (int)rows, (int)cols));
  checked(kantor_get_matrix(solver, text_of(name), at, REAL(out), rows, cols, 1, rows), solver);
  UNPROTECT(1);
  return out;
}

// Returns the rows, the columns, the values and the size.
SEXP get_triplets(SEXP handle, SEXP name, SEXP index) {
  kantor_solver *solver = solver_of(handle);
  const char *result = text_of(name);
  int64_t size[2], count, at = index_of(index);
  checked(kantor_get_shape(solver, result, at, &size[0], &size[1]), solver);
  checked(kantor_get_triplets(solver, result, at, NULL, NULL, NULL, 0, &count), solver);
  int64_t *ends = (int64_t *)R_alloc(2 * (size_t)count + 1, sizeof *ends);
  SEXP out = PROTECT(Rf_allocVector(VECSXP, 4));
  double *values = REAL(SET_VECTOR_ELT(out, 2, Rf_allocVector(REALSXP, count)));
  checked(kantor_get_triplets(solver, result, at, ends, ends + count, values, count, &count),
          solver);
  int *dims = INTEGER(SET_VECTOR_ELT(out, 3, Rf_allocVector(INTSXP, 2)));
  for (int side = 0; side < 2; side++) {
    int *indices = INTEGER(SET_VECTOR_ELT(out, side, Rf_allocVector(INTSXP, count)));
    for (int64_t k = 0; k < count; k++) indices[k] = (int)ends[side * count + k];
    dims[side] = (int)size[side];
  }
  UNPROTECT(1);
  return out;
}

SEXP apply_plan(SEXP handle, SEXP x, SEXP transpose) {
  kantor_solver *solver = solver_of(handle);
  int64_t size[2];
  checked(kantor_get_shape(solver, KANTOR_RESULT_PLAN, 1, &size[0], &size[1]), solver);
  int side = Rf_asLogical(transpose) == TRUE;
  int rows = (int)size[side], cols = (int)REAL_RO(VECTOR_ELT(x, 1))[1];
  SEXP out = PROTECT(Rf_allocMatrix(REALSXP, rows, cols));
  kantor_matrix view = view_of(x);
  checked(kantor_apply(solver, KANTOR_RESULT_PLAN, 1, side, &view, REAL(out), rows, cols, 1, rows),
          solver);
  UNPROTECT(1);
  return out;
}
