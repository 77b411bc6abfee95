// SPDX-License-Identifier: GPL-2.0
#include "render/shorten.h"

#include <string.h>
#include <sys/ioctl.h>

#include "base/memory.h"
#include "base/text.h"

#define DOTS	  "..."
#define DEPTH_MAX 4

size_t lsk_terminal_columns(FILE *out)
{
	struct winsize size;
	uint64_t columns;

	if (lsk_text_to_u64(getenv("COLUMNS") ?: "", &columns))
		return columns;
	return ioctl(fileno(out), TIOCGWINSZ, &size) ? 0 : size.ws_col;
}

bool lsk_name_can_shorten(const char *clean)
{
	return strstr(clean, "::") || strchr(clean, '<');
}

/* Not the bracket of Rust's "<T as Trait>::f", of "f (file.cc:3)" or of an operator. */
static bool bracket_opens_arguments(const GString *before, char bracket)
{
	char last = before->len ? before->str[before->len - 1] : ' ';

	if (bracket == '<' && g_str_has_suffix(before->str, "operator"))
		return false;
	return strchr("<(", bracket) && (g_ascii_isalnum(last) || strchr("_>)", last));
}

/* The bracket that closes the one at @open, or NULL. */
static const char *bracket_match(const char *open)
{
	char close = *open == '<' ? '>' : ')';
	unsigned int depth = 0;

	for (const char *at = open; *at; at++) {
		depth += *at == *open;
		if (*at == close && at[-1] != '-' && !--depth)
			return at;
	}
	return NULL;
}

/* Keeps @depth levels of arguments. */
static char *arguments_drop(const char *name, unsigned int depth)
{
	const char *closes[DEPTH_MAX];
	GString *text = g_string_new(NULL);
	unsigned int open = 0;

	for (const char *at = name; *at; at++) {
		const char *close = bracket_opens_arguments(text, *at) ? bracket_match(at) : NULL;

		g_string_append_c(text, *at);
		if (open && at == closes[open - 1]) {
			open--;
		} else if (close && open < depth) {
			closes[open++] = close;
		} else if (close && (size_t)(close - at) > strlen(DOTS) + 1) {
			g_string_append(text, DOTS);
			at = close - 1;
		}
	}
	return g_string_free(text, false);
}

char *lsk_name_shorten(const char *clean, size_t columns)
{
	size_t room = columns - LSK_MIN(columns, strlen(DOTS));
	g_autofree char *plain = lsk_strdup(clean);
	const char *end;

	for (unsigned int depth = DEPTH_MAX; depth-- && lsk_text_width(plain) > columns;) {
		free(plain);
		plain = arguments_drop(clean, depth);
	}
	if (lsk_text_width(plain) <= columns)
		return g_steal_pointer(&plain);

	for (end = plain; strstr(end + 1, "::") && lsk_text_width(end) > room;)
		end = strstr(end + 1, "::");
	if (lsk_text_width(end) <= room)
		return lsk_format(DOTS "%s", end);
	end += strspn(end, ":");
	return lsk_format("%.*s" DOTS, (int)lsk_text_fit(end, room), end);
}
