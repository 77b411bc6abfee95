// SPDX-License-Identifier: GPL-2.0
#include "format/stream.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files/file.h"
#include "base/progress.h"
#include "format/perf/kcore.h"
#include "format/redact/redaction.h"
#include "format/source.h"
#include "format/timebase.h"

#define JOINED_MAX_BYTES      (256U << 20)
#define DESCRIPTION_MAX_BYTES (16U << 20)

struct stamps {
	struct lsk_stamp_decoder *decoder; /* NULL unless they are selected. */
	const struct lsk_chunk *chunk;
	LSK_VEC(char) content;
	bool all_fed;
	int status; /* Of the last call of the decoder. */
	struct lsk_event event;
	bool has_event;
};

struct lsk_stream {
	struct lsk_input input;
	struct lsk_chunks chunks;
	struct lsk_perf_kcore kcore;
	struct lsk_description description;
	struct lsk_timebase timebase;
	struct lsk_source *source;
	struct lsk_redaction *redaction;
	unsigned int mask;
	struct lsk_event event;
	bool has_event; /* @event has been read ahead. */
	bool events_ended;
	struct stamps stamps;
};

const struct lsk_chunk *lsk_stream_chunk_next(const struct lsk_stream *stream,
					      enum lsk_chunk_kind kind,
					      const struct lsk_chunk *chunk)
{
	const struct lsk_chunk *all = stream->chunks.index.items;

	for (size_t i = chunk ? chunk - all + 1 : 0; i < stream->chunks.index.count; i++) {
		if (all[i].kind == kind)
			return &all[i];
	}
	return NULL;
}

int lsk_stream_chunk_read(struct lsk_stream *stream, const struct lsk_chunk *chunk, void *buffer)
{
	if (stream->kcore.addresses.count)
		return lsk_perf_kcore_read(&stream->kcore, chunk, buffer);
	return lsk_chunks_read(&stream->chunks, chunk, buffer);
}

void *lsk_stream_chunks_join(struct lsk_stream *stream, enum lsk_chunk_kind kind, size_t *size)
{
	LSK_VEC(char) joined = { 0 };

	if (stream->source && stream->source->find)
		return stream->source->find(stream->source, kind, size);
	lsk_stream_for_each_chunk(chunk, stream, kind) {
		if (joined.count + chunk->size > JOINED_MAX_BYTES) {
			lsk_input_damage(
				&stream->input,
				"has over %u MiB in chunks of kind %u; the rest is left out",
				JOINED_MAX_BYTES >> 20, kind);
			break;
		}
		lsk_vec_reserve(&joined, joined.count + chunk->size + 1);
		if (!lsk_stream_chunk_read(stream, chunk, joined.items + joined.count))
			joined.count += chunk->size;
		joined.items[joined.count] = '\0';
	}
	*size = joined.count;
	return joined.items;
}

void lsk_stream_add_trace_queues(struct lsk_stream *stream, struct lsk_segments *segments)
{
	if (stream->source->add_trace_queues)
		stream->source->add_trace_queues(stream->source, segments);
	lsk_stream_rewind(stream);
}

/* Returns whether the chunk was an object, whose keys are now in @json. */
static bool description_add(struct lsk_stream *stream, const struct lsk_chunk *chunk, json_t *json)
{
	g_autofree char *text = lsk_alloc(chunk->size + 1);
	json_t *part = NULL;
	bool added;

	if (!lsk_stream_chunk_read(stream, chunk, text))
		part = json_loadb(text, chunk->size, 0, NULL);
	added = json_object_update(json, part) == 0;
	if (!added)
		lsk_input_damage(&stream->input, "has a description that is not a JSON object");
	json_decref(part);
	return added;
}

static int description_read(struct lsk_stream *stream)
{
	const char *name = stream->input.name;
	bool described = false, ended = false;
	json_t *json = json_object();
	size_t bytes = 0;

	lsk_vec_for_each(chunk, &stream->chunks.index) {
		if (chunk->kind != LSK_CHUNK_META && chunk->kind != LSK_CHUNK_END)
			continue;
		bytes += chunk->size;
		if (bytes > DESCRIPTION_MAX_BYTES) {
			json_decref(json);
			return lsk_fail(LSK_ERR_DATA, "%s has a description of over %u MiB", name,
					DESCRIPTION_MAX_BYTES >> 20);
		}
		if (description_add(stream, chunk, json)) {
			described |= chunk->kind == LSK_CHUNK_META;
			ended |= chunk->kind == LSK_CHUNK_END;
		}
	}

	if (lsk_description_decode(&stream->description, json))
		return lsk_fail(LSK_ERR_DATA, "cannot read %s: %s", name, lsk_error_message());
	if (!described)
		return lsk_fail(
			LSK_ERR_DATA,
			"%s is cut short or damaged before its description; record it again", name);
	stream->description.ended = ended;
	if (!ended)
		lsk_input_damage(&stream->input,
				 "is cut short: its recorder was killed, or still runs");
	return 0;
}

