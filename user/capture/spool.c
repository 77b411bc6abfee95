// SPDX-License-Identifier: GPL-2.0
#include "capture/spool.h"

#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include <urcu/wfcqueue.h>

#include "base/memory.h"

#define MAX_QUEUED_BYTES (256U << 20)
#define KEPT_FREE_BYTES	 (32U << 20)

struct chunk {
	struct cds_wfcq_node node;
	enum lsk_chunk_kind kind;
	uint32_t stream;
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
	pthread_t thread;
	char *_Atomic failure;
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

static int chunk_write(struct lsk_spool *spool, const struct chunk *chunk)
{
	if (spool->flight)
		return lsk_flight_add(spool->flight, chunk->kind, chunk->stream, chunk->bytes,
				      chunk->size);
	return lsk_writer_add(spool->writer, chunk->kind, chunk->stream, chunk->bytes, chunk->size);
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

	while ((node = node_dequeue(spool)) != &spool->end) {
		struct chunk *chunk = caa_container_of(node, struct chunk, node);

		if (!spool->failure && chunk_write(spool, chunk))
			spool->failure = lsk_strdup(lsk_error_message());
		room_give(spool, chunk->size);
		free(chunk);
	}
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

int lsk_spool_close(struct lsk_spool *spool)
{
	int err = 0;

	node_enqueue(spool, &spool->end);
	pthread_join(spool->thread, NULL);
	if (spool->failure)
		err = lsk_fail(LSK_ERR_SYSTEM, "%s", spool->failure);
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

	node_enqueue(spool, &chunk->node);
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
