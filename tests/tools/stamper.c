// SPDX-License-Identifier: GPL-2.0
/* Programs that stamp, well and badly: stamper MODE COUNT. */
#include <dirent.h>
#include <err.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

#include <lowskid/stamp.h>

#include "base/memory.h"
#include "support/c/random.h"

#define WAIT_NS	    5000000
#define SHORT_TURNS 1000
#define LONG_TURNS  100000

enum {
	FIRST,
	SECOND,
	THIRD
};

static struct lsk_stamp_config config = { .stages = "first, second, third", .tags = "parity" };

static struct lsk_stamper *stamper_open(void)
{
	struct lsk_stamper *stamper = lsk_stamper_open(&config);

	if (!stamper)
		err(1, "cannot open a stamper");
	return stamper;
}

static void messages_stamp(struct lsk_stamper *stamper, uint64_t first, uint64_t count)
{
	for (uint64_t id = first; id < first + count; id++) {
		lsk_stamp_begin(stamper, id);
		lsk_stamp_tag(stamper, id, 0, id % 2);
		lsk_stamp(stamper, id, FIRST);
		lsk_stamp_fenced(stamper, id, SECOND);
		lsk_stamp_end(stamper, id, THIRD);
	}
}

static void drain_await(struct lsk_stamp_ring *ring)
{
	while (__atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE) != ring->head)
		usleep(1000);
}

static void plain(uint64_t count)
{
	messages_stamp(stamper_open(), 0, count);
}

static void crash(uint64_t count)
{
	struct lsk_stamper *stamper = stamper_open();

	messages_stamp(stamper, 0, count);
	lsk_stamp_begin(stamper, count);
	raise(SIGKILL);
}

static void warm(uint64_t count)
{
	struct lsk_stamper *stamper;

	config.flags = LSK_STAMP_PAUSED;
	stamper = stamper_open();
	messages_stamp(stamper, 0, 777);
	lsk_stamper_enable(stamper, 1);
	messages_stamp(stamper, 0, count);
	lsk_stamper_close(stamper);
}

static void *thread_stamp(void *first)
{
	struct lsk_stamper *stamper = stamper_open();

	messages_stamp(stamper, *(uint64_t *)first, 10);
	return stamper;
}

static struct lsk_stamper *thread_run(void *(*run)(void *), uint64_t first)
{
	pthread_t thread;
	void *stamper;

	if (pthread_create(&thread, NULL, run, &first) || pthread_join(thread, &stamper))
		errx(1, "cannot run a thread");
	return stamper;
}

/* Its open files and its mappings, added up. */
static long resources_count(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	DIR *files = opendir("/proc/self/fd");
	long count = 0;

	if (!maps || !files)
		err(1, "cannot read /proc");
	for (int byte; (byte = fgetc(maps)) != EOF;)
		count += byte == '\n';
	while (readdir(files))
		count++;
	fclose(maps);
	closedir(files);
	return count;
}

/* @count threads stamp ten messages each and exit. Only every third stamper is closed, and late. */
static void threads(uint64_t count)
{
	long before = 0;

	for (uint64_t i = 0; i < count; i++) {
		struct lsk_stamper *stamper = thread_run(thread_stamp, 10 * i);

		lsk_stamper_enable(stamper, 1);
		if (lsk_stamper_is_recording(stamper))
			errx(1, "the stamper of a thread that has exited is recording");
		if (i % 3 == 2)
			lsk_stamper_close(stamper);
		/* libc keeps the first thread's stack and heap for the next. */
		if (!i)
			before = resources_count();
	}
	if (resources_count() != before)
		errx(1, "files and mappings went from %ld to %ld", before, resources_count());
}

static void *thread_open_cancelled(void *shared)
{
	pthread_cancel(pthread_self());
	__atomic_store_n((struct lsk_stamper **)shared, stamper_open(), __ATOMIC_RELEASE);
	return shared;
}

/* Each thread's stamper is in use here all through its exit, and is closed after that. */
static void exits(uint64_t count)
{
	size_t before = 0;

	config.slots = LSK_STAMP_MIN_SLOTS;
	mallopt(M_ARENA_MAX, 1);
	for (uint64_t i = 0; i < count; i++) {
		struct lsk_stamper *stamper = NULL;
		pthread_t thread;
		void *result;

		if (pthread_create(&thread, NULL, thread_open_cancelled, &stamper))
			errx(1, "cannot start a thread");
		while (pthread_tryjoin_np(thread, &result))
			lsk_stamper_is_recording(__atomic_load_n(&stamper, __ATOMIC_ACQUIRE));
		if (result == PTHREAD_CANCELED)
			errx(1, "the header has a cancellation point");
		lsk_stamper_close(stamper);
		if (i == 10)
			before = mallinfo2().uordblks;
	}
	if (mallinfo2().uordblks > before + 10 * sizeof(struct lsk_stamper))
		errx(1, "closed stampers are not freed");
}

