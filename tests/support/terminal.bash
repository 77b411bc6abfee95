# SPDX-License-Identifier: GPL-2.0
# Drives a command in a terminal of 80 by 24, through a tmux server of the test's own.
# shellcheck shell=bash

terminal() {
	tmux -u -S "$TERMINAL_DIRECTORY/socket" -f /dev/null "$@"
}

# COMMAND...: when it has ended, the screen says "exit" and its status.
terminal_start() {
	TERMINAL_DIRECTORY=${TERMINAL_DIRECTORY:-$(mktemp -d /tmp/lowskid-tmux.XXXXXX)}
	# shellcheck disable=SC2016
	LC_ALL=C.UTF-8 terminal new-session -d -x 80 -y 24 \
		sh -c 'trap : INT; "$@"; echo "exit $?"; exec sleep 600' sh "$@" 3>&-
}

# In teardown.
terminal_stop() {
	[[ ${TERMINAL_DIRECTORY-} ]] || return 0
	terminal kill-server || true
	rm -rf "$TERMINAL_DIRECTORY"
	TERMINAL_DIRECTORY=
}

screen() {
	terminal capture-pane -p
}

# A screen arrives in pieces. A live one may never hold still, so this waits half a second at most.
screen_settle() {
	local tries before

	for ((tries = 0; tries < 10; tries++)); do
		before=$(screen)
		sleep 0.05
		[[ $(screen) != "$before" ]] || return 0
	done
}

# PATTERN: waits until a line of the screen matches. It shows the screen if none comes to.
shows() {
	local tries

	for ((tries = 0; tries < 600; tries++)); do
		if screen | grep -q -E -- "$1"; then
			screen_settle
			return
		fi
		sleep 0.05
	done
	echo "no line has: $1"
	screen | grep .
	return 1
}

# KEY..., as tmux names them. An escape is given time to be told from the start of another key.
press() {
	local key

	for key in "$@"; do
		terminal send-keys -- "$key"
		[[ $key != Escape ]] || sleep 0.2
	done
}

# The command at the bottom of the screen, which may be wrapped.
shown_command() {
	terminal capture-pane -p -N | head -n 23 | sed -n '/^lowskid /,$p' | tr -d '\n' | sed 's/ *$//'
}

# Lines of "PERCENT SAMPLES REST", from the rows that the screen has.
shown_rows() {
	screen | sed -n -E 's/^ *([0-9]+\.[0-9]{2})% +([0-9,]+)  +(.*)/\1 \2 \3/p' | tr -d , | tr -s ' '
}

# JQ-FILTER: the same of the JSON of the command that is shown. The filter makes REST from a row.
command_rows() {
	eval "$(shown_command) --format json" | jq -r ".rows[] | \"\(.percent) \(.samples) \($1)\"" |
		LC_ALL=C awk '{ $1 = sprintf("%.2f", $1); print }'
}

# JQ-FILTER: the screen has rows, and they are the first of that command's.
rows_agree() {
	local shown

	shown=$(shown_rows)
	[[ $shown ]] && diff <(echo "$shown") <(command_rows "$1" | head -n "$(wc -l <<<"$shown")")
}
