#!/bin/sh
# Prints today's interface, a promise a line. `make test-compat` builds what it reads.
set -eu
gcc -fsyntax-only -aux-info build/prototypes -x c include/kantor.h
{
  build/describe
  nm -D --defined-only target/release/libkantor.so | sed 's/.* /symbol /'
  sed -n 's/.* extern \(.*kantor_.*\);/function \1/p' build/prototypes
  gcc -E -dM include/kantor.h | sed -n 's/^#define \(KANTOR_.* .\)/macro \1/p'
  sed -n 's/^export(\(.*\))/r \1/p' bindings/r/NAMESPACE
} | LC_ALL=C sort -u
