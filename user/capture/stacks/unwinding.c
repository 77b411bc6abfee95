// SPDX-License-Identifier: GPL-2.0
#include "capture/stacks/unwinding.h"

#include "base/json.h"
#include "capture/stacks/spaces.h"
#include "format/native/decoder.h"
#include "format/native/rewrite.h"
#include "symbols/unwind/join.h"
#include "symbols/unwind/skid.h"
#include "symbols/unwind/snapshot.h"

#define WORDS(type) (sizeof(struct type) / sizeof(uint64_t))

#define OUTPUT_WORDS (1U << 17)
#define LATE_FRAMES  4
/* Rings are emptied twice a second, so only a recorder that was stopped has older samples. */
#define KEPT_MS 30000

struct ring {
	struct lsk_decoder decoder;
	struct lsk_map anchors; /* An lsk_unwound_vec, by thread. */
};

struct lsk_unwinding {
	struct lsk_description description;
	bool has_calls; /* The branches of its PEBS records are the open calls. */
	bool has_skid_branches;
	bool keeps_registers;
	lsk_records_sink *sink;
	void *context;

	struct lsk_spaces spaces;
	struct lsk_decoder sideband;
	struct lsk_map rings;
	struct lsk_unwinder unwinder;
	lsk_unwound_vec joined;
	lsk_unwound_vec later;
	lsk_word_vec addresses;
	lsk_word_vec output;

	bool is_late;
	uint64_t batched;
	uint64_t late;
};

struct lsk_unwinding *lsk_unwinding_new(json_t *start, const struct lsk_config *config,
					struct lsk_binaries *binaries, lsk_records_sink *sink,
					void *context)
{
	struct lsk_unwinding *unwinding = lsk_alloc(sizeof(*unwinding));

	/* A copy, because another thread will use it. */
	lsk_description_decode(&unwinding->description, json_deep_copy(start));
	unwinding->has_calls = config->flags & LSK_CAPTURE_LBR_STACK;
	unwinding->has_skid_branches = config->skid_branches;
	unwinding->keeps_registers = config->flags & LSK_CAPTURE_REGISTERS;
	unwinding->sink = sink;
	unwinding->context = context;
	lsk_spaces_init(&unwinding->spaces, binaries);
	lsk_decoder_init(&unwinding->sideband, &unwinding->description, -1, LSK_EVENTS_SIDEBAND);
	unwinding->unwinder.objects = &unwinding->spaces.objects;
	unwinding->unwinder.description = &unwinding->description;
	return unwinding;
}

static void anchor_free(void *pointer)
{
	lsk_vec_free((lsk_unwound_vec *)pointer);
	free(pointer);
}

static void ring_free(void *pointer)
{
	lsk_map_free_full(&((struct ring *)pointer)->anchors, anchor_free);
	free(pointer);
}

void lsk_unwinding_free(struct lsk_unwinding *unwinding)
{
	lsk_map_free_full(&unwinding->rings, ring_free);
	lsk_unwinder_free(&unwinding->unwinder);
	lsk_spaces_free(&unwinding->spaces);
	lsk_description_free(&unwinding->description);
	lsk_vec_free(&unwinding->joined);
	lsk_vec_free(&unwinding->later);
	lsk_vec_free(&unwinding->addresses);
	lsk_vec_free(&unwinding->output);
	free(unwinding);
}

static void past_forget(struct lsk_unwinding *unwinding, uint64_t before)
{
	lsk_spaces_forget(&unwinding->spaces, before);
	lsk_map_for_each(entry, &unwinding->rings) {
		struct lsk_map *anchors = &((struct ring *)entry->pointer)->anchors;

		lsk_vec_for_each(tid, &unwinding->spaces.gone) {
			lsk_unwound_vec *anchor = lsk_map_pointer(anchors, *tid);

			if (anchor)
				anchor_free(anchor);
			lsk_map_remove(anchors, *tid);
		}
	}
}

