#!/usr/bin/env bash
# MySQL, MariaDB and PgBouncer for compat/sql, whose tests start them. Debian's
# packages are unpacked and not installed, so that no service starts.
set -euo pipefail
tools=${VOWQ_TOOLS:-$HOME/.cache/vowq-tools}

# unpack NAME PACKAGE... leaves the packages' files in $tools/NAME.
unpack() (
	prefix=$tools/$1
	shift
	[[ ! -d $prefix ]] || exit 0
	rm -rf "$prefix.part"
	mkdir -p "$prefix.part"
	cd "$prefix.part"
	apt-get download -qq "$@" || { apt-get update -qq && apt-get download -qq "$@"; }
	for package in *.deb; do dpkg -x "$package" .; done
	rm ./*.deb
	mv "$prefix.part" "$prefix"
)

unpack mariadb mariadb-server-core liburing2 libpmem1 libndctl6 libdaxctl1 libkmod2 libnuma1 libaio1
unpack pgbouncer pgbouncer libevent-2.1-7 libc-ares2

if [[ ! -x $tools/mysql/bin/mysqld ]]; then
	micromamba create -y -q -p "$tools/mysql" -c conda-forge mysql-server
fi
