// SPDX-License-Identifier: GPL-2.0
#include "capture/stamps/stamps.h"

#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "capture/probes/probes.h"
#include "capture/stamps/find.h"
#include "capture/stamps/listen.h"
#include "capture/stamps/ring.h"

#define MS		   1000ULL /* In microseconds. */
#define SEARCH_PERIOD	   (50 * MS)
#define SEARCH_DUTY	   10 /* Searching takes at most one part in this many of the time. */
#define CHUNK_PERIOD	   (250 * MS)
#define CHUNK_BYTES	   (1U << 20)
#define SLOTS_AT_ONCE	   8192
#define RING_MAX_BYTES	   (1LL << 30)
#define WRITER_LOCK_BYTE   0
#define RECORDER_LOCK_BYTE 1

struct ring {
	struct lsk_stamp_source source;
	int fd;
	ino_t inode;
	size_t size;
	pid_t pid;
	uint32_t tid;
	bool ended; /* The writer has exited or run another program. */
};

struct lsk_stamps {
	struct lsk_spool *spool;
	struct lsk_scope *scope;
	struct lsk_stamp_listener listener;
	struct lsk_stamp_finder finder;
	struct lsk_map seen; /* The inodes of rings that are drained, or were refused. */
	LSK_VEC(struct ring) rings;
	struct lsk_probes *probes; /* If not NULL, the program's own rings are left alone. */
	uint32_t unreached;	   /* Rings whose stamps are missing, all of them or the first. */
	bool warned_of_unmeasured;

	struct lsk_stamp_output output;
	json_t *counter_names;
	unsigned int counter_width;

	bool started;
	uint64_t drained_us;
	uint64_t flushed_us;
	uint64_t next_search_us;
};

/* The writer's process, 0 if it has none in our namespace, or -1 if it is gone. */
static pid_t writer_find(int fd)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = WRITER_LOCK_BYTE, .l_len = 1 };

	if (fcntl(fd, F_OFD_GETLK, &lock) || lock.l_type == F_UNLCK)
		return -1;
	return LSK_MAX(lock.l_pid, 0);
}

/* Only a sealed file of ordinary shared memory cannot raise SIGBUS in its reader. */
static int ring_map(struct ring *ring)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = RECORDER_LOCK_BYTE, .l_len = 1 };
	int seals = fcntl(ring->fd, F_GET_SEALS);
	struct statfs filesystem;
	struct stat status;
	void *memory;
	int err;

	if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstatfs(ring->fd, &filesystem) ||
	    filesystem.f_type != TMPFS_MAGIC || fstat(ring->fd, &status) ||
	    status.st_size > RING_MAX_BYTES)
		return lsk_fail(LSK_ERR_UNSUPPORTED, "it is not a sealed ring");
	if (fcntl(ring->fd, F_OFD_SETLK, &lock))
		return lsk_fail(LSK_ERR_SYSTEM, "another recording has it");

	ring->size = status.st_size;
	memory = mmap(NULL, ring->size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
	if (memory == MAP_FAILED)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot map it: %m");
	err = lsk_stamp_source_init(&ring->source, memory, ring->size);
	if (err)
		munmap(memory, ring->size);
	return err;
}

static void ring_release(struct ring *ring)
{
	munmap(ring->source.ring, ring->size);
	close(ring->fd);
}

/* Its writer's id here, or 0 for a thread of another namespace that has gone. */
static uint32_t ring_thread(const struct ring *ring)
{
	uint32_t own_pid = __atomic_load_n(&ring->source.ring->pid, __ATOMIC_RELAXED);
	uint32_t tid = __atomic_load_n(&ring->source.ring->tid, __ATOMIC_RELAXED);

	return own_pid == (uint32_t)ring->pid ? tid : lsk_process_find_thread(ring->pid, tid);
}

