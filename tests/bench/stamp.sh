#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What a stamp costs on this machine, beside a bare rdtsc and store. Medians of 2,001 batches.
set -euo pipefail
cd "$(dirname "$0")/../.."

build/tests/tools/stamp-cost | awk -v target=1.25 '{
	printf "stamp, native, in TSC ticks: %s; rdtsc and store %s; fenced %s; not recording %s\n",
		$2, $1, $3, $4
	printf "  %.2f times, target %s: %s\n", $2 / $1, target, $2 / $1 <= target ? "met" : "MISSED"
	exit $2 / $1 > target
}'
