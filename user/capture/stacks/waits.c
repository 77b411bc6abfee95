// SPDX-License-Identifier: GPL-2.0
#include "capture/stacks/waits.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <lowskid/stamp.h>

#include "base/files/file.h"
#include "format/native/rewrite.h"

#define WORDS(type) (sizeof(type) / sizeof(uint64_t))

#define STACK_WORDS    2048
#define POLL_PERIOD_US 1500
#define POLL_DUTY      20 /* Looking takes at most one part in this many of the time. */
#define ALL_PERIOD_US  10000
#define ALL_DUTY       100
/* Those shares hold over this long, so that one slow look leaves no wait unseen. */
#define DUTY_WINDOW_US	20000
#define SPOOL_PERIOD_US 250000
#define THREADS_MAX	(1U << 16)

/* The fields of /proc/TID/syscall. In a page fault there are only the first and the last two. */
enum {
	FIELD_NUMBER,
	FIELD_FUTEX,
	FIELD_OPERATION,
	FIELD_VALUE,
	FIELDS = 9,
};

#define MUTEX_CONTENDED 2

struct lsk_waits {
	struct lsk_spool *spool;
	uint32_t stream;
	struct lsk_map copied; /* By thread: its count of time slices at the last copy. */
	lsk_word_vec words;
	int64_t due_us;
	int64_t paid_us; /* From then on, the looks so far are within their share of the time. */
	int64_t spooled_us;
	bool had_messages;
};

struct wait {
	struct lsk_record_sample sample;
	struct lsk_record holder;
	struct lsk_record part;
	struct lsk_snapshot registers;
	uint64_t stack[STACK_WORDS];
};

struct lsk_waits *lsk_waits_new(const struct lsk_config *config, struct lsk_spool *spool)
{
	struct lsk_waits *waits = lsk_alloc(sizeof(*waits));

	waits->spool = spool;
	/* A thread that sleeps is on no CPU, so any ring will do. */
	waits->stream = lsk_cpuset_next(&config->cpus, -1) + LSK_SECOND_RING;
	return waits;
}

/* How often it has been given a CPU, or 0 if that is not known. */
static uint64_t slices_read(struct lsk_thread_id thread)
{
	g_autofree char *line =
		lsk_file_read_line("/proc/%u/task/%u/schedstat", thread.pid, thread.tid);
	const char *last = line ? strrchr(line, ' ') : NULL;

	return last ? strtoull(last, NULL, 10) : 0;
}

/* Returns how many there are: none for a thread that runs. */
static size_t fields_read(struct lsk_thread_id thread, uint64_t fields[FIELDS])
{
	g_autofree char *line =
		lsk_file_read_line("/proc/%u/task/%u/syscall", thread.pid, thread.tid);
	size_t count = 0;

	for (char *at = line, *end; at && count < FIELDS; at = end) {
		fields[count] = strtoull(at, &end, 0);
		if (end == at)
			break;
		count++;
	}
	return count;
}

static size_t memory_read(uint32_t tid, uint64_t address, void *bytes, size_t size)
{
	const struct iovec here = { bytes, size }, there = { (void *)(uintptr_t)address, size };
	ssize_t copied = process_vm_readv((pid_t)tid, &here, 1, &there, 1, 0);

	return LSK_MAX(copied, 0);
}

/* glibc keeps the owner's id in a mutex, after the futex and a count. 0 for any other wait. */
static uint32_t holder_find(struct lsk_thread_id thread, const uint64_t fields[FIELDS])
{
	uint32_t operation = fields[FIELD_OPERATION] & FUTEX_CMD_MASK;
	struct {
		uint32_t futex;
		uint32_t count;
		uint32_t owner;
	} mutex;

	if (fields[FIELD_NUMBER] != SYS_futex || fields[FIELD_VALUE] != MUTEX_CONTENDED ||
	    operation != FUTEX_WAIT ||
	    memory_read(thread.tid, fields[FIELD_FUTEX], &mutex, sizeof(mutex)) != sizeof(mutex) ||
	    !mutex.owner)
		return 0;
	if (lsk_thread_process(mutex.owner) == thread.pid &&
	    lsk_thread_own_id(mutex.owner) == mutex.owner)
		return mutex.owner;
	return lsk_process_find_thread(thread.pid, mutex.owner);
}

static void wait_add(struct lsk_waits *waits, struct wait *wait, size_t stack_words)
{
	size_t words = WORDS(struct wait) - STACK_WORDS + stack_words;

	wait->sample.head = (struct lsk_record){ LSK_RECORD_SAMPLE, 0, words, LSK_SLOT_BLOCK };
	wait->holder.type = LSK_PART_HOLDER;
	wait->holder.words = 1;
	wait->part = (struct lsk_record){ LSK_PART_USER_SNAPSHOT,
					  stack_words == STACK_WORDS ? LSK_PART_CUT : 0,
					  1 + WORDS(struct lsk_snapshot) + stack_words,
					  stack_words * sizeof(uint64_t) };
	lsk_words_add(&waits->words, wait, words);
}

