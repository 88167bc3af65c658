#!/usr/bin/env bash
# Installs nsqjs for compat/nsq.
set -euo pipefail
cd "$(dirname "$0")/../../compat/nsq/js"
if [[ ! node_modules/.package-lock.json -nt package-lock.json ]]; then
	npm ci --no-audit --no-fund
fi
