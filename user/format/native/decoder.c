// SPDX-License-Identifier: GPL-2.0
#include "format/native/decoder.h"

#include <string.h>

#include "format/hardware/ibs.h"
#include "format/hardware/pebs.h"
#include "format/native/rewrite.h"

#define WORDS(type) (sizeof(struct type) / sizeof(uint64_t))

/* The records that are one event each. Those of other types have no words here. */
static const struct single_event {
	enum lsk_event_type type;
	size_t words;
} single_events[UINT8_MAX + 1] = {
	[LSK_RECORD_LOST] = { LSK_EVENT_LOST, WORDS(lsk_record_lost) },
	[LSK_RECORD_THROTTLE] = { LSK_EVENT_KERNEL, WORDS(lsk_record_timed) },
	[LSK_RECORD_COUNTS] = { LSK_EVENT_KERNEL, WORDS(lsk_record_counts) },
	[LSK_RECORD_IRQ_ENTRY... LSK_RECORD_NMI] = { LSK_EVENT_KERNEL, WORDS(lsk_record_timed) },
	[LSK_RECORD_SWITCH] = { LSK_EVENT_KERNEL, WORDS(lsk_record_switch) },
	[LSK_RECORD_WAKEUP] = { LSK_EVENT_KERNEL, WORDS(lsk_record_wakeup) },
	[LSK_RECORD_MIGRATE] = { LSK_EVENT_KERNEL, WORDS(lsk_record_migrate) },
	[LSK_RECORD_FAULT_ENTRY] = { LSK_EVENT_KERNEL, WORDS(lsk_record_fault) },
	[LSK_RECORD_FAULT_EXIT] = { LSK_EVENT_KERNEL, WORDS(lsk_record_fault) },
	[LSK_RECORD_IDLE_ENTRY...
		LSK_RECORD_IPI_SEND] = { LSK_EVENT_KERNEL, WORDS(lsk_record_timed) },
	[LSK_RECORD_SMI] = { LSK_EVENT_KERNEL, WORDS(lsk_record_smi) },
	[LSK_RECORD_FREQUENCY] = { LSK_EVENT_KERNEL, WORDS(lsk_record_frequency) },
	[LSK_RECORD_RUNNING] = { LSK_EVENT_KERNEL, WORDS(lsk_record_task) },
	[LSK_RECORD_OWN_WORK] = { LSK_EVENT_KERNEL, WORDS(lsk_record_timed) },
	[LSK_RECORD_OWN_TIMER_END] = { LSK_EVENT_KERNEL, WORDS(lsk_record_timed) },
	[LSK_FILE_GAP] = { LSK_EVENT_GAP, WORDS(lsk_record_timed) },
	[LSK_SIDEBAND_MMAP] = { LSK_EVENT_MMAP, WORDS(lsk_sideband_mmap) },
	[LSK_SIDEBAND_COMM] = { LSK_EVENT_COMM, WORDS(lsk_sideband_comm) },
	[LSK_SIDEBAND_FORK] = { LSK_EVENT_FORK, WORDS(lsk_sideband_fork) },
	[LSK_SIDEBAND_EXIT] = { LSK_EVENT_EXIT, WORDS(lsk_record_task) },
	[LSK_SIDEBAND_LOST] = { LSK_EVENT_LOST, WORDS(lsk_record_lost) },
};

static const uint64_t *record_word(const struct lsk_record *record, size_t word)
{
	return (const uint64_t *)record + word;
}

static const uint64_t *record_end(const struct lsk_record *record)
{
	return record_word(record, record->words);
}

void lsk_decoder_init(struct lsk_decoder *decoder, const struct lsk_description *description,
		      int cpu, unsigned int mask)
{
	const struct lsk_described_cpu *described = lsk_description_cpu(description, cpu);

	*decoder = (struct lsk_decoder){
		.description = description,
		.cpu = described ? *described : (struct lsk_described_cpu){ .cpu = cpu },
		.leader_slot = -1,
		.mask = mask,
		.running_pid = LSK_ID_HIDDEN,
		.running_tid = LSK_ID_HIDDEN,
	};
	memset(decoder->event_of_slot, -1, sizeof(decoder->event_of_slot));
	for (size_t i = 0; i < description->nr_events; i++) {
		const struct lsk_described_event *event = &description->events[i];

		if (event->slot > UINT8_MAX || !event->period ||
		    (event->core_type && event->core_type != decoder->cpu.core_type))
			continue;
		decoder->event_of_slot[event->slot] = i;
		if (event->precise && event->slot < LSK_SLOT_IBS_OP)
			decoder->precise_slots |= 1ULL << event->slot;
	}
	for (size_t i = 0; i < description->nr_counters; i++) {
		const struct lsk_described_counter *counter = &description->counters[i];

		if (counter->samples &&
		    lsk_described_counter_is_on(counter, decoder->cpu.core_type))
			decoder->leader_slot = counter->slot;
	}
}

