// SPDX-License-Identifier: GPL-2.0
#include "symbols/symbols.h"

#include "symbols/names/naming.h"
#include "symbols/unwind/snapshot.h"
#include "symbols/unwind/stitch.h"

#define STACK_CACHE_SIZE  (1U << 16)
#define STACK_CACHE_START (1U << 10)

struct lsk_symbols {
	struct lsk_objects objects;
	struct lsk_tasks tasks;
	struct lsk_unwinder unwinder;
	struct lsk_stitcher stitcher;
	struct lsk_description without_stacks;
	LSK_VEC(const struct lsk_stack *) unexpanded; /* Their inlined calls may be unread. */
	GHashTable *stacks;
	LSK_VEC(char) candidate; /* Room for the stack that is being looked up. */
	struct lsk_map inlined;	 /* Stacks with their inlined frames, by the plain one's id. */
	size_t cache_used; /* Not all of it while the stacks are few, which spares its page faults. */
	struct cached_stack {
		struct lsk_digest digest;
		const struct lsk_stack *stack;
		const struct lsk_stack *source;
		const struct lsk_stack *stitched;
		const struct lsk_function *first; /* What its thread was started to run. */
	} cache[STACK_CACHE_SIZE];
};

static guint stack_hash(gconstpointer key)
{
	const struct lsk_stack *stack = key;
	uint64_t hash = stack->state;

	for (size_t i = 0; i < stack->depth; i++)
		hash = lsk_hash_u64(hash ^ (uintptr_t)stack->frames[i]);
	return hash;
}

static gboolean stack_equal(gconstpointer left, gconstpointer right)
{
	const struct lsk_stack *a = left, *b = right;

	return a->state == b->state && a->stitched == b->stitched && a->depth == b->depth &&
	       memcmp(a->frames, b->frames, a->depth * sizeof(*a->frames)) == 0;
}

struct lsk_symbols *lsk_symbols_new(struct lsk_stream *stream, const char *symfs)
{
	struct lsk_symbols *symbols = lsk_alloc_table(1, sizeof(*symbols));

	lsk_objects_init(&symbols->objects, stream, symfs);
	symbols->stacks = g_hash_table_new(stack_hash, stack_equal);
	symbols->cache_used = STACK_CACHE_START;
	symbols->unwinder.objects = &symbols->objects;
	symbols->unwinder.description = lsk_stream_description(stream);
	return symbols;
}

void lsk_symbols_free(struct lsk_symbols *symbols)
{
	if (!symbols)
		return;
	lsk_vec_free(&symbols->unexpanded);
	lsk_vec_free(&symbols->candidate);
	g_hash_table_destroy(symbols->stacks);
	lsk_map_free(&symbols->inlined);
	lsk_unwinder_free(&symbols->unwinder);
	lsk_tasks_clear(&symbols->tasks);
	lsk_stitcher_clear(&symbols->stitcher);
	lsk_objects_free(&symbols->objects);
	free(symbols);
}

int lsk_symbols_set_vmlinux(struct lsk_symbols *symbols, const char *path)
{
	return lsk_kernel_set_vmlinux(&symbols->objects.kernel_files, path);
}

struct lsk_objects *lsk_symbols_objects(struct lsk_symbols *symbols)
{
	return &symbols->objects;
}

void lsk_symbols_skip_snapshots(struct lsk_symbols *symbols)
{
	if (symbols->unwinder.description->call_graph != LSK_CALL_GRAPH_DWARF)
		return;
	symbols->without_stacks = *symbols->unwinder.description;
	symbols->without_stacks.call_graph = LSK_CALL_GRAPH_NONE;
	symbols->unwinder.description = &symbols->without_stacks;
}

static bool sample_needs_unwinding(const struct lsk_symbols *symbols,
				   const struct lsk_sample *sample)
{
	return sample->snapshot &&
	       symbols->unwinder.description->call_graph == LSK_CALL_GRAPH_DWARF;
}

void lsk_symbols_feed(struct lsk_symbols *symbols, const struct lsk_event *event)
{
	lsk_tasks_feed(&symbols->tasks, &symbols->objects, event);
	lsk_stitcher_feed(&symbols->stitcher, event);
}

void lsk_symbols_set_time(struct lsk_symbols *symbols, uint64_t time)
{
	lsk_objects_set_time(&symbols->objects, time);
}

void lsk_symbols_set_stream(struct lsk_symbols *symbols, struct lsk_stream *stream)
{
	symbols->objects.stream = stream;
	symbols->objects.kernel_files.stream = stream;
	symbols->unwinder.description = lsk_stream_description(stream);
}

void lsk_symbols_rewind(struct lsk_symbols *symbols)
{
	lsk_tasks_clear(&symbols->tasks);
	lsk_stitcher_clear(&symbols->stitcher);
}

