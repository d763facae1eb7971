// What a host does around the library: threads, fork, and floating-point settings of its own.

#define _GNU_SOURCE
#include "../methods/cases.h"

#include <fenv.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

// Enough points for the workers to take part.
static Problem large(const Case *c) {
  return c->method.traits & KANTOR_TRAIT_SOLVE ? sized(c, 150, 140, c->d) : usual(c);
}

static kantor_solver *quick_solver(const Case *c, int64_t threads) {
  kantor_solver *s = brief_solver(c, 10);
  OK(kantor_set_int(s, KANTOR_OPTION_THREADS, threads));
  return s;
}

typedef struct {
  const Case *c;
  const Problem *p;
  kantor_pool *pool;
  kantor_solver *s;
  int32_t status;
} Job;

static void *work(void *argument) {
  Job *job = argument;
  job->s = quick_solver(job->c, 2);
  OK(kantor_set_pool(job->s, job->pool));
  job->status = call(job->s, job->c, job->p);
  return NULL;
}

static void many_handles_run_on_many_threads(const Case *c) {
  enum { JOBS = 8 };
  const Problem p = large(c);
  kantor_solver *s = quick_solver(c, 1);
  const Outcome alone = run_on(s, c, &p);
  kantor_solver_destroy(s);
  kantor_pool *pool;
  pthread_t threads[JOBS];
  Job jobs[JOBS];
  OK(kantor_pool_create(3, &pool));
  for (int k = 0; k < JOBS; k++) {
    jobs[k] = (Job){.c = c, .p = &p, .pool = k % 2 ? pool : NULL};
    OK(pthread_create(&threads[k], NULL, work, &jobs[k]));
  }
  for (int k = 0; k < JOBS; k++) {
    OK(pthread_join(threads[k], NULL));
    Outcome got = outcome_of(jobs[k].s, c->method.name, jobs[k].status);
    EXPECT(c, got, "on a thread", is_identical(&got, &alone));
    kantor_solver_destroy(jobs[k].s);
  }
  kantor_pool_destroy(pool);
}

static void a_forked_child_gets_the_same_answer(const Case *c) {
  const Problem p = large(c);
  kantor_solver *s = quick_solver(c, 3);
  const Outcome before = run_on(s, c, &p);
  int outcome;
  fflush(stdout);
  if (fork() == 0) {
    alarm(60);
    Outcome got = run_on(s, c, &p);
    kantor_solver_destroy(s);
    _exit(!is_identical(&got, &before));
  }
  EXPECT(c, before, "in the child", wait(&outcome) > 0 && outcome == 0);
  kantor_solver_destroy(s);
}

// Flushing to zero has no portable switch.
#ifdef __x86_64__
static unsigned settings(void) { return __builtin_ia32_stmxcsr(); }
static void flush_subnormals(void) { __builtin_ia32_ldmxcsr(settings() | 0x8040); }
#else
static unsigned settings(void) {
  return __builtin_aarch64_get_fpcr() ^ __builtin_aarch64_get_fpsr() << 1;
}
static void flush_subnormals(void) {
  __builtin_aarch64_set_fpcr(__builtin_aarch64_get_fpcr() | 1 << 24);
}
#endif

static void be_an_hpc_code(void) {
  feclearexcept(FE_ALL_EXCEPT);
  flush_subnormals();
  OK(fesetround(FE_UPWARD));
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW);
}

static int32_t meddle(void *user, const kantor_progress *progress) {
  return (void)user, (void)progress, be_an_hpc_code(), 0;
}

static void traps_and_modes_change_nothing_and_come_back(const Case *c) {
  Problem p = large(c);
  double *weights = p.sides[0][WEIGHTS].data;
  weights[2] += weights[0] + weights[1], weights[0] = 0, weights[1] = 1e-310;
  kantor_solver *s = quick_solver(c, 2);
  const Outcome plain = run_on(s, c, &p);
  kantor_solver_destroy(s);
  be_an_hpc_code();
  const unsigned own = settings();
  s = quick_solver(c, 2);
  CHECK(kantor_set_real(s, KANTOR_OPTION_THREADS, NAN) < 0);
  OK(kantor_set_real(s, KANTOR_OPTION_TIME_LIMIT, 1e300));
  OK(kantor_set_progress(s, meddle, NULL));
  const int32_t status = call(s, c, &p);
  const int is_kept = settings() == own;
  const Outcome got = outcome_of(s, c->method.name, status);
  kantor_solver_destroy(s);
  OK(fesetenv(FE_DFL_ENV));
  EXPECT(c, got, "with traps", is_kept && is_identical(&got, &plain));
}

int main(void) {
  find_cases(0);
  ON_EVERY_CASE(many_handles_run_on_many_threads);
  ON_EVERY_CASE(a_forked_child_gets_the_same_answer);
  ON_EVERY_CASE(traps_and_modes_change_nothing_and_come_back);
  return failures > 0;
}