static void ring_start(struct lsk_stamps *stamps, struct ring *ring)
{
	json_t *description;

	ring->tid = ring_thread(ring);
	description = json_pack("{s:i, s:I}", "pid", ring->pid, "tid", (json_int_t)ring->tid);
	if (stamps->counter_names) {
		json_object_set(description, "counters", stamps->counter_names);
		json_object_set_new(description, "counter_width",
				    json_integer(stamps->counter_width));
	}
	lsk_stamp_source_start(&ring->source, &stamps->output, stamps->output.totals.rings++,
			       description);
	stamps->unreached += ring->source.found_late;
	lsk_map_insert(&stamps->seen, ring->inode);
	json_decref(description);
}

/* False if @fd is no ring that is new to us, or not yet. @writer is 0 if it is not known. */
static bool ring_open(struct lsk_stamps *stamps, struct ring *ring, int fd, pid_t writer)
{
	struct stat status;
	char path[32];
	int err;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode) ||
	    lsk_map_find(&stamps->seen, status.st_ino))
		return false;

	/* An open file of our own, since our lock belongs to that. */
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	*ring = (struct ring){ .fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK),
			       .inode = status.st_ino,
			       .pid = writer };
	if (ring->fd < 0) {
		err = lsk_fail(LSK_ERR_SYSTEM, "cannot open it: %m");
	} else {
		/* With no writer it is being set up, or a child has it from one that is gone. */
		if (!writer)
			ring->pid = writer_find(ring->fd);
		err = ring->pid < 0 ? LSK_ERR_DATA : ring_map(ring);
		if (err)
			close(ring->fd);
	}
	if (err && err != LSK_ERR_DATA) {
		lsk_warn("a stamp ring of process %d is left out: %s", ring->pid,
			 lsk_error_message());
		lsk_map_insert(&stamps->seen, status.st_ino);
		stamps->unreached++;
	}
	return !err;
}

static void unmeasured_warn(struct lsk_stamps *stamps, const struct ring *ring)
{
	if (!stamps->warned_of_unmeasured)
		lsk_warn(
			"thread %u of process %d has stamps, which are left out because it is not among the measured tasks; -a takes every task",
			ring_thread(ring), ring->pid);
	stamps->warned_of_unmeasured = true;
}

static void ring_found(void *context, int fd)
{
	struct lsk_stamps *stamps = context;
	struct ring ring;

	if (!ring_open(stamps, &ring, fd, 0))
		return;
	if (lsk_scope_has_thread(stamps->scope, ring.pid, ring_thread(&ring)))
		ring_start(stamps, lsk_vec_push(&stamps->rings, ring));
	else
		ring_release(&ring);
}

static void ring_announced(void *context, int fd, pid_t writer, int measured)
{
	struct lsk_stamps *stamps = context;
	const struct lsk_scope *scope = stamps->scope;
	struct ring ring;

	if (!ring_open(stamps, &ring, fd, writer))
		return;
	if (scope && !stamps->probes && measured > 0 &&
	    (scope->inherits || lsk_scope_has_thread(scope, writer, ring_thread(&ring)))) {
		ring_start(stamps, lsk_vec_push(&stamps->rings, ring));
		return;
	}
	/* Its writer expects us to drain it, so turn it off. After a delay, a search finds it. */
	lsk_stamp_source_stop(&ring.source);
	if (measured < 0 && !stamps->probes)
		stamps->unreached++;
	else if (scope && !stamps->probes)
		unmeasured_warn(stamps, &ring);
	ring_release(&ring);
}

static void chunk_flush(struct lsk_stamps *stamps)
{
	struct lsk_stamp_encoder *encoder = &stamps->output.encoder;

	lsk_spool_add(stamps->spool, LSK_CHUNK_STAMPS, 0, encoder->bytes.items,
		      encoder->bytes.count);
	lsk_stamp_encoder_reset(encoder);
	stamps->flushed_us = g_get_monotonic_time();
}

