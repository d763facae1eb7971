#!/bin/sh
# Installs the last commit by every route, outside the checkout, and runs each manual's example.
# The core is built many times here, so it is not optimised, and the builds share their crates.
set -eu
root=$(pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16 CARGO_PROFILE_DEV_DEBUG=0
export CARGO_TARGET_DIR="$work/target" JULIA_DEPOT_PATH="$work/depot:" JULIA_PKG_SERVER=
unset KANTOR_ARCHIVE KANTOR_LIBRARY MAKEFLAGS
cd "$work"
git clone --quiet "$root" kantor
url=file://$work/kantor
cp "$root"/build/manual.* "$root/build/readme.c" .
cp manual.fortran manual.f90

# route NAME: the function of that name succeeds, and prints the examples' value.
route() {
  (set -e; "$1") > output 2>&1 &
  if wait $! && grep -q 'value 1.25' output; then
    echo "test install::$1 ... ok"
  else
    echo "test install::$1 ... FAILED"
    cat output
    exit 1
  fi
}

needs_shared() { readelf -d "$1" | grep -q 'NEEDED.*\[libkantor.so.1\]'; }

moved_prefix_with_pkg_config() {
  make -C kantor install TARGET_DIR="$CARGO_TARGET_DIR" DESTDIR="$work/a stage" PREFIX=/opt/kantor
  mv "a stage/opt/kantor" prefix
  nm -D --defined-only prefix/lib/libkantor.so | cut -d' ' -f3 | sort > exported
  grep -v '^ *//' prefix/include/kantor.h | grep -o 'kantor_[a-z0-9_]*(' | tr -d '(' | sort | diff - exported
  export PKG_CONFIG_PATH="$work/prefix/lib/pkgconfig"
  cc readme.c $(pkg-config --cflags --libs kantor) -o shared
  cc -static readme.c $(pkg-config --static --cflags --libs kantor) -o static
  gfortran "$(pkg-config --variable=includedir kantor)/kantor.f90" manual.f90 $(pkg-config --libs kantor) -o fortran
  needs_shared shared
  ./static
  LD_LIBRARY_PATH=prefix/lib ./shared
  LD_LIBRARY_PATH=prefix/lib ./fortran
}

# with_cmake NAME LINES: builds and runs a project that gets Kantor by LINES.
with_cmake() {
  mkdir "$1"
  cat > "$1/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.18)
project(User C CXX Fortran)
$2
foreach(kind kantor kantor_static)
  add_executable(c_\${kind} ../readme.c)
  add_executable(cpp_\${kind} ../manual.cpp)
  add_executable(fortran_\${kind} ../manual.f90)
  target_compile_features(cpp_\${kind} PRIVATE cxx_std_17)
  target_link_libraries(c_\${kind} Kantor::\${kind})
  target_link_libraries(cpp_\${kind} Kantor::\${kind})
  target_link_libraries(fortran_\${kind} Kantor::fortran Kantor::\${kind})
endforeach()
END
  cmake -S "$1" -B "$1/build" -DCMAKE_PREFIX_PATH="$work/prefix" -DKANTOR_TARGET_DIR="$CARGO_TARGET_DIR"
  cmake --build "$1/build" --parallel 2
  for language in c cpp fortran; do
    needs_shared "$1/build/${language}_kantor"
    needs_shared "$1/build/${language}_kantor_static" && exit 1
    "$1/build/${language}_kantor" | grep 'value 1.25'
    "$1/build/${language}_kantor_static" | grep 'value 1.25'
  done
}

cmake_package() { with_cmake found 'find_package(Kantor 0.1 REQUIRED)'; }

# FetchContent itself calls add_subdirectory.
cmake_from_git() {
  with_cmake fetched "include(FetchContent)
FetchContent_Declare(Kantor GIT_REPOSITORY $url GIT_TAG $(git -C kantor rev-parse HEAD))
FetchContent_MakeAvailable(Kantor)"
  cmake --install fetched/build --prefix second
  diff -rq prefix/include second/include
}

# with_cargo NAME ARGUMENTS...: runs a program that gets the crate by `cargo add ARGUMENTS`.
with_cargo() {
  cargo new "$1"
  cd "$1"
  shift
  cp ../kantor/Cargo.lock .
  cargo add kantor "$@"
  cat > src/main.rs <<END
use kantor::{Emd, Measure, Options, Solver};
fn main() -> Result<(), kantor::Error> {
    let [x, y] = [&[0.0, 1.0], &[0.5, 2.5]].map(|points| Measure::new().points(&points[..]));
    println!("value {}", Solver::new(Emd::new(), Options::new())?.solve(&x, &y, None)?.value());
    Ok(())
}
END
  cargo run --release
}

rust_package() {
  cargo package --no-verify --locked --manifest-path kantor/Cargo.toml
  mkdir crate
  tar -xf "$CARGO_TARGET_DIR"/package/kantor-*.crate -C crate --strip-components 1
  with_cargo packaged --path ../crate
}

rust_from_git() { with_cargo cloned --git "$url"; }

r_package() {
  R CMD build --no-build-vignettes kantor/bindings/r
  mkdir r_built
  R CMD INSTALL --library=r_built kantor_*.tar.gz
  R_LIBS=r_built Rscript manual.r
}

r_from_git() {
  mkdir r_cloned
  R_LIBS=r_cloned Rscript -e "remotes::install_git('$url', subdir = 'bindings/r', dependencies = FALSE, git = 'external')"
  R_LIBS=r_cloned Rscript manual.r
}

# with_julia NAME: only standard libraries are needed, so an empty registry stands in.
with_julia() {
  mkdir -p depot/registries/Empty
  printf 'name = "Empty"\nuuid = "00000000-0000-4000-8000-000000000000"\n[packages]\n' > depot/registries/Empty/Registry.toml
  rm -rf depot/packages
  julia --project="$1" -e "import Pkg; Pkg.add(url = \"$url\", subdir = \"bindings/julia\")"
  julia --project="$1" manual.julia
}

julia_from_git() { with_julia julia_built; }

julia_with_installed_library() {
  export KANTOR_LIBRARY="$work/prefix/lib/libkantor.so"
  with_julia julia_found
  cmp "$KANTOR_LIBRARY" depot/packages/Kantor/*/deps/libkantor.so
}

for name in ${ROUTES:-moved_prefix_with_pkg_config cmake_package cmake_from_git rust_package \
  rust_from_git r_package r_from_git julia_from_git julia_with_installed_library}; do
  route "$name"
done
