// SPDX-License-Identifier: GPL-2.0
/* Intel PT's registers, and its output through a table of physical addresses (ToPA). */

#include <inttypes.h>
#include <string.h>

#include "model.h"

#define CTL_CR3_FILTER BIT(7)
#define CTL_TOPA       BIT(8)
#define CTL_BITS \
	(BITS(3, 0) | BITS(11, 7) | BITS(17, 13) | BITS(22, 19) | BITS(27, 24) | BITS(39, 32))

/* As CPUID leaf 0x14 has them: a bit for each legal value. */
#define MTC_PERIODS    0x249
#define CYC_THRESHOLDS 0x3fff
#define PSB_PERIODS    0x3f

#define STATUS_BITS (BITS(2, 0) | BITS(5, 4) | BITS(48, 32))

#define ENTRY_END     BIT(0)
#define ENTRY_INT     BIT(2)
#define ENTRY_STOP    BIT(4)
#define ENTRY_SIZE    BITS(9, 6)
#define ENTRY_ADDRESS BITS(51, 12)
#define ENTRY_BITS    (ENTRY_END | ENTRY_INT | ENTRY_STOP | ENTRY_SIZE | ENTRY_ADDRESS)

#define MASK_ONES BITS(6, 0)

#define BASE_RATIO_SHIFT 8

/* Where the next byte goes. */
struct region {
	uint64_t entry;
	uint64_t address, size, offset;
};

static uint64_t index_of(const struct lsk_pt *pt)
{
	return (uint32_t)pt->output_mask >> 7;
}

static bool output_fail(struct lsk_cpu *cpu, const char *reason)
{
	lsk_fault(cpu, "PT's output at %#" PRIx64 ", entry %" PRIu64 ": %s", cpu->pt.output_base,
		  index_of(&cpu->pt), reason);
	cpu->pt.status |= LSK_PT_STATUS_ERROR;
	return false;
}

static bool table_read(struct lsk_cpu *cpu, struct region *region)
{
	struct lsk_pt *pt = &cpu->pt;

	if (pt->output_base & BITS(11, 0))
		return output_fail(cpu, "the table is not aligned to 4 KiB");
	lsk_physical_read(pt->output_base + 8 * index_of(pt), &region->entry, 8);
	if (!(region->entry & ENTRY_ADDRESS) || (region->entry & ~ENTRY_BITS))
		return output_fail(cpu, "the entry is empty or sets reserved bits");
	if (!(region->entry & ENTRY_END))
		return true;

	if (!index_of(pt) || (region->entry & (ENTRY_INT | ENTRY_STOP)))
		return output_fail(cpu, "a link comes first in its table, or is marked");
	pt->output_base = region->entry & ENTRY_ADDRESS;
	pt->output_mask = MASK_ONES;
	return table_read(cpu, region);
}

static bool region_find(struct lsk_cpu *cpu, struct region *region)
{
	struct lsk_pt *pt = &cpu->pt;

	*region = (struct region){ .address = pt->output_base,
				   .size = (uint64_t)(uint32_t)pt->output_mask + 1 };
	if (pt->control & CTL_TOPA) {
		if (!table_read(cpu, region))
			return false;
		region->address = region->entry & ENTRY_ADDRESS;
		region->size = 4096ULL << ((region->entry & ENTRY_SIZE) >> 6);
	}
	region->offset = pt->output_mask >> 32;
	if (region->address % region->size || region->offset >= region->size)
		return output_fail(cpu, "the region is not aligned, or the offset is outside it");
	return true;
}

static void region_leave(struct lsk_cpu *cpu, const struct region *region)
{
	struct lsk_pt *pt = &cpu->pt;

	if (region->entry & ENTRY_INT) {
		cpu->counters.status |= LSK_STATUS_PT;
		lsk_pmi_request(cpu);
		lsk_core_wake(cpu);
	}
	if (region->entry & ENTRY_STOP) {
		pt->status |= LSK_PT_STATUS_STOPPED;
		return;
	}
	pt->output_mask = (uint32_t)pt->output_mask;
	if (pt->control & CTL_TOPA)
		pt->output_mask += MASK_ONES + 1;
}