/* At most one ring's worth, so that a fast writer cannot keep the others waiting. */
static size_t ring_drain(struct lsk_stamps *stamps, struct ring *ring)
{
	size_t total = 0, count;

	do {
		count = lsk_stamp_source_drain(&ring->source, SLOTS_AT_ONCE);
		total += count;
		if (stamps->output.encoder.bytes.count >= CHUNK_BYTES)
			chunk_flush(stamps);
	} while (count == SLOTS_AT_ONCE && total < ring->source.nr_slots);
	return total;
}

static void ring_retire(struct ring *ring)
{
	lsk_stamp_source_finish(&ring->source);
	if (lsk_stamp_source_state(&ring->source) & LSK_STAMP_INHERITED)
		lsk_warn("a child of process %d used its parent's stamper, which records nothing; "
			 "open one after the fork",
			 ring->pid);
	ring_release(ring);
}

static void rings_drain(struct lsk_stamps *stamps)
{
	uint64_t began = lsk_stamp_now_fenced();
	size_t total = 0, kept = 0;

	lsk_stamp_listener_receive(&stamps->listener);
	if (stamps->rings.count)
		lsk_stamp_clocks_update(&stamps->output.clocks);
	lsk_vec_for_each(ring, &stamps->rings) {
		bool last =
			ring->ended || (lsk_stamp_source_state(&ring->source) & LSK_STAMP_CLOSED);

		if (last)
			lsk_stamp_source_stop(&ring->source);
		total += ring_drain(stamps, ring);
		if (last)
			ring_retire(ring);
		else
			stamps->rings.items[kept++] = *ring;
	}
	stamps->rings.count = kept;
	if (stamps->probes)
		total += lsk_probes_drain(stamps->probes, began);

	if (total)
		lsk_stamp_encoder_add_mark(&stamps->output.encoder, began);
	stamps->drained_us = g_get_monotonic_time();
	if (stamps->drained_us - stamps->flushed_us >= CHUNK_PERIOD ||
	    stamps->output.encoder.bytes.count >= CHUNK_BYTES)
		chunk_flush(stamps);
}

static void search_yield(void *context)
{
	struct lsk_stamps *stamps = context;

	if (g_get_monotonic_time() - stamps->drained_us >= LSK_STAMPS_POLL_MS * MS)
		rings_drain(stamps);
}

static void rings_search(struct lsk_stamps *stamps)
{
	uint64_t began = g_get_monotonic_time();

	if (stamps->probes)
		return;
	lsk_stamp_finder_search(&stamps->finder, stamps->scope);
	lsk_stamp_listener_follow(&stamps->listener);
	lsk_vec_for_each(ring, &stamps->rings)
		ring->ended = writer_find(ring->fd) < 0;
	stamps->next_search_us =
		began + LSK_MAX(SEARCH_PERIOD, (g_get_monotonic_time() - began) * SEARCH_DUTY);
}

struct lsk_stamps *lsk_stamps_open(bool for_command)
{
	struct lsk_stamps *stamps = lsk_alloc(sizeof(*stamps));

	stamps->finder.found = ring_found;
	stamps->finder.yield = search_yield;
	stamps->finder.context = stamps;
	stamps->listener.announced = ring_announced;
	stamps->listener.context = stamps;
	lsk_stamp_listener_open(&stamps->listener, for_command);
	return stamps;
}

void lsk_stamps_close(struct lsk_stamps *stamps)
{
	if (!stamps)
		return;
	lsk_vec_for_each(ring, &stamps->rings) {
		lsk_stamp_source_stop(&ring->source);
		ring_release(ring);
	}
	lsk_vec_free(&stamps->rings);
	lsk_probes_close(stamps->probes);
	lsk_map_free(&stamps->seen);
	lsk_stamp_listener_close(&stamps->listener);
	lsk_stamp_finder_free(&stamps->finder);
	lsk_stamp_encoder_free(&stamps->output.encoder);
	json_decref(stamps->counter_names);
	free(stamps);
}

bool lsk_stamps_any(const struct lsk_stamps *stamps)
{
	return stamps->rings.count || stamps->probes;
}

