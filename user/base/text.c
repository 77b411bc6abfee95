// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static bool point_is_harmless(uint32_t point)
{
	if (point < 0xa0 || point > 0x10ffff)
		return false;
	if (point >= 0xd800 && point <= 0xdfff) /* Surrogates. */
		return false;
	if (point == 0xfffe || point == 0xffff) /* XML forbids these. */
		return false;
	/* Line separators and direction overrides. */
	return !(point >= 0x2028 && point <= 0x202e) && !(point >= 0x2066 && point <= 0x2069);
}

/* The length of the character at @text, or 0 if its first byte must be escaped. */
static size_t harmless_length(const unsigned char *text)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	uint32_t point;
	size_t length;

	if (text[0] < 0x80)
		return text[0] >= ' ' && text[0] != 0x7f;
	if (text[0] < 0xc0 || text[0] >= 0xf8)
		return 0;

	length = 2 + (text[0] >= 0xe0) + (text[0] >= 0xf0);
	point = text[0] & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		point = point << 6 | (text[i] & 0x3f);
	}
	return point >= least[length] && point_is_harmless(point) ? length : 0;
}

char *lsk_text_clean(const char *text)
{
	const unsigned char *in = (const unsigned char *)text;
	char *clean = lsk_alloc(strlen(text) * 4 + 1);
	char *out = clean;

	while (*in) {
		size_t length = harmless_length(in);

		if (length == 1) {
			*out++ = (char)*in++;
		} else if (length) {
			out = mempcpy(out, in, length);
			in += length;
		} else {
			out += snprintf(out, 5, "\\x%02x", *in++);
		}
	}
	return lsk_resize(clean, out - clean + 1, 1);
}

void lsk_text_print(FILE *out, const char *text)
{
	const unsigned char *in = (const unsigned char *)text;

	while (*in) {
		size_t length = harmless_length(in);

		if (length) {
			fwrite(in, 1, length, out);
			in += length;
		} else {
			fprintf(out, "\\x%02x", *in++);
		}
	}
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
	for (size_t i = 0; i < LSK_ARRAY_SIZE(units); i++) {
		if (strcmp(end, units[i].name) == 0 && value * units[i].ns < 0x1p63) {
			*ns = (uint64_t)__builtin_round(value * units[i].ns);
			return true;
		}
	}
	return false;
}

FILE *lsk_text_stream(char **text, size_t *size)
{
	FILE *out = open_memstream(text, size);

	if (!out) {
		lsk_note("out of memory");
		exit(1);
	}
	return out;
}