struct scan {
	const struct lsk_decoder *decoder;
	struct lsk_reorder *reorder;
	struct lsk_pending pending;
};

static void scan_emit(struct scan *scan, enum lsk_event_type type)
{
	scan->pending.type = type;
	if (scan->decoder->mask >> type & 1)
		lsk_reorder_add(scan->reorder, &scan->pending);
}

/* Returns the hardware record's size in words, or 0 if it is malformed. */
static size_t pebs_scan(struct scan *scan, const uint64_t *raw, size_t words)
{
	const struct lsk_decoder *decoder = scan->decoder;
	struct lsk_pebs pebs;
	uint64_t slots;

	if (!lsk_pebs_parse(decoder->cpu.pebs_format, raw, words, &pebs))
		return 0;
	scan->pending.pebs = raw;
	if (pebs.tsc)
		scan->pending.time = pebs.tsc;

	slots = pebs.counters & decoder->precise_slots;
	/* Format 2 names whichever counters had overflowed by then, which may be none. */
	if (decoder->cpu.pebs_format == 2) {
		slots = slots ?: decoder->precise_slots;
		if (slots & (slots - 1))
			slots = 0;
	}
	if (!slots)
		scan_emit(scan, LSK_EVENT_LOST);
	for (; slots; slots &= slots - 1) {
		scan->pending.event = decoder->event_of_slot[__builtin_ctzll(slots)];
		scan_emit(scan, LSK_EVENT_SAMPLE);
	}
	return pebs.words;
}

static bool batch_scan(struct scan *scan, const struct lsk_record *record)
{
	size_t at = WORDS(lsk_record_pebs);

	if (record->words < at)
		return false;
	for (uint32_t i = 0; i < record->arg; i++) {
		size_t words = pebs_scan(scan, record_word(record, at), record->words - at);

		if (!words)
			return false;
		at += words;
	}
	return true;
}

static bool part_is_valid(const struct lsk_record *part, size_t room)
{
	if (!part->words || part->words > room)
		return false;
	if (part->type == LSK_PART_LBR || part->type == LSK_PART_BRANCHES)
		return part->arg * WORDS(lsk_branch) < part->words;
	if (part->type == LSK_PART_MEMORY)
		return WORDS(lsk_part_memory) < part->words;
	if (part->type == LSK_PART_REGISTERS)
		return WORDS(lsk_snapshot) < part->words;
	if (part->type == LSK_PART_KERNEL_STACK || part->type == LSK_PART_USER_STACK)
		return part->arg < part->words;
	if (part->type == LSK_PART_IBS_OP)
		return WORDS(lsk_ibs_op) < part->words;
	if (part->type == LSK_PART_IBS_FETCH)
		return WORDS(lsk_ibs_fetch) < part->words;
	if (part->type == LSK_PART_USER_SNAPSHOT)
		return sizeof(struct lsk_snapshot) + part->arg <=
		       (part->words - 1U) * sizeof(uint64_t);
	if (part->type == LSK_PART_USER_BELOW)
		return part->arg <= (part->words - 1U) * sizeof(uint64_t);
	return true;
}

static bool sample_scan(struct scan *scan, const struct lsk_record *record)
{
	const struct lsk_record *part, *pebs = NULL;

	if (record->words < WORDS(lsk_record_sample))
		return false;
	for (size_t at = WORDS(lsk_record_sample); at < record->words; at += part->words) {
		part = (const struct lsk_record *)record_word(record, at);
		if (!part_is_valid(part, record->words - at))
			return false;
		if (part->type == LSK_PART_PEBS)
			pebs = part;
	}

	if (pebs)
		return pebs_scan(scan, record_word(pebs, 1), pebs->words - 1);
	if (record->arg == LSK_SLOT_BLOCK) {
		scan_emit(scan, LSK_EVENT_BLOCK);
		return true;
	}
	if (record->arg > UINT8_MAX || scan->decoder->event_of_slot[record->arg] < 0)
		return false;
	scan->pending.event = scan->decoder->event_of_slot[record->arg];
	scan_emit(scan, LSK_EVENT_SAMPLE);
	return true;
}

