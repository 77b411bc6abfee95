// SPDX-License-Identifier: GPL-2.0
#include "capture/sideband/sideband.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/perf_event.h>

#include "base/files/file.h"
#include "capture/machine/clock.h"
#include "capture/sideband/log.h"

#define PAGE_BYTES 4096
#define DATA_BYTES (128 * PAGE_BYTES)

/* perf's records as we ask for them. Each ends with its time. */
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

struct source {
	int fd;
	struct perf_event_mmap_page *page;
	uint64_t lost_reported;
};

struct pending {
	uint64_t ns;
	uint64_t sequence;
	union perf_record *record;
};

struct lsk_sideband {
	struct lsk_sideband_log log;
	LSK_VEC(struct source) sources;
	LSK_VEC(struct pending) pending;
	uint64_t sequence;
	struct lsk_clock_pair polled;
	uint64_t last_tsc;

	struct lsk_scope *scope;
	/* Those that were measured at the time of the current record, unless all are. */
	struct lsk_map processes;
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
	uint64_t ns;

	memcpy(&ns, (const char *)record + record->header.size - sizeof(ns), sizeof(ns));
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

static void source_read(struct lsk_sideband *sideband, struct source *source)
{
	const char *data = (const char *)source->page + PAGE_BYTES;
	/* Orders the head before the records, and the release below, our copies before the tail. */
	uint64_t head = __atomic_load_n(&source->page->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = source->page->data_tail;

	while (tail < head) {
		size_t offset = tail % DATA_BYTES;
		size_t size = ((const struct perf_event_header *)(data + offset))->size;
		size_t first = LSK_MIN(size, DATA_BYTES - offset);
		struct pending pending = { .sequence = sideband->sequence++ };

		pending.record = lsk_alloc(LSK_MAX(size, sizeof(*pending.record)));
		memcpy(mempcpy(pending.record, data + offset, first), data, size - first);
		memcpy(&pending.ns, (char *)pending.record + size - sizeof(pending.ns),
		       sizeof(pending.ns));
		if (pending.record->header.type == PERF_RECORD_LOST)
			source->lost_reported += pending.record->lost.count;
		lsk_vec_push(&sideband->pending, pending);
		tail += size;
	}
	__atomic_store_n(&source->page->data_tail, tail, __ATOMIC_RELEASE);
}

static int pending_compare(const void *left, const void *right)
{
	const struct pending *a = left, *b = right;

	return LSK_COMPARE(a->ns, b->ns) ?: LSK_COMPARE(a->sequence, b->sequence);
}

void lsk_sideband_poll(struct lsk_sideband *sideband, const struct lsk_clock_pair *now)
{
	size_t kept = 0;

	lsk_vec_for_each(source, &sideband->sources)
		source_read(sideband, source);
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
	lsk_sideband_log_flush(&sideband->log);
}

static int source_open(struct lsk_sideband *sideband, int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.read_format = PERF_FORMAT_LOST,
		.sample_id_all = 1,
		.exclude_kernel = 1,
		.mmap = 1,
		.mmap2 = 1,
		.build_id = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC_RAW,
		/* We poll, so make its wake-ups, which are interrupts, as rare as can be. */
		.watermark = 1,
		.wakeup_watermark = DATA_BYTES,
	};
	struct source source = {
		.fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC),
	};

	if (source.fd < 0)
		return lsk_fail(
			LSK_ERR_SYSTEM,
			"cannot record mmap events on CPU %d: %m; that needs root, or a lower kernel.perf_event_paranoid",
			cpu);
	source.page = mmap(NULL, PAGE_BYTES + DATA_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
			   source.fd, 0);
	if (source.page == MAP_FAILED) {
		lsk_error_set(
			"cannot record mmap events on CPU %d: %m; raise kernel.perf_event_mlock_kb",
			cpu);
		close(source.fd);
		return LSK_ERR_SYSTEM;
	}
	lsk_vec_push(&sideband->sources, source);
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
	struct lsk_maps_entry entry;

	for (char *rest = maps; lsk_maps_next_code(&rest, &entry);) {
		const struct lsk_seen_mapping mapping = {
			.pid = pid,
			.tid = pid,
			.start = entry.start,
			.size = entry.end - entry.start,
			.offset = entry.offset,
			.path = *entry.path ? entry.path : "//anon",
			.inode = entry.inode,
		};

		lsk_sideband_log_mapping(log, 0, &mapping);
	}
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
				       struct lsk_spool *spool, bool keeps_binaries)
{
	struct lsk_sideband *sideband = lsk_alloc(sizeof(*sideband));
	struct lsk_cpuset online;

	sideband->log.spool = spool;
	sideband->log.binaries.cache = keeps_binaries ? lsk_build_id_cache() : NULL;
	sideband->scope = scope;
	scope->tracks_forks = true;
	sideband->all_names = config->kevents & LSK_KEVENT_SCHED;
	sideband->polled = lsk_clock_pair_read(CLOCK_MONOTONIC_RAW);

	/* A task maps its code on whichever CPU it likes, measured or not. */
	lsk_cpuset_of_system(&online, "online");
	lsk_cpuset_for_each(cpu, &online) {
		if (source_open(sideband, cpu)) {
			lsk_sideband_close(sideband);
			return NULL;
		}
	}
	/* Second, so that a change is seen twice rather than never. */
	existing_log(sideband, config);
	return sideband;
}

uint64_t lsk_sideband_close(struct lsk_sideband *sideband)
{
	uint64_t lost = 0;

	lsk_vec_for_each(source, &sideband->sources) {
		/*
		 * A loss is reported only by the next record that fits, so the last has to be read.
		 */
		uint64_t count_and_lost[2] = { 0 };

		if (read(source->fd, count_and_lost, sizeof(count_and_lost)) < 0)
			count_and_lost[1] = 0;
		lost += LSK_MAX(count_and_lost[1], source->lost_reported);
		munmap(source->page, PAGE_BYTES + DATA_BYTES);
		close(source->fd);
	}
	lsk_vec_for_each(pending, &sideband->pending)
		free(pending->record);
	lsk_vec_free(&sideband->pending);
	lsk_vec_free(&sideband->sources);
	lsk_map_free(&sideband->processes);
	lsk_sideband_log_finish(&sideband->log);
	free(sideband);
	return lost;
}
