// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <glib.h>

static bool is_harmless(gunichar point)
{
	if (!g_unichar_validate(point) || g_unichar_iscntrl(point))
		return false;
	if (point == 0xfffe || point == 0xffff) /* XML forbids these. */
		return false;
	/* Line separators and direction overrides. */
	return !(point >= 0x2028 && point <= 0x202e) && !(point >= 0x2066 && point <= 0x2069);
}

/* The bytes at the start of @text that need no escape. */
static size_t harmless_span(const char *text)
{
	const char *at = text;

	while (g_ascii_isprint(*at) || is_harmless(g_utf8_get_char_validated(at, -1)))
		at = g_utf8_next_char(at);
	return at - text;
}

char *lsk_text_clean(const char *text)
{
	size_t span = harmless_span(text);
	GString *clean;

	if (!text[span])
		return g_strndup(text, span);
	for (clean = g_string_new(NULL); text[span]; span = harmless_span(text)) {
		g_string_append_len(clean, text, (gssize)span);
		g_string_append_printf(clean, "\\x%02x", (unsigned char)text[span]);
		text += span + 1;
	}
	return g_string_free(g_string_append(clean, text), FALSE);
}

void lsk_text_print(FILE *out, const char *text)
{
	for (;;) {
		size_t span = harmless_span(text);

		fwrite(text, 1, span, out);
		if (!text[span])
			return;
		fprintf(out, "\\x%02x", (unsigned char)text[span]);
		text += span + 1;
	}
}

static size_t character_width(const char *character)
{
	gunichar point;

	if (g_ascii_isprint(*character))
		return 1;
	point = g_utf8_get_char(character);
	if (g_unichar_iszerowidth(point))
		return 0;
	return g_unichar_iswide(point) ? 2 : 1;
}

size_t lsk_text_width(const char *clean)
{
	size_t width = 0;

	for (const char *at = clean; *at; at = g_utf8_next_char(at))
		width += character_width(at);
	return width;
}

size_t lsk_text_fit(const char *clean, size_t columns)
{
	const char *at = clean;

	for (; *at && character_width(at) <= columns; at = g_utf8_next_char(at))
		columns -= character_width(at);
	return at - clean;
}

/* Returns what follows the number, or NULL. Unlike strtoull(), it takes no sign and no octal. */
static const char *number_read(const char *text, uint64_t *value)
{
	bool hex = text[0] == '0' && tolower((unsigned char)text[1]) == 'x';
	char *end;

	if (!isdigit((unsigned char)text[0]))
		return NULL;
	errno = 0;
	*value = strtoull(text, &end, hex ? 16 : 10);
	return errno ? NULL : end;
}

bool lsk_text_to_u64(const char *text, uint64_t *value)
{
	const char *rest = number_read(text, value);

	return rest && !*rest;
}

bool lsk_text_to_bytes(const char *text, uint64_t *bytes)
{
	static const char units[] = "KMG";
	const char *rest = number_read(text, bytes);
	const char *unit;

	if (!rest || !*rest)
		return rest;
	unit = strchr(units, toupper((unsigned char)*rest));
	if (!unit || rest[1])
		return false;
	return !__builtin_mul_overflow(*bytes, 1024ULL << 10 * (unit - units), bytes);
}

bool lsk_text_to_ns(const char *text, uint64_t *ns)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = { { "ns", 1 }, { "us", 1e3 }, { "µs", 1e3 }, { "ms", 1e6 }, { "s", 1e9 } };
	size_t digits = strspn(text, "0123456789.");
	char *end;
	double value = strtod(text, &end);

	if (!digits || end != text + digits)
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
		if (strcmp(end, units[i].name) == 0 && value * units[i].ns < 0x1p63) {
			*ns = (uint64_t)__builtin_round(value * units[i].ns);
			return true;
		}
	}
	return false;
}

size_t lsk_text_distance(const char *a, const char *b)
{
	size_t length = strlen(b);
	size_t *row = g_new(size_t, length + 1);
	size_t distance;

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (size_t i = 0; a[i]; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 0; j < length; j++) {
			bool same = g_ascii_tolower(a[i]) == g_ascii_tolower(b[j]);
			size_t replaced = diagonal + !same;

			diagonal = row[j + 1];
			row[j + 1] = MIN(row[j], diagonal) + 1;
			row[j + 1] = MIN(row[j + 1], replaced);
		}
	}
	distance = row[length];
	g_free(row);
	return distance;
}
