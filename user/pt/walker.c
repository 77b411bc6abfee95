// SPDX-License-Identifier: GPL-2.0
/*
 * libipt gives its own blocks of instructions, and events between them. Where the last instruction
 * of one went is known only from what comes next, so it is kept in @last until then.
 */
#include "pt/walker.h"

#include <intel-pt.h>

#include "base/containers/search.h"
#include "format/hardware/pt_packets.h"

#define CACHE_SIZE (1U << 14)

/* This many direct jumps in a row, which need no packets, are taken for an endless loop. */
#define ENDLESS_LOOP_BLOCKS (1U << 18)

struct ending {
	uint64_t address; /* 0 for none. */
	uint32_t generation;
	uint8_t kind;
	uint8_t length;
};

struct lsk_pt_walker {
	const struct lsk_described_trace *trace;
	struct lsk_pt_memory memory;
	struct lsk_intern blocks;

	const struct lsk_segment *segment;
	struct lsk_pt_walk *walk;
	struct pt_block_decoder *decoder;
	struct lsk_owner owner;
	uint64_t tsc;
	uint64_t time;
	uint64_t start;
	uint32_t instructions;
	struct ending last;
	uint64_t last_time;
	int modes_left; /* MODE packets in PSB+ until the one that begins the next segment. */

	struct ending endings[CACHE_SIZE];
	struct cached_block {
		uint64_t start, from, to;
		uint64_t rest;
		struct lsk_pt_block *block;
	} cache[CACHE_SIZE];
};

struct lsk_pt_walker *lsk_pt_walker_new(struct lsk_pt_shared *shared,
					const struct lsk_described_trace *trace)
{
	struct lsk_pt_walker *walker = lsk_alloc(sizeof(*walker));

	walker->trace = trace;
	lsk_pt_memory_init(&walker->memory, shared);
	return walker;
}

void lsk_pt_walker_free(struct lsk_pt_walker *walker)
{
	lsk_pt_memory_free(&walker->memory);
	lsk_intern_free_full(&walker->blocks, free);
	free(walker);
}

static struct lsk_pt_block *block_intern(struct lsk_pt_walker *walker, struct lsk_pt_block block)
{
	struct lsk_pt_memory *memory = &walker->memory;
	struct lsk_interned *entry;

	block.start = lsk_pt_memory_location(memory, block.start.address);
	block.from = lsk_pt_memory_location(memory, block.from.address);
	block.to = lsk_pt_memory_location(memory, block.to.address);
	entry = lsk_intern(&walker->blocks, &block, offsetof(struct lsk_pt_block, named));
	if (!entry->value) {
		block.code = lsk_pt_memory_code(memory, block.start.address, &block.code_size);
		entry->value = g_memdup2(&block, sizeof(block));
	}
	return entry->value;
}

/* Ends the straight code so far, with the instruction or at the address that @ending names. */
static inline void block_add(struct lsk_pt_walker *walker, struct ending ending, uint64_t to,
			     bool leaves, uint64_t time)
{
	uint64_t rest = (uint64_t)walker->memory.generation << 32 ^
			((uint64_t)walker->instructions << 5 | ending.kind << 1 | leaves);
	uint64_t hash = lsk_hash_u64(ending.address ^ to << 20 ^ walker->start << 40);
	struct cached_block *cached = &walker->cache[hash % CACHE_SIZE];

	if (cached->from != ending.address || cached->to != to || cached->start != walker->start ||
	    cached->rest != rest) {
		const struct lsk_pt_block wanted = { .start.address = walker->start,
						     .from.address = ending.address,
						     .to.address = to,
						     .instructions = walker->instructions,
						     .kind = ending.kind,
						     .length = ending.length,
						     .leaves = leaves };

		*cached = (struct cached_block){ walker->start, ending.address, to, rest,
						 block_intern(walker, wanted) };
	}
	lsk_vec_push(&walker->walk->steps, (struct lsk_pt_step){ time, cached->block, NULL });
	walker->start = leaves ? 0 : to;
	walker->instructions = 0;
	walker->last.address = 0;
}

