// SPDX-License-Identifier: GPL-2.0
/*
 * pipeline MESSAGES MEGABYTES MILLISECONDS: a feed thread and an engine with stamps, and seven delays
 * of the kinds that programs have without meaning to. The containers have MEGABYTES each, and the
 * other delays last MILLISECONDS. With 0 for both there are none.
 *
 * For each delay it prints a row: what, the message's id, its line here, its nanoseconds, and how
 * often it slept.
 */
#include <err.h>
#include <fcntl.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <thread>
#include <unordered_map>
#include <vector>

#include <lowskid/stamp.h>

using Clock = std::chrono::steady_clock;

enum Stage { DECODE, QUEUE, PROCESS };
enum Delay { NONE, TRIM, REHASH, GROW, LOCK, SYNC, BIG, BACKLOG, DELAYS };

static const char *const delay_names[] = { "",	   "trim", "rehash", "grow",
					   "lock", "sync", "big",    "backlog" };
static const unsigned int backlog = 39;

static uint64_t messages, bytes;
static std::chrono::milliseconds delay_time;
static uint64_t rounds_in_delay;
static int line;

/* Runs a statement, and keeps its line for the log. */
#define NOTED(...) (line = __LINE__, __VA_ARGS__)

static Delay delay_of(uint64_t id)
{
	uint64_t apart = messages / DELAYS;

	return bytes && id % apart == 0 && id / apart < DELAYS ? Delay(id / apart) : NONE;
}

struct Logger {
	std::mutex lock;
	std::condition_variable wanted;
	std::atomic<bool> is_flushing{ false };
	bool must_flush = false;

	__attribute__((noinline)) void flush()
	{
		is_flushing = true;
		std::this_thread::sleep_for(delay_time);
		is_flushing = false;
	}

	void run()
	{
		std::unique_lock<std::mutex> held(lock);

		pthread_setname_np(pthread_self(), "logger");
		wanted.wait(held, [this] { return must_flush; });
		flush();
	}
};

struct Engine {
	std::unordered_map<uint64_t, uint64_t> orders;
	std::vector<uint64_t> trades;
	Logger logger;
	char *cache = nullptr;
	int journal = -1;
	volatile uint64_t price = 1;

	void prepare()
	{
		orders.reserve(bytes / 64);
		while (orders.size() < orders.bucket_count())
			orders[orders.size() * 0x9e3779b97f4a7c15] = 0;
		trades.resize(bytes / sizeof(uint64_t));
		journal = open(".", O_TMPFILE | O_WRONLY, 0600);
		if (journal < 0 && (journal = open("journal", O_CREAT | O_WRONLY, 0600)) < 0)
			err(1, "cannot make a journal");
	}

	/* What the feed does before a message, so that it meets its delay. */
	void arrange(Delay delay)
	{
		if (delay == SYNC && write(journal, trades.data(), bytes) < 0)
			err(1, "cannot write the journal");
		if (delay != LOCK)
			return;
		{
			std::lock_guard<std::mutex> held(logger.lock);

			logger.must_flush = true;
		}
		logger.wanted.notify_one();
		while (!logger.is_flushing)
			std::this_thread::yield();
	}

	void evict()
	{
		NOTED(free(cache));
		cache = nullptr;
	}

	void index(uint64_t id)
	{
		NOTED(orders[id * 2 + 1] = id);
	}

	void trade(uint64_t id)
	{
		NOTED(trades.push_back(id));
	}

	void log()
	{
		NOTED(logger.lock.lock());
		logger.lock.unlock();
	}

	void commit()
	{
		if (NOTED(fsync(journal)))
			err(1, "cannot sync the journal");
	}

	/* clang-format off */
	__attribute__((noinline)) void match(uint64_t levels)
	{
		for (uint64_t i = NOTED(0U); i < levels; i++) price = price * 31 + i;
	}

	__attribute__((noinline)) void reprice()
	{
		for (uint64_t i = NOTED(0U); i < rounds_in_delay; i++) price = price * 37 + i;
	}
	/* clang-format on */