uint64_t lsk_symbols_address(struct lsk_symbols *symbols, uint32_t pid,
			     const struct lsk_frame *frame)
{
	const struct lsk_binary *binary = lsk_frame_site(frame)->function->binary;
	const struct lsk_space *space = lsk_tasks_space(&symbols->tasks, pid);
	uint64_t offset = frame->address;

	if (binary->object.kernel || binary == symbols->objects.unknown || !space)
		return frame->address;
	if (binary->image)
		offset = lsk_image_address_to_offset(binary->image, frame->address);
	lsk_vec_for_each(mapping, &space->mappings) {
		if (mapping->binary == binary &&
		    offset - mapping->offset < mapping->end - mapping->start)
			return offset - mapping->offset + mapping->start;
	}
	return 0;
}

const struct lsk_space *lsk_symbols_space(struct lsk_symbols *symbols, uint32_t pid)
{
	return lsk_tasks_space(&symbols->tasks, pid);
}

const char *lsk_symbols_thread_name(struct lsk_symbols *symbols, uint32_t tid)
{
	return lsk_tasks_name(&symbols->tasks, tid) ?: (tid ? "[unknown]" : "swapper");
}

const struct lsk_frame *lsk_symbols_frame(struct lsk_symbols *symbols, uint32_t pid,
					  uint64_t address)
{
	const struct lsk_space *space = lsk_tasks_space(&symbols->tasks, pid);

	return &lsk_unwinder_site(&symbols->unwinder, space, address, false)->frame;
}

static void digest_add(struct lsk_digest *digest, uint64_t first, uint64_t second)
{
	digest->low = lsk_hash_u64(digest->low ^ first) + second;
	digest->high = lsk_hash_u64(digest->high + second) ^ first;
}

static void digest_add_stack(struct lsk_digest *restrict digest, const uint64_t *restrict addresses,
			     size_t count)
{
	/* Each step depends on the one before, so two independent chains are twice as fast. */
	struct lsk_digest second = { 0 };
	size_t i = 0;

	for (; i + 4 <= count; i += 4) {
		digest_add(digest, addresses[i], addresses[i + 1]);
		digest_add(&second, addresses[i + 2], addresses[i + 3]);
	}
	if (i)
		digest_add(digest, second.low, second.high);
	for (; i < count; i++)
		digest_add(digest, addresses[i], 0);
}

static struct lsk_digest sample_digest(const struct lsk_symbols *symbols,
				       const struct lsk_sample *sample,
				       const struct lsk_space *space)
{
	bool lbr = symbols->unwinder.description->call_graph == LSK_CALL_GRAPH_LBR;
	struct lsk_digest digest = { sample->guest | sample->branches_retired << 1 |
					     sample->kernel_stack_cut << 2 |
					     sample->user_ip_unknown << 3 |
					     sample->no_user_mode << 4,
				     sample->nr_kernel_stack << 32 | sample->nr_user_stack };

	digest_add(&digest, 0, 0);
	digest_add(&digest, sample->ip, lsk_space_version(space, &symbols->objects));
	digest_add_stack(&digest, sample->kernel_stack, sample->nr_kernel_stack);
	digest_add_stack(&digest, sample->user_stack, sample->nr_user_stack);
	for (size_t i = 0; lbr && i < sample->nr_branches; i++)
		digest_add(&digest, sample->branches[i].from, sample->branches[i].to);
	return digest;
}

bool lsk_symbols_digest(struct lsk_symbols *symbols, const struct lsk_event *event,
			struct lsk_digest *digest)
{
	if (sample_needs_unwinding(symbols, &event->sample))
		return false;
	*digest = sample_digest(symbols, &event->sample,
				lsk_tasks_space(&symbols->tasks, event->pid));
	digest_add(digest, (uint64_t)event->pid << 32 | event->tid,
		   (uintptr_t)lsk_tasks_name(&symbols->tasks, event->tid));
	digest_add(digest, event->sample.event, 0);
	return true;
}

uint64_t lsk_symbols_stitch_version(const struct lsk_symbols *symbols)
{
	return symbols->stitcher.version;
}

/* Of the unwinder's sites. */
static const struct lsk_stack *stack_intern(struct lsk_symbols *symbols, enum lsk_stack_state state,
					    size_t stitched)
{
	size_t depth = symbols->unwinder.sites.count, size = depth * sizeof(void *);
	struct lsk_stack *stack =
		(void *)lsk_vec_reserve(&symbols->candidate, sizeof(*stack) + size);
	const struct lsk_stack *known;

	*stack = (struct lsk_stack){ g_hash_table_size(symbols->stacks), state, stitched, depth };
	memcpy(stack->frames, symbols->unwinder.sites.items, size);
	known = g_hash_table_lookup(symbols->stacks, stack);
	if (known)
		return known;
	stack = memcpy(lsk_arena_take(&symbols->objects.arena, sizeof(*stack) + size), stack,
		       sizeof(*stack) + size);
	g_hash_table_add(symbols->stacks, stack);
	return *lsk_vec_push(&symbols->unexpanded, stack);
}

static void frames_push(struct lsk_symbols *symbols, const struct lsk_stack *stack, size_t first)
{
	for (size_t i = first; i < stack->depth; i++)
		lsk_vec_push(&symbols->unwinder.sites, lsk_frame_site(stack->frames[i]));
}

static const struct lsk_stack *stack_stitch(struct lsk_symbols *symbols,
					    struct cached_stack *cached, uint32_t tid)
{
	struct lsk_stitch stitch = lsk_stitcher_find(&symbols->stitcher, tid, cached->stack);

