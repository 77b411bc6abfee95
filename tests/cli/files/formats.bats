#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Files of each format version, recorded in the rig by the release that brought what they hold. They
# are never made again: every later release must read all that is in them.

load ../../support/json
load ../checkout

setup() {
	cd "$CHECKOUT/tests/formats" || return
}

@test "each capture gives every event, with the fields and values that it first gave" {
	local file checked=0
	for file in */*.data */bundle/*.data; do
		./digest "$file" "${file%.data}.digest" | diff "${file%.data}.digest" -
		checked=$((checked + 1))
	done
	((checked >= 6))
}

@test "version 1: samples and stamps" {
	lowskid report --format json 1/book.data | holds '.samples == 123 and .damage == null'
	lowskid tail --format json 1/book.data | holds '.messages == 200 and .kernel_events'
}

@test "version 1: stacks that were unwound while recording, under each driver" {
	lowskid report --format json 1/unwind.data |
		holds '.samples == 745 and .kernel_samples == 488 and .stacks.method == "unwind" and .stacks.batched == 272'
	lowskid report --format json 1/perf-event.data | holds '.driver == "perf" and .samples == 224 and .kernel_samples == 142'
}

@test "version 1: a flight recording" {
	lowskid tail --format json 1/flight.data |
		holds '.flight and .messages == 1000 and .slow == 1 and (.percentiles_ns.max | round) == 26540232'
}

@test "version 1: a bundle with a trace of known-loop's 5,132 instructions" {
	[ "$(lowskid path --show instructions 1/bundle/lowskid.data | wc -l)" -eq 5132 ]
}

@test "version 1: a saved Top-Down run" {
	lowskid diff --format json 1/topdown.json 1/topdown.json |
		holds '.cores[0].before_bottleneck == "Backend_Bound.Memory_Bound" and .nodes[0].after_slots == 9419462'
}
