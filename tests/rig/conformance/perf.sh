# SPDX-License-Identifier: GPL-2.0
# The guest's half of perf.bats. Its argument is the core to test.
# shellcheck shell=bash

# shellcheck source=../../support/perf-topdown.bash
source "${0%/*}/../../support/perf-topdown.bash"

# Events go by their codes, since Debian 12's perf has no names for the newest cores.
core=$1 pmu=cpu calls=02c4 dram=20d1 distributed=00c0 best=ppp stack_events=instructions:upp
case $core in
skx) best=pp distributed=01c0 ;;
*-p | rpl) pmu=cpu_core cpu=0 ;;&
*-e) pmu=cpu_atom cpu=1 calls=f9c4 dram=01d3 ;;&
adl-e) dram=80d1 ;;
ptl-*) calls=30c4 ;;
esac

# event CODE NAME [MODIFIERS]
event() {
	echo "$pmu/config=0x$1,name=$2/u${3-}"
}

count() {
	perf stat -x ';' -o "$1.csv" "${@:2}"
}

record() {
	perf record -q -B -N --no-bpf-event -o "$1.data" "${@:2}"
}

topdown() {
	count "$1" -e "$(guest_topdown_events "$core")" "${@:2}"
}

dmesg >dmesg.txt

kallsyms-trim

rig-ctl msrs >watchdog-on.txt
echo 0 >/proc/sys/kernel/nmi_watchdog
rig-ctl msrs >watchdog-off.txt

[[ $pmu == cpu ]] || taskset -p -c "$cpu" $$ >/dev/null

count exact -e "$(event 00c0 instructions),$(event 00c4 branches),$(event "$calls" calls)" \
	known-loop 1000000
count misses -e "$(event "$dram" dram),$(event 412e llc)" pointer-chase 200000
count mispredicts -e "$(event 00c5 mispredicts)" random-branches 1000000

topdown chase pointer-chase 300000
topdown branches random-branches 1000000
topdown line straight-line 200
topdown divisions division-chain 1000000

record precise -e "$(event "$dram" dram "$best")" -c 1009 pointer-chase 200000
record skid -e "$(event "$dram" dram)" -c 1009 pointer-chase 200000
rig-ctl span -o batched.json -- perf record -q -B -N --no-bpf-event -o batched.data \
	-e "$(event "$distributed" instructions ppp)" -c 1009 known-loop 1000000
record edges -e "$(event 00c4 branches)" -c 10007 -b known-loop 1000000
# With instructions:ppp, Linux does not program the LBR filter on Ice Lake.
# Linux 7.3 loses LBR stacks when two threads swap their contexts, which :S forbids.
[[ $(uname -r) == 6.* ]] || stack_events+=,dummy:uS
record stacks -e "$stack_events" -c 20011 --call-graph lbr callers 200 4
perf mem -t load record -B -N --no-bpf-event -o loads.data -c 1009 pointer-chase 200000
perf mem -t store record -B -N --no-bpf-event -o stores.data -c 1009 --all-user known-loop 100000

if [[ $core == [lp][nt]l-* ]]; then
	rig-ctl span -o snapshots.json -- perf record -q -B -N --no-bpf-event -o snapshots.data -c 10007 \
		-e "{$(event 00c0 instructions pp),$(event 00c4 branches)}:S" known-loop 1000000
fi
if [[ $core == [lp][nt]l-p ]]; then
	[[ $core == lnl-p ]] && cost=50c5 || cost=8000000004c5
	record cost -W -c 211 -e "$(event "$cost" cost pp)" random-branches 400000
	"$(</run/rig/cache)/perf/perf" script -f -i cost.data -F retire_lat >cost.txt
fi
if [[ $core == [lp][nt]l-e ]]; then
	# The branches start both counters again, so only a higher IPB than this is ever sampled.
	for period in 1400 2000; do
		record reloaded$period -e "{$pmu/config=0xc0,period=$period,acr_mask=2/u,$pmu/config=0xc4,period=1000,acr_mask=3/u}" \
			known-loop 1000000
	done
fi

[[ $core == icx ]] || exit 0

record beside -e intel_pt//u -e branches/branch_type=any,period=10007/u known-loop 100000

count kinds -e br_inst_retired.near_return:u,br_inst_retired.cond:u,br_inst_retired.far_branch:u \
	-e mem_inst_retired.all_stores:u,cycles:u,ref-cycles:u,topdown.slots_p:u known-loop 1000000
count clears -e branch-misses:u,cpu/event=0x0d,umask=1,cmask=1,edge,name=clears/u \
	random-branches 1000000
count divider -e arith.divider_active:u division-chain 1000000
for kernel in dot dot64; do
	count $kernel -e r08c7:u,r04c7:u,r81d0:u,r0151:u kernels $kernel 100 65536
done

for hitm in 0 1; do
	rig-ctl set hitm=$hitm
	perf mem -t load record -B -N --no-bpf-event -o hitm$hitm.data -c 3 --all-user sharing 200
done
rig-ctl set hitm=0

# Awkward hardware must not change perf's answers.
rig-ctl set pmi-delay=500 nmi-empty=1 status-noise=1
record awkward -e '{instructions:u,branches:u}' -c 30011 \
	rig-ctl span -o awkward.json -- known-loop 1000000
rig-ctl set pmi-delay=0 nmi-empty=0 status-noise=0

# Broken hardware must.
rig-ctl set pmi-loss=100
record lost -e instructions:u -c 30011 rig-ctl span -o lost.json -- known-loop 1000000
rig-ctl set pmi-loss=0 count-error=5
count inflated -e instructions:u known-loop 1000000
rig-ctl set count-error=0 metrics-error=1
topdown rotated division-chain 1000000
