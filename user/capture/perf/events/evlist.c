// SPDX-License-Identifier: GPL-2.0
#include "capture/perf/events/evlist.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "base/containers/search.h"
#include "capture/workload/limits.h"

/* For the buffers, the stamps and the file. */
#define SPARE_DESCRIPTORS 64
#define OPEN_TRIES	  3

struct lsk_perf_evsel *lsk_perf_evlist_add(struct lsk_perf_evlist *list, enum lsk_perf_role role,
					   const char *name)
{
	const struct lsk_config *config = list->config;
	struct lsk_perf_evsel evsel = { lsk_perf_dummy(), role, .name = name };
	struct perf_event_attr *attr = &evsel.attr;

	attr->sample_type =
		PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	attr->sample_id_all = 1;
	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	if (lsk_perf_access()->counts_losses)
		attr->read_format |= LSK_PERF_FORMAT_LOST;
	attr->use_clockid = list->uses_clockid;
	attr->clockid = CLOCK_MONOTONIC_RAW;
	attr->inherit = !!(config->flags & LSK_CAPTURE_INHERIT);
	attr->enable_on_exec = (config->flags & LSK_CAPTURE_ON_EXEC) && !config->is_delayed;
	evsel.is_whole_cpu = !lsk_config_has_tasks(config);
	return lsk_vec_push(&list->evsels, evsel);
}

struct lsk_perf_evsel *lsk_perf_evlist_add_sampler(struct lsk_perf_evlist *list,
						   enum lsk_perf_role role, const char *name,
						   uint64_t config)
{
	struct lsk_perf_evsel *evsel = lsk_perf_evlist_add(list, role, name);

	evsel->attr.config = config;
	evsel->attr.sample_period = 1;
	evsel->attr.exclude_kernel = !lsk_perf_allows(LSK_PERF_KERNEL_MODE);
	return evsel;
}

static bool evsel_waits_for_exec(const struct lsk_perf_evsel *evsel)
{
	return evsel->attr.enable_on_exec && !evsel->is_whole_cpu && !evsel->is_member &&
	       evsel->set <= 1;
}

static int open_refuse(const struct lsk_perf_fd *fd)
{
	const char *name = fd->evsel->name;

	if (errno == EBUSY)
		return lsk_fail(
			LSK_ERR_SYSTEM,
			"cannot open %s, because another capture has that hardware to itself; 'lowskid doctor' names the holder",
			name);
	if ((errno == EACCES || errno == EPERM) && fd->thread.tid &&
	    !lsk_perf_allows(LSK_PERF_WHOLE_CPUS))
		return lsk_fail(
			LSK_ERR_SYSTEM,
			"cannot open %s for process %u: %m; for a process of another user, or one that cannot be traced, use sudo",
			name, fd->thread.pid);
	if (errno == EINVAL || errno == ENOENT || errno == EOPNOTSUPP || errno == ENODATA)
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"Linux's driver refuses %s with these options: %m; ask for less precision, other stacks or a smaller group",
			name);
	return lsk_fail(LSK_ERR_SYSTEM, "cannot open %s: %m", name);
}

/* Those of one thread, or of no thread, on one CPU. A thread that has exited is no error. */
static int place_open(struct lsk_perf_evlist *list, struct lsk_thread_id thread, int cpu)
{
	int leader = -1;

	lsk_vec_for_each(evsel, &list->evsels) {
		struct lsk_perf_fd fd = { .cpu = cpu, .thread = thread, .evsel = evsel };
		struct perf_event_attr attr = evsel->attr;

		if (evsel->is_whole_cpu != !thread.tid ||
		    (evsel->cpus && cpu >= 0 && !lsk_cpuset_has(evsel->cpus, cpu)))
			continue;
		attr.disabled = !evsel->is_member;
		attr.inherit &= !evsel->is_whole_cpu;
		attr.enable_on_exec = evsel_waits_for_exec(evsel);
		fd.fd = lsk_perf_event_open(&attr, thread.tid ? (pid_t)thread.tid : -1, cpu,
					    evsel->is_member ? leader : -1);
		if (fd.fd < 0)
			return errno == ESRCH ? 0 : open_refuse(&fd);
		if (!evsel->is_member)
			leader = fd.fd;
		lsk_vec_push(&list->fds, fd);
	}
	return 0;
}

