/* SPDX-License-Identifier: GPL-2.0 */
/* What a capture says of itself. docs/format.md has each field. What it omits is 0 or "". */
#ifndef LSK_FORMAT_DESCRIPTION_H
#define LSK_FORMAT_DESCRIPTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <jansson.h>

#include <lowskid/netlink.h>

#include "format/native/layout.h"
#include "format/topology.h"

/* The causes of loss are enum lsk_loss and these. */
enum {
	LSK_LOST_SIDEBAND = LSK_LOSS_KINDS, /* Records of mappings and tasks. */
	LSK_LOST_AMBIGUOUS, /* PEBS records that do not say which counter they are from. */
	LSK_LOST_KINDS
};

enum lsk_call_graph {
	LSK_CALL_GRAPH_NONE,
	LSK_CALL_GRAPH_LBR,
	LSK_CALL_GRAPH_FP,
	LSK_CALL_GRAPH_DWARF,
	LSK_CALL_GRAPH_UNWIND, /* By the unwind tables too, but while recording. */
	LSK_CALL_GRAPHS
};

struct lsk_described_cpu {
	int cpu;
	enum lsk_vendor vendor;
	unsigned int family;
	unsigned int model;
	unsigned int stepping;
	unsigned int core_type;
	unsigned int pebs_format;
	unsigned int lbr_format;
	unsigned int lbr_depth;
};

struct lsk_described_event {
	const char *name;
	unsigned int slot;
	unsigned int core_type;
	unsigned int precise;
	uint64_t config;
	uint64_t period; /* 0 if perf varied it. */
	uint64_t count;	 /* Its total, if the capture ended in good order. */
	bool user;
	bool kernel;
};

/* A counter whose rise the samples tell, on one kind of core. */
struct lsk_described_counter {
	const char *name;
	unsigned int slot; /* Below LSK_READING_METRICS. */
	unsigned int core_type;
	unsigned int metric; /* These three are as in struct lsk_encoding. */
	uint64_t config;
	uint64_t extra;
	bool user;
	bool kernel;
	bool samples; /* It is the event that samples, so its rise is one period. */
	bool named;   /* The user asked for it. */
};

/* What a decoder of Intel PT must know. */
struct lsk_described_trace {
	uint32_t flags; /* LSK_TRACE_*, and 0 without a trace. */
	unsigned int family;
	unsigned int model;
	unsigned int stepping;
	uint32_t tsc_ticks; /* So many pass in @crystal_ticks. */
	uint32_t crystal_ticks;
	uint8_t crystal_period;
	uint8_t base_ratio;
	size_t nr_ranges;
	struct lsk_trace_range ranges[LSK_MAX_TRACE_RANGES];

	/* For perf.data: how its buffers were shared out, and from the TSC to its clock. */
	bool per_cpu;
	bool whole_cpus;
	bool timeless;
	uint64_t time_zero;
	uint32_t time_mult;
	uint8_t time_shift;
};

struct lsk_pause {
	uint64_t start;
	uint64_t end;
};

struct lsk_description {
	json_t *json; /* All of it, END's keys included. It owns the strings below. */

	bool from_perf;
	const char *kernel;
	const char *cpu_name;
	uint64_t tsc_khz;
	bool emulated;
	bool tsc_unstable;

	struct lsk_described_cpu *cpus;
	size_t nr_cpus;
	lsk_topology topology; /* Of the whole machine. Empty if it was not recorded. */
	struct lsk_described_event *events;
	size_t nr_events;
	struct lsk_described_counter *counters;
	size_t nr_counters;
	bool smt; /* Known only with counters. */

	const char *driver; /* "module", "perf", or "" for stamps alone and perf.data. */
	bool no_wakeups;    /* Its switches do not say when a blocked thread became runnable. */
	bool some_cpus;	    /* Not all of the machine's. */
	bool no_cpus;	    /* perf can leave these two out of its samples. */
	bool no_times;
	bool is_monotonic; /* Its times are CLOCK_MONOTONIC's, by perf record -k. */
	bool kernel_stacks;
	bool batched;
	enum lsk_call_graph call_graph;
	uint32_t branches;	/* LSK_BRANCH_* */
	uint32_t kernel_events; /* LSK_KEVENT_* */
	uint32_t own_pid;
	struct lsk_described_trace trace;
	/* If not 0, it is a flight recording, and has only windows around some messages. */
	uint64_t flight_over_ns;

	/* The file has its END chunk. Without it the rest is 0, and only events show losses. */
	bool ended;
	uint64_t start_time;
	uint64_t stop_time;
	/* In order: when --control had disabled it. The samples in them do not count. */
	struct lsk_pause *pauses;
	size_t nr_pauses;
	uint64_t lost[LSK_LOST_KINDS];
	uint64_t
		clock_error_ns; /* Of the samples' and kernel events' times. 0 if they are the TSC's. */
	double sampled_percent; /* The least share of the time that a sampled event had a counter. */
	/* With LSK_CALL_GRAPH_UNWIND: samples that shared a snapshot, and those that were cut short. */
	uint64_t batched_stacks;
	uint64_t late_stacks;
	/* The measured tasks' CPU time, by the kernel's account. Both are 0 if it is unknown. */
	double user_seconds;
	double system_seconds;
	/* The samples that perf record's --filter left out. Known once all events have been read. */
	uint64_t dropped;
};

/* Takes the reference to @json, also when it fails. */
int lsk_description_decode(struct lsk_description *description, json_t *json);
void lsk_description_free(struct lsk_description *description);

/* NULL if the capture does not say. */
const struct lsk_described_cpu *lsk_description_cpu(const struct lsk_description *description,
						    int cpu);

static inline bool lsk_described_counter_is_on(const struct lsk_described_counter *counter,
					       unsigned int core_type)
{
	return !counter->core_type || counter->core_type == core_type;
}

bool lsk_description_is_paused(const struct lsk_description *description, uint64_t time);
bool lsk_description_has_nodes(const struct lsk_description *description);
const char *lsk_description_irq(const struct lsk_description *description, uint32_t irq);

/* As --call-graph and the description have it. */
const char *lsk_call_graph_name(enum lsk_call_graph call_graph);
/* The key of a cause in "lost". */
const char *lsk_loss_name(unsigned int cause);

#endif
