/* SPDX-License-Identifier: GPL-2.0 */
/* Decoded events: what every analysis reads, whatever file they came from. */
#ifndef LSK_FORMAT_EVENT_H
#define LSK_FORMAT_EVENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "format/description.h"
#include "format/hardware/access.h"
#include "format/hardware/readings.h"

enum lsk_event_type {
	LSK_EVENT_SAMPLE,
	LSK_EVENT_BLOCK, /* The stack of a thread that leaves its CPU or is asleep, in @sample. */
	LSK_EVENT_KERNEL,
	LSK_EVENT_LOST,
	LSK_EVENT_MMAP,
	LSK_EVENT_COMM,
	LSK_EVENT_FORK,
	LSK_EVENT_EXIT,
	LSK_EVENT_GAP, /* A flight recording's window ends. Each CPU has one. */
	LSK_EVENT_STAMP,
};

#define LSK_EVENT_BIT(type) (1U << (type))
#define LSK_EVENTS_STAMPS   LSK_EVENT_BIT(LSK_EVENT_STAMP)
/* All but the stamps, which are many and which few commands need. */
#define LSK_EVENTS_DEFAULT (LSK_EVENTS_STAMPS - 1)
/* What changes the tasks and their address spaces. */
#define LSK_EVENTS_SIDEBAND                                              \
	(LSK_EVENT_BIT(LSK_EVENT_MMAP) | LSK_EVENT_BIT(LSK_EVENT_COMM) | \
	 LSK_EVENT_BIT(LSK_EVENT_FORK) | LSK_EVENT_BIT(LSK_EVENT_EXIT))

enum lsk_register {
	LSK_REG_AX,
	LSK_REG_CX,
	LSK_REG_DX,
	LSK_REG_BX,
	LSK_REG_SP,
	LSK_REG_BP,
	LSK_REG_SI,
	LSK_REG_DI,
	LSK_REG_R8, /* The rest follow in order. */
	LSK_REG_FLAGS = 16,
	LSK_REG_IP, /* Of the next instruction. */
	LSK_REGS
};

/* Whatever the LBR format, a decoded branch has plain addresses and these in its @info. */
#define LSK_BRANCH_INFO_CYCLES	   0xffffULL /* Since the branch before it; 0 if unknown. */
#define LSK_BRANCH_INFO_ABORT	   (1ULL << 61)
#define LSK_BRANCH_INFO_IN_TX	   (1ULL << 62)
#define LSK_BRANCH_INFO_MISPREDICT (1ULL << 63)

/* A thread's state in user mode, from which its stack can be unwound by DWARF. */
struct lsk_user_snapshot {
	uint32_t valid; /* A bit for each enum lsk_register that @registers has. */
	uint64_t registers[LSK_REGS];
	const uint8_t *stack; /* From LSK_REG_SP upward. */
	size_t size;
	const uint8_t *below; /* What ends at LSK_REG_SP. */
	size_t below_size;
	uint64_t time; /* As its record has it. */
	bool cut;      /* The copy filled its room, so the stack may go on. */
	bool i386;     /* The thread ran 32-bit code. */
};

struct lsk_sample {
	unsigned int event; /* An index into the capture's events. */
	uint64_t period;
	uint64_t ip;
	bool exact; /* @ip is the instruction that caused the event. */
	bool guest;
	uint16_t retire_latency; /* Cycles since the instruction before retired; 0 if unknown. */
	bool has_memory;
	uint32_t holder; /* Of LSK_EVENT_BLOCK: the thread that has the mutex, or 0 if unknown. */

	struct {
		uint64_t address;
		uint64_t source;  /* As the hardware encodes it, which depends on the CPU. */
		uint32_t latency; /* In cycles. */
		uint32_t instruction_latency; /* Of the whole instruction; 0 if unknown. */
		struct lsk_access access;
	} memory;
	/* The registers of an IBS tag, or NULL. */
	const struct lsk_ibs_op *ibs_op;
	const struct lsk_ibs_fetch *ibs_fetch;
	uint8_t ibs_invalid; /* Which of their fields do not hold, for lsk_ibs_visit(). */
	/* NULL, or LSK_REGS values as they were after the instruction. */
	const uint64_t *registers;
	/* Of the description's counters, since the sample before it. NULL if that is not known. */
	const struct lsk_rises *rises;

	/* Innermost first: an interrupted address, then return addresses. */
	const uint64_t *kernel_stack;
	const uint64_t *user_stack;
	size_t nr_kernel_stack;
	size_t nr_user_stack;
	bool kernel_stack_cut; /* At the depth limit. */
	bool no_user_mode;     /* The task is a kernel thread, or is exiting. */
	bool user_ip_unknown;  /* The first user address only stands for its function. */
	/* NULL without DWARF stacks, and for a thread that has no user mode. */
	const struct lsk_user_snapshot *snapshot;

	/* Newest first: the calls still open if the capture has LBR stacks, else taken branches. */
	const struct lsk_branch *branches;
	size_t nr_branches;
	/* They are as the instruction at @ip left them, not as an interrupt found them. */
	bool branches_retired;
};

/* One of the module's kernel events, or a throttle. <lowskid/record.h> says what each means. */
struct lsk_kernel_event {
	enum lsk_record_type type;
	uint8_t flags;
	uint32_t arg;
	/* Checked to be as large as its type's struct. */
	const struct lsk_record_timed *record;
};

/* As the kernel names a mapped file to perf. What is unknown is 0. */
struct lsk_inode {
	uint64_t device;
	uint64_t number;
	uint32_t generation;
};

/* Its pointers are valid until the next event is read. */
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
		const struct lsk_stamp_event *stamp;
		struct {
			unsigned int cause; /* Below LSK_LOST_KINDS. */
			uint64_t count;
		} lost;
		struct {
			uint64_t start;
			uint64_t size;
			uint64_t offset;
			const char *path;
			const uint8_t *build_id;
			size_t build_id_size;
			/* Without a build id, what else is known of the file. */
			const struct lsk_file_state *state;
			struct lsk_inode inode;
			bool was_gone;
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

static inline bool lsk_address_is_kernel(uint64_t address)
{
	return address >> 63;
}

#endif
