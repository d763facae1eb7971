// The C interface under a real MPI, on any number of ranks. Messages are cut into tiny pieces.

#define KANTOR_MPI_PIECE 16
#include "../c/check.h"
#include "kantor_mpi.h"

enum { N = 61, M = 40, D = 2 };

static const char *METHODS[] = {"sinkhorn", "sinkhorn_divergence", "lowrank", "spar_sink",
                                "sliced", "emd"};
static double x[N * D], y[M * D];
static int rank, ranks;

// Only Kantor's allocations come through the linker's wrappers, since MPI is a shared library.
static long allocations, failing = -1;
void *__real_malloc(size_t), *__real_calloc(size_t, size_t);
void *__wrap_malloc(size_t size) { return allocations++, __real_malloc(size); }
void *__wrap_calloc(size_t count, size_t size) {
  return allocations++, failing-- == 0 ? NULL : __real_calloc(count, size);
}

// Uneven shares. Rank 1 of three or more has none.
static int64_t cut(int64_t len, int k, int count) {
  return k == 2 && count > 2 ? cut(len, 1, count) : len * k * (k + 1) / (count * (count + 1));
}

static kantor_measure share(const double *points, int64_t len, int k, int count) {
  return cloud(points + D * cut(len, k, count), cut(len, k + 1, count) - cut(len, k, count), D);
}

static kantor_solver *joined(const char *method, MPI_Comm comm, int is_spread) {
  kantor_solver *s = create(method);
  OK(kantor_set_mpi_comm(s, comm));
  OK(kantor_set_int(s, "spread_target", is_spread));
  if (strcmp(method, "sliced") == 0) OK(kantor_set_int(s, "projections", 3));
  if (strcmp(method, "lowrank") == 0) OK(kantor_set_int(s, "rank", 2));
  else OK(kantor_set_int(s, "spread_gradients", 1));
  return s;
}

static int32_t solve(kantor_solver *s, const double *sources, int is_spread) {
  kantor_measure source = share(sources, N, rank, ranks);
  kantor_measure target = is_spread ? share(y, M, rank, ranks) : cloud(y, M, D);
  return kantor_solve(s, &source, &target, NULL);
}

static kantor_solver *alone(const char *method) {
  kantor_solver *s = joined(method, MPI_COMM_NULL, 0);
  kantor_measure source = cloud(x, N, D), target = cloud(y, M, D);
  OK(kantor_solve(s, &source, &target, NULL));
  return s;
}

static void check_rows(kantor_solver *s, kantor_solver *whole, const char *result) {
  static double got[N * M], wanted[N * M];
  int64_t rows, cols, first = cut(N, rank, ranks);
  OK(kantor_get_shape(s, result, 0, &rows, &cols));
  CHECK(rows == cut(N, rank + 1, ranks) - first);
  OK(kantor_get_matrix(s, result, 0, got, rows, cols, cols, 1));
  OK(kantor_get_matrix(whole, result, 0, wanted, N, cols, cols, 1));
  for (int64_t at = 0; at < rows * cols; at++) CLOSE(got[at], wanted[first * cols + at], 1e-6);
}

static void results_are_those_of_one_process(void) {
  for (int k = 0; k < 12; k++) {
    kantor_solver *whole = alone(METHODS[k / 2]),
                  *s = joined(METHODS[k / 2], MPI_COMM_WORLD, k % 2);
    OK(kantor_set_int(s, "threads", 1 + rank % 2));
    OK(solve(s, x, k % 2));
    CLOSE(kantor_value(s), kantor_value(whole), 1e-8);
    check_rows(s, whole, k / 2 == 2 ? "source_factor" : "source_gradient");
    if (k / 2 == 0) {
      check_rows(s, whole, "plan");
      OK(kantor_set_real(s, "memory_limit", 0));
      OK(solve(s, x, k % 2));
      check_rows(s, whole, "source_potential");
    }
    kantor_solver_destroy(s);
    kantor_solver_destroy(whole);
  }
}