static void threads_on_request(uint64_t count)
{
	puts("ready");
	fflush(stdout);
	if (getchar() != EOF)
		threads(count);
}

static void last_message_stamp(void *stamper)
{
	messages_stamp(stamper, 100, 1);
	lsk_stamper_close(stamper);
}

/* Its key is younger than the header's, so its destructor comes later in each round. */
static void *thread_stamp_to_the_last(void *first)
{
	pthread_key_t key;
	void *stamper = thread_stamp(first);

	pthread_key_create(&key, last_message_stamp);
	pthread_setspecific(key, stamper);
	return NULL;
}

static void destructor(uint64_t count)
{
	while (count--)
		thread_run(thread_stamp_to_the_last, 0);
}

/* Forks twice into a session of its own, and stamps only once both its elders have gone. */
static void daemonise(uint64_t count)
{
	if (fork() || setsid() < 0 || fork())
		return;
	usleep(300000);
	plain(count);
}

static void flood(uint64_t count)
{
	config.slots = LSK_STAMP_MIN_SLOTS;
	plain(count);
}

/* Until it is killed, each message takes a page fault. */
static void faults(uint64_t first)
{
	struct lsk_stamper *stamper = stamper_open();
	char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (uint64_t id = first; page != MAP_FAILED; id++) {
		madvise(page, 1, MADV_DONTNEED);
		lsk_stamp_begin(stamper, id);
		*page = 1;
		lsk_stamp_end(stamper, id, FIRST);
		usleep(10000);
	}
}

static void *thread_stamp_for_ever(void *first)
{
	struct lsk_stamper *stamper = stamper_open();

	for (uint64_t id = *(uint64_t *)first;; id++) {
		messages_stamp(stamper, id, 1);
		usleep(1000);
	}
	return NULL;
}

/* Two threads stamp until the process is killed, the second from id @first on. */
static void pair(uint64_t first)
{
	uint64_t zero = 0;
	pthread_t other;

	if (pthread_create(&other, NULL, thread_stamp_for_ever, &first))
		errx(1, "cannot start a thread");
	thread_stamp_for_ever(&zero);
}

/* Stamps @count messages for each line of its input, and answers whether that was recorded. */
static void serve(uint64_t count)
{
	struct lsk_stamper *stamper;
	char line[16];

	config.slots = 1024;
	stamper = stamper_open();
	puts("ready");
	for (uint64_t id = 0; !fflush(stdout) && fgets(line, sizeof(line), stdin);) {
		if (line[0] == 's')
			messages_stamp(stamper, id++ * count, count);
		puts(lsk_stamper_is_recording(stamper) ? "on" : "off");
	}
}

/* Each message goes through a pipe to a child, which first tries its parent's stamper. */
static void hand_over(uint64_t count)
{
	struct lsk_stamper *stamper = stamper_open();
	int ends[2];
	uint64_t id;

	if (pipe(ends))
		err(1, "cannot make a pipe");
	if (!fork()) {
		close(ends[1]);
		messages_stamp(stamper, count, 5);
		lsk_stamper_close(stamper);
		stamper = stamper_open();
		while (read(ends[0], &id, sizeof(id)) == sizeof(id)) {
			lsk_stamp(stamper, id, SECOND);
			lsk_stamp_end(stamper, id, THIRD);
		}
		_exit(0);
	}
	for (id = 0; id < count; id++) {
		lsk_stamp_begin(stamper, id);
		lsk_stamp(stamper, id, FIRST);
		if (write(ends[1], &id, sizeof(id)) != sizeof(id))
			err(1, "cannot hand over");
	}
	close(ends[1]);
	wait(NULL);
}

/* Each message arrived WAIT_NS ago, by each clock in turn. */
static void late(uint64_t count)
{
	static const clockid_t ids[] = { CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW,
					 CLOCK_TAI };
	struct lsk_stamper *stamper = stamper_open();

	usleep(50000);
	for (uint64_t id = 0; id < count; id++) {
		struct timespec now;

		clock_gettime(ids[id % 4], &now);
		lsk_stamp_begin_at(stamper, id, LSK_CLOCK_REALTIME + id % 4,
				   now.tv_sec * 1000000000ULL + now.tv_nsec - WAIT_NS);
		lsk_stamp_end(stamper, id, FIRST);
	}
}