static void event_add(struct lsk_pt_walker *walker, enum lsk_pt_kind kind, uint64_t from,
		      uint64_t to, bool leaves)
{
	block_add(walker, (struct ending){ from, .kind = kind }, to, leaves, walker->time);
}

static struct ending ending_read(struct lsk_pt_walker *walker, uint64_t address, bool is_32_bit)
{
	static const uint8_t kinds[] = {
		[LSK_CONTROL_CONDITIONAL] = LSK_PT_CONDITIONAL,
		[LSK_CONTROL_JUMP] = LSK_PT_JUMP,
		[LSK_CONTROL_CALL] = LSK_PT_CALL,
		[LSK_CONTROL_RETURN] = LSK_PT_RETURN,
		[LSK_CONTROL_SYSTEM] = LSK_PT_SYSCALL,
		[LSK_CONTROL_TRAP] = LSK_PT_NO_BRANCH,
	};
	struct ending ending = { address, .generation = walker->memory.generation };
	struct lsk_instruction instruction;
	size_t size;
	const uint8_t *code = lsk_pt_memory_code(&walker->memory, address, &size);

	if (code && lsk_code_decode_bytes(code, size, address, is_32_bit, &instruction)) {
		ending.kind = instruction.far ? LSK_PT_FAR : kinds[instruction.control];
		ending.length = instruction.length;
	}
	return ending;
}

/* The next instruction is at @address. */
static inline void flow_arrive(struct lsk_pt_walker *walker, uint64_t address)
{
	struct ending last = walker->last;

	walker->last.address = 0;
	if (!last.address) {
		walker->start = walker->start ?: address;
		return;
	}
	if (last.kind <= LSK_PT_CONDITIONAL && address == last.address + last.length)
		return;
	/* INT3, and the instructions that enter a guest. */
	if (last.kind == LSK_PT_NO_BRANCH)
		last.kind = LSK_PT_SYSCALL;
	block_add(walker, last, address, false, walker->last_time);
}

static void slice_begin(struct lsk_pt_walker *walker, uint32_t flags)
{
	struct lsk_pt_walk *walk = walker->walk;

	/* The steps may still be reallocated, so for now @count holds the first one's index. */
	lsk_vec_push(&walk->slices,
		     (struct lsk_pt_slice){ walker->segment->cpu, walker->owner.pid,
					    walker->owner.tid, flags, NULL, walk->steps.count });
}

static void owner_find(struct lsk_pt_walker *walker)
{
	const struct lsk_segment *segment = walker->segment;
	size_t next =
		lsk_count_before(i, segment->nr_owners, segment->owners[i].until < walker->time);

	if (next < segment->nr_owners)
		walker->owner = segment->owners[next];
	else
		walker->owner =
			(struct lsk_owner){ UINT64_MAX, segment->head.pid, segment->head.tid };
}

static inline void owner_follow(struct lsk_pt_walker *walker)
{
	if (walker->time <= walker->owner.until)
		return;
	owner_find(walker);
	slice_begin(walker, LSK_SEGMENT_FIRST);
}

static inline void time_set(struct lsk_pt_walker *walker, uint64_t tsc)
{
	const struct lsk_segment_header *head = &walker->segment->head;
	uint64_t time;

	if (tsc == walker->tsc)
		return;
	walker->tsc = tsc;
	time = LSK_MIN(lsk_pt_time(walker->trace, tsc, head->begin), head->end);
	walker->time = LSK_MAX(walker->time, time);
}

static inline void decoded_take(struct lsk_pt_walker *walker, const struct pt_block *decoded)
{
	struct ending *ending = &walker->endings[lsk_hash_u64(decoded->end_ip) % CACHE_SIZE];
	uint64_t tsc;

	flow_arrive(walker, decoded->ip);
	if (ending->address != decoded->end_ip || ending->generation != walker->memory.generation)
		*ending = ending_read(walker, decoded->end_ip, decoded->mode != ptem_64bit);
	if (pt_blk_time(walker->decoder, &tsc, NULL, NULL) >= 0)
		time_set(walker, tsc);
	walker->instructions += decoded->ninsn;
	walker->last = *ending;
	walker->last_time = walker->time;
}