	void process(uint64_t id, Delay delay)
	{
		match(delay == BIG ? rounds_in_delay : 200);
		if (delay == TRIM)
			evict();
		else if (delay == REHASH)
			index(id);
		else if (delay == GROW)
			trade(id);
		else if (delay == LOCK)
			log();
		else if (delay == SYNC)
			commit();
		else if (delay == BACKLOG)
			reprice();
	}
};

/* Ids are in order, so two counts are the queue. */
struct Queue {
	std::mutex lock;
	std::condition_variable changed;
	uint64_t sent = 0;
	uint64_t done = 0;

	void raise(uint64_t &count)
	{
		std::lock_guard<std::mutex> held(lock);

		count++;
		changed.notify_all();
	}

	void await(const uint64_t &count, uint64_t least)
	{
		std::unique_lock<std::mutex> held(lock);

		changed.wait(held, [&] { return count >= least; });
	}
};

static Engine engine;
static Queue queue;

static lsk_stamper *stamper_open()
{
	lsk_stamp_config config = {};

	config.stages = "decode,queue,process";
	config.tags = "side";
	return lsk_stamper_open(&config);
}

/* It waits for each answer, but for those behind the last delay. */
static void feed_run()
{
	uint64_t last = messages / DELAYS * BACKLOG;
	lsk_stamper *stamper;

	pthread_setname_np(pthread_self(), "feed");
	stamper = stamper_open();
	queue.await(queue.done, 1);
	for (uint64_t id = 1; id <= messages; id++) {
		engine.arrange(delay_of(id));
		lsk_stamp_begin(stamper, id);
		lsk_stamp_tag(stamper, id, 0, id * 0x9e3779b97f4a7c15 >> 63);
		lsk_stamp(stamper, id, DECODE);
		queue.raise(queue.sent);
		if (!bytes || id < last || id >= last + backlog)
			queue.await(queue.done, id + 1);
	}
}

static void rounds_measure()
{
	const uint64_t rounds = 200000;
	Clock::duration least = Clock::duration::max();

	for (int i = 0; i < 5; i++) {
		Clock::time_point began = Clock::now();

		engine.match(rounds);
		least = std::min(least, Clock::now() - began);
	}
	rounds_in_delay = rounds * delay_time / least;
}

static long sleeps_count()
{
	rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

static void engine_run(lsk_stamper *stamper)
{
	struct Row {
		uint64_t id;
		int line;
		long ns, sleeps;
	} rows[DELAYS] = {};

	queue.raise(queue.done);
	for (uint64_t id = 1; id <= messages; id++) {
		Delay delay = delay_of(id);

		queue.await(queue.sent, id);
		lsk_stamp(stamper, id, QUEUE);
		long sleeps = delay ? sleeps_count() : 0;
		Clock::time_point began = Clock::now();

		engine.process(id, delay);
		if (delay)
			rows[delay] = { id, line, (Clock::now() - began).count(),
					sleeps_count() - sleeps };
		lsk_stamp_end(stamper, id, PROCESS);
		queue.raise(queue.done);
	}
	for (int delay = TRIM; bytes && delay < DELAYS; delay++)
		dprintf(STDOUT_FILENO, "%s,%lu,%d,%ld,%ld\n", delay_names[delay], rows[delay].id,
			rows[delay].line, rows[delay].ns, rows[delay].sleeps);
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: pipeline MESSAGES MEGABYTES MILLISECONDS");
	messages = strtoull(argv[1], nullptr, 10);
	bytes = strtoull(argv[2], nullptr, 10) << 20;
	delay_time = std::chrono::milliseconds(atoi(argv[3]));
	/* So that the delays are alike on every machine: small pages, and all from one heap. */
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	mallopt(M_MMAP_MAX, 0);
	rounds_measure();
	engine.prepare();

	lsk_stamper *stamper = stamper_open();
	std::thread feed(feed_run);

	if (bytes)
		std::thread(&Logger::run, &engine.logger).detach();
	engine.cache = static_cast<char *>(malloc(4 * bytes));
	memset(engine.cache, 1, 4 * bytes);
	engine_run(stamper);
	feed.join();
	_exit(0);
}