static bool single_is_valid(const struct lsk_record *record)
{
	size_t words = single_events[record->type].words;

	if (record->words < words)
		return false;
	if (record->type == LSK_RECORD_COUNTS)
		return record->arg <= (record->words - words) / WORDS(lsk_count);
	if (record->type == LSK_SIDEBAND_MMAP && record->arg > LSK_BUILD_ID_MAX)
		return false;
	if (record->type == LSK_SIDEBAND_MMAP || record->type == LSK_SIDEBAND_COMM)
		return memchr(record_word(record, words), 0,
			      (record->words - words) * sizeof(uint64_t));
	return true;
}

bool lsk_decoder_scan(const struct lsk_decoder *decoder, const struct lsk_record *record,
		      struct lsk_block *block, struct lsk_reorder *reorder)
{
	const struct single_event *single = &single_events[record->type];
	struct scan scan = { decoder, reorder, { .block = block, .record = record } };

	if (record->words >= WORDS(lsk_record_timed))
		scan.pending.time = ((const struct lsk_record_timed *)record)->tsc;
	if (record->type == LSK_RECORD_PEBS)
		return batch_scan(&scan, record);
	if (record->type == LSK_RECORD_SAMPLE)
		return sample_scan(&scan, record);

	/* A later version's type, or its cause of loss. */
	if (!single->words || (record->type == LSK_RECORD_LOST && record->arg >= LSK_LOSS_KINDS))
		return true;
	if (!single_is_valid(record))
		return false;
	scan_emit(&scan, single->type);
	return true;
}

static void branches_decode(struct lsk_decoder *decoder, const struct lsk_branch *raw, size_t count,
			    struct lsk_sample *sample)
{
	bool user_only = !(decoder->description->branches & LSK_BRANCH_KERNEL);

	sample->branches = decoder->branches;
	sample->nr_branches =
		lsk_lbr_decode(decoder->cpu.lbr_format, user_only, raw, count, decoder->branches);
}

static void snapshot_decode(struct lsk_user_snapshot *snapshot, const struct lsk_record *part)
{
	_Static_assert(sizeof(snapshot->registers) == sizeof(struct lsk_snapshot),
		       "enum lsk_register has the module's order");

	memcpy(snapshot->registers, part + 1, sizeof(snapshot->registers));
	snapshot->valid = (1U << LSK_REGS) - 1;
	snapshot->stack = (const uint8_t *)record_word(part, 1 + WORDS(lsk_snapshot));
	snapshot->size = part->arg;
	snapshot->cut = part->flags & LSK_PART_CUT;
	snapshot->i386 = part->flags & LSK_PART_I386;
}

static void memory_decode(const struct lsk_part_memory *memory, struct lsk_sample *sample)
{
	sample->has_memory = true;
	sample->memory.address = memory->address;
	sample->memory.source = memory->source;
	sample->memory.latency = memory->latency;
	sample->memory.instruction_latency = memory->instruction_latency;
	sample->memory.access = lsk_access_from_perf(memory->source);
}

static void parts_decode(struct lsk_decoder *decoder, const struct lsk_record *record,
			 struct lsk_sample *sample)
{
	const struct lsk_record *part;

	decoder->snapshot.below_size = 0;
	decoder->snapshot.time = ((const struct lsk_record_timed *)record)->tsc;
	for (size_t at = WORDS(lsk_record_sample); at < record->words; at += part->words) {
		part = (const struct lsk_record *)record_word(record, at);
		if (part->type == LSK_PART_LBR) {
			branches_decode(decoder, (const struct lsk_branch *)(part + 1), part->arg,
					sample);
		} else if (part->type == LSK_PART_KERNEL_STACK) {
			sample->kernel_stack = record_word(part, 1);
			sample->nr_kernel_stack = part->arg;
			sample->kernel_stack_cut = part->flags & LSK_PART_CUT;
		} else if (part->type == LSK_PART_USER_STACK) {
			sample->user_stack = record_word(part, 1);
			sample->nr_user_stack = part->arg;
			sample->user_ip_unknown = part->flags & LSK_PART_FUNCTION;
		} else if (part->type == LSK_PART_USER_BELOW) {
			decoder->snapshot.below = (const uint8_t *)(part + 1);
			decoder->snapshot.below_size = part->arg;
		} else if (part->type == LSK_PART_USER_SNAPSHOT) {
			snapshot_decode(&decoder->snapshot, part);
			sample->snapshot = &decoder->snapshot;
		} else if (part->type == LSK_PART_IBS_OP) {
			lsk_ibs_op_decode(&decoder->cpu, (const void *)(part + 1), sample);
		} else if (part->type == LSK_PART_IBS_FETCH) {
			lsk_ibs_fetch_decode(&decoder->cpu, (const void *)(part + 1), sample);
		} else if (part->type == LSK_PART_BRANCHES) {
			sample->branches = (const struct lsk_branch *)(part + 1);
			sample->nr_branches = LSK_MIN(part->arg, LSK_LBR_MAX);
			sample->branches_retired = part->flags & LSK_PART_RETIRED;
		} else if (part->type == LSK_PART_MEMORY) {
			memory_decode((const void *)(part + 1), sample);
		} else if (part->type == LSK_PART_REGISTERS) {
			sample->registers = record_word(part, 1);
		} else if (part->type == LSK_PART_RETIRE_LATENCY) {
			sample->retire_latency = part->arg;
		} else if (part->type == LSK_PART_HOLDER) {
			sample->holder = part->arg;
		}
	}
}

