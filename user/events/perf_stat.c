// SPDX-License-Identifier: GPL-2.0
/*
 * Which columns perf prints depends on its release and options, and it quotes nothing, not even
 * an event with the separator in it. So a line is read outward from the event's name: the count
 * is what stands before it, and the gap between the two shows the separator.
 */
#include "events/perf_stat.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define DIGITS	      "0123456789"
#define LETTERS	      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define MODIFIERS     "ukhHGpPIDWSeb"
#define PADDING	      " \""
#define SEPARATOR_MAX 16

/* What locales put between groups of digits. The last three are Unicode's spaces. */
static const char *const group_marks[] = {
	",", ".", "'", " ", "\u2019", "\u066c", "\xa0", "\u00a0", "\u2009", "\u202f",
};

static bool is_in(char c, const char *set)
{
	return c && strchr(set, c);
}

static const char *skip_back(const char *line, const char *end, const char *set)
{
	while (end > line && is_in(end[-1], set))
		end--;
	return end;
}

static void text_copy(char to[LSK_PERF_STAT_TEXT_MAX], const char *start, const char *end)
{
	snprintf(to, LSK_PERF_STAT_TEXT_MAX, "%.*s", (int)(end - start), start);
}

/* A number with a decimal point or comma and perhaps an exponent, but no groups. */
static double decimal_read(const char *text, const char **end)
{
	double value = 0, unit = 1;

	for (; is_in(*text, DIGITS); text++)
		value = value * 10 + (*text - '0');
	if (is_in(*text, ".,") && is_in(text[1], DIGITS)) {
		for (text++; is_in(*text, DIGITS); text++)
			value += (*text - '0') * (unit /= 10);
	}
	if (is_in(*text, "eE") && is_in(text[1], "+-" DIGITS))
		value *= pow(10, strtol(text + 1, (char **)&text, 10));
	if (end)
		*end = text;
	return value;
}

/* The longest group mark that ends at @end, or NULL. */
static const char *mark_before(const char *line, const char *end)
{
	for (size_t i = LSK_ARRAY_SIZE(group_marks); i-- > 0;) {
		size_t length = strlen(group_marks[i]);

		if ((size_t)(end - line) >= length && !memcmp(end - length, group_marks[i], length))
			return end - length;
	}
	return NULL;
}

/*
 * Reads the count that ends at @end backwards, and returns where it starts. Counts are whole, so
 * a last group of three or four digits is never a fraction.
 */
static const char *count_read(const char *line, const char *end, double *count)
{
	const char *start = skip_back(line, end, DIGITS);
	size_t length = end - start;

	if (length != 3 && length != 4 && start > line + 1 && is_in(start[-1], ".,") &&
	    is_in(start[-2], DIGITS)) {
		end = start - 1;
		start = skip_back(line, end, DIGITS);
		length = end - start;
	}
	while (length >= 2 && length <= 4) {
		const char *mark = mark_before(line, start);
		const char *group = mark ? skip_back(line, mark, DIGITS) : NULL;

		/* A plain space also parts a count from a time or from CPU12. */
		if (group == mark ||
		    (*mark == ' ' && (length != 3 || mark - group > 3 ||
				      (group > line && !is_in(group[-1], PADDING)))))
			break;
		length = mark - group;
		start = group;
	}

	*count = 0;
	for (const char *digit = start; digit < end; digit++) {
		if (is_in(*digit, DIGITS))
			*count = *count * 10 + (*digit - '0');
	}
	return start;
}

static const char *modifiers_read(const char *text, struct lsk_perf_stat_row *row)
{
	size_t length = strspn(text, MODIFIERS);
	bool user = memchr(text, 'u', length), kernel = memchr(text, 'k', length);

	if (is_in(text[length], LETTERS))
		return text;
	row->user_only |= user && !kernel;
	row->kernel_only |= kernel && !user;
	return text + length;
}

