// SPDX-License-Identifier: GPL-2.0
#include "base/number.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define DIGITS	   "0123456789"
#define NUMBER_MAX 64

/*
 * A curly apostrophe, the Arabic mark, Unicode's no-break and thin spaces, Latin-1's no-break
 * space, and ASCII's. One that another ends with comes after it.
 */
static const char *const group_marks[] = {
	"\u2019", "\u066c", "\u00a0", "\u202f", "\u2009", "\xa0", ",", ".", "'", " ", "_",
};

const char *lsk_group_mark_before(const char *start, const char *end)
{
	for (size_t i = 0; i < LSK_ARRAY_SIZE(group_marks); i++) {
		size_t length = strlen(group_marks[i]);

		if ((size_t)(end - start) >= length &&
		    memcmp(end - length, group_marks[i], length) == 0)
			return end - length;
	}
	return NULL;
}

/* The digits of the group whose mark is at @text, or NULL. Indian groups have two. */
static const char *group_find(const char *text, char decimal)
{
	const char *digits = text + strcspn(text, DIGITS);
	size_t length = strspn(digits, DIGITS);

	if (*text == decimal || lsk_group_mark_before(text, digits) != text)
		return NULL;
	return length == 3 || (length == 2 && text[0] == ',' && text[3] == ',') ? digits : NULL;
}

const char *lsk_number_read(const char *text, char decimal, bool grouped, long double *value)
{
	size_t sign = *text == '-' || *text == '+', length = strspn(text + sign, DIGITS);
	char plain[2 * NUMBER_MAX], *out, *end;
	const char *group;

	if (length >= NUMBER_MAX || (!length && text[sign] != decimal))
		return NULL;
	grouped &= length && length <= 3 && text[sign] != '0';
	out = mempcpy(plain, text, sign + length);
	text += sign + length;
	while (grouped && out < plain + NUMBER_MAX && (group = group_find(text, decimal))) {
		length = strspn(group, DIGITS);
		out = mempcpy(out, group, length);
		text = group + length;
	}
	/* strtold() gets the fraction and the exponent as they are, but for the mark. */
	g_strlcpy(out, *text == '.' && decimal != '.' ? "" : text, plain + sizeof(plain) - out);
	if (*out == decimal)
		*out = '.';
	*value = strtold(plain, &end);
	return end > plain && end >= out ? text + (end - out) : NULL;
}
