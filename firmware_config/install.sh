#!/usr/bin/env bash
# Installs, upgrades or uninstalls irisdoor on 64-bit Raspberry Pi OS, Bookworm or Trixie.
set -euo pipefail
umask 022
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

SOURCE=$(dirname "$(dirname "$(readlink -f "$0")")")
PREFIX=/opt/irisdoor
STATE=/var/lib/irisdoor
CACHE=/var/cache/irisdoor
EXCHANGE=/srv/irisdoor
FIRMWARE=/boot/firmware
INCLUDE="include irisdoor.txt"
COMPLETION=/usr/local/share/bash-completion/completions/irisdoor
UNITS=(irisdoor.service irisdoor-sync.timer)

# mode, file in the checkout, installed file
FILES=(
    "755 firmware_config/irisdoor.sh /usr/local/bin/irisdoor"
    "440 firmware_config/irisdoor.sudoers /etc/sudoers.d/irisdoor"
    "644 systemd/irisdoor.service /etc/systemd/system/irisdoor.service"
    "644 systemd/irisdoor-sync.service /etc/systemd/system/irisdoor-sync.service"
    "644 systemd/irisdoor-sync.timer /etc/systemd/system/irisdoor-sync.timer"
    "644 systemd/irisdoor.sysusers /etc/sysusers.d/irisdoor.conf"
    "644 systemd/watchdog.conf /etc/systemd/system.conf.d/90-irisdoor.conf"
)

usage() {
    cat <<END
Usage: sudo $0 [--door NAME | --no-init | --uninstall]

Installs this checkout and starts the door. Run it again to upgrade, or after changing [pins].
It never changes an existing gallery, key or door.toml.

  --door NAME   The name of a new door. Default: this machine's name.
  --no-init     Make no gallery, because this door will join a site or be restored.
  --uninstall   Remove the program, and keep $STATE.
END
}

step() { printf '\n== %s\n' "$*"; }
fail() { echo "Error: $*" >&2 && exit 2; }
booted() { [[ -d /run/systemd/system ]]; }
as_service() {
    runuser -u irisdoor -- env IRISDOOR_HOME="$STATE" NUMBA_CACHE_DIR="$CACHE" "$@"
}

check_system() {
    [[ $(getconf LONG_BIT) == 64 ]] || fail "this needs the 64-bit Raspberry Pi OS"
    grep -Eq '^VERSION_CODENAME=(bookworm|trixie)$' /etc/os-release ||
        fail "this needs Raspberry Pi OS or Debian, Bookworm or Trixie"
}

install_packages() {
    # picamera2 must come from apt, which pairs it with its libcamera.
    local packages=(python3-venv sudo openssh-client openssh-server) package present
    local hardware=(python3-picamera2 python3-lgpio)
    present=$(dpkg-query -W -f '${db:Status-Status}\n' "${packages[@]}" "${hardware[@]}" 2>&1 || :)
    grep -qv '^installed$' <<<"$present" || return 0
    step "Installing system packages"
    apt-get update -qq
    for package in "${hardware[@]}"; do
        if apt-cache show "$package" 2>/dev/null | grep '^Filename:' >/dev/null; then
            packages+=("$package")
        else
            echo "Warning: apt has no $package, which comes with Raspberry Pi OS." >&2
        fi
    done
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${packages[@]}"
}

make_account() {
    systemd-sysusers - <"$SOURCE/systemd/irisdoor.sysusers"
    install -d -m 700 -o irisdoor -g irisdoor "$STATE" "$CACHE"
    install -d -m 2770 -o irisdoor -g irisdoor-admin "$EXCHANGE"
    if [[ ${SUDO_USER:-root} != root ]]; then
        usermod --append --groups irisdoor-admin "$SUDO_USER"
    fi
}

# Each source and Python gets a folder of its own. So a failed upgrade leaves the old release
# running, and Numba, whose cache goes by path, cannot reuse a kernel from other source.
release_name() {
    cd "$SOURCE"
    {
        /usr/bin/python3 -c 'import sys; print(sys.version_info[:2])'
        find pyproject.toml device -type f -not -path '*/__pycache__/*' -print0 |
            LC_ALL=C sort -z | xargs -0 sha256sum
    } | sha256sum | cut -c 1-12
}

build_release() {
    [[ ! -e $release/complete ]] || return 0
    step "Installing irisdoor into $release"
    /usr/bin/python3 -m venv --clear --system-site-packages "$release"
    "$release/bin/pip" install --quiet --no-cache-dir --prefer-binary "$SOURCE"
    touch "$release/complete"
}

