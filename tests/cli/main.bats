#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0

bats_require_minimum_version 1.5.0
load ../support/json

@test "an unknown command is a wrong call, and its name stays text" {
	run lowskid $'re\033cord'
	[ "$status" -eq 2 ]
	[[ $output == *"no command 're\\x1bcord'"* ]]
}

@test "every command has help" {
	for command in $(lowskid help | awk '/^  /{ print $1 }'); do
		run lowskid help "$command"
		[ "$status" -eq 0 ]
		[[ $output == Usage:* ]]
	done
}

@test "results that cannot be written are a failure" {
	run bash -c 'lowskid --version >/dev/full'
	[ "$status" -eq 1 ]
	[[ $output == *"No space left"* ]]
}

@test "a long option is never taken for a longer one" {
	run lowskid report --symf /
	[ "$status" -eq 2 ]
	[[ $output == *"no option '--symf'; if you mean --symfs, write it in full"* ]]
	run lowskid use --dur=1ms
	[[ $output == *"no option '--dur'"* ]]
	run lowskid report lowskid.data --child
	[[ $output == *"no option '--child'"* ]]
	lowskid use --duration=1ms --format json
}

@test "the tests' own all() fails where there is nothing to check" {
	jq_true -n '[1, 2] | all(. > 0) and all(.[]; . < 3) and all'
	run ! jq_true -n '[1, 2] | all(. > 1)'
	run ! jq_true -n '[] | all(. > 0)'
	run ! jq_true -n '{ rows: [] } | all(.rows[]; true)'
}
