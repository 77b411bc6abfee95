// SPDX-License-Identifier: GPL-2.0
#include "capture/spool.h"

#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <urcu/wfcqueue.h>

#include "base/memory.h"

#define MAX_QUEUED_BYTES (256U << 20)
#define KEPT_FREE_BYTES	 (32U << 20)
#define FULL_WAIT_US	 1000

struct parcel {
	struct cds_wfcq_node node;
	enum lsk_chunk_kind kind;
	uint32_t stream;
	size_t size;
	char bytes[];
};

struct lsk_spool {
	struct cds_wfcq_head head;
	struct cds_wfcq_tail tail;
	/* One post for each parcel, and one more to end. */
	sem_t posted;
	atomic_size_t queued_bytes;
	struct lsk_writer *writer;
	struct lsk_flight *flight;
	pthread_t thread;
	char *_Atomic failure;
};

static struct parcel *parcel_next(struct lsk_spool *spool)
{
	struct cds_wfcq_node *node;

	while (sem_wait(&spool->posted))
		continue;
	node = cds_wfcq_dequeue_blocking(&spool->head, &spool->tail);
	return node ? caa_container_of(node, struct parcel, node) : NULL;
}

static int parcel_write(struct lsk_spool *spool, const struct parcel *parcel)
{
	if (spool->flight)
		return lsk_flight_add(spool->flight, parcel->kind, parcel->stream, parcel->bytes,
				      parcel->size);
	return lsk_writer_add(spool->writer, parcel->kind, parcel->stream, parcel->bytes,
			      parcel->size);
}

static void *spool_run(void *data)
{
	struct lsk_spool *spool = data;
	struct parcel *parcel;
	sigset_t signals;

	/* A closed pipe or a file-size limit is then an error like a full disk. */
	sigemptyset(&signals);
	sigaddset(&signals, SIGPIPE);
	sigaddset(&signals, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);

	while ((parcel = parcel_next(spool))) {
		if (!spool->failure && parcel_write(spool, parcel))
			spool->failure = lsk_strdup(lsk_error_message());
		spool->queued_bytes -= parcel->size;
		free(parcel);
	}
	return NULL;
}

struct lsk_spool *lsk_spool_open(struct lsk_writer *writer, struct lsk_flight *flight)
{
	struct lsk_spool *spool = lsk_alloc(sizeof(*spool));
	int error;

	/* Otherwise each parcel would be mapped, faulted in and unmapped again. */
	mallopt(M_MMAP_THRESHOLD, KEPT_FREE_BYTES);
	mallopt(M_TRIM_THRESHOLD, KEPT_FREE_BYTES);

	spool->writer = writer;
	spool->flight = flight;
	cds_wfcq_init(&spool->head, &spool->tail);
	sem_init(&spool->posted, 0, 0);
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

	sem_post(&spool->posted);
	pthread_join(spool->thread, NULL);
	if (spool->failure)
		err = lsk_fail(LSK_ERR_SYSTEM, "%s", spool->failure);
	cds_wfcq_destroy(&spool->head, &spool->tail);
	sem_destroy(&spool->posted);
	free(spool->failure);
	free(spool);
	return err;
}

void *lsk_spool_reserve(struct lsk_spool *spool, enum lsk_chunk_kind kind, uint32_t stream,
			size_t size)
{
	struct parcel *parcel;

	while (spool->queued_bytes > MAX_QUEUED_BYTES)
		usleep(FULL_WAIT_US);
	spool->queued_bytes += size;

	parcel = lsk_resize(NULL, 1, sizeof(*parcel) + size);
	*parcel = (struct parcel){ .kind = kind, .stream = stream, .size = size };
	return parcel->bytes;
}

void lsk_spool_push(struct lsk_spool *spool, void *bytes)
{
	struct parcel *parcel = (struct parcel *)((char *)bytes - offsetof(struct parcel, bytes));

	cds_wfcq_enqueue(&spool->head, &spool->tail, &parcel->node);
	sem_post(&spool->posted);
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