static void sideband_feed(struct lsk_unwinding *unwinding, const struct lsk_record_timed *record)
{
	struct lsk_pending pending = { .time = record->tsc, .record = &record->head };
	uint64_t kept = KEPT_MS * unwinding->description.tsc_khz;
	struct lsk_event event;

	if (record->head.type == LSK_SIDEBAND_MMAP)
		pending.type = LSK_EVENT_MMAP;
	else if (record->head.type == LSK_SIDEBAND_COMM)
		pending.type = LSK_EVENT_COMM;
	else if (record->head.type == LSK_SIDEBAND_FORK)
		pending.type = LSK_EVENT_FORK;
	else if (record->head.type == LSK_SIDEBAND_EXIT)
		pending.type = LSK_EVENT_EXIT;
	else
		return;
	lsk_decoder_decode(&unwinding->sideband, &pending, &event);
	lsk_spaces_feed(&unwinding->spaces, &event);
	if (record->tsc > unwinding->spaces.forgotten + 2 * kept)
		past_forget(unwinding, record->tsc - kept);
}

void lsk_unwinding_feed(struct lsk_unwinding *unwinding, enum lsk_chunk_kind kind,
			const void *bytes, size_t size)
{
	if (kind == LSK_CHUNK_VDSO)
		lsk_spaces_set_vdso(&unwinding->spaces, bytes, size);
	if (kind != LSK_CHUNK_SIDEBAND)
		return;
	lsk_records_for_each(record, bytes, size)
		sideband_feed(unwinding, (const struct lsk_record_timed *)record);
}

static void frames_swap(lsk_unwound_vec *a, lsk_unwound_vec *b)
{
	lsk_unwound_vec first = *a;

	*a = *b;
	*b = first;
}

/* For a sample that has the open calls. One with a snapshot becomes its thread's anchor. */
static const lsk_unwound_vec *calls_join(struct lsk_unwinding *unwinding,
					 const struct lsk_join *join, lsk_unwound_vec *anchor,
					 size_t most)
{
	const struct lsk_sample *sample = join->sample;
	bool in_kernel = lsk_address_is_kernel(sample->ip);
	struct lsk_cfi_cursor cursor;
	bool is_joined;

	if (!sample->snapshot) {
		unwinding->batched += lsk_join_anchor(join, anchor);
		return join->frames;
	}
	lsk_cfi_begin(&cursor, sample->snapshot);
	lsk_snapshot_unwind(join->unwinder, join->space, cursor, most, &unwinding->later);
	is_joined = !in_kernel &&
		    (lsk_join_later(join, &unwinding->later) || lsk_join_anchor(join, anchor));
	frames_swap(anchor, &unwinding->later);
	if (is_joined || in_kernel)
		return is_joined ? join->frames : anchor;
	lsk_sample_unwind(join->unwinder, join->space, sample, most);
	return &join->unwinder->frames;
}

/* The user registers are then still those of the old program, whose code and stack are gone. */
static bool sample_is_in_exec(const struct lsk_sample *sample, const struct lsk_space *space)
{
	return lsk_address_is_kernel(sample->ip) && sample->snapshot && !sample->snapshot->size &&
	       !lsk_space_find(space, sample->snapshot->registers[LSK_REG_IP]);
}

/* Gives @stack the sample's user stack, if it has one. */
static void stack_find(struct lsk_unwinding *unwinding, struct ring *ring,
		       const struct lsk_event *event, struct lsk_rewrite *stack)
{
	const struct lsk_sample *sample = &event->sample;
	const struct lsk_join join = { &unwinding->unwinder,
				       lsk_spaces_find(&unwinding->spaces, event->pid, event->time),
				       sample, &unwinding->joined };
	size_t most = unwinding->is_late ? LATE_FRAMES : LSK_UNWOUND_MAX;
	const lsk_unwound_vec *frames = &unwinding->unwinder.frames;
	uint64_t *addresses;

	stack->is_in_exec = sample_is_in_exec(sample, join.space);
	if (sample->no_user_mode || stack->is_in_exec)
		return;
	if (unwinding->has_calls && sample->branches_retired && sample->registers)
		frames = calls_join(unwinding, &join,
				    lsk_map_object(&ring->anchors, event->tid, sizeof(*frames)),
				    most);
	else if (sample->snapshot)
		lsk_sample_unwind(join.unwinder, join.space, sample, most);
	else
		return;
	if (unwinding->has_skid_branches && sample->ibs_op && !lsk_address_is_kernel(sample->ip))
		lsk_skid_undo(join.unwinder, join.space, sample, &join.unwinder->frames);

	unwinding->late += unwinding->is_late && sample->snapshot;
	addresses = lsk_vec_reserve(&unwinding->addresses, frames->count);
	for (size_t i = 0; i < frames->count; i++)
		addresses[i] = frames->items[i].ip;
	stack->addresses = addresses;
	stack->count = frames->count;
	stack->first_is_function = !sample->snapshot && lsk_address_is_kernel(sample->ip);
}

