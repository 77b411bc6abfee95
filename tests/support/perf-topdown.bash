# SPDX-License-Identifier: GPL-2.0
# Top-Down from the events that Linux itself names, since Debian 12's perf has no formulas for the
# newest cores.
# shellcheck shell=bash

# CORE: a group for perf's -e.
guest_topdown_events() {
	local pmu=cpu events=({retiring,bad-spec,fe-bound,be-bound}) event list=

	case $1 in
	skx) events=(total-slots slots-{issued,retired} {fetch,recovery}-bubbles) ;;
	*-e) pmu=cpu_atom ;;
	*-p | rpl) pmu=cpu_core ;;&
	spr | gnr | rpl | *-p) events+=(br-mispredict fetch-lat mem-bound) ;;&
	*) list=$pmu/slots/u ;;
	esac
	for event in "${events[@]}"; do
		list+=${list:+,}$pmu/topdown-$event/u
	done
	echo "{$list}"
}

# FILE BUCKET: its percentage of the slots, from what "perf stat -x ';'" counted of that group.
perf_topdown_percent() {
	awk -F ';' -v wanted="$2" '
		match($3, /topdown-[a-z-]+/) { n[substr($3, RSTART + 8, RLENGTH - 8)] = $1 }
		END {
			if (slots = n["total-slots"]) {
				n["retiring"] = n["slots-retired"]
				n["bad-spec"] = n["slots-issued"] - n["retiring"] + n["recovery-bubbles"]
				n["fe-bound"] = n["fetch-bubbles"]
				n["be-bound"] = slots - n["retiring"] - n["bad-spec"] - n["fe-bound"]
			}
			print 100 * n[wanted] / (n["retiring"] + n["bad-spec"] + n["fe-bound"] + n["be-bound"])
		}' "$1"
}
