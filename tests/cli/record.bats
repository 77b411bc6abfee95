#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# What record does without the module. Nothing here may load it.

load ../support/json

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# refused TEXT ARGUMENT...
refused() {
	local text=$1
	shift
	run lowskid record --stamps-only "$@"
	echo "$output"
	[ "$status" -eq 2 ]
	[[ $output == *"$text"* ]]
	[ ! -e lowskid.data ]
}

@test "a wrong call names its fault, and makes no file" {
	refused 'needs something to measure'
	refused "-c takes a whole number" -c 1e6 -- true
	refused 'both set the period' -c 1009 -F 99 -- true
	refused "takes lbr, fp, dwarf or none, not 'orc'" --call-graph orc -- true
	refused 'takes a size up to 64K' --call-graph dwarf,65K -- true
	refused 'give a larger -m' --call-graph dwarf,32K -m 64K -- true
	refused 'either branch records or call stacks' -b --call-graph lbr -- true
	refused "-j has no 'calls'" -j any,calls -- true
	refused "--kernel-events has no ''" -K irq, -- true
	refused 'takes a size up to 1024M' -m 2G -- true
	refused 'not a list of CPUs' -C 3-1
	refused "--mem has no 'loads'" --mem=loads -- true
	refused '--ldlat goes with --mem' --mem=store --ldlat 50 -- true
	refused 'need the module' --mem -- true
	refused 'need the module' -e cycles -- true
	refused "no option '--frobnicate'" --frobnicate -- true
	refused 'no CPU to run on' --quiet-cores 0-8191 -- true
}

@test "the file is private, and an earlier one is kept" {
	echo first >lowskid.data
	lowskid record --stamps-only -- true
	lowskid record --stamps-only -- true
	[ "$(<lowskid.data.1)" = first ]
	[ "$(stat -c %a lowskid.data lowskid.data.2 | xargs)" = '600 600' ]
}

@test "the printed command can be pasted into a shell" {
	lowskid record --stamps-only -o 'a b' -- sh -c "echo \"it's\" >out" 2>log
	rm out 'a b'
	eval "$(sed -n 's/^lowskid: running as: //p' log)"
	[ "$(<out)" = "it's" ]
	[ -e 'a b' ]
}

@test "the command's status is passed on, also after a signal" {
	run lowskid record --stamps-only -- sh -c 'exit 7'
	[ "$status" -eq 7 ]
	run lowskid record --stamps-only -- sh -c 'kill -SEGV $$'
	[ "$status" -eq 139 ]
}

@test "a signal ends the command and leaves a whole file" {
	lowskid record --stamps-only -- sh -c 'kill -TERM $PPID; exec sleep 60'
	lowskid dump --header | jq_true '.stop_tsc > .start_tsc'
}

@test "a capture goes through a pipe, and a closed pipe is a failure" {
	lowskid record --stamps-only -o - -- true | lowskid dump --header - | jq_true '.stop_tsc'
	run bash -c 'set -o pipefail; lowskid record --stamps-only -o - -- sleep 60 | head -c 16 >head'
	[ "$status" -eq 1 ]
	[[ $output == *'Broken pipe'* ]]
}

@test "with -o - the command's output stays out of the capture" {
	lowskid record --stamps-only -o - -- echo noise >piped.data 2>log
	grep -x noise log
	lowskid dump --header piped.data 2>warnings | jq_true '.stop_tsc'
	[ ! -s warnings ]
}

@test "it follows a running process until that ends" {
	sleep 0.3 &
	lowskid record --stamps-only -p $!
	run lowskid record --stamps-only -p $!
	[ "$status" -eq 1 ]
	[[ $output == *"there is no process $!"* ]]
}
