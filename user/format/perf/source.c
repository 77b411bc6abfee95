// SPDX-License-Identifier: GPL-2.0
/*
 * A perf.data file as events in time order. perf empties each CPU's buffer in turn and then marks
 * a round, so whatever is older than the newest record of the round before last has all come.
 */
#include <sys/sysmacros.h>

#include "base/containers/pool.h"
#include "format/perf/aux.h"
#include "format/perf/chains.h"
#include "format/perf/sample.h"
#include "format/reorder.h"
#include "format/source.h"
#include "pmu/model.h"

/* A file that marks no rounds is sorted in pieces of this size, and no call chain is sought further. */
#define PENDING_MAX_BYTES (256U << 20)

/* The record whose turn has come. */
struct held {
	struct lsk_perf_record record;
	struct lsk_perf_identity identity;
};

struct perf_source {
	struct lsk_source source;
	struct lsk_perf_header header;
	struct lsk_perf_records records;
	struct lsk_description *description;
	bool pebs_has_branches;

	struct progress {
		struct lsk_pool copies;
		struct lsk_reorder pending;
		size_t pending_bytes;
		const char *held_end; /* Of the last that was held, if that is in the file. */
		uint64_t newest;
		uint64_t newest_of_round;
		uint64_t complete;
		uint64_t now;
		bool drained;
		/* The current one, and the one that was last looked at for its time. */
		struct held held[2];
		bool current;
		void *copy; /* Of the current one in the pool, or NULL. */
		struct lsk_perf_chains chains;
		struct lsk_map counts; /* The last value of each counter, by counter_key(). */
		struct lsk_map id_numbers;
		struct lsk_map thread_numbers;
		uint32_t last_number;
		uint64_t dropped;
		uint64_t lost_from_rings;
		uint64_t lost_in_totals;
	} progress;

	struct lsk_perf_sample storage;
	struct lsk_event leader;
	struct lsk_record_switch context_switch;
};

static void record_drop(struct perf_source *perf)
{
	lsk_input_damage(perf->records.input,
			 "has records that do not fit their events, and those are left out");
}

static bool type_is_wanted(uint32_t type)
{
	const uint32_t wanted =
		1U << PERF_RECORD_SAMPLE | 1U << PERF_RECORD_MMAP | 1U << PERF_RECORD_MMAP2 |
		1U << PERF_RECORD_COMM | 1U << PERF_RECORD_FORK | 1U << PERF_RECORD_EXIT |
		1U << PERF_RECORD_LOST | 1U << PERF_RECORD_LOST_SAMPLES |
		1U << PERF_RECORD_THROTTLE | 1U << PERF_RECORD_SWITCH |
		1U << PERF_RECORD_SWITCH_CPU_WIDE | 1U << LSK_PERF_RECORD_CALLCHAIN_DEFERRED;

	return type < 32 && (wanted >> type & 1);
}

/* Returns where the record will stay, header and all. */
static const void *record_keep(struct progress *progress, const struct lsk_perf_record *record,
			       void **copy)
{
	if (record->lasts)
		return record->body.at - sizeof(record->header);
	*copy = lsk_pool_take(&progress->copies, record->header.size);
	memcpy(mempcpy(*copy, &record->header, sizeof(record->header)), record->body.at,
	       record->body.left);
	return *copy;
}

/* Records that lie in order in the file wait as one, and so take no memory. */
static bool record_append(struct progress *progress, const struct lsk_perf_record *record,
			  uint64_t time)
{
	struct lsk_pending *last = NULL;

	if (record->lasts && record->body.at - sizeof(record->header) == progress->held_end)
		last = lsk_reorder_extend(&progress->pending, time);
	if (last)
		last->size += record->header.size;
	return last;
}

