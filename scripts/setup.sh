# shellcheck shell=bash
# Finds or fetches what the other scripts need. What is installed comes first. Anything
# fetched goes into the user's cache, and for the rest this prints the one command to run.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/countersign

have() { command -v "$1" >/dev/null 2>&1; }

# give_up WHAT COMMAND_ON_DEBIAN COMMAND_ON_MACOS
give_up() {
  local command=$2
  [ "$(uname)" = Darwin ] && command=${3:-$2}
  printf '\nCountersign needs %s. Run this, then try again:\n\n  %s\n\n' "$1" "$command" >&2
  exit 1
}

# macOS has no `timeout`.
within_seconds() {
  local seconds=$1 job watchdog status=0
  shift
  "$@" &
  job=$!
  (sleep "$seconds" && kill "$job") >/dev/null 2>&1 &
  watchdog=$!
  wait "$job" || status=$?
  kill "$watchdog" 2>/dev/null || true
  return "$status"
}

# from_conda NAME PACKAGE...: installs into $cache/NAME, unless that was done before.
from_conda() {
  local prefix=$cache/$1
  shift
  [ -e "$prefix/.complete" ] && return
  have micromamba || return
  echo "Fetching $* from conda-forge into $prefix" >&2
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 && touch "$prefix/.complete"
}

# Only where the caller is root already, and has asked for it.
from_debian() {
  [ "${install_system_packages:-}" = yes ] && [ "$(id -u)" = 0 ] && have apt-get || return
  echo "Installing $*" >&2
  apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >/dev/null
}

# server/build/bundle.rs looks for it under this name.
fetch_rust() { from_conda wasm-toolchain rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0; }

has_recent_rust() {
  local minor
  minor=$(rustc --version 2>/dev/null | cut -d. -f2)
  have cargo && [ "${minor:-0}" -ge 94 ]
}

need_rust() {
  have cc || from_debian build-essential || give_up "a C compiler" "sudo apt-get install build-essential" "xcode-select --install"
  have cargo || PATH=$PATH:$HOME/.cargo/bin
  if ! has_recent_rust; then
    if fetch_rust; then
      PATH=$cache/wasm-toolchain/bin:$PATH
    elif have rustup; then
      give_up "Rust 1.94 or later" "rustup update stable"
    else
      give_up "Rust 1.94 or later" "curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh"
    fi
  fi
  local target=wasm32-unknown-unknown
  [ -d "$(rustc --print target-libdir --target $target)" ] || [ -e "$cache/wasm-toolchain/.complete" ] ||
    { have rustup && within_seconds 60 rustup target add $target; } ||
    fetch_rust || give_up "Rust's WASM target" "rustup target add $target"
  export COUNTERSIGN_BUNDLE=1
}

need_node() {
  local major
  major=$(node --version 2>/dev/null | tr -d v | cut -d. -f1) || true
  have npm && [ "${major:-0}" -ge 20 ] && return
  from_conda node 'nodejs>=20' || give_up "Node.js 20 or later" "sudo apt-get install nodejs npm" "brew install node"
  PATH=$cache/node/bin:$PATH
}

# need_python NAME PACKAGE...: installs into $cache/NAME, unless that was done before.
need_python() {
  local prefix=$cache/$1 python=python3
  shift
  [ "$(cat "$prefix/.complete" 2>/dev/null)" != "$*" ] || return 0
  if ! python3 -c 'import ensurepip, sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2>/dev/null; then
    { from_conda python python=3.12 && python=$cache/python/bin/python; } || from_debian python3-venv ||
      give_up "Python 3.11 to 3.13" "sudo apt-get install python3-venv" "brew install python@3.12"
  fi
  echo "Fetching $* into $prefix" >&2
  "$python" -m venv --clear "$prefix"
  "$prefix/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
  echo "$*" >"$prefix/.complete"
}

find_chromium() {
  local candidate
  for candidate in chromium chromium-browser google-chrome "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
    command -v "$candidate" && return
  done
  return 1
}

# Run it in end2end/, once the packages there are installed. Left empty, Playwright uses its own.
need_chromium() {
  [ -n "${COUNTERSIGN_CHROMIUM:-}" ] || COUNTERSIGN_CHROMIUM=$(find_chromium) ||
    { from_debian chromium && COUNTERSIGN_CHROMIUM=$(find_chromium); } ||
    within_seconds 300 npx playwright install chromium ||
    give_up "Chromium" "sudo apt-get install chromium" "brew install --cask google-chrome"
  export COUNTERSIGN_CHROMIUM
}

# Prints the directory that holds initdb and pg_ctl.
find_postgres() {
  local directory
  for directory in "$(dirname "$(command -v initdb || echo /none/initdb)")" /usr/lib/postgresql/*/bin \
    /opt/homebrew/opt/postgresql*/bin /usr/local/opt/postgresql*/bin "$cache/postgres/bin"; do
    [ -x "$directory/initdb" ] && [ -x "$directory/postgres" ] && echo "$directory" && return
  done
  return 1
}

need_postgres() {
  find_postgres >/dev/null || from_debian postgresql || from_conda postgres postgresql ||
    give_up "PostgreSQL" "sudo apt-get install postgresql" "brew install postgresql@17"
}

# The makers' own packages, about 1 GB. Their install scripts only put each program in its place.
need_harnesses() {
  have ip || from_debian iproute2 || give_up "the ip command" "sudo apt-get install iproute2"
  (cd server/tests/harnesses && npm ci --silent --ignore-scripts &&
    node node_modules/@anthropic-ai/claude-code/install.cjs && node node_modules/opencode-ai/postinstall.mjs)
}

# So that a harness can reach no real model, whatever it finds on the machine.
with_only_loopback() {
  local flags=--net
  [ "$(id -u)" = 0 ] || flags="--net --map-root-user"
  # shellcheck disable=SC2086
  unshare $flags sh -c 'ip link set lo up && exec "$@"' sh "$@"
}
