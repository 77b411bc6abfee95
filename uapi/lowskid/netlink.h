/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The generic netlink family "lowskid". Every request needs CAP_PERFMON. Unknown attributes and
 * flags are refused, and each refusal has an extended ACK that says why. Later versions only add
 * commands, attributes and flags.
 *
 * A capture is an open /dev/lowskid (see ring.h), named by LSK_ATTR_COOKIE. Its life is
 *
 *	open, CONFIGURE, mmap, START, any of FLUSH, ROTATE and READ, STOP, READ, close
 *
 * One capture can be configured at a time. Requests are served between records and never wait
 * for the reader. Those marked [IPI] interrupt the CPUs concerned, so a client that wants a CPU
 * left alone sends none of them between START and STOP.
 *
 * LSK_CMD_INFO
 *	Reply: VERSION, FEATURES, TSC_KHZ, STATUS, and CLAIM_ERROR if a claim would now fail. The
 *	status is LSK_STATUS_RUNNING from any capture's CONFIGURE to its STOP.
 *
 * LSK_CMD_CPU [IPI]
 *	Request: CPU. Reply: CPU and CAPS. It reads MSRs and writes none.
 *
 * LSK_CMD_CONFIGURE [IPI]
 *	Request: COOKIE, CPUS, and any of the attributes from COUNTER to TRACE. It
 *	allocates the rings and, if a hardware counter or the LBRs are asked for, claims the PMU.
 *	CPUs cannot go on or off line from here to STOP. After a refusal it can be tried again.
 *
 *	With neither PID nor TID the capture covers everything on its CPUs. With them, counters
 *	run only while one of those tasks does. Kernel events always cover the whole CPU, except
 *	faults, system calls and the stacks at switches, which follow the tasks.
 *
 * LSK_CMD_START [IPI]
 *	Request: COOKIE. A capture starts once.
 *
 * LSK_CMD_FLUSH [IPI]
 *	Request: COOKIE, CPU. Moves batched samples to that CPU's ring and writes a mark.
 *
 * LSK_CMD_ROTATE [IPI]
 *	Request: COOKIE, SET. Replaces the running set of counters on every CPU. Set 0 always
 *	runs, and set 1 runs first. For a set beyond its own that another core type has, a CPU
 *	starts again from its set 1.
 *
 * LSK_CMD_READ [IPI while the capture runs]
 *	Request: COOKIE, CPU. Reply: STATUS, LOST, and a VALUE for each counter, in the order of
 *	their configuration.
 *
 * LSK_CMD_STOP [IPI]
 *	Request: COOKIE. Flushes, puts back every MSR and releases the PMU. The rings and the
 *	counts stay readable. Stopping twice is no error.
 */
#ifndef LOWSKID_NETLINK_H
#define LOWSKID_NETLINK_H

#include <linux/types.h>

#define LSK_GENL_NAME	 "lowskid"
#define LSK_GENL_VERSION 1

enum lsk_command {
	LSK_CMD_UNSPEC,
	LSK_CMD_INFO,
	LSK_CMD_CPU,
	LSK_CMD_CONFIGURE,
	LSK_CMD_START,
	LSK_CMD_FLUSH,
	LSK_CMD_ROTATE,
	LSK_CMD_READ,
	LSK_CMD_STOP,
};

#define LSK_MAX_COUNTERS       256
#define LSK_MAX_SETS	       64
#define LSK_MAX_TARGETS	       1024
#define LSK_MAX_TASKS	       (1U << 18)
#define LSK_MIN_RING_BYTES     (1U << 16)
#define LSK_MAX_RING_BYTES     (1U << 30)
#define LSK_MIN_PEBS_BYTES     (1U << 14)
#define LSK_MAX_PEBS_BYTES     (1U << 22)
#define LSK_MIN_RATE	       100
#define LSK_MAX_RATE	       200000
#define LSK_MAX_STACK_DEPTH    127
#define LSK_MAX_SNAPSHOT_BYTES (1U << 16)
#define LSK_MAX_LIVE_BYTES     (1U << 18) /* The same, with LSK_CAPTURE_LIVE_STACK. */
#define LSK_MIN_TRACE_BYTES    (1U << 20)
#define LSK_MAX_TRACE_BYTES    (1U << 30)
#define LSK_MAX_TRACE_RANGES   4

