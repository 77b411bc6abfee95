#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0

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
