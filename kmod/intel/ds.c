// SPDX-License-Identifier: GPL-2.0
/*
 * The hardware writes through whichever page tables are live. Under KPTI the user's tables have
 * no kernel memory but the CPU entry area. That holds a DS area and an empty window, both meant
 * for perf, which we borrow while perf cannot run. A placeholder makes perf map its own buffer into
 * the window, and then we borrow that as well.
 */
#include "intel/ds.h"

#include <linux/gfp.h>
#include <linux/mm.h>
#include <linux/smp.h>
#include <asm/cpu_entry_area.h>

static void *pages_new(unsigned int cpu, u32 bytes)
{
	const gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN;
	struct page *page = alloc_pages_node(cpu_to_node(cpu), gfp, get_order(bytes));

	return page ? page_address(page) : NULL;
}

int lsk_ds_init(struct lsk_ds *ds, u32 bytes, bool has_area, unsigned int cpu)
{
	ds->bytes = bytes;
	ds->own_records = pages_new(cpu, bytes);
	ds->records = ds->own_records;
	if (has_area)
		ds->own_area = pages_new(cpu, PAGE_SIZE);
	return ds->records && (ds->own_area || !has_area) ? 0 : -ENOMEM;
}

void lsk_ds_exit(struct lsk_ds *ds)
{
	free_page((unsigned long)ds->own_area);
	if (ds->own_records)
		free_pages((unsigned long)ds->own_records, get_order(ds->bytes));
}

static unsigned long window_of(unsigned int cpu)
{
	return (unsigned long)get_cpu_entry_area(cpu)->cpu_debug_buffers.pebs_buffer;
}

/* Not pte_present(), which also holds for the PROT_NONE of an idle window. */
static bool is_mapped(unsigned long address)
{
	unsigned int level;
	pte_t *pte = lookup_address(address, &level);

	return pte && (pte_flags(*pte) & _PAGE_PRESENT);
}

bool lsk_ds_perf_is_active(void)
{
	struct debug_store_buffers *buffers =
		&get_cpu_entry_area(cpumask_first(cpu_online_mask))->cpu_debug_buffers;

	return is_mapped((unsigned long)buffers->pebs_buffer) ||
	       is_mapped((unsigned long)buffers->bts_buffer);
}

static const char *window_map(struct lsk_ds *ds, unsigned int cpu)
{
	unsigned long first_frame = page_to_pfn(virt_to_page(ds->records));
	unsigned int pages = ds->bytes >> PAGE_SHIFT;
	unsigned int i, level;

	BUILD_BUG_ON(sizeof_field(struct debug_store_buffers, pebs_buffer) < LSK_DS_WINDOW_BYTES);
	BUILD_BUG_ON(sizeof(struct debug_store) < sizeof(struct lsk_ds_area));

	for (i = 0; i < pages; i++) {
		pte_t *pte = lookup_address(window_of(cpu) + i * PAGE_SIZE, &level);

		if (!pte || level != PG_LEVEL_4K || is_mapped(window_of(cpu) + i * PAGE_SIZE))
			return "the CPU entry area's PEBS window is in use; boot with pti=off";
		ds->ptes[i] = pte;
		ds->old_ptes[i] = *pte;
	}
	/* The entries were not present, so no TLB holds them. */
	for (i = 0; i < pages; i++)
		set_pte(ds->ptes[i],
			pte_set_flags(pfn_pte(first_frame + i, PAGE_KERNEL), _PAGE_GLOBAL));
	return NULL;
}

const char *lsk_ds_map(struct lsk_ds *ds, unsigned int cpu, bool has_placeholder)
{
	const char *refusal = NULL;

	if (!ds->own_area)
		return NULL;
	if (!boot_cpu_has(X86_FEATURE_PTI)) {
		ds->area = ds->own_area;
		ds->base = (unsigned long)ds->records;
		return NULL;
	}

	if (has_placeholder && is_mapped(window_of(cpu) + ds->bytes - 1))
		ds->records = (void *)window_of(cpu);
	else
		refusal = window_map(ds, cpu);
	if (refusal)
		return refusal;
	/* The fields for BTS stay, since perf's handler reads them. */
	ds->base = window_of(cpu);
	ds->area = (struct lsk_ds_area *)&get_cpu_entry_area(cpu)->cpu_debug_store;
	*ds->own_area = *ds->area;
	return NULL;
}

void lsk_ds_unmap(struct lsk_ds *ds)
{
	unsigned int i;

	if (ds->area && ds->area != ds->own_area) {
		*ds->area = *ds->own_area;
		for (i = 0; ds->records == ds->own_records && i < ds->bytes >> PAGE_SHIFT; i++)
			set_pte(ds->ptes[i], ds->old_ptes[i]);
	}
	ds->records = ds->own_records;
	ds->area = NULL;
}

/* The entries are global, so one INVLPG serves the kernel's and the user's address space. */
static void windows_flush(void *cpus)
{
	unsigned long offset;
	unsigned int cpu;

	for_each_cpu(cpu, (const struct cpumask *)cpus) {
		for (offset = 0; offset < LSK_DS_WINDOW_BYTES; offset += PAGE_SIZE)
			asm volatile("invlpg (%0)" : : "r"(window_of(cpu) + offset) : "memory");
	}
}

void lsk_ds_flush_tlbs(const struct cpumask *cpus)
{
	/* On every CPU, because any of them may have fetched an entry speculatively. */
	if (boot_cpu_has(X86_FEATURE_PTI))
		on_each_cpu(windows_flush, (void *)cpus, true);
}
