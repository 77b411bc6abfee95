// SPDX-License-Identifier: GPL-2.0
#include "ring.h"

#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "compat.h"

#define AREA_OFFSET(cpu, kind) (LSK_RING_OFFSET(cpu) + ((u64)(kind) << 32))

/* Kept free for loss records, so that they do not crowd out the others. */
#define LOSS_ROOM (LSK_LOSS_KINDS * sizeof(struct lsk_record_lost))

/* A ring that does not fit is refused. It must not start the OOM killer. */
#define RING_GFP (GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

static void *page_new(int node)
{
	struct page *page = alloc_pages_node(node, RING_GFP, 0);

	return page ? page_address(page) : NULL;
}

static int data_init(struct lsk_ring *ring, int node)
{
	size_t count = ring->size >> PAGE_SHIFT;
	size_t i;

	ring->pages = kvcalloc(2 * count, sizeof(*ring->pages), GFP_KERNEL_ACCOUNT);
	if (!ring->pages)
		return -ENOMEM;
	for (i = 0; i < count; i++) {
		ring->pages[i] = alloc_pages_node(node, RING_GFP, 0);
		if (!ring->pages[i])
			return -ENOMEM;
		ring->pages[count + i] = ring->pages[i];
		cond_resched();
	}
	ring->data = vmap(ring->pages, 2 * count, VM_MAP, PAGE_KERNEL);
	return ring->data ? 0 : -ENOMEM;
}

static void area_add(struct lsk_ring_header *header, enum lsk_area_kind kind, u64 size)
{
	header->areas[header->nr_areas++] = (struct lsk_ring_area){
		.kind = kind,
		.offset = AREA_OFFSET(header->cpu, kind),
		.size = size,
	};
}

int lsk_ring_init(struct lsk_ring *ring, unsigned int cpu, u32 size, u32 watermark,
		  struct irq_work *wake)
{
	int node = cpu_to_node(cpu);

	*ring = (struct lsk_ring){
		.size = size,
		.watermark = watermark,
		.wake_at = wake && size ? watermark : U64_MAX,
		.wake = wake,
		.header = page_new(node),
		.reader = page_new(node),
	};
	if (!ring->header || !ring->reader || (size && data_init(ring, node))) {
		lsk_ring_exit(ring);
		return -ENOMEM;
	}

	ring->header->magic = LSK_RING_MAGIC;
	ring->header->cpu = cpu;
	area_add(ring->header, LSK_AREA_READER, PAGE_SIZE);
	if (size)
		area_add(ring->header, LSK_AREA_DATA, size);
	return 0;
}

void lsk_ring_add_trace(struct lsk_ring *ring, struct page **pages, u32 count)
{
	ring->trace_pages = pages;
	ring->nr_trace_pages = count;
	area_add(ring->header, LSK_AREA_TRACE, (u64)count << PAGE_SHIFT);
}

void lsk_ring_exit(struct lsk_ring *ring)
{
	size_t i;

	vunmap(ring->data);
	for (i = 0; ring->pages && i < ring->size >> PAGE_SHIFT && ring->pages[i]; i++)
		__free_page(ring->pages[i]);
	kvfree(ring->pages);
	free_page((unsigned long)ring->reader);
	free_page((unsigned long)ring->header);
	*ring = (struct lsk_ring){};
}

static int pages_map(struct vm_area_struct *vma, struct page **pages, unsigned long count,
		     bool writable)
{
	if (!count || vma_pages(vma) != count)
		return -EINVAL;
	if (!(vma->vm_flags & VM_MAYSHARE) || (vma->vm_flags & VM_EXEC))
		return -EINVAL;
	if (!writable && (vma->vm_flags & VM_WRITE))
		return -EPERM;

	/* A mapping keeps the capture alive, so a child must not get one. */
	vm_flags_mod(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP | VM_IO,
		     VM_MAYEXEC | (writable ? 0 : VM_MAYWRITE));
	return vm_insert_pages(vma, vma->vm_start, pages, &count);
}

