#!/usr/bin/env bash
# Runs the console's tools: `pack ARCHIVE` (which the build calls), `lint` or `format`.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export FRESHET_CACHE=${FRESHET_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/freshet}
# shellcheck source=tools/setup.sh
source "$root/tools/setup.sh"
cd "$root/console"

# The machine's own Node is preferred, if Vite and ESLint run on it: it trusts the machine's certificates.
is_recent='const [a, b] = process.versions.node.split("."); process.exit(+!(a > 23 || b >= {20: 19, 22: 13}[a]))'
if ! command -v npm >/dev/null || ! node -e "$is_recent"; then
  environment node
  export PATH=$prefix/bin:$PATH
fi

install_packages() {
  mkdir -p "$1"
  cp package.json package-lock.json .npmrc "$1"
  npm ci --prefix "$1" --cache "$FRESHET_CACHE/npm" --include=dev --no-audit --no-fund --loglevel=error
}

modules=$FRESHET_CACHE/console-$(digest package-lock.json)
install_once "$modules" install_packages "$modules"
# A real folder is someone's own `npm install`.
[ -d node_modules ] && [ ! -L node_modules ] || ln -sfn "$modules/node_modules" node_modules
export PATH=$PWD/node_modules/.bin:$PATH

write_types() { openapi-typescript ../src/server/openapi.yaml --output src/api/schema.d.ts >/dev/null; }

case ${1:-} in
  pack)
    write_types
    pages=$2.d
    vite build --logLevel warn --outDir "$pages" --emptyOutDir
    tar --create --format=ustar --mtime=@0 --owner=0 --group=0 --numeric-owner --sort=name --file "$2" \
      --directory "$pages" index.html assets
    ;;
  lint)
    write_types
    # Like clang-tidy's, a pass is remembered by what was checked.
    mapfile -t inputs < <(git ls-files --cached --others --exclude-standard)
    passed=$FRESHET_CACHE/console-passed/$(digest "${inputs[@]}" src/api/schema.d.ts ../docs/freshet.schema.json ../tools/console.sh)
    [ ! -e "$passed" ] || exit 0
    tsc
    eslint --max-warnings 0 .
    prettier --check --log-level warn .
    install -D /dev/null "$passed"
    ;;
  format) prettier --write --log-level warn . ;;
  *) exit 2 ;;
esac
