#!/usr/bin/env bash
# Lints and type-checks examples/python and examples/javascript.
set -euo pipefail
bin=${VOWQ_TOOLS:-$HOME/.cache/vowq-tools}/aws/bin

cd "$(dirname "$0")/../../examples/python"
"$bin/ruff" check --no-cache --quiet
"$bin/ruff" format --no-cache --check --quiet
"$bin/mypy" --cache-dir=/dev/null --no-error-summary .

cd ../javascript
node_modules/.bin/biome check --error-on-warnings
node_modules/.bin/tsc
