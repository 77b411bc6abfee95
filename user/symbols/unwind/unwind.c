// SPDX-License-Identifier: GPL-2.0
#include "symbols/unwind/unwind.h"

#include "base/containers/search.h"
#include "symbols/unwind/callers.h"

/* How far an interrupt may have run on: into callees, or in bytes past a call that returned. */
#define SKID_MAX_FRAMES 4
#define SKID_MAX_BYTES	64

#define DIRECT_CALL_OPCODE 0xe8
#define DIRECT_CALL_BYTES  5

struct walk {
	struct lsk_unwinder *unwinder;
	const struct lsk_space *space;
	const struct lsk_sample *sample;
};

static struct lsk_site *site_resolve(struct lsk_objects *objects, const struct lsk_space *space,
				     uint64_t address, bool inexact)
{
	const struct lsk_mapping *mapping = lsk_space_find(space, address);

	if (mapping)
		return lsk_binary_site(mapping->binary, address - mapping->start + mapping->offset,
				       inexact);
	if (lsk_address_is_kernel(address))
		return lsk_objects_kernel_site(objects, address, inexact);
	return lsk_binary_site(objects->unknown, address, inexact);
}

static struct lsk_cached_site *cache_slot(struct lsk_unwinder *unwinder, uint64_t version,
					  uint64_t address)
{
	return &unwinder->cache[lsk_hash_u64(address ^ version << 48) % LSK_SITE_CACHE_SIZE];
}

struct lsk_site *lsk_unwinder_site(struct lsk_unwinder *unwinder, const struct lsk_space *space,
				   uint64_t address, bool inexact)
{
	uint64_t version = lsk_space_version(space, unwinder->objects) << 1 | inexact;
	struct lsk_cached_site *cached = cache_slot(unwinder, version, address);

	if (!cached->site || cached->address != address || cached->version != version)
		*cached = (struct lsk_cached_site){
			version, address, site_resolve(unwinder->objects, space, address, inexact)
		};
	return cached->site;
}

struct lsk_site *lsk_unwinder_mapped_site(struct lsk_unwinder *unwinder,
					  const struct lsk_space *space, uint64_t address,
					  bool returns)
{
	uint64_t version = lsk_space_version(space, unwinder->objects) << 1 | returns;
	const struct lsk_cached_site *cached = cache_slot(unwinder, version, address - returns);
	struct lsk_site *site = cached->site;

	/* Sites are never freed, so arbitrary stack contents must not become any. */
	if (!site || cached->address != address - returns || cached->version != version ||
	    site->function->binary == unwinder->objects->unknown ||
	    lsk_address_is_kernel(address)) {
		if (!lsk_space_find(space, address - returns))
			return NULL;
		site = lsk_unwinder_site(unwinder, space, address - returns, returns);
	}
	return returns && lsk_site_precedes_context(site) ?
		       lsk_unwinder_site(unwinder, space, address, true) :
		       site;
}

static struct lsk_site *site_at(const struct walk *walk, uint64_t address)
{
	return lsk_unwinder_site(walk->unwinder, walk->space, address, false);
}

/* A return address may be the first byte of the next function. */
static struct lsk_site *site_before(const struct walk *walk, uint64_t address)
{
	return lsk_unwinder_site(walk->unwinder, walk->space, address - 1, true);
}

static void site_push(struct walk *walk, struct lsk_site *site)
{
	lsk_vec_push(&walk->unwinder->sites, site);
}

static struct lsk_site *site_last(const struct walk *walk)
{
	return walk->unwinder->sites.items[walk->unwinder->sites.count - 1];
}

static const struct lsk_link *link_find(const struct walk *walk, enum lsk_link_kind kind,
					struct lsk_function *entered)
{
	return lsk_links_find(&walk->unwinder->links, kind, entered, site_last(walk)->function);
}

static void link_push(struct walk *walk, const struct lsk_link *link)
{
	lsk_vec_for_each(site, &link->between)
		site_push(walk, *site);
}

/* An indirect jump that lands in a function with an open call is a longjmp or an exception. */
static bool function_is_open(const struct walk *walk, struct lsk_function *function, size_t first)
{
	for (size_t i = first; i < walk->sample->nr_branches; i++) {
		const struct lsk_branch *call = &walk->sample->branches[i];

		if (lsk_function_is_part(function, site_at(walk, call->from)->function) ||
		    lsk_function_is_part(function, site_at(walk, call->to)->function))
			return true;
	}
	return false;
}

static bool call_is_empty(const struct lsk_branch *call)
{
	return call->to == call->from + DIRECT_CALL_BYTES;
}