/* @raw is the sample's PEBS record, or NULL. Returns the words of that. */
static size_t sample_rewrite(struct lsk_unwinding *unwinding, struct ring *ring,
			     const struct lsk_record *record, const uint64_t *raw)
{
	const uint64_t *end = (const uint64_t *)record + record->words;
	struct lsk_pending pending = { .record = record, .pebs = raw };
	struct lsk_rewrite rewrite = { record, ring->decoder.cpu.pebs_format, .raw = raw };
	struct lsk_event event;

	if (raw && !lsk_pebs_parse(rewrite.pebs_format, raw, end - raw, &rewrite.pebs))
		return end - raw;
	pending.type = record->type == LSK_RECORD_SAMPLE && record->arg == LSK_SLOT_BLOCK ?
			       LSK_EVENT_BLOCK :
			       LSK_EVENT_SAMPLE;
	pending.time = rewrite.pebs.tsc ?: ((const struct lsk_record_timed *)record)->tsc;
	lsk_decoder_decode(&ring->decoder, &pending, &event);
	stack_find(unwinding, ring, &event, &rewrite);

	if (!unwinding->keeps_registers)
		rewrite.pebs.registers = NULL;
	if (unwinding->has_calls)
		rewrite.pebs.branches = NULL;
	rewrite.drops_lbrs = unwinding->has_skid_branches;
	lsk_rewrite_sample(&unwinding->output, &rewrite);
	return rewrite.pebs.words;
}

static void record_rewrite(struct lsk_unwinding *unwinding, struct ring *ring,
			   const struct lsk_record *record)
{
	const struct lsk_record *part;
	size_t at = WORDS(lsk_record_pebs);

	if (record->type == LSK_RECORD_SAMPLE) {
		part = lsk_sample_part_find(record, LSK_PART_PEBS);
		sample_rewrite(unwinding, ring, record, part ? (const uint64_t *)(part + 1) : NULL);
	} else if (record->type == LSK_RECORD_PEBS) {
		for (uint32_t i = 0; i < record->arg && at < record->words; i++)
			at += sample_rewrite(unwinding, ring, record,
					     (const uint64_t *)record + at);
	} else {
		lsk_words_add(&unwinding->output, record, record->words);
	}
}

static int output_flush(struct lsk_unwinding *unwinding, uint32_t stream)
{
	size_t size = unwinding->output.count * sizeof(uint64_t);

	unwinding->output.count = 0;
	return size ? unwinding->sink(unwinding->context, stream, unwinding->output.items, size) :
		      0;
}

int lsk_unwinding_rewrite(struct lsk_unwinding *unwinding, uint32_t stream, const void *records,
			  size_t size, bool is_late)
{
	struct ring *ring = lsk_map_object(&unwinding->rings, stream, sizeof(*ring));

	if (!ring->decoder.description)
		lsk_decoder_init(&ring->decoder, &unwinding->description, stream & ~LSK_SECOND_RING,
				 LSK_EVENTS_DEFAULT);
	unwinding->is_late = is_late;
	lsk_records_for_each(record, records, size) {
		record_rewrite(unwinding, ring, record);
		if (unwinding->output.count >= OUTPUT_WORDS && output_flush(unwinding, stream))
			return LSK_ERR_SYSTEM;
	}
	return output_flush(unwinding, stream);
}

json_t *lsk_unwinding_totals(const struct lsk_unwinding *unwinding)
{
	return json_pack("{s{so so}}", "unwinder", "batched", lsk_json_count(unwinding->batched),
			 "late", lsk_json_count(unwinding->late));
}
