#!/bin/sh
# Installs the library for Windows with MinGW, and runs the C tests on its DLL under Wine.
set -eu
target=x86_64-pc-windows-gnu
. tests/platforms/common.sh
cc=x86_64-w64-mingw32-gcc

# Rust links every DLL with these two objects, which come only with its prebuilt library.
startup=$PWD/target/platforms/startup
mkdir -p "$startup"
for name in rsbegin rsend; do
  rustc --target $target --emit obj -o "$startup/$name.o" \
    "$(rustc --print sysroot)/lib/rustlib/src/rust/library/rtstartup/$name.rs"
done
CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUSTFLAGS="-Dwarnings -L $startup" install_with $cc

# Wine's folder links to the root, which Cargo would walk if it lay in the checkout.
WINEPREFIX=$(mktemp -d)
export WINEPREFIX WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
trap 'wineserver --kill || :; wineserver --wait; rm -rf "$WINEPREFIX"' EXIT
$cc -shared tests/platforms/random.c -ladvapi32 -o "$work/bin/bcryptprimitives.dll"
for program in $(programs); do
  $cc -O2 -DKANTOR_DLL -I"$work/include" "$program" -L"$work/lib" -lkantor -l:libwinpthread.a -o "$work/bin/test.exe"
  wine "$work/bin/test.exe"
done

cat > "$work/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.18)
project(User C)
find_package(Kantor 0.1 REQUIRED)
foreach(kind kantor kantor_static)
  add_executable(\${kind} example.c)
  target_link_libraries(\${kind} Kantor::\${kind})
endforeach()
END
cmake -S "$work" -B "$work/bin" -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER=$cc -DCMAKE_PREFIX_PATH="$work"
cmake --build "$work/bin"
wine "$work/bin/kantor.exe" | grep 'value 1.25'
rm "$work/bin/kantor.dll"
wine "$work/bin/kantor_static.exe" | grep 'value 1.25'
