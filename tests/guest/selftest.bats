#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# selftest passes on the model, and each way in which the model can misbehave fails it.

load ../support/guest

# guest_with OPTION=VALUE CHECK
guest_with() {
	rig-ctl set "$1"
	step "$1" lowskid selftest --format json --driver "$RIG_DRIVER" -C 0 "$2"
	rig-ctl set "${1%=*}=0"
}

guest_main() {
	step sound lowskid selftest
	guest_with count-error=1 counting
	[[ $RIG_CPU == skx ]] || guest_with metrics-error=1 topdown
	guest_with pmi-loss=20 overflow
	guest_with lbr-error=1 branches
	guest_with lbr-error=-1 precise-stacks
	guest_with pebs-ip-error=-3 precise
	guest_with pebs-tsc-error=20000000 precise
	guest_with pebs-loss=10 precise
	guest_with pebs-address-error=8 precise-data
	guest_with pt-error=1 trace
}

setup_file() {
	guest_run guest_main >&2
}

@test "every check passes, each announced first, and it ends in a block for a bug report" {
	step_gave sound 0
	# Skylake and the E core have no metrics register, and none has IBS.
	case $RIG_CPU in
	skx) passed=11 skipped=2 ;;
	adl | lnl | ptl) passed=23 skipped=3 ;;
	*) passed=12 skipped=1 ;;
	esac
	grep -x -- "---- $passed passed, 0 failed, $skipped skipped ----" sound.out
	grep -F emulated sound.out
	[ "$(grep -c 'next: .* on CPU' sound.err)" -ge $passed ]
	grep -m 1 'next: ' sound.err | grep -F 'next: timer'
}

@test "it says what each mode adds to a polling loop" {
	for mode in 'kernel events' 'timer samples' 'precise, LBR stacks'; do
		grep -E "^$mode( +-?[0-9]+){4}$" sound.out
	done
}

@test "each misbehaviour of the model fails its check" {
	[ "$(find . -name '*=*.status' | wc -l)" -ge 8 ]
	for status_file in *=*.status; do
		step_gave "${status_file%.status}" 1
		holds '.checks | length == 1 and .[0].result == "FAIL" and
			(.[0].detail | test("^[0-9]|^a chain"))' "${status_file%.status}.out"
	done
}
