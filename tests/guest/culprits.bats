#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Default record and tail on delays that nobody planted, with stamps and with probes.

bats_require_minimum_version 1.5.0
load ../support/guest
load ../support/culprits

guest_probed() {
	step "$1" lowskid record -N -o "$1.data" "${@:2}"
}

guest_code() {
	local start

	start=$(awk '/r-xp.*unstamped/ { print $1 }' "/proc/$1/maps")
	dd if="/proc/$1/mem" bs=4096 skip=$((0x${start%-*} / 4096)) \
		count=$(((0x${start#*-} - 0x${start%-*}) / 4096)) status=none | md5sum
}

guest_code_differs() {
	[[ $(guest_code "$1") != "$(<code.before)" ]]
}

guest_kill() {
	local target

	unstamped serve 100000000 0 >/dev/null &
	target=$!
	await grep -q libstdc "/proc/$target/maps"
	guest_code $target >code.before
	lowskid record -N -o /tmp/killed.data --stamps-only --message serve -p $target 2>/dev/null &
	await guest_code_differs $target
	echo $? >code.changed
	kill -KILL $!
	wait $!
	guest_code $target >code.after
	guest_probed attached --no-samples --message serve -p $target -- sleep 0.3
	kill $target
	cat /sys/kernel/tracing/uprobe_events >definitions
}

guest_main() {
	local delay_ms=100

	# There the recorder copies the stacks of waits, and under emulation up to 200 ms apart.
	[[ $RIG_DRIVER == module ]] || delay_ms=400
	step pipeline lowskid record -N -o pipeline.data -- pipeline 400 8 $delay_ms
	step waits lowskid record -N -o waits.data -- taskset -c 0 ping-pong 3000
	mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing
	# The emulated CPU is so slow that the default period would leave a delay a sample or two.
	guest_probed serve -c 100003 --message serve --stage 'parse(unsigned long),store' --message-id arg1 \
		--message-tag size=arg2:u32 -- unstamped serve 320 60
	guest_probed flow --stamps-only --message handle --stage reply --message-id arg1 -- \
		unstamped flow 50
	guest_probed loop --stamps-only --message sdt_shop:accept..sdt_shop:answer --message-id arg1 \
		--stage 'shop::parse(unsigned long)' --message-tag kind=arg2 -- unstamped loop 30
	guest_probed traced --pt --message handle --stage reply -- unstamped flow 50
	guest_kill
}

setup_file() {
	guest_run guest_main >&2
	cd "$BATS_FILE_TMPDIR" || return
	lowskid tail pipeline.data --format json >pipeline.json
}

# NAME: every message of it, as JSON.
messages_of() {
	lowskid tail "$1.data" --over 1ns --format json
}

@test "each delay has its culprit, its cause and its line" {
	step_gave pipeline 0
	culprits_hold pipeline
	trim_holds pipeline
}

@test "so has an fsync" {
	sync_holds pipeline
}

@test "a place that waits all the time has a stack every 2 ms at most" {
	module_only 'the recorder copies the stacks of waits'
	step_gave waits 0
	fast_kernel_only 'a round takes over 2 ms, so the limit is never reached'
	# The host may stop the guest between the module's choice and the record's time.
	lowskid dump --only kernel --format json waits.data | jq -s '{
		switches: map(select(.type == "switch")) | length,
		stacks: map(select(.type == "block")) | group_by(.ip) | max_by(length) | map(.ns)}' |
		holds '.switches > 6000 and (.stacks | length > 10 and length < 3000 and
			(. as $ns | [range(1; length) | select($ns[.] - $ns[. - 1] < 1.9e6)] | length < ($ns | length) / 50))'
}

@test "without stamps, 95% of the sleeps, faults and computations get their cause and function" {
	step_gave serve 0
	grep -E 'probes are set, and a hit costs [0-9.]+ us' serve.err
	lowskid tail serve.data --over 40ms --format json >serve.json
	jq -r '.slow_messages[] | select(.stage == "store") |
		"\(.id),\(.kind),\(.where // "" | capture("(?<own>shop::[a-z_]+)").own)"' serve.json >found.csv
	grep -vxFf found.csv serve.out || true
	[ "$(wc -l <serve.out)" -eq 40 ]
	[ "$(grep -cxFf found.csv serve.out)" -ge 38 ]
	holds '.messages == 320 and .incomplete == 0 and all(.slow_messages[]; .tag_size == 100 + .id % 7) and
		any(.warnings[]; test("a probe costs .* over a tenth of .* parse"))' serve.json
}

@test "recursion and tail calls give right messages, and exceptions and longjmp incomplete ones" {
	step_gave flow 0
	messages_of flow | holds '.incomplete == 20 and ([.slow_messages[].id] | sort) ==
		([range(1; 51) | select(. % 5 | IN(0, 3, 4))] + [range(5; 51; 5) + 1000004]) and
		all(.slow_messages[] | select(.id % 5 == 3); .in_reply_ns > 3e6)'
}

@test "USDT probes begin and end a message in two threads, and their arguments are its id and tag" {
	step_gave loop 0
	messages_of loop | holds '.incomplete == 0 and [.slow_messages[].id] == [range(101; 131)] and
		all(.slow_messages[]; .tag_kind == .id % 3 and ."in_shop::parse(unsigned long)_ns" > 0)'
}

@test "a trace gives the messages with no probe, also those that an exception ends" {
	step_gave traced 0
	run -1 grep 'probes are set' traced.err
	messages_of traced | holds '.messages == 60 and .incomplete == 0 and
		([.slow_messages[] | select(.in_reply_ns > 3e6)] | length) >= 10'
	lowskid path traced.data --message slowest --show calls | grep -w reply
}

@test "after kill -9 the target's code is as before, and it can be probed again" {
	[ "$(<code.changed)" -eq 0 ]
	cmp code.before code.after
	step_gave attached 0
	messages_of attached | holds '.messages > 10'
	[ ! -s definitions ]
}
