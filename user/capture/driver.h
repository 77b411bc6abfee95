/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The interface between a capture and whatever programs the PMU. An open driver serves one capture:
 *
 *	sampling: open, plan, configure, attach, start, stop, read, detach, close
 *	counting: open, configure, start, read and read_counts at any time, stop, close
 *
 * Every driver writes the records of <lowskid/record.h>, so no reader knows which one it was.
 */
#ifndef LSK_CAPTURE_DRIVER_H
#define LSK_CAPTURE_DRIVER_H

#include "capture/config.h"
#include "pmu/readout.h"

struct lsk_driver_ops;
struct lsk_plan;
struct lsk_request;
struct lsk_spool;

/* A driver embeds this in its own state. */
struct lsk_driver {
	const struct lsk_driver_ops *ops;
	const struct lsk_machine *machine;
	/* Hangs up when the last measured task has exited, or the driver has ended the capture. */
	int end_fd;
	/* When to call tick(), by lsk_clock_seconds(). INFINITY for never. */
	double tick_due;
};

struct lsk_cpu_reading {
	uint32_t status; /* LSK_STATUS_* */
	uint64_t lost[LSK_LOSS_KINDS];
	struct lsk_counter_value values[LSK_MAX_COUNTERS]; /* As the counters were configured. */
};

/* What a driver has written to the spool. */
struct lsk_driver_totals {
	uint64_t samples;
	uint64_t trace_bytes;
	uint64_t trace_overruns;
	uint64_t clock_error; /* The most ticks by which its times may be off the TSC. */
};

/* What one thread has added to the counters. */
struct lsk_thread_reading {
	struct lsk_counted_thread thread;
	uint64_t time; /* At which it had that name. Above 0. */
	const struct lsk_counter_value *values;
};

typedef void lsk_counts_visitor(void *context, const struct lsk_thread_reading *reading);

struct lsk_driver_ops {
	const char *name; /* As --driver takes it. */
	/* NULL if it cannot be used here. The error says what would allow it. */
	struct lsk_driver *(*open)(void);
	void (*close)(struct lsk_driver *driver);
	/* Fails if another user has the hardware now. NULL in a driver that can share it. */
	int (*probe)(struct lsk_driver *driver);

	/* Chooses what @request leaves open, or says why it cannot be met. */
	int (*plan)(struct lsk_driver *driver, const struct lsk_request *request,
		    struct lsk_plan *plan);
	/* Claims the hardware. It may fork, so no thread runs yet. @config lasts until close(). */
	int (*configure)(struct lsk_driver *driver, const struct lsk_config *config);
	/* From attach() to detach(), the driver's own threads move its records to @spool. */
	int (*attach)(struct lsk_driver *driver, struct lsk_spool *spool);
	struct lsk_driver_totals (*detach)(struct lsk_driver *driver);

	int (*start)(struct lsk_driver *driver);
	/* Periodic work, such as multiplexing. It sets tick_due again. */
	int (*tick)(struct lsk_driver *driver);
	/* Also gives the hardware back. It may be called again. */
	int (*stop)(struct lsk_driver *driver);

	/* Since the start: of one CPU, or for -1 the sum of all. */
	int (*read)(struct lsk_driver *driver, int cpu, struct lsk_cpu_reading *reading);
	/* When counting with LSK_CAPTURE_COUNTS: what threads have counted since the last call. */
	void (*read_counts)(struct lsk_driver *driver, lsk_counts_visitor *visit, void *context);
};

extern const struct lsk_driver_ops lsk_module_driver, lsk_perf_driver;

/* @driver may be NULL. */
void lsk_driver_close(struct lsk_driver *driver);

/* Hands on a record from a CPU of @core_type, as a reading of @counters. */
void lsk_counts_record_visit(const struct lsk_record_counts *record,
			     const lsk_counter_vec *counters, uint32_t core_type,
			     lsk_counts_visitor *visit, void *context);

/* Warns of each status and loss that puts the results in doubt. */
void lsk_cpu_reading_warn(const struct lsk_cpu_reading *reading);

#endif