// The last rank has the trouble.
static void trouble_ends_alike_and_the_next_solve_works(void) {
  int is_odd = rank == ranks - 1;
  char name[64];
  snprintf(name, sizeof name, "rank %d", ranks - 1);
  double spoilt[N * D];
  memcpy(spoilt, x, sizeof x);
  spoilt[N * D - 1] = NAN;
  kantor_cancel *token;
  OK(kantor_cancel_create(&token));
  kantor_cancel_request(token);
  kantor_solver *whole = alone("sinkhorn"), *s = joined("sinkhorn", MPI_COMM_WORLD, 1);
  kantor_measure source = share(x, N, rank, ranks), target = share(y, M, rank, ranks);
  REFUSED(s, solve(s, spoilt, 1), KANTOR_ERROR_INPUT, name);
  REFUSED(s, kantor_solve(s, is_odd ? NULL : &source, &target, NULL), KANTOR_ERROR_INPUT, name);
  if (is_odd) OK(kantor_set_real(s, "epsilon", 0.5));
  if (ranks > 1) REFUSED(s, solve(s, x, 1), KANTOR_ERROR_OPTION, name);
  OK(kantor_reset_option(s, "epsilon"));
  if (ranks > 1) {
    REFUSED(s, (is_odd ? kantor_reserve : kantor_solve)(s, &source, &target, NULL),
            KANTOR_ERROR_OPTION, name);
  }
  if (is_odd) OK(kantor_set_cancel(s, token));
  REFUSED(s, solve(s, x, 1), KANTOR_CANCELLED, name);
  kantor_cancel_reset(token);
  if (is_odd) OK(kantor_set_real(s, "time_limit", 0));
  REFUSED(s, solve(s, x, 1), KANTOR_TIME_LIMIT, name);
  OK(kantor_reset_option(s, "time_limit"));
  OK(solve(s, x, 1));
  CLOSE(kantor_value(s), kantor_value(whole), 1e-10);
  kantor_solver_destroy(s);
  kantor_solver_destroy(whole);
  kantor_cancel_destroy(token);
}

// Each array of the last rank's workspace is refused in turn.
static void a_failed_allocation_reaches_every_rank(void) {
  char name[64];
  snprintf(name, sizeof name, "on rank %d: out of memory", ranks - 1);
  for (int k = 0; k < 6; k++) {
    kantor_solver *s = joined(METHODS[k], MPI_COMM_WORLD, 1);
    int32_t status, refusals = -1;
    do {
      failing = rank == ranks - 1 && refusals >= 0 ? 1 : rank == ranks - 1 ? 0 : -1;
      status = solve(s, x, 1), failing = -1, refusals++;
      if (status != KANTOR_OK) REFUSED(s, status, KANTOR_ERROR_MEMORY, name);
    } while (status != KANTOR_OK);
    CHECK(refusals > 20);
    kantor_solver_destroy(s);
  }
}

static void a_reserved_solve_allocates_nothing(void) {
  for (int k = 0; k < 14; k++) {
    kantor_solver *s = joined(METHODS[k / 2 % 6], MPI_COMM_WORLD, k % 2);
    if (k >= 12) OK(kantor_set_real(s, "memory_limit", 0));
    kantor_measure source = {.points = kantor_shape(N, D)}, target = {.points = kantor_shape(M, D)};
    OK(kantor_reserve(s, &source, &target, NULL));
    long before = allocations;
    OK(solve(s, x, k % 2));
    CHECK(before > 0 && allocations == before);
    kantor_solver_destroy(s);
  }
}

static void halves_solve_apart_and_our_messages_stay_ours(void) {
  MPI_Comm half;
  MPI_Request pending;
  int own, count, arrived, greeting = 0;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
  MPI_Comm_rank(half, &own);
  MPI_Comm_size(half, &count);
  MPI_Irecv(&greeting, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &pending);
  const char *method = rank % 2 ? "sliced" : "sinkhorn_divergence";
  kantor_solver *whole = alone(method), *s = joined(method, half, 1);
  kantor_measure source = share(x, N, own, count), target = share(y, M, own, count);
  OK(kantor_solve(s, &source, &target, NULL));
  CLOSE(kantor_value(s), kantor_value(whole), 1e-10);
  MPI_Test(&pending, &arrived, MPI_STATUS_IGNORE);
  CHECK(!arrived);
  MPI_Send(&count, 1, MPI_INT, own, 0, half);
  MPI_Wait(&pending, MPI_STATUS_IGNORE);
  CHECK(greeting == count);
  // The solver outlives the communicator that it was given.
  MPI_Comm_free(&half);
  OK(kantor_solve(s, &source, &target, NULL));
  kantor_solver_destroy(s);
  kantor_solver_destroy(whole);
}

