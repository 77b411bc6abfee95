# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0

# By the timer and in user mode, which needs neither a PMU nor privilege.
perf_record() {
	perf record -q -N -e cpu-clock:u -c 200000 --user-callchains "$@"
}

perf_require() {
	perf stat -e cpu-clock:u true 2>/dev/null || skip "perf cannot open events here"
}

# From here on, perf is Debian's newest.
perf_use_newest() {
	local newest
	newest=$("${BASH_SOURCE[0]%/*}/../rig/fetch" perf)
	PATH=${newest%/*}:$PATH
}
