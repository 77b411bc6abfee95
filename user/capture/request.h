/* SPDX-License-Identifier: GPL-2.0 */
/* What to capture, as record's options or another command ask for it. */
#ifndef LSK_CAPTURE_REQUEST_H
#define LSK_CAPTURE_REQUEST_H

#include "capture/flight/flight.h"
#include "capture/live/history.h"
#include "capture/target.h"

#define LSK_KEVENTS_DEFAULT (LSK_KEVENT_IRQ | LSK_KEVENT_SCHED | LSK_KEVENT_FAULT | LSK_KEVENT_IDLE)

/* Beside LSK_TRACE_*: the timing was chosen, even if neither of its flags is set. */
#define LSK_TRACE_TIMING_NAMED 0x80000000U

#define LSK_MEM_LOADS  0x1
#define LSK_MEM_STORES 0x2

enum lsk_stacks {
	LSK_STACKS_AUTO, /* The best if no event was named, else none. */
	LSK_STACKS_BEST,
	LSK_STACKS_NONE,
	LSK_STACKS_LBR,
	LSK_STACKS_FP,
	LSK_STACKS_DWARF,
	LSK_STACKS_UNWIND,
};

struct lsk_trace_request {
	bool wanted;
	uint32_t flags;
	uint32_t bytes;
	LSK_VEC(const char *) filters;
};

/* As --message, --stage, --message-id and --message-tag take them. */
struct lsk_message_request {
	const char *function; /* NULL if the messages are those that the program stamps. */
	LSK_VEC(const char *) stages;
	const char *id;
	LSK_VEC(const char *) tags;
};

struct lsk_cpu_reading;
struct lsk_driver;

/* For a capture that is looked at while it runs, and has no file. */
struct lsk_live_request {
	struct lsk_history *history; /* NULL for any other capture. */
	/* Once it has begun, and then twice a second. Returns whether it should go on. */
	bool (*tick)(void *context, const struct lsk_cpu_reading *reading);
	void *context;
};

/* Zero leaves a choice to the driver. A capture neither changes nor frees any of it. */
struct lsk_request {
	struct lsk_target target;
	const char *path; /* NULL for a temporary file. */
	LSK_VEC(const char *) events;
	const char *perfmon; /* A vendor's list with more names for them, or NULL. */
	uint32_t mem_kinds;  /* LSK_MEM_*: adds this CPU's events for sampling them. */
	uint32_t least_latency;
	uint32_t only_mode; /* LSK_COUNT_USER or LSK_COUNT_KERNEL, for every event. */
	uint64_t period;
	uint64_t frequency;
	bool no_samples;
	bool wants_counters; /* Its own events carry the usual counters, as the default one does. */
	bool stamps_only;
	bool driver_optional;	    /* Where no driver can be used, it records stamps alone. */
	bool needs_data;	    /* If it comes to that, a run without stamps writes no file. */
	const char *stamp_counters; /* NULL for none, and "" for the usual ones. */
	enum lsk_stacks stacks;
	bool kevents_named;
	bool keeps_binaries;
	struct lsk_flight_config flight;
	struct lsk_live_request live;
	/* May be NULL. It is called once the capture has begun, which ends when it returns. */
	int (*drive)(struct lsk_driver *driver, void *context);
	void *drive_context;
	struct lsk_trace_request trace;
	struct lsk_message_request messages;
	/*
	 * Flags, branches, kernel events, quiet CPUs, sizes and limits. Its counters only count, and
	 * come after those that sample.
	 */
	struct lsk_config config;
};

bool lsk_request_names_events(const struct lsk_request *request);
bool lsk_request_names_sampling(const struct lsk_request *request);
bool lsk_request_names_stacks(const struct lsk_request *request);
/* Whether it asks for anything that stamps alone cannot give. */
bool lsk_request_needs_driver(const struct lsk_request *request);

/* What record's options call the flags. A name for several comes before its parts. */
struct lsk_bits_name {
	const char *name;
	uint32_t bits;
};

/* Each ends with a NULL name. */
extern const struct lsk_bits_name lsk_branch_names[], lsk_kevent_names[], lsk_trace_names[];

#endif
