// The cases that the method table gives: each method, on each form of input that it takes, with its
// defaults and with each choice, flag or optional number in turn. Nothing here names a method.

#include "../c/check.h"
#include "outcome.h"

enum { N = 12, M = 9, MAX_CASES = 4096 };
typedef enum { POINTS, GIVEN_COST, STRUCTURES, FORMS } Form;
typedef enum { PACKED, COLUMNS, STRIDED, REVERSED, SINGLE, LAYOUTS } Layout;
typedef enum { WEIGHTS, COORDINATES, STRUCTURE, FEATURES, FIELDS } Field;
static const char *const FIELD_NAMES[] = {"weights", "points", "structure", "features"};

// Row by row. Without data it is absent.
typedef struct {
  double *data;
  int64_t rows, cols;
} Array;

typedef struct {
  Array sides[2][FIELDS], cost;
  Layout layout;
} Problem;

typedef struct {
  kantor_info method;
  Form form;
  int64_t d, count;
  // The one option that is not at its default, if any.
  const char *option, *choice;
  double number;
} Case;

static Case cases[MAX_CASES];
static int case_count, failures;

// Arrays last until the next case begins.
static double arena[1 << 24];
static size_t arena_used;

static inline Array array(int64_t rows, int64_t cols) {
  Array made = {arena + arena_used, rows, cols};
  arena_used += (size_t)(rows * cols);
  CHECK(arena_used <= sizeof arena / sizeof *arena);
  return made;
}

#define EACH(x, of) for (double *x = (of).data; x && x < (of).data + (of).rows * (of).cols; x++)

// Multiples of 2^-16 in (0, 1), which a float holds, and to which 2^30 adds exactly.
static inline Array random_array(int64_t rows, int64_t cols, uint64_t seed) {
  Array made = array(rows, cols);
  EACH(x, made) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    *x = ldexp((double)(seed >> 48 | 1), -16);
  }
  return made;
}

// Unequal weights that total exactly 1.
static inline Array uneven_weights(int64_t len, uint64_t seed) {
  Array weights = random_array(len, 1, seed);
  double rest = 1;
  EACH(x, weights) rest -= *x = ldexp(floor(ldexp((1 + *x) / (double)(2 * len), 22)), -22);
  if (len > 0) weights.data[len - 1] += rest;
  return weights;
}

static inline Problem sized(const Case *c, int64_t n, int64_t m, int64_t d) {
  Problem p = {.layout = PACKED};
  for (uint64_t side = 0; side < 2; side++) {
    Array *fields = p.sides[side];
    int64_t len = side ? m : n;
    fields[WEIGHTS] = uneven_weights(len, 1 + side);
    if (c->form == POINTS) fields[COORDINATES] = random_array(len, d, 3 + side);
    if (c->form != GIVEN_COST) fields[FEATURES] = random_array(len, 2, 5 + side);
    if (c->form == STRUCTURES ||
        (c->form == GIVEN_COST && c->method.traits & KANTOR_TRAIT_STRUCTURE))
      fields[STRUCTURE] = random_array(len, len, 7 + side);
  }
  if (c->form == GIVEN_COST) p.cost = random_array(n, m, 9);
  return p;
}

static inline Problem usual(const Case *c) { return sized(c, N, M, c->d); }

static inline kantor_matrix view_of(Array a, Layout layout) {
  if (!a.data) return UNIFORM.weights;
  if (layout == PACKED) return kantor_dense(a.data, a.rows, a.cols, a.cols, 1);
  const int64_t strides[LAYOUTS][2] = {
      {0}, {1, a.rows}, {2 * a.cols + 1, 2}, {-a.cols, -1}, {a.cols, 1}};
  const int64_t down = strides[layout][0], across = strides[layout][1];
  Array room = array(a.rows, 2 * a.cols + 1);
  EACH(x, room) *x = NAN;
  double *first = room.data + (layout == REVERSED ? a.rows * a.cols - 1 : 0);
  for (int64_t k = 0; k < a.rows * a.cols; k++) {
    float single = (float)a.data[k];
    if (layout == SINGLE) memcpy((char *)first + 4 * k, &single, 4);
    else first[k / a.cols * down + k % a.cols * across] = a.data[k];
  }
  if (layout == SINGLE) return kantor_dense_f32((void *)first, a.rows, a.cols, down, across);
  return kantor_dense(first, a.rows, a.cols, down, across);
}

static inline kantor_measure measure_of(const Problem *p, int side) {
  const Array *fields = p->sides[side];
  return (kantor_measure){.weights = view_of(fields[WEIGHTS], p->layout),
                          .points = view_of(fields[COORDINATES], p->layout),
                          .structure = view_of(fields[STRUCTURE], p->layout),
                          .features = view_of(fields[FEATURES], p->layout)};
}

// The call that makes the method's results.
static inline int32_t call_on(kantor_solver *s, const Case *c, const kantor_measure *pair,
                              const kantor_matrix *cost) {
  if (c->method.traits & KANTOR_TRAIT_SOLVE) return kantor_solve(s, pair, pair + 1, cost);
  if (c->method.traits & KANTOR_TRAIT_FIT) return kantor_fit(s, pair, c->count);
  return kantor_transform(s, pair, c->count);
}

static inline int32_t call(kantor_solver *s, const Case *c, const Problem *p) {
  kantor_measure pair[2] = {measure_of(p, 0), measure_of(p, 1)};
  kantor_matrix cost = view_of(p->cost, p->layout);
  return call_on(s, c, pair, &cost);
}

