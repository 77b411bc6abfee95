// SPDX-License-Identifier: GPL-2.0
#include "capture/workload/limits.h"
#include "capture/sideband/sideband.h"

#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/files/file.h"
#include "capture/machine/clock.h"
#include "capture/perf/events/evlist.h"
#include "capture/sideband/log.h"

#define RING_BYTES	 (512U << 10)
#define LEAST_RING_BYTES (32U << 10)
/* An eighth of what a user may lock for each CPU beyond the limit. The samples need the rest. */
#define SHARED_RING_BYTES (64U << 10)

/* perf's records as we ask for them. */
union perf_record {
	struct perf_event_header header;
	struct {
		struct perf_event_header header;
		uint32_t pid, tid;
		uint64_t start, size, offset;
		union {
			struct {
				uint32_t major, minor;
				uint64_t inode, generation;
			};
			struct {
				uint8_t build_id_size, reserved[3];
				uint8_t build_id[LSK_BUILD_ID_MAX];
			};
		};
		uint32_t protection, flags;
		char path[];
	} mmap;
	struct {
		struct perf_event_header header;
		uint32_t pid, tid;
		char name[];
	} comm;
	struct {
		struct perf_event_header header;
		uint32_t pid, parent_pid, tid, parent_tid;
	} task;
	struct {
		struct perf_event_header header;
		uint64_t id, count;
	} lost;
};

struct pending {
	uint64_t ns;
	uint64_t sequence;
	union perf_record *record;
};

struct lsk_sideband {
	struct lsk_sideband_log log;
	struct lsk_perf_evlist events;
	lsk_perf_buffer_vec buffers;
	int epoll;
	uint64_t lost_reported;
	LSK_VEC(struct pending) pending;
	uint64_t sequence;
	struct lsk_clock_pair polled;
	uint64_t last_tsc;

	struct lsk_scope *scope;
	/* Those that were measured at the time of the current record, unless all are. */
	struct lsk_map processes;
	struct lsk_map parents; /* Of the living ones that were forked meanwhile. */
	/* Kernel events can name any task. */
	bool all_names;
};

static bool process_is_measured(const struct lsk_sideband *sideband, uint32_t pid)
{
	return sideband->scope->all || lsk_map_find(&sideband->processes, pid);
}

static bool name_is_wanted(const struct lsk_sideband *sideband, uint32_t pid)
{
	return sideband->all_names || process_is_measured(sideband, pid);
}

static int64_t record_age_ns(const union perf_record *record)
{
	uint64_t ns = lsk_perf_record_origin(&record->header).time;

	return (int64_t)(lsk_clock_pair_read(CLOCK_MONOTONIC_RAW).ns - ns);
}

static void mmap_log(struct lsk_sideband *sideband, uint64_t tsc, const union perf_record *record)
{
	struct lsk_seen_mapping mapping = {
		.pid = record->mmap.pid,
		.tid = record->mmap.tid,
		.start = record->mmap.start,
		.size = record->mmap.size,
		.offset = record->mmap.offset,
		.path = record->mmap.path,
	};
	const struct lsk_map_entry *process = lsk_map_find(&sideband->parents, mapping.pid);

	mapping.parent_pid = process ? process->number : 0;
	/* The kernel gives the build id only if its page happened to be in memory. */
	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		mapping.build_id = record->mmap.build_id;
		mapping.build_id_size = record->mmap.build_id_size;
	} else {
		mapping.inode = record->mmap.inode;
		mapping.age_ns = record_age_ns(record);
	}
	if (process_is_measured(sideband, mapping.pid))
		lsk_sideband_log_mapping(&sideband->log, tsc, &mapping);
}

static void fork_log(struct lsk_sideband *sideband, uint64_t tsc, const union perf_record *record)
{
	struct lsk_sideband_fork *fork;

	if (process_is_measured(sideband, record->task.parent_pid)) {
		lsk_map_insert(&sideband->processes, record->task.pid);
		if (record->task.pid != record->task.parent_pid)
			lsk_map_insert(&sideband->parents, record->task.pid)->number =
				record->task.parent_pid;
		lsk_jits_see_fork(&sideband->log.jits, record->task.parent_pid, record->task.pid);
		lsk_scope_add_fork(sideband->scope, record->task.parent_pid,
				   record->task.parent_tid, record->task.pid, record->task.tid);
	} else {
		lsk_map_remove(&sideband->processes, record->task.pid);
	}
	if (!name_is_wanted(sideband, record->task.pid))
		return;

	fork = lsk_sideband_log_add(&sideband->log, LSK_SIDEBAND_FORK, tsc, sizeof(*fork), NULL);
	fork->pid = record->task.pid;
	fork->tid = record->task.tid;
	fork->parent_pid = record->task.parent_pid;
	fork->parent_tid = record->task.parent_tid;
}

