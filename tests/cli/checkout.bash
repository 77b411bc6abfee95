# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0

# shellcheck disable=SC2034 # The tests read it.
CHECKOUT=$(readlink -f "${BASH_SOURCE[0]%/*}/../..")