enum lsk_attr {
	LSK_ATTR_UNSPEC,
	LSK_ATTR_PAD,
	LSK_ATTR_COOKIE,      /* u64 */
	LSK_ATTR_CPU,	      /* u32 */
	LSK_ATTR_VERSION,     /* string: the module's release */
	LSK_ATTR_FEATURES,    /* u32: LSK_FEATURE_* */
	LSK_ATTR_TSC_KHZ,     /* u32 */
	LSK_ATTR_CLAIM_ERROR, /* string: who holds the PMU */
	LSK_ATTR_CAPS,	      /* nest: enum lsk_caps_attr */

	LSK_ATTR_CPUS,	     /* binary: bit n%8 of byte n/8 is CPU n */
	LSK_ATTR_COUNTER,    /* nest, repeated: enum lsk_counter_attr */
	LSK_ATTR_PID,	     /* u32, repeated: follow all threads of this process */
	LSK_ATTR_TID,	     /* u32, repeated: follow this thread */
	LSK_ATTR_FLAGS,	     /* u32: LSK_CAPTURE_* */
	LSK_ATTR_BRANCHES,   /* u32: LSK_BRANCH_*, to keep branch records with each sample */
	LSK_ATTR_KEVENTS,    /* u32: LSK_KEVENT_* */
	LSK_ATTR_RING_BYTES, /* u32: a power of two; 4 MiB if absent; 0 for no rings */
	LSK_ATTR_WATERMARK,  /* u32: bytes between wake-ups; a quarter of the ring if absent */
	LSK_ATTR_QUIET_CPUS, /* binary, as CPUS: these never wake the reader */
	LSK_ATTR_PEBS_BYTES, /* u32: a power of two; 64 KiB if absent, and at most under KPTI */
	LSK_ATTR_MAX_RATE,   /* u32: sampling interrupts a second on a CPU; 50,000 if absent */
	LSK_ATTR_MAX_TASKS,  /* u32: live tasks that can be followed; 4,096 if absent */
	LSK_ATTR_SNAPSHOT_BYTES, /* u32: a multiple of 8, at most a quarter of a ring; 8 KiB if absent */
	LSK_ATTR_TRACE,		 /* nest: enum lsk_trace_attr */

	LSK_ATTR_SET,	 /* u8 */
	LSK_ATTR_STATUS, /* u32: LSK_STATUS_* */
	LSK_ATTR_LOST,	 /* binary: u64 totals by enum lsk_loss */
	LSK_ATTR_VALUE,	 /* nest, repeated: enum lsk_value_attr */
	__LSK_ATTR_END
};

#define LSK_FEATURE_KPTI	 0x01 /* Page-table isolation is on. */
#define LSK_FEATURE_TSC_UNSTABLE 0x02 /* The kernel found the CPUs' TSCs out of step. */
#define LSK_FEATURE_LOCKDOWN	 0x04 /* Register contents are withheld. */
#define LSK_FEATURE_PLACEHOLDER	 0x08 /* During a capture, perf events wait and are not refused. */

