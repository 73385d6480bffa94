#!/usr/bin/env bash
# Tries Sluice in a new minimal Debian 12, as root of a chroot. `./dev test deb|clone` runs it.
#   deb FILE   installs the package, and has it serve a script, protobuf and CSV as an ordinary user
#   clone      clones this repository's last commit, and runs the README's two commands
set -euo pipefail
cd "$(dirname "$0")/.."

# In a mount namespace of its own, nothing that is mounted outlives it.
[[ ${SLUICE_UNSHARED:-} ]] || SLUICE_UNSHARED=1 exec unshare --mount "$0" "$@"

root=$(mktemp -d /var/tmp/sluice-root-XXXXXX)
chmod 755 "$root"
trap 'umount -R "$root/proc" "$root/dev" || true; rm -rf --one-file-system "$root"' EXIT

# shellcheck disable=SC2016  # The field is apt's.
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Release: bookworm' | sed -n 1p)
debootstrap --variant=minbase bookworm "$root" "$mirror" >/dev/null
mount -t proc proc "$root/proc"
mount --rbind /dev "$root/dev"
mount --make-rslave "$root/dev"
cp /etc/hosts "$root/etc/"

inside() { chroot "$root" env -i PATH=/usr/sbin:/usr/bin HOME=/root DEBIAN_FRONTEND=noninteractive bash -euc "$1"; }

if [[ $1 == deb ]]; then
  cp "$2" "$root/tmp/sluice.deb"
  inside 'apt-get update -qq && apt-get install -qq --no-install-recommends /tmp/sluice.deb >/dev/null'
  cat >"$root/tmp/try" <<'SCRIPT'
cd /tmp
export SLUICE_LISTEN=unix:/tmp/socket
sluice serve &
trap 'kill $!; wait $!' EXIT
run() { sluice run --server "$SLUICE_LISTEN" "$@"; }
expect() {
  echo "user $(id -u) got $1"
  [ "$1" = "$2" ]
}

echo "- foreach_js: 'r => ({next: r.id + 1n})'" >script.yaml
expect "$(echo '{"id": 9007199254740993}' | run script.yaml)" '{"next":9007199254740994}'

cat >shop.proto <<'PROTO'
syntax = "proto3";
import "google/protobuf/timestamp.proto";
message Order { int64 id = 1; int32 qty = 2; google.protobuf.Timestamp placed = 3; }
PROTO
echo "{types: {input: Order}, steps: [map: {set: {qty: qty * 2}}]}" >double.yaml
printf '\x08\x07\x10\x03' >order.bin
doubled=$(run double.yaml order.bin --proto shop.proto --input-format message --format messages | od -An -tx1)
expect "$doubled" ' 04 08 07 10 06'

printf 'sku;price\r\n0451;1,10\r\n0451;2,20\r\n' >prices.csv
echo "- aggregate: {by: sku, totals: {total: sum(price)}}" >total.yaml
expect "$(run total.yaml prices.csv --format csv)" $'sku,total\n0451,3.3'

sluice health
SCRIPT
  inside 'setpriv --reuid 65532 --regid 65532 --clear-groups bash -e /tmp/try'
else
  git clone --quiet --bare . "$root/origin.git"
  inside 'apt-get update -qq && apt-get install -qq --no-install-recommends git >/dev/null'
  inside 'git clone --quiet file:///origin.git /sluice && cd /sluice && ./dev demo && ./dev test'
fi
