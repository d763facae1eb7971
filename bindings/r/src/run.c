// The calls that take time. R must not jump through the library, so an interrupt or an error in a
// progress report is held, the call is cancelled, and the jump goes on once it has returned.

#include <setjmp.h>
#include <string.h>

#include "binding.h"

typedef struct {
  SEXP report, jump;
  const kantor_progress *progress;
  int goes_on, has_jumped;
} Watch;

static SEXP tell(void *user) {
  Watch *watch = user;
  R_CheckUserInterrupt();
  if (Rf_isNull(watch->report)) return R_NilValue;
  const kantor_progress *now = watch->progress;
  const double numbers[] = {(double)now->iterations,
                            now->error,
                            now->seconds,
                            now->level < 0 ? NA_REAL : (double)now->level,
                            now->epsilon,
                            now->lower_bound,
                            now->upper_bound};
  SEXP figures = PROTECT(Rf_allocVector(REALSXP, sizeof numbers / sizeof *numbers));
  memcpy(REAL(figures), numbers, sizeof numbers);
  SEXP phase = PROTECT(Rf_mkString(now->phase));
  SEXP call = PROTECT(Rf_lang3(watch->report, figures, phase));
  watch->goes_on = Rf_asLogical(Rf_eval(call, R_BaseEnv));
  UNPROTECT(3);
  return R_NilValue;
}

static void hold(void *landing, Rboolean is_jump) {
  if (is_jump) longjmp(*(jmp_buf *)landing, 1);
}

static int32_t on_progress(void *user, const kantor_progress *progress) {
  Watch *volatile watch = user;
  jmp_buf landing;
  watch->progress = progress;
  if (setjmp(landing)) return watch->has_jumped = 1;
  R_UnwindProtect(tell, watch, hold, &landing, watch->jump);
  return !watch->goes_on;
}

// R code in a report can make an ALTREP wrapper swap the vector that it wraps for a copy. This adds
// those vectors to the pairlist `kept`, so that the entries on loan are not collected.
static void keep_wrapped(SEXP x, SEXP kept) {
  if (TYPEOF(x) == VECSXP) {
    for (R_xlen_t k = 0; k < XLENGTH(x); k++) keep_wrapped(VECTOR_ELT(x, k), kept);
  }
  for (; (TYPEOF(x) == REALSXP || TYPEOF(x) == INTSXP) && ALTREP(x); x = R_altrep_data1(x)) {
    SETCDR(kept, Rf_cons(R_altrep_data1(x), CDR(kept)));
  }
}

// Returns the name of the status, the library's message, the values of a pairwise call, with a
// column for each measure on the left, and the report. The environment `ending` learns whether the
// solver has results, even if a jump follows.
SEXP run(SEXP handle, SEXP verb, SEXP inputs, SEXP report, SEXP ending) {
  kantor_solver *solver = solver_of(handle);
  const char *call = text_of(verb);
  SEXP first = VECTOR_ELT(inputs, 0), second = VECTOR_ELT(inputs, 1);
  const kantor_measure *left = measures_of(first), *right = measures_of(second);
  kantor_matrix cost = view_of(VECTOR_ELT(inputs, 2));
  int n_left = Rf_length(first), n_right = right ? Rf_length(second) : n_left;
  int is_pairwise = strcmp(call, "pairwise") == 0;
  SEXP outcome = PROTECT(Rf_allocVector(VECSXP, 4));
  SET_VECTOR_ELT(outcome, 2, Rf_allocMatrix(REALSXP, is_pairwise ? n_right : 0, n_left));
  double *values = REAL(VECTOR_ELT(outcome, 2));
  Watch watch = {.report = report, .jump = PROTECT(R_MakeUnwindCont()), .goes_on = 1};
  keep_wrapped(inputs, PROTECT(Rf_cons(R_NilValue, R_NilValue)));

  checked(kantor_set_progress(solver, on_progress, &watch), solver);
  int32_t status = is_pairwise ? kantor_pairwise(solver, left, n_left, right, n_right, values)
                   : strcmp(call, "solve") == 0  ? kantor_solve(solver, left, right, &cost)
                   : strcmp(call, "fit") == 0    ? kantor_fit(solver, left, n_left)
                   : strcmp(call, "update") == 0 ? kantor_update(solver, left, n_left)
                                                 : kantor_transform(solver, left, n_left);
  kantor_set_progress(solver, NULL, NULL);
  SEXP has_results = PROTECT(Rf_ScalarLogical(status >= 0));
  Rf_defineVar(Rf_install("has_results"), has_results, ending);
  if (watch.has_jumped) R_ContinueUnwind(watch.jump);

  SET_VECTOR_ELT(outcome, 0, Rf_mkString(kantor_status_name(status)));
  SET_VECTOR_ELT(outcome, 1, Rf_ScalarString(Rf_mkCharCE(kantor_error_message(solver), CE_UTF8)));
  SET_VECTOR_ELT(outcome, 3, Rf_mkString(kantor_report(solver)));
  UNPROTECT(4);
  return outcome;
}
