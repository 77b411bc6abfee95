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

/* Where the LBRs or else the counters begin, by the header's top three bits. */
static __always_inline size_t fixed_groups_end(u64 header)
{
	static const u16 ends[] = {
		HEADER_BYTES,
		HEADER_BYTES + REGISTERS_BYTES,
		HEADER_BYTES + MEMORY_BYTES,
		HEADER_BYTES + MEMORY_BYTES + REGISTERS_BYTES,
		HEADER_BYTES + BASIC_BYTES,
		HEADER_BYTES + BASIC_BYTES + REGISTERS_BYTES,
		HEADER_BYTES + BASIC_BYTES + MEMORY_BYTES,
		HEADER_BYTES + BASIC_BYTES + MEMORY_BYTES + REGISTERS_BYTES,
	};

	return ends[FIELD_GET(HEADER_BASIC | LSK_CFG_C_MEMORY | LSK_CFG_C_REGISTERS, header)];
}

/* False if the groups do not fit. */
static noinline bool layout_find(struct lsk_pebs_layout *layout, const struct lsk_pebs *pebs,
				 const void *fragment, u64 header)
{
	size_t size = header & HEADER_SIZE, at = fixed_groups_end(header), counters;
	size_t eights = FIELD_GET(LSK_CFG_C_LBRS, header), depth = 0;
	const struct lbr_group *lbrs = fragment + at;

	if (eights) {
		at += sizeof(*lbrs);
		if (at > size)
			return false;
		depth = eights < FIELD_MAX(LSK_CFG_C_LBRS) ? 8 * eights :
							     (u8)READ_ONCE(lbrs->depth);
	}
	counters = at + depth * sizeof(*lbrs->entries);
	if (counters + (header & HEADER_COUNTERS ? sizeof(struct lsk_pebs_counters) : 0) > size)
		return false;
	*layout = (struct lsk_pebs_layout){
		.header = header,
		.size = size,
		.calls = depth && pebs->trims ? at : 0,
		.counters = counters,
		.has_counters = header & HEADER_COUNTERS,
	};
	return true;
}

/* Moves a fragment as far as the last of its calls in use. Returns the end of what it wrote. */
static __always_inline void *calls_move(const struct lsk_pebs_layout *layout, void *from, void *to,
					struct lsk_pebs_run *run)
{
	void *kept = lsk_pebs_calls_end(from + layout->calls, from + layout->counters, run);
	u32 bytes = kept - from;
	void *end = lsk_words_copy(to, from, bytes);

	/* Of its three ways to give the number, only the last can be lowered. */
	((struct lbr_group *)(to + layout->calls) - 1)->depth =
		(bytes - layout->calls) / (u32)sizeof(struct lsk_branch);
	*(u64 *)to = (layout->header | LSK_CFG_C_LBRS) - layout->counters + bytes;
	return end;
}

static __always_inline void *fragment_move(struct lsk_pebs *pebs,
					   const struct lsk_pebs_layout *layout, void *from,
					   void *to, struct lsk_pebs_run *run)
{
	void *rest = from + layout->counters;

	if (layout->has_counters)
		((struct lsk_pebs_counters *)rest)->number = pebs->number++;
	if (!layout->calls)
		return lsk_words_copy(to, from, layout->size);
	to = calls_move(layout, from, to, run);
	if (layout->counters == layout->size)
		return to;
	return lsk_words_copy(to, rest, layout->size - layout->counters);
}

struct mover {
	void *from;
	void *to;
	struct basic_fragment *last; /* The last record that was moved, where it now is. */
};

/* Most records are one fragment that ends in a call stack, and are like the last such one. */
static __always_inline void usual_move(struct mover *mover, const struct lsk_pebs_layout layout,
				       struct lsk_pebs_run *run)
{
	const void *limit = run->end - layout.size;

	if (!layout.calls || layout.counters != layout.size)
		return;
	for (; mover->from <= limit && *(u64 *)mover->from == layout.header;
	     mover->from += layout.size) {
		mover->last = mover->to;
		mover->to = calls_move(&layout, mover->from, mover->to, run);
		run->count++;
	}
}

/* One fragment that has @header, which is no padding. False if it is malformed. */
static __always_inline bool next_move(struct lsk_pebs *pebs, struct mover *mover, u64 header,
				      bool is_first, struct lsk_pebs_run *run)
{
	struct lsk_pebs_layout *layout =
		pebs->layouts + 2 * !is_first + FIELD_GET(HEADER_CONTINUED, header);

	/* A record starts with its basic group, and has it once. */
	if (unlikely(header != layout->header) && (is_first != !!(header & HEADER_BASIC) ||
						   !layout_find(layout, pebs, mover->from, header)))
		return false;
	if (is_first) {
		mover->last = mover->to;
		run->count++;
	}
	mover->to = fragment_move(pebs, layout, mover->from, mover->to, run);
	return true;
}

/* Of fragments that have been checked and moved. */
static void periods_add(struct lsk_pmu *pmu, const void *fragment, const void *end)
{
	const struct basic_fragment *basic;

	for (; fragment < end; fragment += basic->header[0] & HEADER_SIZE) {
		basic = fragment;
		if (basic->header[0] & HEADER_BASIC)
			lsk_pebs_periods_add(pmu, basic->counters, 1);
	}
}

static bool arch_move(struct lsk_pmu *pmu, struct lsk_pebs_run *run, void *to)
{
	struct lsk_pebs *pebs = &pmu->pebs;
	struct mover mover = { run->first, to };
	bool is_first = true;

	while (mover.from < run->end) {
		u64 header = READ_ONCE(*(u64 *)mover.from);
		size_t size = header & HEADER_SIZE;

		if (size % sizeof(u64) || size - 1 >= run->end - mover.from)
			return false;
		if (!is_padding(header)) {
			if (!next_move(pebs, &mover, header, is_first, run))
				return false;
			is_first = !(header & HEADER_CONTINUED);
		}
		mover.from += size;
		if (is_first)
			usual_move(&mover, pebs->layouts[0], run);
	}
	if (!is_first)
		return false;

	run->bytes = mover.to - to;
	run->last_bytes = mover.last ? mover.to - (void *)mover.last : 0;
	run->last_slots = mover.last ? mover.last->counters : 0;
	if (is_power_of_2(pebs->slots))
		lsk_pebs_periods_add(pmu, pebs->slots, run->count);
	else
		periods_add(pmu, to, mover.to);
	return true;
}

const struct lsk_pebs_format lsk_pebs_arch = {
	.sizes_vary = true,
	.plan = arch_plan,
	.save = arch_save,
	.claim = arch_claim,
	.verify = arch_verify,
	.disable = arch_disable,
	.used = arch_used,
	.restart = arch_restart,
	.move = arch_move,
};
