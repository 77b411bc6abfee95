# SPDX-License-Identifier: GPL-2.0
# What the conformance tests share. Each file boots once and asserts on what the guest left.

rig_dir=$(dirname "$BATS_TEST_DIRNAME")

# A kernel is proved by the perf of its own time, which also has to read what it wrote.
perf_path=
if [[ ${RIG_KERNEL-} == newest ]]; then
	perf_path=$(dirname "$("$rig_dir/fetch" perf)"):
	PATH=$perf_path$PATH
fi

# Arguments: options of the rig, then -- and the line.
rig() {
	"$rig_dir/run" --stock --kernel "${RIG_KERNEL:-6.1}" --cpu "${RIG_CPU:-icx}" \
		--dir "$BATS_FILE_TMPDIR" "$@"
}

# Runs the script of the same name as the test file in the guest. Arguments: options of the rig.
guest_script_run() {
	rig "$@" -- "PATH=${perf_path@Q}\$PATH bash -eu '${BATS_TEST_FILENAME%.bats}.sh' ${RIG_CORE:-${RIG_CPU:-icx}}"
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# Two commands that both printed nothing do not agree.
equal() {
	[[ $1 && $1 == "$2" ]] || {
		echo "got '$1', expected '$2'"
		return 1
	}
}

# Arguments: a number, the least and the most that it may be.
between() {
	awk -v n="$1" -v least="$2" -v most="$3" \
		'BEGIN { exit !(n ~ /^-?[0-9.]+$/ && n >= least && n <= most) }' || {
		echo "got '$1', expected $2 to $3"
		return 1
	}
}
