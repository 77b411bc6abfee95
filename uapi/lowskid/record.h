/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The records that the module writes to its rings.
 *
 * A record is a whole number of 64-bit words: a struct lsk_record, the raw TSC, then whatever its
 * type adds. Later versions may add types, flags and trailing fields, so a reader steps by
 * @words and skips what it does not know.
 *
 * A ring is not in time order, because the hardware hands over batched samples late.
 * LSK_RECORD_MARK says how far it is complete.
 *
 * Process and thread ids are in the namespace of the task that opened the device. A task that
 * has none there is LSK_ID_HIDDEN, and a CPU's idle task is 0.
 */
#ifndef LOWSKID_RECORD_H
#define LOWSKID_RECORD_H

#include <linux/types.h>

#define LSK_ID_HIDDEN 0xffffffffU

struct lsk_record {
	__u8 type;
	__u8 flags;
	__u16 words; /* The size, this header included. Never 0. */
	__u32 arg;
};

/* How every record starts, and the whole of those that name no struct below. */
struct lsk_record_timed {
	struct lsk_record head;
	__u64 tsc;
};

enum lsk_record_type {
	/* No later record in this ring, nor any sample inside one, is older than this. */
	LSK_RECORD_MARK = 1,
	/* struct lsk_record_lost. arg: enum lsk_loss. */
	LSK_RECORD_LOST = 2,
	/* struct lsk_record_sample. arg: enum lsk_slot. flags: LSK_SAMPLE_*. */
	LSK_RECORD_SAMPLE = 3,
	/* struct lsk_record_pebs. arg: the number of hardware records. */
	LSK_RECORD_PEBS = 4,
	/* Sampling and counting paused (arg 1) or went on (arg 0) at the interrupt-rate limit. */
	LSK_RECORD_THROTTLE = 5,
	/* struct lsk_record_counts. arg: the number of its counts. */
	LSK_RECORD_COUNTS = 6,
	/* struct lsk_record_trace. arg: where the trace area's next byte goes. */
	LSK_RECORD_TRACE = 7,

	/* A device's interrupt handler. arg: the interrupt's number. */
	LSK_RECORD_IRQ_ENTRY = 16,
	LSK_RECORD_IRQ_EXIT = 17,
	/* A timer, inter-processor or other system interrupt. arg: enum lsk_vector. */
	LSK_RECORD_VECTOR_ENTRY = 18,
	LSK_RECORD_VECTOR_EXIT = 19,
	/* arg: the kernel's softirq number. */
	LSK_RECORD_SOFTIRQ_ENTRY = 20,
	LSK_RECORD_SOFTIRQ_EXIT = 21,
	/* The end of an NMI's handlers. arg: TSC cycles since their start. flags: LSK_NMI_*. */
	LSK_RECORD_NMI = 22,
	/* struct lsk_record_switch. arg: the outgoing thread. flags: enum lsk_switch_reason. */
	LSK_RECORD_SWITCH = 23,
	/* struct lsk_record_wakeup. arg: the woken thread. flags: LSK_WAKEUP_*. */
	LSK_RECORD_WAKEUP = 24,
	/* struct lsk_record_migrate. arg: the thread. */
	LSK_RECORD_MIGRATE = 25,
	/* struct lsk_record_fault. arg: the hardware's error code. */
	LSK_RECORD_FAULT_ENTRY = 26,
	/*
	 * struct lsk_record_fault. arg: 1 for a major fault, else 0. It may come on another CPU
	 * than the entry. A fault that fails has none.
	 */
	LSK_RECORD_FAULT_EXIT = 27,
	/* arg: the idle state's index. */
	LSK_RECORD_IDLE_ENTRY = 28,
	LSK_RECORD_IDLE_EXIT = 29,
	/* arg: the system call's number. */
	LSK_RECORD_SYSCALL_ENTRY = 30,
	LSK_RECORD_SYSCALL_EXIT = 31,
	/* arg: enum lsk_tlb_reason. */
	LSK_RECORD_TLB_FLUSH = 32,
	/* This CPU sends an interrupt to CPU arg. Kernels before 6.4 do not tell. */
	LSK_RECORD_IPI_SEND = 33,
	/* struct lsk_record_smi. arg: how many SMIs there were. */
	LSK_RECORD_SMI = 34,
	/* struct lsk_record_frequency. arg: the new frequency in kHz. */
	LSK_RECORD_FREQUENCY = 35,
	/* struct lsk_record_task: who runs, when the capture begins and after an exec. */
	LSK_RECORD_RUNNING = 36,
	/* The interrupt in progress does work for this capture: a timer sample or a wake-up. */
	LSK_RECORD_OWN_WORK = 37,
	/* This capture's timer has run. The interrupt may go on to other timers. */
	LSK_RECORD_OWN_TIMER_END = 38,

