#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# What record does without the module. Nothing here may load it.

bats_require_minimum_version 1.5.0
load ../../support/json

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
	refused "takes unwind, lbr, fp, dwarf or none, not 'orc'" --call-graph orc -- true
	refused 'takes a size up to 64K' --call-graph dwarf,65K -- true
	refused 'takes a size up to 256K' --call-graph unwind,257K -- true
	refused 'exclude each other' --all-user --all-kernel -- true
	refused 'no samples for --all-user' --all-user --no-samples -- true
	refused 'give a larger -m' --call-graph dwarf,32K -m 64K -- true
	refused 'either branch records or call stacks' -b --call-graph lbr -- true
	refused "-j has no 'calls'" -j any,calls -- true
	refused "-K has no ''" -K irq, -- true
	refused 'takes a size up to 1024M' -m 2G -- true
	refused 'not a list of CPUs' -C 3-1
	refused "--mem has no 'loads'" --mem=loads -- true
	refused '--ldlat goes with --mem' --mem=store --ldlat 50 -- true
	refused 'need a driver' --mem -- true
	refused 'need a driver' -e cycles -- true
	refused 'need a driver' --pebs-buffer 1M -- true
	refused 'goes with a command' --as-root -p 1
	refused '--no-inherit goes with' --no-inherit -a -- true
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
	lowskid dump --header | jq_true '.stop_tsc > (.start_tsc | number)'
}

@test "a capture goes through a pipe, and a closed pipe is a failure" {
	lowskid record --stamps-only -o - -- true | lowskid dump --header - | jq_true '.stop_tsc > 0'
	run -1 bash -o pipefail -c \
		'lowskid record --stamps-only -o - -- sh -c "sleep 1.3; touch finished" | head -c 16 >head'
	[[ $output == *'Broken pipe'* ]]
	[ -e finished ]
}

@test "a file that cannot grow ends the capture, and not the command" {
	run -1 bash -c 'ulimit -S -f 4
		lowskid record --stamps-only -- sh -c "ulimit -S -f unlimited; stamper plain 10000; sleep 1; touch finished"'
	[[ $output == *'File too large'* ]]
	[ -e finished ]
}

@test "a signal that the caller ignores is ignored" {
	local signal
	for signal in HUP INT TERM; do
		run -7 env --ignore-signal="$signal" lowskid record --stamps-only -- \
			sh -c "kill -$signal \$PPID \$\$; sleep 0.1; stamper plain 5; exit 7"
		[[ $output == *' 25 stamps'* ]]
	done
}

@test "a script's kill -INT ends a background run that has no command" {
	lowskid record --stamps-only -p $$ 3>&- &
	until [ -e lowskid.data ]; do
		kill -0 $!
		sleep 0.02
	done
	kill -INT $!
	wait $!
	lowskid dump --header | jq_true '.stop_tsc > (.start_tsc | number)'
}

@test "a hang-up is passed on as it is, and the command decides" {
	run -129 env --default-signal=HUP lowskid record --stamps-only -- sh -c 'kill -HUP $PPID; exec sleep 60'
	run -7 env --default-signal=HUP lowskid record --stamps-only -- \
		sh -c 'trap "" HUP; kill -HUP $PPID; sleep 0.2; kill -HUP $PPID; sleep 0.1; exit 7'
}

@test "a command that will not stop is left running, and never killed" {
	lowskid record --stamps-only -- sh -c 'trap : TERM; kill $PPID
		until grep -q "^lowskid: measuring has stopped" log; do sleep 0.02; done; kill $PPID
		until [ -e enough ]; do sleep 0.02; done; touch finished' 2>log 3>&-
	grep 'is left running' log
	touch enough
	timeout 30 sh -c 'until [ -e finished ]; do sleep 0.02; done'
}

@test "a signal that comes twice at once is one request" {
	run -7 lowskid record --stamps-only -- sh -c 'trap "kill \$PPID; sleep 0.1; exit 7" TERM; kill $PPID
		while :; do sleep 0.02; done'
}

@test "waiting for a named pipe's reader can be ended" {
	mkfifo unread
	run -124 timeout --kill-after 20 0.3 lowskid record --stamps-only -o unread -- true
}

@test "a run that fails removes its own file, and not a later run's" {
	run -1 lowskid record --stamps-only -- sh -c 'lowskid record --stamps-only -- stamper plain 10; exit 1'
	lowskid dump --header | holds '.stamps.messages == 10'
}

@test "a run that fails with nothing captured leaves the earlier file where it was" {
	echo earlier >lowskid.data
	run -1 lowskid record --stamps-only -- /no/such/program
	[[ $output != *'is now'* ]]
	run -127 lowskid record --stamps-only -- sh -c /no/such/program
	[ "$(echo lowskid.data*)" = lowskid.data ]
	[ "$(<lowskid.data)" = earlier ]

	run -137 lowskid record --stamps-only -- stamper crash 1
	[ "$(<lowskid.data.1)" = earlier ]
}

@test "with -o - the command's output stays out of the capture" {
	lowskid record --stamps-only -o - -- echo noise >piped.data 2>log
	grep -x noise log
	lowskid dump --header piped.data 2>warnings | jq_true '.stop_tsc > 0'
	[ ! -s warnings ]
}

@test "it follows a running process until that ends" {
	sleep 0.3 &
	lowskid record --stamps-only -p $!
	run lowskid record --stamps-only -p $!
	[ "$status" -eq 1 ]
	[[ $output == *"there is no process $!"* ]]
}

@test "the capture has the machine's topology, for exports" {
	lowskid record --stamps-only -- true
	lowskid dump --header | holds "(.topology | length) == $(getconf _NPROCESSORS_ONLN) and
		all(.topology[]; .core | type == \"number\")"
}
