/* SPDX-License-Identifier: GPL-2.0 */
/* What perf.data adds to the kernel's records, which <linux/perf_event.h> describes. */
#ifndef LSK_FORMAT_PERF_LAYOUT_H
#define LSK_FORMAT_PERF_LAYOUT_H

#include <stdint.h>

#include <linux/perf_event.h>

#define LSK_PERF_MAGIC	       "PERFILE2"
#define LSK_PERF_MAGIC_SWAPPED "2ELIFREP"
#define LSK_PERF_PIPE_HEADER   16 /* In pipe mode, records follow @size. */
#define LSK_PERF_KERNEL	       "[kernel.kallsyms]"
/* What perf record --kcore puts into its directory. */
#define LSK_PERF_DIRECTORY_DATA	 "data"
#define LSK_PERF_KCORE_DIRECTORY "kcore_dir"

struct lsk_perf_section {
	uint64_t offset;
	uint64_t size;
};

struct lsk_perf_file_header {
	char magic[8];
	uint64_t size;
	uint64_t attr_size; /* Of an attribute and the section of its ids, which follows it. */
	struct lsk_perf_section attrs;
	struct lsk_perf_section data;
	struct lsk_perf_section unused;
	uint64_t features[4]; /* A section for each bit follows the data. */
};

enum lsk_perf_record_type {
	LSK_PERF_RECORD_CALLCHAIN_DEFERRED =
		22, /* The kernel's, but newer than some of its headers. */
	LSK_PERF_RECORD_ATTR = 64,
	LSK_PERF_RECORD_TRACING_DATA = 66,
	LSK_PERF_RECORD_BUILD_ID = 67,
	LSK_PERF_RECORD_FINISHED_ROUND = 68,
	LSK_PERF_RECORD_ID_INDEX = 69,
	LSK_PERF_RECORD_AUXTRACE_INFO = 70,
	LSK_PERF_RECORD_AUXTRACE = 71,
	LSK_PERF_RECORD_CPU_MAP = 74,
	LSK_PERF_RECORD_EVENT_UPDATE = 78,
	LSK_PERF_RECORD_TIME_CONV = 79,
	LSK_PERF_RECORD_FEATURE = 80,
	LSK_PERF_RECORD_COMPRESSED = 81,
	LSK_PERF_RECORD_FINISHED_INIT = 82,
	LSK_PERF_RECORD_COMPRESSED2 = 83,
};

enum lsk_perf_feature {
	LSK_PERF_FEATURE_TRACING_DATA = 1,
	LSK_PERF_FEATURE_BUILD_ID = 2,
	LSK_PERF_FEATURE_HOSTNAME = 3,
	LSK_PERF_FEATURE_OSRELEASE = 4,
	LSK_PERF_FEATURE_VERSION = 5,
	LSK_PERF_FEATURE_ARCH = 6,
	LSK_PERF_FEATURE_NRCPUS = 7,
	LSK_PERF_FEATURE_CPUDESC = 8,
	LSK_PERF_FEATURE_CPUID = 9,
	LSK_PERF_FEATURE_CMDLINE = 11,
	LSK_PERF_FEATURE_EVENT_DESC = 12,
	LSK_PERF_FEATURE_CPU_TOPOLOGY = 13,
	LSK_PERF_FEATURE_NUMA_TOPOLOGY = 14,
	LSK_PERF_FEATURE_BRANCH_STACK = 15,
	LSK_PERF_FEATURE_AUXTRACE = 18,
	LSK_PERF_FEATURE_DIR_FORMAT = 24,
	LSK_PERF_FEATURE_BPF_PROG_INFO = 25,
	LSK_PERF_FEATURE_BPF_BTF = 26,
	LSK_PERF_FEATURE_LAST_KNOWN = 34, /* That of perf 7.3. */
};

#define LSK_PERF_AUXTRACE_INTEL_PT 1

/* The words of its LSK_PERF_RECORD_AUXTRACE_INFO. The masks are of the event's config. */
struct lsk_perf_pt_info {
	uint64_t pmu_type;
	uint64_t time_shift, time_mult, time_zero, has_time_zero;
	uint64_t tsc_mask, plain_returns_mask;
	uint64_t switches;
	uint64_t snapshots, per_cpu;
	uint64_t crystal_mask, crystal_period_mask;
	uint64_t tsc_ticks, crystal_ticks;
	uint64_t cycles_mask;
	uint64_t base_ratio;
};

/* PERF_FORMAT_LOST, which headers before Linux 6.0 lack. */
#define LSK_PERF_FORMAT_LOST (1U << 4)

#define LSK_PERF_UPDATE_NAME	     2
#define LSK_PERF_MISC_BUILD_ID_SIZE  (1U << 15)
#define LSK_PERF_MISC_LOST_TO_FILTER (1U << 15) /* perf record's --filter dropped the samples. */

/* In a call chain. A cookie follows it. */
#define LSK_PERF_CONTEXT_USER_DEFERRED ((uint64_t)-640)

#define LSK_PERF_OFF_CPU_EVENT "offcpu-time"
/* The totals of short waits have times from here on, only so that they come last. */
#define LSK_PERF_OFF_CPU_TIME (~0ULL << 32)

/* In a branch's flags. */
#define LSK_PERF_BRANCH_MISPREDICTED 0x1
#define LSK_PERF_BRANCH_PREDICTED    0x2
#define LSK_PERF_BRANCH_IN_TX	     0x4
#define LSK_PERF_BRANCH_ABORT	     0x8
#define LSK_PERF_BRANCH_CYCLES_SHIFT 4

/* An attribute's branch_sample_type, from LSK_BRANCH_* bits. */
uint64_t lsk_perf_branches_encode(uint32_t branches);

#endif