static void record_log(struct lsk_sideband *sideband, uint64_t tsc, const union perf_record *record)
{
	struct lsk_sideband_log *log = &sideband->log;
	struct lsk_record_task *task;
	struct lsk_record_lost *lost;

	switch (record->header.type) {
	case PERF_RECORD_MMAP2:
		mmap_log(sideband, tsc, record);
		break;
	case PERF_RECORD_COMM:
		if (name_is_wanted(sideband, record->comm.pid))
			lsk_sideband_log_name(log, tsc, record->comm.pid, record->comm.tid,
					      record->comm.name,
					      record->header.misc & PERF_RECORD_MISC_COMM_EXEC);
		break;
	case PERF_RECORD_FORK:
		fork_log(sideband, tsc, record);
		break;
	case PERF_RECORD_EXIT:
		if (record->task.pid == record->task.tid) {
			lsk_map_remove(&sideband->parents, record->task.pid);
			lsk_sideband_log_exit(log, record->task.pid);
		}
		if (!name_is_wanted(sideband, record->task.pid))
			break;
		task = lsk_sideband_log_add(log, LSK_SIDEBAND_EXIT, tsc, sizeof(*task), NULL);
		task->pid = record->task.pid;
		task->tid = record->task.tid;
		break;
	case PERF_RECORD_LOST:
		lost = lsk_sideband_log_add(log, LSK_SIDEBAND_LOST, tsc, sizeof(*lost), NULL);
		lost->count = record->lost.count;
		break;
	}
}

static void buffer_read(struct lsk_sideband *sideband, struct lsk_perf_buffer *buffer)
{
	const struct perf_event_header *header;

	lsk_perf_buffer_begin(buffer);
	while ((header = lsk_perf_buffer_next(buffer))) {
		struct pending pending = { lsk_perf_record_origin(header).time,
					   .sequence = sideband->sequence++ };

		pending.record = lsk_alloc(LSK_MAX(header->size, sizeof(*pending.record)));
		memcpy(pending.record, header, header->size);
		if (header->type == PERF_RECORD_LOST)
			sideband->lost_reported += pending.record->lost.count;
		lsk_vec_push(&sideband->pending, pending);
	}
}

int lsk_sideband_fd(const struct lsk_sideband *sideband)
{
	return sideband->epoll;
}

static int pending_compare(const void *left, const void *right)
{
	const struct pending *a = left, *b = right;

	return LSK_COMPARE(a->ns, b->ns) ?: LSK_COMPARE(a->sequence, b->sequence);
}

void lsk_sideband_read(struct lsk_sideband *sideband, const struct lsk_clock_pair *now)
{
	size_t kept = 0;

	lsk_vec_for_each(buffer, &sideband->buffers)
		buffer_read(sideband, buffer);
	lsk_vec_sort(&sideband->pending, pending_compare);

	lsk_vec_for_each(pending, &sideband->pending) {
		uint64_t tsc = lsk_clock_to_tsc(&sideband->polled, now, pending->ns);

		/* A CPU that we read earlier may since have added something older than this. */
		if (pending->ns > now->ns) {
			sideband->pending.items[kept++] = *pending;
			continue;
		}
		sideband->last_tsc = LSK_MAX(sideband->last_tsc, tsc);
		record_log(sideband, sideband->last_tsc, pending->record);
		free(pending->record);
	}
	sideband->pending.count = kept;
	sideband->polled = *now;
	lsk_jits_poll(&sideband->log.jits);
}

void lsk_sideband_poll(struct lsk_sideband *sideband, const struct lsk_clock_pair *now)
{
	lsk_sideband_read(sideband, now);
	lsk_sideband_log_flush(&sideband->log);
}

static int buffers_map(struct lsk_sideband *sideband, const struct lsk_cpuset *cpus)
{
	struct lsk_perf_buffer_request request = { cpus,
						   &sideband->events.config->quiet_cpus,
						   RING_BYTES,
						   LEAST_RING_BYTES,
						   .uses_clockid = true,
						   .wakes_at_once = true };
	int err;

	while (geteuid() && request.bytes > SHARED_RING_BYTES &&
	       request.bytes * lsk_cpuset_count(cpus) > lsk_limit_raise(RLIMIT_MEMLOCK, 0) / 4)
		request.bytes /= 2;
	err = lsk_perf_buffers_map(&sideband->buffers, &request);
	lsk_vec_for_each(buffer, &sideband->buffers)
		epoll_ctl(sideband->epoll, EPOLL_CTL_ADD, buffer->fd,
			  &(struct epoll_event){ .events = EPOLLIN });
	return err;
}

static int events_open(struct lsk_sideband *sideband, bool is_whole_cpu)
{
	struct lsk_perf_evsel *evsel =
		lsk_perf_evlist_add(&sideband->events, LSK_PERF_OTHER, "the event for mappings");
	struct lsk_cpuset online;

	evsel->is_whole_cpu |= is_whole_cpu;
	evsel->attr.enable_on_exec = 0;
	evsel->attr.mmap = 1;
	evsel->attr.mmap2 = 1;
	evsel->attr.build_id = lsk_perf_access()->gives_build_ids;
	evsel->attr.comm = 1;
	evsel->attr.comm_exec = 1;
	evsel->attr.task = 1;

	/* A task maps its code on whichever CPU it likes, measured or not. */
	lsk_cpuset_of_system(&online, "online");
	if (lsk_perf_require(LSK_PERF_OWN_TASKS, "recording the mappings") ||
	    lsk_perf_evlist_open(&sideband->events, &online) || buffers_map(sideband, &online) ||
	    lsk_perf_evlist_connect(&sideband->events, &sideband->buffers))
		return LSK_ERR_SYSTEM;
	lsk_perf_evlist_start(&sideband->events);
	return 0;
}

