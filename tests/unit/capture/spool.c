// SPDX-License-Identifier: GPL-2.0
/* The queue between the drain threads and the writer. */
#include "support/c/unit.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "capture/spool.h"

#define CHUNK_BYTES  (1U << 20)
#define QUEUE_CHUNKS 256
#define CHUNKS	     (QUEUE_CHUNKS + 40)

static struct lsk_spool *spool;
static atomic_uint pushed;

static void *producer_run(void *unused)
{
	for (; pushed < CHUNKS; pushed++) {
		uint8_t *bytes = lsk_spool_reserve(spool, LSK_CHUNK_RING, pushed, CHUNK_BYTES);
		unsigned int seed = 1;

		/* The first does not compress, so that it fills the pipe. */
		memset(bytes, 0, CHUNK_BYTES);
		for (size_t i = 0; !pushed && i < CHUNK_BYTES; i++)
			bytes[i] = rand_r(&seed);
		lsk_spool_push(spool, bytes);
	}
	return NULL;
}

static void bytes_skip(FILE *file, size_t size)
{
	while (size--)
		assert_int_not_equal(fgetc(file), EOF);
}

static void a_full_queue_stops_the_producer_until_the_disk_catches_up(void **state)
{
	struct lsk_writer *writer;
	pthread_t producer;
	FILE *file;
	char *path;
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	path = lsk_format("/dev/fd/%d", ends[1]);
	file = fdopen(ends[0], "r");
	writer = lsk_writer_open(path);
	spool = lsk_spool_open(writer, NULL);
	assert_int_equal(pthread_create(&producer, NULL, producer_run, NULL), 0);
	while (pushed <= QUEUE_CHUNKS)
		usleep(1000);
	usleep(50000);
	assert_int_equal(pushed, QUEUE_CHUNKS + 1);

	bytes_skip(file, sizeof(struct lsk_file_header));
	for (uint32_t i = 0; i < CHUNKS; i++) {
		struct lsk_chunk_header chunk;

		assert_int_equal(fread(&chunk, sizeof(chunk), 1, file), 1);
		assert_int_equal(chunk.stream, i);
		bytes_skip(file, chunk.stored_size);
	}
	pthread_join(producer, NULL);
	assert_int_equal(lsk_spool_close(spool), 0);
	assert_int_equal(lsk_writer_close(writer), 0);
	fclose(file);
	close(ends[1]);
	free(path);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_full_queue_stops_the_producer_until_the_disk_catches_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