/* Keeps the instructions that are known to have run, without a target for the last. */
static void flow_cut(struct lsk_pt_walker *walker)
{
	if (walker->instructions)
		block_add(walker, (struct ending){ walker->last.address, .kind = LSK_PT_NO_BRANCH },
			  0, true, walker->last_time);
	walker->start = 0;
	walker->last.address = 0;
}

static void tracing_end(struct lsk_pt_walker *walker, uint64_t to)
{
	struct ending last = walker->last;

	if (last.kind == LSK_PT_NO_BRANCH)
		last.kind = LSK_PT_SYSCALL;
	if (last.address)
		block_add(walker, last, to, true, walker->time);
}

/* Returns whether the segment goes on. */
static bool event_take(struct lsk_pt_walker *walker, const struct pt_event *event)
{
	uint64_t known = event->ip_suppressed ? 0 : UINT64_MAX;

	if (event->has_tsc)
		time_set(walker, event->tsc);
	switch (event->type) {
	case ptev_enabled:
		flow_cut(walker);
		owner_follow(walker);
		lsk_pt_memory_seek(&walker->memory, walker->owner.pid, walker->time);
		event_add(walker, LSK_PT_BEGIN, 0, event->variant.enabled.ip, false);
		break;
	case ptev_disabled:
		tracing_end(walker, event->variant.disabled.ip & known);
		break;
	case ptev_async_disabled:
		flow_arrive(walker, event->variant.async_disabled.at);
		event_add(walker, LSK_PT_INTERRUPT, event->variant.async_disabled.at,
			  event->variant.async_disabled.ip & known, true);
		break;
	case ptev_async_branch:
		flow_arrive(walker, event->variant.async_branch.from);
		event_add(walker, LSK_PT_INTERRUPT, event->variant.async_branch.from,
			  event->variant.async_branch.to & known, false);
		break;
	case ptev_overflow:
		flow_cut(walker);
		block_add(walker, (struct ending){ .kind = LSK_PT_OVERFLOW }, 0, true,
			  walker->last_time);
		break;
	case ptev_exec_mode:
		if (!event->status_update || --walker->modes_left)
			break;
		if (known && walker->start) {
			flow_arrive(walker, event->variant.exec_mode.ip);
			if (walker->instructions)
				event_add(walker, LSK_PT_NO_BRANCH, event->variant.exec_mode.ip, 0,
					  false);
		}
		return false;
	default:
		break;
	}
	return true;
}

/* Whether the decoder has read on since it was at *@offset. */
static bool decoder_has_advanced(const struct lsk_pt_walker *walker, uint64_t *offset)
{
	uint64_t before = *offset;

	return pt_blk_get_offset(walker->decoder, offset) >= 0 && *offset != before;
}

/* Returns libipt's error, and in *@address where it was. */
static int blocks_walk(struct lsk_pt_walker *walker, uint64_t *address)
{
	int status = pt_blk_sync_set(walker->decoder, 0);
	uint64_t blocks = 0, offset = 0;
	struct pt_event event;
	struct pt_block decoded;

	while (status >= 0) {
		if (walker->trace->whole_cpus)
			owner_follow(walker);
		lsk_pt_memory_seek(&walker->memory, walker->owner.pid, walker->time);
		if (status & pts_event_pending) {
			status = pt_blk_event(walker->decoder, &event, sizeof(event));
			if (status >= 0 && !event_take(walker, &event))
				return 0;
			continue;
		}
		if (walker->walk->steps.count >= LSK_PT_WALK_MAX_STEPS)
			return -pte_bad_image;
		if (++blocks % ENDLESS_LOOP_BLOCKS == 0 && !decoder_has_advanced(walker, &offset))
			return -pte_bad_image;

		decoded.ninsn = 0;
		decoded.ip = 0;
		status = pt_blk_next(walker->decoder, &decoded, sizeof(decoded));
		if (decoded.ninsn)
			decoded_take(walker, &decoded);
		else if (status == -pte_nomap && decoded.ip)
			flow_arrive(walker, decoded.ip);
		*address = decoded.ninsn ? decoded.end_ip : decoded.ip;
	}
	return status == -pte_eos ? 0 : status;
}

