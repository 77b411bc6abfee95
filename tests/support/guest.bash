# SPDX-License-Identifier: GPL-2.0
# A guest test boots the rig once, in setup_file, to run a function there. Its tests then look,
# on the host, at the files that the function left.
# shellcheck shell=bash

RIG_CPU=${RIG_CPU:-icx}
# With perf the guest has no module, and the same commands have to find their own way.
RIG_DRIVER=${RIG_DRIVER:-module}
CHECKOUT=$(readlink -f "${BASH_SOURCE[0]%/*}/../..")
PATH=$CHECKOUT/build:$CHECKOUT/build/tests/tools:$PATH

# Under emulation, KASAN and lockdep make the kernel many times slower, and every wait grows to suit.
SLOWNESS=1
[[ ${RIG_KERNEL-} != debug ]] || SLOWNESS=6

load "$CHECKOUT/tests/support/json"
load "$CHECKOUT/tests/support/same"

# In the guest: step NAME COMMAND... keeps NAME.out, NAME.err and NAME.status.
step() {
	local name=$1 status=0
	shift
	"$@" >"$name.out" 2>"$name.err" || status=$?
	# Or a module that never loaded would pass its tests on perf_event.
	if [[ $RIG_DRIVER == module ]] && grep -q 'using perf_event' "$name.err"; then
		status=99
	fi
	echo "$status" >"$name.status"
}

# In the guest: await COMMAND... repeats it until it succeeds, for a minute at most on a usual kernel.
await() {
	local deadline=$((SECONDS + 60 * SLOWNESS))
	until "$@"; do
		((SECONDS < deadline)) || return
		sleep 0.05
	done
}

# guest_run FUNCTION [RIG OPTION]...: functions named guest_* go along with it.
guest_run() {
	local main=$1 functions
	shift
	mapfile -t functions < <(compgen -A function guest_ | grep -vx guest_run)
	"$CHECKOUT/tests/rig/run" --kernel "${RIG_KERNEL:-6.1}" --cpu "$RIG_CPU" \
		--dir "$BATS_FILE_TMPDIR" --timeout $((300 * SLOWNESS)) "$@" -- \
		"CHECKOUT=${CHECKOUT@Q} RIG_CPU=$RIG_CPU RIG_DRIVER=$RIG_DRIVER SLOWNESS=$SLOWNESS
		[[ $RIG_DRIVER == module ]] || mount -t tmpfs hidden \$CHECKOUT/build/kmod
		PATH=\$PATH:\$CHECKOUT/build/tests/tools
		$(declare -f step await "$main" "${functions[@]}"); $main"
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# module_only REASON: skips the test under perf_event.
module_only() {
	[[ $RIG_DRIVER == module ]] || skip "$1"
}

# fast_kernel_only REASON: skips the rest of the test on the debug kernel.
fast_kernel_only() {
	((SLOWNESS == 1)) || skip "$1"
}

# skip_if_slow_and_throttled STEP: on any other kernel, what follows must hold even so.
skip_if_slow_and_throttled() {
	! grep -q throttled "$1.err" || fast_kernel_only "this kernel is so slow that '$1' was throttled"
}

# step_gave NAME STATUS
step_gave() {
	cat "$1.out" "$1.err"
	[ "$(<"$1.status")" -eq "$2" ]
}

# steps_passed NAME...
steps_passed() {
	local name
	for name; do
		step_gave "$name" 0 || return
	done
}

# planted_read FILE: the order book's list of its delays, with the causes that they have on this kernel.
planted_read() {
	case ${RIG_KERNEL-} in
	# A timer's work runs in a thread there.
	*-rt) sed 's/,interrupt$/,preempted/' "$1" ;;
	*) cat "$1" ;;
	esac
}