/* All u32. A facility that the module cannot drive on this CPU reads 0. */
enum lsk_caps_attr {
	LSK_CAPS_UNSPEC,
	LSK_CAPS_VENDOR, /* enum lsk_vendor */
	LSK_CAPS_FAMILY,
	LSK_CAPS_MODEL,
	LSK_CAPS_STEPPING,
	LSK_CAPS_CORE_TYPE,   /* CPUID leaf 0x1a, EAX, on a hybrid part; else 0 */
	LSK_CAPS_PMU_VERSION, /* On AMD, 2 with PerfMonV2 and else 1. */
	LSK_CAPS_GENERAL,     /* A bit for each general counter. */
	LSK_CAPS_FIXED,	      /* A bit for each fixed counter. */
	LSK_CAPS_WIDTH,	      /* Of a counter, in bits. */
	LSK_CAPS_PEBS_FORMAT, /* As IA32_PERF_CAPABILITIES has it. */
	LSK_CAPS_LBR_FORMAT,  /* As IA32_PERF_CAPABILITIES has it, or LSK_LBR_FORMAT_*. */
	LSK_CAPS_LBR_DEPTH,
	LSK_CAPS_METRICS,      /* Bytes in IA32_PERF_METRICS: 4 or 8. */
	LSK_CAPS_FLAGS,	       /* LSK_CAP_* */
	LSK_CAPS_TRACE_RANGES, /* How many address ranges a trace can have. */
	/* A bit for each value that the LSK_TRACE_* attribute of that name can have. */
	LSK_CAPS_TRACE_SYNC_PERIODS,
	LSK_CAPS_TRACE_CRYSTAL_PERIODS,
	LSK_CAPS_TRACE_CYCLE_THRESHOLDS,
	LSK_CAPS_BASE_RATIO, /* The TSC's rate over the bus clock's. */
	/* A bit for each general and each fixed counter that can be precise. */
	LSK_CAPS_PEBS_GENERAL,
	LSK_CAPS_PEBS_FIXED,
	/* Those of them that have PDist, as far as CPUID tells, which is with architectural PEBS. */
	LSK_CAPS_PDIST_GENERAL,
	LSK_CAPS_PDIST_FIXED,
	__LSK_CAPS_END
};

enum lsk_vendor {
	LSK_VENDOR_OTHER,
	LSK_VENDOR_INTEL,
	LSK_VENDOR_AMD,
};

#define LSK_PEBS_FORMAT_ARCH 0xf

#define LSK_LBR_FORMAT_ARCH 0x3f
#define LSK_LBR_FORMAT_AMD  0x40

#define LSK_CAP_KNOWN_MODEL   0x01 /* Else it has only what CPUID guarantees. */
#define LSK_CAP_LBR_STACK     0x02 /* The LBRs have a call-stack mode. */
#define LSK_CAP_PEBS_LBR      0x04 /* PEBS records can hold the LBRs, so that they batch. */
#define LSK_CAP_SMI_COUNT     0x08
#define LSK_CAP_TRACE	      0x10 /* Intel PT. */
#define LSK_CAP_TRACE_SCATTER 0x20 /* Else its buffer is 4 MiB at most. */
#define LSK_CAP_IBS_OP	      0x40
#define LSK_CAP_IBS_FETCH     0x80
#define LSK_CAP_IBS_EXTENDED  0x100  /* The sources and the filter of Zen 4. */
#define LSK_CAP_IBS_LATENCY   0x200  /* The hardware itself drops loads that are too fast. */
#define LSK_CAP_PEBS_BASIC    0x400  /* PEBS records hold neither memory details nor registers. */
#define LSK_CAP_PEBS_COUNTERS 0x800  /* They can hold the other counters' values. */
#define LSK_CAP_TRACE_LBR     0x1000 /* The LBRs can be on while Intel PT traces. */

enum lsk_counter_attr {
	LSK_COUNTER_UNSPEC,
	LSK_COUNTER_PAD,
	LSK_COUNTER_SLOT,  /* u8: enum lsk_slot */
	LSK_COUNTER_FLAGS, /* u32: LSK_COUNT_* */
	/* u64: a general counter's event, umask, edge, invert and cmask, placed as in its MSR */
	LSK_COUNTER_CONFIG,
	/* u64: the offcore, front-end or load-latency MSR's value, for an event that has one */
	LSK_COUNTER_EXTRA,
	LSK_COUNTER_PERIOD,    /* u64: events between samples; absent or 0 to count only */
	LSK_COUNTER_SET,       /* u8: see LSK_CMD_ROTATE. Only set 0 can sample. */
	LSK_COUNTER_CORE_TYPE, /* u32: run only on CPUs of this LSK_CAPS_CORE_TYPE */
	__LSK_COUNTER_END
};