/* Returns whether it reached the end. If not, *@offset is how far it had read. */
static bool packets_walk(struct lsk_pt_walker *walker, const uint8_t *bytes, size_t size,
			 uint64_t *offset)
{
	struct pt_config config =
		lsk_pt_config(walker->trace, walker->segment->head.program, bytes, size);
	uint64_t address = 0;
	int error = -pte_nomem;

	config.flags.variant.block.end_on_call = 1;
	config.flags.variant.block.end_on_jump = 1;
	walker->decoder = pt_blk_alloc_decoder(&config);
	if (walker->decoder && pt_blk_set_image(walker->decoder, walker->memory.image) >= 0)
		error = blocks_walk(walker, &address);
	if (pt_blk_get_offset(walker->decoder, offset) < 0)
		*offset = 0;
	pt_blk_free_decoder(walker->decoder);

	flow_cut(walker);
	if (error)
		event_add(walker, error == -pte_nomap ? LSK_PT_NO_CODE : LSK_PT_DECODE_ERROR,
			  address, 0, true);
	return !error;
}

static bool address_has_code(void *context, uint64_t address)
{
	size_t size;

	return lsk_pt_memory_code(context, address, &size);
}

/* After an error, libipt by itself would resynchronise only at the next PSB. */
static void segment_walk(struct lsk_pt_walker *walker)
{
	const struct lsk_segment *segment = walker->segment;
	size_t size = segment->head.size, kept = 0, read;
	struct lsk_pt_sync first = { 0 };
	uint8_t *rest = NULL;
	uint64_t offset;

	lsk_pt_sync_find(segment->bytes, size, &first);
	walker->modes_left = 1 + first.has_mode;
	while (walker->walk->steps.count < LSK_PT_WALK_MAX_STEPS &&
	       !packets_walk(walker, rest ?: segment->bytes, size, &offset)) {
		/* The two buffers end with the same bytes. Each round advances by a packet or more. */
		read = segment->head.size - (size - LSK_MAX(LSK_MIN(offset, size), kept));
		size = segment->head.size;
		free(rest);
		rest = lsk_pt_skip(segment->bytes, &size, read, &kept, address_has_code,
				   &walker->memory);
		if (!rest)
			break;
		walker->modes_left = 1;
	}
	free(rest);
}

void lsk_pt_walker_run(struct lsk_pt_walker *walker, const struct lsk_segment *segment,
		       struct lsk_pt_walk *walk)
{
	const struct lsk_segment_header *head = &segment->head;

	walker->segment = segment;
	walker->walk = walk;
	walker->tsc = 0;
	walker->time = walker->last_time = head->begin;
	walk->steps.count = walk->slices.count = 0;
	owner_find(walker);
	slice_begin(walker, head->flags & (LSK_SEGMENT_FIRST | LSK_SEGMENT_EXEC));
	lsk_pt_memory_seek(&walker->memory, walker->owner.pid, walker->time);

	if (head->flags & LSK_SEGMENT_LOST)
		event_add(walker, LSK_PT_LOST, 0, 0, true);
	else if (!(head->flags & LSK_SEGMENT_UNSYNCED))
		segment_walk(walker);

	for (size_t i = 0; i < walk->slices.count; i++) {
		struct lsk_pt_slice *slice = &walk->slices.items[i];
		size_t end = i + 1 < walk->slices.count ? slice[1].count : walk->steps.count;

		slice->steps = lsk_vec_reserve(&walk->steps, 1) + slice->count;
		slice->count = end - slice->count;
	}
}
