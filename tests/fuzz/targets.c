// What the fuzzer drives. Bytes that begin as a saved model go to the loader. Others begin with a
// method's name and a newline, so that a kept input outlives a change of the method table. The next
// byte chooses between setting options and a sequence of calls. Every buffer is valid.

#include "../c/check.h"
#include "../methods/outcome.h"

#include <float.h>

static const uint8_t *next, *end;

static int byte(void) { return next < end ? *next++ : 0; }

static double number(void) {
  static const double special[] = {NAN,  INFINITY, -INFINITY, -0.0,  1e-310, 1e-300,  1e-150, 1e-15,
                                   1e-4, 1e9,      1e15,      1e150, 1e300,  DBL_MAX, -1e300, 0.1};
  const int code = byte();
  return code < 208   ? (code % 13 + 1) / 4.0 * (code < 195)
         : code < 240 ? (code - 232) / 2.0
                      : special[code - 240];
}

static int32_t sound(kantor_solver *s, int32_t status) {
  check_at(status != KANTOR_ERROR_INTERNAL, kantor_error_message(s), __FILE__, __LINE__);
  CHECK(status >= 0 || kantor_error_message(s)[0] != 0);
  return status;
}

static void sound_results(kantor_solver *s, const char *method, int32_t status) {
  const Outcome got = outcome_of(s, method, sound(s, status));
  if (status == KANTOR_OK && got.with_nan) printf("%s: %s\n", method, got.with_nan);
  CHECK(got.getter_status != KANTOR_ERROR_INTERNAL && !(status == KANTOR_OK && got.with_nan));
}

static kantor_solver *brief(const char *method) {
  kantor_solver *s = create(method);
  OK(kantor_set_real(s, KANTOR_OPTION_TIME_LIMIT, 0.5));
  kantor_set_int(s, KANTOR_OPTION_MAX_ITERATIONS, 30);
  kantor_set_int(s, KANTOR_OPTION_PROJECTIONS, 3);
  kantor_set_int(s, KANTOR_OPTION_EPOCHS, 1);
  return s;
}

static uint32_t crc32(const uint8_t *bytes, size_t len) {
  uint32_t crc = ~0u;
  for (size_t bit = 0; bit < 8 * len; bit++) {
    crc ^= bit % 8 ? 0 : bytes[bit / 8];
    crc = crc >> 1 ^ (crc & 1) * 0xedb88320u;
  }
  return ~crc;
}

static void load_a_model(size_t len) {
  static uint64_t words[1024], again[1024];
  char method[33] = {0};
  kantor_solver *s;
  if (len > sizeof words || len < 64) return;
  memcpy(words, next, len), memcpy(method, next + 24, 32);
  s = brief(kantor_solver_create(method, &s) == KANTOR_OK ? (kantor_solver_destroy(s), method)
                                                          : "gdl");
  sound(s, kantor_load(s, words, (int64_t)len));
  // With the length and the checksum mended, a change reaches the parser.
  words[2] = len, words[len / 8 - 1] = crc32((uint8_t *)words, len - 8);
  if (sound(s, kantor_load(s, words, (int64_t)len)) == KANTOR_OK) {
    int64_t size;
    OK(kantor_save(s, again, sizeof again, &size));
    CHECK(size == (int64_t)len);
    OK(kantor_load(s, again, size));
    const int64_t d = (int64_t)words[9] % 4;
    kantor_measure graph = {.structure = kantor_dense(COST, 3, 3, 1, 1)};
    if (d > 0) graph.features = kantor_dense(COST, 3, d, 1, 1);
    sound_results(s, method, kantor_transform(s, &graph, 1));
    sound_results(s, method, kantor_update(s, &graph, 1));
  }
  kantor_solver_destroy(s);
}

// What the views of one input point into.
static double reals[1 << 15];
static int64_t wholes[1 << 12];
static size_t reals_used, wholes_used;

