// SPDX-License-Identifier: MIT
/*
 * A small trading pipeline with stamps. The thread "feed" decodes each order and hands it to the
 * thread "book", which places it, checks the risk and sends a reply. A few messages get a delay of
 * a known kind, so there is something to find:
 *
 *	lowskid record --stamp-counters -- build/examples/orderbook
 *	lowskid tail --percentile 99.5
 */
#include <err.h>
#include <getopt.h>
#include <immintrin.h>
#include <inttypes.h>
#include <sched.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>

#include <lowskid/stamp.h>

#include "plant.h"

#define HOT_INSTRUMENTS 4
#define LEVELS		1024
#define WARM_UP		64
#define SWEEP_BYTES	(4U << 20)
#define PLANTS_MAX	5000

enum {
	DECODE,
	QUEUE,
	BOOK,
	RISK,
	SEND
};
enum {
	TAG_SIDE,
	TAG_INSTRUMENT
};

static const struct lsk_stamp_config stamp_config = {
	.stages = "decode,queue,book,risk,send",
	.tags = "side:text,instrument",
	.flags = LSK_STAMP_PAUSED,
};

static const struct {
	const char *name;
	const char *stage;
} plants[PLANT_KINDS] = {
	[PLANT_FAULT] = { "fault", "decode" },	      [PLANT_INTERRUPT] = { "interrupt", "send" },
	[PLANT_PREEMPTION] = { "preempted", "book" }, [PLANT_LOCK] = { "blocked", "risk" },
	[PLANT_CACHE] = { "cache", "book" },
};

static const char usage[] =
	"Usage: orderbook [-n MESSAGES] [-e EVERY] [-d MICROSECONDS] [-c FEED,BOOK] [-s SEED] [-t FILE]\n"
	"  -n  how many messages (100000)\n"
	"  -e  plant a delay in one message of this many, or in none for 0 (200)\n"
	"  -d  how long a planted delay is (200)\n"
	"  -c  the two threads' CPUs, which may be the same (the last two allowed)\n"
	"  -s  the seed of the orders (1)\n"
	"  -t  write the planted messages' ids, stages and kinds to FILE\n";

static struct {
	uint64_t messages;
	uint64_t every;
	uint64_t delay_us;
	uint64_t seed;
	int feed_cpu;
	int book_cpu;
	FILE *truth;
} settings = { .messages = 100000, .every = 200, .delay_us = 200, .seed = 1 };

struct order {
	uint64_t id;
	unsigned int instrument;
	unsigned int price;
	int quantity; /* Negative to sell. */
	enum plant plant;
};

/* A price level. An instrument's are linked in no order of address, as a long day leaves them. */
struct level {
	_Alignas(64) struct level *next;
	unsigned int price;
	long resting;
};

static struct level (*books)[LEVELS];
static unsigned int nr_instruments;

static pthread_mutex_t risk_lock = PTHREAD_MUTEX_INITIALIZER;
static long position;
static char reply[64];

/* The feed replays orders one at a time. */
static struct order mailbox;
static sem_t posted, answered;

static uint64_t random_below(uint64_t limit)
{
	settings.seed = settings.seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return (settings.seed >> 32) % limit;
}

/* A thread with a CPU of its own polls. */
static void turn_await(sem_t *turn)
{
	while (settings.feed_cpu == settings.book_cpu ? sem_wait(turn) : sem_trywait(turn))
		_mm_pause();
}

static void books_build(void)
{
	unsigned int order[LEVELS] = { 0 };
	volatile char *sweep = malloc(SWEEP_BYTES);

	books = aligned_alloc(_Alignof(struct level), nr_instruments * sizeof(*books));
	if (!books || !sweep)
		err(1, "cannot allocate the books");
	for (unsigned int i = 1; i < LEVELS; i++) {
		unsigned int other = 1 + random_below(i);

		order[i] = order[other];
		order[other] = i;
	}
	for (unsigned int instrument = 0; instrument < nr_instruments; instrument++) {
		for (unsigned int i = 0; i < LEVELS; i++) {
			struct level *level = &books[instrument][order[i]];

			*level = (struct level){ .price = i };
			level->next = i + 1 < LEVELS ? &books[instrument][order[i + 1]] : NULL;
			_mm_clflush(level);
		}
	}
	/* An emulated cache knows no flush, but it is small. */
	for (size_t at = 0; at < SWEEP_BYTES; at += sizeof(struct level))
		sweep[at] = 0;
	free((char *)sweep);
}

/* Returns the instrument's whole depth. */
static __attribute__((noinline)) long book_place(const struct order *order)
{
	long depth = 0;

	for (struct level *level = books[order->instrument]; level; level = level->next) {
		if (level->price == order->price)
			level->resting += order->quantity;
		depth += labs(level->resting);
	}
	return depth;
}

static __attribute__((noinline)) void risk_check(const struct order *order)
{
	if (order->plant == PLANT_LOCK)
		plant_spring(order->plant);
	pthread_mutex_lock(&risk_lock);
	position += order->quantity;
	pthread_mutex_unlock(&risk_lock);
}