/* NAME[:MODIFIERS] or PMU/TERMS/[MODIFIERS], then perhaps [PMU]. Returns its end. */
static const char *event_read(const char *text, struct lsk_perf_stat_row *row)
{
	const char *end = text + strspn(text, LETTERS DIGITS "_.-");
	const char *close = *end == '/' ? strchr(end + 1, '/') : NULL;
	char *colon;

	row->user_only = row->kernel_only = false;
	row->on_core = strncmp(text, "cpu_core/", 9) == 0;
	row->on_atom = strncmp(text, "cpu_atom/", 9) == 0;
	if (close && (row->on_core || row->on_atom || strncmp(text, "cpu/", 4) == 0)) {
		text_copy(row->terms, end + 1, close);
		end = modifiers_read(close + 1, row);
	} else {
		text_copy(row->terms, text, end);
	}

	colon = strrchr(row->terms, ':');
	if (colon && !*modifiers_read(colon + 1, row))
		*colon = '\0';
	if (*end == ':' && is_in(end[1], MODIFIERS))
		end = modifiers_read(end + 1, row);
	if (strncmp(end, " [cpu", 5) == 0 && strchr(end, ']')) {
		row->on_core = strncmp(end, " [cpu_core]", 11) == 0;
		row->on_atom = strncmp(end, " [cpu_atom]", 11) == 0;
		end = strchr(end, ']') + 1;
	}
	return end;
}

/* What stands before the count: the time, if it has a fraction, and then the place. */
static void prefix_read(const char *line, const char *end, const char *separator,
			struct lsk_perf_stat_row *row)
{
	const char *start = line + strspn(line, PADDING);
	const char *point = start + strspn(start, DIGITS);

	row->time = NAN;
	if (point > start && point < end) {
		/* A spreadsheet drops a fraction of zeroes. */
		if (*separator && strncmp(point, separator, strlen(separator)) == 0) {
			row->time = strtoul(start, NULL, 10);
			start = point;
		} else if (is_in(*point, ".,") && is_in(point[1], DIGITS)) {
			row->time = decimal_read(start, &start);
		}
	}
	start += strspn(start, PADDING);
	text_copy(row->place, start, LSK_MAX(start, skip_back(line, end, PADDING)));
}

/* As in "(49.98%)". The spread of -r has "+-" after its bracket. */
static bool plain_share_read(const char *text, double *share)
{
	const char *open = strrchr(text, '(');
	const char *end;
	double percent;

	if (!open)
		return false;
	percent = decimal_read(open + 1 + strspn(open + 1, " "), &end);
	if (strncmp(end, "%)", 2) != 0)
		return false;
	*share = percent / 100;
	return true;
}

/* The first field that is a whole number is the running time, and the share follows it. */
static double separated_share_read(const char *text, const char *separator)
{
	size_t length = strlen(separator);

	while ((text = strstr(text, separator))) {
		const char *field = text + length + strspn(text + length, PADDING);
		const char *end = field + strspn(field, DIGITS);

		text = end + strspn(end, "\"");
		if (end == field || strncmp(text, separator, length) != 0)
			continue;
		field = text + length + strspn(text + length, PADDING);
		return is_in(*field, DIGITS) ? decimal_read(field, NULL) / 100 : 1;
	}
	return 1;
}

/*
 * The unit's field is empty, so the gap holds the separator twice. An empty separator is the plain
 * form. False if the gap is neither.
 */
static bool separator_read(const char *gap, const char *event, const char *rest,
			   char separator[SEPARATOR_MAX])
{
	size_t length = 0;

	for (const char *at = gap; at < event; at++) {
		if (length == SEPARATOR_MAX - 1)
			return false;
		if (!is_in(*at, PADDING))
			separator[length++] = *at;
	}
	separator[length / 2] = '\0';
	if (!length && event - gap == 2 && rest[0] == ' ' && is_in(rest[1], DIGITS))
		memcpy(separator, " ", sizeof(" "));
	else if (strspn(gap, " \t") >= (size_t)(event - gap) && length != 2)
		separator[0] = '\0'; /* Pasting may turn the plain form's spaces into tabs. */
	else if (length % 2)
		return false;
	return true;
}

/* Where the field that ends at @end starts. */
static const char *field_start(const char *line, const char *end, const char *separator)
{
	const char *start = end;
	size_t length;

	if (*end == '"')
		separator = "\"";
	length = strlen(separator);
	while (start > line &&
	       ((size_t)(start - line) < length || memcmp(start - length, separator, length) != 0))
		start--;
	return start + strspn(start, " ");
}

