# SPDX-License-Identifier: GPL-2.0
# Holds explain and diff to the known bottlenecks of tests/workloads/symbols/bottlenecks.cc.
# shellcheck shell=bash

BOTTLENECKS=$(dirname "${BASH_SOURCE[0]}")/../workloads/symbols/bottlenecks.cc

# CAUSE: the line that is marked with it.
bottleneck_line() {
	echo "bottlenecks.cc:$(grep -n "// $1\$" "$BOTTLENECKS" | cut -d : -f 1)"
}

# FILE CAUSE [FILTER]: it comes first, at its line, and no other cause has advice. Giving back the
# memory is a part of the case with faults.
verdict_holds() {
	holds ".srcline == \"$(bottleneck_line "$2")\" and .findings[0].srcline == .srcline and
		(.findings[0] | .cause == \"$2\" and .percent > 30 and (${3-true})) and
		all(.findings[]; .advice == null or .cause == \"$2\" or
			(\"$2\" == \"faults\" and (.text | contains(\"(munmap), in free\"))))" "$1"
}

# BEFORE AFTER FUNCTION: it is the first of the user's functions, and takes less time now.
mending_shows() {
	lowskid diff "$1" "$2" --format json |
		holds ".own[0] | (.symbol | contains(\"$3\")) and (.change_ns | number) < 0"
}
