// SPDX-License-Identifier: GPL-2.0
#include "commands/roofline/peaks.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "base/cpuid.h"
#include "base/cpuset.h"
#include "base/files/file.h"
#include "base/text.h"
#include "capture/machine/clock.h"
#include "commands/roofline/peak_kernels.h"

#define CACHE_FILE "/sys/devices/system/cpu/cpu%d/cache/index%d/%s"

/* A roof is the best of the tries that fit in its time. */
#define TRY_SECONDS  0.02
#define ROOF_SECONDS 0.25

#define PAST_THE_CACHES	 4
#define LEAST_DRAM_BYTES (64ULL << 20)

/* One try, on every thread at once. */
struct job {
	const struct lsk_arithmetic_kernel *kernel; /* NULL to read @bytes. */
	uint64_t offset;
	uint64_t bytes;
	uint64_t rounds; /* 0 ends the threads. */
};

struct worker {
	struct team *team;
	pthread_t thread;
	int cpu;
	char *memory;
	double began;
	double ended;
};

struct team {
	struct job job;
	pthread_barrier_t barrier;
	pthread_mutex_t gate; /* Held until the barrier knows how many threads there are. */
	uint64_t most_bytes;
	LSK_VEC(struct worker) workers;
};

static void *worker_run(void *context)
{
	struct worker *worker = context;
	struct team *team = worker->team;
	struct lsk_cpuset own = { 0 };

	lsk_cpuset_add(&own, worker->cpu);
	lsk_cpuset_set_affinity(&own, 0);
	/* From here, so that it lies on this CPU's node and is not the one page of zeroes. */
	memset(worker->memory, 1, team->most_bytes);
	pthread_mutex_lock(&team->gate);
	pthread_mutex_unlock(&team->gate);

	for (pthread_barrier_wait(&team->barrier); team->job.rounds;
	     pthread_barrier_wait(&team->barrier)) {
		const char *memory = worker->memory + team->job.offset;

		worker->began = lsk_clock_seconds();
		if (team->job.kernel)
			team->job.kernel->run(team->job.rounds);
		else
			lsk_load_kernel_run(memory, memory + team->job.bytes, team->job.rounds);
		worker->ended = lsk_clock_seconds();
		pthread_barrier_wait(&team->barrier);
	}
	return NULL;
}

/* The seconds from the first thread's start to the last one's end. */
static double job_run(struct team *team)
{
	double began = INFINITY, ended = 0;

	pthread_barrier_wait(&team->barrier);
	pthread_barrier_wait(&team->barrier);
	lsk_vec_for_each(worker, &team->workers) {
		began = fmin(began, worker->began);
		ended = fmax(ended, worker->ended);
	}
	return ended - began;
}

/* Rounds in a second, of all threads together. */
static double rate_measure(struct team *team, struct job job)
{
	double best = 0, spent = 0;

	team->job = job;
	for (team->job.rounds = 1; job_run(team) < TRY_SECONDS;)
		team->job.rounds *= 2;
	while (spent < ROOF_SECONDS) {
		double seconds;

		/* Some physical pages share a cache's sets more than others. */
		team->job.offset += job.bytes;
		if (team->job.offset + job.bytes > team->most_bytes)
			team->job.offset = 0;
		seconds = job_run(team);
		spent += seconds;
		best = fmax(best, team->job.rounds / seconds);
	}
	return best * team->workers.count;
}

static void level_add(struct lsk_peaks *peaks, const char *name, uint64_t bytes)
{
	struct lsk_roof roof = { .bytes = bytes / LSK_LOAD_STEP * LSK_LOAD_STEP };

	snprintf(roof.name, sizeof(roof.name), "%s", name);
	if (roof.bytes)
		lsk_vec_push(&peaks->roofs, roof);
}

/* One thread's part of a cache that holds data, or 0. */
static uint64_t cache_share(const struct lsk_cpuset *cpus, int index, char name[static 3])
{
	int first = lsk_cpuset_next(cpus, -1), sharers = 0;
	char *type = lsk_file_read_line(CACHE_FILE, first, index, "type");
	char *level = lsk_file_read_line(CACHE_FILE, first, index, "level");
	char *size = lsk_file_read_line(CACHE_FILE, first, index, "size");
	char *list = lsk_file_read_line(CACHE_FILE, first, index, "shared_cpu_list");
	struct lsk_cpuset shared = { 0 };
	uint64_t bytes = 0;

	if (type && level && size && list && strcmp(type, "Instruction") != 0 &&
	    !lsk_cpuset_parse(&shared, list) && lsk_text_to_bytes(size, &bytes)) {
		snprintf(name, 3, "L%c", *level);
		lsk_cpuset_for_each(cpu, &shared)
			sharers += lsk_cpuset_has(cpus, cpu);
	}
	free(type);
	free(level);
	free(size);
	free(list);
	return sharers ? bytes / sharers : 0;
}

