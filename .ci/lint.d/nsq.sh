#!/usr/bin/env bash
# Lints and type-checks the JavaScript of compat/nsq.
set -euo pipefail
cd "$(dirname "$0")/../../compat/nsq/js"
node_modules/.bin/oxlint --deny-warnings ./*.js
node_modules/.bin/tsc