/* @group is the counter group of the sample's PEBS record, or NULL. */
static void rises_decode(struct lsk_decoder *decoder, const struct lsk_record *record,
			 const uint64_t *group, struct lsk_event *event)
{
	const struct lsk_record *part = record->type == LSK_RECORD_SAMPLE ?
						lsk_sample_part_find(record, LSK_PART_READINGS) :
						NULL;
	unsigned int own = lsk_reading_index(decoder->leader_slot, 0);
	bool may_follow = decoder->last.is_valid && decoder->last.tid == event->tid;
	struct lsk_rises *rises = &decoder->rises;
	struct lsk_readings readings = { 0 };

	decoder->last.is_valid = group || part;
	if (group)
		lsk_readings_decode(group, &readings);
	else if (part)
		lsk_readings_decode_part(part, &readings);
	else
		return;
	if (may_follow && lsk_readings_subtract(&readings, &decoder->last.readings, rises)) {
		rises->since = decoder->last.time;
		if (group || !(rises->known >> own & 1))
			rises->values[own] = event->sample.period;
		rises->known |= 1ULL << own;
		event->sample.rises = rises;
	}
	decoder->last.tid = event->tid;
	decoder->last.time = event->time;
	decoder->last.readings = readings;
}

static void pebs_decode(struct lsk_decoder *decoder, const struct lsk_pebs *pebs,
			struct lsk_sample *sample)
{
	lsk_pebs_decode(&decoder->cpu, pebs, sample, decoder->registers);
	if (sample->has_memory)
		sample->memory.access = lsk_access_from_pebs(
			&decoder->cpu, decoder->description->events[sample->event].config,
			sample->memory.source);
	if (pebs->branches) {
		branches_decode(decoder, pebs->branches, pebs->nr_branches, sample);
		sample->branches_retired = true;
	}
}

static void sample_decode(struct lsk_decoder *decoder, const struct lsk_pending *pending,
			  struct lsk_event *event)
{
	const struct lsk_record_task *task = (const struct lsk_record_task *)pending->record;
	struct lsk_sample *sample = &event->sample;
	const uint64_t *group = NULL;
	struct lsk_pebs pebs;

	event->pid = task->pid;
	event->tid = task->tid;
	*sample = (struct lsk_sample){ .event = pending->event };
	if (pending->type == LSK_EVENT_SAMPLE)
		sample->period = decoder->description->events[pending->event].period;

	if (task->head.type == LSK_RECORD_SAMPLE) {
		sample->ip = ((const struct lsk_record_sample *)task)->ip;
		sample->guest = task->head.flags & LSK_SAMPLE_GUEST;
		sample->no_user_mode = task->head.flags & LSK_SAMPLE_NO_USER;
		sample->exact = task->head.flags & LSK_SAMPLE_EXACT;
		parts_decode(decoder, &task->head, sample);
		/* No interrupt took the stack of a thread that blocks. */
		if (!sample->ip && sample->nr_kernel_stack)
			sample->ip = sample->kernel_stack[0];
		else if (!sample->ip && pending->type == LSK_EVENT_BLOCK && sample->nr_user_stack)
			sample->ip = sample->user_stack[0];
	}
	if (pending->pebs && lsk_pebs_parse(decoder->cpu.pebs_format, pending->pebs,
					    record_end(&task->head) - pending->pebs, &pebs)) {
		pebs_decode(decoder, &pebs, sample);
		group = pebs.readings;
	}
	if (decoder->leader_slot >= 0 && pending->type == LSK_EVENT_SAMPLE &&
	    decoder->event_of_slot[decoder->leader_slot] == (int)pending->event)
		rises_decode(decoder, &task->head, group, event);
}

