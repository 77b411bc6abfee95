# SPDX-License-Identifier: GPL-2.0
# Completion for bash. The commands and options come from the tool itself.
# shellcheck shell=bash

_lowskid() {
	local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} choices=

	if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
		[[ $before != -- ]] || choices=$(compgen -c -- "$word")
	elif [[ $before == -e || $before == --event ]]; then
		choices=$("$1" list --format csv 2>/dev/null | awk -F , 'NR > 1 { print $2 }')
	else
		choices=$("$1" help --complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
	fi
	# Not compgen -W, which would expand the names of files on the PATH.
	mapfile -t COMPREPLY < <(start=$word awk 'NF &&
		substr($0, 1, length(ENVIRON["start"])) == ENVIRON["start"]' <<<"$choices" | sort -u)
}

complete -o default -F _lowskid lowskid