static void record_hold(struct perf_source *perf, const struct lsk_perf_record *record)
{
	struct progress *progress = &perf->progress;
	struct lsk_pending pending = { .size = record->header.size };
	struct lsk_perf_identity identity;

	if (!lsk_perf_identify(&perf->header, record, &identity)) {
		record_drop(perf);
		return;
	}
	/* Totals, of losses and of time off the CPU, have no time of their own. */
	pending.time = identity.time;
	if (identity.time >= LSK_PERF_OFF_CPU_TIME ||
	    (!identity.time && record->header.type == PERF_RECORD_LOST_SAMPLES))
		pending.time = progress->newest;

	if (pending.time == identity.time && record_append(progress, record, pending.time)) {
		pending.record = (const void *)progress->held_end;
	} else {
		pending.record = record_keep(progress, record, &pending.copy);
		lsk_reorder_add(&progress->pending, &pending);
	}
	progress->held_end = record->lasts ? record->body.at + record->body.left : NULL;
	progress->newest = LSK_MAX(progress->newest, pending.time);
	progress->pending_bytes += sizeof(pending) + record->header.size;

	if (record->header.type == LSK_PERF_RECORD_CALLCHAIN_DEFERRED) {
		struct lsk_cursor body = { (const char *)(pending.record + 1),
					   .left = record->body.left };

		lsk_perf_chains_add(&progress->chains, identity.tid, &body);
	}
}

/*
 * The first of the records in @size bytes. Its identity is worked out again, which is cheaper than
 * the memory to keep it in. It can fail to fit only if the file has changed meanwhile.
 */
static void record_resume(const struct perf_source *perf, struct held *held, const void *records,
			  size_t size)
{
	struct lsk_perf_record *record = &held->record;
	const size_t head = sizeof(record->header);

	memcpy(&record->header, records, head);
	if (record->header.size >= head && record->header.size + head <= size &&
	    record->header.size % sizeof(uint64_t) == 0)
		size = record->header.size;
	record->body = (struct lsk_cursor){ (const char *)records + head, .left = size - head };
	if (!lsk_perf_identify(&perf->header, record, &held->identity) ||
	    record->header.size != size)
		record->body.overrun = true;
	if (held->identity.time >= LSK_PERF_OFF_CPU_TIME)
		held->identity.cpu = -1;
}

/* Returns the first record of @oldest. Those after it go on waiting. */
static const struct held *oldest_take(struct perf_source *perf, const struct lsk_pending *oldest)
{
	struct progress *progress = &perf->progress;
	struct held *following = &progress->held[progress->current];
	struct held *first = &progress->held[progress->current ^= 1];
	const struct lsk_cursor *body = &first->record.body;
	struct lsk_pending *rest;
	size_t size;

	if (oldest->copy || body->at != (const char *)(oldest->record + 1))
		record_resume(perf, first, oldest->record, oldest->size);
	size = sizeof(first->record.header) + body->left;
	progress->copy = oldest->copy;
	progress->now = LSK_MAX(progress->now, oldest->time);
	progress->pending_bytes -= LSK_MIN(sizeof(*oldest) + size, progress->pending_bytes);
	if (size == oldest->size) {
		lsk_reorder_take(&progress->pending);
		return first;
	}
	record_resume(perf, following, body->at + body->left, oldest->size - size);
	rest = lsk_reorder_shorten(&progress->pending, following->identity.time);
	rest->record = (const void *)(body->at + body->left);
	rest->size -= size;
	return first;
}

static void record_read(struct perf_source *perf)
{
	struct progress *progress = &perf->progress;
	struct lsk_perf_record record;

	if (!lsk_perf_records_next(&perf->records, &record)) {
		progress->drained = true;
	} else if (type_is_wanted(record.header.type)) {
		record_hold(perf, &record);
	} else if (record.header.type == LSK_PERF_RECORD_FINISHED_ROUND) {
		progress->complete = progress->newest_of_round;
		progress->newest_of_round = progress->newest;
	} else if (record.header.type == LSK_PERF_RECORD_BUILD_ID) {
		lsk_perf_header_add_build_id(&perf->header, &record);
	}
}

static bool can_read_ahead(const struct progress *progress)
{
	return !progress->drained && progress->pending_bytes <= PENDING_MAX_BYTES;
}

/* The oldest record, which holds until the next call, or NULL. */
static const struct held *record_advance(struct perf_source *perf)
{
	struct progress *progress = &perf->progress;
	const struct lsk_pending *oldest;

	lsk_pool_give(&progress->copies, g_steal_pointer(&progress->copy));
	for (;;) {
		oldest = lsk_reorder_peek(&progress->pending);
		if (!can_read_ahead(progress) || (oldest && oldest->time <= progress->complete))
			break;
		record_read(perf);
	}
	return oldest ? oldest_take(perf, oldest) : NULL;
}

static uint64_t number_get(struct progress *progress, struct lsk_map *numbers, uint64_t key)
{
	struct lsk_map_entry *entry = lsk_map_insert(numbers, key);

	if (!entry->number)
		entry->number = ++progress->last_number;
	return entry->number;
}

