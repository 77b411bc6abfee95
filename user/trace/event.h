/* SPDX-License-Identifier: GPL-2.0 */
/* Decoded events: what every analysis reads, whatever file they came from. */
#ifndef LSK_TRACE_EVENT_H
#define LSK_TRACE_EVENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "trace/format.h"

enum lsk_event_type {
	LSK_EVENT_SAMPLE,
	LSK_EVENT_BLOCK, /* The stack of a thread that is about to leave its CPU, in @sample. */
	LSK_EVENT_KERNEL,
	LSK_EVENT_LOST,
	LSK_EVENT_MMAP,
	LSK_EVENT_COMM,
	LSK_EVENT_FORK,
	LSK_EVENT_EXIT,
};

struct lsk_sample {
	unsigned int event; /* An index into the capture's events. */
	uint64_t period;
	uint64_t ip;
	bool exact; /* @ip is the instruction that caused the event. */
	bool guest;

	/* Innermost first: an interrupted address, then return addresses. */
	const uint64_t *kernel_stack;
	const uint64_t *user_stack;
	size_t nr_kernel_stack;
	size_t nr_user_stack;

	/* Newest first: the calls still open if the capture has LBR stacks, else taken branches. */
	const struct lsk_branch *branches;
	size_t nr_branches;
};

/* One of the module's kernel events, or a throttle. <lowskid/record.h> says what each means. */
struct lsk_kernel_event {
	enum lsk_record_type type;
	uint8_t flags;
	uint32_t arg;
	/* Checked to be as large as its type's struct. */
	const struct lsk_record_timed *record;
};

/* Its pointers hold until the next event is read. */
struct lsk_event {
	enum lsk_event_type type;
	uint64_t time; /* In the file's ticks. */
	int cpu;       /* -1 if unknown. */
	/* For a kernel event, the thread that was running, or LSK_ID_HIDDEN if that is unknown. */
	uint32_t pid;
	uint32_t tid;
	union {
		struct lsk_sample sample;
		struct lsk_kernel_event kernel;
		struct {
			enum lsk_loss cause;
			uint64_t count;
		} lost;
		struct {
			uint64_t start;
			uint64_t size;
			uint64_t offset;
			const char *path;
			const uint8_t *build_id;
			size_t build_id_size;
		} mmap;
		struct {
			const char *name;
			bool exec;
		} comm;
		struct {
			uint32_t parent_pid;
			uint32_t parent_tid;
		} fork;
	};
};

#endif
