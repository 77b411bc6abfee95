#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The browser and the page on ten million samples of clang with their stacks, and top beside perf top.
set -euo pipefail
cd "$(dirname "$0")/../.."
PATH=$PWD/build:$PWD/build/tests/tools:$PWD/build/workloads:$PATH
export PYTHONPATH=$PWD/tests/support
unset DEBUGINFOD_URLS

readonly samples=10000000 seconds=20 bench=$PWD/tests/bench
work=${LOWSKID_BENCH_DIRECTORY:-$(mktemp -d)}
[[ ${LOWSKID_BENCH_DIRECTORY-} ]] || trap 'rm -rf "$work"' EXIT
cd "$work"
missed=0

large_make() {
	cat >load.cc <<-'EOF'
		#include <regex>
		bool narrow(const std::string &text) { return std::regex_match(text, std::regex("a+")); }
	EOF
	lowskid record -q -N -e cpu-clock:u -F 10000 -g -o once.data -- clang++ -O2 -c load.cc
	lowskid export --to perf once.data >once.perf
	repeat-perf once.perf $((samples / $(lowskid report once.data --format json | jq .samples) + 1)) >large.perf
}

# COMMAND...: the CPU seconds that it takes on a terminal while it watches a busy process.
cpu_seconds() {
	local busy status=0

	callers 1000000000 &
	busy=$!
	TERM=xterm python3 - "$seconds" "$@" -p $busy <<-'EOF' || status=$?
		import os, pty, select, sys, time
		pid, terminal = pty.fork()
		if not pid:
		    os.execvp(sys.argv[2], sys.argv[2:])
		end, seen = time.monotonic() + int(sys.argv[1]), b""
		while time.monotonic() < end:
		    if select.select([terminal], [], [], 0.5)[0]:
		        seen += os.read(terminal, 1 << 16)
		fields = open(f"/proc/{pid}/stat").read().rsplit(")", 1)[1].split()
		os.kill(pid, 15)
		if b"leaf" not in seen:
		    sys.exit(f"{' '.join(sys.argv[2:])} did not show the busy function")
		print((int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"))
	EOF
	kill $busy
	return $status
}

# TITLE OUR-OPTIONS PERF-OPTIONS
top_compare() {
	local ours theirs

	# shellcheck disable=SC2086
	ours=$(cpu_seconds lowskid top -F 4000 $2)
	# shellcheck disable=SC2086
	if ! theirs=$(cpu_seconds perf top -e cpu-clock -F 4000 $3); then
		echo "  $1: skipped, because perf top failed; for stacks, it may need root"
		return
	fi
	awk -v title="$1" '{
		printf "  %s: %.2f s, perf top %.2f s: %.2f, against 1: %s\n", title, $1, $2, $1 / $2,
			$1 < $2 ? "met" : "MISSED"
		exit $1 >= $2
	}' <<<"$ours $theirs" || missed=1
}

if [[ ${1-view} == view ]]; then
	[[ -e large.perf ]] || large_make
	echo "view on $samples samples, native:"
	python3 -B "$bench/view.py" large.perf || missed=1
fi
if [[ ${1-top} == top ]]; then
	echo "CPU time of top in $seconds s at 4,000 Hz, native:"
	top_compare 'without stacks' '' ''
	top_compare 'with stacks' -g '--call-graph dwarf'
fi
exit $missed
