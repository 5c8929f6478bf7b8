#!/usr/bin/env bash
# Packs a build's program, the libraries that it loads and their licences into one archive, which
# runs from wherever it is unpacked. Prints the archive's path.
set -euo pipefail
build=$(readlink -f "${1:?usage: tools/bundle.sh BUILD_FOLDER [OUTPUT_FOLDER]}")
output=$(readlink -f "${2:-$build}")

# Any system with a C library as new as ours has these.
SYSTEM_LIBRARIES='^(libc|libm|libdl|librt|libpthread|libstdc\+\+|libgcc_s)\.so'
# Their code is in the program, so the loader does not list them.
HEADER_PACKAGES=(libcli11-dev nlohmann-json3-dev libnanoflann-dev)

die() {
  echo "bundle: $*" >&2
  exit 1
}
command -v dpkg-query >/dev/null || die "this needs Debian or Ubuntu, to find the licences"

name=$("$build/splat" --version | tr ' ' -)-linux-$(uname -m)
stage=$(mktemp -d "$output/.bundle.XXXXXX")
trap 'rm -rf "$stage"' EXIT
root=$stage/$name
licences=$root/share/doc/splat/licences
cmake --install "$build" --component program --prefix "$root" --strip >/dev/null
mkdir -p "$root/lib/splat" "$licences"

packages=("${HEADER_PACKAGES[@]}")
if grep -qF vkGetInstanceProcAddr "$build/splat"; then packages+=(libvulkan-volk-dev libvulkan-dev); fi
loaded=$(ldd "$build/splat")
while read -r library _ path _; do
  [[ $library =~ $SYSTEM_LIBRARIES ]] && continue
  path=$(readlink -e "$path") || die "$library was not found"
  cp "$path" "$root/lib/splat/$library"
  # A package may list the file under /lib or /usr/lib.
  owner=$(dpkg-query -S "*${path#/usr}") || die "no package owns $path, so its licence is unknown"
  packages+=("${owner%%:*}")
done < <(grep -F '=>' <<<"$loaded")

for package in "${packages[@]}"; do
  cp "/usr/share/doc/$package/copyright" "$licences/$package.txt"
done
# Those files refer to these texts.
cp -rL /usr/share/common-licenses "$licences"
# shellcheck disable=SC2016 # dpkg-query expands these.
dpkg-query -W -f '${Package}: source package ${source:Package} ${source:Version}\n' "${packages[@]}" |
  sort -u >"$licences/SOURCES"

toolkit=$(sed -n 's/^SPLAT_CUDA_TOOLKIT:INTERNAL=//p' "$build/CMakeCache.txt")
if [[ $toolkit ]]; then
  # NVIDIA's installer, Debian packages and wheels each put it somewhere else.
  for terms in "$toolkit/EULA.txt" /usr/share/doc/{cuda-cudart-*,nvidia-cuda-toolkit}/copyright \
    "$toolkit"/dist-info/nvidia_cuda_runtime-*/licenses/License.txt ''; do
    [[ -f $terms ]] && break
  done
  [[ $terms ]] || die "the CUDA runtime's licence was not found in $toolkit"
  cp "$terms" "$licences/cuda-runtime.txt"
fi

tar -C "$stage" --owner=0 --group=0 -czf "$stage/archive" "$name"
mv "$stage/archive" "$output/$name.tar.gz"
echo "$output/$name.tar.gz"
