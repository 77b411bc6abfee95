# SPDX-License-Identifier: GPL-2.0
# The guest's half of perf.bats.
# shellcheck shell=bash

count() {
	perf stat -x ';' -o "$1.csv" "${@:2}"
}

record() {
	perf record -q -B -N --no-bpf-event -o "$1.data" "${@:2}"
}

dmesg >dmesg.txt

# Spares perf from reading all the kernel's symbols at every start, which takes seconds here.
grep -w -F -e _text -e _stext -e _etext -e _edata /proc/kallsyms >/tmp/kallsyms
mount --bind /tmp/kallsyms /proc/kallsyms

rig-ctl msrs >watchdog-on.txt
echo 0 >/proc/sys/kernel/nmi_watchdog
rig-ctl msrs >watchdog-off.txt

count exact -e instructions:u,branches:u,br_inst_retired.near_call:u \
	-e br_inst_retired.near_return:u,br_inst_retired.cond:u,br_inst_retired.far_branch:u \
	-e mem_inst_retired.all_stores:u,cycles:u,ref-cycles:u,topdown.slots_p:u known-loop 1000000
count misses -e mem_load_retired.l3_miss:u,longest_lat_cache.miss:u pointer-chase 200000
count mispredicts -e branch-misses:u,cpu/event=0x0d,umask=1,cmask=1,edge,name=clears/u \
	random-branches 1000000
count divider -e arith.divider_active:u division-chain 1000000

count chase --topdown --all-user pointer-chase 300000
count branches --topdown --all-user random-branches 1000000
count line --topdown --all-user straight-line 200
count divisions --topdown --all-user division-chain 1000000

record precise -e mem_load_retired.l3_miss:uppp -c 1009 pointer-chase 200000
record skid -e mem_load_retired.l3_miss:u -c 1009 pointer-chase 200000
rig-ctl span -o batched.json -- perf record -q -B -N --no-bpf-event -o batched.data \
	-e instructions:uppp -c 1009 known-loop 1000000
record edges -e branches:u -c 10007 -b known-loop 1000000
# With instructions:ppp, Linux does not program the LBR filter on this CPU.
record stacks -e instructions:upp -c 20011 --call-graph lbr callers 200 4
perf mem record -B -N --no-bpf-event -o mem.data -c 1009 pointer-chase 200000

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
count rotated --topdown --all-user division-chain 1000000