/* Goes on from the last site with the open calls from @first. @kind links those two. */
static enum lsk_stack_state lbr_walk(struct walk *walk, size_t first, enum lsk_link_kind kind)
{
	for (size_t i = first; !lsk_site_is_outermost(site_last(walk)); i++) {
		const struct lsk_branch *call;
		const struct lsk_link *link;
		struct lsk_site *entered;

		if (i >= walk->sample->nr_branches)
			return LSK_STACK_TRUNCATED;
		call = &walk->sample->branches[i];
		entered = site_at(walk, call->to);
		/* "call next; pop" only reads its own address. A call into the next function is real. */
		if (call_is_empty(call) && entered->function == site_at(walk, call->from)->function)
			continue;

		link = link_find(walk, kind, entered->function);
		if (link->verdict == LSK_LINK_BROKEN ||
		    (link->verdict == LSK_LINK_POSSIBLE &&
		     function_is_open(walk, site_last(walk)->function, i)))
			return LSK_STACK_STALE;
		link_push(walk, link);
		if (kind == LSK_LINK_CALLS && !entered->function->extent)
			site_push(walk, site_before(walk, call->to + 1));
		site_push(walk, site_at(walk, call->from));
		kind = LSK_LINK_JUMPS;
	}
	return LSK_STACK_WHOLE;
}

/* The hardware wrote the record after the instruction had pushed or popped its own entry. */
static enum lsk_stack_state lbr_walk_retired(struct walk *walk)
{
	const struct lsk_sample *sample = walk->sample;
	struct lsk_site *site = site_at(walk, sample->ip);

	site_push(walk, site);
	if (sample->nr_branches && sample->branches[0].from == sample->ip)
		return lbr_walk(walk, 1, LSK_LINK_JUMPS);
	return lbr_walk(walk, 0, lsk_site_is_return(site) ? LSK_LINK_CALLS : LSK_LINK_JUMPS);
}

/* The first call in @function that returns to @address or after it. */
static const struct lsk_transfer *call_search(struct lsk_function *function, uint64_t address)
{
	const struct lsk_flow *flow = lsk_function_flow(function);
	size_t count = flow ? flow->calls.count : 0;
	size_t first = lsk_count_before(i, count, flow->calls.items[i].next < address);

	return first < count ? &flow->calls.items[first] : NULL;
}

static bool walk_is_by(const struct walk *walk, enum lsk_call_graph method)
{
	return walk->unwinder->description->call_graph == method;
}

static bool walk_is_by_tables(const struct walk *walk)
{
	return walk_is_by(walk, LSK_CALL_GRAPH_DWARF) || walk_is_by(walk, LSK_CALL_GRAPH_UNWIND);
}

/* A function that keeps no frame pointer hides its caller, which the call's target recovers. */
static bool frame_link(struct walk *walk, struct lsk_function *entered)
{
	const struct lsk_link *link = link_find(walk, LSK_LINK_JUMPS, entered);

	if (link->verdict == LSK_LINK_BROKEN &&
	    (!walk_is_by_tables(walk) || lsk_site_row(site_last(walk)) == lsk_cfi_by_frame_pointer))
		link = link_find(walk, LSK_LINK_CALLS, entered);
	if (link->verdict == LSK_LINK_BROKEN)
		return false;
	link_push(walk, link);
	return true;
}

/* Linkers pad a call with these, and then it starts earlier. */
static bool byte_may_be_prefix(uint8_t byte)
{
	return byte == 0x67 || byte == 0x66 || byte == 0xf2 || byte == 0x2e || byte >> 4 == 0x4;
}

/* A direct call to a function's start needs no decoding of all that comes before it. */
static bool direct_call_read(const struct lsk_site *site, struct lsk_transfer *call)
{
	struct lsk_binary *binary = site->function->binary;
	const uint8_t *code;
	int32_t distance;
	size_t size;

	call->next = site->frame.address + 1;
	call->from = call->next - DIRECT_CALL_BYTES;
	code = lsk_image_code(binary->image, call->from - 1, &size);
	if (!code || size <= DIRECT_CALL_BYTES || byte_may_be_prefix(code[0]) ||
	    code[1] != DIRECT_CALL_OPCODE || call->from < site->function->symbol.start)
		return false;
	memcpy(&distance, code + 2, sizeof(distance));
	call->to = call->next + distance;
	return call->to && lsk_binary_function(binary, call->to)->symbol.start == call->to;
}

