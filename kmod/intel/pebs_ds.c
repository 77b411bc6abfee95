// SPDX-License-Identifier: GPL-2.0
/* PEBS formats 2 to 6. The DS area describes the buffer, and all its records have one size. */
#include <linux/bitfield.h>

#include "intel/pebs_format.h"
#include "pmu/msr.h"

#define GROUP_MEMORY	  BIT(0)
#define GROUP_REGISTERS	  BIT(1)
#define GROUP_LBR	  BIT(3)
#define GROUP_COUNTERS	  BIT(4)
#define GROUP_METRICS	  BIT(5)
#define GROUP_LBR_ENTRIES GENMASK(31, 24)
#define GROUP_GENERAL	  GENMASK_ULL(47, 32)
#define GROUP_FIXED	  GENMASK_ULL(55, 48)

#define FORMAT_2_BYTES	192
#define FORMAT_3_BYTES	200
#define BASIC_BYTES	32
#define MEMORY_BYTES	32
#define REGISTERS_BYTES 144

/* Offsets in a record, before format 4 and from it. */
#define OLD_REGISTERS	    0x10
#define OLD_REGISTERS_BYTES 128
#define OLD_COUNTERS	    0x90
#define ADAPTIVE_COUNTERS   0x10

/* Where the fixed counters' reload values start. */
#define FORMAT_4_FIXED_RELOADS 8
#define FORMAT_5_FIXED_RELOADS 32

/* The first word of a record, from format 4. */
struct adaptive_header {
	u8 groups[3];
	u8 lbr_entries_less_one;
	u16 retire_latency;
	u16 bytes;
};

static void groups_plan(struct lsk_pebs *pebs, u32 lbr_depth)
{
	pebs->record_bytes = BASIC_BYTES + lsk_pebs_counters_bytes(pebs);
	if (pebs->holds_memory) {
		pebs->groups |= GROUP_MEMORY;
		pebs->record_bytes += MEMORY_BYTES;
	}
	if (pebs->holds_registers) {
		pebs->groups |= GROUP_REGISTERS;
		pebs->record_bytes += REGISTERS_BYTES;
	}
	if (pebs->holds_lbr) {
		pebs->groups |= GROUP_LBR | FIELD_PREP(GROUP_LBR_ENTRIES, lbr_depth - 1);
		pebs->record_bytes += lbr_depth * sizeof(struct lsk_branch);
	}
	if (pebs->counted)
		pebs->groups |= GROUP_COUNTERS |
				FIELD_PREP(GROUP_GENERAL, lower_32_bits(pebs->counted)) |
				FIELD_PREP(GROUP_FIXED, upper_32_bits(pebs->counted));
	if (pebs->holds_metrics)
		pebs->groups |= GROUP_METRICS;
}

static const char *ds_plan(struct lsk_pmu *pmu, const struct lsk_config *config)
{
	struct lsk_pebs *pebs = &pmu->pebs;

	if (pmu->caps.pebs_format == 2 && !is_power_of_2(pebs->slots))
		return "this CPU's records do not say which counter they are from; make only one event precise";
	if (boot_cpu_has(X86_FEATURE_PTI) && config->pebs_bytes > LSK_DS_WINDOW_BYTES)
		return "under KPTI the PEBS buffer is 64 KiB at most; boot with pti=off";

	pebs->hides_registers = config->hide_registers && pmu->caps.pebs_format < 4;
	if (pmu->caps.pebs_format < 4)
		pebs->record_bytes = pmu->caps.pebs_format == 2 ? FORMAT_2_BYTES : FORMAT_3_BYTES;
	else
		groups_plan(pebs, pmu->lbr.depth);
	return NULL;
}

static bool ds_save(struct lsk_pmu *pmu)
{
	return lsk_msr_try_read(LSK_MSR_DS_AREA, &pmu->old_ds_area) &&
	       lsk_pmu_save(pmu, LSK_MSR_PEBS_ENABLE) &&
	       (!pmu->caps.adaptive_pebs || lsk_pmu_save(pmu, LSK_MSR_PEBS_CONFIG));
}

static unsigned int reload_index(const struct lsk_pmu *pmu, unsigned int slot)
{
	if (slot < LSK_SLOT_FIXED)
		return slot;
	return slot - LSK_SLOT_FIXED +
	       (pmu->caps.pebs_format < 5 ? FORMAT_4_FIXED_RELOADS : FORMAT_5_FIXED_RELOADS);
}

static void ds_restart(struct lsk_pmu *pmu, u32 records)
{
	struct lsk_ds *ds = &pmu->pebs.ds;

	WRITE_ONCE(ds->area->index, ds->base);
	WRITE_ONCE(ds->area->threshold, ds->base + records * pmu->pebs.record_bytes);
}

