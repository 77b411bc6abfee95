// SPDX-License-Identifier: GPL-2.0
/*
 * Which columns perf prints depends on its release and options, and it quotes nothing, not even
 * an event with the separator in it. So a line is read outward from the event's name: the count
 * is what stands before it, and the gap between the two shows the separator.
 */
#include "commands/topdown/import/perf_stat.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"

#define DIGITS	      "0123456789"
#define LETTERS	      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define MODIFIERS     "ukhHGpPIDWSebR"
#define PADDING	      " \""
#define SEPARATOR_MAX 16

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

#define text_copy(array, start, end) \
	snprintf(array, sizeof(array), "%.*s", (int)((end) - (start)), start)

static bool text_ends(const char *line, const char *end, const char *ending)
{
	size_t length = strlen(ending);

	return (size_t)(end - line) >= length && !memcmp(end - length, ending, length);
}

/* A number with a decimal point or comma, but no groups. 0 if there is none. */
static double decimal_read(const char *text, const char **end)
{
	const char *mark = text + strspn(text, DIGITS), *rest = NULL;
	long double value = 0;

	if (mark > text)
		rest = lsk_number_read(text, *mark == ',' && is_in(mark[1], DIGITS) ? ',' : '.',
				       false, &value);
	if (end)
		*end = rest ?: text;
	return (double)value;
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
		const char *mark = lsk_group_mark_before(line, start);
		const char *group = mark ? skip_back(line, mark, DIGITS) : NULL;

		/* A plain space also separates a count from a time or from CPU12. */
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
	row->is_latency |= memchr(text, 'R', length) != NULL;
	return text + length;
}

