// SPDX-License-Identifier: GPL-2.0
/*
 * Architectural PEBS. Two MSRs describe a buffer in physical memory, and each counter's CFG_C has
 * its groups and its reload value. A record may come in several fragments, with padding between.
 */
#include <linux/bitfield.h>
#include <linux/io.h>

#include "intel/pebs_format.h"
#include "pmu/msr.h"

#define INDEX_OFFSET	 GENMASK_ULL(26, 4) /* In place, it counts bytes. */
#define INDEX_FULL	 BIT_ULL(31)
#define INDEX_INTERRUPTS BIT_ULL(32)
#define INDEX_THRESHOLD	 GENMASK_ULL(58, 36)
#define INDEX_UNIT	 16

#define CFG_C_RELOAD GENMASK_ULL(31, 0)
#define CFG_C_PEBS   BIT_ULL(63)

/* A fragment's header also has the groups' bits, where CFG_C has them. */
#define HEADER_SIZE	 GENMASK_ULL(15, 0)
#define HEADER_CONTINUED BIT_ULL(31)
#define HEADER_COUNTERS	 GENMASK_ULL(39, 35)
#define HEADER_BASIC	 BIT_ULL(63)

#define HEADER_BYTES	16
#define BASIC_BYTES	48
#define MEMORY_BYTES	64
#define REGISTERS_BYTES 160

/*
 * perf's handler takes the offset from the MSR and walks its own buffer that far. It should never
 * find our records, but if it did, it must not go past its 64 KiB.
 */
#define MAX_BUFFER_BYTES SZ_64K

struct basic_fragment {
	u64 header[2];
	u64 ip;
	u64 counters;
};

struct lbr_group {
	u64 reserved;
	u64 control;
	u64 depth;
	struct lsk_branch last_exception;
	struct lsk_branch entries[];
};

static const char *arch_plan(struct lsk_pmu *pmu, const struct lsk_config *config)
{
	struct lsk_pebs *pebs = &pmu->pebs;

	if (config->pebs_bytes > MAX_BUFFER_BYTES)
		return "with architectural PEBS the buffer is 64 KiB at most";

	pebs->record_bytes = HEADER_BYTES + BASIC_BYTES + lsk_pebs_counters_bytes(pebs);
	if (pebs->holds_memory) {
		pebs->groups |= LSK_CFG_C_MEMORY;
		pebs->record_bytes += MEMORY_BYTES;
	}
	if (pebs->holds_registers) {
		pebs->groups |= LSK_CFG_C_REGISTERS;
		pebs->record_bytes += REGISTERS_BYTES;
	}
	if (pebs->holds_lbr) {
		pebs->groups |= LSK_CFG_C_LBRS;
		pebs->record_bytes +=
			sizeof(struct lbr_group) + pmu->lbr.depth * sizeof(struct lsk_branch);
	}
	if (lower_32_bits(pebs->counted))
		pebs->groups |= LSK_CFG_C_GENERAL;
	if (upper_32_bits(pebs->counted))
		pebs->groups |= LSK_CFG_C_FIXED;
	if (pebs->holds_metrics)
		pebs->groups |= LSK_CFG_C_METRICS;
	pebs->record_bytes = round_up(pebs->record_bytes, INDEX_UNIT);
	return NULL;
}

/* perf writes the base once, as the CPU comes on line. The counters have saved their CFG_C. */
static bool arch_save(struct lsk_pmu *pmu)
{
	return lsk_pmu_save(pmu, LSK_MSR_PEBS_BASE) && lsk_pmu_save(pmu, LSK_MSR_PEBS_INDEX);
}

static u64 base_make(const struct lsk_ds *ds)
{
	return virt_to_phys(ds->records) | get_order(ds->bytes);
}

/* Just into the last record, which is where it also is if the others were longer than planned. */
static u64 index_make(const struct lsk_pebs *pebs, u32 records)
{
	return INDEX_INTERRUPTS |
	       FIELD_PREP(INDEX_THRESHOLD, (records - 1) * pebs->record_bytes / INDEX_UNIT + 1);
}