#define LSK_COUNT_USER	  0x01
#define LSK_COUNT_KERNEL  0x02
#define LSK_COUNT_PRECISE 0x04 /* Sample through PEBS. An IBS slot needs it too. */
#define LSK_COUNT_METRICS 0x08 /* On fixed counter 3: also split its slots by Top-Down class. */
/*
 * The counters with this flag are one group on each core type. One of them has a period, and its
 * samples have LSK_PART_READINGS. Not for IBS, nor for a set but 0. It ends batching.
 */
#define LSK_COUNT_READ 0x10

/* The config of an IBS slot, as in its MSR. Counting ops, each is as likely to be tagged as any. */
#define LSK_IBS_OP_L3_MISSES	(1ULL << 16)
#define LSK_IBS_OP_COUNT_OPS	(1ULL << 19)
#define LSK_IBS_FETCH_RANDOM	(1ULL << 57)
#define LSK_IBS_FETCH_L3_MISSES (1ULL << 59)

/*
 * The extra value of LSK_SLOT_IBS_OP. With any kind named, other ops are tagged and dropped. The
 * count leaves out the periods whose tags the hardware drops: for the L3 filters above, and with
 * LSK_CAP_IBS_LATENCY for loads alone from a latency of 128.
 */
#define LSK_IBS_LATENCY		 0x00ffff /* A load must have missed for at least so many cycles. */
#define LSK_IBS_KEEP_LOADS	 0x010000
#define LSK_IBS_KEEP_STORES	 0x020000
#define LSK_IBS_KEEP_L3_MISSES	 0x040000 /* Loads from memory or another socket. */
#define LSK_IBS_KEEP_MISPREDICTS 0x080000

#define LSK_CAPTURE_INHERIT	  0x01	/* Also follow the tasks' future threads and children. */
#define LSK_CAPTURE_ON_EXEC	  0x02	/* Count for the named tasks only from their next exec. */
#define LSK_CAPTURE_LBR_STACK	  0x04	/* User call stacks from the LBRs. Excludes BRANCHES. */
#define LSK_CAPTURE_FP_STACK	  0x08	/* User call stacks by frame pointers. Ends batching. */
#define LSK_CAPTURE_KERNEL_STACK  0x10	/* Ends batching. */
#define LSK_CAPTURE_MEMORY	  0x20	/* Data address, source and latency. */
#define LSK_CAPTURE_REGISTERS	  0x40	/* General registers. */
#define LSK_CAPTURE_USER_SNAPSHOT 0x80	/* User registers and stack, to unwind. Ends batching. */
#define LSK_CAPTURE_COUNTS	  0x100 /* Write LSK_RECORD_COUNTS. */
#define LSK_CAPTURE_DESCENDANTS	  0x200 /* Also follow their present descendants, but the opener. */
/*
 * Goes with USER_SNAPSHOT. A snapshot ends at the top of the thread's stack or, if that is not
 * known or not within the size, after a quarter of the size. PEBS records hold the registers.
 * With LBR_STACK too, several PEBS records may share one snapshot: see LSK_LBR_SENTINELS.
 */
#define LSK_CAPTURE_LIVE_STACK 0x400
/*
 * On the CPUs with LSK_CAP_PEBS_COUNTERS, each PEBS record holds the counters that only count, and
 * the metrics. It needs one precise counter for each core type, and no set but 0.
 */
#define LSK_CAPTURE_PEBS_COUNTERS 0x800