static void names_log(struct lsk_sideband_log *log, uint32_t pid)
{
	lsk_id_vec tids = { 0 };

	lsk_process_list_threads(&tids, pid);
	lsk_vec_for_each(tid, &tids) {
		g_autofree char *name = lsk_file_read_line("/proc/%u/task/%u/comm", pid, *tid);

		if (name)
			lsk_sideband_log_name(log, 0, pid, *tid, name, false);
	}
	lsk_vec_free(&tids);
}

static void mappings_log(struct lsk_sideband_log *log, uint32_t pid)
{
	g_autofree char *maps = lsk_process_read_maps(pid);
	LSK_VEC(struct lsk_maps_entry) entries = { 0 };
	struct lsk_maps_entry next;

	for (char *rest = maps; lsk_maps_next(&rest, &next);)
		lsk_vec_push(&entries, next);
	for (size_t i = 0; i < entries.count; i++) {
		const struct lsk_maps_entry *entry = &entries.items[i];
		const struct lsk_seen_mapping mapping = {
			.pid = pid,
			.tid = pid,
			.start = entry->start,
			.size = entry->end - entry->start,
			.offset = entry->offset,
			.path = *entry->path ? entry->path : "//anon",
			.inode = entry->inode,
			.adjoins_file = (i && entry[-1].inode && entry[-1].end == entry->start) ||
					(i + 1 < entries.count && entry[1].inode &&
					 entry[1].start == entry->end),
		};

		if (entry->is_code)
			lsk_sideband_log_mapping(log, 0, &mapping);
	}
	lsk_vec_free(&entries);
}

/* The tasks and mappings that exist already. A task that exits while it is read is left out. */
static void existing_log(struct lsk_sideband *sideband, const struct lsk_config *config)
{
	lsk_id_vec pids = { 0 };

	if (!(config->flags & LSK_CAPTURE_ON_EXEC))
		lsk_scope_refresh(sideband->scope, NULL, NULL);
	lsk_map_for_each(process, &sideband->scope->processes)
		lsk_map_insert(&sideband->processes, process->key);

	lsk_processes_list(&pids);
	lsk_vec_for_each(pid, &pids) {
		if (name_is_wanted(sideband, *pid))
			names_log(&sideband->log, *pid);
		if (process_is_measured(sideband, *pid) && !(config->flags & LSK_CAPTURE_ON_EXEC))
			mappings_log(&sideband->log, *pid);
	}
	lsk_vec_free(&pids);
	lsk_sideband_log_flush(&sideband->log);
}

struct lsk_sideband *lsk_sideband_open(const struct lsk_config *config, struct lsk_scope *scope,
				       struct lsk_spool *spool, struct lsk_binaries *binaries)
{
	struct lsk_sideband *sideband = lsk_alloc(sizeof(*sideband));
	bool is_whole_cpu = lsk_perf_allows(LSK_PERF_WHOLE_CPUS);

	sideband->events = (struct lsk_perf_evlist){ config, .uses_clockid = true };
	sideband->epoll = epoll_create1(EPOLL_CLOEXEC);
	sideband->log.spool = spool;
	sideband->log.binaries = binaries;
	sideband->scope = scope;
	scope->tracks_forks = true;
	sideband->all_names = is_whole_cpu && (config->kevents & LSK_KEVENT_SCHED);
	sideband->polled = lsk_clock_pair_read(CLOCK_MONOTONIC_RAW);

	lsk_jits_poll(&sideband->log.jits);
	if (events_open(sideband, is_whole_cpu)) {
		lsk_sideband_close(sideband);
		return NULL;
	}
	/* Second, so that a change is seen twice rather than never. */
	existing_log(sideband, config);
	return sideband;
}

uint64_t lsk_sideband_close(struct lsk_sideband *sideband)
{
	uint64_t lost = 0;

	/* A loss is reported only by the next record that fits, so the last has to be read. */
	lsk_vec_for_each(fd, &sideband->events.fds)
		lost += lsk_perf_fd_read(fd).lost;
	lost = LSK_MAX(lost, sideband->lost_reported);
	close(sideband->epoll);
	lsk_perf_evlist_free(&sideband->events);
	lsk_perf_buffers_unmap(&sideband->buffers);
	lsk_vec_for_each(pending, &sideband->pending)
		free(pending->record);
	lsk_vec_free(&sideband->pending);
	lsk_map_free(&sideband->processes);
	lsk_map_free(&sideband->parents);
	lsk_sideband_log_finish(&sideband->log);
	free(sideband);
	return lost;
}
