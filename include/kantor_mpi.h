// Kantor over MPI. MIT OR Apache-2.0. Compile with your own mpicc or mpicxx, and link as for
// kantor.h: the library holds no MPI, so one build of it serves every vendor's.
// Only the thread that calls Kantor calls MPI, so on the main thread MPI_THREAD_FUNNELED is enough.

#ifndef KANTOR_MPI_H
#define KANTOR_MPI_H

#include <mpi.h>
#include <stdlib.h>

#include "kantor.h"

// MPI counts in an int. Longer messages are split into pieces of this many bytes, a multiple of 8.
#ifndef KANTOR_MPI_PIECE
#define KANTOR_MPI_PIECE (1 << 30)
#endif

// Names that end in an underscore are not for programs to use.
static inline int kantor_mpi_piece_(int64_t left, int64_t most) {
  return (int)(left < 0 ? 0 : left < most ? left : most);
}

static inline int32_t kantor_mpi_all_reduce_(void *comm, double *values, int64_t count,
                                             int32_t reduction) {
  int code = MPI_SUCCESS;
  for (int64_t at = 0; at < count && code == MPI_SUCCESS; at += KANTOR_MPI_PIECE / 8) {
    code = MPI_Allreduce(MPI_IN_PLACE, values + at,
                         kantor_mpi_piece_(count - at, KANTOR_MPI_PIECE / 8), MPI_DOUBLE,
                         reduction == KANTOR_REDUCE_MIN ? MPI_MIN : MPI_SUM, *(MPI_Comm *)comm);
  }
  return code;
}

static inline int32_t kantor_mpi_all_gather_(void *comm, const void *own, void *all,
                                             int64_t bytes) {
  int code = MPI_SUCCESS;
  for (int64_t at = 0; at < bytes && code == MPI_SUCCESS; at += KANTOR_MPI_PIECE) {
    // A type that spans a rank's whole part puts each piece in its place.
    int length = kantor_mpi_piece_(bytes - at, KANTOR_MPI_PIECE);
    MPI_Datatype piece, spaced;
    if ((code = MPI_Type_contiguous(length, MPI_BYTE, &piece)) != MPI_SUCCESS) break;
    code = MPI_Type_create_resized(piece, 0, (MPI_Aint)bytes, &spaced);
    MPI_Type_free(&piece);
    if (code != MPI_SUCCESS) break;
    if ((code = MPI_Type_commit(&spaced)) == MPI_SUCCESS) {
      code = MPI_Allgather((const char *)own + at, length, MPI_BYTE, (char *)all + at, 1, spaced,
                           *(MPI_Comm *)comm);
    }
    MPI_Type_free(&spaced);
  }
  return code;
}

static inline int32_t kantor_mpi_send_receive_(void *comm, int64_t to, const void *sent,
                                               int64_t sent_bytes, int64_t from, void *received,
                                               int64_t received_bytes) {
  int code = MPI_SUCCESS;
  for (int64_t at = 0; (at < sent_bytes || at < received_bytes) && code == MPI_SUCCESS;
       at += KANTOR_MPI_PIECE) {
    int out = kantor_mpi_piece_(sent_bytes - at, KANTOR_MPI_PIECE),
        in = kantor_mpi_piece_(received_bytes - at, KANTOR_MPI_PIECE);
    code = MPI_Sendrecv(out ? (const char *)sent + at : NULL, out, MPI_BYTE,
                        out ? (int)to : MPI_PROC_NULL, 0, in ? (char *)received + at : NULL, in,
                        MPI_BYTE, in ? (int)from : MPI_PROC_NULL, 0, *(MPI_Comm *)comm,
                        MPI_STATUS_IGNORE);
  }
  return code;
}

static inline void kantor_mpi_release_(void *comm) {
  int is_finalized;
  MPI_Finalized(&is_finalized);
  if (!is_finalized) MPI_Comm_free((MPI_Comm *)comm);
  free(comm);
}

// Joins the solvers of the ranks of `comm`, which all call this. Each keeps a duplicate of it, so
// that its messages never mix with yours, and frees that when it is destroyed. `MPI_COMM_NULL`
// parts a solver from the others. See kantor_set_communicator for what the ranks must then do.
// The status is this rank's alone. An intercommunicator gives KANTOR_ERROR_COMMUNICATION, for which
// there is no message.
static inline int32_t kantor_set_mpi_comm(kantor_solver *s, MPI_Comm comm) {
  int rank, ranks, is_inter = 0;
  if (comm == MPI_COMM_NULL) return kantor_set_communicator(s, NULL);
  MPI_Comm duplicate, *kept;
  if (MPI_Comm_test_inter(comm, &is_inter) != MPI_SUCCESS || is_inter ||
      MPI_Comm_dup(comm, &duplicate) != MPI_SUCCESS) {
    return KANTOR_ERROR_COMMUNICATION;
  }
  if (!(kept = (MPI_Comm *)malloc(sizeof(MPI_Comm)))) {
    MPI_Comm_free(&duplicate);
    return KANTOR_ERROR_MEMORY;
  }
  *kept = duplicate;
  MPI_Comm_rank(duplicate, &rank);
  MPI_Comm_size(duplicate, &ranks);
  kantor_communicator peers = {sizeof peers,
                               kept,
                               rank,
                               ranks,
                               kantor_mpi_all_reduce_,
                               kantor_mpi_all_gather_,
                               kantor_mpi_send_receive_,
                               kantor_mpi_release_};
  int32_t status = kantor_set_communicator(s, &peers);
  if (status != KANTOR_OK) kantor_mpi_release_(kept);
  return status;
}

#endif
