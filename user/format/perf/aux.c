// SPDX-License-Identifier: GPL-2.0
/*
 * perf copies each buffer in pieces that end anywhere, and says who ran only by the times of its
 * switch records. In snapshot mode the pieces may overlap.
 */
#include "format/perf/aux.h"

#include <string.h>

#include "base/cpuset.h"
#include "format/hardware/pt_packets.h"
#include "format/perf/sample.h"

#define READ_BYTES (256U << 10)
#define PADDING	   8

struct piece {
	uint64_t file_offset;
	uint64_t position; /* In the buffer's whole stream. */
	uint64_t size;
};

struct aux_buffer {
	struct lsk_trace_queue queue;
	struct lsk_input *input;
	const struct lsk_described_trace *trace;
	int cpu;
	LSK_VEC(struct piece) pieces;
	LSK_VEC(uint64_t) cuts; /* Positions at which the buffer was full, in order. */
	LSK_VEC(struct lsk_owner) owners;
	struct lsk_owner running;

	struct aux_progress {
		size_t piece;
		uint64_t within;
		size_t cut;
		uint64_t position;
		bool broken; /* The next byte does not follow from those held. */
		uint64_t time;
	} progress;
	LSK_VEC(uint8_t) held;
	size_t taken;
};

/* Loads more bytes that follow without a gap, if there are any. */
static bool bytes_load(struct aux_buffer *buffer)
{
	struct aux_progress *progress = &buffer->progress;
	const struct piece *piece;
	uint64_t size;

	if (progress->broken || progress->piece == buffer->pieces.count)
		return false;
	piece = &buffer->pieces.items[progress->piece];
	progress->position = piece->position + progress->within;
	size = LSK_MIN(piece->size - progress->within, READ_BYTES);
	while (progress->cut < buffer->cuts.count &&
	       buffer->cuts.items[progress->cut] <= progress->position)
		progress->cut++;
	if (progress->cut < buffer->cuts.count &&
	    buffer->cuts.items[progress->cut] - progress->position <= size) {
		size = buffer->cuts.items[progress->cut] - progress->position;
		progress->broken = true;
	}

	buffer->held.count -= buffer->taken;
	lsk_vec_reserve(&buffer->held, buffer->taken + buffer->held.count + size);
	memmove(buffer->held.items, buffer->held.items + buffer->taken, buffer->held.count);
	buffer->taken = 0;
	if (lsk_input_read(buffer->input, piece->file_offset + progress->within,
			   buffer->held.items + buffer->held.count, size))
		buffer->held.count += size;
	else
		progress->broken = true;

	progress->within += size;
	if (progress->within == piece->size) {
		progress->within = 0;
		if (++progress->piece < buffer->pieces.count &&
		    piece[1].position != piece->position + piece->size)
			progress->broken = true;
	}
	return true;
}

static uint64_t sync_time(const struct aux_buffer *buffer, const struct lsk_pt_sync *sync)
{
	return sync->tsc ? lsk_pt_time(buffer->trace, sync->tsc, 0) : buffer->progress.time;
}

/* Finds the first whole synchronisation point from byte @skip of what is held and to come. */
static bool sync_await(struct aux_buffer *buffer, size_t skip, struct lsk_pt_sync *sync)
{
	do {
		size_t size = buffer->held.count - buffer->taken;

		if (size > skip &&
		    lsk_pt_sync_find(buffer->held.items + buffer->taken + skip, size - skip,
				     sync) &&
		    sync->size) {
			sync->offset += skip;
			return true;
		}
		if (size > LSK_SEGMENT_MAX_SIZE)
			break;
	} while (bytes_load(buffer));
	return false;
}

static void segment_cut(struct aux_buffer *buffer, struct lsk_segment *segment)
{
	struct lsk_segment_header *head = &segment->head;
	struct lsk_pt_sync first, next;
	bool has_next = sync_await(buffer, 0, &first);

	if (has_next && !first.offset) {
		head->begin = sync_time(buffer, &first);
		has_next = sync_await(buffer, first.size, &next);
	} else {
		head->flags |= LSK_SEGMENT_UNSYNCED;
		next = first;
	}
	head->own_size = has_next ? next.offset : buffer->held.count - buffer->taken;
	head->size = head->own_size + (has_next ? next.size : 0);
	head->end = has_next && next.tsc ? sync_time(buffer, &next) : UINT64_MAX;
	segment->bytes = lsk_resize(NULL, head->size + 1, 1);
	memcpy(segment->bytes, buffer->held.items + buffer->taken, head->size);
	buffer->taken += head->own_size;
}

static bool segment_take(struct aux_buffer *buffer, struct lsk_segment *segment)
{
	struct aux_progress *progress = &buffer->progress;

	*segment = (struct lsk_segment){
		.head = { .pid = buffer->running.pid,
			  .tid = buffer->running.tid,
			  .begin = progress->time },
		.cpu = buffer->cpu,
		.owners = buffer->owners.items,
		.nr_owners = buffer->owners.count,
	};
	while (buffer->taken == buffer->held.count) {
		if (progress->broken) {
			progress->broken = false;
			segment->head.flags = LSK_SEGMENT_LOST;
			segment->head.end = UINT64_MAX;
			return true;
		}
		if (!bytes_load(buffer))
			return false;
	}
	segment_cut(buffer, segment);
	return true;
}

static bool aux_buffer_next(struct lsk_trace_queue *base, struct lsk_segment *segment)
{
	struct aux_buffer *buffer = (struct aux_buffer *)base;

	while (segment_take(buffer, segment)) {
		/* An earlier snapshot has had this one. */
		if (segment->head.begin && segment->head.begin <= buffer->progress.time &&
		    !segment->head.flags) {
			free(segment->bytes);
			continue;
		}
		buffer->progress.time = segment->head.begin;
		return true;
	}
	return false;
}