static bool ds_claim(struct lsk_pmu *pmu)
{
	struct lsk_pebs *pebs = &pmu->pebs;
	struct lsk_ds_area *area = pebs->ds.area;
	u64 enable = pebs->slots, slots;

	area->base = pebs->ds.base;
	area->end = area->base + rounddown(pebs->ds.bytes, pebs->record_bytes);
	ds_restart(pmu, pebs->batch);
	for (slots = pebs->slots; slots; slots &= slots - 1) {
		const struct lsk_counter *counter = pmu->by_slot[__ffs64(slots)];

		area->reloads[reload_index(pmu, __ffs64(slots))] = counter->loaded;
		/* From format 4 these bits mean the fixed counters instead. */
		if (counter->extra_msr == LSK_MSR_LOAD_LATENCY && pmu->caps.pebs_format < 4)
			enable |= BIT_ULL(32 + __ffs64(slots));
	}

	return lsk_msr_try_write(LSK_MSR_DS_AREA, (unsigned long)area) &&
	       (!pmu->caps.adaptive_pebs || lsk_msr_try_write(LSK_MSR_PEBS_CONFIG, pebs->groups)) &&
	       lsk_msr_try_write(LSK_MSR_PEBS_ENABLE, enable);
}

static bool ds_verify(const struct lsk_pmu *pmu)
{
	return lsk_msr_read(LSK_MSR_DS_AREA) == (unsigned long)pmu->pebs.ds.area;
}

static void ds_disable(struct lsk_pmu *pmu)
{
	lsk_msr_try_write(LSK_MSR_PEBS_ENABLE, 0);
}

/* If another driver has set its own area, taking that away could crash the machine. */
static void ds_release(struct lsk_pmu *pmu)
{
	if (pmu->pebs.ds.area && ds_verify(pmu))
		lsk_msr_write(LSK_MSR_DS_AREA, pmu->old_ds_area);
}

static u64 ds_used(const struct lsk_pmu *pmu, bool *full)
{
	const struct lsk_pebs *pebs = &pmu->pebs;
	u64 used = READ_ONCE(pebs->ds.area->index) - pebs->ds.base;

	*full = used + pebs->record_bytes > pebs->ds.bytes;
	return used;
}

static u64 record_slots(const struct lsk_pmu *pmu, const void *record)
{
	const u64 *field = record + (pmu->caps.pebs_format < 4 ? OLD_COUNTERS : ADAPTIVE_COUNTERS);

	return *field;
}

static void periods_add(struct lsk_pmu *pmu, const struct lsk_pebs_run *run)
{
	const void *record;

	if (is_power_of_2(pmu->pebs.slots)) {
		lsk_pebs_periods_add(pmu, pmu->pebs.slots, run->count);
		return;
	}
	for (record = run->first; record < run->end; record += pmu->pebs.record_bytes)
		lsk_pebs_periods_add(pmu, record_slots(pmu, record), 1);
}

static void counters_number(struct lsk_pebs *pebs, const struct lsk_pebs_run *run)
{
	u32 offset = pebs->record_bytes - lsk_pebs_counters_bytes(pebs);
	void *record;

	for (record = run->first; record < run->end; record += pebs->record_bytes)
		((struct lsk_pebs_counters *)(record + offset))->number = pebs->number++;
}

/* Gives each record the form that the hardware would have written for only the LBRs in use. */
static void stacks_move(const struct lsk_pmu *pmu, struct lsk_pebs_run *run, void *start)
{
	size_t record_bytes = pmu->pebs.record_bytes, depth = pmu->lbr.depth;
	size_t after = lsk_pebs_counters_bytes(&pmu->pebs);
	size_t before = record_bytes - after - depth * sizeof(struct lsk_branch);
	void *record, *end = run->end;
	struct adaptive_header *header = start;
	void *to = start;

	for (record = run->first; record < end; record += record_bytes) {
		struct lsk_branch *calls = record + before;
		void *kept = lsk_pebs_calls_end(calls, calls + depth, run);

		header = to;
		/* A lone record stays where it is. */
		to = to == record ? kept : lsk_words_copy(to, record, kept - record);
		if (after)
			to = lsk_words_copy(to, calls + depth, after);
		header->lbr_entries_less_one = (struct lsk_branch *)kept - calls - 1;
		header->bytes = to - (void *)header;
	}
	run->bytes = to - start;
	run->last_bytes = to - (void *)header;
}

static bool ds_move(struct lsk_pmu *pmu, struct lsk_pebs_run *run, void *to)
{
	struct lsk_pebs *pebs = &pmu->pebs;
	void *record;

	run->bytes = run->end - run->first;
	if (run->bytes % pebs->record_bytes)
		return false;
	run->count = run->bytes / pebs->record_bytes;
	run->last_bytes = pebs->record_bytes;
	run->last_slots = record_slots(pmu, run->end - pebs->record_bytes);

	periods_add(pmu, run);
	/* The old formats hold the registers whether or not they were asked for. */
	if (pebs->hides_registers) {
		for (record = run->first; record < run->end; record += pebs->record_bytes)
			memset(record + OLD_REGISTERS, 0, OLD_REGISTERS_BYTES);
	}
	if (pebs->counted)
		counters_number(pebs, run);
	if (pebs->trims)
		stacks_move(pmu, run, to);
	else if (to != run->first)
		lsk_words_copy(to, run->first, run->bytes);
	return true;
}

const struct lsk_pebs_format lsk_pebs_ds = {
	.plan = ds_plan,
	.save = ds_save,
	.claim = ds_claim,
	.verify = ds_verify,
	.disable = ds_disable,
	.release = ds_release,
	.used = ds_used,
	.restart = ds_restart,
	.move = ds_move,
};
