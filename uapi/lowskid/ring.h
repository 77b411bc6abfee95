/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * /dev/lowskid: one capture for each open file, and one ring for each of its CPUs.
 *
 * read() gives the capture's 64-bit cookie, which names it in netlink requests. When the file's
 * last reference goes, mappings included, the capture stops and the PMU is put back.
 *
 * Once the capture is configured, mmap() with MAP_SHARED at LSK_RING_OFFSET(cpu) gives one
 * read-only page with a struct lsk_ring_header. That lists the ring's other areas. An area is
 * mapped whole, and only the reader's page can be written.
 *
 * The contract: @head and @tail count bytes since the start and never wrap. The bytes between
 * them are whole records, at their position modulo the data area's size; a record may straddle
 * the area's end. The reader loads @head with acquire order, takes the bytes, and stores @tail
 * with release order. The module never overwrites unread bytes: what does not fit is dropped and
 * counted in @lost. A senseless @tail makes the ring look full, and harms nothing else.
 *
 * The trace area is a ring of Intel PT packets, which the hardware overwrites without asking.
 * LSK_RECORD_TRACE says where each thread's stretch begins and ends. In between, the reader goes
 * from one PSB to the next: one whose TSC is older than the last is from the lap before. What it
 * has copied is sound if the PSB that it began at is still the same afterwards.
 *
 * poll() reports POLLIN while a ring holds at least the watermark, and POLLHUP once the capture
 * has stopped or the last task that it followed is gone.
 */
#ifndef LOWSKID_RING_H
#define LOWSKID_RING_H

#include <linux/types.h>

#define LSK_DEVICE_NAME	     "lowskid"
#define LSK_RING_OFFSET(cpu) ((__u64)(cpu) << 40)
#define LSK_RING_MAGIC	     0x474e524cU /* "LRNG" */
#define LSK_RING_LOSSES	     16
#define LSK_RING_AREAS	     16

/* A reader ignores the kinds that it does not know. */
enum lsk_area_kind {
	LSK_AREA_READER = 1, /* struct lsk_ring_reader */
	LSK_AREA_DATA = 2,   /* Records. The size is a power of two. */
	LSK_AREA_TRACE = 3,  /* Intel PT. The size is a power of two. */
};

struct lsk_ring_area {
	__u32 kind;
	__u32 reserved;
	__u64 offset; /* For mmap(). */
	__u64 size;
};

struct lsk_ring_header {
	__u32 magic;
	__u32 cpu;
	__u32 nr_areas;
	__u32 reserved0[13];

	/* On a cache line of its own, so that a polling reader disturbs nothing else. */
	__u64 head;
	__u64 reserved1[7];

	__u64 lost[LSK_RING_LOSSES]; /* Totals, by enum lsk_loss. */
	struct lsk_ring_area areas[LSK_RING_AREAS];
};

struct lsk_ring_reader {
	__u64 tail;
};

#endif
