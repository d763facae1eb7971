// Counts allocations. The linker sends every call of the allocator through these wrappers.

#include <stddef.h>

long allocations;

#define COUNTED(type, name, parameters, arguments) \
  type __real_##name parameters;                   \
  type __wrap_##name parameters { return allocations++, __real_##name arguments; }

COUNTED(void *, malloc, (size_t size), (size))
COUNTED(void *, calloc, (size_t count, size_t size), (count, size))
COUNTED(void *, realloc, (void *old, size_t size), (old, size))
COUNTED(int, posix_memalign, (void **out, size_t alignment, size_t size), (out, alignment, size))
