# SPDX-License-Identifier: GPL-2.0
# The guest's half of amd.bats. Its argument is the core to test.
# shellcheck shell=bash

count() {
	perf stat -x ';' -o "$1.csv" "${@:2}"
}

record() {
	perf record -q -B -N --no-bpf-event -o "$1.data" "${@:2}"
}

dmesg >dmesg.txt
kallsyms-trim
echo 0 >/proc/sys/kernel/nmi_watchdog

count exact -e instructions:u,branches:u known-loop 1000000
case $1 in
zen3) every=0xff ;;
zen4) every=0x1f ;;
*) every=0x0f ;;
esac
count flops -e "cpu/event=3,umask=$every,name=flops/u" kernels dot 1
count fits-l2 -e r0129:u,re060:u kernels dot 100 65536
count mispredicts -e branch-misses:u random-branches 1000000
record overflow -e branches:u -c 10007 known-loop 1000000
record ops -a -e ibs_op/cnt_ctl=1/ -c 4000 -d -W pointer-chase 200000
record fetches -a -e ibs_fetch// -c 16000 known-loop 1000000
record fetches-again -a -e ibs_fetch// -c 16000 known-loop 1000000

rig-ctl set pmi-delay=500 nmi-empty=2 nmi-late=20000
record late -e branches:u -c 30011 rig-ctl span -o late.json -- known-loop 1000000
rig-ctl set pmi-delay=0 nmi-empty=0 nmi-late=0

[[ $1 != zen3 ]] || exit 0

slots=cpu/event=0x76,name=cycles/u,cpu/event=0x1a0,umask=1,name=front/u
slots+=,cpu/event=0x1a0,umask=0x1e,name=back/u,cpu/event=0xaa,umask=7,name=dispatched/u
slots+=,cpu/event=0xc1,name=retired/u
count chase -e "$slots" pointer-chase 300000
count branches -e "$slots" random-branches 1000000
count line -e "$slots" straight-line 200
record edges -e branches:u -c 10007 -b known-loop 1000000
rig-ctl set hitm=1
record hitm -a -e ibs_op/cnt_ctl=1/ -c 4000 -d handover 100
rig-ctl set hitm=0

[[ $1 != zen4 ]] || exit 0

count requests -e l2_request_g1.all:u,re060:u kernels dot 100 65536
for latency in 128 256; do
	rig-ctl span -o slow$latency.json -- perf record -q -B -N --no-bpf-event -o slow$latency.data -a \
		-e ibs_op/cnt_ctl=1,ldlat=$latency/ -c 4000 -d -W pointer-chase 200000
done
