// SPDX-License-Identifier: GPL-2.0
#include "commands/tail/csv/cell.h"

#include <fnmatch.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <glib.h>

#include "base/number.h"

#define DIGITS "0123456789"

/* Whether @text is one of the @words, which have a space on each side. */
static bool word_is_among(const char *text, size_t length, const char *words)
{
	char word[24] = " ";

	if (length + 3 > sizeof(word))
		return false;
	memcpy(mempcpy(word + 1, text, length), " ", 2);
	return !memchr(text, ' ', length) && strcasestr(words, word);
}

const struct lsk_unit *lsk_unit_find(const char *text)
{
	static const struct lsk_unit units[] = {
		{ "ns", " ns nsec nsecs nanos nanosec nanoseconds ", 1 },
		{ "us", " us µs μs \xb5s usec usecs µsec micros microsec microseconds ", 1e3 },
		{ "ms", " ms msec msecs millis millisec milliseconds ", 1e6 },
		{ "s", " s sec secs seconds ", 1e9 },
		{ "tsc", " tsc cycles ticks ", 0 },
	};

	text += *text == '(' || *text == '[';
	for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
		if (word_is_among(text, strcspn(text, ")]"), units[i].spellings))
			return &units[i];
	}
	return NULL;
}

double lsk_unit_to_ns(const char *text)
{
	static const char *const suffixes[] = { "GHz", "MHz", "kHz", "Hz" };
	const struct lsk_unit *unit = lsk_unit_find(text);
	char *end;
	double rate = strtod(text + strcspn(text, DIGITS), &end);

	for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
		double ns = pow(1000, (double)i) / rate;

		if (strcasecmp(end + (*end == ' '), suffixes[i]) == 0 && ns >= 1e-3 && ns <= 1e9)
			return ns;
	}
	return unit ? unit->ns : 0;
}

static enum lsk_cell_kind number_parse(const char *text, char decimal, long double *value)
{
	const char *rest = lsk_number_read(text, decimal, true, value);
	const struct lsk_unit *unit;

	if (!rest || !*rest)
		return rest ? LSK_CELL_NUMBER : LSK_CELL_TEXT;
	unit = lsk_unit_find(rest + (*rest == ' '));
	if (!unit || !unit->ns)
		return LSK_CELL_TEXT;
	*value *= unit->ns;
	return LSK_CELL_DURATION;
}

static enum lsk_cell_kind number_read(const char *text, struct lsk_notation *notation,
				      long double *value)
{
	enum lsk_cell_kind kind = number_parse(text, notation->decimal ?: '.', value);
	long double other;

	if (notation->decimal || !strpbrk(text, ".,"))
		return kind;
	if (number_parse(text, ',', &other) == LSK_CELL_TEXT)
		notation->decimal = kind == LSK_CELL_TEXT ? 0 : '.';
	else if (kind == LSK_CELL_TEXT)
		notation->decimal = ',';
	else if (*strpbrk(text, ".,") != notation->usual_decimal)
		notation->doubt = "its mark may be a decimal one or group thousands; "
				  "give --decimal . or --decimal ,";
	return number_parse(text, notation->decimal ?: notation->usual_decimal ?: '.', value);
}

/* NAN if it does not fit. */
static long double clock_parse(const char *text, const char *format)
{
	struct tm time = { .tm_year = 70, .tm_mday = 1 }, zone = { 0 };
	const char *rest = format ? strptime(text, format, &time) : NULL;
	long double fraction = 0, place = 1e9;

	/* strptime() takes any month to have 31 days, and "24" for a year. */
	if (!rest || time.tm_year < 0 ||
	    !g_date_valid_dmy(time.tm_mday, time.tm_mon + 1, time.tm_year + 1900))
		return NAN;
	/* It knows no fractions either, so it cannot be given what follows one. */
	if (*rest == '.' || *rest == ',') {
		while (g_ascii_isdigit(*++rest))
			fraction += (*rest - '0') * (place /= 10);
	}
	if (*rest && fnmatch(" [AP]M*", rest, FNM_CASEFOLD) == 0) {
		time.tm_hour = time.tm_hour % 12 + (g_ascii_toupper(rest[1]) == 'P' ? 12 : 0);
		rest += strlen(" PM");
	}
	rest = strptime(rest, " %z", &zone) ?: rest;
	if (*rest && strcmp(rest, " UTC") != 0 && strcmp(rest, " GMT") != 0)
		return NAN;
	return (timegm(&time) - zone.tm_gmtoff) * 1e9L + fraction;
}

