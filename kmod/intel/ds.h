/* SPDX-License-Identifier: GPL-2.0 */
/* The memory that the hardware writes PEBS records to, and where it must be mapped for that. */
#ifndef LSK_INTEL_DS_H
#define LSK_INTEL_DS_H

#include <linux/cpumask.h>
#include <linux/sizes.h>
#include <asm/pgtable_types.h>

/* All that the CPU entry area has room for. */
#define LSK_DS_WINDOW_BYTES SZ_64K

/* The hardware's layout. Every address in it is virtual. */
struct lsk_ds_area {
	u64 bts[4];
	u64 base;
	u64 index;
	u64 end;
	u64 threshold;
	u64 reloads[48];
};

struct lsk_ds {
	/* The buffer, as we read it. NULL without PEBS. */
	void *records;
	void *own_records;
	u32 bytes;

	/* What the hardware uses, from lsk_ds_map() to lsk_ds_unmap(). */
	struct lsk_ds_area *area;
	unsigned long base;

	/* The area itself, or under KPTI a copy of what the borrowed one held. NULL if none is used. */
	struct lsk_ds_area *own_area;
	pte_t *ptes[LSK_DS_WINDOW_BYTES / PAGE_SIZE];
	pte_t old_ptes[LSK_DS_WINDOW_BYTES / PAGE_SIZE];
};

int lsk_ds_init(struct lsk_ds *ds, u32 bytes, bool has_area, unsigned int cpu);
void lsk_ds_exit(struct lsk_ds *ds);

/* Whether perf has its buffers for the DS area mapped, as it does while it has any event. */
bool lsk_ds_perf_is_active(void);

/* Only while perf is kept out. Mapping returns why it refuses, or NULL. */
const char *lsk_ds_map(struct lsk_ds *ds, unsigned int cpu, bool has_placeholder);
void lsk_ds_unmap(struct lsk_ds *ds);
/* After unmapping those CPUs' buffers, and before freeing them or letting perf back in. */
void lsk_ds_flush_tlbs(const struct cpumask *cpus);

#endif