/* An inherited counter has its parent's id, but counts for its own thread alone. */
static uint64_t counter_key(struct perf_source *perf, uint64_t id)
{
	const struct lsk_event *leader = &perf->leader;
	struct progress *progress = &perf->progress;
	uint64_t key = number_get(progress, &progress->id_numbers, id);

	if (perf->header.events.items[leader->sample.event].attr.inherit)
		key |= number_get(progress, &progress->thread_numbers, leader->tid) << 32;
	return key;
}

/* With leader sampling, each counter that has moved is a sample, of how far it moved. */
static bool member_next(struct perf_source *perf, struct lsk_event *event)
{
	struct lsk_perf_counters *counters = &perf->storage.counters;

	while (counters->left) {
		uint64_t value = counters->next[0], id = counters->next[counters->id_word];
		const struct lsk_map_entry *member = lsk_map_find(&perf->header.event_by_id, id);
		struct lsk_map_entry *last =
			lsk_map_insert(&perf->progress.counts, counter_key(perf, id));
		uint64_t before = last->number;

		counters->next += counters->stride;
		counters->left--;
		last->number = value;
		if (!member || value <= before)
			continue;
		*event = perf->leader;
		event->sample.event = member->number;
		event->sample.period = value - before;
		return true;
	}
	return false;
}

/* A thread may sleep for long before it returns to user mode, and many rounds pass. */
static void chain_attach(struct perf_source *perf, struct lsk_event *event)
{
	struct progress *progress = &perf->progress;
	const struct lsk_perf_chain *chain;

	for (;;) {
		chain = lsk_perf_chains_find(&progress->chains, event->tid, perf->storage.cookie);
		if (chain || !can_read_ahead(progress))
			break;
		record_read(perf);
	}
	if (!chain)
		return;
	event->sample.user_stack = chain->addresses;
	event->sample.nr_user_stack = chain->count;
}

static bool sample_decode(struct perf_source *perf, const struct held *held,
			  struct lsk_event *event)
{
	const struct lsk_perf_event *source = &perf->header.events.items[held->identity.event];

	event->type = LSK_EVENT_SAMPLE;
	if (!lsk_perf_sample_decode(&perf->storage, &source->attr, source->off_cpu, &held->record,
				    event)) {
		perf->storage.counters.left = 0;
		record_drop(perf);
		return false;
	}
	event->sample.event = held->identity.event;
	event->sample.branches_retired = event->sample.exact && perf->pebs_has_branches;
	if (perf->storage.cookie)
		chain_attach(perf, event);
	if (!perf->storage.counters.left)
		return true;
	perf->leader = *event;
	return member_next(perf, event);
}

static struct lsk_inode inode_decode(const uint8_t *identity)
{
	struct {
		uint32_t major, minor;
		uint64_t number, generation;
	} given;

	memcpy(&given, identity, sizeof(given));
	return (struct lsk_inode){ makedev(given.major, given.minor), given.number,
				   given.generation };
}

static bool mmap_decode(struct perf_source *perf, const struct perf_event_header *header,
			struct lsk_cursor *body, struct lsk_event *event)
{
	unsigned int mode = header->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const struct lsk_perf_build_id *id;
	const uint8_t *identity = NULL;

	event->type = LSK_EVENT_MMAP;
	event->pid = lsk_cursor_u32(body);
	event->tid = lsk_cursor_u32(body);
	event->mmap.start = lsk_cursor_u64(body);
	event->mmap.size = lsk_cursor_u64(body);
	event->mmap.offset = lsk_cursor_u64(body);
	if (header->type == PERF_RECORD_MMAP2)
		identity = lsk_cursor_take(body, 4, sizeof(uint64_t));
	event->mmap.path = lsk_cursor_text(body, body->left);
	if (mode == PERF_RECORD_MISC_KERNEL)
		event->mmap.start = lsk_perf_kernel_address(event->mmap.start);

	event->mmap.state = NULL;
	event->mmap.inode = (struct lsk_inode){ 0 };
	event->mmap.was_gone = false;
	if (identity && (header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)) {
		event->mmap.build_id = identity + 4;
		event->mmap.build_id_size = LSK_MIN(identity[0], LSK_BUILD_ID_MAX);
	} else {
		id = lsk_perf_header_build_id(&perf->header, event->mmap.path);
		event->mmap.build_id = id ? id->bytes : (const uint8_t *)"";
		event->mmap.build_id_size = id ? id->size : 0;
		if (identity)
			event->mmap.inode = inode_decode(identity);
	}
	return !(header->misc & PERF_RECORD_MISC_MMAP_DATA) && mode <= PERF_RECORD_MISC_USER;
}

