// Real caps on address space. faer and rayon abort if they get no memory, so each run is a child of
// a process that has yet to multiply or to start a thread.

#define _GNU_SOURCE
#include "../methods/cases.h"
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void leave_kilobytes(long kilobytes) {
  long pages;
  FILE *file = fopen("/proc/self/statm", "r");
  CHECK(file && fscanf(file, "%ld", &pages) == 1);
  const rlim_t bytes = (rlim_t)(pages * sysconf(_SC_PAGESIZE) + (kilobytes << 10));
  OK(setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes}));
}

// A signal gives INT32_MIN.
static int32_t status_of_child(void) {
  int outcome;
  CHECK(wait(&outcome) > 0);
  return WIFEXITED(outcome) ? (int8_t)WEXITSTATUS(outcome) : INT32_MIN;
}

static void no_cap_ends_the_process(const Case *c) {
  const Problem p = sized(c, 140, 130, c->d);
  for (int threads = 1; threads <= 2; threads++) {
    int solved = 0;
    for (long kilobytes = 0; solved < 2; kilobytes += 128 + kilobytes / 4) {
      if (fflush(stdout), fork() == 0) {
        kantor_solver *s = brief_solver(c, 2);
        OK(kantor_set_int(s, KANTOR_OPTION_THREADS, threads));
        kantor_set_int(s, KANTOR_OPTION_RESTARTS, 0);
        leave_kilobytes(kilobytes);
        const Outcome got = run_on(s, c, &p);
        _exit(got.getter_status ? got.getter_status : got.status);
      }
      const Outcome got = {.status = status_of_child(), .value = (double)kilobytes};
      const int is_refused =
          got.status == KANTOR_ERROR_MEMORY || got.status == KANTOR_ERROR_THREADS;
      EXPECT(c, got, "kilobytes left", got.status >= 0 || (is_refused && kilobytes < 4 << 20));
      // Workers begin to multiply only under a wider cap than the caller.
      solved += !is_refused && (threads == 1 || kilobytes > 200 << 10);
      solved += is_refused && kilobytes >= 4 << 20;
    }
  }
}

static void a_kernel_that_cannot_be_had_is_not_stored(void) {
  const Case c = {.method = {.name = KANTOR_METHOD_SINKHORN, .traits = KANTOR_TRAIT_SOLVE}};
  const Problem p = sized(&c, 8000, 8000, 2);
  if (fflush(stdout), fork() == 0) {
    leave_kilobytes(200 << 10);
    _exit(call(create(c.method.name), &c, &p));
  }
  OK(status_of_child());
}

static void the_threads_of_pairwise_share_the_limit(void) {
  enum { POINTS_EACH = 2500, LIMIT = 51000000 };
  if (fflush(stdout), fork() == 0) {
    kantor_measure clouds[4];
    for (uint64_t k = 0; k < 4; k++)
      clouds[k] = cloud(random_array(POINTS_EACH, 2, k).data, POINTS_EACH, 2);
    kantor_solver *s = create(KANTOR_METHOD_SINKHORN);
    OK(kantor_set_int(s, KANTOR_OPTION_THREADS, 4));
    OK(kantor_set_real(s, KANTOR_OPTION_MEMORY_LIMIT, LIMIT));
    OK(kantor_pairwise(s, clouds, 4, NULL, 4, entries));
    struct rusage usage;
    OK(getrusage(RUSAGE_SELF, &usage));
    _exit(usage.ru_maxrss * 1024 > 1.5 * LIMIT);
  }
  OK(status_of_child());
}

// In a child, since that runs every method.
static void find_cases_elsewhere(void) {
  struct {
    Case cases[MAX_CASES];
    int count;
  } *found = mmap(NULL, sizeof *found, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  CHECK(found != MAP_FAILED);
  if (fflush(stdout), fork() == 0) {
    find_cases(0);
    memcpy(found->cases, cases, sizeof cases), found->count = case_count;
    _exit(0);
  }
  OK(status_of_child());
  memcpy(cases, found->cases, sizeof cases), case_count = found->count;
}

int main(void) {
  RUN(a_kernel_that_cannot_be_had_is_not_stored);
  RUN(the_threads_of_pairwise_share_the_limit);
  find_cases_elsewhere();
  ON_EVERY_CASE(no_cap_ends_the_process);
  return failures > 0;
}
