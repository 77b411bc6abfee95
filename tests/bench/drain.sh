#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Stack samples a second through the drain and the writer, both on one CPU of this machine.
# The ring replays what the rig recorded of Debian's sqlite3.
set -euo pipefail
cd "$(dirname "$0")/../.."

readonly target=2000000
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

echo 'with recursive n(i) as (select 1 union all select i + 1 from n where i < 40000)
	select count(distinct hex(i * i)) from n' >"$work/query.sql"
tests/rig/run --dir "$work" -- \
	'lowskid record -N -e instructions:upp -c 5003 -g -- sqlite3 :memory: ".read query.sql"' &>/dev/null

read -r samples rate < <(taskset -c 0 build/tests/tools/drain-rate "$work/lowskid.data" "$work/replayed")
echo "Drain and write: $rate stack samples a second on one CPU, $samples in all (target $target)"
((rate >= target))