static int32_t fill(void *user, int64_t i, int64_t rows, int64_t j, int64_t cols, double *out) {
  for (int64_t k = 0; k < rows * cols; k++)
    out[k] = ((double *)user)[(i + k / cols + 3 * (j + k % cols)) % 8];
  return 0;
}

static kantor_matrix view(int64_t rows, int64_t cols) {
  const int kind = byte() % 32;
  if (kind == 0) return UNIFORM.weights;
  if (kind == 1) rows = byte() % 7, cols = byte() % 7;
  double *data = reals + reals_used;
  int64_t *starts = wholes + wholes_used, *indices = starts + 8;
  reals_used += 64, wholes_used += 64;
  for (int64_t k = 0; k < 64; k++) data[k] = k < rows * cols ? number() : 1;
  if (kind == 2) return kantor_dense(data + 63, rows, cols, -1, -rows);
  if (kind == 3) return kantor_dense(data, rows, cols, 1, 1);
  if (kind == 4) return kantor_callback(fill, data, rows, cols, 0);
  if (kind == 5) return kantor_factored(kantor_vector(data, rows), kantor_vector(data + 1, cols));
  if (kind == 6) return kantor_shape(rows, cols);
  if (kind == 7 || kind == 8) {
    for (int64_t k = 0; k < cols; k++) starts[k] = k == 0 ? rows : kind == 7 ? 1 : byte() % 3;
    return kantor_grid(cols, starts, data, data + 1);
  }
  if (kind > 11) return kantor_dense(data, rows, cols, cols, 1);
  const uint32_t flags = (uint32_t)byte() % 4;
  const int64_t base = flags & KANTOR_SPARSE_ONE_BASED ? 1 : 0,
                outer = flags & KANTOR_SPARSE_CSC ? cols : rows;
  starts[0] = base;
  for (int64_t i = 0, count = 0; i < outer; starts[++i] = count + base) {
    for (int j = 0, mask = byte(); j < rows + cols - outer; j++) {
      if (mask >> j & 1) indices[count++] = kind == 9 ? byte() % 8 : j + base;
    }
  }
  return kantor_sparse(starts, indices, data, rows, cols, flags);
}

static kantor_measure measure(int64_t n, int64_t d) {
  const int fields = byte() ^ 2;
  kantor_measure made = UNIFORM;
  if (fields & 1) made.weights = view(n, 1);
  if (fields & 2) made.points = view(n, d);
  if (fields & 4) made.structure = view(n, n);
  if (fields & 8) made.features = view(n, d);
  return made;
}

// `is_mild` keeps to sizes that are quick to run.
static void set_an_option(kantor_solver *s, const char *method, int is_mild) {
  kantor_info option = {.size = sizeof option};
  OK(kantor_option_info(method, byte() % kantor_option_count(method), &option));
  const int type = is_mild ? option.value_type : byte() % 7;
  const char *choice;
  char text[16] = {0};
  double before = 0, after = 0, value = number();
  int32_t status = KANTOR_OK;
  kantor_get_option_real(s, option.name, &before);
  for (int k = 0; !is_mild && k < 15 && (text[k] = (char)byte()); k++) continue;
  if (is_mild && strstr("time_limit threads", option.name)) return;
  if (strcmp(option.name, KANTOR_OPTION_DEVICE) == 0) return;
  if (is_mild && (type == KANTOR_TYPE_INT || strstr("epochs samples", option.name)))
    value = fmin(fabs(floor(4 * value)), 9);
  if (type == KANTOR_TYPE_REAL || type == KANTOR_TYPE_INT) {
    if (!is_mild && byte() % 2) memcpy(&value, text, sizeof value);
    status = sound(s, kantor_set_real(s, option.name, value));
    kantor_get_option_real(s, option.name, &after);
    // A matrix that takes one number cannot be read back.
    CHECK(status < 0 ? !memcmp(&before, &after, sizeof after)
                     : after == value || fabs(value) > 9e18 ||
                           option.value_type == KANTOR_TYPE_MATRIX);
  } else if (type == KANTOR_TYPE_TEXT) {
    const int is_choice =
        kantor_option_choice(method, option.name, byte() % 6, &choice) == KANTOR_OK;
    sound(s, kantor_set_text(s, option.name, is_choice ? choice : text));
  } else if (type == KANTOR_TYPE_MATRIX) {
    const int64_t rows = byte() % 7;
    const kantor_matrix matrix = view(rows, 1 + byte() % 6);
    sound(s, kantor_set_matrix(s, option.name, &matrix));
  } else {
    sound(s, type == 0   ? kantor_reset_option(s, option.name)
             : type == 5 ? kantor_set_int(s, text, 1)
                         : kantor_set_int(s, option.name, byte() % 2 ? INT64_MAX : INT64_MIN));
  }
}

