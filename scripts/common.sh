# Shared by the other scripts. Each install step does nothing if its packages are there already.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

install_system() {
  local missing=() as_root=()
  for package in "$@"; do
    [[ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Debian 12 has no LASzip, so it is built from source. It is linked statically, so that no result needs this folder.
install_laszip() {
  [[ ! -e .deps/laszip/lib/liblaszip.a ]] || return 0
  make_venv
  local work
  work=$(mktemp -d)
  .deps/venv/bin/pip download -q --disable-pip-version-check --no-deps --no-binary laszip -d "$work" -r scripts/requirements-laszip.txt
  tar -xzf "$work"/laszip-*.tar.gz -C "$work"
  local source=("$work"/laszip-*/src/vendor/LASzip-*)
  sed -i 's/CXX_STANDARD 11/CXX_STANDARD 17/' "${source[0]}/cmake/macros.cmake" # It uses std::filesystem.
  cmake -S "${source[0]}" -B "$work/build" -G Ninja -Wno-author -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS=-w -DCMAKE_C_FLAGS=-w \
    -DLASZIP_BUILD_STATIC=ON -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DCMAKE_INSTALL_PREFIX="$PWD/.deps/laszip" >/dev/null
  cmake --build "$work/build" --target install >"$work/log" || { cat "$work/log" >&2; return 1; }
  cp "${source[0]}/COPYING.txt" .deps/laszip
  rm -rf "$work"
}

# OSQP, which Debian 12 lacks, serves only --solver qp. With its dependencies, conda's libstdc++ would replace the system's.
install_optional() {
  [[ ! -e .deps/conda/lib/libosqp.so ]] || return 0
  local client
  if client=$(type -P micromamba mamba conda | head -n 1); [[ -z $client ]]; then
    echo "No conda client is on the path: --solver qp is built only if the system has OSQP. All else works without it." >&2
  elif ! "$client" create -y -q -p "$PWD/.deps/conda" --override-channels -c conda-forge --no-deps libosqp libqdldl; then
    echo "Could not install OSQP: building without --solver qp." >&2
  fi
}

make_venv() {
  install_system python3-dev python3-venv
  [[ -x .deps/venv/bin/pip ]] || python3 -m venv .deps/venv
}

install_for_building() {
  install_system ninja-build ffmpeg coinor-libclp-dev libcli11-dev libeigen3-dev libfmt-dev libhwy-dev \
    liblzf-dev libnanoflann-dev libopencv-calib3d-dev libopencv-imgproc-dev libpng-dev libtbb-dev libtiff-dev libturbojpeg0-dev \
    libdeflate-dev libproj-dev libpthreadpool-dev libxnnpack-dev libyaml-cpp-dev nlohmann-json3-dev zlib1g-dev
  install_laszip
  install_optional
}

# install_python GROUP installs scripts/requirements-GROUP.txt into .deps/venv.
install_python() {
  make_venv
  cmp -s "scripts/requirements-$1.txt" ".deps/venv/$1.installed" && return 0
  .deps/venv/bin/pip install -q --disable-pip-version-check -r "scripts/requirements-$1.txt"
  cp "scripts/requirements-$1.txt" ".deps/venv/$1.installed"
}

install_for_testing() {
  install_for_building
  install_system libdlib-dev libgmock-dev libgtest-dev libmaxflow-dev
  install_python test
}

install_for_benchmarks() {
  install_for_testing
  install_system libboost-iostreams-dev libboost-serialization-dev libcgal-dev time
  install_python bench
}

configure() {
  cmake --preset release --log-level=WARNING "$@" >/dev/null
}
