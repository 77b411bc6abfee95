#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0

bats_require_minimum_version 1.5.0
load ../support/json
load ../support/same

@test "an unknown command is a wrong call, and its name stays text" {
	run lowskid $'re\033cord'
	[ "$status" -eq 2 ]
	[[ $output == *"no command 're\\x1bcord'"* ]]
}

@test "every command has help" {
	commands=$(lowskid help | grep -oP '^  \K[a-z]+')
	for command in $commands; do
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

@test "so do their number, near and same" {
	jq_true -n '{ samples: 0 } | (.samples | number) < 1'
	run ! jq_true -n '{} | (.samples | number) < 1'
	near 1.5e-1 -1 2
	for value in 3 '' -nan null; do
		run -1 near "$value" 0 2
	done
	same <(echo a) - <<<a
	run -1 same <(echo a) <(echo b)
	run -1 same <(:) <(:)
}