static void scribble(uint64_t seed)
{
	struct lsk_stamper *stamper;
	struct lsk_stamp_ring *ring;

	config.slots = 256;
	stamper = stamper_open();
	ring = lsk_stamp_writer_ring(stamper->writer);
	messages_stamp(stamper, 0, 20);
	drain_await(ring);
	if (!ftruncate(stamper->writer->fd, 0))
		errx(1, "the ring could be shrunk");

	for (int round = 0; round < 300; round++) {
		size_t words = lsk_stamp_ring_size(config.slots) / sizeof(uint64_t);

		messages_stamp(stamper, 100 + round * 10, 10);
		for (int i = 0; i < 200; i++) {
			uint64_t *word = (uint64_t *)ring + lsk_random_below(&seed, words);
			uint64_t noise = lsk_random_below(&seed, UINT64_MAX);

			/* Whatever it does to its state, it would only switch itself off. */
			if ((void *)word != &ring->state)
				*word = noise >> lsk_random_below(&seed, 64);
		}
		if (round % 16 == 0)
			ring->head += lsk_random_below(&seed, 1024) - 512;
		usleep(500);
	}
}

/* After the messages: a stamp from before them all, on an unknown CPU, and then an empty slot. */
static void backdate(uint64_t count)
{
	struct lsk_stamper *stamper = stamper_open();
	struct lsk_stamp_ring *ring = lsk_stamp_writer_ring(stamper->writer);
	struct lsk_stamp_slot early = { .what = LSK_STAMP_CANCEL | UINT64_MAX << 32,
					.id = UINT64_MAX,
					.tsc = lsk_stamp_now() };

	messages_stamp(stamper, 0, count);
	drain_await(ring);
	*lsk_stamp_writer_slot(stamper->writer, ring->head) = early;
	__atomic_store_n(&ring->head, ring->head + 2, __ATOMIC_RELEASE);
	messages_stamp(stamper, count, 1);
}

static void turns_spin(uint64_t turns)
{
	__asm__ __volatile__("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
}

/* The second stage has 2 * (LONG_TURNS - SHORT_TURNS) more instructions than the first. */
static void count_known(uint64_t count)
{
	struct lsk_stamper *stamper = stamper_open();

	for (uint64_t id = 0; id < count; id++) {
		lsk_stamp_begin(stamper, id);
		turns_spin(SHORT_TURNS);
		lsk_stamp(stamper, id, FIRST);
		turns_spin(LONG_TURNS);
		lsk_stamp(stamper, id, SECOND);
		/* An emulated debug kernel takes milliseconds to put a thread to sleep. */
		usleep(30000);
		lsk_stamp_end(stamper, id, THIRD);
	}
}

static long faults_count(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_minflt + usage.ru_majflt;
}

static struct sock_filter filter[] = {
	BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getrusage, 2, 0),
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
	BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
};

/* Laps its ring as its own recorder. It dies of a system call, and fails after a page fault. */
static void sealed(uint64_t count)
{
	struct lsk_stamper *stamper = stamper_open();
	struct lsk_stamp_ring *ring = lsk_stamp_writer_ring(stamper->writer);
	const struct sock_fprog program = { LSK_ARRAY_SIZE(filter), filter };
	long before = 0;

	ring->state |= LSK_STAMP_RECORDING;
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		err(77, "cannot filter system calls");
	for (uint64_t id = 0; id < count; id++) {
		messages_stamp(stamper, id, 1);
		ring->tail = ring->head;
		/* The first messages bring in this program's own code. */
		if (id < 2)
			before = faults_count();
	}
	_exit(faults_count() != before || ring->head != 5 * count);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(uint64_t count);
	} modes[] = {
		{ "plain", plain },
		{ "crash", crash },
		{ "warm", warm },
		{ "flood", flood },
		{ "serve", serve },
		{ "hand-over", hand_over },
		{ "late", late },
		{ "scribble", scribble },
		{ "count", count_known },
		{ "sealed", sealed },
		{ "backdate", backdate },
		{ "threads", threads },
		{ "threads-on-request", threads_on_request },
		{ "destructor", destructor },
		{ "daemon", daemonise },
		{ "pair", pair },
		{ "exits", exits },
		{ "faults", faults },
	};

	for (size_t i = 0; argc == 3 && i < LSK_ARRAY_SIZE(modes); i++) {
		if (strcmp(argv[1], modes[i].name) == 0) {
			modes[i].run(strtoull(argv[2], NULL, 10));
			return 0;
		}
	}
	errx(2, "usage: stamper MODE COUNT");
}
