#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0

bats_require_minimum_version 1.5.0
load ../../support/json

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	fake-capture polling lowskid.data
}

# ANSWER OPTION...
keeps() {
	lowskid report --format json "${@:2}" |
		jq -r '[.rows[] | "\(.symbol)=\(.samples)"] | sort | join(" ")' | diff <(echo "$1") -
}

@test "filters: processes, threads, CPUs and objects" {
	keeps 'poll=600 send=250 work=1150'
	keeps 'poll=600 work=400' -p 7
	keeps 'send=250 work=750' --tid 9
	keeps 'send=250 work=750' --comms logger,other
	keeps 'poll=600 work=400' -C 0,4-6
	keeps 'poll=600 send=250 work=1150' -p 7 -p 8
	keeps 'send=250' --dsos '[nic]'
	keeps '' -p 8 -t 7
}

@test "filters: time counts from the first sample, or is a share or the clock's" {
	keeps 'poll=100 work=50' -C 0 --time 500ms,0.65s
	keeps 'poll=10' -C 0 --time ,10ms
	keeps 'work=10' -C 0 --time 990ms,
	keeps 'poll=100 work=51' -C 0 --time 5.5,5.650
	keeps 'poll=100 work=400' -C 0 --time 50%-100%
	keeps 'poll=100 work=150' -C 0 --time 25%/3
	keeps 'poll=250' -C 0 --time 25%
	lowskid report --time 0.5s,0.75s --format json | jq_true '.filter.options == "--time 5.500000000,5.749999999"'
	run -0 --separate-stderr lowskid report --time 1,2
	[[ ${stderr:?} == *"leave none"*"only if it has a unit"* && $output != *"record for longer"* ]]
}

@test "filters: --symbols is the sampled function, and --under any of the stack" {
	keeps 'poll=600 send=250' -S poll,send
	keeps 'poll=600 work=400' --under poll
	keeps 'work=400' --under poll --symbols work
	run -0 --separate-stderr lowskid report -S 'map<a, b>::find,poll'
	[[ $stderr == *"'map<a, b>::find' matches nothing"* && $stderr != *"'poll'"* ]]
}

@test "filters: --hide takes the loop and leaves its work, and each command says how much" {
	keeps 'work=400' -p 7 --hide poll
	lowskid report -p 7 --hide poll --format json |
		jq_true '.samples == 400 and .rows[0].percent == 100 and .filter.hidden == 600 and .filter.left_out == 1000'
	lowskid report --hide poll | grep '^Hidden .*600 samples .* 30.0%'
	lowskid flame --hide poll | grep 'Hidden: 600 samples'
	run -0 --separate-stderr lowskid flame -t 7 --hide poll --format folded
	[[ $output == 'run;poll;work 400' && $stderr == *"600 samples are hidden"*60.0%* ]]
	run -0 --separate-stderr lowskid dump --only samples -t 7 --hide poll --format json
	[[ ${#lines[@]} == 400 && $stderr == *"600 samples are hidden"* ]]
}

@test "filters: dump chooses among the other events too" {
	fake-capture stamps stamps.data
	[ "$(lowskid dump stamps.data --time 0.000000015,0.000000030 --format json | jq .time | xargs)" = '20 30' ]
	[ "$(lowskid dump stamps.data -t 8 --format json | jq .time | xargs)" = '10 30' ]
}

@test "filters: wrong ones are refused before the file is opened" {
	for wrong in --time=soon --time=2s,1s --time=101% --time=10%/11 --time=1s/2 --time=-1s --time= \
		--time=1s,2s,3s -pone --tid=-1 --cpu=3-1 --cpu= --hide= --symbols=a,,b; do
		run -2 lowskid report "$wrong" missing.data
	done
	run -2 lowskid report --time 1s, --time 2s,
	fake-capture names flat.data
	run -1 lowskid report --under poll flat.data
	[[ $output == *"record with -g"* ]]
}
