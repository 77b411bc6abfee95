// SPDX-License-Identifier: GPL-2.0
#include "cli/time_range.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

#define NS_PER_S 1000000000ULL
/* A share is in billionths of a percent, so that it reads as seconds do. */
#define WHOLE (100 * NS_PER_S)

/* One end of a range of time. */
struct moment {
	enum {
		MOMENT_OPEN,
		MOMENT_CLOCK,
		MOMENT_AFTER_FIRST,
		MOMENT_SHARE,
	} kind;
	uint64_t value;
};

/* Exactly, since a double would lose the nanoseconds of a long uptime. NULL if it is no number. */
static const char *billionths_parse(const char *text, uint64_t *value)
{
	size_t whole = strspn(text, "0123456789");
	uint64_t unit = NS_PER_S;

	if (!whole || whole > 10)
		return NULL;
	*value = strtoull(text, NULL, 10) * unit;
	text += whole;
	if (*text != '.')
		return text;
	for (text++; *text >= '0' && *text <= '9'; text++) {
		unit /= 10;
		*value += (*text - '0') * unit;
	}
	return text;
}

static bool moment_parse(struct moment *moment, const char *text)
{
	const char *rest = billionths_parse(text, &moment->value);

	if (!*text) {
		moment->kind = MOMENT_OPEN;
		return true;
	}
	if (rest && strcmp(rest, "%") == 0) {
		moment->kind = MOMENT_SHARE;
		return moment->value <= WHOLE;
	}
	moment->kind = rest && !*rest ? MOMENT_CLOCK : MOMENT_AFTER_FIRST;
	return moment->kind == MOMENT_CLOCK || lsk_text_to_ns(text, &moment->value);
}

/* perf's "10%/2" is the second tenth. @ends[0] has the tenth. */
static bool slice_parse(struct moment ends[2], const char *text)
{
	uint64_t size = ends[0].value, number;

	if (!size || !lsk_text_to_u64(text, &number) || !number || number > WHOLE / size)
		return false;
	ends[0].value = size * (number - 1);
	ends[1] = (struct moment){ MOMENT_SHARE, size * number };
	return true;
}

static int range_parse(struct moment ends[2], const char *text)
{
	size_t length = strcspn(text, ",-/");
	const char *second = text + length + !!text[length];
	g_autofree char *first = lsk_format("%.*s", (int)length, text);
	bool valid = moment_parse(&ends[0], first);

	ends[1] = (struct moment){ MOMENT_OPEN, 0 };
	if (valid && text[length] == '/')
		valid = ends[0].kind == MOMENT_SHARE && slice_parse(ends, second);
	else if (valid && !text[length] && ends[0].kind == MOMENT_SHARE)
		valid = slice_parse(ends, "1");
	else if (valid)
		valid = moment_parse(&ends[1], second) && (length || text[length] == ',');
	if (!valid)
		return lsk_fail(
			LSK_ERR_USAGE,
			"--time takes one range, such as 2s,3.5s or 10%%,50%% or 8123.4,8125.0, not '%s'",
			text);
	if (ends[0].kind && ends[0].kind == ends[1].kind && ends[0].value > ends[1].value)
		return lsk_fail(LSK_ERR_USAGE, "--time %s ends before it starts", text);
	return 0;
}

static uint64_t moment_to_ns(const struct moment *moment, uint64_t first, uint64_t last)
{
	if (moment->kind == MOMENT_SHARE)
		return first + (uint64_t)((__uint128_t)(last - first) * moment->value / WHOLE);
	if (moment->kind == MOMENT_AFTER_FIRST)
		return first + LSK_MIN(moment->value, UINT64_MAX - first);
	return moment->value;
}

static struct lsk_time_range ends_resolve(const struct moment ends[2], uint64_t first,
					  uint64_t last)
{
	uint64_t bounds[2] = { 0 };

	for (int i = 0; i < 2; i++) {
		uint64_t ns = moment_to_ns(&ends[i], first, last);

		/* Converting to nanoseconds and back may round the first or the last sample away. */
		if (ends[i].kind == MOMENT_OPEN || (i == 0 && !ends[i].value) ||
		    (i == 1 && ends[i].kind == MOMENT_SHARE && ends[i].value == WHOLE))
			continue;
		/* Ranges that meet share no sample. */
		ns -= i == 1 && ends[i].kind != MOMENT_CLOCK && ns;
		bounds[i] = LSK_MAX(ns, 1);
	}
	return (struct lsk_time_range){ bounds[0], bounds[1] };
}

int lsk_time_range_resolve(struct lsk_time_range *range, const char *value, uint64_t first_ns,
			   uint64_t last_ns)
{
	struct moment ends[2];
	int err = range_parse(ends, value);

	if (!err)
		*range = ends_resolve(ends, first_ns, last_ns);
	return err;
}

static char *seconds_format(uint64_t ns)
{
	if (!ns)
		return lsk_strdup("");
	return lsk_format("%" PRIu64 ".%09" PRIu64, (uint64_t)(ns / NS_PER_S),
			  (uint64_t)(ns % NS_PER_S));
}

char *lsk_time_range_format(struct lsk_time_range range)
{
	g_autofree char *from = seconds_format(range.from_ns);
	g_autofree char *until = seconds_format(range.until_ns);

	return lsk_format("%s,%s", from, until);
}

uint64_t lsk_time_range_ticks(const struct lsk_stream *stream, uint64_t ns)
{
	return ns ? LSK_MAX(lsk_stream_time_from_ns(stream, ns), 1) : 0;
}

int lsk_time_range_apply(struct lsk_filter *filter, const char *value, struct lsk_stream *stream,
			 char **resolved)
{
	uint64_t first = 0, last = 0;
	struct lsk_time_range range;
	struct moment ends[2];
	int err = range_parse(ends, value);
	bool shares, relative;

	if (err || !stream)
		return err;
	shares = ends[0].kind == MOMENT_SHARE || ends[1].kind == MOMENT_SHARE;
	relative =
		shares || ends[0].kind == MOMENT_AFTER_FIRST || ends[1].kind == MOMENT_AFTER_FIRST;
	if (relative)
		lsk_stream_find_span(stream, &first, shares ? &last : NULL);
	if (relative && !first && lsk_stream_description(stream)->from_perf)
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"%s has no samples or kernel events to tell when it ran; give --time in seconds, as they are shown",
			lsk_stream_name(stream));

	range = ends_resolve(ends, lsk_stream_time_to_ns(stream, first),
			     lsk_stream_time_to_ns(stream, last));
	filter->from = lsk_time_range_ticks(stream, range.from_ns);
	filter->until = lsk_time_range_ticks(stream, range.until_ns);
	*resolved = lsk_time_range_format(range);
	return 0;
}