static int capture_open(struct lsk_stream *stream)
{
	struct lsk_clock_pair *pairs;
	size_t size;
	int err;

	if (lsk_perf_recognise(&stream->input)) {
		lsk_timebase_init(&stream->timebase, NULL, 0, 0);
		if (stream->input.directory)
			lsk_perf_kcore_open(&stream->kcore, stream->input.name, &stream->chunks);
		stream->source = lsk_perf_open(&stream->input, &stream->description);
		return stream->source ? 0 : LSK_ERR_DATA;
	}
	err = lsk_chunks_open(&stream->chunks, &stream->input);
	if (err)
		return err;
	err = description_read(stream);
	if (err)
		return err;
	pairs = lsk_stream_chunks_join(stream, LSK_CHUNK_CLOCK, &size);
	lsk_timebase_init(&stream->timebase, pairs, size / sizeof(*pairs),
			  stream->description.tsc_khz);
	stream->source = lsk_merge_new(&stream->chunks, &stream->description);
	return 0;
}

bool lsk_stream_recognise(const struct lsk_input *input)
{
	char magic[sizeof(LSK_FILE_MAGIC)] = "";

	lsk_input_read(input, 0, magic, sizeof(magic) - 1);
	return strcmp(magic, LSK_FILE_MAGIC) == 0 || lsk_perf_recognise(input);
}

struct lsk_stream *lsk_stream_open_input(const struct lsk_input *input)
{
	struct lsk_stream *stream = lsk_alloc(sizeof(*stream));

	stream->input = (struct lsk_input){ .name = lsk_strdup(input->name),
					    .fd = fcntl(input->fd, F_DUPFD_CLOEXEC, 0),
					    .size = input->size,
					    .directory = input->directory };
	if (stream->input.fd < 0)
		lsk_error_set("cannot open %s again: %m", input->name);
	if (stream->input.fd < 0 || capture_open(stream)) {
		lsk_stream_close(stream);
		return NULL;
	}
	lsk_stream_select(stream, LSK_EVENTS_DEFAULT);
	return stream;
}

static int head_check(const struct lsk_input *head)
{
	if (lsk_stream_recognise(head))
		return 0;
	return lsk_fail(LSK_ERR_DATA, "%s is not a capture; 'lowskid record' makes one",
			head->name);
}

struct lsk_stream *lsk_stream_open(const char *path)
{
	struct lsk_stream *stream = NULL;
	struct lsk_input input;

	if (!lsk_input_open_checked(&input, path, head_check))
		stream = lsk_stream_open_input(&input);
	lsk_input_close(&input);
	return stream;
}

void lsk_stream_close(struct lsk_stream *stream)
{
	if (!stream)
		return;
	if (stream->source)
		stream->source->free(stream->source);
	lsk_stamp_decoder_free(stream->stamps.decoder);
	lsk_vec_free(&stream->stamps.content);
	lsk_timebase_free(&stream->timebase);
	lsk_description_free(&stream->description);
	lsk_perf_kcore_close(&stream->kcore);
	lsk_chunks_close(&stream->chunks);
	lsk_input_close(&stream->input);
	free(stream);
}

const char *lsk_stream_name(const struct lsk_stream *stream)
{
	return stream->input.name;
}

int64_t lsk_stream_created_ns(const struct lsk_stream *stream)
{
	struct statx file;

	if (statx(stream->input.fd, "", AT_EMPTY_PATH, STATX_BTIME, &file) ||
	    !(file.stx_mask & STATX_BTIME))
		return 0;
	return lsk_timespec_ns((struct timespec){ file.stx_btime.tv_sec, file.stx_btime.tv_nsec });
}

int64_t lsk_stream_modified_ns(const struct lsk_stream *stream)
{
	struct stat file;

	return fstat(stream->input.fd, &file) ? 0 : lsk_timespec_ns(file.st_mtim);
}

struct lsk_input *lsk_stream_input(struct lsk_stream *stream)
{
	return &stream->input;
}

const struct lsk_description *lsk_stream_description(const struct lsk_stream *stream)
{
	return &stream->description;
}

const char *lsk_stream_damage(const struct lsk_stream *stream)
{
	return stream->input.damage;
}

static __attribute__((noinline)) void stamps_feed(struct lsk_stream *stream)
{
	struct stamps *stamps = &stream->stamps;
	const struct lsk_chunk *chunk =
		lsk_stream_chunk_next(stream, LSK_CHUNK_STAMPS, stamps->chunk);

	stamps->chunk = chunk;
	/* Messages that reach past a damaged chunk would lack stamps. */
	stamps->all_fed =
		!chunk || lsk_stream_chunk_read(stream, chunk,
						lsk_vec_reserve(&stamps->content, chunk->size));
	if (stamps->all_fed)
		lsk_stamp_decoder_flush(stamps->decoder, UINT64_MAX);
	else
		lsk_stamp_decoder_feed(stamps->decoder, stamps->content.items, chunk->size);
}