write_firmware_settings() {
    if [[ ! -f $FIRMWARE/config.txt ]]; then
        echo "Warning: there is no $FIRMWARE/config.txt, so the pins have no boot levels." >&2
        return
    fi
    local settings
    settings=$(grep -v '^gpio=' "$SOURCE/firmware_config/config.txt" && echo "$boot_levels")
    if ! cmp -s - "$FIRMWARE/irisdoor.txt" <<<"$settings"; then
        echo "$settings" >"$FIRMWARE/irisdoor.txt"
        reboot_needed=yes
    fi
    if ! grep -q "^$INCLUDE" "$FIRMWARE/config.txt"; then
        printf '\n[all]\n%s\n' "$INCLUDE" >>"$FIRMWARE/config.txt"
        reboot_needed=yes
    fi
    sync "$FIRMWARE/irisdoor.txt" "$FIRMWARE/config.txt"
}

switch_release() {
    step "Installing the service"
    local file mode from to
    sync --file-system "$release"
    ln -sfn "$release" "$PREFIX/next" && mv -T "$PREFIX/next" "$PREFIX/current"
    for file in "${FILES[@]}"; do
        read -r mode from to <<<"$file"
        install -D -m "$mode" "$SOURCE/$from" "$to"
    done
    as_service env _IRISDOOR_COMPLETE=bash_source "$release/bin/irisdoor" |
        install -D -m 644 /dev/stdin "$COMPLETION"
    systemctl --quiet enable "${UNITS[@]}"
}

start_service() {
    if ! booted; then
        echo "systemd is not running here, so the door starts at the next boot."
        return
    fi
    systemctl daemon-reload
    systemctl restart irisdoor-sync.timer
    if [[ -z $door ]]; then
        # It tries again every few seconds, and so comes up as soon as it has a gallery.
        systemctl --no-block restart irisdoor.service
    elif ! systemctl restart irisdoor.service; then
        journalctl --unit irisdoor.service --lines 10 --no-pager --output cat >&2
        fail "the door is installed but did not start. \`irisdoor doctor\` gives the fix."
    fi
}

remove_old_releases() {
    local old
    for old in "$PREFIX"/releases/*; do
        [[ $old == "$release" ]] || rm -rf "$old"
    done
    as_service find "$CACHE" -mindepth 1 -maxdepth 1 -not -newer "$release/complete" \
        -exec rm -rf {} +
}

install_door() {
    check_system
    install_packages
    make_account
    release=$PREFIX/releases/$(release_name)
    build_release
    if [[ -n $door && ! -e $STATE/gallery.db ]]; then
        step "Making the door $door"
        as_service "$release/bin/irisdoor" init --door "$door"
    fi
    boot_levels=$(as_service "$release/bin/python" -m irisdoor.hardware.boot "$STATE") ||
        fail "mend door.toml and run this again. The service was left as it was."
    step "Compiling the recognition kernels (minutes, the first time)"
    as_service "$release/bin/python" -c 'from irisdoor.iris.pipeline import warm_up; warm_up()'
    write_firmware_settings
    switch_release
    start_service
    remove_old_releases
    step "Installed"
    [[ -z $reboot_needed ]] || echo "Reboot before connecting the lock: the boot settings changed."
    echo "Log in again, then check the door with: irisdoor doctor"
}

uninstall_door() {
    local file
    if [[ -e /etc/systemd/system/irisdoor.service ]]; then
        if booted; then systemctl stop "${UNITS[@]}" irisdoor-sync.service; fi
        systemctl --quiet disable "${UNITS[@]}"
    fi
    for file in "${FILES[@]}"; do rm -f "${file##* }"; done
    rm -rf "$PREFIX" "$CACHE" "$COMPLETION"
    if booted; then systemctl daemon-reload; fi
    cat <<END
irisdoor is uninstalled. These stay:
  $STATE (gallery, key and settings), $EXCHANGE and the user irisdoor
  $FIRMWARE/irisdoor.txt, which holds the relay off while it is still wired
END
}

action=install_door door=$(uname -n) reboot_needed=
while (($#)); do
    case $1 in
    --door) [[ -n ${2:-} ]] || fail "--door needs a name" && door=$2 && shift ;;
    --door=?*) door=${1#*=} ;;
    --no-init) door= ;;
    --uninstall) action=uninstall_door ;;
    -h | --help) usage && exit ;;
    *) usage >&2 && exit 2 ;;
    esac
    shift
done
((EUID == 0)) || fail "run this with sudo"
cd /
exec 9>/run/irisdoor-install.lock
flock --nonblock 9 || fail "the installer is already running"
"$action"
