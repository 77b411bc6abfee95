/* SPDX-License-Identifier: GPL-2.0 */
/* The state of one CPU's PMU and trace unit, which the code of both vendors shares. */
#ifndef LSK_PMU_HW_H
#define LSK_PMU_HW_H

#include "config.h"
#include "intel/ds.h"
#include "intel/lbr.h"
#include "intel/registers.h"
#include "pmu/caps.h"
#include "pmu/lbr.h"

#define LSK_METRICS	 8
#define LSK_IBS_UNITS	 2
#define LSK_PMU_SLOTS	 48
#define LSK_PMU_MAX_MSRS 112

/* Far longer than any PMI takes, and spent only if one has gone missing. */
#define LSK_PMI_WAIT_US 1000

struct lsk_value {
	u64 count;
	u64 enabled;
	u64 running;
	u64 metrics[LSK_METRICS];
};

struct lsk_counter {
	/* NULL if it is for another core type. */
	const struct lsk_counter_config *config;
	/* The event-select register, or its bits of the fixed counters' control register. */
	u64 control;
	u64 suspended; /* What to put back in that register as this NMI ends, or 0. */
	u32 select_msr;
	u32 count_msr; /* 0 for an IBS unit, which only has a total. */
	u32 rdpmc_index;
	u32 extra_msr;
	/* From version 6, if it has them. perf leaves its last event's settings there. */
	u32 cfg_b_msr;
	u32 cfg_c_msr;
	bool paired;	    /* It takes the next counter too. */
	bool whole_periods; /* An erratum forbids shortening one by its skid. */
	/* One that only counts has the longest period, and overflows without a sample. */
	u64 period;
	/* The count is @total plus the register's rise since it held @loaded. */
	u64 loaded;
	u64 total;
	u64 metrics[LSK_METRICS];
	struct lsk_value told; /* How much of it is in records of counts. */
};

struct lsk_pebs_format;

/*
 * Where the groups are in a fragment of architectural PEBS that has this header. The number of LBRs
 * may be in a later word, but it is bounded by the header's size, and does not change in a capture.
 */
struct lsk_pebs_layout {
	u64 header;
	u32 size;
	u32 calls;    /* The LBRs' entries, if they are to be trimmed. Else 0. */
	u32 counters; /* Where those end. */
	bool has_counters;
};

struct lsk_pebs {
	const struct lsk_pebs_format *format; /* NULL if the capture has no precise counter. */
	u64 slots;			      /* The precise counters that are running. */
	u64 groups;
	u32 record_bytes;

	/* What a record has, beside its basic group. */
	u64 counted; /* The counters whose values it has. */
	bool holds_memory;
	bool holds_registers;
	bool holds_lbr;
	bool holds_metrics;
	bool trims; /* Its LBRs are a call stack, of which only those in use are kept. */
	bool hides_registers;

	bool batched;
	bool anchors; /* Each thread has its own size of batch. */
	/* In records. */
	u32 batch;
	u32 most_batch;
	u32 most_run;	 /* In one record of the ring. */
	u32 since_reset; /* Of the metrics. */
	u32 number;	 /* Of the next record that has counters. */
	/* The last that was seen at each place in a record: alone, first, last, and between. */
	struct lsk_pebs_layout layouts[4];
	struct lsk_ds ds;
	struct lsk_lbr_stack calls; /* For the NMI's use. */
};

struct lsk_ibs {
	struct lsk_counter *counter; /* NULL if the capture does not use the unit. */
	u64 left;		     /* Of the period, as of its last start. */
	u64 head_start;		     /* The random count that the hardware left after a sample. */
	u64 unserved;	  /* Its control, if an NMI found a sample that the pause is to take. */
	u32 control2_msr; /* 0 before Zen 6. */
	bool running;
	bool may_interrupt; /* It was stopped, which can be a moment too late. */
};

struct lsk_readings {
	const struct lsk_counter_config *leader; /* NULL if no sample here reads a group. */
	u64 slots;
	u32 number; /* Of the last sample. */
	/* Only the leader's interrupt uses it. Two counters of set 0 never have the same slot. */
	struct lsk_counter_reading list[LSK_PMU_SLOTS + LSK_METRICS];
};

struct lsk_pmu {
	bool amd;
	bool claimed;
	bool enabled; /* Each counter's own enable bit is set. */
	bool suspended;
	bool metrics_are_due;
	bool slots_wrapped;
	bool disturbed;
	bool stuck;
	bool saw_vm;
	/* The two control registers, as they are while counting. */
	u64 global_ctrl;
	u64 fixed_ctrl;
	u32 lent_slots; /* The second counters of AMD's pairs. */
	u64 count_mask;
	struct lsk_pebs pebs;
	struct lsk_ibs ibs[LSK_IBS_UNITS];
	struct lsk_lbr lbr;
	struct lsk_caps caps;

	struct lsk_counter *by_slot[LSK_PMU_SLOTS]; /* Those on the hardware now. */
	struct lsk_counter *counters;		    /* As they were configured. */
	unsigned int nr_counters;
	struct lsk_branch branches[LSK_LBR_MAX_DEPTH]; /* For the NMI's use. */
	struct lsk_readings readings;

	struct perf_event *placeholder;
	struct perf_event *ibs_placeholders[LSK_IBS_UNITS];
	const char *refusal;
	u64 found_fixed_ctrl;
	u32 old_lvtpc;
	u64 old_ds_area;
	unsigned int nr_old_msrs;
	struct {
		u32 msr;
		u64 value;
	} old_msrs[LSK_PMU_MAX_MSRS];
};

struct lsk_pt {
	u64 control; /* Without the enable bit. 0 if the capture takes no trace. */
	bool claimed;
	bool on;
	/* Where the hardware goes on, as of the last stop. */
	u32 position;
	/* The ranges' registers hold the addresses for a program that starts here. */
	unsigned long program;

	u64 *table;
	struct page **pages;
	u32 nr_pages;
	unsigned int region_order;

	struct perf_event *lock;
	const char *refusal;
	u64 old_msrs[4 + 2 * LSK_MAX_TRACE_RANGES];
};

static inline bool lsk_slot_is_fixed(unsigned int slot)
{
	return slot >= LSK_SLOT_FIXED;
}

/* The usual reasons for refusing a claim. */
extern const char lsk_pmu_held_by_perf[], lsk_pmu_in_use[], lsk_pmu_not_real[];

/* A saved register gets its value back when the claim ends, in the reverse order of saving. */
bool lsk_pmu_save(struct lsk_pmu *pmu, u32 msr);

#endif
