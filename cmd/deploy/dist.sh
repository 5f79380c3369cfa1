#!/usr/bin/env bash
# Makes the release in dist/; `make dist` runs it. With the same commit and tools it makes the same bytes.
# It needs git, GNU tar and dpkg-deb.
set -euo pipefail
cd "$(dirname "$0")/../.."
umask 022
export LC_ALL=C TZ=UTC

SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)
export SOURCE_DATE_EPOCH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The commit's tag, or else the last one with the commit's time and hash.
describe() {
  local version
  version=$(git describe --tags --match 'v[0-9]*' --exact-match 2>/dev/null) ||
    version=$(git describe --tags --match 'v[0-9]*' --abbrev=0 2>/dev/null || echo v0.0.0)+$(
      git log -1 --abbrev=12 --date=format-local:%Y%m%d%H%M%S --format=%cd.%h)
  [[ -z $(git status --porcelain) ]] || version+=.dirty
  echo "$version"
}
version=${VERSION:-$(describe)}
if [[ ! $version =~ ^v[0-9][0-9A-Za-z.+-]*$ ]]; then
  echo "VERSION is '$version'; write it as in v1.2.0 or v1.2.0-rc1" >&2
  exit 2
fi

# build OS ARCH FOLDER
build() {
  CGO_ENABLED=0 GOOS=$1 GOARCH=$2 GOAMD64=v1 GOARM64=v8.0 go build -trimpath -buildvcs=false -o "$3/" \
    -ldflags "-s -w -X $(go list -m)/cmd/internal/version.stamped=$version" ./cmd/qmd ./cmd/qmctl
}

# gather FOLDER fills it with all that is the same on every platform.
gather() {
  local native=$work/native program
  build "$(go env GOHOSTOS)" "$(go env GOHOSTARCH)" "$native"
  mkdir -p "$1"/{doc/qualimaster,bash-completion/completions,zsh/vendor-completions,fish/vendor_completions.d}
  for program in qmd qmctl; do
    "$native/$program" completion bash >"$1/bash-completion/completions/$program"
    "$native/$program" completion zsh >"$1/zsh/vendor-completions/_$program"
    "$native/$program" completion fish >"$1/fish/vendor_completions.d/$program.fish"
  done
  "$native/qmctl" schema -o "$1/qualimaster/schemas" >/dev/null
  git ls-files -z README.md CHANGELOG.md docs examples cmd/deploy/systemd | xargs -0 cp --parents -t "$1/doc/qualimaster"
}

# settle FOLDER removes what depends on the checkout.
settle() {
  chmod -R u=rwX,go=rX "$1"
  find "$1" -exec touch -d "@$SOURCE_DATE_EPOCH" {} +
}

# archive NAME packs a folder that is laid out like /usr/local.
archive() {
  settle "$work/$1"
  tar -C "$work" --sort=name --format=gnu --owner=0 --group=0 --numeric-owner -c "$1" | gzip -n >"dist/$1.tar.gz"
}

# package FOLDER ARCH makes a Debian package of such a folder.
package() {
  local root=$work/deb-$2 number=${version#v}
  number=${number//-/\~} # so that a candidate sorts before its release
  mkdir -p "$root/DEBIAN"
  cp -R "$1" "$root/usr"
  sed -i 's|=/usr/local/bin/|=/usr/bin/|' "$root"/usr/lib/systemd/system/*
  (cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
  cat >"$root/DEBIAN/control" <<END
Package: qualimaster
Version: $number
Architecture: $2
Maintainer: The QualiMaster project
Installed-Size: $(find "$root/usr" -type f -printf '%s\n' | awk '{ kib += int(($1 + 1023) / 1024) } END { print kib }')
Section: misc
Priority: optional
Recommends: ca-certificates, tzdata
Suggests: nats-server, zookeeperd
Description: stream processor that keeps pipelines inside their objectives
 QualiMaster scales pipelines, switches their algorithms and retunes them, as
 Lua scripts decide. This package has the host qmd with its web console, the
 tool qmctl, and the manual.
END
  settle "$root"
  dpkg-deb --root-owner-group -Zxz -z3 --build "$root" "$root.deb" >/dev/null
  mv "$root.deb" "dist/qualimaster_${number}_$2.deb"
}

rm -rf dist && mkdir dist
gather "$work/share"
for platform in ${PLATFORMS:-linux/amd64 linux/arm64 darwin/arm64}; do
  os=${platform%/*} arch=${platform#*/}
  name=qualimaster_${version#v}_${os}_$arch
  build "$os" "$arch" "$work/$name/bin"
  cp -R "$work/share" "$work/$name/share"
  if [[ $os == linux ]]; then
    install -D -m 644 -t "$work/$name/lib/systemd/system" cmd/deploy/systemd/*.service
    package "$work/$name" "$arch"
  fi
  archive "$name"
done
cd dist
sha256sum qualimaster_* | tee SHA256SUMS
