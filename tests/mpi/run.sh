#!/bin/sh
# run.sh MPIEXEC FOLDER RANKS...: runs the programs that `make test-mpi` has built. A hang fails.
set -eu
launcher=$1 built=$2
shift 2

on() {
  # The launcher may have arguments of its own.
  timeout --kill-after=5 240 $launcher -n "$@" < /dev/null
}

# says NAME TEXT RANKS COMMAND...: the command succeeds and prints TEXT.
says() {
  name=$1 text=$2
  shift 2
  if ! on "$@" > "$built/output" || ! grep -qE -- "$text" "$built/output"; then
    echo "test mpi::$name ... FAILED; wanted: $text"
    cat "$built/output"
    exit 1
  fi
  echo "test mpi::$name ... ok"
}

# The last count also serves below. MPICH takes minutes on more ranks than cores.
for ranks in "$@"; do on "$ranks" "$built/ranks"; done
on 2 "$built/ranks_cpp"
on "$ranks" "$built/ranks_fortran"
says manual 'value 0.25' 2 "$built/manual"
says particles 'step 25: value 0\.07.* warm' 2 "$built/particles"
says adapt '4096 bits +accuracy (0\.9|1)' "$ranks" "$built/adapt"