static bool arch_claim(struct lsk_pmu *pmu)
{
	struct lsk_pebs *pebs = &pmu->pebs;
	bool works = lsk_msr_try_write(LSK_MSR_PEBS_BASE, base_make(&pebs->ds)) &&
		     lsk_msr_try_write(LSK_MSR_PEBS_INDEX, index_make(pebs, pebs->batch));
	u64 slots;

	for (slots = pebs->counted; works && slots; slots &= slots - 1)
		works = lsk_msr_try_write(pmu->by_slot[__ffs64(slots)]->cfg_c_msr,
					  LSK_CFG_C_IN_RECORDS);
	for (slots = pebs->slots; works && slots; slots &= slots - 1) {
		const struct lsk_counter *counter = pmu->by_slot[__ffs64(slots)];

		works = lsk_msr_try_write(counter->cfg_c_msr,
					  CFG_C_PEBS | pebs->groups |
						  (counter->loaded & CFG_C_RELOAD));
	}
	return works;
}

static bool arch_verify(const struct lsk_pmu *pmu)
{
	return lsk_msr_read(LSK_MSR_PEBS_BASE) == base_make(&pmu->pebs.ds);
}

static void arch_disable(struct lsk_pmu *pmu)
{
	const struct lsk_counter *counter;

	for (counter = pmu->counters; counter < pmu->counters + pmu->nr_counters; counter++) {
		if (counter->cfg_c_msr)
			lsk_msr_try_write(counter->cfg_c_msr, 0);
	}
}

static u64 arch_used(const struct lsk_pmu *pmu, bool *full)
{
	u64 index = lsk_msr_read(LSK_MSR_PEBS_INDEX);

	*full = index & INDEX_FULL;
	return index & INDEX_OFFSET;
}

static void arch_restart(struct lsk_pmu *pmu, u32 records)
{
	lsk_msr_write(LSK_MSR_PEBS_INDEX, index_make(&pmu->pebs, records));
}

static bool is_padding(u64 header)
{
	return !(header & ~HEADER_SIZE);
}

/* Of a fragment, in bytes from its start. */
struct layout {
	u64 header;
	size_t size;
	size_t lbrs;
	size_t depth; /* 0 if it has no LBRs. */
	size_t rest;  /* What follows them, which starts with the counters. */
};

/* False if its groups do not fit. */
static bool layout_read(struct layout *layout, const void *fragment, u64 header)
{
	size_t eights = FIELD_GET(LSK_CFG_C_LBRS, header);
	const struct lbr_group *lbrs;

	*layout = (struct layout){ header, header & HEADER_SIZE };
	layout->lbrs = HEADER_BYTES + (header & HEADER_BASIC ? BASIC_BYTES : 0) +
		       (header & LSK_CFG_C_MEMORY ? MEMORY_BYTES : 0) +
		       (header & LSK_CFG_C_REGISTERS ? REGISTERS_BYTES : 0);
	layout->rest = layout->lbrs;
	if (eights) {
		lbrs = fragment + layout->lbrs;
		if (layout->lbrs + sizeof(*lbrs) > layout->size)
			return false;
		layout->depth = eights < FIELD_MAX(LSK_CFG_C_LBRS) ? 8 * eights : (u8)lbrs->depth;
		if (!layout->depth)
			return false;
		layout->rest += struct_size(lbrs, entries, layout->depth);
	}
	return layout->rest + (header & HEADER_COUNTERS ? sizeof(struct lsk_pebs_counters) : 0) <=
	       layout->size;
}