static void aux_buffer_seek(struct lsk_trace_queue *base, uint64_t time)
{
	struct aux_buffer *buffer = (struct aux_buffer *)base;

	(void)time;
	buffer->progress = (struct aux_progress){ 0 };
	buffer->held.count = buffer->taken = 0;
}

static void aux_buffer_free(struct lsk_trace_queue *base)
{
	struct aux_buffer *buffer = (struct aux_buffer *)base;

	lsk_vec_free(&buffer->pieces);
	lsk_vec_free(&buffer->cuts);
	lsk_vec_free(&buffer->owners);
	lsk_vec_free(&buffer->held);
	free(buffer);
}

struct indexer {
	struct lsk_input *input;
	const struct lsk_described_trace *trace;
	struct lsk_segments *segments;
	struct lsk_map buffers; /* By CPU, or else by thread. */
};

static struct aux_buffer *buffer_get(struct indexer *indexer, int cpu, uint32_t tid)
{
	bool by_cpu = indexer->trace->per_cpu;
	struct lsk_map_entry *entry =
		lsk_map_insert(&indexer->buffers, by_cpu ? (uint32_t)cpu : tid);
	struct aux_buffer *buffer = entry->pointer;

	if (buffer)
		return buffer;
	entry->pointer = buffer = lsk_alloc(sizeof(*buffer));
	*buffer = (struct aux_buffer){
		.queue = { aux_buffer_seek, aux_buffer_next, .free = aux_buffer_free },
		.input = indexer->input,
		.trace = indexer->trace,
		.cpu = by_cpu && cpu >= 0 && cpu < LSK_MAX_CPUS ? cpu : -1,
		.running = { 0, by_cpu ? LSK_ID_HIDDEN : tid, by_cpu ? LSK_ID_HIDDEN : tid },
	};
	lsk_vec_push(&indexer->segments->queues, &buffer->queue);
	return buffer;
}

static void piece_add(struct indexer *indexer, struct lsk_perf_record *record)
{
	struct piece piece = { .file_offset = record->payload, .size = record->payload_size };
	struct aux_buffer *buffer;
	uint32_t tid;

	piece.position = lsk_cursor_u64(&record->body);
	lsk_cursor_take(&record->body, 1, sizeof(uint64_t) + sizeof(uint32_t));
	tid = lsk_cursor_u32(&record->body);
	buffer = buffer_get(indexer, (int)lsk_cursor_u32(&record->body), tid);
	if (record->body.overrun || !piece.size || piece.size > indexer->input->size)
		return;
	if (buffer->pieces.count) {
		struct piece *last = &buffer->pieces.items[buffer->pieces.count - 1];
		uint64_t padding = last->position + last->size - piece.position;

		if (padding < LSK_MIN(PADDING, last->size))
			last->size -= padding;
	}
	lsk_vec_push(&buffer->pieces, piece);
}

static void owner_end(struct aux_buffer *buffer, uint64_t time)
{
	buffer->running.until = time;
	if (buffer->running.tid != LSK_ID_HIDDEN)
		lsk_vec_push(&buffer->owners, buffer->running);
}

static void record_index(struct indexer *indexer, struct lsk_perf_record *record,
			 const struct lsk_perf_identity *who)
{
	struct aux_buffer *buffer = buffer_get(indexer, who->cpu, who->tid);
	struct lsk_owner named = { 0, who->pid, who->tid };
	uint32_t type = record->header.type;

	if (type == PERF_RECORD_AUX) {
		uint64_t end = lsk_cursor_u64(&record->body);

		end += lsk_cursor_u64(&record->body);
		if (lsk_cursor_u64(&record->body) & PERF_AUX_FLAG_TRUNCATED)
			lsk_vec_push(&buffer->cuts, end);
	} else if (type == PERF_RECORD_EXIT) {
		/* Following tasks, perf records no switch after an exit. */
		if (indexer->trace->per_cpu && !indexer->trace->whole_cpus)
			owner_end(buffer, who->time);
	} else if (type == PERF_RECORD_ITRACE_START ||
		   !(record->header.misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		buffer->running = named;
	} else if (indexer->trace->per_cpu) {
		if (who->tid != LSK_ID_HIDDEN)
			buffer->running = named;
		owner_end(buffer, who->time);
	}
}

void lsk_perf_aux_add_trace_queues(const struct lsk_perf_header *header,
				   struct lsk_perf_records *records,
				   const struct lsk_described_trace *trace,
				   struct lsk_segments *segments)
{
	const uint32_t wanted = 1U << PERF_RECORD_AUX | 1U << PERF_RECORD_ITRACE_START |
				1U << PERF_RECORD_SWITCH | 1U << PERF_RECORD_SWITCH_CPU_WIDE |
				1U << PERF_RECORD_EXIT;
	struct indexer indexer = { records->input, trace, segments, { 0 } };
	struct lsk_perf_identity identity;
	struct lsk_perf_record record;

	lsk_perf_records_rewind(records);
	while (lsk_perf_records_next(records, &record)) {
		uint32_t type = record.header.type;

		if (type == LSK_PERF_RECORD_AUXTRACE)
			piece_add(&indexer, &record);
		else if (type < 32 && (wanted >> type & 1) &&
			 lsk_perf_identify(header, &record, &identity))
			record_index(&indexer, &record, &identity);
	}
	lsk_map_for_each(entry, &indexer.buffers)
		owner_end(entry->pointer, UINT64_MAX);
	lsk_map_free(&indexer.buffers);
}
