// SPDX-License-Identifier: GPL-2.0
#include "format/perf/sample.h"

#include "base/cpuset.h"

#define WORD sizeof(uint64_t)

#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static uint64_t field_take(struct lsk_cursor *cursor, uint64_t present)
{
	return present ? lsk_cursor_u64(cursor) : 0;
}

/* There are few, and without -mpopcnt the builtin is a call. */
static size_t bits_count(uint64_t bits)
{
	size_t count = 0;

	for (; bits; bits &= bits - 1)
		count++;
	return count;
}

static void words_skip(struct lsk_cursor *cursor, uint64_t present)
{
	lsk_cursor_take(cursor, bits_count(present), WORD);
}

/* perf sees to it that all of a file's events have the id in the same place. 0 if there is none. */
static uint64_t id_find(uint64_t type, const struct lsk_perf_record *record)
{
	struct lsk_cursor body = record->body;
	bool outermost = type & PERF_SAMPLE_IDENTIFIER;

	if (!outermost && !(type & PERF_SAMPLE_ID))
		return 0;
	if (record->header.type != PERF_RECORD_SAMPLE) {
		uint64_t after = outermost ? 0 : type & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);

		lsk_cursor_take(&body, 1, body.left - (1 + bits_count(after)) * WORD);
	} else if (!outermost) {
		words_skip(&body, type & (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
					  PERF_SAMPLE_ADDR));
	}
	return lsk_cursor_u64(&body);
}

bool lsk_perf_identify(const struct lsk_perf_header *header, const struct lsk_perf_record *record,
		       struct lsk_perf_identity *identity)
{
	const struct perf_event_attr *first = &header->events.items[0].attr;
	bool sample = record->header.type == PERF_RECORD_SAMPLE;
	struct lsk_cursor body = record->body;
	uint64_t type, id;
	uint32_t cpu;

	*identity = (struct lsk_perf_identity){ 0, LSK_ID_HIDDEN, LSK_ID_HIDDEN, -1, 0 };
	if (!sample && !first->sample_id_all)
		return true;
	id = header->events.count > 1 ? id_find(first->sample_type, record) : 0;
	if (id) {
		const struct lsk_map_entry *entry = lsk_map_find(&header->event_by_id, id);

		if (!entry && sample)
			return false;
		identity->event = entry ? entry->number : 0;
	}

	type = header->events.items[identity->event].attr.sample_type;
	if (sample) {
		words_skip(&body, type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP));
	} else {
		type &= TRAILER_FIELDS;
		lsk_cursor_take(&body, 1, body.left - bits_count(type) * WORD);
	}
	if (type & PERF_SAMPLE_TID) {
		identity->pid = lsk_cursor_u32(&body);
		identity->tid = lsk_cursor_u32(&body);
	}
	identity->time = field_take(&body, type & PERF_SAMPLE_TIME);
	if (identity->time == UINT64_MAX)
		identity->time = 0;
	words_skip(&body, type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
	cpu = field_take(&body, type & PERF_SAMPLE_CPU);
	if ((type & PERF_SAMPLE_CPU) && cpu < LSK_MAX_CPUS)
		identity->cpu = cpu;
	return !body.overrun;
}

static void counters_take(struct lsk_perf_counters *counters, struct lsk_cursor *body,
			  uint64_t format)
{
	uint64_t times = format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);

	counters->stride = 1 + bits_count(format & (PERF_FORMAT_ID | LSK_PERF_FORMAT_LOST));
	counters->id_word = 1;
	counters->left = 1;
	if (format & PERF_FORMAT_GROUP) {
		counters->left = lsk_cursor_u64(body);
		words_skip(body, times);
	} else {
		counters->stride += bits_count(times);
		counters->id_word += bits_count(times);
	}
	counters->next = lsk_cursor_take(body, counters->left, counters->stride * WORD);
	if (!counters->next || !(format & PERF_FORMAT_ID))
		counters->left = 0;
}