/* Finds the call that ends at @site, if there is one. */
static void call_read(struct lsk_site *site)
{
	struct lsk_function *caller = site->function;
	const struct lsk_transfer *call;
	struct lsk_transfer direct;

	site->call_read = true;
	if (!caller->extent || !caller->binary->image) {
		site->call = site;
		return;
	}
	call = direct_call_read(site, &direct) ? &direct :
						 call_search(caller, site->frame.address + 1);
	if (!call && !lsk_function_flow(caller))
		site->call = site; /* Code that cannot be decoded disproves no return address. */
	if (!call || call->next != site->frame.address + 1)
		return;
	site->call = lsk_function_site(caller, call->from, false);
	site->callee = call->to ? lsk_binary_function(caller->binary, call->to) : NULL;
}

static bool call_push(struct walk *walk, struct lsk_site *site)
{
	if (!site->call_read)
		call_read(site);
	if (!site->call || (site->callee && !frame_link(walk, site->callee)))
		return false;
	site_push(walk, site->call);
	return true;
}

static bool site_is_signal_frame(const struct walk *walk, struct lsk_site *site)
{
	return walk_is_by_tables(walk) && lsk_site_interrupts(site);
}

/* The inner frames' sites are seldom in the CPU's caches, and their misses can overlap. */
static void returns_prefetch(const struct walk *walk)
{
	uint64_t version = lsk_space_version(walk->space, walk->unwinder->objects) << 1 | true;

	for (size_t i = 1; i < walk->sample->nr_user_stack; i++)
		__builtin_prefetch(
			cache_slot(walk->unwinder, version, walk->sample->user_stack[i] - 1)->site);
}

/* Whether the next return address leads on from @site as from any other. */
static bool site_is_ordinary(const struct walk *walk, struct lsk_site *site)
{
	return !lsk_site_is_outermost(site) && !site_is_signal_frame(walk, site) &&
	       !(walk_is_by(walk, LSK_CALL_GRAPH_FP) && lsk_site_starts_thread(site));
}

/* Goes on from the last site with the return addresses, from frame pointers or a snapshot. */
static enum lsk_stack_state returns_walk(struct walk *walk)
{
	const uint64_t *addresses = walk->sample->user_stack;
	bool is_ordinary = false;

	returns_prefetch(walk);
	for (size_t i = 1; is_ordinary || !lsk_site_is_outermost(site_last(walk)); i++) {
		struct lsk_site *site;

		/* The C library may have no frame pointers, and then the rest is noise. */
		if (!is_ordinary && walk_is_by(walk, LSK_CALL_GRAPH_FP) &&
		    lsk_site_starts_thread(site_last(walk)))
			break;
		if (i >= walk->sample->nr_user_stack)
			return LSK_STACK_TRUNCATED;
		if (!is_ordinary && site_is_signal_frame(walk, site_last(walk))) {
			site_push(walk, site_at(walk, addresses[i]));
			continue;
		}
		site = lsk_unwinder_mapped_site(walk->unwinder, walk->space, addresses[i], true);
		if (!site)
			return LSK_STACK_TRUNCATED;
		if (!site->follows_ordinary_call &&
		    (site_is_signal_frame(walk, site) || lsk_site_starts_stack(site)))
			site_push(walk, site);
		else if (!call_push(walk, site))
			return LSK_STACK_STALE;
		else if (!site->follows_ordinary_call)
			site->follows_ordinary_call = site_is_ordinary(walk, site->call);
		is_ordinary = site->follows_ordinary_call;
	}
	return LSK_STACK_WHOLE;
}

/* The task has no user mode, and the kernel's frames are there if they were asked for. */
static bool kernel_stack_is_all(const struct walk *walk)
{
	if (walk->unwinder->description->kernel_stacks && !walk->sample->nr_kernel_stack)
		return false;
	return !walk->space || walk->sample->no_user_mode;
}

static enum lsk_stack_state user_walk(struct walk *walk)
{
	const struct lsk_sample *sample = walk->sample;
	enum lsk_call_graph method = walk->unwinder->description->call_graph;
	bool in_kernel = lsk_address_is_kernel(sample->ip);

	if (method == LSK_CALL_GRAPH_LBR && sample->branches_retired && !in_kernel)
		return lbr_walk_retired(walk);

	if (sample->nr_user_stack && sample->user_ip_unknown)
		site_push(walk, site_before(walk, sample->user_stack[0] + 1));
	else if (sample->nr_user_stack)
		site_push(walk, site_at(walk, sample->user_stack[0]));
	else if (!in_kernel)
		site_push(walk, site_at(walk, sample->ip));
	else if (method == LSK_CALL_GRAPH_LBR && sample->nr_branches)
		site_push(walk, site_before(walk, sample->branches[0].to + 1));
	else
		return kernel_stack_is_all(walk) ? LSK_STACK_WHOLE : LSK_STACK_TRUNCATED;

	return method == LSK_CALL_GRAPH_LBR ? lbr_walk(walk, 0, LSK_LINK_JUMPS) :
					      returns_walk(walk);
}

