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

/*
 * Turns the LBRs that are not in use into padding at the fragment's end. Returns the size that is
 * left, or 0 if its groups do not fit.
 */
static __always_inline size_t fragment_trim(struct lsk_pebs *pebs, void *fragment, u64 header,
					    struct lsk_pebs_run *run)
{
	size_t size = header & HEADER_SIZE, rest = fixed_groups_end(header);
	size_t eights = FIELD_GET(LSK_CFG_C_LBRS, header), depth = 0, used, freed;
	struct lbr_group *lbrs = fragment + rest;

	if (eights) {
		rest += sizeof(*lbrs);
		if (unlikely(rest > size))
			return 0;
		depth = eights < FIELD_MAX(LSK_CFG_C_LBRS) ? 8 * eights : (u8)lbrs->depth;
		rest += depth * sizeof(*lbrs->entries);
	}
	if (unlikely(rest > size))
		return 0;
	if (header & HEADER_COUNTERS) {
		if (unlikely(rest + sizeof(struct lsk_pebs_counters) > size))
			return 0;
		((struct lsk_pebs_counters *)(fragment + rest))->number = pebs->number++;
	}
	if (!depth || !pebs->trims)
		return size;

	used = lsk_pebs_calls_used(lbrs->entries, depth, run);
	freed = (depth - used) * sizeof(*lbrs->entries);
	if (unlikely(!freed))
		return size;
	/* Of its three ways to give the number, only the last can be lowered. */
	lbrs->depth = used;
	*(u64 *)fragment = (header | LSK_CFG_C_LBRS) - freed;
	if (rest < size)
		lsk_words_copy(fragment + rest - freed, fragment + rest, size - rest);
	*(u64 *)(fragment + size - freed) = freed;
	return size - freed;
}

static bool arch_take(struct lsk_pmu *pmu, struct lsk_pebs_run *run, const void *limit, u32 most)
{
	bool one_counter = is_power_of_2(pmu->pebs.slots);
	u32 left = most, bytes = 0, before_last = 0;
	void *at = run->first, *last = NULL;
	/* A record starts with its basic group, and has it once. */
	u64 basic = HEADER_BASIC;

	while (at < limit) {
		u64 header = *(u64 *)at;
		size_t size = header & HEADER_SIZE, kept;

		if (unlikely(size % sizeof(u64) || size - 1 >= limit - at))
			return false;
		if (unlikely(is_padding(header))) {
			at += size;
			continue;
		}
		if (unlikely((header & HEADER_BASIC) != basic))
			return false;
		if (basic) {
			if (unlikely(!left))
				break;
			left--;
			last = at;
			before_last = bytes;
		}
		kept = fragment_trim(&pmu->pebs, at, header, run);
		if (unlikely(!kept))
			return false;
		if (unlikely(!one_counter) && basic)
			lsk_pebs_periods_add(pmu, ((struct basic_fragment *)at)->counters, 1);
		basic = header & HEADER_CONTINUED ? 0 : HEADER_BASIC;
		bytes += kept;
		at += size;
	}

	run->end = at;
	run->count = most - left;
	run->bytes = bytes;
	run->last = last;
	run->last_bytes = bytes - before_last;
	run->last_slots = last ? ((struct basic_fragment *)last)->counters : 0;
	if (one_counter)
		lsk_pebs_periods_add(pmu, pmu->pebs.slots, run->count);
	return basic;
}

static void arch_pack(const struct lsk_pmu *pmu, const struct lsk_pebs_run *run, void *to)
{
	const void *from = run->first, *end = run->end, *full = to + run->bytes;

	while (from < end) {
		u64 header = READ_ONCE(*(const u64 *)from);
		size_t size = header & HEADER_SIZE;

		if (!is_padding(header)) {
			/* Should the hardware be writing after all, the sizes must still fit. */
			if (unlikely(to + size > full || from + size > end))
				return;
			to = lsk_words_copy(to, from, size);
		}
		from += size ?: HEADER_BYTES;
	}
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
