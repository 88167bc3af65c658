#!/usr/bin/env bash
# Chromium for compat/console, and the checkers of the console's scripts.
set -euo pipefail
cd "$(dirname "$0")/../.."
prefix=${VOWQ_TOOLS:-$HOME/.cache/vowq-tools}/console

if ! command -v chromium >/dev/null; then
	apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
	((EUID == 0)) || apt=(sudo "${apt[@]}")
	"${apt[@]}" update
	"${apt[@]}" install -y --no-install-recommends chromium
fi

if [[ ! -x $prefix/node_modules/.bin/tsc ]] || ! cmp -s {internal/console,"$prefix"}/package-lock.json; then
	mkdir -p "$prefix"
	cp internal/console/package{,-lock}.json "$prefix"
	npm ci --prefix "$prefix" --ignore-scripts --no-audit --no-fund
fi