/* Markers divide the addresses by mode, and the user's come last. */
static void stacks_take(struct lsk_perf_sample *storage, struct lsk_cursor *body,
			const struct perf_event_attr *attr, struct lsk_sample *sample)
{
	uint64_t count = lsk_cursor_u64(body), mode = PERF_CONTEXT_USER;
	const uint64_t *chain = lsk_cursor_take(body, count, WORD);
	uint64_t *stack = lsk_vec_reserve(&storage->stack, chain ? count : 0);

	for (size_t i = 0; chain && i < count && !sample->user_stack; i++) {
		if (mode == LSK_PERF_CONTEXT_USER_DEFERRED) {
			storage->cookie = chain[i];
		} else if (chain[i] >= PERF_CONTEXT_MAX) {
			mode = chain[i];
		} else if (mode == PERF_CONTEXT_KERNEL) {
			stack[sample->nr_kernel_stack++] = lsk_perf_kernel_address(chain[i]);
		} else if (mode == PERF_CONTEXT_USER) {
			sample->user_stack = chain + i;
			sample->nr_user_stack = count - i;
		}
	}
	sample->kernel_stack = stack;
	sample->kernel_stack_cut =
		sample->nr_kernel_stack >= (size_t)(attr->sample_max_stack ?: PERF_MAX_STACK_DEPTH);
}

static uint64_t branch_info(uint64_t flags)
{
	return (flags >> LSK_PERF_BRANCH_CYCLES_SHIFT & LSK_BRANCH_INFO_CYCLES) |
	       (flags & LSK_PERF_BRANCH_MISPREDICTED ? LSK_BRANCH_INFO_MISPREDICT : 0) |
	       (flags & LSK_PERF_BRANCH_IN_TX ? LSK_BRANCH_INFO_IN_TX : 0) |
	       (flags & LSK_PERF_BRANCH_ABORT ? LSK_BRANCH_INFO_ABORT : 0);
}

