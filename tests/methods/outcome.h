// All that a call left, read through the result table.

typedef struct {
  int32_t status;
  // For a method that has no value, the sum of its results.
  double value;
  // Of every bit of every result but the number of threads.
  uint64_t digest;
  // A result that holds NaN or an infinity, or that could not be read.
  const char *not_finite;
  const char *with_nan;
  // The first error of a getter, other than that there is no such result.
  int32_t getter_status;
  char message[512];
} Outcome;

// Larger results are not read.
static double entries[1 << 21];

// Reads a result into `entries`, and returns its length or a negative status.
static inline int64_t read_result(kantor_solver *s, const kantor_info *result, int64_t index) {
  int64_t rows = 1, cols = 1;
  int is_matrix = result->value_type == KANTOR_TYPE_MATRIX;
  int32_t status = is_matrix ? kantor_get_shape(s, result->name, index, &rows, &cols)
                             : kantor_get_real(s, result->name, entries);
  if (rows * cols > (int64_t)(sizeof entries / sizeof *entries)) return 0;
  if (is_matrix && status == KANTOR_OK)
    status = kantor_get_matrix(s, result->name, index, entries, rows, cols, cols, 1);
  return status < 0 ? status : rows * cols;
}

static inline int is_finite(double x) {
  // By its bits, which raises no exception.
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  return (bits >> 52 & 0x7ff) != 0x7ff;
}

static inline Outcome outcome_of(kantor_solver *s, const char *method, int32_t status) {
  Outcome outcome = {.status = status};
  snprintf(outcome.message, sizeof outcome.message, "%s", kantor_error_message(s));
  kantor_info result = {.size = sizeof result};
  int has_value = 0;
  for (int32_t k = 0; k < kantor_result_count(method) && status >= 0; k++) {
    OK(kantor_result_info(method, k, &result));
    if (strcmp(result.name, KANTOR_RESULT_THREADS) == 0) continue;
    has_value |= strcmp(result.name, KANTOR_RESULT_VALUE) == 0;
    for (int64_t index = 0; index == 0 || result.traits & KANTOR_TRAIT_LIST; index++) {
      int64_t len = read_result(s, &result, index);
      if (len < 0 && len != KANTOR_ERROR_NO_RESULT && !outcome.getter_status)
        outcome.getter_status = (int32_t)len, outcome.not_finite = result.name;
      if (len < 0) break;
      for (int64_t at = 0; at < len; at++) {
        uint64_t bits;
        memcpy(&bits, &entries[at], sizeof bits);
        outcome.digest = (outcome.digest ^ bits ^ outcome.digest >> 29) * 0x9e3779b97f4a7c15u;
        if (bits << 1 > 0xffe0000000000000u) outcome.with_nan = result.name;
        if (!is_finite(entries[at])) outcome.not_finite = result.name;
        else if (!has_value) outcome.value += entries[at];
      }
    }
  }
  if (has_value || status < 0) outcome.value = kantor_value(s);
  return outcome;
}

static inline int says(const Outcome *got, const char *words) {
  return strstr(got->message, words) != NULL;
}

static inline int is_refusal(const Outcome *got) {
  return got->status < 0 && got->status != KANTOR_ERROR_INTERNAL && strlen(got->message) > 10;
}

static inline int is_answer(const Outcome *got) { return got->status >= 0 && !got->not_finite; }

static inline int is_identical(const Outcome *got, const Outcome *wanted) {
  return got->status == wanted->status && got->digest == wanted->digest;
}

static inline int is_near(double got, double wanted, double tolerance) {
  return fabs(got - wanted) <= tolerance * fabs(wanted);
}
