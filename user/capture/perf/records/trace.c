// SPDX-License-Identifier: GPL-2.0
#include "capture/perf/records/trace.h"

#include <string.h>

#include "format/hardware/pt_packets.h"
#include "format/segments.h"

/* A whole CPU gives no packets while a filter is not met. One segment must still fit a chunk. */
#define MAX_OWNERS (1U << 20)

struct aux_record {
	struct perf_event_header header;
	uint64_t offset;
	uint64_t size;
	uint64_t flags;
};

static void owner_add(struct lsk_perf_trace *trace, uint64_t until)
{
	const struct lsk_owner owner = { until, trace->running.pid, trace->running.tid };
	const struct lsk_owner unknown = { until, LSK_ID_HIDDEN, LSK_ID_HIDDEN };

	if (trace->owners.count < MAX_OWNERS)
		lsk_vec_push(&trace->owners, owner);
	else
		trace->owners.items[MAX_OWNERS - 1] = unknown;
}

void lsk_perf_trace_switch(struct lsk_perf_trace *trace, struct lsk_thread_id thread, uint64_t time)
{
	/* A task's event gives up its packets as the task leaves, and a filter may have left none. */
	bool may_have_packets = trace->is_whole_cpu || trace->newest >= trace->switched;

	/* Also for the same thread, which may have run on another CPU in between. */
	if (trace->running.tid && may_have_packets)
		owner_add(trace, time);
	trace->running = thread;
	trace->switched = time;
}

static size_t owners_before(const struct lsk_perf_trace *trace, uint64_t time)
{
	size_t count = 0;

	while (count < trace->owners.count && trace->owners.items[count].until < time)
		count++;
	return count;
}

static void segment_add(struct lsk_perf_trace *trace, struct lsk_segment_header head,
			const uint8_t *bytes)
{
	size_t ended = owners_before(trace, head.end), stride;
	const struct lsk_owner *owners = trace->owners.items;
	uint8_t *at;

	head.nr_owners = ended;
	head.pid = ended < trace->owners.count ? owners[ended].pid : trace->running.pid;
	head.tid = ended < trace->owners.count ? owners[ended].tid : trace->running.tid;
	stride = lsk_segment_stride(&head);
	at = lsk_vec_reserve(&trace->out, trace->out.count + stride) + trace->out.count;
	trace->out.count += stride;

	memset(at, 0, stride);
	memcpy(at, &head, sizeof(head));
	if (head.size)
		memcpy(at + sizeof(head), bytes, head.size);
	if (ended) {
		memcpy(at + stride - ended * sizeof(*owners), owners, ended * sizeof(*owners));
		trace->owners.count -= ended;
		memmove(trace->owners.items, owners + ended, trace->owners.count * sizeof(*owners));
	}
	trace->bytes += head.own_size;
	trace->time = head.end;
}

static bool sync_find(const uint8_t *bytes, size_t size, size_t skip, struct lsk_pt_sync *sync)
{
	if (skip >= size || !lsk_pt_sync_find(bytes + skip, size - skip, sync))
		return false;
	sync->offset += skip;
	return sync->size;
}

/* Returns how many of the bytes it has used. */
static size_t segment_cut(struct lsk_perf_trace *trace, const uint8_t *bytes, size_t size, bool all)
{
	struct lsk_segment_header head = { .begin = trace->time, .end = trace->newest };
	size_t room = LSK_MIN(size, LSK_SEGMENT_MAX_SIZE);
	struct lsk_pt_sync first, next;
	bool has_next = sync_find(bytes, room, 0, &first);

	if (has_next && !first.offset) {
		head.begin = lsk_pt_tsc_widen(first.tsc, trace->newest);
		has_next = sync_find(bytes, room, first.size, &next);
	} else {
		head.flags = LSK_SEGMENT_UNSYNCED;
		next = first;
	}
	if (!has_next && !all && size < LSK_SEGMENT_MAX_SIZE)
		return 0;

	head.own_size = has_next ? next.offset : room;
	head.size = head.own_size + (has_next ? next.size : 0);
	if (has_next)
		head.end = lsk_pt_tsc_widen(next.tsc, trace->newest);
	segment_add(trace, head, bytes);
	return head.own_size;
}

void lsk_perf_trace_cut(struct lsk_perf_trace *trace, bool all)
{
	size_t taken = 0, used = 1;

	while (used && taken < trace->held.count) {
		used = segment_cut(trace, trace->held.items + taken, trace->held.count - taken,
				   all);
		taken += used;
	}
	trace->held.count -= taken;
	if (taken)
		memmove(trace->held.items, trace->held.items + taken, trace->held.count);
}

/* What follows the held packets is gone, up to @time. */
static void gap_add(struct lsk_perf_trace *trace, uint64_t time)
{
	lsk_perf_trace_cut(trace, true);
	segment_add(trace,
		    (struct lsk_segment_header){ .flags = LSK_SEGMENT_LOST,
						 .begin = trace->time,
						 .end = LSK_MAX(trace->time, time) },
		    NULL);
	trace->overruns++;
}

static void packets_hold(struct lsk_perf_trace *trace, const struct lsk_perf_buffer *buffer,
			 const struct aux_record *aux)
{
	size_t offset = aux->offset & (buffer->aux_size - 1);
	size_t size = LSK_MIN(aux->size, buffer->aux_size);
	size_t first = LSK_MIN(size, buffer->aux_size - offset);
	uint8_t *at = lsk_vec_reserve(&trace->held, trace->held.count + size) + trace->held.count;

	memcpy(mempcpy(at, buffer->aux + offset, first), buffer->aux, size - first);
	trace->held.count += size;
}

bool lsk_perf_trace_take(struct lsk_perf_trace *trace, struct lsk_perf_buffer *buffer,
			 const struct perf_event_header *record, uint64_t time)
{
	const struct aux_record *aux = (const void *)record;

	/* If the record before was lost, so may be the switches that say whose packets these are. */
	if (aux->offset != buffer->page->aux_tail)
		gap_add(trace, time);
	else
		packets_hold(trace, buffer, aux);
	trace->newest = time;
	/* Orders our copy before the hardware's next writes. */
	__atomic_store_n(&buffer->page->aux_tail, aux->offset + aux->size, __ATOMIC_RELEASE);

	if (aux->flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL))
		gap_add(trace, time);
	return aux->flags & PERF_AUX_FLAG_TRUNCATED;
}

void lsk_perf_trace_free(struct lsk_perf_trace *trace)
{
	lsk_vec_free(&trace->held);
	lsk_vec_free(&trace->owners);
	lsk_vec_free(&trace->out);
}
