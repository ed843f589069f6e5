#!/usr/bin/env bash
# The conda recipe's build. rattler-build runs it in a copy of the sources, and sets the variables in capitals.
# shellcheck disable=SC2153,SC2154
set -euo pipefail

root=$PWD
export FRESHET_CACHE=$root/build/cache
# shellcheck source=tools/setup.sh
source tools/setup.sh

toolchain=$BUILD_PREFIX
duckdb_include=$FRESHET_CACHE/duckdb
# Recipes get a pip with no index by default, but conda-forge does not have this header.
unset PIP_NO_INDEX PIP_NO_BUILD_ISOLATION PIP_NO_DEPENDENCIES
fetch_duckdb_header "$duckdb_include" "$(duckdb_version)"

# The flags are the project's own, with which it is tested and measured.
unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS
cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH="$PREFIX" \
  -DDUCKDB_INCLUDE_DIR="$duckdb_include"
cmake --build build --parallel "$CPU_COUNT" --target freshet
"$toolchain/bin/python" -m tools.package --conda-prefix "$PREFIX"
