/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one way to read a capture. A reader has the file, its address spaces and a filter. Each run
 * is one pass, in bounded memory, that hands the events in time order to a tool's callbacks.
 */
#ifndef LSK_QUERY_READER_H
#define LSK_QUERY_READER_H

#include "format/stamps/assembler.h"
#include "query/timeline.h"

/* All zeroes is closed. */
struct lsk_reader {
	struct lsk_stream *stream;
	const struct lsk_description *description;
	struct lsk_symbols *symbols; /* During a run, as they were at the time of the event. */
	struct lsk_filter filter;    /* Empty at first. A run skips the samples that it rejects. */
	/* A profile of it keeps CPUs apart, and stretches of this length unless it is 0. */
	bool splits_cpus;
	uint64_t quantum_ns;
	bool logs_samples; /* It also keeps each sample's time, for lsk_profile_select(). */
	int status;
};

typedef void lsk_event_sink(void *context, const struct lsk_event *event);

/* Any callback may be NULL. What it is given is valid until it returns. */
struct lsk_tool {
	void *context;
	unsigned int events; /* The LSK_EVENT_BIT() of each type that @event wants. */
	lsk_event_sink *event;
	/* These two come when they end. There are spans only with the scheduler's events. */
	lsk_span_sink *span;
	void (*message)(void *context, const struct lsk_stamped_message *message);
	uint64_t until;	      /* If not 0, later events are skipped. */
	bool without_symbols; /* The tool looks up no address and no name. */
};

/* @path is as for lsk_stream_open(), and @symfs as for lsk_symbols_new(). */
int lsk_reader_open(struct lsk_reader *reader, const char *path, const char *symfs);
/* The same for a stream that is open. The reader takes it. */
void lsk_reader_init(struct lsk_reader *reader, struct lsk_stream *stream, const char *symfs);
/* For a later part of the same live capture. It closes the earlier stream, and keeps the symbols. */
void lsk_reader_set_stream(struct lsk_reader *reader, struct lsk_stream *stream);
void lsk_reader_close(struct lsk_reader *reader);

/* Reads from the start. It fails only on malformed stamps, or through lsk_reader_abort(). */
int lsk_reader_run(struct lsk_reader *reader, const struct lsk_tool *tool);
/* The same for a tool that has only an @event callback. */
int lsk_reader_visit(struct lsk_reader *reader, unsigned int events, lsk_event_sink *event,
		     void *context);
/* For a callback: ends the run, which returns @err. */
void lsk_reader_abort(struct lsk_reader *reader, int err);

/* NULL if it is empty. */
struct lsk_filter *lsk_reader_filter(struct lsk_reader *reader);

#endif
