#!/bin/sh
# Reads the lines that the interface has lost. Each needs its name, in backticks, in CHANGELOG.md.
set -eu
awk '$2 == "option" || $2 == "result" { print ($4 == "choice" ? $5 : $3); next }
     $1 == "function" { match($0, /kantor_[a-z0-9_]* \(/); print substr($0, RSTART, RLENGTH - 2); next }
     $1 == "status" { print $3; next }
     $1 ~ /^(field|macro|r|size|symbol)$/ { print $2; next }
     { print $1 }' | sort -u | while read -r name; do
  grep -qF "\`$name\`" CHANGELOG.md || { echo "CHANGELOG.md has no entry for $name"; exit 1; }
done
