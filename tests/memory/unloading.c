// The shared library, which is the argument, is loaded, used with threads, and unloaded at once.

#include "../c/check.h"

#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>

#define LOAD(name)                 \
  __typeof__(kantor_##name) *name; \
  *(void **)&name = dlsym(library, "kantor_" #name)

static const char *path;
static double points[800];

static int threads_alive(void) {
  int count = -2;
  DIR *tasks = opendir("/proc/self/task");
  while (readdir(tasks)) count++;
  return closedir(tasks), count;
}

// A thread that ends after the library has gone must find nothing of it left to run.
static void *load_solve_and_unload(void *method) {
  void *library = dlopen(path, RTLD_NOW);
  CHECK(library != NULL);
  LOAD(solver_create);
  LOAD(solver_destroy);
  LOAD(set_int);
  LOAD(dense);
  LOAD(solve);
  kantor_solver *s;
  const kantor_measure source = {.points = dense(points, 200, 2, 2, 1)},
                       target = {.points = dense(points + 400, 200, 2, 2, 1)};
  OK(solver_create(method, &s));
  OK(set_int(s, KANTOR_OPTION_THREADS, 4));
  OK(solve(s, &source, &target, NULL));
  CHECK(threads_alive() >= 5);
  solver_destroy(s);
  OK(dlclose(library));
  return NULL;
}

int main(int count, char **arguments) {
  CHECK(count == 2);
  path = arguments[1];
  fill_random(points, 800);
  printf("test memory::the_library_unloads_without_a_trace ... ");
  for (int round = 0; round < 100; round++) {
    pthread_t thread;
    OK(pthread_create(&thread, NULL, load_solve_and_unload,
                      round < 95 ? "sinkhorn_divergence" : "gw"));
    OK(pthread_join(thread, NULL));
  }
  return puts("ok") < 0;
}