static int thread_open(struct lsk_perf_evlist *list, struct lsk_thread_id thread,
		       const struct lsk_cpuset *cpus)
{
	if (!cpus)
		return place_open(list, thread, -1);
	lsk_cpuset_for_each(cpu, cpus) {
		int err = place_open(list, thread, cpu);

		if (err)
			return err;
	}
	return 0;
}

static int descriptors_allow(const struct lsk_perf_evlist *list, size_t threads,
			     const struct lsk_cpuset *cpus)
{
	size_t places = cpus ? lsk_cpuset_count(cpus) : 1, needed = SPARE_DESCRIPTORS;
	lsk_id_vec open = { 0 };
	rlim_t limit;

	lsk_ids_list(&open, "/proc/self/fd");
	needed += open.count + places;
	lsk_vec_free(&open);
	lsk_vec_for_each(evsel, &list->evsels)
		needed += places * (evsel->is_whole_cpu ? 1 : threads);

	limit = lsk_limit_raise(RLIMIT_NOFILE, needed);
	if (limit >= needed)
		return 0;
	return lsk_fail(
		LSK_ERR_SYSTEM,
		"perf_event needs %zu open files for %zu threads on %zu CPUs, and the limit is %llu; raise 'ulimit -Hn', or name fewer with -t and -C",
		needed, threads, places, (unsigned long long)limit);
}

static void fds_close(struct lsk_perf_evlist *list)
{
	lsk_vec_for_each(fd, &list->fds)
		close(fd->fd);
	lsk_vec_free(&list->fds);
}

static int threads_open(struct lsk_perf_evlist *list, const lsk_thread_id_vec *threads,
			const struct lsk_cpuset *cpus)
{
	int err = descriptors_allow(list, threads->count, cpus);

	for (size_t i = 0; !err && i < threads->count; i++)
		err = thread_open(list, threads->items[i], cpus);
	return err;
}

/* Replaces @threads, and returns whether any is new. */
static bool threads_refresh(lsk_thread_id_vec *threads, const struct lsk_config *config)
{
	struct lsk_map known = { 0 };
	bool has_new = false;

	lsk_vec_for_each(thread, threads)
		lsk_map_insert(&known, thread->tid);
	threads->count = 0;
	lsk_scope_list_threads(threads, config);
	lsk_vec_for_each(thread, threads)
		has_new |= !lsk_map_find(&known, thread->tid);
	lsk_map_free(&known);
	return has_new;
}

static bool list_has_tasks(const struct lsk_perf_evlist *list)
{
	lsk_vec_for_each(evsel, &list->evsels) {
		if (!evsel->is_whole_cpu)
			return true;
	}
	return false;
}

int lsk_perf_evlist_open(struct lsk_perf_evlist *list, const struct lsk_cpuset *cpus)
{
	bool may_grow = list_has_tasks(list) && (list->config->flags & LSK_CAPTURE_DESCENDANTS);
	lsk_thread_id_vec threads = { 0 };
	int err;

	if (list_has_tasks(list))
		lsk_scope_list_threads(&threads, list->config);
	/*
	 * A thread that begins meanwhile has inherited the events only if its creator had them
	 * already, and nothing tells which. Opening them for it could count it twice.
	 */
	for (int tries = 1;; tries++) {
		err = threads_open(list, &threads, cpus);
		if (err || !may_grow || tries == OPEN_TRIES ||
		    !threads_refresh(&threads, list->config))
			break;
		fds_close(list);
	}
	lsk_vec_free(&threads);
	return err ? err : thread_open(list, (struct lsk_thread_id){ 0 }, cpus);
}

