#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Given the kernel's compiler and flags, print a header that says which functions it has.
set -eu

compiles() {
	header=$1 function=$2
	shift 2
	printf '#include <%s>\nvoid *probe = %s;\n' "$header" "$function" |
		"$@" -w -DKBUILD_MODNAME='"probe"' -fsyntax-only -x c - 2>/dev/null
}

if ! compiles linux/hrtimer.h hrtimer_cancel "$@"; then
	echo "The kernel's headers do not compile with $1." >&2
	exit 1
fi

while IFS='	' read -r header function macro; do
	if compiles "$header" "$function" "$@"; then
		echo "#define $macro"
	fi
done <<LIST
linux/mm.h	vm_flags_mod	LSK_HAVE_VM_FLAGS_MOD
linux/hrtimer.h	hrtimer_setup	LSK_HAVE_HRTIMER_SETUP
asm/cpuid/api.h	cpuid_count	LSK_HAVE_CPUID_API
linux/workqueue.h	&system_dfl_wq	LSK_HAVE_DFL_WQ
asm/msr.h	rdmsrq_safe	LSK_HAVE_MSRQ
linux/perf_event.h	&((struct pmu *)0)->events	LSK_HAVE_PMU_EVENTS
LIST