/* At least one mode and one kind of branch. */
#define LSK_BRANCH_USER		 0x001
#define LSK_BRANCH_KERNEL	 0x002
#define LSK_BRANCH_CONDITIONAL	 0x004
#define LSK_BRANCH_CALL		 0x008
#define LSK_BRANCH_INDIRECT_CALL 0x010
#define LSK_BRANCH_RETURN	 0x020
#define LSK_BRANCH_INDIRECT_JUMP 0x040
#define LSK_BRANCH_JUMP		 0x080
#define LSK_BRANCH_FAR		 0x100
#define LSK_BRANCH_ANY		 0x1fc

#define LSK_KEVENT_IRQ	     0x001 /* Device, system and soft interrupts, NMIs, TLB shootdowns. */
#define LSK_KEVENT_SCHED     0x002 /* Switches, wake-ups and migrations. */
#define LSK_KEVENT_FAULT     0x004
#define LSK_KEVENT_IDLE	     0x008
#define LSK_KEVENT_SYSCALL   0x010 /* This slows the system calls of every task. */
#define LSK_KEVENT_SMI	     0x020 /* Looked for at each interrupt's exit and each switch. */
#define LSK_KEVENT_FREQUENCY 0x040
#define LSK_KEVENT_STACKS    0x080 /* A LSK_SLOT_BLOCK sample before each switch. */
/* Such a sample with only the user stack, before some sleeps: all at a place that has few. */
#define LSK_KEVENT_WAITS 0x100

/* Intel PT, of the tasks that the capture follows. It needs rings, and ring.h says how to read it. */
enum lsk_trace_attr {
	LSK_TRACE_UNSPEC,
	LSK_TRACE_FLAGS,       /* u32: at least one mode */
	LSK_TRACE_BYTES,       /* u32: each CPU's buffer, a power of two */
	LSK_TRACE_PERF_TYPE,   /* u32: not needed, since the module finds perf's intel_pt itself */
	LSK_TRACE_SYNC_PERIOD, /* u8: a synchronisation point after 2 KiB << this */
	LSK_TRACE_CRYSTAL_PERIOD,  /* u8: an MTC packet after 1 << this ticks of the crystal */
	LSK_TRACE_CYCLE_THRESHOLD, /* u8: no CYC packet sooner than (1 << this) / 2 cycles */
	LSK_TRACE_RANGE, /* binary, repeated: struct lsk_trace_range. With any, only these are traced. */
	__LSK_TRACE_END
};

#define LSK_TRACE_USER	  0x01
#define LSK_TRACE_KERNEL  0x02
#define LSK_TRACE_CRYSTAL 0x04
#define LSK_TRACE_CYCLES  0x08

#define LSK_RANGE_IN_PROGRAM \
	0x01 /* It counts from the first byte of code of each task's program. */

struct lsk_trace_range {
	__u64 first;
	__u64 last;
	__u32 flags;
	__u32 reserved; /* 0 */
};

#define LSK_STATUS_RUNNING    0x01
#define LSK_STATUS_SUSPENDED  0x02 /* Stopped because the machine suspended or shut down. */
#define LSK_STATUS_VM_ENTRY   0x04 /* PEBS ended on this CPU because a virtual machine ran. */
#define LSK_STATUS_DISTURBED  0x08 /* Someone else wrote to this CPU's PMU. */
#define LSK_STATUS_STUCK      0x10 /* This CPU's PMU would not stop interrupting and is off. */
#define LSK_STATUS_HYPERVISOR 0x20 /* Stopped because one was loaded that cannot share the PMU. */

enum lsk_value_attr {
	LSK_VALUE_UNSPEC,
	LSK_VALUE_PAD,
	LSK_VALUE_COUNT,   /* u64: as counted, not scaled */
	LSK_VALUE_ENABLED, /* u64: TSC cycles during which it should have counted */
	LSK_VALUE_RUNNING, /* u64: TSC cycles during which it did */
	/* binary: u64 slots for each byte of IA32_PERF_METRICS, with LSK_COUNT_METRICS */
	LSK_VALUE_METRICS,
	__LSK_VALUE_END
};

#endif