	/* From here on the numbers belong to the capture file, and the module never uses them. */
	LSK_RECORD_USER_FIRST = 128,
};

/* What was lost, and in what unit it is counted. */
enum lsk_loss {
	LSK_LOSS_SAMPLES = 0,	/* Samples that found the ring full. */
	LSK_LOSS_EVENTS = 1,	/* Kernel events that found the ring full. */
	LSK_LOSS_PEBS_FULL = 2, /* Times that the PEBS buffer filled up, dropping who knows what. */
	LSK_LOSS_THROTTLES = 3, /* Pauses at the interrupt-rate limit. */
	LSK_LOSS_TASKS = 4,	/* Times that a task found the task pool empty. */
	LSK_LOSS_TRACE = 5,	/* Times that the trace did not start, or its end is not known. */
	LSK_LOSS_KINDS
};

struct lsk_record_lost {
	struct lsk_record head;
	__u64 tsc;
	__u64 count; /* Since the last such record of this cause. */
};

/* Where a counter runs. Up to 47, that is its bit in the global control register. */
enum lsk_slot {
	LSK_SLOT_GENERAL = 0, /* Plus the counter's number. */
	LSK_SLOT_FIXED = 32,  /* Plus the counter's number. */
	LSK_SLOT_IBS_OP = 56,
	LSK_SLOT_IBS_FETCH = 57,
	LSK_SLOT_TIMER = 64, /* A high-resolution timer, which counts nanoseconds. */
	LSK_SLOT_BLOCK = 65, /* No counter: the stack of a thread that is leaving its CPU. */
	/* Plus its number: a software event or a tracepoint. The module never uses these. */
	LSK_SLOT_SOFTWARE = 128,
};

#define LSK_SAMPLE_GUEST   0x01 /* A virtual machine was running, so @ip is not the work's. */
#define LSK_SAMPLE_NO_USER 0x02 /* With stacks: the task has no user mode, or none any more. */

/* One sample taken in an interrupt. Parts follow, each under a struct lsk_record of its own. */
struct lsk_record_sample {
	struct lsk_record head;
	__u64 tsc;
	__u32 pid;
	__u32 tid;
	/*
	 * Where the interrupt arrived. 0 if there was none, or if it came so late that another task
	 * was running. A PEBS part has the better address and time, and an IBS part the address.
	 */
	__u64 ip;
};

#define LSK_PART_CUT 0x01 /* In a stack or snapshot part's flags: it ends at the limit. */