static long double clock_read(const char *text, struct lsk_notation *notation)
{
	static const char *const formats[] = {
		"%Y-%m-%dT%T",	"%Y-%m-%d %T", "%Y/%m/%d %T", "%Y%m%d-%T",   "%T",
		"%d.%m.%Y %T",	"%m/%d/%Y %T", "%d/%m/%Y %T", "%m/%d/%y %T", "%d/%m/%y %T",
		"%m-%d-%Y %T",	"%d-%m-%Y %T", "%d %b %Y %T", "%d-%b-%Y %T", "%b %d %Y %T",
		"%b %d, %Y %T", "%d/%b/%Y:%T",
	};
	long double value, other;

	for (size_t i = 0; !notation->date_format && i < G_N_ELEMENTS(formats); i++) {
		if (isnan(clock_parse(text, formats[i])))
			continue;
		notation->date_format = formats[i];
		notation->swapped_format =
			g_str_has_prefix(formats[i], "%m") ? formats[i + 1] : NULL;
		notation->swapped_offset =
			clock_parse(text, notation->swapped_format) - clock_parse(text, formats[i]);
	}
	value = clock_parse(text, notation->date_format);
	other = clock_parse(text, notation->swapped_format);
	/* Which of day and month comes first is no matter while both give the same differences. */
	if (!isnan(other) && other - value != notation->swapped_offset)
		notation->doubt = "the month may come first or the day; give --date-format "
				  "'%m/%d/%Y %T' or --date-format '%d/%m/%Y %T', or the like";
	if (isnan(value) != isnan(other)) {
		notation->date_format =
			isnan(value) ? notation->swapped_format : notation->date_format;
		notation->swapped_format = NULL;
	}
	return isnan(value) ? other : value;
}

enum lsk_cell_kind lsk_cell_parse(const char *text, struct lsk_notation *notation,
				  long double *value)
{
	enum lsk_cell_kind kind;
	uint64_t plain = 0;
	size_t length = 0;

	notation->doubt = NULL;
	/* An apostrophe tells a spreadsheet to keep a number as text. */
	text += *text == '\'';
	/* Most cells are plain digits, on which strtold() would take most of the time. */
	while (text[length] >= '0' && text[length] <= '9')
		plain = plain * 10 + (text[length++] - '0');
	*value = plain;
	if (length && length < 20 && !text[length])
		return LSK_CELL_NUMBER;

	kind = strchr(text, ':') ? LSK_CELL_TEXT : number_read(text, notation, value);
	if (kind != LSK_CELL_TEXT)
		return kind;
	*value = clock_read(text, notation);
	if (!isnan(*value))
		return LSK_CELL_CLOCK;
	return lsk_cell_is_missing(text) ? LSK_CELL_MISSING : LSK_CELL_TEXT;
}

long double lsk_cell_number(const char *text, struct lsk_notation notation)
{
	long double value;

	return lsk_cell_parse(text, &notation, &value) == LSK_CELL_NUMBER ? value : NAN;
}

bool lsk_cell_is_missing(const char *text)
{
	return !*text ||
	       word_is_among(text, strlen(text), " - -- — – NA N/A NaN #N/A null None nil \\N ");
}

bool lsk_cell_is_value(const char *text)
{
	long double value;

	text += *text == '\'';
	/* Whatever looks like a time counts, so that a row with a wrong one is no title. */
	return number_parse(text, '.', &value) != LSK_CELL_TEXT ||
	       number_parse(text, ',', &value) != LSK_CELL_TEXT ||
	       (fnmatch("*[0-9]:[0-5][0-9]*", text, 0) == 0 && strlen(text) < 48);
}