/* Until this, packets wait inside the core, where no reader can see them. */
void lsk_pt_flush(struct lsk_cpu *cpu)
{
	struct lsk_pt *pt = &cpu->pt;
	struct region region;

	for (size_t done = 0; done < pt->held && lsk_pt_triggered(pt);) {
		size_t size = pt->held - done;

		if (!region_find(cpu, &region))
			break;
		if (size > region.size - region.offset)
			size = region.size - region.offset;
		lsk_physical_write(region.address + region.offset, pt->bytes + done, size);
		done += size;
		pt->output_mask += (uint64_t)size << 32;
		if (region.offset + size == region.size)
			region_leave(cpu, &region);
	}
	pt->held = 0;
}

static const char *control_check(uint64_t value)
{
	if (!(MTC_PERIODS & BIT(LSK_PT_MTC_PERIOD(value))) ||
	    !(CYC_THRESHOLDS & BIT(LSK_PT_CYC_THRESHOLD(value))) ||
	    !(PSB_PERIODS & BIT(LSK_PT_PSB_PERIOD(value))))
		return "a period that CPUID does not offer";
	for (unsigned int range = 0; range < LSK_PT_RANGES; range++)
		if (LSK_PT_RANGE_USE(value, range) > LSK_PT_RANGE_FILTERS)
			return "a range that stops the trace, which is not modelled";
	return value & CTL_CR3_FILTER ? "the CR3 filter, which is not modelled" : NULL;
}

static void control_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	struct lsk_pt *pt = &cpu->pt;
	bool was_on = pt->control & LSK_PT_ON, is_on = value & LSK_PT_ON;
	const char *wrong = control_check(value);
	struct region region;

	if (was_on && is_on && value != pt->control)
		wrong = "a change while it traces";
	if (is_on && cpu->lbr.branches && cpu->profile->lbr_excludes_pt)
		wrong = "tracing beside the LBRs";
	if (wrong) {
		lsk_fault(cpu, "write of %#" PRIx64 " to RTIT_CTL asks for %s", value, wrong);
		return;
	}

	if (was_on && !is_on)
		lsk_pt_end(cpu);
	pt->control = value;
	if (!was_on && is_on && lsk_pt_triggered(pt) && region_find(cpu, &region))
		lsk_pt_begin(cpu);
}

static void idle_store(struct lsk_cpu *cpu, uint64_t *storage, uint64_t value)
{
	if (cpu->pt.control & LSK_PT_ON)
		lsk_fault(cpu, "write to one of PT's MSRs while it traces");
	else
		*storage = value;
}

static void status_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	idle_store(cpu, &cpu->pt.status, value & ~BITS(2, 0));
}

static void base_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	idle_store(cpu, &cpu->pt.output_base, value);
}

static void mask_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	idle_store(cpu, &cpu->pt.output_mask, value | MASK_ONES);
}

static void bound_write(struct lsk_cpu *cpu, unsigned int index, uint64_t value)
{
	if (lsk_address_canonical(value))
		idle_store(cpu, &cpu->pt.bounds[index], value);
	else
		lsk_fault(cpu, "a PT range is set to %#" PRIx64 ", which is not canonical", value);
}

static uint64_t mask_read(struct lsk_cpu *cpu, unsigned int index)
{
	return cpu->pt.output_mask | MASK_ONES;
}

static unsigned int bound_count(const struct lsk_profile *profile)
{
	return 2 * LSK_PT_RANGES;
}

static uint64_t platform_read(struct lsk_cpu *cpu, unsigned int index)
{
	return LSK_PT_BUS_RATIO << BASE_RATIO_SHIFT;
}

/* clang-format off */
const struct lsk_msr lsk_pt_msrs[] = {
	{ "RTIT_CTL", 0x570, LSK_STORED_IN(pt.control), .write = control_write,
	  .reconfigures = true, .bits = CTL_BITS },
	{ "RTIT_STATUS", 0x571, LSK_STORED_IN(pt.status), .write = status_write,
	  .bits = STATUS_BITS },
	{ "RTIT_OUTPUT_BASE", 0x560, LSK_STORED_IN(pt.output_base), .write = base_write,
	  .bits = BITS(45, 7) },
	{ "RTIT_OUTPUT_MASK", 0x561, .read = mask_read, .write = mask_write, .bits = ~0ULL },
	{ "RTIT_ADDR", 0x580, LSK_STORED_IN(pt.bounds), .count = bound_count, .write = bound_write,
	  .bits = ~0ULL },
	{ "PLATFORM_INFO", 0x0ce, .read = platform_read, .read_only = true },
	{ 0 }
};
/* clang-format on */
