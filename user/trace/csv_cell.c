// SPDX-License-Identifier: GPL-2.0
/* Numbers and times as programs print them and spreadsheets save them. Nothing is rounded here. */
#include "trace/csv.h"

#include <string.h>
#include <time.h>

#include "base/text.h"

#define DIGITS_MAX   36
#define EXPONENT_MAX 99

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static __int128 power_of_ten(int exponent)
{
	__int128 power = 1;

	while (exponent-- > 0)
		power *= 10;
	return power;
}

static bool text_is_missing(const char *text)
{
	static const char *const words[] = { "",    "-",    "--",   "—",    "–",   "NA", "N/A",
					     "NaN", "#N/A", "null", "None", "nil", "\\N" };

	for (size_t i = 0; i < LSK_ARRAY_SIZE(words); i++) {
		if (strcasecmp(text, words[i]) == 0)
			return true;
	}
	return false;
}

/* The length of a mark that can only group digits. */
static size_t spacer_length(const char *text)
{
	static const char *const spacers[] = {
		" ", "'", "_", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x89", "’"
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(spacers); i++) {
		if (strncmp(text, spacers[i], strlen(spacers[i])) == 0)
			return strlen(spacers[i]);
	}
	return 0;
}

static char mark_other(char mark)
{
	return mark == '.' ? ',' : '.';
}

static void marks_read(const char *text, struct lsk_cell *cell)
{
	const char *first = strpbrk(text, ".,"), *last = first;

	if (!first)
		return;
	for (const char *next; (next = strpbrk(last + 1, ".,"));)
		last = next;
	if (first != last)
		cell->decimal = *first == *last ? mark_other(*last) : *last;
	else if (strspn(first + 1, "0123456789") != 3 || first[4] || first == text ||
		 first - text > 3 || text[0] == '0')
		cell->decimal = *first;
	else
		cell->doubtful = *first;
}

/* Appends the digits at @text, and returns how many there are, or -1 for too many. */
static int digits_take(const char **text, struct lsk_cell *cell, int *total)
{
	int count = 0;

	for (; is_digit(**text); ++*text, count++) {
		*total += cell->digits || **text != '0';
		if (*total > DIGITS_MAX || count > EXPONENT_MAX)
			return -1;
		cell->digits = cell->digits * 10 + (**text - '0');
	}
	return count;
}

static bool number_parse(const char *text, char decimal, struct lsk_cell *cell)
{
	int total = 0, whole, fraction = 0;
	bool negative = *text == '-';

	text += *text == '-' || *text == '+';
	marks_read(text, cell);
	decimal = decimal ?: cell->decimal ?: '.';

	whole = digits_take(&text, cell, &total);
	while (whole > 0 && *text) {
		size_t mark = *text == mark_other(decimal) ? 1 : spacer_length(text);
		int group;

		if (!mark)
			break;
		text += mark;
		/* Indian groups have two digits, but for the last. */
		group = digits_take(&text, cell, &total);
		if (group != 3 && (group != 2 || *text != ','))
			return false;
	}
	if (*text == decimal) {
		text++;
		fraction = digits_take(&text, cell, &total);
	}
	if (whole < 0 || fraction < 0 || whole + fraction == 0)
		return false;

	cell->exponent = -fraction;
	if ((*text == 'e' || *text == 'E') &&
	    is_digit(text[1 + (text[1] == '+' || text[1] == '-')])) {
		char *end;
		long exponent = strtol(text + 1, &end, 10);

		if (exponent < -EXPONENT_MAX || exponent > EXPONENT_MAX)
			return false;
		cell->exponent += (int)exponent;
		text = end;
	}
	cell->digits = negative ? -cell->digits : cell->digits;
	return !*text;
}

/* Takes a number of @least to @most digits, and then one of @ends if there are any. */
static bool field_take(const char **text, int least, int most, const char *ends, int *value)
{
	const char *at = *text;

	for (*value = 0; is_digit(*at) && at - *text < most; at++)
		*value = *value * 10 + (*at - '0');
	if (at - *text < least || (*ends && (!*at || !strchr(ends, *at++))))
		return false;
	*text = at;
	return true;
}

/* ISO 8601 and its neighbours, such as FIX's 20240102-09:30:00.123, or a time alone. */
static bool clock_parse(const char *text, struct lsk_cell *cell)
{
	struct tm time = { .tm_year = 1970, .tm_mon = 1, .tm_mday = 1 };
	int year, total = 0, hours = 0, minutes = 0, sign = 0, fraction = 0;

	if (field_take(&text, 4, 4, "", &year)) {
		const char *ends = is_digit(*text) ? "" : "-/";

		text += *ends && *text && strchr(ends, *text);
		time.tm_year = year;
		if (!field_take(&text, 2, 2, ends, &time.tm_mon) ||
		    !field_take(&text, 2, 2, "T -", &time.tm_mday))
			return false;
	}
	if (!field_take(&text, 1, 2, ":", &time.tm_hour) ||
	    !field_take(&text, 2, 2, ":", &time.tm_min) ||
	    !field_take(&text, 2, 2, "", &time.tm_sec))
		return false;
	time.tm_year -= 1900;
	time.tm_mon--;
	*cell = (struct lsk_cell){ .digits = timegm(&time) };

	if (*text == '.' || *text == ',') {
		text++;
		fraction = strspn(text, "0123456789") <= 12 ? digits_take(&text, cell, &total) : -1;
	}
	if (*text == '+' || *text == '-') {
		sign = *text++ == '+' ? 1 : -1;
		if (!field_take(&text, 2, 2, "", &hours))
			return false;
		text += *text == ':';
		field_take(&text, 0, 2, "", &minutes);
	}
	if (fraction < 0 || text[*text == 'Z'])
		return false;

	cell->exponent = -fraction;
	cell->digits -= (__int128)sign * (hours * 60 + minutes) * 60 * power_of_ten(fraction);
	return true;
}

enum lsk_cell_kind lsk_cell_parse(const char *text, char decimal, struct lsk_cell *cell)
{
	const char *at = text;
	uint64_t plain = 0;

	for (; is_digit(*at); at++)
		plain = plain * 10 + (*at - '0');
	*cell = (struct lsk_cell){ .digits = plain };
	if (!*at && at > text && at - text < 20)
		return LSK_CELL_NUMBER;

	/* An apostrophe tells a spreadsheet to keep a number as text. */
	text += *text == '\'';
	cell->digits = 0;
	if (number_parse(text, decimal, cell))
		return LSK_CELL_NUMBER;
	if (clock_parse(text, cell))
		return LSK_CELL_CLOCK;
	*cell = (struct lsk_cell){ 0 };
	if (lsk_text_to_u64(text, &plain)) {
		cell->digits = plain;
		return LSK_CELL_NUMBER;
	}
	return text_is_missing(text) ? LSK_CELL_MISSING : LSK_CELL_TEXT;
}

bool lsk_cell_scale(const struct lsk_cell *cell, int shift, __int128 *value)
{
	int exponent = cell->exponent + shift;

	*value = cell->digits;
	if (exponent < -DIGITS_MAX) {
		*value = 0;
	} else if (exponent < 0) {
		__int128 divisor = power_of_ten(-exponent);

		*value = (*value + (*value < 0 ? -divisor : divisor) / 2) / divisor;
	}
	for (; exponent > 0 && *value >= INT64_MIN && *value <= UINT64_MAX; exponent--)
		*value *= 10;
	return *value >= INT64_MIN && *value <= UINT64_MAX;
}