static void running_set(struct lsk_decoder *decoder, uint32_t pid, uint32_t tid)
{
	uint32_t events = decoder->description->kernel_events;

	/* Without the switches, it is unknown how long that task goes on running. */
	if (events && !(events & LSK_KEVENT_SCHED))
		return;
	decoder->running_pid = pid;
	decoder->running_tid = tid;
}

static void kernel_event_decode(struct lsk_decoder *decoder, const struct lsk_record *record,
				struct lsk_event *event)
{
	event->kernel = (struct lsk_kernel_event){ record->type, record->flags, record->arg,
						   (const struct lsk_record_timed *)record };
	event->pid = decoder->running_pid;
	event->tid = decoder->running_tid;

	if (record->type == LSK_RECORD_RUNNING) {
		const struct lsk_record_task *task = (const struct lsk_record_task *)record;

		event->pid = task->pid;
		event->tid = task->tid;
		running_set(decoder, task->pid, task->tid);
	} else if (record->type == LSK_RECORD_SWITCH) {
		const struct lsk_record_switch *next = (const struct lsk_record_switch *)record;

		if (event->tid != record->arg)
			event->pid = LSK_ID_HIDDEN;
		event->tid = record->arg;
		running_set(decoder, next->next_pid, next->next_tid);
	}
}

static void loss_decode(struct lsk_decoder *decoder, const struct lsk_pending *pending,
			struct lsk_event *event)
{
	const struct lsk_record_lost *lost = (const struct lsk_record_lost *)pending->record;

	event->pid = event->tid = LSK_ID_HIDDEN;
	if (pending->pebs) {
		event->lost.cause = LSK_LOST_AMBIGUOUS;
		event->lost.count = 1;
		return;
	}
	event->lost.cause = lost->head.type == LSK_RECORD_LOST ? lost->head.arg : LSK_LOST_SIDEBAND;
	event->lost.count = lost->count;
	if (event->lost.cause == LSK_LOSS_EVENTS)
		running_set(decoder, LSK_ID_HIDDEN, LSK_ID_HIDDEN);
}

static void sideband_decode(const struct lsk_record *record, struct lsk_event *event)
{
	const struct lsk_record_task *task = (const struct lsk_record_task *)record;

	event->pid = task->pid;
	event->tid = task->tid;
	if (event->type == LSK_EVENT_MMAP) {
		const struct lsk_sideband_mmap *mmap = (const struct lsk_sideband_mmap *)record;

		event->mmap.start = mmap->start;
		event->mmap.size = mmap->size;
		event->mmap.offset = mmap->offset;
		event->mmap.path = mmap->path;
		event->mmap.build_id = mmap->build_id;
		event->mmap.build_id_size = record->arg;
		event->mmap.state = record->flags & LSK_MMAP_STATE ? &mmap->state : NULL;
		event->mmap.inode = (struct lsk_inode){ 0 };
		event->mmap.was_gone = record->flags & LSK_MMAP_GONE;
	} else if (event->type == LSK_EVENT_COMM) {
		event->comm.name = ((const struct lsk_sideband_comm *)record)->name;
		event->comm.exec = record->flags & LSK_COMM_EXEC;
	} else if (event->type == LSK_EVENT_FORK) {
		const struct lsk_sideband_fork *fork = (const struct lsk_sideband_fork *)record;

		event->fork.parent_pid = fork->parent_pid;
		event->fork.parent_tid = fork->parent_tid;
	}
}

void lsk_decoder_decode(struct lsk_decoder *decoder, const struct lsk_pending *pending,
			struct lsk_event *event)
{
	event->type = pending->type;
	event->time = pending->time;
	event->cpu = decoder->cpu.cpu;

	switch (pending->type) {
	case LSK_EVENT_SAMPLE:
	case LSK_EVENT_BLOCK:
		sample_decode(decoder, pending, event);
		break;
	case LSK_EVENT_KERNEL:
		kernel_event_decode(decoder, pending->record, event);
		break;
	case LSK_EVENT_LOST:
		loss_decode(decoder, pending, event);
		break;
	case LSK_EVENT_GAP:
		decoder->last.is_valid = false;
		event->pid = event->tid = LSK_ID_HIDDEN;
		running_set(decoder, LSK_ID_HIDDEN, LSK_ID_HIDDEN);
		break;
	default:
		sideband_decode(pending->record, event);
	}
}