/* NAME[:MODIFIERS] or PMU/TERMS/[MODIFIERS], then perhaps [PMU]. Returns its end. */
static const char *event_read(const char *text, struct lsk_perf_stat_row *row)
{
	const char *end = text + strspn(text, LETTERS DIGITS "_.-");
	const char *close = *end == '/' ? strchr(end + 1, '/') : NULL;
	char *colon;

	row->user_only = row->kernel_only = row->is_latency = false;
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
			const char *after;
			double time = decimal_read(start, &after);

			/* A thread's name may begin like a time. */
			if (is_in(*after, PADDING "\t") || *after == *separator) {
				row->time = time;
				start = after;
			}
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

/* After the event come its cgroup, if any, and then remarks and brackets. */
static void plain_rest_read(const char *text, struct lsk_perf_stat_row *row)
{
	const char *start = text + strspn(text, " \t");
	const char *end = start;

	while (start > text && *end && *end != '"' && !(is_in(end[-1], " \t") && is_in(*end, "#(")))
		end++;
	/* A spreadsheet pads its rows with empty fields. */
	text_copy(row->cgroup, start, skip_back(start, end, " \t,;"));
	row->share = 1;
	plain_share_read(text, &row->share);
}

struct field {
	const char *start;
	const char *end;
};

/* Moves @text, which is at a separator, to the next. The field is empty at the line's end. */
static struct field field_take(const char **text, const char *separator)
{
	const char *start = strstr(*text, separator), *end;

	if (!start)
		return (struct field){ *text, *text };
	start += strlen(separator);
	end = *start == '"' ? strchrnul(start + 1, '"') : start;
	*text = strstr(end, separator) ?: strchr(end, '\0');
	end = skip_back(start, *text, PADDING);
	return (struct field){ LSK_MIN(start + strspn(start, PADDING), end), end };
}

/* In any locale, and as a spreadsheet may have written it. An empty field is one too. */
static bool field_is_number(struct field field)
{
	for (const char *at = field.start; at < field.end; at++) {
		if (!is_in(*at, DIGITS ".,'E+% ") && (unsigned char)*at < 0x80)
			return false;
	}
	return field.start == field.end || is_in(*field.start, DIGITS);
}

static bool field_is_spread(struct field field)
{
	return text_ends(field.start, field.end, "%");
}

/*
 * After the event come its cgroup, if any, the spread of -r, if any, the running time and the
 * share. A cgroup may have the separator in its name, or a number for one.
 */
static void separated_rest_read(const char *text, const char *separator,
				struct lsk_perf_stat_row *row)
{
	struct field field = field_take(&text, separator), next = field_take(&text, separator);
	struct field cgroup = { field.start, field.start };
	/* With -x, and decimal commas, a spread is two fields. */
	bool spread_is_cut = field_is_spread(next) && next.end - next.start == strlen("00%");
	bool is_cgroup = field.start == field.end ||
			 (!field_is_spread(field) && !spread_is_cut &&
			  (field_is_spread(next) || decimal_read(next.start, NULL) > 100));

	while (is_cgroup || !field_is_number(field)) {
		cgroup.end = field.end;
		field = next;
		next = field_take(&text, separator);
		is_cgroup = false;
	}
	if (field_is_spread(next)) {
		field = next;
		next = field_take(&text, separator);
	}
	if (field_is_spread(field))
		next = field_take(&text, separator);
	text_copy(row->cgroup, cgroup.start, cgroup.end);
	row->share = next.start < next.end && is_in(*next.start, DIGITS) ?
			     decimal_read(next.start, NULL) / 100 :
			     1;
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

/* Where the word that stands for a missing count starts, if one ends at @end. Or NULL. */
static const char *absence_start(const char *line, const char *end)
{
	static const char *const words[] = { "<not counted>", "<not supported>" };

	for (size_t i = 0; i < LSK_ARRAY_SIZE(words); i++) {
		if (text_ends(line, end, words[i]))
			return end - strlen(words[i]);
	}
	return NULL;
}

/* The event is at @event, and @rest follows it. */
static enum lsk_perf_stat_line row_read(const char *line, const char *gap, const char *event,
					const char *rest, struct lsk_perf_stat_row *row)
{
	const char *start = absence_start(line, gap);
	char separator[SEPARATOR_MAX];

	if (!separator_read(gap, event, rest, separator))
		return LSK_PERF_STAT_OTHER;
	row->count = NAN;
	if (!start) {
		const char *field = *separator ? field_start(line, gap, separator) : line;

		start = count_read(field, gap, &row->count);
		if (*separator ? start != field : start > line && !is_in(start[-1], " \t\">"))
			return LSK_PERF_STAT_BAD_COUNT;
	}

	prefix_read(line, start, separator, row);
	if (*separator)
		separated_rest_read(rest, separator, row);
	else
		plain_rest_read(rest, row);
	return LSK_PERF_STAT_ROW;
}

/* A thread's name may have a '#' too, as in "Worker #1". */
static const char *remark_find(const char *line)
{
	const char *mark = strstr(line, " #");

	while (mark && mark > line && mark[2] != ' ' && mark[-1] != ' ')
		mark = strstr(mark + 1, " #");
	return mark;
}

static enum lsk_perf_stat_line text_parse(const char *line, struct lsk_perf_stat_row *row,
					  lsk_perf_stat_filter *is_wanted, void *context)
{
	const char *remark = remark_find(line);

	for (const char *at = line; *(at += strcspn(at, LETTERS)) && (!remark || at < remark);) {
		const char *gap = at;
		const char *rest = event_read(at, row);

		while (gap > line && !is_in(gap[-1], LETTERS DIGITS) && !absence_start(line, gap))
			gap--;
		if (gap > line && gap < at && !is_in(gap[-1], LETTERS) &&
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
		if (*colon != ':')
			continue;
		colon += 1 + strspn(colon + 1, " ");
		return colon + (*colon == '"');
	}
	return NULL;
}

static const char *member_end(const char *value)
{
	return value + strcspn(value, *value && value[-1] == '"' ? "\"" : ",}");
}

static bool json_count_read(const char *text, double *count)
{
	const char *end;

	*count = decimal_read(text, &end);
	return is_in(*text, DIGITS) && is_in(*end, "\",} ") && isfinite(*count);
}

static enum lsk_perf_stat_line json_parse(const char *line, struct lsk_perf_stat_row *row,
					  lsk_perf_stat_filter *is_wanted, void *context)
{
	static const char *const places[] = { "cpu", "core",   "cache", "cluster",
					      "die", "socket", "node",	"thread" };
	const char *event = member_find(line, "event");
	const char *count = member_find(line, "counter-value");
	const char *share = member_find(line, "pcnt-running");
	const char *time = member_find(line, "interval");
	const char *cgroup = member_find(line, "cgroup") ?: "";

	if (!count)
		return LSK_PERF_STAT_OTHER;
	if (!event || member_find(count, "counter-value"))
		return LSK_PERF_STAT_REFLOWED;
	event_read(event, row);
	if (!is_wanted(context, row->terms))
		return LSK_PERF_STAT_OTHER;
	row->count = NAN;
	if (*count != '<' && !json_count_read(count, &row->count))
		return LSK_PERF_STAT_BAD_COUNT;

	text_copy(row->cgroup, cgroup, member_end(cgroup));
	row->share = share ? decimal_read(share, NULL) / 100 : 1;
	row->time = time ? decimal_read(time, NULL) : NAN;
	row->place[0] = '\0';
	for (size_t i = 0; i < LSK_ARRAY_SIZE(places) && !row->place[0]; i++) {
		const char *place = member_find(line, places[i]);

		if (place)
			text_copy(row->place, place, member_end(place));
	}
	return LSK_PERF_STAT_ROW;
}

enum lsk_perf_stat_line lsk_perf_stat_parse(const char *line, struct lsk_perf_stat_row *row,
					    lsk_perf_stat_filter *is_wanted, void *context)
{
	const char *start = line + strspn(line, PADDING "\t");

	if (strstr(line, "Performance counter stats for"))
		return LSK_PERF_STAT_HEADING;
	if (g_str_has_prefix(start, "# started on"))
		return LSK_PERF_STAT_STARTED;
	if (strstr(line, "\"counter-value\""))
		return json_parse(line, row, is_wanted, context);
	return text_parse(line, row, is_wanted, context);
}
