#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Mistakes that silicon punishes and an emulator would hide must fail the run.

load helpers

# One boot reports them all; a test below shows that any fault stops a usual run.
setup_file() {
	local status=0
	guest_script_run --model keep-going=1 --append nokaslr 2>"$BATS_FILE_TMPDIR/faults" ||
		status=$?
	echo $status >"$BATS_FILE_TMPDIR/status"
}

fault() {
	grep -E "^model: CPU 0 at 0x[0-9a-f]{6,}: $1" faults || {
		cat faults
		return 1
	}
}

@test "a run with faults fails, even when it keeps going" {
	equal "$(<status)" 125
}

@test "a reserved bit" {
	fault 'write of 0x10000000000 to EVTSEL .* reserved bits 0x10000000000'
}

@test "a negative count that is not masked to 48 bits" {
	fault 'write of 0xfffffffffffffc18 to A_PMC .* reserved bits 0xffff000000000000'
}

@test "a long period in the 32-bit counter MSR" {
	fault 'PMC0 takes 32 bits'
}

@test "a write to a read-only MSR" {
	fault 'write to GLOBAL_STATUS .* read-only'
}

@test "an absent MSR or counter" {
	fault 'MSR 0x14ce is absent on icx'
	fault 'MSR 0x18e is absent on icx'
	fault 'RDPMC of counter 0x8'
}

@test "an address that is not canonical" {
	fault 'an LBR is set to 0x8000000000401000'
	fault 'DS_AREA is set to 0x1234000000000000'
}

@test "a DS area that KPTI hides, even when only the kernel is sampled" {
	fault 'the DS area at 0xffff888000100000 is not mapped'
}

@test "a PEBS buffer that KPTI hides" {
	fault 'the PEBS buffer at 0xffff888000100000 is not mapped'
}

@test "a PEBS index outside its buffer" {
	fault 'the PEBS index 0x8 is outside'
}

@test "a PEBS counter with its own interrupt" {
	fault 'general counter 0 has both PEBS and its own interrupt'
}

@test "a reload value that is not masked to 48 bits" {
	fault 'the reload value 0xfffffffffffe7960 of general counter 0'
}

@test "a DS area taken away from a running counter" {
	fault 'DS_AREA is changed while a PEBS counter is running'
}

@test "sampling SLOTS while using the metrics" {
	fault 'PERF_METRICS is read while SLOTS holds a sampling period'
}

@test "freezing the LBRs in call-stack mode" {
	fault 'a PMI freezes the LBRs in call-stack mode'
}

@test "a fault stops a usual run at once" {
	run rig -- 'pmu-poke 0x14ce; echo survived'
	equal "$status" 125
	[[ $output == *'MSR 0x14ce is absent'* && $output != *survived* ]]
}

@test "an NMI that nobody claims fails the run" {
	run rig -- 'pmu-poke 0x4c1=0xfffffffffe0c 0x186=0x5181d0 work 0x186=0; sleep 0.2'
	equal "$status" 125
	[[ $output == *'NMI received for unknown reason'* ]]
}