static bool task_decode(struct progress *progress, const struct perf_event_header *header,
			struct lsk_cursor *body, struct lsk_event *event)
{
	event->type = header->type == PERF_RECORD_FORK ? LSK_EVENT_FORK : LSK_EVENT_EXIT;
	event->pid = lsk_cursor_u32(body);
	event->fork.parent_pid = lsk_cursor_u32(body);
	event->tid = lsk_cursor_u32(body);
	event->fork.parent_tid = lsk_cursor_u32(body);
	/* Its id may have been another thread's. */
	if (event->type == LSK_EVENT_FORK)
		lsk_map_remove(&progress->thread_numbers, event->tid);
	else
		lsk_perf_chains_end_thread(&progress->chains, event->tid);
	/* perf makes one up for each task that was already there, which inherits nothing. */
	return event->type == LSK_EVENT_EXIT || !(header->misc & PERF_RECORD_MISC_FORK_EXEC);
}

/* Following a task, perf sees one side of each switch. On a whole CPU it sees each twice. */
static bool switch_decode(struct perf_source *perf, const struct perf_event_header *header,
			  struct lsk_cursor *body, struct lsk_event *event)
{
	struct lsk_record_switch *record = &perf->context_switch;
	bool preempted = header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	bool out = header->misc & PERF_RECORD_MISC_SWITCH_OUT;
	bool whole_cpu = header->type == PERF_RECORD_SWITCH_CPU_WIDE;

	record->next_pid = whole_cpu ? lsk_cursor_u32(body) : LSK_ID_HIDDEN;
	record->next_tid = whole_cpu ? lsk_cursor_u32(body) : LSK_ID_HIDDEN;
	if (!out) {
		record->next_pid = event->pid;
		record->next_tid = event->tid;
		event->pid = event->tid = LSK_ID_HIDDEN;
	}
	record->tsc = event->time;
	record->head = (struct lsk_record){
		.type = LSK_RECORD_SWITCH,
		.flags = out && !preempted ? LSK_SWITCH_SLEEP : LSK_SWITCH_PREEMPTED,
		.words = sizeof(*record) / sizeof(uint64_t),
		.arg = event->tid,
	};
	event->type = LSK_EVENT_KERNEL;
	event->kernel = (struct lsk_kernel_event){ LSK_RECORD_SWITCH, record->head.flags,
						   event->tid, (struct lsk_record_timed *)record };
	return out || !whole_cpu;
}

/* As it ends, perf adds each event's total of losses, which the rings have reported already. */
static bool loss_decode(struct progress *progress, const struct held *held, struct lsk_cursor *body,
			struct lsk_event *event)
{
	uint64_t before = LSK_MAX(progress->lost_from_rings, progress->lost_in_totals);
	uint64_t count = lsk_cursor_u64(body);

	if (held->record.header.type == PERF_RECORD_LOST)
		count = lsk_cursor_u64(body);
	if (held->record.header.type == PERF_RECORD_LOST_SAMPLES && !held->identity.time)
		progress->lost_in_totals += count;
	else
		progress->lost_from_rings += count;
	event->type = LSK_EVENT_LOST;
	event->lost.cause = LSK_LOSS_SAMPLES;
	event->lost.count = LSK_MAX(progress->lost_from_rings, progress->lost_in_totals) - before;
	return event->lost.count;
}

/* Whether the record is an event. */
static bool record_decode(struct perf_source *perf, const struct held *held,
			  struct lsk_cursor *body, struct lsk_event *event)
{
	const struct perf_event_header *header = &held->record.header;

