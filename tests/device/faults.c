// What goes wrong with a device gives an error that names it, and a handle that still solves.
// The argument names the surroundings that run.sh has made.

#include "../c/check.h"

#include <sys/wait.h>
#include <unistd.h>

extern long allocations;

enum { N = 150, M = 70, D = 3 };
static double x[N * D], y[M * D], on_cpu;
static const char *device = "opencl";

static int32_t solve(kantor_solver *s) {
  const kantor_measure source = cloud(x, N, D), target = cloud(y, M, D);
  return kantor_solve(s, &source, &target, NULL);
}

static kantor_solver *on_device(const char *method) {
  kantor_solver *s = create(method);
  OK(kantor_set_text(s, KANTOR_OPTION_DEVICE, device));
  return s;
}

static void solves(kantor_solver *s, const char *route) {
  OK(solve(s));
  CLOSE(kantor_value(s), on_cpu, 1e-12);
  CHECK(strstr(kantor_report(s), route) == kantor_report(s));
}

static void goes_on_without(kantor_solver *s) {
  OK(kantor_set_text(s, KANTOR_OPTION_DEVICE, "cpu"));
  solves(s, "dense kernel");
  kantor_solver_destroy(s);
}

static void a_missing_runtime_is_named(void) {
    kantor_solver *s = on_device("sinkhorn");
  REFUSED(NULL, kantor_device_count(device), KANTOR_ERROR_DEVICE, "no OpenCL library");
  REFUSED(s, solve(s), KANTOR_ERROR_DEVICE, "no OpenCL library");
  goes_on_without(s);

}

static void a_runtime_without_devices_says_so(void) {
  kantor_solver *s = on_device("sinkhorn");
  CHECK(kantor_device_count(device) == 0);
  REFUSED(s, solve(s), KANTOR_ERROR_DEVICE, "finds no device");
  goes_on_without(s);
}

static void devices_are_listed_and_picked(void) {
  const int32_t count = kantor_device_count(device);
  char name[200], cut[3];
  OK(kantor_device_name(device, count - 1, name, sizeof name));
  OK(kantor_device_name(device, count - 1, cut, sizeof cut));
  CHECK(strlen(cut) == 2 && strncmp(name, cut, 2) == 0);
  REFUSED(NULL, kantor_device_name(device, count, name, 9), KANTOR_ERROR_INPUT, "past the end");
  REFUSED(NULL, kantor_device_name(device, 0, NULL, 9), KANTOR_ERROR_INPUT, "out");
  REFUSED(NULL, kantor_device_count("open_cl"), KANTOR_ERROR_NAME, "\"opencl\"");
  kantor_solver *s = on_device("sinkhorn");
  OK(kantor_set_int(s, KANTOR_OPTION_DEVICE_INDEX, count));
  REFUSED(s, solve(s), KANTOR_ERROR_DEVICE, name);
  OK(kantor_set_int(s, KANTOR_OPTION_DEVICE_INDEX, count - 1));
  solves(s, "device kernel,");
  kantor_solver_destroy(s);
}

static void faults_of_the_driver_leave_a_usable_handle(void) {
  const struct {
    const char *name, *words;
    int32_t status;
  } faults[] = {{"full", "on the device", KANTOR_ERROR_MEMORY},
                {"build", "this compiler is broken", KANTOR_ERROR_DEVICE},
                {"lost", "CL_OUT_OF_RESOURCES", KANTOR_ERROR_DEVICE}};
  for (int k = 0; k < 3; k++) {
    kantor_solver *s = on_device("sinkhorn");
    setenv("KANTOR_FAULT", faults[k].name, 1);
    REFUSED(s, solve(s), faults[k].status, faults[k].words);
    unsetenv("KANTOR_FAULT");
    if (k > 0) solves(s, "device kernel,");
    goes_on_without(s);
  }
}

static void a_problem_past_the_device_is_refused(void) {
  kantor_solver *s = on_device("sinkhorn");
  const kantor_matrix vast = kantor_shape(1000000, 1000000);
  REFUSED(s, kantor_reserve(s, &UNIFORM, &UNIFORM, &vast), KANTOR_ERROR_MEMORY, "on the device");
  solves(s, "device kernel,");
  kantor_solver_destroy(s);
}

static void a_forked_child_is_refused(void) {
  kantor_solver *s = on_device("sinkhorn");
  solves(s, "device kernel,");
  fflush(stdout);
  int status;
  if (fork() == 0) {
    double gradient[N * D];
    const int32_t read = kantor_get_matrix(s, KANTOR_RESULT_SOURCE_GRADIENT, 0, gradient, N, D, D, 1);
    REFUSED(s, read, KANTOR_ERROR_DEVICE, "forked");
    REFUSED(s, solve(s), KANTOR_ERROR_DEVICE, "forked");
    goes_on_without(s), _exit(0);
  }
  CHECK(wait(&status) > 0 && status == 0);
  solves(s, "device kernel,");
  kantor_solver_destroy(s);
}

static void nothing_is_allocated_after_a_reserve(void) {
  const char *methods[] = {"sinkhorn", "sinkhorn_divergence", "gw"};
  for (int k = 0; k < 3; k++) {
    kantor_solver *s = on_device(methods[k]);
    if (k == 2) OK(kantor_set_text(s, KANTOR_OPTION_ALGORITHM, "entropic"));
    OK(kantor_set_real(s, KANTOR_OPTION_RELATIVE_EPSILON, 1));
    const kantor_measure larger = {.points = kantor_shape(2 * N, D)};
    OK(kantor_reserve(s, &larger, &larger, NULL));
    double gradient[N * D];
    const long before = allocations;
    OK(solve(s));
    OK(kantor_get_matrix(s, KANTOR_RESULT_SOURCE_GRADIENT, 0, gradient, N, D, D, 1));
    CHECK(allocations == before);
    kantor_solver_destroy(s);
  }
}

static void single_precision_is_finished_on_the_host(void) {
  kantor_solver *s = on_device("sinkhorn"), *gromov = on_device("gw");
  solves(s, "device kernel, finished on the host");
  OK(kantor_set_real(s, KANTOR_OPTION_EPSILON, 0.01));
  OK(solve_small(s));
  CLOSE(kantor_value(s), VALUE, 0.01);
  CHECK(strstr(kantor_report(s), "finished on the host") != NULL);
  REFUSED(gromov, solve(gromov), KANTOR_ERROR_DEVICE, "double precision");
  kantor_solver_destroy(s), kantor_solver_destroy(gromov);
}

int main(int count, char **arguments) {
  CHECK(count == 2);
  fill_random(x, N * D), fill_random(y, M * D);
  kantor_solver *s = create("sinkhorn");
  OK(solve(s));
  on_cpu = kantor_value(s), kantor_solver_destroy(s);
  if (strcmp(arguments[1], "present") == 0) return kantor_device_count(device) < 1;
  if (strcmp(arguments[1], "no_runtime") == 0) RUN(a_missing_runtime_is_named);
  else if (strcmp(arguments[1], "no_device") == 0) RUN(a_runtime_without_devices_says_so);
  else if (strcmp(arguments[1], "single") == 0) RUN(single_precision_is_finished_on_the_host);
  else if (strcmp(arguments[1], "faulty") == 0) RUN(faults_of_the_driver_leave_a_usable_handle);
  else {
    device = arguments[1];
    RUN(devices_are_listed_and_picked);
    RUN(a_problem_past_the_device_is_refused);
    RUN(a_forked_child_is_refused);
    RUN(nothing_is_allocated_after_a_reserve);
  }
  return 0;
}
