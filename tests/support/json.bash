# SPDX-License-Identifier: GPL-2.0
# Assertions on JSON. "jq -e" will not do: it passes when a failed command has left it no input,
# and it looks only at the last of several results.
# shellcheck shell=bash

# jq reads its definitions from $HOME/.jq.
JQ_HOME=$(readlink -f "${BASH_SOURCE[0]%/*}")/jq

# jq_true JQ-ARGUMENT...: there is a result, and none is false or null. all() needs an item.
jq_true() {
	local results
	results=$(HOME=$JQ_HOME jq -c "$@") && [[ $results ]] && ! grep -q -x -e false -e null <<<"$results"
}

# holds FILTER [FILE]: the same, and it shows the JSON if that fails.
holds() {
	local json
	json=$(cat "${2:--}")
	jq_true "$1" <<<"$json" || {
		echo "not true: $1"
		head -c 4000 <<<"$json"
		return 1
	}
}

# near VALUE EXPECTED MARGIN: jq would take awk's 0 / 0, or no value at all, for a near one.
near() {
	local number='^-?[0-9.]+([eE][-+]?[0-9]+)?$'
	echo "'$1' should be within $3 of '$2'"
	[[ $1 =~ $number && $2 =~ $number ]] && jq_true -n "($1 - $2) | fabs <= $3"
}
