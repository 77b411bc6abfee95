#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# bench under each driver, the counts of regions, and the PMUs beside the core's.

load ../../support/guest
load ../../support/sysfs

guest_bench() {
	local driver

	for driver in module perf; do
		RIG_DRIVER=$driver step bench-$driver lowskid bench --driver $driver --format json -C 1 \
			--asm 'add rax, 1; jz 1f; nop; 1: jmp 2f; nop; 2:' -e instructions,branches --runs 9 --unroll 20
		RIG_DRIVER=$driver step many-$driver lowskid bench --driver $driver --format json -C 1 \
			--asm 'add rax, 1; jmp 2f; 2:' -e 'br_inst_retired.*,instructions' --runs 5 --unroll 20
	done
	# This takes longer than a tick of the kernel's timer.
	step touched lowskid bench -C 1 --asm 'mov ecx, 3000000; 1: dec ecx; jnz 1b' --unroll 1 --runs 2
}

# The rig has no uncore. These count nanoseconds, through the software PMU, so each rate is its scale.
guest_uncore() {
	local root=/tmp/pmus clock=(type=1 format/event=config:0-7) controller

	mkdir $root
	for controller in /sys/bus/event_source/devices/*; do
		ln -s "$(readlink -f "$controller")" $root
	done
	rm -f $root/{msr,power}
	for controller in 0 1; do
		guest_pmu_make $root uncore_imc_$controller "${clock[@]}" cpumask=0 \
			events/cas_count_{read,write}{=event=0,.unit=MiB} \
			events/cas_count_read.scale=1e-6 events/cas_count_write.scale=2.5e-7
	done
	guest_pmu_make $root power "${clock[@]}" cpumask=0,1 events/energy-pkg{=event=0,.unit=Joules,.scale=2e-8}
	guest_pmu_make $root msr "${clock[@]}" events/{aperf,mperf,tsc}=event=0 \
		events/aperf.scale=3 events/{mperf,tsc}.scale=2
	mount --bind $root /sys/bus/event_source/devices
	step whole lowskid stat -a --format json -- sleep 0.5
	RIG_DRIVER=perf step named lowskid stat --driver perf -e instructions:u,power/energy-pkg/ -I 300 -x ';' -- sleep 0.7
	step roofline lowskid roofline --format json -- kernels axpy 20
	step explain lowskid explain --format json -o explain.html -- random-branches 20000000
	umount /sys/bus/event_source/devices
}

guest_main() {
	guest_bench
	echo 2 >/sys/bus/event_source/devices/cpu/rdpmc
	step regions lowskid stat --regions --format json -- engine 1000
	step record lowskid record --no-samples --stamp-counters -o passes.data -- engine 1000
	guest_uncore
}

setup_file() {
	guest_run guest_main >&2
}

@test "bench: instructions and branches are exact with both drivers" {
	for driver in module perf; do
		step_gave bench-$driver 0
		holds '.emulated and .cycles_from == "pmu" and .watched == "interrupts" and .cycles > 0 and
			(.counters | map(.runs | unique)) == [[4], [2]]' bench-$driver.out
	done
}

@test "bench: more events than counters take separate runs, and stay exact" {
	for driver in module perf; do
		step_gave many-$driver 0
		holds '(.counters | length > 9 and all(.runs | length > 0 and all(. == floor))) and
			(.counters | map({(.event | ascii_downcase): .count}) | add |
			.instructions == 2 and ."br_inst_retired.all_branches" == 1)' many-$driver.out
	done
}

@test "bench: runs that an interrupt touched are dropped" {
	step_gave touched 1
	grep 'touched every run' touched.err
}

@test "stat --regions: each stage has its counts and buckets, which are those of dump's passes" {
	step_gave regions 0
	holds '(.regions | map(.stage) == ["parse", "reply"] and all(.passes + .left_out == 1000) and
		.[0].left_out >= 4 and (.[1] | .retiring + .bad_speculation + .frontend_bound + .backend_bound - 100 | fabs < 5))' regions.out
	near "$(jq '.counters[] | select(.stage == "reply" and .event == "instructions").per_pass' regions.out)" \
		"$(lowskid dump --only stamps --format json passes.data | jq -s '[.[] | select(.stage == "reply").counters // empty |
			.[] | select(.name == "instructions").rise] | sort | .[length / 2 | floor]')" 20
}

@test "stat: traffic, energy and frequency are as sysfs describes them, beside either driver" {
	step_gave whole 0
	holds '.counters | map({(.event): .}) | add | .cycles.count > 0 and
		(."memory-read" | .rate_unit == "MiB/s" and (.rate - 2000 | fabs) < 40) and
		(."memory-write".rate - 500 | fabs) < 10 and (."package-energy".rate - 40 | fabs) < 1 and
		(."effective-frequency".rate - 3 | fabs) < 0.1' whole.out
	step_gave named 0
	[ "$(grep -c ';Joules;power/energy-pkg/;' named.out)" -eq "$(grep -c ';instructions:u;' named.out)" ]
	near "$(awk -F ';' '$3 == "Joules" { print $2 / $5 * 1e9; exit }' named.out)" 40 1
}

@test "roofline: the controllers' bandwidth is beside the counted traffic" {
	step_gave roofline 0
	near "$(jq '.measured_bandwidth.read_bytes_per_second / 1048576' roofline.out)" 2000 40
}

@test "explain: it has the controllers' bandwidth too, even of a program that no roof bounds" {
	step_gave explain 0
	holds 'all(.findings[]; .step != "roofline")' explain.out
	grep -q 'The memory controllers read' explain.html
	near "$(jq '.measured_bandwidth.read_bytes_per_second / 1048576' explain.out)" 2000 40
	near "$(jq '.measured_bandwidth.written_bytes_per_second / 1048576' explain.out)" 500 10
}
