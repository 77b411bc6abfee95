#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Default record and tail on this machine, as an ordinary user; and what --message makes of a name.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../../support/culprits
load ../../support/unprivileged

setup_file() {
	unprivileged_prepare pipeline unstamped
}

teardown_file() {
	unprivileged_remove
}

setup() {
	unprivileged_enter
}

# TEXT OPTION...
refused() {
	run ! lowskid record "${@:2}" -- unstamped serve 8 1
	echo "$output"
	[[ $output == *"$1"* && $output != *wait_for_disk,* && ! -e lowskid.data ]]
}

# MEGABYTES
pipeline_record() {
	lowskid record -N -o pipeline.data -- pipeline 2000 "$1" 40 >pipeline.out
	lowskid tail pipeline.data --format json >pipeline.json
}

@test "each delay has its culprit, its cause and its line, and a victim names its culprit" {
	local id

	pipeline_record 48
	culprits_hold pipeline
	id=$(awk -F, '$1 == "backlog" { print $2 }' pipeline.out)
	lowskid tail pipeline.data --message $((id + 39)) --format json |
		holds ".culprit.id == $id and (.verdict[0] | contains(\"behind message $id\"))"
	# Its thousands of faults are a row or two.
	id=$(awk -F, '$1 == "grow" { print $2 }' pipeline.out)
	lowskid tail pipeline.data --message "$id" >grow.txt
	grep -E '[0-9],[0-9]{3} +page fault .*from Engine::trade' grow.txt
	[ "$(wc -l <grow.txt)" -le 50 ]
}

@test "so has an fsync" {
	# A wait of a few milliseconds gets its stack only by chance, and a fast disk needs no more.
	pipeline_record 160
	sync_holds pipeline
}

@test "culprits need only stamps" {
	lowskid record -N --stamps-only -- pipeline 800 1 40 >pipeline.out
	lowskid tail --format json | holds '.culprits[0] | .id == 700 and .victims == 39 and
		.stage == "process" and .kind == "unexplained" and .where == null'
}

@test "with nothing planted, no line and no tag is blamed, in 20 runs" {
	local n

	for n in {1..20}; do
		lowskid record -N -o "$n.data" -- pipeline 3000 0 0
		lowskid tail "$n.data" --format json | holds '.messages == 3000 and
			([.culprits[] | select(.stage == "process" and .where)] + [.shared[] | select(.tag)]) == []'
	done
}

@test "a wrong, ambiguous or inlined name gets the candidates" {
	refused "did you mean 'shop::serve'" --message serv
	refused "'shop::parse(unsigned long)', 'shop::parse(char const*)'" --message serve --stage parse
	refused "name what it is inlined in, 'shop::" --message checksum
	refused "it has 'sdt_shop:accept', 'sdt_shop:answer'" --message sdt_shop:acept..reply
	refused "has no library 'libnone'" --message serve --stage usleep@libnone
	refused 'has an empty name' --message serve --stage store,
}

@test "what --message cannot do is refused before the program runs" {
	refused 'name two' --message sdt_shop:accept
	refused 'it has 1 arguments' --message sdt_shop:accept..sdt_shop:answer --message-id arg2
	refused 'only arg1 to arg6' --message serve --message-id arg7
	refused "'rdi' is no argument" --message serve --message-tag size=rdi
	refused 'a trace has no arguments' --message serve --message-id arg1 --pt
	refused 'never returns' --message _start
	refused 'needs a command or -p' --message serve -a
	refused '--stage goes with --message' --stage store
	refused 'need root' --message serve --stage usleep@libc
}
