// An OpenCL library that passes its calls on to the real one, and has the fault that KANTOR_FAULT names.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { ALLOCATION_FAILURE = -4, OUT_OF_RESOURCES = -5, DEVICE_EXTENSIONS = 0x1030 };

#define REAL(name)        \
  __typeof__(name) *real; \
  *(void **)&real = dlsym(RTLD_NEXT, #name)

static int has(const char *fault) {
  const char *own = getenv("KANTOR_FAULT");
  return own && strcmp(own, fault) == 0;
}

int32_t clGetDeviceInfo(void *device, uint32_t name, size_t size, void *out, size_t *needed) {
  REAL(clGetDeviceInfo);
  const int32_t status = real(device, name, size, out, needed);
  char *found = out && name == DEVICE_EXTENSIONS && has("single") ? strstr(out, "cl_khr_fp64") : NULL;
  if (found) *found = '_';
  return status;
}

void *clCreateBuffer(void *context, uint64_t flags, size_t size, void *host, int32_t *status) {
  REAL(clCreateBuffer);
  if (has("full")) return *status = ALLOCATION_FAILURE, NULL;
  return real(context, flags, size, host, status);
}

void *clCreateProgramWithSource(void *context, uint32_t count, const char **sources,
                                const size_t *lengths, int32_t *status) {
  REAL(clCreateProgramWithSource);
  const char *broken = "#error this compiler is broken\n";
  const int is_broken = has("build") || (has("single") && strstr(*sources, "define REAL_BYTES 8"));
  if (is_broken) return real(context, 1, &broken, NULL, status);
  return real(context, count, sources, lengths, status);
}

// A device is lost in the middle of a solve.
int32_t clEnqueueNDRangeKernel(void *queue, void *kernel, uint32_t axes, const size_t *first,
                               const size_t *all, const size_t *group, uint32_t waits,
                               const void *events, void *event) {
  REAL(clEnqueueNDRangeKernel);
  static int launches;
  launches = has("lost") ? launches + 1 : 0;
  if (launches > 9) return OUT_OF_RESOURCES;
  return real(queue, kernel, axes, first, all, group, waits, events, event);
}
