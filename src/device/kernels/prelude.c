// All that the kernels spell in OpenCL's own way. The host defines THREADS, and the sizes of the two types:
// a Real holds a cost or an exponent, and a Term holds an exponential.

#if REAL_BYTES == 8
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define KERNEL __kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local __attribute__((aligned(16)))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define FULL_BARRIER barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define THREAD ((int)get_local_id(0))
#define GROUP ((int)get_group_id(0))
#define QUICK_EXP2 native_exp2
typedef long Index;

#if REAL_BYTES == 8
typedef double Real;
#define LOWEST (-1.7e308)
#else
typedef float Real;
#define LOWEST (-3.4e38f)
#endif

#if TERM_BYTES == 8
typedef double Term;
#define EXP2(x) exp2(x)
#else
typedef float Term;
#define EXP2(x) QUICK_EXP2((float)(x))
#endif

#define EACH(k, count) _Pragma("unroll") for (int k = 0; k < (count); k++)

// A group of 16 x 16 threads takes a square tile, and each thread keeps SIDE x SIDE of it in registers.
#define LANES 16
#define SIDE (32 / REAL_BYTES)
#define TILE (LANES * SIDE)
#define ACROSS (THREAD % LANES)
#define DOWN (THREAD / LANES)

// A thread's places come in runs of 16 bytes, which it reads in one load and with no bank conflict.
#define RUN (16 / REAL_BYTES)
#define PLACE(lane, k) ((k) / RUN * (RUN * LANES) + (lane) * RUN + (k) % RUN)
