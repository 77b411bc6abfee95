/* SPDX-License-Identifier: GPL-2.0 */
/* A list of perf events, each open for every measured thread and CPU. */
#ifndef LSK_CAPTURE_PERF_EVENTS_EVLIST_H
#define LSK_CAPTURE_PERF_EVENTS_EVLIST_H

#include "capture/perf/events/buffer.h"
#include "capture/workload/scope.h"

/* What an event is for. */
enum lsk_perf_role {
	LSK_PERF_COUNTER,  /* One of the configuration's, which counts or samples. */
	LSK_PERF_KEVENT,   /* Its samples are kernel events. */
	LSK_PERF_BLOCK,	   /* It samples the stack at each switch. */
	LSK_PERF_CUT,	   /* It reads its group at each switch. */
	LSK_PERF_EXEC_CUT, /* It does so at each exec, just before the task gets its new name. */
	LSK_PERF_SWITCHES, /* A dummy, whose switch records are kernel events. */
	LSK_PERF_FOLLOWER, /* One whose switch records say whether a measured task runs. */
	LSK_PERF_TIME,	   /* One that runs whenever a measured task is on its CPU. */
	LSK_PERF_TRACE,
	LSK_PERF_OTHER,
};

#define LSK_PERF_KEVENT_FIELDS 3

struct lsk_perf_evsel {
	struct perf_event_attr attr;
	enum lsk_perf_role role;
	const char *name;
	const struct lsk_cpuset *cpus; /* Those that have it, or NULL for all. */
	bool is_whole_cpu;	       /* Even if tasks are measured. */
	bool is_member;		       /* Of the group that the last non-member leads. */
	unsigned int set;	       /* Of a leader, as in struct lsk_counter. */

	bool is_timed_apart; /* The group of set 0 says for how long it should have counted. */

	size_t counter;
	unsigned int metric; /* As in struct lsk_count. */
	const struct lsk_perf_kevent *kevent;
	uint16_t offsets[LSK_PERF_KEVENT_FIELDS]; /* Of its fields. */
};

struct lsk_perf_fd {
	int fd;
	int cpu;		     /* -1 for any. */
	struct lsk_thread_id thread; /* All zeroes for a whole CPU. */
	const struct lsk_perf_evsel *evsel;
};

/* Set the first two and zero the rest. */
struct lsk_perf_evlist {
	const struct lsk_config *config;
	bool uses_clockid;
	LSK_VEC(struct lsk_perf_evsel) evsels;
	LSK_VEC(struct lsk_perf_fd) fds; /* By thread, then by CPU, then as @evsels. */
};

/* Where a record comes from. Every event of a list lays its records out alike that far. */
struct lsk_perf_origin {
	uint64_t id;
	struct lsk_thread_id thread;
	uint64_t time;
};

struct lsk_perf_sample_head {
	struct perf_event_header header;
	uint64_t id;
	uint64_t ip;
	struct lsk_thread_id thread;
	uint64_t time;
	uint64_t rest[];
};

struct lsk_perf_value {
	uint64_t count;
	uint64_t enabled; /* In nanoseconds, as is @running. */
	uint64_t running;
	uint64_t lost; /* 0 if the kernel does not say. */
};

/* A dummy in user mode, for the caller to change. It holds until the next is added. */
struct lsk_perf_evsel *lsk_perf_evlist_add(struct lsk_perf_evlist *list, enum lsk_perf_role role,
					   const char *name);
/* The same for a software event that samples each occurrence, in the kernel too if allowed. */
struct lsk_perf_evsel *lsk_perf_evlist_add_sampler(struct lsk_perf_evlist *list,
						   enum lsk_perf_role role, const char *name,
						   uint64_t config);
/*
 * Opens them, disabled, on each of @cpus. With NULL a task's events follow it to any CPU, and can
 * have no buffer.
 */
int lsk_perf_evlist_open(struct lsk_perf_evlist *list, const struct lsk_cpuset *cpus);
/* Has each write to its CPU's buffer. */
int lsk_perf_evlist_connect(const struct lsk_perf_evlist *list, const lsk_perf_buffer_vec *buffers);
/* Enables sets 0 and 1, except for the events that the command's exec will enable. */
void lsk_perf_evlist_start(const struct lsk_perf_evlist *list);
void lsk_perf_evlist_enable_set(const struct lsk_perf_evlist *list, int cpu, unsigned int set,
				bool enables);
void lsk_perf_evlist_stop(const struct lsk_perf_evlist *list);
void lsk_perf_evlist_free(struct lsk_perf_evlist *list);

static inline const struct lsk_perf_evsel *lsk_perf_evsel_leader(const struct lsk_perf_evsel *evsel)
{
	while (evsel->is_member)
		evsel--;
	return evsel;
}

struct lsk_perf_value lsk_perf_fd_read(const struct lsk_perf_fd *fd);
struct lsk_perf_origin lsk_perf_record_origin(const struct perf_event_header *record);

#endif