enum lsk_part_type {
	/* One raw PEBS record. */
	LSK_PART_PEBS = 1,
	/* arg times struct lsk_branch, newest first, as the hardware holds them. */
	LSK_PART_LBR = 2,
	/* arg addresses, innermost first: the interrupted one, then return addresses. */
	LSK_PART_KERNEL_STACK = 3,
	/* The same for user mode, by frame pointers; or the first alone, beside another kind. */
	LSK_PART_USER_STACK = 4,
	/* struct lsk_snapshot, then arg bytes of the user stack from @sp on: a multiple of 8. */
	LSK_PART_USER_SNAPSHOT = 5,
	LSK_PART_IBS_OP = 6,	/* struct lsk_ibs_op */
	LSK_PART_IBS_FETCH = 7, /* struct lsk_ibs_fetch */
	/* With LSK_CAPTURE_LIVE_STACK: the arg bytes that end at the snapshot's @sp. */
	LSK_PART_USER_BELOW = 8,
	/*
	 * As many struct lsk_counter_reading as fill it, for LSK_COUNT_READ. If arg is one more than in the
	 * ring's last such part, no other thread was counted between the two.
	 */
	LSK_PART_READINGS = 9,
};

/* What a counter had counted on this CPU when the sample's interrupt read it. */
struct lsk_counter_reading {
	__u16 slot;
	__u16 metric; /* 0 for the count, and 1 + n for the slots of IA32_PERF_METRICS' byte n. */
	__u32 reserved;
	__u64 total;
};

/*
 * With LSK_CAPTURE_LIVE_STACK and LSK_CAPTURE_LBR_STACK, a sample that has both a PEBS part and a
 * snapshot is its thread's anchor: the module then fills the LBRs with sentinels, whose sources
 * are 1, 2, 3 and so on. Each return pops one, and calls push entries on top. So if a later PEBS
 * record's calls end with the sentinel n, the thread has returned from n - 1 of the anchor's frames,
 * and the rest are as they were. The anchor is in the same ring. A source below this is a sentinel.
 */
#define LSK_LBR_SENTINELS 4096

/*
 * The unit's registers. One that is not valid is 0, as are those from @data2 on unless memory
 * details or a kind of access were asked for. Physical addresses are withheld under lockdown.
 */
struct lsk_ibs_op {
	__u64 control;
	__u64 ip; /* The interrupt's, if @data says that the op has none. */
	__u64 data;
	__u64 data2;
	__u64 data3;
	__u64 address;
	__u64 physical;
	__u64 target;
};

struct lsk_ibs_fetch {
	__u64 control;
	__u64 ip;
	__u64 physical;
	__u64 extended;
};

/*
 * A 64-bit task's user mode as the interrupt found it, which is later than a PEBS record's moment.
 * Without LSK_PART_CUT, the stack's bytes end where memory could not be read.
 */
struct lsk_snapshot {
	__u64 ax, cx, dx, bx, sp, bp, si, di;
	__u64 r8, r9, r10, r11, r12, r13, r14, r15;
	__u64 flags;
	__u64 ip;
};

struct lsk_branch {
	__u64 from;
	__u64 to;
	__u64 info;
};

/*
 * Raw PEBS records follow, oldest first, all of one thread. From format 4 each has its own size,
 * and may hold fewer LBRs than the hardware has. Zeroes may follow the last.
 *
 * An architectural record is a fragment with the basic group, and those that its "continued" bit
 * announces. Fragments that are only padding are left out, and sizes are multiples of 8.
 *
 * With LSK_CAPTURE_PEBS_COUNTERS, the module numbers the records in the reserved 32 bits of the
 * counter group's header. A record that is numbered one more than the ring's record before it is
 * of the same thread, and the counters and metrics have run on between the two.
 */
struct lsk_record_pebs {
	struct lsk_record head;
	__u64 tsc; /* When they were moved. */
	__u32 pid;
	__u32 tid;
};

struct lsk_count {
	__u16 counter; /* Its place in the configuration. */
	__u16 metric;  /* 0 for the count, and 1 + n for the slots of IA32_PERF_METRICS' byte n. */
	__u32 reserved;
	__u64 value;
};

/*
 * What one thread added, since the last such record, to each counter that is on the hardware now.
 * There is one when a followed task leaves the CPU, before each sample of the timer, and at each
 * FLUSH, ROTATE, READ and STOP, so they add up to the totals. One that is lost takes its part
 * with it, and counts as LSK_LOSS_EVENTS.
 */
