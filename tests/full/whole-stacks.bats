#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Default stacks on this machine, through perf_event and as an ordinary user. The truth is gdb's.

load ../support/json
load ../support/languages
load ../support/unprivileged

setup_file() {
	unprivileged_prepare servers
	cp "$BATS_TEST_DIRNAME/gdb-stacks.py" "$SHARED"
	(cd "$SHARED" && languages_prepare)
}

teardown_file() {
	unprivileged_remove
}

setup() {
	unprivileged_enter
}

# COMMAND...: 99% of the stacks at gdb's stops are whole, and under 0.1% have a frame that it lacks.
stacks_hold() {
	TRUTH=truth lowskid record -N -K none -- gdb -q -nx -batch -x ../gdb-stacks.py --args "$@" >gdb.log
	stack-check lowskid.data truth -v 2>faults >counts
	echo "# ${*:1:2}: $(<counts)" | cut -c 1-200 >&3
	head -n 20 faults | cut -c 1-400
	holds '.samples > 800 and .judged > '"${JUDGED:-0.9}"' * .samples and .whole >= 0.99 * .samples and
		(.wrong | number) < 0.001 * .samples' counts
}

# gdb itself cannot unwind the case "assembly".
@test "what servers do to their stacks" {
	for case in shallow deep signal throw longjmp dive alternate thread; do
		stacks_hold servers $case 1000000000 50
	done
	# Stops in swapcontext() are not judged, and its system call is slow on some machines.
	stacks_hold servers fiber 1000000000 500
}

@test "python3" {
	stacks_hold /usr/bin/python3 ../trees.py 1000
}

@test "cc1plus" {
	printf '#include <regex>\nstd::regex narrow("a+");\nstd::wregex wide(L"a+");\n' | g++ -x c++ -E - >large.ii
	stacks_hold "$(<../cc1plus)" -quiet -O2 large.ii -o /dev/null
}

@test "sqlite3" {
	stacks_hold sqlite3 :memory: 'with recursive n(i) as (select 1 union all select i + 1 from n
		where i < 100000000) select count(distinct hex(i * i)) from n'
}

# Only the calls in C++ are judged.
@test "node" {
	JUDGED=0.1 stacks_hold /usr/bin/node ../words.js 1000
}

@test "Rust" {
	stacks_hold ../rust 1000
}

# Its calls are judged in the rig alone.
@test "Go, whose stacks are whole both in ours and in perf's file" {
	lowskid record -N -- ../go 10
	as_user perf record -q -N -g --user-callchains -e cpu-clock:u ../go 10
	for file in lowskid.data perf.data; do
		lowskid report --format json $file >report.json
		echo "# go, $file: $(jq -c '{samples, stacks}' report.json)" >&3
		holds '.samples > 800 and .stacks.whole >= (if .stacks.method == "fp" then 0.9 else 0.99 end) * .samples' report.json
	done
}

@test "redis-server" {
	(
		until [ -S socket ]; do sleep 0.1; done
		exec redis-benchmark -s socket -q -l -P 200 -t set,get,lpush,lpop
	) &>/dev/null 3>&- &
	stacks_hold redis-server --port 0 --unixsocket socket --save ''
}
