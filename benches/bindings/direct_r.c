// direct.c for R.

#define R_NO_REMAP
#include "direct.c"

#include <Rinternals.h>

SEXP r_problem(SEXP own_weights, SEXP own_cost) {
  direct_problem(REAL(own_weights), REAL(own_cost));
  return R_NilValue;
}

SEXP r_call(SEXP is_exact) { return Rf_ScalarReal(direct_call(Rf_asLogical(is_exact))); }
