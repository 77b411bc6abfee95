// SPDX-License-Identifier: GPL-2.0
#include "capture/spool.h"

#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <urcu/wfcqueue.h>

#include <lowskid/stamp.h>

#include "base/memory.h"
#include "capture/stacks/guard.h"
#include "capture/stacks/unwinding.h"

#define MAX_QUEUED_BYTES (256U << 20)
#define KEPT_FREE_BYTES	 (32U << 20)
/* With so much waiting, unwinding does less, or the rings would soon lose whole samples. */
#define LATE_BYTES (MAX_QUEUED_BYTES / 2)

/* Not for the file: the sideband has been spooled up to its time. */
#define CHUNK_SIDEBAND_TIME 0

struct chunk {
	struct cds_wfcq_node node;
	enum lsk_chunk_kind kind;
	uint32_t stream;
	uint64_t time; /* The TSC as it was pushed. */
	size_t size;
	char bytes[];
};

struct lsk_spool {
	struct cds_wfcq_head head;
	struct cds_wfcq_tail tail;
	sem_t has_work;		  /* Posted by whoever adds to an empty queue. */
	struct cds_wfcq_node end; /* Queued last, by lsk_spool_close(). */

	/* Over MAX_QUEUED_BYTES, producers sleep until the writer signals. */
	atomic_size_t queued_bytes;
	pthread_mutex_t room_lock;
	pthread_cond_t has_room;

	struct lsk_writer *writer;
	struct lsk_flight *flight;
	struct lsk_history *history;
	pthread_t thread;
	char *_Atomic failure;

	/* For unwinding, a ring's chunk and all after it are held until the mappings are known. */
	struct lsk_unwinding *unwinding;
	int sideband_request;
	uint64_t sideband_time;
	GQueue held;
	size_t held_bytes;
};

static void node_enqueue(struct lsk_spool *spool, struct cds_wfcq_node *node)
{
	if (!cds_wfcq_enqueue(&spool->head, &spool->tail, node))
		sem_post(&spool->has_work);
}

static struct cds_wfcq_node *node_dequeue(struct lsk_spool *spool)
{
	struct cds_wfcq_node *node;

	while (!(node = __cds_wfcq_dequeue_blocking(&spool->head, &spool->tail)))
		sem_wait(&spool->has_work);
	return node;
}

static void room_take(struct lsk_spool *spool, size_t size)
{
	if (spool->queued_bytes > MAX_QUEUED_BYTES) {
		pthread_mutex_lock(&spool->room_lock);
		while (spool->queued_bytes > MAX_QUEUED_BYTES)
			pthread_cond_wait(&spool->has_room, &spool->room_lock);
		pthread_mutex_unlock(&spool->room_lock);
	}
	spool->queued_bytes += size;
}

static void room_give(struct lsk_spool *spool, size_t size)
{
	if (atomic_fetch_sub(&spool->queued_bytes, size) <= MAX_QUEUED_BYTES)
		return;
	pthread_mutex_lock(&spool->room_lock);
	pthread_cond_broadcast(&spool->has_room);
	pthread_mutex_unlock(&spool->room_lock);
}

static int bytes_write(struct lsk_spool *spool, enum lsk_chunk_kind kind, uint32_t stream,
		       const void *bytes, size_t size)
{
	if (spool->history)
		return lsk_history_add(spool->history, g_get_monotonic_time(), kind, stream, bytes,
				       size);
	if (spool->flight)
		return lsk_flight_add(spool->flight, kind, stream, bytes, size);
	return lsk_writer_add(spool->writer, kind, stream, bytes, size);
}

static int records_write(void *spool, uint32_t stream, const void *records, size_t size)
{
	return bytes_write(spool, LSK_CHUNK_RING, stream, records, size);
}

static int totals_write(struct lsk_spool *spool)
{
	json_auto_t *totals = lsk_unwinding_totals(spool->unwinding);
	g_autofree char *text = NULL;

	if (!spool->history)
		return lsk_writer_add_json(spool->writer, LSK_CHUNK_META, totals);
	text = json_dumps(totals, JSON_COMPACT);
	return bytes_write(spool, LSK_CHUNK_META, 0, text, strlen(text));
}

static int chunk_write(struct lsk_spool *spool, const struct chunk *chunk)
{
	if (spool->unwinding && chunk->kind == LSK_CHUNK_RING)
		return lsk_unwinding_rewrite(spool->unwinding, chunk->stream, chunk->bytes,
					     chunk->size, spool->queued_bytes > LATE_BYTES);
	if (spool->unwinding && chunk->kind == LSK_CHUNK_END && totals_write(spool))
		return LSK_ERR_SYSTEM;
	return bytes_write(spool, chunk->kind, chunk->stream, chunk->bytes, chunk->size);
}

/* Frees @chunk. */
static void chunk_finish(struct lsk_spool *spool, struct chunk *chunk)
{
	if (!spool->failure && chunk_write(spool, chunk))
		spool->failure = lsk_strdup(lsk_error_message());
	free(chunk);
}

static void held_release(struct lsk_spool *spool)
{
	struct chunk *chunk;

	while ((chunk = g_queue_peek_head(&spool->held))) {
		if (chunk->kind == LSK_CHUNK_RING && chunk->time > spool->sideband_time &&
		    spool->held_bytes <= MAX_QUEUED_BYTES)
			return;
		spool->held_bytes -= chunk->size;
		chunk_finish(spool, g_queue_pop_head(&spool->held));
	}
}

