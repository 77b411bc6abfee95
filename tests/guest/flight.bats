#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The flight recorder on what a driver writes: the order book, with planted delays.
# shellcheck disable=SC2016 # The variables in quotes are jq's.

load ../support/guest

guest_book() {
	local name=$1
	shift
	[[ $RIG_DRIVER == perf ]] || set -- --stamp-counters "$@"
	step "$name" lowskid record --quiet-cores 1 -e mem_load_retired.l3_miss:upp \
		-c 101 -g -o "$name.data" "$@" -- \
		"$CHECKOUT/build/examples/orderbook" -c 1,1 -n 5000 -e 250 -d 20000 -t "$name.csv"
}

guest_main() {
	echo 2 >/sys/bus/event_source/devices/cpu/rdpmc
	rig-ctl set miss-ns=10000
	guest_book live --keep-over 8ms --window 100us
	guest_book whole
}

setup_file() {
	guest_run guest_main --append isolcpus=1
}

@test "record --keep-over keeps the planted messages, and tail finds their stages and causes" {
	step_gave live 0
	lowskid tail --format json live.data >live.json
	holds '.flight and .messages == 5000 and .incomplete == 0' live.json
	jq -r '.slow_messages[] | "\(.id),\(.stage),\(.kind)"' live.json >found.csv
	cut -d, -f1 found.csv >ids
	[ "$(cut -d, -f1 live.csv | grep -cxFf ids)" -eq 20 ]
	[ "$(planted_read live.csv | grep -cxFf found.csv)" -ge 18 ]
}

@test "the windows of a run give its slow messages the samples and counters that the whole run does" {
	step_gave whole 0
	fake-flight replay whole.data windows.data 8ms 100us 1G
	# The windows have only a sample of the typical times, which decide a culprit that is marginal.
	planted=$(grep -o '^[0-9]\+' whole.csv | jq -s .)
	for name in whole windows; do
		lowskid tail --over 8ms --format json "$name.data" | jq -S --argjson planted "$planted" '{
			slow: [.slow_messages[] | del(.at_ns, .cause, .kind, .stage, .culprit)],
			culprits: [.slow_messages[] | select(.id | IN($planted[])) | .culprit],
			samples: [.samples[] | [.stage, .address, .slow_samples]] | sort,
			counters: [.counters[] | [.stage, .name, .slow, .slow_passes]]}' >"$name.json"
	done
	holds '.slow != [] and .culprits != [] and .samples != []' whole.json
	[ "$RIG_DRIVER" = perf ] || holds '.counters != []' whole.json
	diff whole.json windows.json
	(($(stat -c %s windows.data) < $(stat -c %s whole.data)))
}
