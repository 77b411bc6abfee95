# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

# SOURCE COMPILER [OPTION]...: builds one of tests/workloads/fields, and samples its every access.
fields_capture() {
	"${@:2}" -g -o program "${BASH_SOURCE[0]%/*}/../workloads/fields/$1"
	step-accesses lowskid.data ./program 1 >record
	chmod a+r lowskid.data
}

# By the program's own record, 90% of the heap's accesses have their type, and under 1% a wrong one.
fields_hold() {
	lowskid mem --sort variable,address,type,field,insn --format json "$@" >rows.json
	"${BASH_SOURCE[0]%/*}/fields-judge.py" record rows.json >shares.json
	echo "# $(<shares.json)" >&3
	holds '.samples > 5000 and .right > 50 and .right + .library >= 90 and (.wrong | number) < 1' shares.json
}