int lsk_ring_mmap(struct lsk_ring *ring, struct vm_area_struct *vma)
{
	u64 offset = (u64)vma->vm_pgoff << PAGE_SHIFT;
	unsigned int cpu = ring->header->cpu;
	struct page *page;

	if (offset == LSK_RING_OFFSET(cpu)) {
		page = virt_to_page(ring->header);
		return pages_map(vma, &page, 1, false);
	}
	if (offset == AREA_OFFSET(cpu, LSK_AREA_READER)) {
		page = virt_to_page(ring->reader);
		return pages_map(vma, &page, 1, true);
	}
	if (offset == AREA_OFFSET(cpu, LSK_AREA_DATA))
		return pages_map(vma, ring->pages, ring->size >> PAGE_SHIFT, false);
	if (offset == AREA_OFFSET(cpu, LSK_AREA_TRACE))
		return pages_map(vma, ring->trace_pages, ring->nr_trace_pages, false);
	return -EINVAL;
}

bool lsk_ring_is_ready(const struct lsk_ring *ring)
{
	u64 unread = READ_ONCE(ring->header->head) - READ_ONCE(ring->reader->tail);

	return ring->size && unread >= ring->watermark;
}

void lsk_ring_wake(struct lsk_ring *ring, u64 head)
{
	u64 unread = head - READ_ONCE(ring->reader->tail);

	/*
	 * The reader has taken more than it was woken for, and poll() would send it back to sleep.
	 */
	if (unread < ring->watermark) {
		ring->wake_at = head - unread + ring->watermark;
		return;
	}
	ring->wake_at = head + ring->watermark;
	irq_work_queue(ring->wake);
}

void lsk_ring_shrink(struct lsk_ring *ring, struct lsk_record *record, u32 bytes, u32 least)
{
	u32 size = record->words * sizeof(u64);
	u64 head = local_read(&ring->head), start = head - size;

	if (bytes == size)
		return;
	if (ring->data + (start & (ring->size - 1)) == record &&
	    local_cmpxchg(&ring->head, head, start + bytes) == head) {
		/* Once it is taken back, its room is the next writer's. */
		if (bytes)
			record->words = bytes / sizeof(u64);
		return;
	}
	/* That still holds earlier records, with stack memory that must not reach a file. */
	bytes = max(bytes, least);
	memset((void *)record + bytes, 0, size - bytes);
}

void lsk_ring_count_loss(struct lsk_ring *ring, enum lsk_loss cause, u64 count)
{
	atomic64_add(count, (atomic64_t *)&ring->header->lost[cause]);
}

void lsk_ring_lose(struct lsk_ring *ring, enum lsk_loss cause, u64 count)
{
	lsk_ring_count_loss(ring, cause, count);
	local_add(count, &ring->untold[cause]);
	/* Sends the next writer through lsk_ring_make_room(), which records the loss. */
	WRITE_ONCE(ring->limit, 0);
}

static void loss_tell(struct lsk_ring *ring, enum lsk_loss cause)
{
	struct lsk_record_lost *record;
	long count;

	if (!local_read(&ring->untold[cause]))
		return;
	record = lsk_ring_take(ring, sizeof(*record));
	if (!record)
		return;

	count = local_read(&ring->untold[cause]);
	while (local_cmpxchg(&ring->untold[cause], count, 0) != count)
		count = local_read(&ring->untold[cause]);
	lsk_record_init(&record->head, LSK_RECORD_LOST, 0, sizeof(*record), cause);
	record->tsc = rdtsc();
	record->count = count;
}

bool lsk_ring_make_room(struct lsk_ring *ring, u32 bytes)
{
	/* Orders the reader's loads before our stores. Pairs with its release. */
	u64 tail = smp_load_acquire(&ring->reader->tail);
	u64 used = local_read(&ring->head) - tail;
	int cause;

	/* Whatever the tail holds, the mask keeps every write inside the ring. */
	if (used > ring->size || tail > S64_MAX || ring->size - used < bytes + LOSS_ROOM)
		return false;

	WRITE_ONCE(ring->limit, tail + ring->size);
	for (cause = 0; cause < LSK_LOSS_KINDS; cause++)
		loss_tell(ring, cause);
	return true;
}