static inline bool stamp_read(struct lsk_stream *stream)
{
	struct stamps *stamps = &stream->stamps;
	struct lsk_event *event = &stamps->event;

	if (stamps->status <= 0)
		return false;
	while (!(stamps->status = lsk_stamp_decoder_next(stamps->decoder, &event->stamp)) &&
	       !stamps->all_fed)
		stamps_feed(stream);
	if (stamps->status <= 0)
		return false;
	/* The announcement of a ring has no time of its own. */
	if (event->stamp->kind != LSK_ENTRY_RING)
		event->time = event->stamp->tsc;
	event->cpu = event->stamp->cpu;
	event->pid = event->stamp->thread->pid;
	event->tid = event->stamp->thread->tid;
	return true;
}

static inline bool event_read(struct lsk_stream *stream)
{
	while (stream->source->next(stream->source, &stream->event)) {
		if (stream->mask & LSK_EVENT_BIT(stream->event.type))
			return true;
	}
	stream->events_ended = true;
	return false;
}

struct lsk_event *lsk_stream_next_unredacted(struct lsk_stream *stream)
{
	struct stamps *stamps = &stream->stamps;

	if (!stream->has_event && !stream->events_ended)
		stream->has_event = event_read(stream);
	if (stamps->has_event || stamp_read(stream)) {
		stamps->has_event = stream->has_event && stream->event.time <= stamps->event.time;
		if (!stamps->has_event)
			return &stamps->event;
	}
	if (stream->has_event) {
		stream->has_event = false;
		return &stream->event;
	}
	lsk_progress_clear();
	return NULL;
}

bool lsk_stream_redact(const struct lsk_stream *stream, struct lsk_event *event)
{
	return !stream->redaction || lsk_redaction_apply(stream->redaction, event);
}

const struct lsk_event *lsk_stream_next(struct lsk_stream *stream)
{
	struct lsk_event *event;

	do
		event = lsk_stream_next_unredacted(stream);
	while (event && !lsk_stream_redact(stream, event));
	return event;
}

int lsk_stream_error(const struct lsk_stream *stream)
{
	return LSK_MIN(stream->stamps.status, 0);
}

void lsk_stream_rewind(struct lsk_stream *stream)
{
	stream->source->restart(stream->source, stream->mask & LSK_EVENTS_DEFAULT);
	stream->has_event = false;
	stream->events_ended = !(stream->mask & LSK_EVENTS_DEFAULT);

	lsk_stamp_decoder_free(stream->stamps.decoder);
	lsk_vec_free(&stream->stamps.content);
	stream->stamps = (struct stamps){ .event.type = LSK_EVENT_STAMP };
	if (stream->mask & LSK_EVENTS_STAMPS) {
		stream->stamps.decoder = lsk_stamp_decoder_new();
		stream->stamps.status = 1;
	}
}

void lsk_stream_select(struct lsk_stream *stream, unsigned int mask)
{
	stream->mask = mask;
	lsk_stream_rewind(stream);
}

void lsk_stream_set_redaction(struct lsk_stream *stream, struct lsk_redaction *redaction)
{
	stream->redaction = redaction;
}

/* A capture without samples is spanned by its kernel events. */
void lsk_stream_find_span(struct lsk_stream *stream, uint64_t *first, uint64_t *last)
{
	const struct lsk_event *event;

	lsk_stream_select(stream, LSK_EVENT_BIT(LSK_EVENT_SAMPLE));
	event = lsk_stream_next(stream);
	if (!event) {
		lsk_stream_select(stream, LSK_EVENT_BIT(LSK_EVENT_KERNEL));
		event = lsk_stream_next(stream);
	}
	*first = event ? event->time : lsk_stream_description(stream)->start_time;
	if (last)
		*last = event ? *first : lsk_stream_description(stream)->stop_time;
	while (last && (event = lsk_stream_next(stream)))
		*last = event->time;
	lsk_stream_select(stream, LSK_EVENTS_DEFAULT);
}

double lsk_stream_ns_per_tick(const struct lsk_stream *stream)
{
	return stream->timebase.ns_per_tick;
}

uint64_t lsk_stream_time_to_ns(const struct lsk_stream *stream, uint64_t ticks)
{
	return lsk_timebase_to_ns(&stream->timebase, ticks);
}

uint64_t lsk_stream_time_from_ns(const struct lsk_stream *stream, uint64_t ns)
{
	return lsk_timebase_from_ns(&stream->timebase, ns);
}
