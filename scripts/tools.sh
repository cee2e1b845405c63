#!/bin/sh
# Usage: scripts/tools.sh TOOL...   (node, kubectl, kube-apiserver, kube-controller-manager, etcd, promtool, argocd,
#                                    helm, mariadbd, ovsdb-server)
#
# Links each tool into .tools/bin, from the first place that has a usable version: KUBEBUILDER_ASSETS, PATH, what an
# earlier run fetched, conda-forge (through micromamba, mamba or conda), the maker's release archive. conda-forge has
# no promtool, so Debian's package takes its place; it is unpacked into the cache, which needs no root. The two database
# servers come only from PATH or from Debian's packages, which are unpacked with the libraries that this machine lacks.
#
# TOOLS_CACHE is where fetched tools are kept. NODE_MIRROR, KUBERNETES_MIRROR, ETCD_MIRROR, PROMETHEUS_MIRROR,
# ARGOCD_MIRROR and HELM_MIRROR replace the makers' download addresses.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd -P)
. "$root/scripts/tools.env"
bin=$root/.tools/bin
cache=${TOOLS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/neutron-functions}
case $cache in /*) ;; *) cache=$PWD/$cache ;; esac
os=$(uname -s | tr '[:upper:]' '[:lower:]')
arch=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')

say() { printf 'tools: %s\n' "$*" >&2; }

# Sets, for $tool: the pinned $version, the $oldest usable one and the first that is $too_new, its conda-forge
# $package if any, and the maker's $file and checksum list ($sums) under $url. A database server has Debian's
# packages ($debs) instead. $companions are the programs that have to come with the tool.
describe() {
  companions='' debs=''
  case $tool in
    node)
      version=$NODE_VERSION oldest=24.12.0 too_new=25.0.0 package=nodejs companions='npm npx'
      url=${NODE_MIRROR:-https://nodejs.org/dist}/v$version
      file=node-v$version-$os-$(echo "$arch" | sed s/amd64/x64/).tar.gz sums=SHASUMS256.txt
      ;;
    kubectl | kube-apiserver | kube-controller-manager)
      version=$KUBERNETES_VERSION oldest=1.34.0 too_new=1.35.0 package=kubernetes-server
      if [ "$tool" = kubectl ]; then oldest=1.33.0 too_new=2.0.0 package=kubernetes-client; fi
      url=${KUBERNETES_MIRROR:-https://dl.k8s.io/release}/v$version/bin/$os/$arch
      file=$tool sums=$tool.sha256
      ;;
    etcd)
      version=$ETCD_VERSION oldest=3.4.16 too_new=3.7.0 package=etcd
      url=${ETCD_MIRROR:-https://github.com/etcd-io/etcd/releases/download}/v$version
      file=etcd-v$version-$os-$arch.tar.gz sums=SHA256SUMS
      ;;
    promtool)
      version=$PROMETHEUS_VERSION oldest=2.34.0 too_new=4.0.0 package=''
      url=${PROMETHEUS_MIRROR:-https://github.com/prometheus/prometheus/releases/download}/v$version
      file=prometheus-$version.$os-$arch.tar.gz sums=sha256sums.txt
      ;;
    argocd)
      version=$ARGOCD_VERSION oldest=2.12.0 too_new=4.0.0 package=argocd-cli
      url=${ARGOCD_MIRROR:-https://github.com/argoproj/argo-cd/releases/download}/v$version
      file=argocd-$os-$arch sums=cli_checksums.txt
      ;;
    helm)
      version=$HELM_VERSION oldest=3.17.0 too_new=5.0.0 package=kubernetes-helm
      url=${HELM_MIRROR:-https://get.helm.sh}
      file=helm-v$version-$os-$arch.tar.gz sums=helm-v$version-$os-$arch.tar.gz.sha256sum
      ;;
    mariadbd)
      # The captures' collation came with 10.10.
      version=10.11 oldest=10.10.0 too_new=13.0.0 package='' url=''
      debs='mariadb-server-core mariadb-client-core' companions=mariadb-install-db
      ;;
    ovsdb-server)
      version=3.1 oldest=2.17.0 too_new=5.0.0 package='' url=''
      debs=openvswitch-common companions='ovsdb-tool ovsdb-client'
      ;;
    *)
      say "unknown tool '$tool'; the head of $0 lists them"
      exit 2
      ;;
  esac
  prefix=$cache/conda/$package-$version
  unpacked=$cache/release/$tool-$version
}

as_number() { echo "$1" | awk -F. '{ printf "%d%03d%03d\n", $1, $2, $3 }'; }

usable() {
  [ -f "$1" ] && [ -x "$1" ] || return 1
  case $tool in
    kubectl | argocd) said=$("$1" version --client 2>&1) ;;
    helm) said=$("$1" version --short 2>&1) ;;
    # etcd 3.4 asks for consent on Arm.
    etcd) said=$(ETCD_UNSUPPORTED_ARCH=$arch "$1" --version 2>&1) ;;
    *) said=$("$1" --version 2>&1) ;;
  esac || return 1
  found=$(as_number "$(echo "$said" | grep -Eo '[0-9]+\.[0-9]+\.[0-9]+' | head -n 1)")
  [ "$found" -ge "$(as_number "$oldest")" ] && [ "$found" -lt "$(as_number "$too_new")" ]
}

link() { [ "$(readlink "$bin/$2")" = "$1" ] || ln -sf "$1" "$bin/$2"; }

# A server in sbin has its companions in the bin next to that.
companions_in() {
  for name in $companions; do
    if [ -x "$1/$name" ]; then echo "$1/$name"; continue; fi
    [ -x "${1%/sbin}/bin/$name" ] && echo "${1%/sbin}/bin/$name" || return 1
  done
}

# Links the tool from the first of these folders that has a usable one, with its companions.
link_from() {
  for folder in "$@"; do
    [ -d "$folder" ] || continue
    folder=$(cd "$folder" && pwd -P)
    [ "$folder" != "$bin" ] || continue
    usable "$folder/$tool" || continue
    others=$(companions_in "$folder") || continue
    printf '%s\n' "$folder/$tool" ${others:+"$others"} | while read -r path; do link "$path" "${path##*/}"; done
    return 0
  done
  return 1
}