static void *book_run(void *unused)
{
	struct lsk_stamper *stamper;

	thread_settle("book", settings.book_cpu);
	stamper = lsk_stamper_open(&stamp_config);
	if (!stamper)
		warn("no stamps");
	books_build();

	for (uint64_t i = 0; i < WARM_UP + settings.messages; i++) {
		const struct order *order = &mailbox;
		long depth;

		if (i == WARM_UP)
			lsk_stamper_enable(stamper, true);
		sem_post(&answered);
		turn_await(&posted);
		lsk_stamp(stamper, order->id, QUEUE);

		if (order->plant == PLANT_PREEMPTION)
			plant_spring(order->plant);
		depth = book_place(order);
		lsk_stamp(stamper, order->id, BOOK);

		risk_check(order);
		lsk_stamp(stamper, order->id, RISK);

		if (order->plant == PLANT_INTERRUPT)
			plant_spring(order->plant);
		snprintf(reply, sizeof(reply), "%" PRIu64 " %ld %ld", order->id, depth, position);
		lsk_stamp_end(stamper, order->id, SEND);
	}
	lsk_stamper_close(stamper);
	return unused;
}

/* Picks the next message's delay, if it is to have one, and writes it as the wire would. */
static enum plant wire_fill(char *wire, size_t size, uint64_t id)
{
	static unsigned int planted, cold = HOT_INSTRUMENTS;
	static uint64_t next;
	unsigned int instrument = random_below(HOT_INSTRUMENTS);
	enum plant plant = PLANT_NONE;

	if (id && settings.every && (id - 1) % settings.every == 0)
		next = id + settings.every / 4 + random_below(settings.every / 2 + 1);
	if (id && id == next) {
		plant = planted++ % PLANT_KINDS;
		if (plant == PLANT_CACHE)
			instrument = cold++;
		if (settings.truth)
			fprintf(settings.truth, "%" PRIu64 ",%s,%s\n", id, plants[plant].stage,
				plants[plant].name);
	}
	snprintf(wire, size, "%u %u %d", instrument, (unsigned int)random_below(LEVELS),
		 (int)random_below(200) - 100);
	return plant;
}

static void feed_run(void)
{
	struct lsk_stamper *stamper;

	thread_settle("feed", settings.feed_cpu);
	stamper = lsk_stamper_open(&stamp_config);
	if (!stamper)
		warn("no stamps");

	for (uint64_t i = 0; i < WARM_UP + settings.messages; i++) {
		struct order order = { .id = i < WARM_UP ? 0 : i - WARM_UP + 1 };
		char wire[64], *field;

		turn_await(&answered);
		if (i == WARM_UP)
			lsk_stamper_enable(stamper, true);
		order.plant = wire_fill(wire, sizeof(wire), order.id);
		plant_prepare(order.plant);

		lsk_stamp_begin(stamper, order.id);
		if (order.plant == PLANT_FAULT)
			plant_spring(order.plant);
		order.instrument = strtoul(wire, &field, 10);
		order.price = strtoul(field, &field, 10);
		order.quantity = (int)strtol(field, NULL, 10);
		mailbox = order;
		lsk_stamp_tag(stamper, order.id, TAG_INSTRUMENT, order.instrument);
		lsk_stamp_tag(stamper, order.id, TAG_SIDE,
			      lsk_stamp_text(order.quantity < 0 ? "sell" : "buy"));
		lsk_stamp(stamper, order.id, DECODE);
		sem_post(&posted);
	}
	lsk_stamper_close(stamper);
}

static void cpus_choose(void)
{
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		err(1, "cannot read the CPUs");
	settings.book_cpu = -1;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &allowed)) {
			settings.feed_cpu = settings.book_cpu < 0 ? cpu : settings.book_cpu;
			settings.book_cpu = cpu;
		}
	}
}

static uint64_t number_parse(const char *text, char end, const char **rest)
{
	char *after;
	uint64_t number = strtoull(text, &after, 10);

	if (after == text || *after != end || number > UINT32_MAX)
		errx(2, "'%s' is not what that option takes\n%s", optarg, usage);
	*rest = after + 1;
	return number;
}

static void options_parse(int argc, char **argv)
{
	const char *rest;

	for (int option; (option = getopt(argc, argv, "n:e:d:c:s:t:")) != -1;) {
		if (option == 'n') {
			settings.messages = number_parse(optarg, '\0', &rest);
		} else if (option == 'e') {
			settings.every = number_parse(optarg, '\0', &rest);
		} else if (option == 'd') {
			settings.delay_us = number_parse(optarg, '\0', &rest);
		} else if (option == 's') {
			settings.seed = number_parse(optarg, '\0', &rest);
		} else if (option == 'c') {
			settings.feed_cpu = (int)number_parse(optarg, ',', &rest);
			settings.book_cpu = (int)number_parse(rest, '\0', &rest);
		} else if (option == 't') {
			settings.truth = fopen(optarg, "w");
			if (!settings.truth)
				err(1, "cannot write to %s", optarg);
		} else {
			errx(2, "%s", usage);
		}
	}
	if (settings.every && settings.messages / settings.every > PLANTS_MAX)
		errx(2, "that would plant over %d delays; raise -e", PLANTS_MAX);
}

int main(int argc, char **argv)
{
	pthread_t book;

	cpus_choose();
	options_parse(argc, argv);
	nr_instruments = HOT_INSTRUMENTS;
	if (settings.every)
		nr_instruments += settings.messages / settings.every / PLANT_KINDS + 1;

	sem_init(&posted, 0, 0);
	sem_init(&answered, 0, 0);
	plant_init(settings.delay_us * 1000, settings.book_cpu, &risk_lock);
	if (pthread_create(&book, NULL, book_run, NULL))
		errx(1, "cannot start a thread");
	feed_run();
	pthread_join(book, NULL);
	if (settings.truth && fclose(settings.truth))
		err(1, "cannot write the planted messages");
	return 0;
}
