// A host that binds its thread to a core, relies on its C library, and solves on its way out.

#define _GNU_SOURCE
#include "../methods/cases.h"
#include <dirent.h>
#include <errno.h>
#include <sched.h>
#include <unistd.h>

static void the_hosts_mathematics_is_its_own(void) {
  volatile double negative = -1, zero = 0;
  errno = 0;
  CHECK(isnan(sqrt(negative)) && errno == EDOM);
  errno = 0;
  CHECK(isnan(fmod(negative, zero)) && errno == EDOM);
}

static void workers_leave_the_core_of_a_bound_caller(void) {
  cpu_set_t given, own;
  OK(sched_getaffinity(0, sizeof given, &given));
  CPU_ZERO(&own);
  CPU_SET((size_t)sched_getcpu(), &own);
  OK(sched_setaffinity(0, sizeof own, &own));
  const Case c = {.method = {.name = KANTOR_METHOD_SINKHORN, .traits = KANTOR_TRAIT_SOLVE},
                  .option = KANTOR_OPTION_THREADS,
                  .number = 3};
  const Problem p = sized(&c, 600, 600, 2);
  kantor_solver *s = solver_for(&c);
  int64_t threads, free_threads = 0;
  OK(call(s, &c, &p));
  OK(kantor_get_int(s, KANTOR_RESULT_THREADS, &threads));
  DIR *tasks = opendir("/proc/self/task");
  for (struct dirent *task; (task = readdir(tasks));) {
    if (atoi(task->d_name) == 0 || atoi(task->d_name) == getpid()) continue;
    OK(sched_getaffinity(atoi(task->d_name), sizeof own, &own));
    free_threads += CPU_EQUAL(&own, &given);
  }
  OK(sched_getaffinity(0, sizeof own, &own));
  CHECK(threads == 3 && free_threads == 2 && CPU_COUNT(&own) == 1);
  OK(sched_setaffinity(0, sizeof given, &given));
  closedir(tasks), kantor_solver_destroy(s);
}

static Outcome before_exit[MAX_CASES];

static Outcome with_products(const Case *c) {
  const Problem p = sized(c, 70, 66, c->d);
  kantor_solver *s = brief_solver(c, 2);
  const Outcome got = run_on(s, c, &p);
  return kantor_solver_destroy(s), got;
}

static void a_call_from_atexit_gives_the_same_answer(const Case *c) {
  const Outcome got = with_products(c);
  EXPECT(c, got, "at exit", got.status >= 0 && is_identical(&got, &before_exit[c - cases]));
}

static void at_exit(void) {
  ON_EVERY_CASE(a_call_from_atexit_gives_the_same_answer);
  fflush(stdout), _exit(failures > 0);
}

int main(void) {
  RUN(the_hosts_mathematics_is_its_own);
  RUN(workers_leave_the_core_of_a_bound_caller);
  find_cases(0);
  for (int k = 0; k < case_count; k++) arena_used = 0, before_exit[k] = with_products(&cases[k]);
  return atexit(at_exit);
}
