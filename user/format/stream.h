/* SPDX-License-Identifier: GPL-2.0 */
/* A capture or a perf.data file as one stream of decoded events in time order, in bounded memory. */
#ifndef LSK_FORMAT_STREAM_H
#define LSK_FORMAT_STREAM_H

#include "format/description.h"
#include "format/event.h"
#include "format/native/chunks.h"
#include "format/stamps/decoder.h"

struct lsk_redaction;
struct lsk_segments;
struct lsk_stream;

/* Whether it begins as a capture or perf.data does. */
bool lsk_stream_recognise(const struct lsk_input *input);
/* "-" is standard input. A file that is cut or damaged opens as far as it can, with a warning. */
struct lsk_stream *lsk_stream_open(const char *path);
/* The same for a file that is open already. The caller keeps @input. */
struct lsk_stream *lsk_stream_open_input(const struct lsk_input *input);
void lsk_stream_close(struct lsk_stream *stream);

/* The path, or "standard input". */
const char *lsk_stream_name(const struct lsk_stream *stream);
/* When its file was made and last written, by CLOCK_REALTIME, or 0 if unknown. */
int64_t lsk_stream_created_ns(const struct lsk_stream *stream);
int64_t lsk_stream_modified_ns(const struct lsk_stream *stream);
struct lsk_input *lsk_stream_input(struct lsk_stream *stream);
const struct lsk_description *lsk_stream_description(const struct lsk_stream *stream);
/* What is wrong with the file, as far as it has been read, or NULL. A warning has been printed. */
const char *lsk_stream_damage(const struct lsk_stream *stream);

/*
 * Rewinds, and from then on gives only the types whose LSK_EVENT_BIT() is in @mask. At first that
 * is LSK_EVENTS_DEFAULT. Commands read through query/reader.h, and not through these.
 */
void lsk_stream_select(struct lsk_stream *stream, unsigned int mask);
void lsk_stream_rewind(struct lsk_stream *stream);
/* NULL at the end. A damaged chunk is skipped, but stamps end at the first. */
const struct lsk_event *lsk_stream_next(struct lsk_stream *stream);
/* 0, or the error that ended the stamps early since the last rewind. */
int lsk_stream_error(const struct lsk_stream *stream);
/* The times of the first sample and, unless @last is NULL, of the last. 0 if there is none. */
void lsk_stream_find_span(struct lsk_stream *stream, uint64_t *first, uint64_t *last);

/* From then on lsk_stream_next() gives only what @redaction, which may be NULL, keeps. */
void lsk_stream_set_redaction(struct lsk_stream *stream, struct lsk_redaction *redaction);
/* The two halves of lsk_stream_next(). The second returns whether the event stays. */
struct lsk_event *lsk_stream_next_unredacted(struct lsk_stream *stream);
bool lsk_stream_redact(const struct lsk_stream *stream, struct lsk_event *event);

/* For durations. */
double lsk_stream_ns_per_tick(const struct lsk_stream *stream);
/* A time as nanoseconds of CLOCK_MONOTONIC_RAW, and back, by the nearest clock pairs. */
uint64_t lsk_stream_time_to_ns(const struct lsk_stream *stream, uint64_t ticks);
uint64_t lsk_stream_time_from_ns(const struct lsk_stream *stream, uint64_t ns);

/*
 * For the chunks that hold no events: the next of @kind in file order, the first for NULL, and
 * NULL after the last.
 */
const struct lsk_chunk *lsk_stream_chunk_next(const struct lsk_stream *stream,
					      enum lsk_chunk_kind kind,
					      const struct lsk_chunk *chunk);
/* Fills @buffer with @chunk->size bytes. A damaged chunk is warned of, and fails. */
int lsk_stream_chunk_read(struct lsk_stream *stream, const struct lsk_chunk *chunk, void *buffer);
/* All whole chunks of @kind, joined, newly allocated and followed by a NUL. NULL if none. */
void *lsk_stream_chunks_join(struct lsk_stream *stream, enum lsk_chunk_kind kind, size_t *size);

/* For format/segments.h: the trace of a file that has no chunks. It rewinds. */
void lsk_stream_add_trace_queues(struct lsk_stream *stream, struct lsk_segments *segments);

#define lsk_stream_for_each_chunk(chunk, stream, kind)                                         \
	for (const struct lsk_chunk *chunk = lsk_stream_chunk_next(stream, kind, NULL); chunk; \
	     chunk = lsk_stream_chunk_next(stream, kind, chunk))

#endif