/* Puts @leaf, the sites of @link and @call, if given, in place of the first @count sites. */
static void sites_replace(struct walk *walk, size_t count, struct lsk_site *leaf,
			  const struct lsk_link *link, struct lsk_site *call)
{
	size_t between = link ? link->between.count : 0, added = 1 + between + !!call;
	size_t kept = walk->unwinder->sites.count - count;
	struct lsk_site **sites = lsk_vec_reserve(&walk->unwinder->sites, added + kept);

	memmove(sites + added, sites + count, kept * sizeof(*sites));
	sites[0] = leaf;
	for (size_t i = 0; i < between; i++)
		sites[1 + i] = link->between.items[i];
	if (call)
		sites[1 + between] = call;
	walk->unwinder->sites.count = added + kept;
}

/* Tries the calls at and just before site @index, the latest first, for one that led to @leaf. */
static bool leaf_attach(struct walk *walk, struct lsk_site *leaf, size_t index,
			enum lsk_link_kind kind)
{
	const struct lsk_site *site = walk->unwinder->sites.items[index];
	struct lsk_function *caller = site->function;
	uint64_t address = site->frame.address,
		 earliest = address - LSK_MIN(address, SKID_MAX_BYTES);
	const struct lsk_flow *flow = lsk_function_flow(caller);

	for (size_t i = flow ? flow->calls.count : 0; i--;) {
		const struct lsk_transfer *call = &flow->calls.items[i];
		const struct lsk_link *link;

		/* Where the interrupt came, the instruction has not run yet. */
		if (!call->to || call->next < earliest || call->from + !index > address)
			continue;
		link = lsk_links_find(&walk->unwinder->links, kind,
				      lsk_binary_function(caller->binary, call->to),
				      leaf->function);
		if (link->verdict == LSK_LINK_PROVEN) {
			sites_replace(walk, index + 1, leaf, link,
				      lsk_function_site(caller, call->from, false));
			return true;
		}
	}
	return false;
}

/*
 * An interrupt takes the stack a little after the hardware took the precise address, whose
 * function may since have called, jumped on or returned. Puts that address in as the leaf, and
 * returns whether its callers are known.
 */
static bool leaf_replace(struct walk *walk)
{
	struct lsk_site *leaf = site_at(walk, walk->sample->ip);
	size_t near = LSK_MIN(walk->unwinder->sites.count, SKID_MAX_FRAMES);

	for (size_t i = 0; i < near; i++) {
		if (walk->unwinder->sites.items[i]->function == leaf->function) {
			sites_replace(walk, i + 1, leaf, NULL, NULL);
			return true;
		}
	}
	for (enum lsk_link_kind kind = 0; kind < LSK_LINK_KINDS; kind++) {
		for (size_t i = 0; i < near; i++) {
			if (leaf_attach(walk, leaf, i, kind))
				return true;
		}
	}
	sites_replace(walk, walk->unwinder->sites.count, leaf, NULL, NULL);
	return false;
}

static enum lsk_stack_state stack_walk(struct walk *walk)
{
	const struct lsk_sample *sample = walk->sample;
	enum lsk_stack_state state;

	if (sample->guest) {
		site_push(walk, lsk_binary_site(walk->unwinder->objects->guest, 0, false));
		return LSK_STACK_TRUNCATED;
	}
	if (!lsk_address_is_kernel(sample->ip)) {
		state = user_walk(walk);
		return leaf_replace(walk) ? state : LSK_STACK_STALE;
	}

	site_push(walk,
		  site_at(walk, sample->nr_kernel_stack ? sample->kernel_stack[0] : sample->ip));
	for (size_t i = 1; i < sample->nr_kernel_stack; i++)
		site_push(walk, site_before(walk, sample->kernel_stack[i]));
	if (!leaf_replace(walk))
		return LSK_STACK_STALE;
	return sample->kernel_stack_cut ? LSK_STACK_TRUNCATED : user_walk(walk);
}

enum lsk_stack_state lsk_unwinder_run(struct lsk_unwinder *unwinder, const struct lsk_space *space,
				      const struct lsk_sample *sample)
{
	struct walk walk = { unwinder, space, sample };
	enum lsk_stack_state state;

	unwinder->sites.count = 0;
	state = stack_walk(&walk);
	return unwinder->description->call_graph == LSK_CALL_GRAPH_NONE ? LSK_STACK_NONE : state;
}

void lsk_unwinder_free(struct lsk_unwinder *unwinder)
{
	lsk_links_free(&unwinder->links);
	lsk_vec_free(&unwinder->sites);
	lsk_vec_free(&unwinder->frames);
	lsk_vec_free(&unwinder->addresses);
}
