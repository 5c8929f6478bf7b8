#!/usr/bin/env bash
# Packs a build's program, the libraries that it loads and their licences into one archive, which
# runs from wherever it is unpacked. Prints the archive's path.
set -euo pipefail
build=$(readlink -f "${1:?usage: tools/bundle.sh BUILD_FOLDER [OUTPUT_FOLDER]}")
output=$(readlink -f "${2:-$build}")

# Any system with a C library as new as ours has these.
SYSTEM_LIBRARIES='^(libc|libm|libdl|librt|libpthread|libstdc\+\+|libgcc_s)\.so'
# Their code is in the program, so the loader does not list them.
HEADER_PACKAGES=(libcli11-dev libfast-float-dev nlohmann-json3-dev libnanoflann-dev libeigen3-dev)
# Under BSD licences, though their notices are free text that may mention the GPL.
NOT_GPL='^(libzip[0-9]|libjpeg)'

die() {
  echo "bundle: $*" >&2
  exit 1
}
command -v dpkg-query >/dev/null || die "this needs Debian or Ubuntu, to find the licences"

# Whether a package is offered only under the GPL: by the licence that its notice gives for all files
# or, if it gives none, by any mention.
is_gpl() {
  local notice=/usr/share/doc/$1/copyright licence
  [[ $1 =~ $NOT_GPL ]] && return 1
  licence=$(awk -v RS= '/(^|\n)Files:[ \t\n]+\*([ \n]|$)/' "$notice" | sed -n 's/^License: *//p')
  if [[ $licence ]]; then
    if grep -qvE '\bA?GPL' <<<"${licence// or /$'\n'}"; then return 1; fi # Another choice.
  else
    grep -qE '\bA?GPL|GNU (Affero )?General Public' "$notice"
  fi
}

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
  if [[ $library == libjbig.so.* ]]; then
    c++ -shared -fPIC -s -Wl,-soname,"$library" -o "$root/lib/splat/$library" \
      "$(dirname "$0")/jbig_stand_in.cpp"
    continue
  fi
  path=$(readlink -e "$path") || die "$library was not found"
  cp "$path" "$root/lib/splat/$library"
  # A package may list the file under /lib or /usr/lib.
  owner=$(dpkg-query -S "*${path#/usr}") || die "no package owns $path, so its licence is unknown"
  owner=${owner%%:*}
  if is_gpl "$owner"; then die "$library, from $owner, is under the GPL, and may not be bundled"; fi
  packages+=("$owner")
done < <(grep -F '=>' <<<"$loaded")
LD_BIND_NOW=1 "$root/bin/splat" --version >/dev/null || die "the bundled program does not start"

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
