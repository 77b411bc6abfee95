# SPDX-License-Identifier: GPL-2.0
# Completion for bash. The commands and options come from the tool's own help.
# shellcheck shell=bash

_lowskid() {
	local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} choices=

	if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
		[[ $before != -- ]] || choices=$(compgen -c -- "$word")
	elif ((COMP_CWORD == 1)) || [[ $before == help ]]; then
		choices=$("$1" --help | awk '/^  / { print $1 }')
	elif [[ $before == -e || $before == --event ]]; then
		choices=$("$1" list --format csv 2>/dev/null | awk -F , 'NR > 1 { print $2 }')
	elif [[ $word == -* ]]; then
		choices=$("$1" help "${COMP_WORDS[1]}" 2>/dev/null | grep -E '^ +-' | grep -oE -- '--[a-z][a-z-]+')
	fi
	# Not compgen -W, which would expand the names of files on the PATH.
	mapfile -t COMPREPLY < <(start=$word awk 'NF &&
		substr($0, 1, length(ENVIRON["start"])) == ENVIRON["start"]' <<<"$choices" | sort -u)
}

complete -o default -F _lowskid lowskid
