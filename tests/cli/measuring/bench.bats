#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# bench on this machine, as an ordinary user. How near its cycles come is for tests/bench/snippets.sh.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../../support/unprivileged

setup_file() {
	unprivileged_prepare
}

teardown_file() {
	unprivileged_remove
}

setup() {
	unprivileged_enter
}

# The snippet gives a page of its scratch area back, and touches it again.
FAULT='mov eax, 28; mov rdi, r14; mov esi, 4096; mov edx, 4; syscall; mov [r14], eax'

@test "bench: the harness is subtracted, so a pass has its own events exactly" {
	lowskid bench --asm "$FAULT" -e page-faults --unroll 3 --loop 5 --runs 9 --format json |
		holds '.unroll == 3 and .loop == 5 and (.runs | length) + .dropped == 9 and
			.cycles > 100 and .min_cycles == (.runs | min) and
			(.counters[0] | (.event | startswith("page-faults")) and .count == 1 and .min == 1)'
	lowskid bench --asm nop -e 'page-f*:u,m??or-faults:u' --format json |
		holds '[.counters[] | .event, .count] == ["page-faults:u", 0, "minor-faults:u", 0, "major-faults:u", 0]'
}

@test "bench: it says where its cycles come from, and what it could see of the runs" {
	lowskid bench --asm 'imul rax, rax' --format json >result.json
	run -0 lowskid bench --asm 'imul rax, rax'
	if [ "$(jq -r .cycles_from result.json)" = tsc ]; then
		[[ $output == *'from the TSC'* ]]
	else
		[[ $output != *TSC* ]]
	fi
	[[ $output == *'Runs      21 on CPU'*'were dropped'*Median*Minimum*cycles* ]]
}

@test "bench: a run that a switch touched is dropped" {
	# It sleeps for a microsecond.
	run -1 lowskid bench --unroll 1 --loop 1 --init 'mov qword ptr [r14 + 8], 1000' \
		--asm 'mov eax, 35; mov rdi, r14; xor esi, esi; syscall'
	[[ $output == *'touched every run'* ]]
}

@test "bench: --init, --scratch and --code set it up, and it may use every register" {
	lowskid bench --scratch rsi:2M --init 'lea rax, [rsi + 2097144]; mov [rax], rax' --asm 'mov rax, [rax]'
	lowskid bench --asm '.irp r, rbx, rbp, rsp, r12, r13, r14, r15; xor \r, \r; .endr; std'
	lowskid bench --asm $'mov ecx, 3\r\nagain: dec ecx\r\njnz again # a loop of its own\r\n'
	printf '\x48\x0f\xaf\xc0' >imul.bin
	lowskid bench --code imul.bin --format csv | grep '^cycles,[0-9]'
	run -1 lowskid bench --code "$SHARED/bin/lowskid"
	[[ $output == *'bare machine code'* ]]
}

# PATTERN OPTION...
refused() {
	local status=0

	lowskid bench "${@:2}" 2>said || status=$?
	grep -F -e "$1" said && ((status == 1))
}

@test "bench: a fault, an endless loop and a wrong snippet each get their cause" {
	refused 'faulted (SIGSEGV)' --asm 'mov rax, [rax]'
	refused 'only the kernel may' --asm wrmsr
	refused SIGILL --asm ud2
	refused 'divided by 0' --asm 'div rbx'
	refused 'may loop for ever' --asm '1: jmp 1b'
	refused 'ended its process, with status 7' --asm 'mov eax, 60; mov edi, 7; syscall'
	refused '--asm:1: Error: no such instruction' --asm 'frob rax'
	refused 'misspelt' --asm 'mov rax, rxb'
	refused 'no instruction' --asm ''
	refused 'lower --unroll' --asm '.fill 1000000, 1, 0x90'
	run -1 pgrep -f "^$SHARED/bin/lowskid bench"
}

@test "bench: a sweep gives a table and a plot" {
	lowskid bench --asm ".rept N; $FAULT; .endr" --sweep 'N=1..9*3' -e page-faults --unroll 1 --loop 2 \
		--format json -o sweep.svg | holds '[.points[] | .value, .counters[0].count] == [1, 1, 3, 3, 9, 9]'
	python3 -c 'import xml.dom.minidom as d; assert len(d.parse("sweep.svg").getElementsByTagName("circle")) == 3'
	lowskid bench --asm '.rept N; imul rax, rax; .endr' --sweep N=2..6:2 | grep -c -E '^[246] +[0-9.]+  #+' | grep -x 3
	run -1 lowskid bench --asm '.rept N; nop; .endr; .if N == 2; ud2; .endif' --sweep N=1..3
	[[ $output == *'with N=2, '*SIGILL* ]]
	for range in N 'N=3..1' 'N=0..8*2' N=1..100000 1=1..2; do
		run -2 lowskid bench --asm nop --sweep "$range"
	done
}

@test "bench: a probe has its points, its value and its plot" {
	lowskid bench --probe=mispredict,forwarding --format json -o probes.svg |
		holds '[.probes[] | .name, (.points | length), (.values | length)] == ["mispredict", 11, 1, "forwarding", 9, 2]'
	grep 'Mispredicted branch: ' probes.svg
	run -2 lowskid bench --probe=nonesuch
	run -2 lowskid bench --probe --asm nop
	run -2 lowskid bench
}
