#!/bin/sh
# Installed as /usr/local/bin/irisdoor: the current release, as the user who owns the gallery.

if [ "$(id -un)" = irisdoor ]; then
    export NUMBA_CACHE_DIR=/var/cache/irisdoor
    exec /opt/irisdoor/current/bin/irisdoor "$@"
fi

case " $(id -Gn) " in
*" irisdoor-admin "* | *" root "*) ;;
*)
    echo "Error: only admins may use this door's CLI." \
        "Run \`sudo adduser $(id -un) irisdoor-admin\`, and log in again." >&2
    exit 2
    ;;
esac

sudo -n -H -u irisdoor /usr/local/bin/irisdoor "$@"
status=$?
if [ "$status" = 2 ] && ! sudo -n -u irisdoor test -x .; then
    echo "Note: this runs as the user irisdoor, who cannot open files in $PWD." \
        "Keep rosters, images and backups in /srv/irisdoor." >&2
fi
exit "$status"