static void make_a_call(kantor_solver *s, const kantor_info *method) {
  const int call = byte() % 16, sizes = byte();
  const int64_t n = 1 + sizes % 6, m = 1 + sizes / 6 % 6, d = 1 + sizes / 36 % 3,
                count = call % 4 ? 2 : 1 + byte() % 3;
  kantor_measure all[3];
  for (int k = 0; k < (count > 2 ? 3 : 2); k++) all[k] = measure(k == 1 ? m : n, d);
  const kantor_matrix cost = byte() % 4 == 1 ? view(n, m) : UNIFORM.weights;
  int64_t size, ends[2][64];
  if (call == 15) sound(s, kantor_reserve(s, all, all + 1, &cost));
  else if (call == 14) sound(s, kantor_workspace_bytes(s, all, all + 1, &cost, &size));
  else if (call == 13) sound(s, kantor_pairwise(s, all, 2, byte() % 2 ? all : NULL, 1, entries));
  else if (call == 12) sound_results(s, method->name, kantor_update(s, all, count));
  else if (call > 9 || !(method->traits & (KANTOR_TRAIT_SOLVE | KANTOR_TRAIT_FIT)))
    sound_results(s, method->name, kantor_transform(s, all, count));
  else if (method->traits & KANTOR_TRAIT_FIT)
    sound_results(s, method->name, kantor_fit(s, all, count));
  else sound_results(s, method->name, kantor_solve(s, all, all + 1, &cost));
  const kantor_matrix x = kantor_dense(COST, call % 2 ? n : m, 1, 1, 1);
  sound(s,
        kantor_apply(s, KANTOR_RESULT_PLAN, 0, call % 2, &x, entries, call % 2 ? m : n, 1, 1, 1));
  sound(s, kantor_get_triplets(s, KANTOR_RESULT_PLAN, 0, ends[0], ends[1], entries, 64, &size));
  // Whatever model there is must load again.
  if (sound(s, kantor_save(s, entries, sizeof entries, &size)) == KANTOR_OK && byte() % 2)
    check_at(kantor_load(s, entries, size) == KANTOR_OK, kantor_error_message(s), __FILE__,
             __LINE__);
}

static int read_method(kantor_info *method) {
  for (int32_t k = 0; k < kantor_method_count(); k++) {
    OK(kantor_method_info(k, method));
    const size_t len = strlen(method->name);
    if ((size_t)(end - next) > len && memcmp(next, method->name, len) == 0 && next[len] == '\n')
      return next += len + 1, 1;
  }
  return 0;
}

// Tells whether the bytes were an input of any target.
int fuzz(const uint8_t *bytes, size_t len) {
  next = bytes, end = bytes + len;
  if (len >= 8 && memcmp(bytes, "KANTORGM", 8) == 0) {
    load_a_model(len);
    return 1;
  }
  kantor_info method = {.size = sizeof method};
  if (!read_method(&method)) return 0;
  const int makes_calls = byte() % 8 > 0;
  kantor_solver *s = brief(method.name);
  for (int step = 0; step < 12 && next < end; step++) {
    reals_used = wholes_used = 0;
    if (makes_calls && byte() % 2) make_a_call(s, &method);
    else set_an_option(s, method.name, makes_calls);
  }
  kantor_solver_destroy(s);
  return 1;
}
