#!/bin/sh
# Checks the shared library's symbols, and runs the examples. `make test` builds them first.
set -eu
root=$(pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# check NAME STATUS TEXT COMMAND...: the command exits with STATUS and prints TEXT.
check() {
  name=$1 wanted=$2 text=$3 status=0
  shift 3
  "$@" > output 2>&1 || status=$?
  if [ "$status" -ne "$wanted" ] || ! grep -qF -- "$text" output; then
    echo "test programs::$name ... FAILED with status $status; wanted: $text"
    cat output
    exit 1
  fi
  echo "test programs::$name ... ok"
}

nm -D --defined-only "$root/target/release/libkantor.so" | cut -d' ' -f3 | sort > exported
grep -v '^ *//' "$root/include/kantor.h" | grep -o 'kantor_[a-z0-9_]*(' | tr -d '(' | sort > declared
check exports_are_those_of_the_header 0 identical diff -s exported declared

nm -g --defined-only "$root/target/release/libkantor.a" | awk 'NF == 3 { print $3 }' | sort > exported
check the_archive_has_no_other_names 0 identical diff -s exported declared
MAKEFLAGS= rustc -C panic=abort --edition 2024 -D warnings "$root/tests/hosts/abort.rs" \
  --extern "kantor=$root/target/release/libkantor.rlib" -L "$root/target/release/deps"
check a_stop_never_unwinds 0 'Ok(TimeLimit)' ./abort

demo=$root/build/demo
printf '0,0\n1,0\n' > plain
printf '\357\273\277# x y\r\n 3\t4 \r\n\r\n4e0  +4.0' > '<b>&"spaced'
check demo_built_in 0 'drew plan.svg' "$demo"
check demo_points 0 'value 25 ' "$demo" plain '<b>&"spaced'
check demo_names_stay_text 0 '>&#60;b&#62;&#38;"spaced</text>' cat plan.svg
printf '"3";"4";\n4;4;\n' > quoted
check demo_quotes_and_semicolons 0 'value 25 ' "$demo" plain quoted
printf '7,0\n0,0\n' > corner
printf '0,0\n0,2\n' > opposite
check demo_images 0 'value 2 ' "$demo" --images corner opposite
check demo_missing_file 1 'absent: No such file' "$demo" plain absent
printf 'x,y\n0,0\n1,0\n' > named
for text in 'x,y\n3.5,4\n4.5,4' 'Scan 7, left\n\nx,y\n3.5,4\n,\n4.5,4\n,,' '"","x","y"\n"1",3.5,4\n"2",4.5,4' \
  '"x" "y"\n"1" 3.5 4\n"2" 4.5 4' ',0,1\n0,3.5,4\n1,4.5,4' 'name,x,y\nleft,3.5,4\nright,4.5,4' \
  'x;y\n3,5;4\n4,5;4' '3,5\t4\r4,5\t4\r' '"3,5",4\n"4,5",4' 'Y,X\n4,3.5\n4,4.5'; do
  printf "$text" > saved
  check "demo_reads $(tr '\n\r' '||' < saved)" 0 'value 28.25 ' "$demo" named saved
done
printf 'y,z\n1,2\n' > renamed
check demo_names_the_odd_column 1 '"x"' "$demo" named renamed
for line in 'NA,NA' '1,2x' 'x,2' '#N/A,#N/A'; do
  printf '%s\n0,0\n1,1\n' "$line" > broken
  check "demo_takes_for_no_header '$line'" 1 'broken, line 1: ' "$demo" plain broken
done
for line in 'x,y' '1,' '1,,2' '1,2,3' '1,5;2' '"1,500",2' '#N/A,1' '1,nan' '1,1e999' '1,2x' '1 2,3'; do
  printf '0,0\n\n%s\n0,1\n1,1\n1,0\n' "$line" > broken
  check "demo_refuses '$line'" 1 'broken, line 3: ' "$demo" plain broken
done

check flow_arrives 0 'step 200: value 0.000' "$root/build/flow"
check flow_on_files 0 'step 200: value 0.000' "$root/build/flow" --method emd plain quoted
check flow_unknown_method 1 '"sliced"' "$root/build/flow" --method slice
check match_built_in 0 'value 0.000' "$root/build/match"
check match_on_files 0 'value 0.000000' "$root/build/match" plain quoted
check align_built_in 0 'true match: 0.0' "$root/build/align"
check blend_built_in 0 'drew blend.svg' "$root/build/blend"
printf 'P6\n# two pixels\n2 1\n255\n!!!zzz' > dark_light
printf 'P6 1 2 255\nxyzABC' > tinted
check recolour_keeps_the_order_of_shades 0 'ABCxyz' sh -c '"$0" dark_light tinted && cat recoloured.ppm' "$root/build/recolour"
check recolour_built_in 0 'drew recoloured.ppm' "$root/build/recolour"
check recolour_names_a_bad_file 1 'corner is not a binary PPM' "$root/build/recolour" corner tinted
check learn_finds_three_blocks 0 'partition: 3 clusters' "$root/build/learn"
check blend_needs_one_size 1 'wide is not of the size of corner' sh -c \
  'echo 1,2,3 > wide; "$0" corner corner opposite wide' "$root/build/blend"

if [ -n "${KANTOR_DATA:-}" ]; then
  data=$(cd "$root" && cd "$KANTOR_DATA" && pwd)
  images=$data/dotmark/CauchyDensity
  gzip -dc "$data/meshes/bunny_vertices.csv.gz" > bunny
  check match_meshes 0 'value 0.011' "$root/build/match" bunny "$data/meshes/spot_vertices.csv"
  check align_snare 0 'true match: 0.149' "$root/build/align" "$data/scot/snare_atac.csv" "$data/scot/snare_rna.csv"
  # The value is that of plain debiased iterations in the log domain, run until they settle.
  check blend_shapes 0 'in the middle: value 7.661' "$root/build/blend" "$data"/dotmark/Shapes/data32_100[1-4].csv
  check demo_dotmark 0 'value 17.5019209668 ' "$demo" "$images/data32_1001.csv" "$images/data32_1002.csv"
else
  echo 'skipped the examples on real data: KANTOR_DATA is not set'
fi