struct lsk_record_counts {
	struct lsk_record head;
	__u64 tsc;
	__u32 pid;
	__u32 tid;
	__u64 enabled; /* As LSK_VALUE_ENABLED, and */
	__u64 running; /* LSK_VALUE_RUNNING. */
	char name[16];
	struct lsk_count counts[];
};

#define LSK_TRACE_STARTS 0x01 /* In its flags: this thread is traced from here on. */
#define LSK_TRACE_EXEC	 0x02 /* It has just begun a new program. */

/* The trace before this has ended, and is all in memory. */
struct lsk_record_trace {
	struct lsk_record head;
	__u64 tsc;
	__u32 pid;
	__u32 tid;
	__u64 settled; /* A trace that starts does so between @tsc and this. */
	__u64 program; /* What a range with LSK_RANGE_IN_PROGRAM counts from. */
};

enum lsk_vector {
	LSK_VECTOR_TIMER = 0,
	LSK_VECTOR_RESCHEDULE = 1,
	LSK_VECTOR_CALL_FUNCTION = 2,
	LSK_VECTOR_CALL_FUNCTION_SINGLE = 3,
	LSK_VECTOR_IRQ_WORK = 4,
	LSK_VECTOR_PLATFORM = 5,
	LSK_VECTOR_THERMAL = 6,
	LSK_VECTOR_THRESHOLD = 7,
	LSK_VECTOR_DEFERRED_ERROR = 8,
	LSK_VECTOR_APIC_ERROR = 9,
	LSK_VECTOR_SPURIOUS = 10,
	LSK_VECTOR_KINDS
};

#define LSK_NMI_OWN 0x01 /* It came from this capture's counters. */

enum lsk_switch_reason {
	LSK_SWITCH_PREEMPTED = 0, /* Still runnable, which includes a yield. */
	LSK_SWITCH_SLEEP = 1,	  /* An interruptible wait: a futex, a poll, a timer. */
	LSK_SWITCH_WAIT = 2,	  /* An uninterruptible wait. */
	LSK_SWITCH_IO = 3,	  /* A wait for block I/O. */
	LSK_SWITCH_STOPPED = 4,	  /* By a signal or a debugger. */
	LSK_SWITCH_EXIT = 5,
};

struct lsk_record_switch {
	struct lsk_record head;
	__u64 tsc;
	__u32 next_pid;
	__u32 next_tid;
};

struct lsk_record_task {
	struct lsk_record head;
	__u64 tsc;
	__u32 pid;
	__u32 tid;
};

#define LSK_WAKEUP_FROM_IRQ 0x01 /* @waker only happened to be running. */
#define LSK_WAKEUP_NEW	    0x02 /* The thread's first. */

struct lsk_record_wakeup {
	struct lsk_record head;
	__u64 tsc;
	__u32 waker;
	__u32 cpu; /* Where the woken thread last ran. */
};

struct lsk_record_migrate {
	struct lsk_record head;
	__u64 tsc;
	__u32 from_cpu;
	__u32 to_cpu;
};

struct lsk_record_fault {
	struct lsk_record head;
	__u64 tsc;
	__u64 address;
	__u64 ip;
};

enum lsk_tlb_reason {
	LSK_TLB_SHOOTDOWN_RECEIVED = 0, /* Inside the interrupt that asked for it. */
	LSK_TLB_SHOOTDOWN_SENT = 1,
};

/* An SMI cannot be seen as it happens. It lay between @since and @tsc. */
struct lsk_record_smi {
	struct lsk_record head;
	__u64 tsc;
	__u64 since;
};

struct lsk_record_frequency {
	struct lsk_record head;
	__u64 tsc;
	__u32 cpu;
	__u32 reserved;
};

#endif
