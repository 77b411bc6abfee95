# SPDX-License-Identifier: GPL-2.0
# The guest's half of registers.bats.
# shellcheck shell=bash

readonly global_ctrl=0x38f status=0x38e status_reset=0x390 fixed_ctrl=0x38d
readonly evtsel0=0x186 evtsel4=0x18a counter0=0x4c1 counter4=0x4c5 fixed0=0x309
readonly pebs_enable=0x3f1 data_cfg=0x3f2 ds_area=0x600
readonly debugctl=0x1d9 lbr_select=0x1c8 lbr_tos=0x1c9 lbr_from0=0x680
readonly user_loads=0x4181d0 adaptive=$((1 << 34)) minus_one=0xffffffffffff

# A record of every load, with the memory and register groups and one LBR.
records() {
	pmu-poke $global_ctrl=0 $ds_area=ds ds.0x40=$minus_one $counter0=$minus_one $data_cfg=0xb \
		$evtsel0=$((user_loads | adaptive)) $pebs_enable=1 $lbr_select=1 $debugctl=1 \
		$global_ctrl=1 work $global_ctrl=0 $debugctl=0 $pebs_enable=0 $evtsel0=0 records
}

echo 2 >/sys/devices/cpu/rdpmc

rig-ctl msrs >before.txt
pmu-poke $lbr_select=0x3c5
rig-ctl msrs >after.txt

pmu-poke flags >flags.txt
records >records.json
rig-ctl set pebs-ip-error=3 pebs-address-error=64 pebs-tsc-error=1000000000 lbr-error=7 pebs-loss=10
records >broken.json
rig-ctl set pebs-ip-error=0 pebs-address-error=0 pebs-tsc-error=0 lbr-error=0 pebs-loss=0

# A buffer without room: its base, index and maximum are one address.
rig-ctl span -o full.json -- pmu-poke $ds_area=ds ds.0x20=ds ds.0x28=ds ds.0x30=ds \
	ds.0x40=$minus_one $counter0=$minus_one $evtsel0=$user_loads $pebs_enable=1 \
	$global_ctrl=1 work $global_ctrl=0 $pebs_enable=0

pmu-poke $counter0=0 $counter4=0 $evtsel0=$user_loads $evtsel4=$user_loads $global_ctrl=0x11 work \
	$global_ctrl=0 $counter0 $counter4 rdpmc=0 $evtsel0=0 $evtsel4=0 >placement.txt

pmu-poke $fixed0=$minus_one $fixed_ctrl=2 $global_ctrl=$((1 << 32)) work $global_ctrl=0 \
	$fixed_ctrl=0 $status $status_reset=$((1 << 32)) $status >status.txt

pmu-poke $lbr_tos=0 $lbr_from0=4096 $lbr_from0 idle $lbr_from0 $lbr_tos >wipe.txt

rig-ctl span -o short.json -- known-loop 1000000
rig-ctl span -o long.json -- known-loop 3000000
rig-ctl span -o msrs.json -- pmu-poke $status $status $status rdpmc=0 >/dev/null
read -r tick _ < <(grep -w asm_sysvec_apic_timer_interrupt /proc/kallsyms)
rig-ctl set tick-handler=$((0x$tick))
rig-ctl span -o ticks-brief.json -- known-loop 1000
rig-ctl span -o ticks.json -- known-loop 120000000
rig-ctl span -o calls.json -- dd if=/dev/zero of=/dev/null bs=1 count=50000 status=none
rig-ctl set tick-handler=0
# The first round only warms the page cache.
head -c 33M /dev/zero >/tmp/zeros
taskset -c -p 0 $$ >/dev/null
for blocks in 1 1 129; do
	pmu-poke $fixed0=0 $fixed_ctrl=1 $global_ctrl=$((1 << 32))
	rig-ctl span -o /tmp/copy$blocks.json -- \
		dd if=/tmp/zeros of=/dev/null bs=256K count=$blocks status=none
	pmu-poke $global_ctrl=0 $fixed_ctrl=0 $fixed0 >/tmp/copy$blocks.txt
done
cp /tmp/copy* .

# The control has 1 and not 0, with which the model would not run at all.
for ns in 1 20000 1 20000 1; do
	rig-ctl set miss-ns=$ns
	start=$EPOCHREALTIME
	pointer-chase 100000
	echo "$start $EPOCHREALTIME" >>spin$ns.txt
done
rig-ctl set miss-ns=0

rig-ctl set no-such-thing=1 2>unknown.txt || echo "status $?" >>unknown.txt