static void branches_take(struct lsk_perf_sample *storage, struct lsk_cursor *body,
			  const struct perf_event_attr *attr, struct lsk_sample *sample)
{
	/* Newer than some of the headers that this builds with. */
	const uint64_t with_counters = 1U << 19;
	uint64_t count = lsk_cursor_u64(body);
	const struct lsk_branch *theirs;
	struct lsk_branch *ours;

	words_skip(body, attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
	theirs = lsk_cursor_take(body, count, sizeof(*theirs));
	if (!theirs)
		return;
	if (attr->branch_sample_type & with_counters)
		lsk_cursor_take(body, count, WORD);

	ours = lsk_vec_reserve(&storage->branches, count);
	for (size_t i = 0; i < count; i++)
		ours[i] = (struct lsk_branch){ theirs[i].from, theirs[i].to,
					       branch_info(theirs[i].info) };
	sample->branches = ours;
	sample->nr_branches = count;
}

static void registers_take(struct lsk_user_snapshot *snapshot, struct lsk_cursor *body,
			   uint64_t mask)
{
	/* In the order of perf's bits. Six segment registers lie between these and r8. */
	static const uint8_t first[] = { LSK_REG_AX, LSK_REG_BX,   LSK_REG_CX, LSK_REG_DX,
					 LSK_REG_SI, LSK_REG_DI,   LSK_REG_BP, LSK_REG_SP,
					 LSK_REG_IP, LSK_REG_FLAGS };
	const unsigned int r8 = LSK_ARRAY_SIZE(first) + 6;

	for (; mask; mask &= mask - 1) {
		unsigned int bit = __builtin_ctzll(mask), ours;
		uint64_t value = lsk_cursor_u64(body);

		if (bit < LSK_ARRAY_SIZE(first))
			ours = first[bit];
		else if (bit >= r8 && bit < r8 + 8)
			ours = LSK_REG_R8 + bit - r8;
		else
			continue;
		snapshot->registers[ours] = value;
		snapshot->valid |= 1U << ours;
	}
}

/* The stack has the room that was asked for, and then says how much of that is filled. */
static void snapshot_take(struct lsk_user_snapshot *snapshot, struct lsk_cursor *body,
			  const struct perf_event_attr *attr, struct lsk_sample *sample)
{
	uint64_t abi = field_take(body, attr->sample_type & PERF_SAMPLE_REGS_USER), room, filled;

	snapshot->valid = 0;
	if (abi)
		registers_take(snapshot, body, attr->sample_regs_user);
	if (!(attr->sample_type & PERF_SAMPLE_STACK_USER))
		return;
	room = lsk_cursor_u64(body);
	snapshot->stack = lsk_cursor_take(body, 1, room);
	filled = field_take(body, room);
	snapshot->size = LSK_MIN(filled, room);
	snapshot->cut = filled >= room;
	snapshot->i386 = abi == PERF_SAMPLE_REGS_ABI_32;
	sample->no_user_mode = !abi;
	if (abi)
		sample->snapshot = snapshot;
}

/* It is taken as the thread runs again, so the sample's own fields are of the task before. */
static bool off_cpu_take(struct lsk_perf_sample *storage, const struct perf_event_attr *attr,
			 struct lsk_cursor raw, struct lsk_event *event)
{
	struct lsk_sample *sample = &event->sample;

	/* Its words are not aligned. */
	lsk_vec_reserve(&storage->raw, raw.left / WORD + 1);
	raw.at = memcpy(storage->raw.items, raw.at, raw.left);
	event->pid = lsk_cursor_u32(&raw);
	event->tid = lsk_cursor_u32(&raw);
	*sample = (struct lsk_sample){ .period = lsk_cursor_u64(&raw) };
	stacks_take(storage, &raw, attr, sample);
	sample->ip = sample->nr_user_stack ? sample->user_stack[0] : 0;
	return !raw.overrun;
}

/* Such a sample is at the instruction that faulted, with no help from a PMU. */
static bool attr_counts_faults(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

bool lsk_perf_sample_decode(struct lsk_perf_sample *storage, const struct perf_event_attr *attr,
			    bool is_off_cpu, const struct lsk_perf_record *record,
			    struct lsk_event *event)
{
	struct lsk_sample *sample = &event->sample;
	unsigned int mode = record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct lsk_cursor body = record->body, raw = { 0 };
	uint64_t type = attr->sample_type, weight;

	*sample = storage->blank;
	sample->exact =
		(record->header.misc & PERF_RECORD_MISC_EXACT_IP) || attr_counts_faults(attr);
	sample->guest =
		mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER;
	storage->counters = (struct lsk_perf_counters){ 0 };
	storage->cookie = 0;
	words_skip(&body, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = field_take(&body, type & PERF_SAMPLE_IP);
	if (mode == PERF_RECORD_MISC_KERNEL && sample->ip)
		sample->ip = lsk_perf_kernel_address(sample->ip);
	words_skip(&body, type & PERF_SAMPLE_TID);
	storage->snapshot.time = field_take(&body, type & PERF_SAMPLE_TIME);
	sample->memory.address = field_take(&body, type & PERF_SAMPLE_ADDR);
	words_skip(&body, type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
	sample->period = type & PERF_SAMPLE_PERIOD ? lsk_cursor_u64(&body) : attr->sample_period;

	if (type & PERF_SAMPLE_READ)
		counters_take(&storage->counters, &body, attr->read_format);
	storage->chain = type & PERF_SAMPLE_CALLCHAIN ? body.at : NULL;
	if (type & PERF_SAMPLE_CALLCHAIN)
		stacks_take(storage, &body, attr, sample);
	/* Raw data has a size of 4 bytes, and the two fill whole words. */
	if (type & PERF_SAMPLE_RAW) {
		raw.left = ((lsk_cursor_u32(&body) + 3ULL) & ~7ULL) + 4;
		raw.at = lsk_cursor_take(&body, 1, raw.left);
	}
	storage->raw_data = raw;
	if (is_off_cpu)
		return raw.at && off_cpu_take(storage, attr, raw, event);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		branches_take(storage, &body, attr, sample);
	storage->user_state = body.at;
	snapshot_take(&storage->snapshot, &body, attr, sample);
	storage->user_state_end = body.at;

	/* In a weight of several parts, the low half is the access's own latency. */
	weight = field_take(&body, type & PERF_SAMPLE_WEIGHT_TYPE);
	sample->memory.latency = weight;
	sample->memory.source = field_take(&body, type & PERF_SAMPLE_DATA_SRC);
	sample->memory.access = lsk_access_from_perf(sample->memory.source);
	sample->has_memory = sample->memory.address || sample->memory.access.level;
	storage->instruction_latency = type & PERF_SAMPLE_WEIGHT_STRUCT ? weight >> 32 : 0;
	sample->retire_latency = type & PERF_SAMPLE_WEIGHT_STRUCT ? weight >> 48 : 0;

	words_skip(&body, type & PERF_SAMPLE_TRANSACTION);
	storage->registers.valid = 0;
	if (field_take(&body, type & PERF_SAMPLE_REGS_INTR))
		registers_take(&storage->registers, &body, attr->sample_regs_intr);
	return !body.overrun;
}

void lsk_perf_sample_free(struct lsk_perf_sample *storage)
{
	lsk_vec_free(&storage->stack);
	lsk_vec_free(&storage->raw);
	lsk_vec_free(&storage->branches);
}