	if (!stitch.source)
		return cached->stack;
	if (cached->source != stitch.source) {
		symbols->unwinder.sites.count = 0;
		frames_push(symbols, cached->stack, 0);
		frames_push(symbols, stitch.source, stitch.source->depth - stitch.count);
		cached->source = stitch.source;
		cached->stitched = stack_intern(symbols, LSK_STACK_WHOLE,
						stitch.start_only ? 0 : stitch.count);
	}
	return cached->stitched;
}

static struct cached_stack *stack_find(struct lsk_symbols *symbols, const struct lsk_space *space,
				       const struct lsk_sample *sample)
{
	struct lsk_digest digest = sample_digest(symbols, sample, space);
	struct cached_stack *cached =
		&symbols->cache[lsk_hash_u64(digest.low) & (symbols->cache_used - 1)];
	enum lsk_stack_state state;

	if (cached->stack && lsk_digest_equal(cached->digest, digest))
		return cached;
	state = lsk_unwinder_run(&symbols->unwinder, space, sample);
	*cached = (struct cached_stack){ digest, .stack = stack_intern(symbols, state, 0) };
	cached->first = lsk_stitcher_add_stack(&symbols->stitcher, cached->stack);
	if (g_hash_table_size(symbols->stacks) > symbols->cache_used / 8)
		symbols->cache_used = STACK_CACHE_SIZE;
	return cached;
}

void lsk_symbols_unwind(struct lsk_symbols *symbols, uint32_t pid, struct lsk_sample *sample)
{
	lsk_sample_read_snapshot(&symbols->unwinder, lsk_tasks_space(&symbols->tasks, pid), sample);
}

const struct lsk_stack *lsk_symbols_stack(struct lsk_symbols *symbols,
					  const struct lsk_event *event)
{
	const struct lsk_space *space = lsk_tasks_space(&symbols->tasks, event->pid);
	const struct lsk_sample *sample = &event->sample;
	struct cached_stack *cached;
	struct lsk_sample unwound;

	if (sample_needs_unwinding(symbols, sample)) {
		unwound = *sample;
		lsk_sample_read_snapshot(&symbols->unwinder, space, &unwound);
		sample = &unwound;
	}
	cached = stack_find(symbols, space, sample);
	if (cached->first)
		lsk_stitcher_set_first(&symbols->stitcher, event->tid, cached->first);
	return lsk_stack_marker(cached->stack) ? stack_stitch(symbols, cached, event->tid) :
						 cached->stack;
}

const struct lsk_stack *lsk_symbols_stack_of_frame(struct lsk_symbols *symbols,
						   const struct lsk_frame *frame)
{
	symbols->unwinder.sites.count = 0;
	lsk_vec_push(&symbols->unwinder.sites, lsk_frame_site(frame));
	return stack_intern(symbols, LSK_STACK_NONE, 0);
}

/* An inlined function's name depends on the others, so all are read before one is returned. */
static void levels_read(struct lsk_symbols *symbols)
{
	lsk_vec_for_each(stack, &symbols->unexpanded) {
		for (size_t i = 0; i < (*stack)->depth; i++)
			lsk_site_read_levels(lsk_frame_site((*stack)->frames[i]));
	}
	symbols->unexpanded.count = 0;
}

void lsk_symbols_settle_search(struct lsk_symbols *symbols, struct lsk_name_search *search,
			       bool inlines)
{
	LSK_VEC(const struct lsk_symbol *) met = { 0 };

	if (inlines)
		levels_read(symbols);
	lsk_vec_for_each(function, &symbols->objects.functions)
		lsk_vec_push(&met, &(*function)->symbol);
	lsk_name_search_settle_on(search, met.items, met.count);
	lsk_vec_free(&met);
}

void lsk_symbols_agree_on_names(struct lsk_symbols *a, struct lsk_symbols *b, bool inlines)
{
	if (inlines) {
		levels_read(a);
		levels_read(b);
	}
	lsk_objects_agree_on_names(&a->objects, &b->objects);
}

const struct lsk_stack *lsk_symbols_stack_inlined(struct lsk_symbols *symbols,
						  const struct lsk_stack *stack)
{
	struct lsk_map_entry *entry = lsk_map_insert(&symbols->inlined, stack->id);
	size_t stitched = 0;

	if (entry->pointer)
		return entry->pointer;
	levels_read(symbols);
	symbols->unwinder.sites.count = 0;
	for (size_t i = 0; i < stack->depth; i++) {
		struct lsk_site *site = lsk_frame_site(stack->frames[i]);

		lsk_site_read_levels(site);
		for (size_t level = 0; level < site->nr_levels; level++)
			lsk_vec_push(&symbols->unwinder.sites, &site->levels[level]);
		if (!site->nr_levels)
			lsk_vec_push(&symbols->unwinder.sites, site);
		if (i >= stack->depth - stack->stitched)
			stitched += site->nr_levels ?: 1;
	}
	entry->pointer = (void *)stack_intern(symbols, stack->state, stitched);
	return entry->pointer;
}
