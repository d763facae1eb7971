#!/bin/sh
# Fills the prefix $2 from the static library $1. `make install` runs it. Files that are already
# current keep their dates, so that what depends on them is not built again.
set -eu
archive=$1 lib=$2/lib include=$2/include
built=$(dirname "$archive")/install
version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
abi=$(sed -n 's/^#define KANTOR_ABI_VERSION //p' include/kantor.h)
shared=libkantor.so.$abi.$version

mkdir -p "$built"
# Cargo's own shared library has no soname, so that programs can run against it where it lies.
${CC:-cc} ${LDFLAGS:-} -shared -o "$built/$shared" -Wl,-soname,"libkantor.so.$abi" \
  -Wl,--version-script=packaging/exports.map,--gc-sections,--strip-debug,--no-undefined \
  -Wl,--whole-archive "$archive" -Wl,--no-whole-archive -lm -lpthread -ldl
for file in kantor.pc KantorConfigVersion.cmake; do
  sed "s/@VERSION@/$version/" "packaging/$file.in" > "$built/$file"
done

install -CD -m 644 -t "$include" include/kantor*.* bindings/fortran/kantor*.*
install -CD -m 644 -t "$include/kantor" include/kantor/*
install -CD -m 644 -t "$lib" "$archive"
install -CD -m 755 -t "$lib" "$built/$shared"
install -CD -m 644 -t "$lib/pkgconfig" "$built/kantor.pc"
install -CD -m 644 -t "$lib/cmake/Kantor" packaging/*.cmake "$built/KantorConfigVersion.cmake"
ln -sf "$shared" "$lib/libkantor.so.$abi"
ln -sf "libkantor.so.$abi" "$lib/libkantor.so"
