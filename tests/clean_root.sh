#!/usr/bin/env bash
# Tries Sluice in a new minimal Debian 12, as root of a chroot. `./dev test deb|clone` runs it.
#   deb FILE   installs the package, and has it serve a script as an ordinary user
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
echo "- foreach_js: 'r => ({next: r.id + 1n})'" >pipeline.yaml
result=$(echo '{"id": 9007199254740993}' | sluice run pipeline.yaml --server $SLUICE_LISTEN)
echo "user $(id -u) got $result"
[ "$result" = '{"next":9007199254740994}' ] && sluice health
SCRIPT
  inside 'setpriv --reuid 65532 --regid 65532 --clear-groups bash -e /tmp/try'
else
  git clone --quiet --bare . "$root/origin.git"
  inside 'apt-get update -qq && apt-get install -qq --no-install-recommends git >/dev/null'
  inside 'git clone --quiet file:///origin.git /sluice && cd /sluice && ./dev demo && ./dev test'
fi