/* The event is at @event, and @rest follows it. */
static enum lsk_perf_stat_line row_read(const char *line, const char *gap, const char *event,
					const char *rest, struct lsk_perf_stat_row *row)
{
	char separator[SEPARATOR_MAX];
	const char *field, *start;

	if (!separator_read(gap, event, rest, separator))
		return LSK_PERF_STAT_OTHER;
	field = *separator ? field_start(line, gap, separator) : line;
	start = count_read(field, gap, &row->count);
	if (*separator ? start != field : start > line && !is_in(start[-1], " \t\">"))
		return LSK_PERF_STAT_BAD_COUNT;

	prefix_read(line, start, separator, row);
	row->share = *separator ? separated_share_read(rest, separator) : 1;
	if (!*separator)
		plain_share_read(rest, &row->share);
	return LSK_PERF_STAT_ROW;
}

static enum lsk_perf_stat_line text_parse(const char *line, struct lsk_perf_stat_row *row,
					  lsk_perf_stat_filter *is_wanted, void *context)
{
	const char *remark = strstr(line, " #");

	for (const char *at = line; *(at += strcspn(at, LETTERS)) && (!remark || at < remark);) {
		const char *gap = at;
		const char *rest = event_read(at, row);

		while (gap > line && !is_in(gap[-1], LETTERS DIGITS))
			gap--;
		if (gap > line && gap < at && is_in(gap[-1], DIGITS) &&
		    is_wanted(context, row->terms)) {
			enum lsk_perf_stat_line kind = row_read(line, gap, at, rest, row);

			if (kind != LSK_PERF_STAT_OTHER)
				return kind;
		}
		at = rest;
	}

	/* A row with several metrics has its share after the last of them. */
	if (remark && line + strspn(line, DIGITS ". ") > remark &&
	    plain_share_read(remark, &row->share))
		return LSK_PERF_STAT_SHARE;
	return LSK_PERF_STAT_OTHER;
}

/*
 * The start of a member's value, or NULL. No JSON parser takes these lines: perf prints decimal
 * commas in some locales, and some releases leave out a closing brace.
 */
static const char *member_find(const char *line, const char *name)
{
	size_t length = strlen(name);

	for (const char *at = line; (at = strchr(at, '"')); at++) {
		const char *colon;

		if (strncmp(at + 1, name, length) != 0 || at[1 + length] != '"')
			continue;
		colon = at + length + 2 + strspn(at + length + 2, " ");
		if (*colon == ':')
			return colon + 1 + strspn(colon + 1, PADDING);
	}
	return NULL;
}

static enum lsk_perf_stat_line json_parse(const char *line, struct lsk_perf_stat_row *row,
					  lsk_perf_stat_filter *is_wanted, void *context)
{
	static const char *const places[] = { "cpu",	"core", "cache",  "cluster", "die",
					      "socket", "node", "thread", "cgroup" };
	const char *event = member_find(line, "event");
	const char *count = member_find(line, "counter-value");
	const char *share = member_find(line, "pcnt-running");
	const char *time = member_find(line, "interval");

	if (!event || !count || *count == '<')
		return LSK_PERF_STAT_OTHER;
	event_read(event, row);
	if (!is_wanted(context, row->terms))
		return LSK_PERF_STAT_OTHER;
	if (!is_in(*count, DIGITS))
		return LSK_PERF_STAT_BAD_COUNT;
	row->count = decimal_read(count, &count);
	if (!is_in(*count, "\",} ") || !isfinite(row->count))
		return LSK_PERF_STAT_BAD_COUNT;

	row->share = share ? decimal_read(share, NULL) / 100 : 1;
	row->time = time ? decimal_read(time, NULL) : NAN;
	row->place[0] = '\0';
	for (size_t i = 0; i < LSK_ARRAY_SIZE(places) && !row->place[0]; i++) {
		const char *place = member_find(line, places[i]);

		if (place)
			text_copy(row->place, place, place + strcspn(place, "\","));
	}
	return LSK_PERF_STAT_ROW;
}

enum lsk_perf_stat_line lsk_perf_stat_parse(const char *line, struct lsk_perf_stat_row *row,
					    lsk_perf_stat_filter *is_wanted, void *context)
{
	const char *start = line + strspn(line, " \t");

	if (strstr(line, "Performance counter stats for") ||
	    strncmp(start, "# started on", 12) == 0)
		return LSK_PERF_STAT_NEW_RUN;
	if (is_in(*start, "{["))
		return json_parse(line, row, is_wanted, context);
	return text_parse(line, row, is_wanted, context);
}