/* Half of each cache, or less where that is well past the one before. Returns the largest size. */
static uint64_t levels_add(struct lsk_peaks *peaks, const struct lsk_cpuset *cpus)
{
	uint64_t inner = 0;
	char name[3];

	for (int index = 0; index < 8; index++) {
		uint64_t share = cache_share(cpus, index, name);

		/* A share that the cache before could hold would measure that one again. */
		if (share / 2 > inner)
			level_add(peaks, name, inner ? LSK_MIN(share / 2, 8 * inner) : share / 2);
		inner = LSK_MAX(inner, share);
	}
	inner = LSK_MAX(PAST_THE_CACHES * inner, LEAST_DRAM_BYTES / lsk_cpuset_count(cpus));
	level_add(peaks, "DRAM", inner);
	return inner;
}

/* Those that did start are in @team, also after a failure. */
static int team_start(struct team *team, const struct lsk_cpuset *cpus)
{
	int err = 0;

	lsk_vec_reserve(&team->workers, lsk_cpuset_count(cpus));
	pthread_mutex_lock(&team->gate);
	for (int cpu = lsk_cpuset_next(cpus, -1); cpu >= 0 && !err;
	     cpu = lsk_cpuset_next(cpus, cpu)) {
		struct worker *worker = &team->workers.items[team->workers.count];

		*worker = (struct worker){ .team = team, .cpu = cpu };
		worker->memory = mmap(NULL, team->most_bytes, PROT_READ | PROT_WRITE,
				      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (worker->memory == MAP_FAILED) {
			err = lsk_fail(LSK_ERR_SYSTEM,
				       "cannot map memory to measure its bandwidth: %m");
			break;
		}
		madvise(worker->memory, team->most_bytes, MADV_HUGEPAGE);
		if (pthread_create(&worker->thread, NULL, worker_run, worker)) {
			munmap(worker->memory, team->most_bytes);
			err = lsk_fail(LSK_ERR_SYSTEM, "cannot start a thread for CPU %d", cpu);
		} else {
			team->workers.count++;
		}
	}
	pthread_barrier_init(&team->barrier, NULL, team->workers.count + 1);
	pthread_mutex_unlock(&team->gate);
	return err;
}

static void team_stop(struct team *team)
{
	team->job.rounds = 0;
	pthread_barrier_wait(&team->barrier);
	lsk_vec_for_each(worker, &team->workers) {
		pthread_join(worker->thread, NULL);
		munmap(worker->memory, team->most_bytes);
	}
	pthread_barrier_destroy(&team->barrier);
	lsk_vec_free(&team->workers);
}

int lsk_peaks_measure(struct lsk_peaks *peaks, bool all_threads)
{
	struct team team = { .gate = PTHREAD_MUTEX_INITIALIZER };
	const struct lsk_arithmetic_kernel *kernel;
	struct lsk_cpuset cpus, one = { 0 };
	int err = lsk_cpuset_get_affinity(&cpus, 0);

	if (err)
		return err;
	lsk_cpuset_add(&one, lsk_cpuset_next(&cpus, -1));
	if (!all_threads)
		cpus = one;
	*peaks = (struct lsk_peaks){ .threads = lsk_cpuset_count(&cpus),
				     .emulated = lsk_cpuid_is_emulated() };
	for (size_t i = 0; (kernel = lsk_arithmetic_kernel_at(i)); i++) {
		struct lsk_roof *roof =
			lsk_vec_push(&peaks->roofs, (struct lsk_roof){ .bits = kernel->bits });

		snprintf(roof->name, sizeof(roof->name), "%s", kernel->name);
	}
	team.most_bytes = levels_add(peaks, &cpus);

	err = team_start(&team, &cpus);
	for (size_t i = 0; !err && i < peaks->roofs.count; i++) {
		struct lsk_roof *roof = &peaks->roofs.items[i];

		kernel = lsk_arithmetic_kernel_at(i);
		roof->rate = rate_measure(&team, (struct job){ kernel, .bytes = roof->bytes }) *
			     (kernel ? kernel->flops : roof->bytes);
	}
	team_stop(&team);
	return err;
}

const struct lsk_roof *lsk_peaks_arithmetic(const struct lsk_peaks *peaks, unsigned int bits)
{
	const struct lsk_roof *best = NULL;

	lsk_vec_for_each(roof, &peaks->roofs) {
		if (roof->bits == bits && (!best || roof->rate > best->rate))
			best = roof;
	}
	return best;
}

const struct lsk_roof *lsk_peaks_bandwidth(const struct lsk_peaks *peaks, const char *level)
{
	lsk_vec_for_each(roof, &peaks->roofs) {
		if (!roof->bits && !strcasecmp(roof->name, level))
			return roof;
	}
	return NULL;
}
