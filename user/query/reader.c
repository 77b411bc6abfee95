// SPDX-License-Identifier: GPL-2.0
#include "query/reader.h"

#include <malloc.h>
#include <string.h>

#define STATUS_DONE 1
/* By itself glibc would come to keep large arrays in its heap, where each that grows leaves a hole. */
#define OWN_MAPPING_BYTES (3 << 19)
#define KEPT_FREE_BYTES	  (4 << 20)

struct pass {
	struct lsk_reader *reader;
	const struct lsk_tool *tool;
	struct lsk_filter *filter;
	struct lsk_timeline *timeline;
	struct lsk_assembler assembler;
	bool feeds_symbols;
};

void lsk_reader_init(struct lsk_reader *reader, struct lsk_stream *stream, const char *symfs)
{
	mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_BYTES);
	mallopt(M_TRIM_THRESHOLD, KEPT_FREE_BYTES);
	*reader = (struct lsk_reader){ .stream = stream,
				       .description = lsk_stream_description(stream),
				       .symbols = lsk_symbols_new(stream, symfs) };
	reader->filter.symbols = reader->symbols;
}

int lsk_reader_open(struct lsk_reader *reader, const char *path, const char *symfs)
{
	struct lsk_stream *stream = lsk_stream_open(path);

	*reader = (struct lsk_reader){ 0 };
	if (!stream)
		return LSK_ERR_DATA;
	lsk_reader_init(reader, stream, symfs);
	return 0;
}

void lsk_reader_set_stream(struct lsk_reader *reader, struct lsk_stream *stream)
{
	lsk_symbols_set_stream(reader->symbols, stream);
	lsk_stream_close(reader->stream);
	reader->stream = stream;
	reader->description = lsk_stream_description(stream);
}

void lsk_reader_close(struct lsk_reader *reader)
{
	lsk_filter_free(&reader->filter);
	lsk_symbols_free(reader->symbols);
	lsk_stream_close(reader->stream);
	*reader = (struct lsk_reader){ 0 };
}

struct lsk_filter *lsk_reader_filter(struct lsk_reader *reader)
{
	return reader->filter.text ? &reader->filter : NULL;
}

void lsk_reader_abort(struct lsk_reader *reader, int err)
{
	reader->status = err;
}

/* Returns the types of event that the pass needs. */
static unsigned int pass_begin(struct pass *pass)
{
	struct lsk_reader *reader = pass->reader;
	const struct lsk_tool *tool = pass->tool;
	unsigned int mask = tool->events;

	pass->feeds_symbols = !tool->without_symbols;
	if (pass->filter && (mask & LSK_EVENT_BIT(LSK_EVENT_SAMPLE))) {
		memset(pass->filter->samples, 0, sizeof(pass->filter->samples));
		pass->feeds_symbols |= lsk_filter_has_names(pass->filter);
	}
	if (pass->feeds_symbols) {
		lsk_symbols_rewind(reader->symbols);
		mask |= LSK_EVENTS_SIDEBAND;
	}
	if (tool->span && (reader->description->kernel_events & LSK_KEVENT_SCHED)) {
		pass->timeline = lsk_timeline_new(reader->description, tool->span, tool->context);
		mask |= LSK_TIMELINE_EVENTS;
	}
	lsk_assembler_init(&pass->assembler);
	return tool->message ? mask | LSK_EVENTS_STAMPS : mask;
}

static void pass_end(struct pass *pass)
{
	if (pass->timeline) {
		lsk_timeline_finish(pass->timeline, pass->reader->description->stop_time);
		lsk_timeline_free(pass->timeline);
	}
	lsk_assembler_free(&pass->assembler);
}

/* Returns whether the tool may see the event. */
static bool sideband_take(const struct pass *pass, struct lsk_event *event)
{
	bool kept = lsk_stream_redact(pass->reader->stream, event);

	/* A filter must reject the same samples as it did before their mappings were redacted. */
	if (pass->feeds_symbols && (kept || lsk_filter_has_names(pass->filter)))
		lsk_symbols_feed(pass->reader->symbols, event);
	return kept;
}

static void stamp_take(struct pass *pass, const struct lsk_stamp_event *stamp)
{
	const struct lsk_stamped_message *message = lsk_assembler_add(&pass->assembler, stamp);

	if (message && message->state == LSK_MESSAGE_ENDED)
		pass->tool->message(pass->tool->context, message);
}

static void event_take(struct pass *pass, struct lsk_event *event)
{
	unsigned int type = LSK_EVENT_BIT(event->type);
	const struct lsk_tool *tool = pass->tool;

	if (pass->feeds_symbols)
		lsk_symbols_set_time(pass->reader->symbols, event->time);
	if (event->type == LSK_EVENT_STAMP) {
		if (tool->message)
			stamp_take(pass, event->stamp);
	} else if (event->type == LSK_EVENT_SAMPLE) {
		if (pass->reader->description->nr_pauses &&
		    lsk_description_is_paused(pass->reader->description, event->time))
			return;
		if (pass->filter && !lsk_filter_keeps_sample(pass->filter, event))
			return;
	} else if (type & LSK_EVENTS_SIDEBAND) {
		if (!sideband_take(pass, event))
			return;
	} else if (pass->timeline) {
		lsk_timeline_feed(pass->timeline, event);
	}
	if (type & tool->events)
		tool->event(tool->context, event);
}

static int pass_run(struct lsk_reader *reader, const struct lsk_tool *tool,
		    struct lsk_filter *filter)
{
	struct pass pass = { .reader = reader, .tool = tool, .filter = filter };
	uint64_t until = tool->until ?: UINT64_MAX;
	struct lsk_event *event;

	reader->status = 0;
	lsk_stream_select(reader->stream, pass_begin(&pass));
	while (!reader->status && (event = lsk_stream_next_unredacted(reader->stream))) {
		if (event->time <= until)
			event_take(&pass, event);
	}
	pass_end(&pass);
	return reader->status ? reader->status : lsk_stream_error(reader->stream);
}

static void stack_see(void *context, const struct lsk_event *event)
{
	struct lsk_reader *reader = context;

	if (!lsk_filter_see_stack(&reader->filter, lsk_symbols_stack(reader->symbols, event)))
		reader->status = STATUS_DONE;
}

int lsk_reader_run(struct lsk_reader *reader, const struct lsk_tool *tool)
{
	const struct lsk_tool settling = { reader,
					   LSK_EVENT_BIT(LSK_EVENT_SAMPLE) |
						   LSK_EVENT_BIT(LSK_EVENT_BLOCK),
					   .event = stack_see };
	struct lsk_filter *filter = lsk_reader_filter(reader);

	if (lsk_filter_needs_settling(filter)) {
		pass_run(reader, &settling, NULL);
		lsk_filter_settle(filter);
	}
	return pass_run(reader, tool, filter);
}

int lsk_reader_visit(struct lsk_reader *reader, unsigned int events, lsk_event_sink *event,
		     void *context)
{
	return lsk_reader_run(reader, &(struct lsk_tool){ context, events, .event = event });
}
