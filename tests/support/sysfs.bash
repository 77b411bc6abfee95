# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

# ROOT NAME FILE=TEXT...: a PMU's directory, as Linux's ABI documents of event sources describe it.
guest_pmu_make() {
	local directory=$1/$2 file

	mkdir -p "$directory"/{events,format}
	for file in "${@:3}"; do
		echo "${file#*=}" >"$directory/${file%%=*}"
	done
}