/* Returns the thread that has the mutex for which this one waits, or 0. */
static uint32_t thread_look(struct lsk_waits *waits, struct lsk_thread_id thread)
{
	struct lsk_map_entry *copied = lsk_map_insert(&waits->copied, thread.tid);
	uint64_t slices = slices_read(thread), fields[FIELDS];
	size_t count = slices ? fields_read(thread, fields) : 0, bytes;
	uint32_t holder = count == FIELDS ? holder_find(thread, fields) : 0;
	struct wait wait;

	if (count < 3 || slices == copied->number)
		return holder;
	wait.sample = (struct lsk_record_sample){ .tsc = lsk_stamp_now_fenced(),
						  .pid = thread.pid,
						  .tid = thread.tid };
	wait.holder = (struct lsk_record){ .arg = holder };
	wait.registers = (struct lsk_snapshot){ .sp = fields[count - 2], .ip = fields[count - 1] };
	bytes = memory_read(thread.tid, wait.registers.sp, wait.stack, sizeof(wait.stack));
	/* If it has run meanwhile, the copy is of no one moment. */
	if (!bytes || slices_read(thread) != slices)
		return 0;
	copied->number = slices;
	wait_add(waits, &wait, bytes / sizeof(uint64_t));
	return holder;
}

static void words_spool(struct lsk_waits *waits)
{
	const struct lsk_record_timed mark = { { LSK_RECORD_MARK, .words = WORDS(mark) },
					       lsk_stamp_now_fenced() };

	if (waits->words.count)
		lsk_words_add(&waits->words, &mark, WORDS(mark));
	lsk_spool_add(waits->spool, LSK_CHUNK_RING, waits->stream, waits->words.items,
		      waits->words.count * sizeof(uint64_t));
	waits->words.count = 0;
}

int lsk_waits_timeout_ms(const struct lsk_waits *waits)
{
	int64_t us = waits ? waits->due_us - g_get_monotonic_time() : 0;

	return waits ? (int)((LSK_MAX(us, 0) + 999) / 1000) : INT_MAX;
}

static int64_t own_cpu_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return lsk_timespec_ns(now) / 1000;
}

static void threads_look(struct lsk_waits *waits, const lsk_thread_id_vec *threads)
{
	if (waits->copied.count > THREADS_MAX)
		lsk_map_free(&waits->copied);
	lsk_vec_for_each(thread, threads) {
		uint32_t holder = thread_look(waits, *thread);

		if (holder)
			thread_look(waits, (struct lsk_thread_id){ thread->pid, holder });
	}
	if (g_get_monotonic_time() - waits->spooled_us >= SPOOL_PERIOD_US) {
		words_spool(waits);
		waits->spooled_us = g_get_monotonic_time();
	}
}

static void scope_look(struct lsk_waits *waits, const struct lsk_scope *scope)
{
	lsk_thread_id_vec threads = { 0 };
	lsk_id_vec tids = { 0 };

	lsk_map_for_each(process, &scope->processes) {
		tids.count = 0;
		lsk_process_list_threads(&tids, process->key);
		lsk_vec_for_each(tid, &tids) {
			if (lsk_scope_has_thread(scope, process->key, *tid))
				lsk_vec_push(&threads,
					     (struct lsk_thread_id){ process->key, *tid });
		}
	}
	threads_look(waits, &threads);
	lsk_vec_free(&threads);
	lsk_vec_free(&tids);
}

void lsk_waits_poll(struct lsk_waits *waits, const lsk_thread_id_vec *threads,
		    const struct lsk_scope *scope)
{
	int64_t began = g_get_monotonic_time(), used;
	bool has_messages = threads->count;

	/* The first message does not wait for the slower round. */
	if (began < waits->due_us && has_messages == waits->had_messages)
		return;
	if (has_messages != waits->had_messages)
		waits->paid_us = began;
	waits->had_messages = has_messages;
	used = own_cpu_us();
	if (has_messages)
		threads_look(waits, threads);
	else
		scope_look(waits, scope);
	used = own_cpu_us() - used;
	waits->paid_us =
		LSK_MAX(waits->paid_us, began) + used * (has_messages ? POLL_DUTY : ALL_DUTY);
	waits->due_us = LSK_MAX(began + (has_messages ? POLL_PERIOD_US : ALL_PERIOD_US),
				waits->paid_us - DUTY_WINDOW_US);
}

void lsk_waits_close(struct lsk_waits *waits)
{
	if (!waits)
		return;
	words_spool(waits);
	lsk_map_free(&waits->copied);
	lsk_vec_free(&waits->words);
	free(waits);
}
