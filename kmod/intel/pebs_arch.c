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

/* Leaves the LBRs that are not in use out of a fragment, and makes their room padding. */
static u32 stack_trim(u64 *header, struct lbr_group *lbrs, struct lsk_pebs_run *run)
{
	u32 size = *header & HEADER_SIZE, depth = lbrs->depth;
	u32 used = lsk_pebs_calls_used(lbrs->entries, depth, run);
	u32 freed = (depth - used) * sizeof(*lbrs->entries);
	u32 after = (void *)header + size - (void *)&lbrs->entries[depth];
	u64 *padding;

	if (!freed)
		return size;
	padding = lsk_words_copy(&lbrs->entries[used], &lbrs->entries[depth], after);
	*padding = freed;
	*header -= freed;
	lbrs->depth = used;
	return size - freed;
}

/* Returns the bytes that are left of it, or 0 if its groups do not fit. */
static u32 fragment_take(struct lsk_pmu *pmu, u64 *header, struct lsk_pebs_run *run)
{
	u32 size = *header & HEADER_SIZE, offset = HEADER_BYTES;
	struct lbr_group *lbrs = NULL;

	offset += *header & HEADER_BASIC ? BASIC_BYTES : 0;
	offset += *header & LSK_CFG_C_MEMORY ? MEMORY_BYTES : 0;
	offset += *header & LSK_CFG_C_REGISTERS ? REGISTERS_BYTES : 0;
	if (*header & LSK_CFG_C_LBRS) {
		u32 eights = FIELD_GET(LSK_CFG_C_LBRS, *header);

		lbrs = (void *)header + offset;
		offset += sizeof(*lbrs);
		if (offset > size)
			return 0;
		/* Of its three ways to give the number, only the last can be lowered. */
		if (eights < FIELD_MAX(LSK_CFG_C_LBRS))
			lbrs->depth = 8 * eights;
		*header |= LSK_CFG_C_LBRS;
		if (!lbrs->depth || lbrs->depth > LSK_LBR_MAX_DEPTH)
			return 0;
		offset += lbrs->depth * sizeof(*lbrs->entries);
	}
	if (*header & HEADER_COUNTERS) {
		struct lsk_pebs_counters *counters = (void *)header + offset;

		offset += sizeof(*counters);
		if (offset <= size)
			counters->number = pmu->pebs.number++;
	}
	if (offset > size)
		return 0;
	return lbrs && pmu->pebs.trims ? stack_trim(header, lbrs, run) : size;
}

static bool arch_take(struct lsk_pmu *pmu, struct lsk_pebs_run *run, const void *limit, u32 most)
{
	bool one_counter = is_power_of_2(pmu->pebs.slots), continued = false;
	void *at = run->first;
	u32 size, kept;

	for (; at < limit; at += size) {
		u64 header = *(u64 *)at;

		size = header & HEADER_SIZE;
		if (!size || size % sizeof(u64) || size > limit - at)
			return false;
		if (is_padding(header))
			continue;
		/* A record starts with its basic group, and has it once. */
		if (continued == !!(header & HEADER_BASIC))
			return false;
		if (!continued) {
			if (run->count == most)
				break;
			run->count++;
			run->last = at;
			run->last_bytes = 0;
		}
		kept = fragment_take(pmu, at, run);
		if (!kept)
			return false;
		if (!continued) {
			run->last_slots = ((struct basic_fragment *)at)->counters;
			if (!one_counter)
				lsk_pebs_periods_add(pmu, run->last_slots, 1);
		}
		run->bytes += kept;
		run->last_bytes += kept;
		continued = header & HEADER_CONTINUED;
	}
	run->end = at;
	if (one_counter)
		lsk_pebs_periods_add(pmu, pmu->pebs.slots, run->count);
	return !continued;
}

static void arch_pack(const struct lsk_pmu *pmu, const struct lsk_pebs_run *run, void *to)
{
	const void *at = run->first;
	u32 left = run->bytes;

	while (left && at < run->end) {
		u64 header = *(const u64 *)at;
		u32 size = header & HEADER_SIZE;

		/* Should the hardware be writing after all, the sizes must still fit. */
		if (!size || size > run->end - at)
			return;
		if (!is_padding(header)) {
			to = lsk_words_copy(to, at, min(size, left));
			left -= min(size, left);
		}
		at += size;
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
