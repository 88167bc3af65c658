#!/usr/bin/env bash
# Lints and type-checks the Python and JavaScript of compat/aws.
set -euo pipefail
bin=${VOWQ_TOOLS:-$HOME/.cache/vowq-tools}/aws/bin

cd "$(dirname "$0")/../../compat/aws/python"
"$bin/ruff" check --no-cache --quiet
"$bin/ruff" format --no-cache --check --quiet
"$bin/mypy" --cache-dir=/dev/null --no-error-summary .

cd ../js
node_modules/.bin/oxlint --deny-warnings ./*.js
node_modules/.bin/tsc