/* Moves a fragment down to @to, without the LBRs that are not in use, and returns its new end. */
static __always_inline void *fragment_move(struct lsk_pebs *pebs, void *to, void *from,
					   const struct layout *layout, struct lsk_pebs_run *run)
{
	size_t freed = 0;

	if (layout->depth && pebs->trims) {
		struct lbr_group *lbrs = from + layout->lbrs;
		size_t used = lsk_pebs_calls_used(lbrs->entries, layout->depth, run);

		freed = (layout->depth - used) * sizeof(*lbrs->entries);
		/* Of its three ways to give the number, only the last can be lowered. */
		lbrs->depth = used;
		*(u64 *)from = (layout->header | LSK_CFG_C_LBRS) - freed;
	}
	to = lsk_words_copy(to, from, layout->rest - freed);
	if (layout->rest == layout->size)
		return to;
	if (layout->header & HEADER_COUNTERS)
		((struct lsk_pebs_counters *)(from + layout->rest))->number = pebs->number++;
	return lsk_words_copy(to, from + layout->rest, layout->size - layout->rest);
}

/*
 * Takes the record at @run's end, which is one fragment, and those after it that have the same
 * header. As a rule that is all of them, and their layout is checked only once.
 */
static void like_records_take(struct lsk_pebs *pebs, struct lsk_pebs_run *run,
			      const struct layout *layout, const void *limit, u32 most)
{
	const struct layout same = *layout;
	void *from = run->end, *to = run->first + run->bytes, *last;
	u32 room = min_t(u32, most - run->count, (u32)(limit - from) / (u32)same.size), left = room;

	do {
		last = to;
		to = fragment_move(pebs, to, from, &same, run);
		from += same.size;
	} while (--left && *(u64 *)from == same.header);

	run->count += room - left;
	run->last = last;
	run->bytes = to - run->first;
	run->end = from;
}

static void fragment_take(struct lsk_pebs *pebs, struct lsk_pebs_run *run,
			  const struct layout *layout)
{
	void *to = run->first + run->bytes;

	if (layout->header & HEADER_BASIC) {
		run->count++;
		run->last = to;
	}
	run->bytes = fragment_move(pebs, to, run->end, layout, run) - run->first;
	run->end += layout->size;
}

/* The records end up packed, from @run's first on. */
static bool arch_take(struct lsk_pmu *pmu, struct lsk_pebs_run *run, const void *limit, u32 most)
{
	bool one_counter = is_power_of_2(pmu->pebs.slots), continued = false;

	run->end = run->first;
	while (run->end < limit && (continued || run->count < most)) {
		u64 header = *(u64 *)run->end;
		u32 size = header & HEADER_SIZE;
		struct layout layout;

		if (!size || size % sizeof(u64) || size > limit - run->end)
			return false;
		if (is_padding(header)) {
			run->end += size;
			continue;
		}
		/* A record starts with its basic group, and has it once. */
		if (continued == !!(header & HEADER_BASIC) ||
		    !layout_read(&layout, run->end, header))
			return false;
		if (!one_counter && !continued)
			lsk_pebs_periods_add(pmu, ((struct basic_fragment *)run->end)->counters, 1);
		if (one_counter && !continued && !(header & HEADER_CONTINUED))
			like_records_take(&pmu->pebs, run, &layout, limit, most);
		else
			fragment_take(&pmu->pebs, run, &layout);
		continued = header & HEADER_CONTINUED;
	}
	if (run->count) {
		run->last_bytes = run->first + run->bytes - run->last;
		run->last_slots = ((struct basic_fragment *)run->last)->counters;
	}
	if (one_counter)
		lsk_pebs_periods_add(pmu, pmu->pebs.slots, run->count);
	return !continued;
}

static void arch_pack(const struct lsk_pmu *pmu, const struct lsk_pebs_run *run, void *to)
{
	lsk_words_copy(to, run->first, run->bytes);
}

const struct lsk_pebs_format lsk_pebs_arch = {
	.plan = arch_plan,
	.save = arch_save,
	.claim = arch_claim,
	.verify = arch_verify,
	.disable = arch_disable,
	.used = arch_used,
	.restart = arch_restart,
	.take = arch_take,
	.pack = arch_pack,
};