int lsk_perf_evlist_connect(const struct lsk_perf_evlist *list, const lsk_perf_buffer_vec *buffers)
{
	lsk_vec_for_each(fd, &list->fds) {
		size_t i = lsk_count_before(n, buffers->count, buffers->items[n].cpu < fd->cpu);
		int owner = buffers->items[i].owner;

		if (fd->fd != owner && ioctl(fd->fd, PERF_EVENT_IOC_SET_OUTPUT, owner))
			return lsk_fail(LSK_ERR_SYSTEM, "cannot give %s its ring: %m",
					fd->evsel->name);
	}
	return 0;
}

void lsk_perf_evlist_start(const struct lsk_perf_evlist *list)
{
	lsk_vec_for_each(fd, &list->fds) {
		const struct lsk_perf_evsel *evsel = fd->evsel;

		if (!evsel->is_member && evsel->set <= 1 && !evsel_waits_for_exec(evsel))
			ioctl(fd->fd, PERF_EVENT_IOC_ENABLE, 0);
	}
}

void lsk_perf_evlist_enable_set(const struct lsk_perf_evlist *list, int cpu, unsigned int set,
				bool enables)
{
	lsk_vec_for_each(fd, &list->fds) {
		if (fd->cpu == cpu && !fd->evsel->is_member && fd->evsel->set == set)
			ioctl(fd->fd, enables ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	}
}

/* In reverse, so that the events which say who runs are the last to stop. */
void lsk_perf_evlist_stop(const struct lsk_perf_evlist *list)
{
	for (size_t i = list->fds.count; i--;) {
		if (!list->fds.items[i].evsel->is_member)
			ioctl(list->fds.items[i].fd, PERF_EVENT_IOC_DISABLE, 0);
	}
}

void lsk_perf_evlist_free(struct lsk_perf_evlist *list)
{
	fds_close(list);
	lsk_vec_free(&list->evsels);
}

/* The kernel gives the whole group: its size and times, then each count with its id and losses. */
static struct lsk_perf_value member_read(const struct lsk_perf_fd *fd)
{
	uint64_t format = fd->evsel->attr.read_format, words[3 * (1 + LSK_MAX_COUNTERS)] = { 0 };
	size_t stride = 1 + !!(format & PERF_FORMAT_ID) + !!(format & LSK_PERF_FORMAT_LOST);
	const uint64_t *own = words + 3 + stride * (fd->evsel - lsk_perf_evsel_leader(fd->evsel));

	if (read(fd->fd, words, sizeof(words)) <= 0)
		return (struct lsk_perf_value){ 0 };
	return (struct lsk_perf_value){ own[0], words[1], words[2],
					.lost = format & LSK_PERF_FORMAT_LOST ? own[stride - 1] :
										0 };
}

struct lsk_perf_value lsk_perf_fd_read(const struct lsk_perf_fd *fd)
{
	struct lsk_perf_value value = { 0 };

	if (fd->evsel->attr.read_format & PERF_FORMAT_GROUP)
		return member_read(fd);
	return read(fd->fd, &value, sizeof(value)) > 0 ? value : (struct lsk_perf_value){ 0 };
}

struct lsk_perf_origin lsk_perf_record_origin(const struct perf_event_header *record)
{
	const struct lsk_perf_sample_head *sample = (const void *)record;
	const struct trailer {
		struct lsk_thread_id thread;
		uint64_t time;
		uint64_t id;
	} *trailer = (const void *)((const char *)record + record->size - sizeof(*trailer));

	if (record->type == PERF_RECORD_SAMPLE)
		return (struct lsk_perf_origin){ sample->id, sample->thread, sample->time };
	return (struct lsk_perf_origin){ trailer->id, trailer->thread, trailer->time };
}
