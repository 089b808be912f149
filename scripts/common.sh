# Shared by the scripts in this folder.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${ROWFLOCK_BUILD_DIR:-$root/build}

install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "Please install or load what Debian calls: $*" >&2
    exit 1
  fi
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  if ((EUID != 0)); then as_root=(sudo "${as_root[@]}"); fi
  echo "Installing Debian packages: $*"
  # Two of these scripts may run at once, and apt does not wait for itself.
  flock "$root/scripts" "${as_root[@]}" apt-get update -qq
  flock "$root/scripts" "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$@"
}

# Each argument is THING:PACKAGE, where THING is a command or an absolute path.
need_programs() {
  local pair missing=()
  for pair in "$@"; do
    [[ -e ${pair%:*} && $pair == /* ]] || command -v "${pair%:*}" >/dev/null || missing+=("${pair##*:}")
  done
  if ((${#missing[@]} > 0)); then install_packages "${missing[@]}"; fi
}

# A private Python environment in the build folder: python_environment NAME REQUIREMENTS_FILE
python_environment() {
  local environment=$build/$1
  need_programs python3:python3
  python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
  if ! cmp -s "$2" "$environment/requirements.txt"; then
    python3 -m venv "$environment"
    "$environment/bin/pip" install --quiet --requirement "$2"
    cp "$2" "$environment/requirements.txt"
  fi
}

# Builds the Python package on this build's library, and installs it: install_package ENVIRONMENT
install_package() {
  local pip=$build/$1/bin/pip
  need_programs /usr/share/doc/python3-dev:python3-dev
  rm -rf "$build/wheel"
  "$pip" wheel --quiet --no-deps --wheel-dir "$build/wheel" --config-settings=cmake.define.ROWFLOCK_BUILD="$build" "$root/src/python"
  "$pip" install --quiet --no-deps --force-reinstall "$build"/wheel/*.whl
}

# One compiler a core, as far as each can have a gigabyte.
build_jobs() {
  local gigabytes
  gigabytes=$(awk '/MemAvailable/ { print int($2 / 1048576) }' /proc/meminfo)
  echo $((gigabytes < 1 ? 1 : gigabytes < $(nproc) ? gigabytes : $(nproc)))
}

# Lets Open MPI 4 and 5 start as root, and with more ranks than cores.
allow_any_launch() {
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
}

# Switches to a build folder of its own, with Clang's sanitizers.
use_sanitizers() {
  need_programs clang++-22:clang-22 llvm-symbolizer-22:llvm-22 /usr/share/doc/libclang-rt-22-dev:libclang-rt-22-dev
  build=$build/sanitized
  export ROWFLOCK_BUILD_DIR=$build CC=clang-22 CXX=clang++-22 CMAKE_BUILD_TYPE=Sanitize
  # Open MPI does not free all that it allocates.
  export ASAN_OPTIONS=detect_leaks=0 UBSAN_OPTIONS=print_stacktrace=1
}
