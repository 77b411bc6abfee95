// SPDX-License-Identifier: GPL-2.0
#include "commands/dump/render.h"

#include <string.h>

#include "base/progress.h"
#include "cli/command.h"
#include "cli/reading.h"

static const char usage[] =
	"Usage: lowskid dump [OPTION]... [FILE]\n"
	"Print every event of a capture, in time order.\n"
	"\n"
	"      --only KINDS      any of samples, kernel, stamps, lost and tasks\n"
	"      --header          print the capture's description instead, as JSON\n"
	"      --format FORMAT   text, json (an object to a line) or csv\n" LSK_READING_HELP
		LSK_FILTER_HELP "\n"
	"Examples:\n"
	"  lowskid dump --only kernel\n"
	"  lowskid dump --only samples --format json | jq -r .symbol\n";

/* Stamps are no type of event, and take a bit that none will need. */
#define STAMPS_BIT (1U << 31)

enum {
	OPTION_ONLY = 256,
	OPTION_HEADER,
	OPTION_FORMAT
};

struct request {
	struct lsk_reading reading;
	enum lsk_table_format format;
	unsigned int mask;
	bool header;
};

static unsigned int kind_mask(const char *name, size_t length)
{
	static const struct {
		const char *name;
		unsigned int mask;
	} kinds[] = {
		{ "samples", LSK_EVENT_BIT(LSK_EVENT_SAMPLE) },
		{ "kernel", LSK_EVENT_BIT(LSK_EVENT_KERNEL) | LSK_EVENT_BIT(LSK_EVENT_BLOCK) },
		{ "stamps", STAMPS_BIT },
		{ "lost", LSK_EVENT_BIT(LSK_EVENT_LOST) | LSK_EVENT_BIT(LSK_EVENT_GAP) },
		{ "tasks", LSK_EVENTS_SIDEBAND },
	};

	for (size_t i = 0; length && i < LSK_ARRAY_SIZE(kinds); i++) {
		if (strncmp(name, kinds[i].name, length) == 0)
			return kinds[i].mask;
	}
	return 0;
}

static int kinds_parse(const char *list, unsigned int *mask)
{
	for (*mask = 0;;) {
		size_t length = strcspn(list, ",");

		if (!kind_mask(list, length))
			return lsk_fail(
				LSK_ERR_USAGE,
				"--only takes samples, kernel, stamps, lost and tasks, not '%.*s'",
				(int)length, list);
		*mask |= kind_mask(list, length);
		if (!list[length])
			return 0;
		list += length + 1;
	}
}

static int option_take(void *context, int option)
{
	struct request *request = context;

	switch (option) {
	case OPTION_ONLY:
		return kinds_parse(optarg, &request->mask);
	case OPTION_HEADER:
		request->header = true;
		return 0;
	case OPTION_FORMAT:
		return lsk_table_format_parse(optarg, &request->format);
	default:
		return lsk_reading_option(&request->reading, option);
	}
}

static int request_check(const struct request *request)
{
	const struct lsk_reading *reading = &request->reading;
	const char *code_filter = lsk_reading_code_filter(reading);

	if (code_filter && !(request->mask & LSK_EVENT_BIT(LSK_EVENT_SAMPLE)))
		return lsk_fail(LSK_ERR_USAGE, "%s chooses among samples, which --only leaves out",
				code_filter);
	if (!request->header)
		return 0;
	if (lsk_reading_was_given(reading, OPTION_FORMAT) && request->format != LSK_TABLE_JSON)
		return lsk_fail(LSK_ERR_USAGE, "--header prints JSON; leave out --format");
	if (lsk_reading_was_given(reading, OPTION_ONLY) || reading->filter_options.count ||
	    reading->symfs)
		return lsk_fail(
			LSK_ERR_USAGE,
			"--header prints no events; leave out --only, --symfs and the filters");
	return 0;
}

static int options_parse(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "only", required_argument, NULL, OPTION_ONLY },
		{ "header", no_argument, NULL, OPTION_HEADER },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "help", no_argument, NULL, 'h' },
		LSK_READING_OPTIONS,
		LSK_FILTER_OPTIONS,
		{ 0 },
	};
	static const struct lsk_syntax syntax = { usage,
						  ":h" LSK_READING_LETTERS LSK_FILTER_LETTERS,
						  options, option_take };
	int err = lsk_reading_parse(&request->reading, &syntax, request, argc, argv);

	return err ? err : request_check(request);
}

/* The stamps lead, and each first draws out the events before it. */
struct weave {
	struct lsk_dump dump;
	unsigned int mask;
	struct lsk_filter *filter;
	const struct lsk_event *next;
	json_t *rings;
};

static void events_dump(struct weave *weave, uint64_t until)
{
	while (weave->next && weave->next->time <= until && !ferror(weave->dump.out)) {
		lsk_symbols_feed(weave->dump.symbols, weave->next);
		if ((weave->mask & LSK_EVENT_BIT(weave->next->type)) &&
		    lsk_filter_has_event(weave->filter, weave->next))
			lsk_dump_event(&weave->dump, weave->next);
		weave->next = lsk_stream_next(weave->dump.stream);
	}
}

/* Rings count up from 0. */
static int ring_take(void *context, uint32_t ring, json_t *description)
{
	struct weave *weave = context;

	if (json_array_set(weave->rings, ring, description))
		json_array_append(weave->rings, description);
	return 0;
}

static int stamp_take(void *context, const struct lsk_stamp_event *stamp)
{
	struct weave *weave = context;
	const json_t *ring = json_array_get(weave->rings, stamp->ring);
	struct lsk_event event = lsk_dump_stamp_place(stamp, ring);

	events_dump(weave, stamp->tsc);
	if (lsk_filter_has_event(weave->filter, &event))
		lsk_dump_stamp(&weave->dump, stamp, ring);
	return ferror(weave->dump.out) ? lsk_fail(LSK_ERR_SYSTEM, "cannot write the results: %m") :
					 0;
}

static int capture_dump(const struct request *request)
{
	static const struct lsk_stamp_handlers handlers = { ring_take, stamp_take };
	struct lsk_stream *stream = request->reading.stream;
	struct weave weave = {
		.dump = { stream, request->reading.symbols, request->format, stdout },
		.mask = request->mask,
		.filter = lsk_filter_of(stream),
		.rings = json_array(),
	};
	int err = 0;

	lsk_stream_select(stream, request->mask | LSK_EVENTS_SIDEBAND);
	weave.next = lsk_stream_next(stream);
	lsk_dump_begin(&weave.dump);
	if (request->mask & STAMPS_BIT)
		err = lsk_stream_read_stamps(stream, &handlers, &weave);
	events_dump(&weave, UINT64_MAX);
	json_decref(weave.rings);
	return err;
}

int lsk_cmd_dump(int argc, char **argv)
{
	struct request request = { .mask = LSK_EVENTS_ALL };
	const struct lsk_description *description;
	int err = options_parse(&request, argc, argv);

	lsk_progress_disable();
	if (err)
		return LSK_MIN(err, 0);
	err = lsk_reading_open(&request.reading, argc, argv);
	if (err)
		return err;

	description = lsk_stream_description(request.reading.stream);
	if (request.header) {
		json_dumpf(description->json, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
		fputc('\n', stdout);
	} else {
		if (description->emulated)
			lsk_note("the CPU was emulated, so these events say nothing about silicon");
		err = capture_dump(&request);
	}
	lsk_reading_close(&request.reading);
	return err;
}
