#!/usr/bin/env bash
# The console's types, lint and formatting. Give --write to mend the formatting.
set -euo pipefail
cd "$(dirname "$0")/../../internal/console"
PATH=${VOWQ_TOOLS:-$HOME/.cache/vowq-tools}/console/node_modules/.bin:$PATH
biome check --error-on-warnings "$@"
tsc
