// For each method, at a usual size and at ten times that: the seconds and the memory of a call, and
// how long a cancellation waits. KANTOR_METHOD narrows the run.

#include "../tests/methods/cases.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// A call is cut off after this many seconds.
static const double LONGEST = 10;
static kantor_cancel *token;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void cancel(int signal) { (void)signal, kantor_cancel_request(token); }

// The points or nodes a side, by how the method's work grows.
static int64_t usual_size(const Case *c) {
  if (c->method.traits & KANTOR_TRAIT_STRUCTURE || has_option(c, "neighbors")) return 200;
  if (has_option(c, "samples") || has_option(c, "rank")) return 10000;
  const char *const dense[] = {"memory_limit", "time", "plan", "components", "support_size"};
  for (int k = 0; k < 5; k++) {
    if (has_option(c, dense[k])) return 1000;
  }
  return 100000;
}

// Returns the seconds of a call that is cancelled after `delay`.
static double timed(const Case *c, const Problem *p, double delay) {
  kantor_solver *s = create(c->method.name);
  const struct itimerval timer = {.it_value = {(long)delay, (long)(1e6 * fmod(delay, 1))}};
  OK(kantor_set_cancel(s, token));
  kantor_cancel_reset(token);
  const double start = now();
  OK(setitimer(ITIMER_REAL, &timer, NULL));
  const int32_t status = call(s, c, p);
  const double seconds = now() - start;
  OK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL));
  CHECK(status >= 0);
  kantor_solver_destroy(s);
  return seconds;
}

static void measure(const Case *c, int64_t n) {
  Problem p = sized(c, n, n, c->d);
  if (!(c->method.traits & KANTOR_TRAIT_STRUCTURE))
    p.sides[0][FEATURES].data = p.sides[1][FEATURES].data = NULL;
  struct rusage before, after;
  getrusage(RUSAGE_SELF, &before);
  const double whole = timed(c, &p, LONGEST);
  getrusage(RUSAGE_SELF, &after);
  printf(whole < LONGEST ? " %ld | %.2g |" : " %ld | over %.0f |", (long)n, fmin(whole, LONGEST));
  printf(" %.0f |", (double)(after.ru_maxrss - before.ru_maxrss) / 1024);
  double longest = 0;
  for (double delay = 0.01; delay < fmin(whole, 8); delay *= 2.5)
    longest = fmax(longest, timed(c, &p, delay) - delay);
  printf(" %.2f |", longest);
}

int main(void) {
  find_cases(0);
  OK(kantor_cancel_create(&token));
  OK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = cancel}, NULL));
  for (const Case *c = cases; c < cases + case_count; c++) {
    if (c > cases && c[-1].method.name == c->method.name) continue;
    printf("| `%s` |", c->method.name);
    for (int64_t times = 1; times <= 10; times *= 10) {
      int outcome;
      fflush(stdout);
      // A process of its own has a peak of its own.
      if (fork() == 0) arena_used = 0, measure(c, times * usual_size(c)), exit(0);
      CHECK(wait(&outcome) > 0 && outcome == 0);
    }
    puts("");
  }
}
