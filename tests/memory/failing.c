// Memory runs out at each allocation in turn. The linker sends the allocator through the wrappers.

#include "../methods/cases.h"

#include <errno.h>

// Allocations are numbered, and those from `first` to `last` fail.
static long number, first = -1, last = -1, live;

static int fails(void) { return number++, first <= number && number <= last; }

void *__real_malloc(size_t), *__real_calloc(size_t, size_t), *__real_realloc(void *, size_t);
void __real_free(void *);
int __real_posix_memalign(void **, size_t, size_t);
void *__wrap_malloc(size_t size) { return fails() ? NULL : (live++, __real_malloc(size)); }
void *__wrap_calloc(size_t n, size_t size) {
  return fails() ? NULL : (live++, __real_calloc(n, size));
}
void *__wrap_realloc(void *old, size_t size) { return fails() ? NULL : __real_realloc(old, size); }
void __wrap_free(void *old) { live -= old != NULL, __real_free(old); }
int __wrap_posix_memalign(void **out, size_t alignment, size_t size) {
  return fails() ? ENOMEM : (live++, __real_posix_memalign(out, alignment, size));
}

static int32_t go_on(void *user, const kantor_progress *progress) {
  return (void)user, (void)progress, 0;
}

// Every call that the method serves, up to the first that fails.
static int32_t every_call(kantor_solver **s, const Case *c, const Problem *p) {
  const kantor_measure pair[2] = {measure_of(p, 0), measure_of(p, 1)};
  const kantor_matrix cost = view_of(p->cost, PACKED);
  const uint64_t traits = c->method.traits;
  kantor_pool *pool = NULL;
  kantor_cancel *token = NULL;
  int64_t size;
  int32_t status = *s ? KANTOR_OK : kantor_solver_create(c->method.name, s);
#define THEN(condition, call) \
  if (status >= 0 && (condition)) status = call
  THEN(1, kantor_pool_create(1, &pool));
  THEN(1, kantor_cancel_create(&token));
  THEN(1, kantor_set_progress(*s, go_on, NULL));
  kantor_pool_destroy(pool), kantor_cancel_destroy(token);
  THEN(traits & KANTOR_TRAIT_SOLVE && !cost.opaque[0],
       kantor_pairwise(*s, pair, 1, pair + 1, 1, entries));
  if (status == KANTOR_PAIRS_FAILED) return KANTOR_ERROR_MEMORY;
  THEN(traits & KANTOR_TRAIT_SOLVE, kantor_reserve(*s, pair, pair + 1, &cost));
  THEN(1, call_on(*s, c, pair, &cost));
  THEN(traits & KANTOR_TRAIT_MODEL, kantor_save(*s, entries, sizeof entries, &size));
  THEN(traits & KANTOR_TRAIT_MODEL, kantor_load(*s, entries, size));
  THEN(traits & KANTOR_TRAIT_UPDATE, kantor_update(*s, pair, c->count));
  THEN(traits & KANTOR_TRAIT_TRANSFORM, kantor_transform(*s, pair, c->count));
  return status;
}

static void each_failure_gives_a_status_and_a_usable_handle(const Case *c) {
  if (sets(c, KANTOR_OPTION_WARM_START) || sets(c, KANTOR_OPTION_METRIC)) return;
  const Problem p = sized(c, 5, 4, c->d);
  kantor_solver *s = brief_solver(c, 2);
  const Outcome clean = outcome_of(s, c->method.name, every_call(&s, c, &p));
  kantor_solver_destroy(s);
  // First one allocation fails, and then also all that follow it.
  for (long span = 0; span <= 1000000; span += 1000000) {
    for (long k = 1, made = 1; k <= made; k++) {
      long before = live;
      s = brief_solver(c, 2);
      number = 0, first = k, last = k + span;
      int32_t status = every_call(&s, c, &p);
      Outcome got = outcome_of(s, c->method.name, status);
      made = number < k ? number : k + 1, first = last = -1;
      EXPECT(c, got, "out of memory", status == KANTOR_ERROR_MEMORY || is_identical(&got, &clean));
      got = outcome_of(s, c->method.name, every_call(&s, c, &p));
      EXPECT(c, got, "with memory again", is_identical(&got, &clean));
      kantor_solver_destroy(s);
      EXPECT(c, got, "a leak", live == before);
    }
  }
}

static void so_do_creating_and_setting(const Case *c) {
  if (c->option) return;
  const double ones[] = {1, 1};
  const kantor_matrix matrix = kantor_vector(ones, 2);
  kantor_info option = {.size = sizeof option};
  for (int32_t at = 0; at < kantor_option_count(c->method.name); at++) {
    OK(kantor_option_info(c->method.name, at, &option));
    int32_t status = KANTOR_ERROR_MEMORY;
    for (long k = 1; status == KANTOR_ERROR_MEMORY; k++) {
      kantor_solver *s;
      number = 0, first = k, last = 1000000;
      status = kantor_solver_create(c->method.name, &s);
      CHECK((status == KANTOR_OK) == (s != NULL));
      THEN(option.value_type == KANTOR_TYPE_MATRIX, kantor_set_matrix(s, option.name, &matrix));
      THEN(option.value_type == KANTOR_TYPE_INT, kantor_set_int(s, option.name, 3));
      THEN(1, kantor_reset_option(s, option.name));
      THEN(1, kantor_set_int(s, "no such option", 1));
      first = last = -1;
      kantor_solver_destroy(s);
    }
    CHECK(status < 0 && status != KANTOR_ERROR_INTERNAL);
  }
}

static void a_million_solves_do_not_grow_a_handle(void) {
  kantor_solver *s = create(KANTOR_METHOD_EMD);
  OK(solve_small(s));
  number = 0;
  for (int k = 0; k < 1000000; k++)
    OK(solve_cost(s, kantor_dense(COST, 1 + k % 2, 1 + k % 3, 3, 1)));
  CHECK(number == 0);
  kantor_solver_destroy(s);
}

static void nor_do_calls_of_any_method(const Case *c) {
  if (c->option) return;
  const Problem p = sized(c, 5, 4, c->d);
  kantor_solver *s = brief_solver(c, 2);
  long settled = 0;
  for (int k = 0; k < 30; k++) {
    Outcome got = outcome_of(s, c->method.name, every_call(&s, c, &p));
    if (k == 3) settled = live;
    EXPECT(c, got, "blocks held", k < 3 || live == settled);
  }
  kantor_solver_destroy(s);
}

int main(void) {
  RUN(a_million_solves_do_not_grow_a_handle);
  find_cases(1);
  ON_EVERY_CASE(each_failure_gives_a_status_and_a_usable_handle);
  ON_EVERY_CASE(so_do_creating_and_setting);
  ON_EVERY_CASE(nor_do_calls_of_any_method);
  return failures > 0;
}