	event->time = perf->progress.now;
	event->cpu = held->identity.cpu;
	event->pid = held->identity.pid;
	event->tid = held->identity.tid;
	switch (header->type) {
	case PERF_RECORD_SAMPLE:
		return sample_decode(perf, held, event);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return mmap_decode(perf, header, body, event);
	case PERF_RECORD_COMM:
		event->type = LSK_EVENT_COMM;
		event->pid = lsk_cursor_u32(body);
		event->tid = lsk_cursor_u32(body);
		event->comm.name = lsk_cursor_text(body, body->left);
		event->comm.exec = header->misc & PERF_RECORD_MISC_COMM_EXEC;
		return true;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return task_decode(&perf->progress, header, body, event);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return switch_decode(perf, header, body, event);
	case LSK_PERF_RECORD_CALLCHAIN_DEFERRED:
		lsk_perf_chains_pass(&perf->progress.chains, event->tid, lsk_cursor_u64(body));
		return false;
	case PERF_RECORD_THROTTLE:
		event->type = LSK_EVENT_LOST;
		event->lost.cause = LSK_LOSS_THROTTLES;
		event->lost.count = 1;
		return true;
	default:
		if (header->type == PERF_RECORD_LOST ||
		    !(header->misc & LSK_PERF_MISC_LOST_TO_FILTER))
			return loss_decode(&perf->progress, held, body, event);
		perf->progress.dropped += lsk_cursor_u64(body);
		perf->description->dropped = perf->progress.dropped;
		return false;
	}
}

static bool source_next(struct lsk_source *source, struct lsk_event *event)
{
	struct perf_source *perf = (struct perf_source *)source;
	const struct held *held;

	if (member_next(perf, event))
		return true;
	while ((held = record_advance(perf))) {
		struct lsk_cursor body = held->record.body;
		bool wanted = !body.overrun && record_decode(perf, held, &body, event);

		if (body.overrun)
			record_drop(perf);
		else if (wanted)
			return true;
	}
	return false;
}

static void progress_clear(struct perf_source *perf)
{
	struct progress *progress = &perf->progress;

	lsk_reorder_free(&progress->pending);
	lsk_perf_chains_free(&progress->chains);
	lsk_map_free(&progress->counts);
	lsk_map_free(&progress->id_numbers);
	lsk_map_free(&progress->thread_numbers);
	lsk_pool_free(&progress->copies);
	*progress = (struct progress){ 0 };
	perf->storage.counters.left = 0;
}

static void source_restart(struct lsk_source *source, unsigned int mask)
{
	struct perf_source *perf = (struct perf_source *)source;

	(void)mask;
	progress_clear(perf);
	lsk_perf_records_rewind(&perf->records);
}

static void *source_find(struct lsk_source *source, enum lsk_chunk_kind kind, size_t *size)
{
	return lsk_perf_kernel_find(&((struct perf_source *)source)->header, kind, size);
}

static void source_add_trace_queues(struct lsk_source *source, struct lsk_segments *segments)
{
	struct perf_source *perf = (struct perf_source *)source;

	lsk_perf_aux_add_trace_queues(&perf->header, &perf->records, &perf->description->trace,
				      segments);
}

static void source_free(struct lsk_source *source)
{
	struct perf_source *perf = (struct perf_source *)source;

	progress_clear(perf);
	lsk_perf_sample_free(&perf->storage);
	lsk_perf_records_free(&perf->records);
	lsk_perf_header_free(&perf->header);
	free(perf);
}

/* The LBRs then come in the PEBS record and not from the interrupt. */
static bool pebs_has_branches(const struct lsk_described_cpu *cpu)
{
	return cpu && cpu->vendor == LSK_VENDOR_INTEL &&
	       lsk_cpu_has_adaptive_pebs(cpu->family, cpu->model);
}

bool lsk_perf_recognise(const struct lsk_input *input)
{
	char magic[sizeof(LSK_PERF_MAGIC)] = "";

	lsk_input_read(input, 0, magic, sizeof(magic) - 1);
	return strcmp(magic, LSK_PERF_MAGIC) == 0 || strcmp(magic, LSK_PERF_MAGIC_SWAPPED) == 0;
}

struct lsk_source *lsk_perf_open(struct lsk_input *input, struct lsk_description *description)
{
	struct perf_source *perf = lsk_alloc(sizeof(*perf));

	perf->source = (struct lsk_source){ .restart = source_restart,
					    .next = source_next,
					    .free = source_free,
					    .find = source_find,
					    .add_trace_queues = source_add_trace_queues };
	perf->description = description;
	if (lsk_perf_header_read(&perf->header, &perf->records, input) ||
	    lsk_description_decode(description, lsk_perf_describe(&perf->header))) {
		source_free(&perf->source);
		return NULL;
	}
	description->ended = !input->damage;
	perf->pebs_has_branches = pebs_has_branches(lsk_description_cpu(description, 0));
	return &perf->source;
}
