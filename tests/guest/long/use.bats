#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# use under loads of each kind, beside vmstat and iostat. The guest has nothing else to do.

load ../../support/guest

guest_use() {
	step "$1" lowskid use --format json "${@:2}"
}

guest_spin() {
	timeout "$1" idler spin 100000 &
	timeout "$1" idler spin 100000
	wait $!
}

guest_main() {
	guest_use idle -d 2s

	guest_spin 7 &
	sleep 1
	vmstat 4 2 >cpu.peer &
	guest_use cpu -d 4s
	wait

	{ sleep 3 && guest_spin 1; sleep 4 && guest_spin 1; } &
	guest_use bursts -d 12s
	wait

	modprobe null_blk irqmode=2 completion_nsec=20000000
	timeout 7 dd if=/dev/nullb0 of=/dev/null bs=4k iflag=direct &
	sleep 1
	iostat -dxy -o JSON nullb0 4 1 >disk.peer &
	guest_use disk -d 4s
	wait

	mkdir /tmp/hoard
	mount -t tmpfs -o size=100% none /tmp/hoard
	fallocate -l "$(awk '/MemAvailable/ { print $2 - 60000 }' /proc/meminfo)K" /tmp/hoard/all
	vmstat -s >memory.peer
	guest_use memory -d 2s
	umount /tmp/hoard

	mount -t cgroup2 none /sys/fs/cgroup
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p /sys/fs/cgroup/tight/inner
	echo '20000 100000' >/sys/fs/cgroup/tight/cpu.max
	timeout 5 sh -c 'echo $$ >/sys/fs/cgroup/tight/inner/cgroup.procs; exec idler spin 100000' &
	sleep 1
	guest_use group -d 3s -p "$(pgrep -x idler)"
	wait
}

setup_file() {
	guest_run guest_main --cpu none >&2
}

# STEP RESOURCE NAME
utilization() {
	jq ".resources[] | select(.resource == \"$2\" and .name == \"$3\").utilization" "$1.out"
}

@test "on an idle machine the problem is not there" {
	step_gave idle 0
	holds '.saturated == null and (.verdict | test("^No resource"))' idle.out
}

@test "it names the CPUs, and agrees with vmstat" {
	step_gave cpu 0
	holds '.saturated.resource == "cpu"' cpu.out
	near "$(utilization cpu cpu all)" "$(awk 'END { print $13 + $14 + $17 }' cpu.peer)" 5
}

@test "it names the disk, and agrees with iostat" {
	step_gave disk 0
	holds '.saturated == { resource: "disk", name: "nullb0" }' disk.out
	near "$(utilization disk disk nullb0)" "$(jq '.. | .util? // empty' disk.peer)" 5
}

@test "it names memory, and agrees with vmstat" {
	step_gave memory 0
	holds '.saturated.resource == "memory"' memory.out
	near "$(utilization memory memory all)" \
		"$(awk '/total memory/ { all = $1 } /used memory/ { print 100 * $1 / all }' memory.peer)" 5
}

@test "it names a limit that a parent cgroup sets" {
	step_gave group 0
	holds '.saturated == { resource: "cgroup-cpu", name: "tight" }' group.out
	near "$(utilization group cgroup-cpu tight)" 100 10
}

@test "it reports bursts of a second in a run whose average is low" {
	step_gave bursts 0
	near "$(utilization bursts cpu all)" 25 15
	holds '.saturated.resource == "cpu" and (.verdict | test("2 bursts")) and
		(.bursts | map(select(.resource == "cpu") | .end - .begin) | all(. > 0.5 and . < 1.5))' bursts.out
}