static inline int has_option(const Case *c, const char *name) {
  kantor_solver *s = create(c->method.name);
  int has = kantor_reset_option(s, name) == KANTOR_OK;
  kantor_solver_destroy(s);
  return has;
}

static inline int32_t configure(kantor_solver *s, const Case *c) {
  // Less work, in the methods that have these options.
  kantor_set_int(s, KANTOR_OPTION_EPOCHS, 2);
  kantor_set_int(s, KANTOR_OPTION_PROJECTIONS, 6);
  kantor_set_int(s, KANTOR_OPTION_MAX_ITERATIONS, 1000);
  if (!c->option) return KANTOR_OK;
  return c->choice ? kantor_set_text(s, c->option, c->choice)
                   : kantor_set_real(s, c->option, c->number);
}

static inline kantor_solver *solver_for(const Case *c) {
  kantor_solver *s = create(c->method.name);
  OK(configure(s, c));
  return s;
}

static inline kantor_solver *brief_solver(const Case *c, int64_t iterations) {
  kantor_solver *s = solver_for(c);
  kantor_set_int(s, KANTOR_OPTION_MAX_ITERATIONS, iterations);
  return s;
}

static inline Outcome run_on(kantor_solver *s, const Case *c, const Problem *p) {
  return outcome_of(s, c->method.name, call(s, c, p));
}

static inline Outcome run(const Case *c, const Problem *p) {
  kantor_solver *s = solver_for(c);
  Outcome outcome = run_on(s, c, p);
  kantor_solver_destroy(s);
  return outcome;
}

static inline int sets(const Case *c, const char *option) {
  return c->option && strcmp(c->option, option) == 0;
}

static inline int chooses(const Case *c, const char *choice) {
  return c->choice && strcmp(c->choice, choice) == 0;
}

static inline void expect_at(int holds, const Case *c, const Outcome *got, const char *what,
                             const char *claim, int line) {
  if (holds) return;
  printf("\n%s, form %d, %s %s %g, %s: status %d, value %.17g %s%s\n  line %d: %s", c->method.name,
         c->form, c->option ? c->option : "defaults", c->choice ? c->choice : "", c->number, what,
         got->status, got->value, got->not_finite ? got->not_finite : "", got->message, line,
         claim);
  failures++;
}

// Unlike CHECK it goes on, so that one run shows every method that a fault touches.
#define EXPECT(c, got, what, claim) expect_at(claim, c, &(got), what, #claim, __LINE__)

// Keeps a case if the method takes it.
static inline int offer(Case c) {
  kantor_solver *s = create(c.method.name);
  arena_used = 0;
  Problem p = usual(&c);
  int32_t status = configure(s, &c);
  if (status == KANTOR_OK) status = call(s, &c, &p);
  CHECK(status != KANTOR_ERROR_INTERNAL && case_count < MAX_CASES);
  kantor_solver_destroy(s);
  if (status >= 0) cases[case_count++] = c;
  return status >= 0;
}

static inline void offer_variants(Case c) {
  kantor_info option = {.size = sizeof option};
  for (int32_t k = 0; k < kantor_option_count(c.method.name); k++) {
    OK(kantor_option_info(c.method.name, k, &option));
    if (strcmp(option.name, KANTOR_OPTION_DEVICE) == 0) continue;  // It has tests of its own.
    c.option = option.name, c.choice = NULL, c.number = 0;
    for (int64_t choice = 0; choice < option.choices; choice++) {
      OK(kantor_option_choice(c.method.name, option.name, choice, &c.choice));
      if (strcmp(c.choice, option.default_text) != 0) offer(c);
    }
    int is_flag = option.value_type == KANTOR_TYPE_INT && option.highest == 1;
    int is_optional = option.value_type == KANTOR_TYPE_REAL && !isfinite(option.default_number);
    c.number = is_flag ? 1 : 0.5;
    if ((is_flag || is_optional) && !strstr("time_limit grace_time", c.option)) offer(c);
  }
}

// KANTOR_METHOD narrows the run to one method.
static inline void find_cases(int with_variants) {
  const char *only = getenv("KANTOR_METHOD");
  for (int32_t k = 0; k < kantor_method_count(); k++) {
    Case c = {.method = {.size = sizeof c.method}};
    OK(kantor_method_info(k, &c.method));
    if (only && strcmp(only, c.method.name) != 0) continue;
    int before = case_count;
    for (c.form = POINTS; c.form < FORMS; c.form++) {
      if (c.form == GIVEN_COST && !(c.method.traits & KANTOR_TRAIT_SOLVE)) continue;
      // Two measures in the plane, or else the first of the smaller shapes that the method takes.
      for (int shape = 0; shape < 4; shape++) {
        c.d = 2 - shape % 2, c.count = 2 - shape / 2;
        if (!offer(c)) continue;
        if (with_variants) offer_variants(c);
        break;
      }
    }
    check_at(case_count > before, c.method.name, __FILE__, __LINE__);
  }
  CHECK(case_count > 0);
}

static inline void on_every_case(const char *name, void (*test)(const Case *)) {
  printf("test methods::%s (%d cases) ... ", name, case_count);
  fflush(stdout);
  int before = failures;
  for (int k = 0; k < case_count; k++) arena_used = 0, test(&cases[k]);
  puts(failures == before ? "ok" : "\nFAILED");
}

#define ON_EVERY_CASE(test) on_every_case(#test, test)
