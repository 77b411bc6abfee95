/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's ring. <lowskid/ring.h> has the contract with the reader.
 *
 * Only its own CPU writes to it, with preemption off, but from any context: an interrupt or an
 * NMI may write a whole record while another is half done. Each writer therefore takes its space
 * with one cmpxchg, and only the outermost shows the reader the new head.
 */
#ifndef LSK_RING_H
#define LSK_RING_H

#include <linux/irq_work.h>
#include <linux/mm_types.h>
#include <asm/local.h>
#include <asm/msr.h>

#include <lowskid/record.h>
#include <lowskid/ring.h>

struct lsk_ring {
	local_t head;
	unsigned int writers;
	/* How far the head may go without a look at the reader's tail. 0 forces a look. */
	u64 limit;
	u64 size;
	/* Mapped twice in a row, so that a writer never sees the wrap. */
	void *data;
	struct lsk_ring_header *header;

	u64 wake_at;
	u64 watermark;
	struct irq_work *wake;

	local_t untold[LSK_LOSS_KINDS];
	struct lsk_ring_reader *reader;
	struct page **pages;
	struct page **trace_pages;
	u32 nr_trace_pages;
};

/* A @size of 0 gives a ring that only counts losses. A NULL @wake never wakes the reader. */
int lsk_ring_init(struct lsk_ring *ring, unsigned int cpu, u32 size, u32 watermark,
		  struct irq_work *wake);
/* Lets the reader map these too. They stay the caller's. */
void lsk_ring_add_trace(struct lsk_ring *ring, struct page **pages, u32 count);
void lsk_ring_exit(struct lsk_ring *ring);
int lsk_ring_mmap(struct lsk_ring *ring, struct vm_area_struct *vma);
bool lsk_ring_is_ready(const struct lsk_ring *ring);

/* Any CPU may add to the totals. Only the ring's own may also put the loss into the stream. */
void lsk_ring_count_loss(struct lsk_ring *ring, enum lsk_loss cause, u64 count);
void lsk_ring_lose(struct lsk_ring *ring, enum lsk_loss cause, u64 count);

bool lsk_ring_make_room(struct lsk_ring *ring, u32 bytes);
void lsk_ring_wake(struct lsk_ring *ring, u64 head);
/*
 * Before its commit, cuts a record to @bytes, or with 0 takes it back. If another has come after it
 * meanwhile, it keeps its size, and what follows @bytes or else its first @least is zeroed.
 */
void lsk_ring_shrink(struct lsk_ring *ring, struct lsk_record *record, u32 bytes, u32 least);

/* Without FSRM, memcpy() is an unrolled loop, which the string move beats at these sizes. */
static inline void *lsk_words_copy(void *to, const void *from, size_t bytes)
{
	size_t words = bytes / sizeof(u64);

	asm volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(words) : : "memory");
	return to;
}

static __always_inline void lsk_ring_commit(struct lsk_ring *ring)
{
	u64 head;

	barrier();
	if (ring->writers > 1) {
		ring->writers--;
		return;
	}

	for (;;) {
		head = local_read(&ring->head);
		/* Orders the records before the head. Pairs with the reader's acquire. */
		smp_store_release(&ring->header->head, head);
		WRITE_ONCE(ring->writers, 0);
		barrier();
		/* A writer that came in just now still left the publishing to us. */
		if (likely(head == local_read(&ring->head)))
			break;
		WRITE_ONCE(ring->writers, 1);
		barrier();
	}

	if (unlikely(head >= ring->wake_at))
		lsk_ring_wake(ring, head);
}

static __always_inline void *lsk_ring_take(struct lsk_ring *ring, u32 bytes)
{
	u64 head;

	do {
		head = local_read(&ring->head);
		if (unlikely(head + bytes > READ_ONCE(ring->limit)))
			return NULL;
	} while (unlikely(local_cmpxchg(&ring->head, head, head + bytes) != head));
	return ring->data + (head & (ring->size - 1));
}

static __always_inline void lsk_record_init(struct lsk_record *record, u8 type, u8 flags, u32 bytes,
					    u32 arg)
{
	*record =
		(struct lsk_record){ .type = type, .flags = flags, .words = bytes / 8, .arg = arg };
}

/*
 * Space for a record of @bytes, with its header and time filled in, or NULL if the ring is full.
 * The caller fills in the rest and commits. The time is read after the space is taken, so that no
 * record is older than a mark before it.
 */
static __always_inline void *lsk_ring_reserve(struct lsk_ring *ring, enum lsk_record_type type,
					      u8 flags, u32 bytes, u32 arg)
{
	struct lsk_record_timed *record;

	/* A nested writer puts the count back as it found it, so this need not be atomic. */
	ring->writers++;
	barrier();
	while (unlikely(!(record = lsk_ring_take(ring, bytes)))) {
		if (!lsk_ring_make_room(ring, bytes)) {
			lsk_ring_commit(ring);
			return NULL;
		}
	}
	lsk_record_init(&record->head, type, flags, bytes, arg);
	record->tsc = rdtsc();
	return record;
}

#endif