/* It gives its room up at once, or the sideband that it waits for might find none. */
static void chunk_hold(struct lsk_spool *spool, struct chunk *chunk)
{
	room_give(spool, chunk->size);
	if (chunk->kind == CHUNK_SIDEBAND_TIME) {
		memcpy(&spool->sideband_time, chunk->bytes, sizeof(spool->sideband_time));
		free(chunk);
	} else {
		lsk_unwinding_feed(spool->unwinding, chunk->kind, chunk->bytes, chunk->size);
		spool->held_bytes += chunk->size;
		g_queue_push_tail(&spool->held, chunk);
	}
	held_release(spool);
}

static void *spool_run(void *data)
{
	struct lsk_spool *spool = data;
	struct cds_wfcq_node *node;
	sigset_t signals;

	/* A closed pipe or a file-size limit is then an error like a full disk. */
	sigemptyset(&signals);
	sigaddset(&signals, SIGPIPE);
	sigaddset(&signals, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	lsk_mappings_guard();

	while ((node = node_dequeue(spool)) != &spool->end) {
		struct chunk *chunk = caa_container_of(node, struct chunk, node);
		size_t size = chunk->size;

		if (spool->unwinding) {
			chunk_hold(spool, chunk);
			continue;
		}
		chunk_finish(spool, chunk);
		room_give(spool, size);
	}
	spool->sideband_time = UINT64_MAX;
	held_release(spool);
	return NULL;
}

struct lsk_spool *lsk_spool_open(struct lsk_writer *writer, struct lsk_flight *flight)
{
	struct lsk_spool *spool = lsk_alloc(sizeof(*spool));
	int error;

	/* Otherwise each chunk would be mapped, faulted in and unmapped again. */
	mallopt(M_MMAP_THRESHOLD, KEPT_FREE_BYTES);
	mallopt(M_TRIM_THRESHOLD, KEPT_FREE_BYTES);

	spool->writer = writer;
	spool->flight = flight;
	spool->sideband_request = -1;
	cds_wfcq_init(&spool->head, &spool->tail);
	sem_init(&spool->has_work, 0, 0);
	pthread_mutex_init(&spool->room_lock, NULL);
	pthread_cond_init(&spool->has_room, NULL);
	error = pthread_create(&spool->thread, NULL, spool_run, spool);
	if (error) {
		lsk_error_set("cannot start the writing thread: %s", strerror(error));
		free(spool);
		return NULL;
	}
	pthread_setname_np(spool->thread, "lowskid-write");
	return spool;
}

void lsk_spool_divert(struct lsk_spool *spool, struct lsk_history *history)
{
	spool->history = history;
}

void lsk_spool_unwind(struct lsk_spool *spool, json_t *start, const struct lsk_config *config,
		      struct lsk_binaries *binaries)
{
	spool->unwinding = lsk_unwinding_new(start, config, binaries, records_write, spool);
	spool->sideband_request = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

int lsk_spool_sideband_fd(const struct lsk_spool *spool)
{
	return spool->sideband_request;
}

bool lsk_spool_wants_sideband(struct lsk_spool *spool)
{
	eventfd_t requests;

	return spool->unwinding && !eventfd_read(spool->sideband_request, &requests);
}

void lsk_spool_set_sideband_time(struct lsk_spool *spool, uint64_t tsc)
{
	if (spool->unwinding)
		lsk_spool_add(spool, CHUNK_SIDEBAND_TIME, 0, &tsc, sizeof(tsc));
}

int lsk_spool_close(struct lsk_spool *spool)
{
	int err = 0;

	node_enqueue(spool, &spool->end);
	pthread_join(spool->thread, NULL);
	if (spool->failure)
		err = lsk_fail(LSK_ERR_SYSTEM, "%s", spool->failure);
	if (spool->unwinding) {
		lsk_unwinding_free(spool->unwinding);
		close(spool->sideband_request);
	}
	cds_wfcq_destroy(&spool->head, &spool->tail);
	sem_destroy(&spool->has_work);
	pthread_mutex_destroy(&spool->room_lock);
	pthread_cond_destroy(&spool->has_room);
	free(spool->failure);
	free(spool);
	return err;
}

void *lsk_spool_reserve(struct lsk_spool *spool, enum lsk_chunk_kind kind, uint32_t stream,
			size_t size)
{
	struct chunk *chunk;

	room_take(spool, size);
	chunk = lsk_resize(NULL, 1, sizeof(*chunk) + size);
	*chunk = (struct chunk){ .kind = kind, .stream = stream, .size = size };
	return chunk->bytes;
}

void lsk_spool_push(struct lsk_spool *spool, void *bytes)
{
	struct chunk *chunk = (struct chunk *)((char *)bytes - offsetof(struct chunk, bytes));
	bool needs_sideband = spool->unwinding && chunk->kind == LSK_CHUNK_RING;

	chunk->time = lsk_stamp_now_fenced();
	node_enqueue(spool, &chunk->node);
	if (needs_sideband)
		eventfd_write(spool->sideband_request, 1);
}

void lsk_spool_add(struct lsk_spool *spool, enum lsk_chunk_kind kind, uint32_t stream,
		   const void *bytes, size_t size)
{
	if (size)
		lsk_spool_push(spool,
			       memcpy(lsk_spool_reserve(spool, kind, stream, size), bytes, size));
}

void lsk_spool_add_json(struct lsk_spool *spool, enum lsk_chunk_kind kind, json_t *object)
{
	size_t size = json_dumpb(object, NULL, 0, JSON_COMPACT);
	char *text = lsk_spool_reserve(spool, kind, 0, size);

	json_dumpb(object, text, size, JSON_COMPACT);
	lsk_spool_push(spool, text);
	json_decref(object);
}

bool lsk_spool_has_failed(const struct lsk_spool *spool)
{
	return spool->failure;
}
