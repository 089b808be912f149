# Shared by the test clusters. Each lives in namespaces of its own, and ends with them.
# shellcheck shell=bash

# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"

# Installs the programs named as for need_programs, and starts this script again as the first
# process of a private network with a bridge, in an empty folder.
enter_sandbox() {
  local isolated=(unshare --net --mount --uts --pid --fork --kill-child --mount-proc)
  if (($$ != 1)); then
    if ((EUID != 0)) || ! "${isolated[@]}" true 2>/dev/null; then
      echo "$(basename "$0"): SKIPPED for lack of privilege; it needs root and namespaces"
      exit 0
    fi
    need_programs "$@"
    ROWFLOCK_BUILD_DIR=$(realpath "$build") exec timeout --signal=KILL 400 "${isolated[@]}" "$(realpath "$0")"
  fi
  mount -t tmpfs tmpfs /run
  mkdir /run/work
  cd /run/work || exit
  hostname localhost
  ip link set lo up
  ip link add bridge0 type bridge
  ip address add 10.77.0.1/24 dev bridge0
  ip link set bridge0 up
  allow_any_launch
  export ROWFLOCK=$build/rowflock TMPDIR=/run OMPI_MCA_pml=ob1 OMPI_MCA_mpi_yield_when_idle=1
}

fail() {
  echo "$(basename "$0"): FAILED: $*" >&2
  tail -n 20 ./*.log >&2
  exit 1
}

# await WHAT COMMAND...
await() {
  local deadline=$((SECONDS + 90))
  until "${@:2}"; do
    ((SECONDS < deadline)) || fail "waited in vain for $1"
    sleep 0.05
  done
}