static void collections_are_shared(void) {
  kantor_measure all[4] = {cloud(x, 30, D), cloud(x + 60, 31, D), cloud(y, 15, D),
                           cloud(y + 30, 25, D)};
  double values[2][16], fitted[2][2] = {{0}};
  for (int is_joined = 0; is_joined < 2; is_joined++) {
    kantor_solver *s[3] = {create("emd"), create("free_barycenter"), create("decentralized")};
    for (int k = 0; k < 3 && is_joined; k++) OK(kantor_set_mpi_comm(s[k], MPI_COMM_WORLD));
    OK(kantor_pairwise(s[0], all, 4, NULL, 0, values[is_joined]));
    OK(kantor_fit(s[1], all, 4));
    fitted[is_joined][0] = kantor_value(s[1]);
    if (ranks > 1 && ranks <= 4) {
      OK(kantor_set_int(s[2], "bits", 256));
      OK(is_joined ? kantor_fit(s[2], all + rank, 1) : kantor_fit(s[2], all, ranks));
      fitted[is_joined][1] = kantor_value(s[2]);
    }
    for (int k = 0; k < 3; k++) kantor_solver_destroy(s[k]);
  }
  CHECK(memcmp(values[0], values[1], sizeof *values) == 0 && fitted[0][0] == fitted[1][0]);
  CLOSE(fitted[0][1], fitted[1][1], 1e-12);
}

static void a_malformed_communicator_is_refused(void) {
  kantor_solver *s = create("sinkhorn");
  kantor_communicator peers = {.size = 8};
  REFUSED(s, kantor_set_communicator(s, &peers), KANTOR_ERROR_INPUT, "communicator.size is 8");
  peers.size = sizeof peers;
  REFUSED(s, kantor_set_communicator(s, &peers), KANTOR_ERROR_INPUT, "one is NULL");
  peers = (kantor_communicator){sizeof peers,
                                NULL,
                                2,
                                2,
                                kantor_mpi_all_reduce_,
                                kantor_mpi_all_gather_,
                                kantor_mpi_send_receive_,
                                kantor_mpi_release_};
  REFUSED(s, kantor_set_communicator(s, &peers), KANTOR_ERROR_INPUT, "rank 2 of 2");
  OK(solve_small(s));
  kantor_solver_destroy(s);
}

// Taken in place of MPI's own, which its profiling interface allows.
static int is_commit_refused;
int MPI_Type_commit(MPI_Datatype *type) {
  return is_commit_refused ? MPI_ERR_OTHER : PMPI_Type_commit(type);
}

// The type that failed must not be used: the default error handler would end the job.
static void a_failed_datatype_is_a_status(void) {
  kantor_solver *s = joined("sinkhorn", MPI_COMM_WORLD, 1);
  is_commit_refused = 1;
  REFUSED(s, solve(s, x, 1), KANTOR_ERROR_COMMUNICATION, "all_gather returned");
  is_commit_refused = 0;
  OK(solve(s, x, 1));
  kantor_solver_destroy(s);
}

static void an_intercommunicator_is_refused(void) {
  if (ranks < 2) return;
  MPI_Comm half, across;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, 0, &across);
  kantor_solver *s = create("sinkhorn");
  CHECK(kantor_set_mpi_comm(s, across) == KANTOR_ERROR_COMMUNICATION);
  OK(solve_small(s));
  kantor_solver_destroy(s);
  MPI_Comm_free(&across);
  MPI_Comm_free(&half);
}

#undef RUN
#define RUN(test)                       \
  (test(), MPI_Barrier(MPI_COMM_WORLD), \
   rank || printf("test mpi::%s (%d ranks) ... ok\n", #test, ranks))

int main(int argc, char **argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  fill_random(x, N * D);
  fill_random(y, M * D);
  (void)RUN(results_are_those_of_one_process);
  (void)RUN(trouble_ends_alike_and_the_next_solve_works);
  (void)RUN(a_failed_allocation_reaches_every_rank);
  (void)RUN(a_reserved_solve_allocates_nothing);
  (void)RUN(halves_solve_apart_and_our_messages_stay_ours);
  (void)RUN(collections_are_shared);
  (void)RUN(a_malformed_communicator_is_refused);
  (void)RUN(a_failed_datatype_is_a_status);
  (void)RUN(an_intercommunicator_is_refused);
  kantor_solver *late = joined("sinkhorn", MPI_COMM_WORLD, 0);
  MPI_Finalize();
  kantor_solver_destroy(late);
}
