# shellcheck shell=bash
# Shared by the scripts in this folder, which run from the top of the checkout.

build=${DGCX_BUILD:-build}

# shellcheck disable=SC2034 # The other scripts use it.
build_packages=(autoconf automake libtool pkg-config make g++ libcli11-dev nlohmann-json3-dev
  libdw-dev libiberty-dev zlib1g-dev libgtest-dev librapidcheck-dev python3 time ldc)

as_root=()
((EUID == 0)) || as_root=(sudo)

update_package_lists() { "${as_root[@]}" apt-get update -qq; }

# Installs those of the packages that are missing. One that starts with '?' may be unavailable.
install_packages() {
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "${package#\?}" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  update_package_lists
  local wanted=()
  for package in "${missing[@]}"; do
    if [[ $package != \?* ]] || apt-get install -s "${package#\?}" &>/dev/null; then
      wanted+=("${package#\?}")
    fi
  done
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${wanted[@]}" >/dev/null
}

# Configures with these arguments, unless that has been done. Without any, a build keeps its own.
configure_dgcx() {
  [[ -x configure ]] || autoreconf -i
  mkdir -p "$build"
  local source=$PWD given=$build/configure-arguments
  if [[ -f $build/Makefile ]] && { (($# == 0)) || printf '%s\n' "$@" | cmp -s - "$given"; }; then
    return 0
  fi
  # Make does not notice that flags have changed.
  [[ ! -f $build/Makefile ]] || make -s -C "$build" mostlyclean >/dev/null
  (cd "$build" && "$source/configure" -q "$@")
  printf '%s\n' "$@" >"$given"
}

build_dgcx() {
  configure_dgcx "$@"
  make -s -C "$build" -j "$(nproc)"
}

# The last line of a run of tests. Fails on a failure, or on a skip that nothing explains.
# Takes the exit status of those runs.
count_results() { DGCX_BUILD=$build python3 -B tests/integration/skips.py "$build" "$1"; }
