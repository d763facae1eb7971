// The life of a solver, its options, its model and its errors.

#include "binding.h"

int32_t checked(int32_t status, const kantor_solver *solver) {
  if (status >= 0) return status;
  SEXP name = PROTECT(Rf_mkString(kantor_status_name(status)));
  SEXP message = PROTECT(Rf_ScalarString(Rf_mkCharCE(kantor_error_message(solver), CE_UTF8)));
  SEXP call = PROTECT(Rf_lang3(Rf_install("fail_in_core"), name, message));
  SEXP package = PROTECT(Rf_mkString("kantor"));
  Rf_eval(call, PROTECT(R_FindNamespace(package)));
  UNPROTECT(5);
  return status;
}

kantor_solver *solver_of(SEXP handle) { return R_ExternalPtrAddr(handle); }

const char *text_of(SEXP string) { return Rf_translateCharUTF8(STRING_ELT(string, 0)); }

static void finalize(SEXP handle) {
  kantor_solver_destroy(solver_of(handle));
  R_ClearExternalPtr(handle);
}

SEXP create(SEXP method) {
  SEXP handle = PROTECT(R_MakeExternalPtr(NULL, R_NilValue, R_NilValue));
  R_RegisterCFinalizerEx(handle, finalize, TRUE);
  kantor_solver *solver;
  checked(kantor_solver_create(text_of(method), &solver), NULL);
  R_SetExternalPtrAddr(handle, solver);
  checked(kantor_set_index_base(solver, 1), solver);
  UNPROTECT(1);
  return handle;
}

SEXP destroy(SEXP handle) {
  finalize(handle);
  return R_NilValue;
}

SEXP is_live(SEXP handle) { return Rf_ScalarLogical(solver_of(handle) != NULL); }

SEXP set_option(SEXP handle, SEXP name, SEXP value) {
  kantor_solver *solver = solver_of(handle);
  const char *option = text_of(name);
  if (Rf_isNull(value)) {
    checked(kantor_reset_option(solver, option), solver);
  } else if (Rf_isString(value)) {
    checked(kantor_set_text(solver, option, text_of(value)), solver);
  } else if (Rf_isReal(value)) {
    checked(kantor_set_real(solver, option, Rf_asReal(value)), solver);
  } else {
    kantor_matrix view = view_of(value);
    checked(kantor_set_matrix(solver, option, &view), solver);
  }
  return R_NilValue;
}

// Unless it is `required`, a model that has not been fitted is NULL.
SEXP save_model(SEXP handle, SEXP required) {
  kantor_solver *solver = solver_of(handle);
  int64_t size;
  int32_t status = kantor_save(solver, NULL, 0, &size);
  if (status == KANTOR_ERROR_MODEL && !Rf_asLogical(required)) return R_NilValue;
  checked(status, solver);
  SEXP bytes = PROTECT(Rf_allocVector(RAWSXP, size));
  checked(kantor_save(solver, RAW(bytes), size, &size), solver);
  UNPROTECT(1);
  return bytes;
}

SEXP load_model(SEXP handle, SEXP bytes) {
  checked(kantor_load(solver_of(handle), RAW_RO(bytes), XLENGTH(bytes)), solver_of(handle));
  return R_NilValue;
}
