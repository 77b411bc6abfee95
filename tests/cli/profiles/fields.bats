#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The type and the field of each access. tests/full/fields.bats has the other compilers.
# shellcheck disable=SC2154 # bats sets stderr.

bats_require_minimum_version 1.5.0
load ../../support/fields
load ../../support/json
load ../../support/unprivileged

setup_file() {
	unprivileged_prepare queues
}

teardown_file() {
	unprivileged_remove
}

setup() {
	unprivileged_enter
}

@test "fields: C, through chains, unions, bit fields, container_of and a flexible array" {
	fields_capture store.c cc -O2 -D_GNU_SOURCE
	fields_hold
	lowskid mem --sort field --format json | holds '[["text", "bytes[]", 8], ["entry", "kind|is_dirty", 16],
		["store", "counts.found", 16], ["store", "by_kind[]", 32], ["double", null, 0]] -
		[.rows[] | [.type, .field, .offset]] == []'
	lowskid annotate -e mem-loads store_find | grep -E '\(%r.*\).*# entry\.hash$'
	lowskid annotate -e mem-loads store_find --format json |
		holds 'any(.rows[]; [.type, .field, .offset] == ["entry", "next", 32])'
	lowskid mem | grep -E '^ *[0-9.]+% .* entry +hits +56$'
}

@test "fields: C++, through base classes, smart pointers and containers" {
	fields_capture exchange.cc c++ -O2 -std=c++17
	fields_hold
	lowskid mem --sort type,field --format json | holds '([.rows[] | "\(.type) \(.field) \(.offset)"] |
		contains(["market::Order created 0", "market::Account trades 8", "market::SizeRule calls 8",
			"market::Book last[].quantity 264", "std::_List_node<market::Order> _M_next 0"])) and
		.untyped.no_debug_info > 100 and
		([.rows[] | select(.type == "[unknown]").samples] | add) == ([.untyped[]] | add)'
}

@test "fields: a layout has the offsets and holes that the compiler gave" {
	fields_capture store.c cc -O2 -D_GNU_SOURCE
	lowskid mem --type 'struct entry' --format json >layout.json
	diff <(awk -F '\t' '$1 == "field" && $2 == "entry" { print $3, $4 }' record | sort) \
		<(jq -r '.rows[] | select(.hole | not) | "\(.field) \(.offset)"' layout.json | sort)
	holds '(.rows | map(select(.hole) | [.offset, .size])) == [[17, 7]] and
		(.types | map([.type, .size, .lines, .hole_bytes])) == [["entry", 64, 1, 7]] and
		([.rows[].percent] | add | round) == 100' layout.json
	# Its accesses are all named after the structs that it is in.
	lowskid mem --type counts --format json | holds '.types[0].samples > 100'
	run -1 lowskid mem --type entri
	[[ $output == *"the nearest is 'entry'"* ]]
	run -2 lowskid mem --type entry --shared
}

@test "fields: perf.data without addresses gives types, hot fields and the threads of a line" {
	as_user perf record -q -N -e page-faults:u -c 1 -o perf.data -- queues 1
	lowskid mem --sort type,field --format json perf.data |
		holds '[.rows[] | select(.type == "queue") | [.field, .offset, .samples, .store]] | sort ==
			[["head", 0, 50, true], ["pushes", 120, 50, true], ["tail", 8, 100, true]]'
	lowskid mem --type queue --format json perf.data | holds '.types[0] |
		[.hot_bytes, .hot_lines, .hot_fits_one_line] == [20, 2, true] and
		.shared_fields == [{ written: "head", used: "tail", seen: false }]'
	run -0 lowskid mem --type queue perf.data
	[[ $output == *'[hole]'*'cache line 1 began 52 bytes ago'*'would fit one'*'writes head'* ]]
	run -1 lowskid mem perf.data
	[[ $output == *"--sort type,field"* ]]
}

@test "fields: what is not precise, or has no debug information, gets no type" {
	lowskid record -q -N -e cpu-clock -- queues 20000
	run -1 lowskid mem --sort type
	[[ $output == *"is precise"* ]]

	objcopy --strip-debug "$(command -v queues)" bare
	lowskid record -q -N -e page-faults -c 1 -- ./bare 1
	lowskid mem --sort type,symbol --format json | holds '.untyped.no_debug_info >= 200 and
		all(.rows[] | select(.symbol | IN("push", "pop")); .type == "[unknown]")'
}