void lsk_stamps_list_threads(const struct lsk_stamps *stamps, lsk_thread_id_vec *threads)
{
	if (stamps->probes)
		lsk_probes_list_threads(stamps->probes, threads);
	lsk_vec_for_each(ring, &stamps->rings)
		lsk_vec_push(threads, (struct lsk_thread_id){ ring->pid, ring->tid });
}

int lsk_stamps_use_probes(struct lsk_stamps *stamps, const struct lsk_probe_plan *plan,
			  const struct lsk_config *config)
{
	stamps->probes = lsk_probes_open(plan, config);
	return stamps->probes ? 0 : LSK_ERR_SYSTEM;
}

int lsk_stamps_fd(const struct lsk_stamps *stamps)
{
	return stamps->listener.epoll;
}

void lsk_stamps_set_counters(struct lsk_stamps *stamps, const struct lsk_stamp_counter *counters,
			     size_t count, unsigned int width)
{
	if (!count)
		return;
	stamps->counter_names = json_array();
	for (size_t i = 0; i < count; i++) {
		stamps->output.counters[i] = counters[i].rdpmc;
		json_array_append_new(stamps->counter_names, json_string(counters[i].name));
	}
	stamps->output.nr_counters = count;
	stamps->counter_width = width;
}

void lsk_stamps_start(struct lsk_stamps *stamps, struct lsk_scope *scope,
		      const struct lsk_config *config, struct lsk_spool *spool)
{
	stamps->spool = spool;
	stamps->started = true;
	stamps->scope = scope;
	lsk_stamp_listener_aim(&stamps->listener, scope, config);
	stamps->output.start_tsc = lsk_stamp_now_fenced();
	stamps->drained_us = stamps->flushed_us = g_get_monotonic_time();
	lsk_stamp_clocks_update(&stamps->output.clocks);
	if (stamps->probes)
		lsk_probes_start(stamps->probes, &stamps->output);
	rings_search(stamps);
}

void lsk_stamps_poll(struct lsk_stamps *stamps)
{
	if (!stamps->started) {
		lsk_stamp_listener_receive(&stamps->listener);
		return;
	}
	rings_drain(stamps);
	if (stamps->drained_us >= stamps->next_search_us)
		rings_search(stamps);
}

void lsk_stamps_stop(struct lsk_stamps *stamps)
{
	const struct lsk_stamp_totals *totals = &stamps->output.totals;

	if (!stamps->started)
		return;
	stamps->started = false;

	lsk_stamp_listener_finish(&stamps->listener);
	lsk_vec_for_each(ring, &stamps->rings) {
		lsk_stamp_source_stop(&ring->source);
		ring->ended = true;
	}
	if (stamps->probes)
		lsk_probes_stop(stamps->probes);
	rings_drain(stamps);
	chunk_flush(stamps);

	if (stamps->probes && !totals->messages)
		lsk_warn(
			"the probes saw no whole message; the function was not called, or did not return");
	if (totals->dropped)
		lsk_warn("%" PRIu64 " stamps were dropped because their ring was full; %s",
			 totals->dropped,
			 stamps->probes ? "probe functions that are called less often" :
					  "raise 'slots' in the program's lsk_stamp_config");
	if (stamps->unreached)
		lsk_warn(
			"%u stamp rings were found late or could not be opened, so stamps are missing; build the program with this release's <lowskid/stamp.h>, and record as root or as its user",
			stamps->unreached);
	if (totals->invalid)
		lsk_warn("%" PRIu64 " stamps were invalid; the program names a stage, tag or clock "
			 "that it has not declared, or overwrites its ring",
			 totals->invalid);
}

json_t *lsk_stamps_totals(const struct lsk_stamps *stamps)
{
	const struct lsk_stamp_totals *totals = &stamps->output.totals;

	return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I}", "rings", (json_int_t)totals->rings,
			 "stamps", (json_int_t)totals->stamps, "messages",
			 (json_int_t)totals->messages, "dropped", (json_int_t)totals->dropped,
			 "invalid", (json_int_t)totals->invalid, "unreached",
			 (json_int_t)stamps->unreached);
}
