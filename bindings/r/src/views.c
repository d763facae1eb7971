// A view is NULL, or a list of its kind, its size, and the arrays that it borrows.

#include <string.h>

#include "binding.h"

static const double *reals(SEXP view, int k) { return REAL_RO(VECTOR_ELT(view, k)); }

kantor_matrix view_of(SEXP view) {
  if (Rf_isNull(view)) return (kantor_matrix){{0}};
  const char *kind = text_of(VECTOR_ELT(view, 0));
  if (strcmp(kind, "factored") == 0) {
    return kantor_factored(view_of(VECTOR_ELT(view, 2)), view_of(VECTOR_ELT(view, 3)));
  }
  const double *size = reals(view, 1);
  if (strcmp(kind, "grid") == 0) {
    int axes = Rf_length(VECTOR_ELT(view, 1));
    int64_t *counts = (int64_t *)R_alloc((size_t)axes, sizeof *counts);
    for (int k = 0; k < axes; k++) counts[k] = (int64_t)size[k];
    return kantor_grid(axes, counts, reals(view, 2), reals(view, 3));
  }
  int64_t rows = (int64_t)size[0], cols = (int64_t)size[1];
  if (strcmp(kind, "dense") == 0) return kantor_dense(reals(view, 2), rows, cols, 1, rows);
  return kantor_sparse(INTEGER_RO(VECTOR_ELT(view, 2)), INTEGER_RO(VECTOR_ELT(view, 3)),
                       reals(view, 4), rows, cols, KANTOR_SPARSE_CSC | KANTOR_SPARSE_INDEX32);
}

kantor_measure measure_of(SEXP measure) {
  return (kantor_measure){.weights = view_of(VECTOR_ELT(measure, 0)),
                          .points = view_of(VECTOR_ELT(measure, 1)),
                          .structure = view_of(VECTOR_ELT(measure, 2)),
                          .features = view_of(VECTOR_ELT(measure, 3)),
                          .prices = view_of(VECTOR_ELT(measure, 4))};
}

const kantor_measure *measures_of(SEXP list) {
  if (Rf_isNull(list)) return NULL;
  R_xlen_t count = XLENGTH(list);
  // One more, so that an empty list is not taken for an absent one.
  kantor_measure *measures = (kantor_measure *)R_alloc((size_t)count + 1, sizeof *measures);
  for (R_xlen_t k = 0; k < count; k++) measures[k] = measure_of(VECTOR_ELT(list, k));
  return measures;
}