from_machine() (
  set -f
  IFS=:
  # shellcheck disable=SC2086 # PATH is to be split at its colons
  set -- "${KUBEBUILDER_ASSETS:-}" $PATH
  unset IFS
  link_from "$@"
)

from_cache() {
  # A conda prefix cannot be moved into place, so a marker tells a whole one from an interrupted one.
  if [ -f "$prefix/.complete" ] && link_from "$prefix/bin"; then return 0; fi
  link_from "$unpacked/bin" "$unpacked"
}

from_conda() {
  [ -n "$package" ] || return 1
  for conda in micromamba mamba conda; do
    command -v "$conda" >/dev/null || continue
    say "fetching $package $version from conda-forge with $conda"
    rm -rf "$prefix"
    "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$package=$version" >&2 ||
      continue
    touch "$prefix/.complete"
    from_cache && return 0
  done
  return 1
}

# Gives the calling subshell a folder, $work, that goes when it ends.
make_work_folder() {
  mkdir -p "$cache/release" && work=$(mktemp -d "$cache/release/partial.XXXXXX") || return 1
  trap 'rm -rf "$work"' EXIT
}

private_apt() { apt-get -qq -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work" -o APT::Sandbox::User="$(id -un)" "$@"; }

unpack_promtool() {
  # Up to Debian 12 it is part of the prometheus package.
  private_apt download promtool 2>/dev/null || private_apt download prometheus || return 1
  dpkg-deb --extract ./*.deb out && mkdir -p "$unpacked" && mv out/usr/bin/promtool "$unpacked/"
}

# Writes out/bin/$1, which runs the unpacked program with the unpacked libraries.
write_launcher() {
  program=$(cd out && find usr/bin usr/sbin usr/lib -type f -name "$1" 2>/dev/null | head -n 1)
  [ -n "$program" ] || return 1
  libraries=$(cd out && find . -name 'lib*.so*' | sed 's|/[^/]*$||; s|^\.|$here|' | sort -u | paste -sd : -)
  case $1 in mariadb*) basedir='--basedir="$here/usr"' ;; *) basedir='' ;; esac
  cat >"out/bin/$1" <<LAUNCHER && chmod +x "out/bin/$1"
#!/bin/sh
here=\$(dirname "\$(dirname "\$(readlink -f "\$0")")")
LD_LIBRARY_PATH="$libraries" exec "\$here/$program" "\$@" $basedir
LAUNCHER
}

unpack_server() {
  # Of what the packages depend on, this fetches only what is not installed.
  # shellcheck disable=SC2086 # a list of names
  private_apt -o Debug::NoLocking=true install --download-only --reinstall --no-install-recommends $debs >&2 || return 1
  for deb in archives/*.deb; do dpkg-deb --extract "$deb" out || return 1; done
  mkdir -p out/bin
  for name in $tool $companions; do write_launcher "$name" || return 1; done
  rm -rf "$unpacked" && mv out "$unpacked"
}

from_debian() (
  [ "$tool" = promtool ] || [ -n "$debs" ] || exit 1
  command -v apt-get >/dev/null || exit 1
  say "fetching $tool with apt-get"
  make_work_folder && cd "$work" && mkdir -p lists/partial archives/partial && private_apt update || exit 1
  if [ -n "$debs" ]; then unpack_server; else unpack_promtool; fi && from_cache
)

download() {
  if command -v curl >/dev/null; then
    curl --fail --silent --show-error --location --connect-timeout 20 --output "$work/$1" "$url/$1"
  else
    wget --quiet --timeout=20 --tries=2 --output-document="$work/$1" "$url/$1"
  fi
}

sha256() { if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1; }

verify() {
  # Kubernetes publishes the bare digest; the others a list of digests and names.
  published=$(awk -v file="$file" 'NF == 1 || $2 == file || $2 == "*" file { print $1; exit }' "$work/$sums")
  actual=$(sha256 <"$work/$file")
  [ -n "$published" ] && [ "$published" = "$actual" ] && return 0
  say "$file has the checksum $actual, but $url/$sums gives ${published:-none}; not using it"
  return 1
}

unpack() {
  mkdir "$work/out"
  case $file in
    *.tar.gz) tar -xzf "$work/$file" -C "$work/out" --strip-components=1 --no-same-owner ;;
    *) chmod +x "$work/$file" && mv "$work/$file" "$work/out/$tool" ;;
  esac
}

from_release() (
  [ -n "$url" ] || exit 1
  say "fetching $url/$file"
  make_work_folder && download "$sums" && download "$file" && verify && unpack || exit 1
  rm -rf "$unpacked"
  mv "$work/out" "$unpacked" && from_cache
)

# Kubernetes builds its servers for Linux only. One that the user has built is still taken.
require_linux() {
  case $os:$tool in
    linux:*) ;;
    *:kube-apiserver | *:kube-controller-manager | *:etcd)
      say "the embedded cluster needs Linux, and $tool cannot be fetched for $os."
      say "Use a Linux machine or container. 'make check' and 'make deploy' need no embedded cluster."
      exit 1
      ;;
  esac
}

mkdir -p "$bin"
for tool in "$@"; do
  describe
  from_machine && continue
  require_linux
  from_cache || from_conda || from_debian || from_release || {
    say "could not get $tool. Put version $version (or any from $oldest and below $too_new) on PATH."
    [ -z "$debs" ] || say "It needs $companions beside it. Debian and Ubuntu have both in: $debs"
    [ -z "$package" ] || say "Or install micromamba, which can fetch it from conda-forge."
    exit 1
  }
done
