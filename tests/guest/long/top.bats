#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# top with a PMU, under each driver: its buckets beside those of topdown, and its samples.

load ../../support/guest

guest_main() {
	local driver

	for driver in module perf; do
		RIG_DRIVER=$driver step $driver \
			lowskid top --driver $driver -d 1 -e cycles:upp -c 200003 --format json -- \
			taskset -c 0 three-buckets 40 divide
	done
	lowskid topdown --all-user --format json -o whole.json -- taskset -c 0 three-buckets 40 divide
	step machine timeout --preserve-status -s INT 8 lowskid top --format json
	step messages lowskid top -d 1 --over 1ms --format json -- engine 20000
	step after lowskid stat -e instructions:u -- true
}

setup_file() {
	guest_run guest_main >&2
}

@test "top: the buckets are within 3 points of topdown's, beside precise samples" {
	for driver in module perf; do
		step_gave $driver 0
		jq -s 'max_by(.samples)' $driver.out >busiest.json
		holds '.emulated and .lost.samples == 0 and .rows[0].percent > 90' busiest.json
		for name in Frontend_Bound Bad_Speculation Backend_Bound Retiring; do
			near "$(jq "first(.topdown[] | select(.name == \"$name\")).percent" busiest.json)" \
				"$(jq "first(.. | objects | select(.name? == \"$name\")).percent" whole.json)" 3
		done
	done
}

@test "top: with no target it samples the whole machine, and gives the PMU back" {
	step_gave machine 0
	jq -s . machine.out | holds 'length > 1 and any(.[].rows[].dso; . == "[kernel]")'
	step_gave after 0
}

@test "top: a program's messages have percentiles, and the latest slow one its cause" {
	step_gave messages 0
	jq -s 'map(.messages | values)' messages.out |
		holds 'all(.percentiles_ns.p50 > 0) and any(.latest_slow.cause // "" | startswith("blocked"))'
}
