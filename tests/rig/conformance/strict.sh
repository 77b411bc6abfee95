# SPDX-License-Identifier: GPL-2.0
# The guest's half of strict.bats: one mistake after another.
# shellcheck shell=bash

readonly global_ctrl=0x38f status=0x38e fixed_ctrl=0x38d slots=0x30c metrics=0x329
readonly evtsel0=0x186 narrow0=0xc1 counter0=0x4c1
readonly pebs_enable=0x3f1 ds_area=0x600 debugctl=0x1d9 lbr_select=0x1c8 lbr_from0=0x680
readonly user_loads=0x4181d0 kernel_loads=0x4281d0 interrupt=$((1 << 20))
readonly minus_500=0xfffffffffe0c

# The start of the direct map is in the kernel's page tables only.
readonly kernel_memory=0xffff888000100000

# The arguments amend a correct set-up, which then runs for a while.
pebs() {
	pmu-poke $global_ctrl=0 $ds_area=ds $counter0=$minus_500 $evtsel0=$user_loads $pebs_enable=1 \
		"$@" $global_ctrl=1 work $global_ctrl=0 $pebs_enable=0 $evtsel0=0
}

echo 2 >/sys/devices/cpu/rdpmc

# Nothing here handles an NMI.
rig-ctl set pmi-loss=100

pmu-poke $evtsel0=$((1 << 40)) $counter0=-1000 $narrow0=0xff0000000000 $status=0 0x14ce 0x18e \
	rdpmc=8 $lbr_from0=0x8000000000401000 $ds_area=0x1234000000000000 >/dev/null

pebs $ds_area=$kernel_memory $evtsel0=$kernel_loads $counter0=0
pebs ds.0x20=$kernel_memory ds.0x28=$kernel_memory ds.0x30=$((kernel_memory + 4096))
pebs ds.0x28=8
pebs $evtsel0=$((user_loads | interrupt))
pebs ds.0x40=-100000
pebs $counter0=0 $global_ctrl=1 $ds_area=0 $global_ctrl=0 $ds_area=ds

pmu-poke $slots=$minus_500 $fixed_ctrl=0xa000 $metrics $fixed_ctrl=0 $slots=0 >/dev/null

pmu-poke $lbr_select=0x3c5 $debugctl=0x801 $counter0=$minus_500 \
	$evtsel0=$((user_loads | interrupt)) $global_ctrl=1 work $global_ctrl=0 $debugctl=0
