#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")/../.."
shellcheck .ci/run .ci/*.d/*.sh deploy/release compat/deploy/testdata/systemctl deploy/debian/{build,preinst,postinst,prerm,postrm}
