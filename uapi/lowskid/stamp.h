/* SPDX-License-Identifier: MIT */
/*
 * Stamps: an application marks the stages of each message, `lowskid record` collects the marks,
 * and `lowskid tail` says why the slow messages were slow. This header is all there is, for C99
 * or C++11 and later on x86-64 Linux. Copy it into your tree if you like.
 *
 *	enum { DECODE, BOOK, SEND };
 *	struct lsk_stamp_config config = { .stages = "decode,book,send", .tags = "type" };
 *	struct lsk_stamper *stamper = lsk_stamper_open(&config);	once, in each thread
 *
 *	lsk_stamp_begin(stamper, id);
 *	decode(); lsk_stamp(stamper, id, DECODE);
 *	lsk_stamp_tag(stamper, id, 0, type);
 *	book();   lsk_stamp(stamper, id, BOOK);
 *	send();   lsk_stamp_end(stamper, id, SEND);
 *
 * A stamp ends the stage that it names, which began at the message's previous stamp, in whatever
 * thread or process that was. Stamp before you hand a message over, and again as soon as the next
 * thread has it: the stage between the two is time in a queue. Messages that are in flight together
 * need different ids.
 *
 * The lsk_stamp*() calls make no system call, take no lock, allocate nothing and touch only memory
 * that lsk_stamper_open() has faulted in. While nobody records they are two loads and a test. A
 * full ring drops and counts. They do nothing with a NULL stamper, and are not for signal handlers.
 *
 * A stamper belongs to the thread that opened it, and gives back its memory and its descriptor when
 * that thread exits. After that, and in a forked child, it does nothing; the child opens its own.
 */
#ifndef LOWSKID_STAMP_H
#define LOWSKID_STAMP_H

#if !defined(__x86_64__) || !defined(__linux__)
#error "lowskid's stamps need x86-64 Linux"
#endif

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

#if defined(__has_include)
#if __has_include(<sys/rseq.h>)
#include <sys/rseq.h>
#define LSK_STAMP_HAS_RSEQ 1
#endif
#endif

/*
 * The shared layout. Applications outlive the tool's releases, so later versions only give
 * meaning to reserved fields, state bits and slot kinds, and each side ignores those that it does
 * not know. @version changes only if that promise has to be broken.
 *
 * A ring is a memfd named LSK_STAMP_FILE, sealed against shrinking, which a recorder finds in
 * /proc/PID/fd. The writer holds a POSIX lock on its byte 0, which tells who and whether it is,
 * and the recorder an open-file lock on byte 1, which keeps a second recorder away.
 *
 * A recorder that launches a command also sets LSK_STAMP_ENV to "NAME:TOKEN". The writer then
 * starts recording at once, and sends TOKEN and the memfd to the abstract datagram socket NAME.
 * So no stamp is missed, however short the process's life.
 *
 * A recorder also listens on abstract SOCK_SEQPACKET sockets named LSK_STAMP_SOCKET and a process
 * id, for that process and its descendants, or 0 for every process. A writer without the variable
 * tries its own id, then each ancestor's, then 0. It sends the memfd only to a listener that could
 * have taken it from /proc: root, or its own user if it is dumpable.
 */
#define LSK_STAMP_FILE	  "lowskid-stamps"
#define LSK_STAMP_ENV	  "LOWSKID_STAMPS"
#define LSK_STAMP_SOCKET  "lowskid-stamps-"
#define LSK_STAMP_MAGIC	  UINT64_C(0x504d4154534b534c) /* "LSKSTAMP" */
#define LSK_STAMP_VERSION 1

#define LSK_STAMP_MAX_STAGES	63
#define LSK_STAMP_MAX_TAGS	4
#define LSK_STAMP_MAX_COUNTERS	8
#define LSK_STAMP_MIN_SLOTS	64U
#define LSK_STAMP_DEFAULT_SLOTS (1U << 16)
#define LSK_STAMP_MAX_SLOTS	(1U << 24)

/* Bits of @state. Both sides change it, and only by atomic read-modify-write. */
#define LSK_STAMP_RECORDING 0x01U /* A recorder drains the ring. */
#define LSK_STAMP_ENABLED   0x02U /* The application wants that. */
#define LSK_STAMP_COUNTING  0x04U /* The recorder's @counters can be read with rdpmc. */
#define LSK_STAMP_CLOSED    0x08U /* No more slots will come. */
#define LSK_STAMP_INHERITED 0x10U /* A forked child tried to stamp here. */

/* The groups lie 128 bytes apart, because the hardware fetches cache lines in pairs. */
struct lsk_stamp_ring {
	/* Fixed once @magic is set. */
	uint64_t magic;
	uint32_t version;
	uint32_t slots_offset; /* From the start of this struct. */
	uint32_t nr_slots;     /* A power of two. */
	uint32_t pid;	       /* In the writer's namespace, as is @tid. */
	uint32_t tid;
	uint32_t reserved0;
	uint64_t opened_tsc;
	char thread_name[16];
	uint8_t reserved1[72];

	/* Read by every stamp, and rarely written. */
	uint32_t state;
	uint32_t nr_counters;
	uint32_t counters[LSK_STAMP_MAX_COUNTERS]; /* What rdpmc takes in ECX. */
	uint8_t reserved2[88];

	/* The writer's. Slots are numbered from 0, and slot n lies at n % @nr_slots. */
	uint64_t head;
	uint64_t dropped;
	uint8_t reserved3[112];

	/* The recorder's. */
	uint64_t tail;
	uint8_t reserved4[632];

	/* Fixed: the configuration's lists. */
	char tags[256];
	char stages[2816];
};

enum lsk_stamp_kind {
	LSK_STAMP_BEGIN = 1,
	LSK_STAMP_STAGE = 2, /* index: the stage. */
	LSK_STAMP_END = 3,   /* index: the last stage. */
	LSK_STAMP_TAG = 4,   /* index: the tag. value: its value. */
	/* A BEGIN. index: enum lsk_stamp_clock. value: when the message arrived, by that clock. */
	LSK_STAMP_ARRIVAL = 5,
	LSK_STAMP_CANCEL = 6,
	LSK_STAMP_GAP = 7, /* value: how many stamps were dropped just before. */
	/*
	 * Part @index of a reading that belongs to the next stamp, with three words in @id, @tsc
	 * and @value. The reading is each counter's value, then the TSC.
	 */
	LSK_STAMP_COUNTERS = 8
};

enum lsk_stamp_clock {
	LSK_CLOCK_TSC = 0,
	/* The rest are in nanoseconds. */
	LSK_CLOCK_REALTIME = 1,
	LSK_CLOCK_MONOTONIC = 2,
	LSK_CLOCK_MONOTONIC_RAW = 3,
	LSK_CLOCK_TAI = 4
};

struct lsk_stamp_slot {
	/* Bits 0-7: enum lsk_stamp_kind. 8-15: the index. 32-63: the CPU, negative if unknown. */
	uint64_t what;
	uint64_t id;
	uint64_t tsc;
	uint64_t value;
};

/* What follows is private to one build of an application, and free to change. */

#define LSK_STAMP_PAUSED 0x01U /* Record nothing before lsk_stamper_enable(). */

/* Zero what you do not set. */
struct lsk_stamp_config {
	const char *stages; /* Names between commas. The first is stage 0. */
	const char *tags; /* The same. "symbol:text" shows values as lsk_stamp_text() took them. */
	uint32_t slots;	  /* The ring's size in stamps of 32 bytes, a power of two. */
	uint32_t flags;	  /* LSK_STAMP_PAUSED */
};

/*
 * It has a page to itself, right before the ring. A fork zeroes the child's copy, which disarms
 * the child, and spares the parent a copy-on-write fault.
 */
struct lsk_stamp_writer {
	uint64_t limit; /* Below this head a slot is known to be free, and no gap is owed. */
	uint64_t mask;
	const uint32_t *cpu;
	uint64_t missed; /* Drops that no LSK_STAMP_GAP has told of. */
	uint32_t no_cpu;
	int fd;
};

/*
 * What the application holds. It outlives the writer, because another thread may still enable or
 * close the stamper of one that has exited. The padding keeps other data off its cache line.
 */
struct lsk_stamper {
	char before[56];
	struct lsk_stamp_writer *writer; /* NULL once it is released. */
	struct lsk_stamp_writer *mapping;
	const void *thread;	  /* Its own thread's pointer. */
	struct lsk_stamper *next; /* In its thread's list. */
	uint32_t users;		  /* Of @mapping. The last one unmaps it. */
	uint32_t owners;	  /* The application and a list. The last one frees this. */
	char after[24];
};

#define LSK_STAMP_PAGE	 4096U
#define LSK_STAMP_ON	 (LSK_STAMP_RECORDING | LSK_STAMP_ENABLED)
#define LSK_STAMP_INLINE static inline __attribute__((always_inline, unused))

#ifdef __cplusplus
#define LSK_STAMP_CAST(type, value) static_cast<type>(value)
#define LSK_STAMP_ADDRESS(pointer)  reinterpret_cast<long>(pointer)
#define LSK_STAMP_NULL		    nullptr
#else
#define LSK_STAMP_CAST(type, value) ((type)(value))
#define LSK_STAMP_ADDRESS(pointer)  ((long)(pointer))
#define LSK_STAMP_NULL		    NULL
#endif

LSK_STAMP_INLINE void *lsk_stamp_offset(void *base, ptrdiff_t bytes)
{
	return LSK_STAMP_CAST(char *, base) + bytes;
}

LSK_STAMP_INLINE struct lsk_stamp_ring *lsk_stamp_writer_ring(struct lsk_stamp_writer *writer)
{
	return LSK_STAMP_CAST(struct lsk_stamp_ring *, lsk_stamp_offset(writer, LSK_STAMP_PAGE));
}

LSK_STAMP_INLINE struct lsk_stamp_slot *lsk_stamp_writer_slot(struct lsk_stamp_writer *writer,
							      uint64_t n)
{
	void *slots = lsk_stamp_writer_ring(writer) + 1;

	return LSK_STAMP_CAST(struct lsk_stamp_slot *, slots) + (n & writer->mask);
}

/* The TSC. The compiler keeps memory accesses on their side of it, but the CPU need not. */
LSK_STAMP_INLINE uint64_t lsk_stamp_now(void)
{
	uint64_t low, high;

	__asm__ __volatile__("rdtsc" : "=a"(low), "=d"(high) : : "memory");
	return high << 32 | low;
}

/* The TSC after all earlier instructions have finished, and before any later one starts. */
LSK_STAMP_INLINE uint64_t lsk_stamp_now_fenced(void)
{
	uint64_t low, high;

	__asm__ __volatile__("lfence\n\trdtsc\n\tlfence" : "=a"(low), "=d"(high) : : "memory");
	return high << 32 | low;
}

LSK_STAMP_INLINE uint64_t lsk_stamp_rdpmc(uint32_t counter)
{
	uint64_t low, high;

	__asm__ __volatile__("rdpmc" : "=a"(low), "=d"(high) : "c"(counter) : "memory");
	return high << 32 | low;
}

LSK_STAMP_INLINE void lsk_stamp_writer_fill(struct lsk_stamp_writer *writer, uint64_t n,
					    uint32_t what, uint64_t id, uint64_t tsc,
					    uint64_t value)
{
	struct lsk_stamp_slot *slot = lsk_stamp_writer_slot(writer, n);
	uint64_t cpu = __atomic_load_n(writer->cpu, __ATOMIC_RELAXED);
	uint32_t kind = what & 0xff;

	slot->what = cpu << 32 | what;
	slot->id = id;
	slot->tsc = tsc;
	if (kind > LSK_STAMP_END)
		slot->value = value;
}

/* Writes a reading from slot @head on, and returns the slot after it. */
static inline uint64_t lsk_stamp_writer_count(struct lsk_stamp_writer *writer, uint64_t head)
{
	struct lsk_stamp_ring *ring = lsk_stamp_writer_ring(writer);
	uint32_t count = __atomic_load_n(&ring->nr_counters, __ATOMIC_RELAXED);
	uint64_t words[LSK_STAMP_MAX_COUNTERS + 1] = { 0 };
	uint32_t i;

	if (count > LSK_STAMP_MAX_COUNTERS)
		return head;
	__asm__ __volatile__("lfence" : : : "memory");
	for (i = 0; i < count; i++)
		words[i] = lsk_stamp_rdpmc(__atomic_load_n(&ring->counters[i], __ATOMIC_RELAXED));
	words[count] = lsk_stamp_now_fenced();
	for (i = 0; i <= count; i += 3)
		lsk_stamp_writer_fill(writer, head++, LSK_STAMP_COUNTERS | i / 3 << 8, words[i],
				      words[i + 1], words[i + 2]);
	return head;
}

/* A stamp that has to look at the tail, tell of a gap or read counters. */
static __attribute__((noinline, unused)) void lsk_stamp_writer_put_slowly(
	struct lsk_stamp_writer *writer, uint32_t what, uint64_t id, uint64_t tsc, uint64_t value)
{
	const uint64_t most = 5; /* A gap, a reading and the stamp. */
	struct lsk_stamp_ring *ring = lsk_stamp_writer_ring(writer);
	/* Acquire: the counters' numbers were written before LSK_STAMP_COUNTING. */
	uint32_t state = __atomic_load_n(&ring->state, __ATOMIC_ACQUIRE);
	uint64_t head = __atomic_load_n(&ring->head, __ATOMIC_RELAXED);
	uint32_t kind = what & 0xff;

	if (!writer->mask) {
		if (!(state & LSK_STAMP_INHERITED))
			__atomic_fetch_or(&ring->state, LSK_STAMP_INHERITED, __ATOMIC_RELAXED);
		return;
	}
	/* Acquire: the recorder has finished with the slots before its tail. */
	if (head + most > writer->limit)
		writer->limit = __atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE) + writer->mask + 1;
	if (head + most > writer->limit) {
		uint64_t dropped = __atomic_load_n(&ring->dropped, __ATOMIC_RELAXED);

		__atomic_store_n(&ring->dropped, dropped + 1, __ATOMIC_RELAXED);
		writer->missed++;
		writer->limit = 0;
		return;
	}

	if (writer->missed)
		lsk_stamp_writer_fill(writer, head++, LSK_STAMP_GAP, 0, tsc, writer->missed);
	writer->missed = 0;
	if ((state & LSK_STAMP_COUNTING) && kind != LSK_STAMP_TAG && kind != LSK_STAMP_CANCEL)
		head = lsk_stamp_writer_count(writer, head);
	lsk_stamp_writer_fill(writer, head, what, id, tsc, value);
	__atomic_store_n(&ring->head, head + 1, __ATOMIC_RELEASE);
}

LSK_STAMP_INLINE struct lsk_stamp_writer *lsk_stamper_writer(struct lsk_stamper *stamper)
{
	return stamper ? __atomic_load_n(&stamper->writer, __ATOMIC_RELAXED) : LSK_STAMP_NULL;
}

LSK_STAMP_INLINE void lsk_stamper_put(struct lsk_stamper *stamper, uint32_t kind, uint32_t index,
				      uint64_t id, uint64_t value, int fenced)
{
	struct lsk_stamp_writer *writer = lsk_stamper_writer(stamper);
	uint32_t what = kind | (index < 0xff ? index : 0xff) << 8;
	struct lsk_stamp_ring *ring;
	uint64_t head, tsc;
	uint32_t state;

	if (!writer)
		return;
	ring = lsk_stamp_writer_ring(writer);
	state = __atomic_load_n(&ring->state, __ATOMIC_RELAXED);
	if ((state & LSK_STAMP_ON) != LSK_STAMP_ON)
		return;

	tsc = fenced ? lsk_stamp_now_fenced() : lsk_stamp_now();
	head = __atomic_load_n(&ring->head, __ATOMIC_RELAXED);
	if (__builtin_expect(head >= writer->limit || (state & LSK_STAMP_COUNTING), 0)) {
		lsk_stamp_writer_put_slowly(writer, what, id, tsc, value);
		return;
	}
	lsk_stamp_writer_fill(writer, head, what, id, tsc, value);
	/* Release: the slot is whole before the recorder can see it. */
	__atomic_store_n(&ring->head, head + 1, __ATOMIC_RELEASE);
}

/* The message arrives now. */
LSK_STAMP_INLINE void lsk_stamp_begin(struct lsk_stamper *stamper, uint64_t id)
{
	lsk_stamper_put(stamper, LSK_STAMP_BEGIN, 0, id, 0, 0);
}

/*
 * The message arrived at @time, such as a NIC's stamp or the time at which it should have been
 * sent. The wait from then to now becomes the stage "arrival".
 */
LSK_STAMP_INLINE void lsk_stamp_begin_at(struct lsk_stamper *stamper, uint64_t id,
					 enum lsk_stamp_clock clock, uint64_t time)
{
	lsk_stamper_put(stamper, LSK_STAMP_ARRIVAL, clock, id, time, 0);
}

/* The message has finished @stage. */
LSK_STAMP_INLINE void lsk_stamp(struct lsk_stamper *stamper, uint64_t id, uint32_t stage)
{
	lsk_stamper_put(stamper, LSK_STAMP_STAGE, stage, id, 0, 0);
}

/* The message has finished @stage, its last. */
LSK_STAMP_INLINE void lsk_stamp_end(struct lsk_stamper *stamper, uint64_t id, uint32_t stage)
{
	lsk_stamper_put(stamper, LSK_STAMP_END, stage, id, 0, 0);
}

/* For stages of about 100 ns, whose work the CPU would otherwise move across the stamp. */
LSK_STAMP_INLINE void lsk_stamp_begin_fenced(struct lsk_stamper *stamper, uint64_t id)
{
	lsk_stamper_put(stamper, LSK_STAMP_BEGIN, 0, id, 0, 1);
}

LSK_STAMP_INLINE void lsk_stamp_fenced(struct lsk_stamper *stamper, uint64_t id, uint32_t stage)
{
	lsk_stamper_put(stamper, LSK_STAMP_STAGE, stage, id, 0, 1);
}

LSK_STAMP_INLINE void lsk_stamp_end_fenced(struct lsk_stamper *stamper, uint64_t id, uint32_t stage)
{
	lsk_stamper_put(stamper, LSK_STAMP_END, stage, id, 0, 1);
}

/* Anywhere between the message's beginning and its end. */
LSK_STAMP_INLINE void lsk_stamp_tag(struct lsk_stamper *stamper, uint64_t id, uint32_t tag,
				    uint64_t value)
{
	lsk_stamper_put(stamper, LSK_STAMP_TAG, tag, id, value, 0);
}

/* The message will have no end, and is to be left out. */
LSK_STAMP_INLINE void lsk_stamp_cancel(struct lsk_stamper *stamper, uint64_t id)
{
	lsk_stamper_put(stamper, LSK_STAMP_CANCEL, 0, id, 0, 0);
}

/* The first eight bytes of @text, as the value of a ":text" tag. */
LSK_STAMP_INLINE uint64_t lsk_stamp_text(const char *text)
{
	uint64_t value = 0;
	unsigned int i;

	for (i = 0; i < 8 && text[i]; i++)
		value |= LSK_STAMP_CAST(uint64_t, text[i] & 0xff) << 8 * i;
	return value;
}

static inline size_t lsk_stamp_ring_size(uint32_t nr_slots)
{
	return sizeof(struct lsk_stamp_ring) + nr_slots * sizeof(struct lsk_stamp_slot);
}

/* Keeps the ring mapped while another thread uses it. 0 if it has gone already. */
static inline int lsk_stamper_hold(struct lsk_stamper *stamper)
{
	uint32_t users = __atomic_load_n(&stamper->users, __ATOMIC_RELAXED);

	while (users && !__atomic_compare_exchange_n(&stamper->users, &users, users + 1, 0,
						     __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
		continue;
	return users != 0;
}

static inline void lsk_stamper_unhold(struct lsk_stamper *stamper)
{
	struct lsk_stamp_writer *writer = stamper->mapping;

	if (!__atomic_sub_fetch(&stamper->users, 1, __ATOMIC_ACQ_REL))
		munmap(writer, LSK_STAMP_PAGE + lsk_stamp_ring_size(
							lsk_stamp_writer_ring(writer)->nr_slots));
}

LSK_STAMP_INLINE void *lsk_stamp_thread_pointer(void)
{
	void *thread;

	__asm__("mov {%%fs:0, %0|%0, qword ptr fs:0}" : "=r"(thread));
	return thread;
}

LSK_STAMP_INLINE int lsk_stamp_writer_is_recording(struct lsk_stamp_writer *writer)
{
	return writer && writer->mask &&
	       (__atomic_load_n(&lsk_stamp_writer_ring(writer)->state, __ATOMIC_RELAXED) &
		LSK_STAMP_ON) == LSK_STAMP_ON;
}

/* Whether stamps are being recorded now. Any thread may call it. */
LSK_STAMP_INLINE int lsk_stamper_is_recording(struct lsk_stamper *stamper)
{
	int recording;

	if (!stamper || stamper->thread == lsk_stamp_thread_pointer())
		return lsk_stamp_writer_is_recording(lsk_stamper_writer(stamper));
	if (!lsk_stamper_hold(stamper))
		return 0;
	recording = lsk_stamp_writer_is_recording(lsk_stamper_writer(stamper));
	lsk_stamper_unhold(stamper);
	return recording;
}

/* Lets stamps be recorded, after a warm-up, or stops that. Any thread may call it. */
static inline void lsk_stamper_enable(struct lsk_stamper *stamper, int on)
{
	uint32_t *state;

	if (!stamper || !lsk_stamper_hold(stamper))
		return;
	state = &lsk_stamp_writer_ring(stamper->mapping)->state;
	if (stamper->mapping->mask && on)
		__atomic_fetch_or(state, LSK_STAMP_ENABLED, __ATOMIC_RELAXED);
	else if (stamper->mapping->mask)
		__atomic_fetch_and(state, ~LSK_STAMP_ENABLED, __ATOMIC_RELAXED);
	lsk_stamper_unhold(stamper);
}

/* Linux's own numbers and calls, which libc hides from a program built to a strict standard. */
enum {
	LSK_STAMP_MFD_FLAGS = 0x3, /* MFD_CLOEXEC | MFD_ALLOW_SEALING */
	LSK_STAMP_F_ADD_SEALS = 1033,
	LSK_STAMP_SEALS = 0x7, /* F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW */
	LSK_STAMP_MAP_ANONYMOUS = 0x20,
	LSK_STAMP_MADV_WIPEONFORK = 18,
	LSK_STAMP_O_CLOEXEC = 02000000,
	LSK_STAMP_RTLD_FLAGS = 0x5, /* RTLD_LAZY | RTLD_NOLOAD */
	LSK_STAMP_SO_PEERCRED = 17,
	LSK_STAMP_PR_GET_DUMPABLE = 3,
	LSK_STAMP_PR_GET_NAME = 16
};

static inline int lsk_stamp_syscall(long number, long a, long b, long c)
{
	__asm__ __volatile__("syscall"
			     : "+a"(number)
			     : "D"(a), "S"(b), "d"(c)
			     : "rcx", "r11", "memory");
	if (number >= 0)
		return LSK_STAMP_CAST(int, number);
	errno = LSK_STAMP_CAST(int, -number);
	return -1;
}

static inline int lsk_stamp_list_fits(const char *list, size_t room, unsigned int most)
{
	unsigned int names = 1;
	size_t i;

	for (i = 0; list && list[i]; i++)
		names += list[i] == ',';
	return i < room && names <= most;
}

/* To the abstract socket whose name is the @length bytes at @name. */
static inline int lsk_stamp_connect(int sock, const char *name, size_t length)
{
	struct sockaddr_un address;

	if (!length || length >= sizeof(address.sun_path))
		return -1;
	memset(&address, 0, sizeof(address));
	address.sun_family = AF_UNIX;
	memcpy(address.sun_path + 1, name, length);
	return lsk_stamp_syscall(SYS_connect, sock, LSK_STAMP_ADDRESS(&address),
				 LSK_STAMP_CAST(long, sizeof(address.sun_family) + 1 + length));
}

/* A socket to the recorder that launched this process, or -1. @token is what to send it. */
static inline int lsk_stamp_launcher_find(const char **token)
{
	const char *address = getenv(LSK_STAMP_ENV);
	const char *colon = address ? strchr(address, ':') : LSK_STAMP_NULL;
	struct timeval patience = { 1, 0 };
	int sock = colon ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;

	if (sock < 0)
		return -1;
	if (lsk_stamp_connect(sock, address, LSK_STAMP_CAST(size_t, colon - address))) {
		close(sock);
		return -1;
	}
	setsockopt(sock, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	*token = colon + 1;
	return sock;
}

/* 0 if it is not known. */
static inline long lsk_stamp_parent_find(long pid)
{
	char path[32], text[128] = { 0 };
	const char *name_end;
	ssize_t size;
	int fd;

	snprintf(path, sizeof(path), "/proc/%ld/stat", pid);
	fd = open(path, O_RDONLY | LSK_STAMP_O_CLOEXEC);
	if (fd < 0)
		return 0;
	size = read(fd, text, sizeof(text) - 1);
	close(fd);
	/* "PID (NAME) STATE PARENT", where the name may hold anything. */
	name_end = size > 0 ? strrchr(text, ')') : LSK_STAMP_NULL;
	return name_end && strlen(name_end) > 4 ? strtol(name_end + 4, LSK_STAMP_NULL, 10) : 0;
}

static inline int lsk_stamp_peer_is_trusted(int sock)
{
	uint32_t peer[3]; /* struct ucred: the process, the user and the group. */
	socklen_t size = sizeof(peer);

	if (getsockopt(sock, SOL_SOCKET, LSK_STAMP_SO_PEERCRED, peer, &size))
		return 0;
	return !peer[1] || (peer[1] == geteuid() &&
			    lsk_stamp_syscall(SYS_prctl, LSK_STAMP_PR_GET_DUMPABLE, 0, 0) == 1);
}

/* A socket to a recorder that follows this process or an ancestor, or -1. It never waits. */
static inline int lsk_stamp_follower_find(void)
{
	int sock = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	long pid = getpid();
	int failed = sock < 0;
	char name[48];

	while (sock >= 0) {
		snprintf(name, sizeof(name), LSK_STAMP_SOCKET "%ld", pid);
		failed = lsk_stamp_connect(sock, name, strlen(name));
		if (!failed || !pid)
			break;
		pid = lsk_stamp_parent_find(pid);
	}
	if (!failed && lsk_stamp_peer_is_trusted(sock))
		return sock;
	if (sock >= 0)
		close(sock);
	return -1;
}

/* A socket to this process's recorder, or -1. @token is what to send it. */
static inline int lsk_stamp_recorder_find(const char **token)
{
	int sock;

	*token = "ring";
	/* A set-user-ID program shows its memory to nobody that its caller names. */
	if (getauxval(AT_SECURE))
		return -1;
	sock = lsk_stamp_launcher_find(token);
	return sock >= 0 ? sock : lsk_stamp_follower_find();
}

/* Hands @fd to the recorder. */
static inline int lsk_stamp_announce(int sock, const char *token, int fd)
{
	uint64_t control[3] = { 0 }; /* @rights, then the descriptor. */
	struct cmsghdr rights;
	struct msghdr message;
	struct iovec payload;
	char text[64];
	ssize_t sent;

	payload.iov_len = strlen(token);
	if (payload.iov_len > sizeof(text))
		return -1;
	payload.iov_base = memcpy(text, token, payload.iov_len);

	memset(&rights, 0, sizeof(rights));
	rights.cmsg_len = sizeof(rights) + sizeof(fd);
	rights.cmsg_level = SOL_SOCKET;
	rights.cmsg_type = SCM_RIGHTS;
	memcpy(control, &rights, sizeof(rights));
	memcpy(&control[2], &fd, sizeof(fd));

	memset(&message, 0, sizeof(message));
	message.msg_iov = &payload;
	message.msg_iovlen = 1;
	message.msg_control = control;
	message.msg_controllen = rights.cmsg_len;
	do
		sent = sendmsg(sock, &message, MSG_NOSIGNAL);
	while (sent < 0 && errno == EINTR);
	return sent < 0 ? -1 : 0;
}

static inline int lsk_stamp_file_create(size_t size)
{
	int fd = lsk_stamp_syscall(SYS_memfd_create, LSK_STAMP_ADDRESS(LSK_STAMP_FILE),
				   LSK_STAMP_MFD_FLAGS, 0);
	struct flock lock;

	if (fd < 0)
		return -1;
	memset(&lock, 0, sizeof(lock));
	lock.l_type = F_WRLCK;
	lock.l_len = 1;
	if (lsk_stamp_syscall(SYS_ftruncate, fd, LSK_STAMP_CAST(long, size), 0) ||
	    fcntl(fd, LSK_STAMP_F_ADD_SEALS, LSK_STAMP_SEALS) || fcntl(fd, F_SETLK, &lock)) {
		close(fd);
		return -1;
	}
	return fd;
}

static inline struct lsk_stamp_writer *lsk_stamp_writer_map(int fd, size_t size)
{
	void *base = mmap(LSK_STAMP_NULL, LSK_STAMP_PAGE + size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | LSK_STAMP_MAP_ANONYMOUS, -1, 0);
	void *ring;

	if (base == MAP_FAILED)
		return LSK_STAMP_NULL;
	ring = lsk_stamp_offset(base, LSK_STAMP_PAGE);
	if (mmap(ring, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) != ring ||
	    lsk_stamp_syscall(SYS_madvise, LSK_STAMP_ADDRESS(base), LSK_STAMP_PAGE,
			      LSK_STAMP_MADV_WIPEONFORK)) {
		munmap(base, LSK_STAMP_PAGE + size);
		return LSK_STAMP_NULL;
	}
	/* Take every page fault now. */
	memset(ring, 0, size);
	return LSK_STAMP_CAST(struct lsk_stamp_writer *, base);
}

/* Where the kernel keeps this thread's CPU number up to date, if libc has asked it to. */
static inline const uint32_t *lsk_stamp_writer_find_cpu(struct lsk_stamp_writer *writer)
{
#ifdef LSK_STAMP_HAS_RSEQ
	void *thread = lsk_stamp_thread_pointer();

	if (__rseq_size)
		return &LSK_STAMP_CAST(struct rseq *, lsk_stamp_offset(thread, __rseq_offset))
				->cpu_id;
#endif
	writer->no_cpu = UINT32_MAX;
	return &writer->no_cpu;
}

/* Fills in the ring's header, and hands the ring to a recorder if there is one. */
static inline void lsk_stamp_ring_publish(struct lsk_stamp_ring *ring, int fd,
					  const struct lsk_stamp_config *config)
{
	const char *token;
	int recorder;

	ring->version = LSK_STAMP_VERSION;
	ring->slots_offset = sizeof(*ring);
	ring->pid = LSK_STAMP_CAST(uint32_t, getpid());
	ring->tid = LSK_STAMP_CAST(uint32_t, lsk_stamp_syscall(SYS_gettid, 0, 0, 0));
	ring->opened_tsc = lsk_stamp_now();
	lsk_stamp_syscall(SYS_prctl, LSK_STAMP_PR_GET_NAME, LSK_STAMP_ADDRESS(ring->thread_name),
			  0);
	if (config->stages)
		memcpy(ring->stages, config->stages, strlen(config->stages) + 1);
	if (config->tags)
		memcpy(ring->tags, config->tags, strlen(config->tags) + 1);

	recorder = lsk_stamp_recorder_find(&token);
	ring->state = (config->flags & LSK_STAMP_PAUSED ? 0 : LSK_STAMP_ENABLED) |
		      (recorder >= 0 ? LSK_STAMP_RECORDING : 0);
	/* Release: a recorder that sees the magic sees all of the above. */
	__atomic_store_n(&ring->magic, LSK_STAMP_MAGIC, __ATOMIC_RELEASE);
	if (recorder < 0)
		return;
	if (lsk_stamp_announce(recorder, token, fd))
		__atomic_fetch_and(&ring->state, ~LSK_STAMP_RECORDING, __ATOMIC_RELAXED);
	close(recorder);
}

static inline struct lsk_stamp_writer *lsk_stamp_writer_open(const struct lsk_stamp_config *config,
							     uint32_t nr_slots)
{
	int fd = lsk_stamp_file_create(lsk_stamp_ring_size(nr_slots));
	struct lsk_stamp_writer *writer;

	if (fd < 0)
		return LSK_STAMP_NULL;
	writer = lsk_stamp_writer_map(fd, lsk_stamp_ring_size(nr_slots));
	if (!writer) {
		close(fd);
		return LSK_STAMP_NULL;
	}
	writer->mask = nr_slots - 1;
	writer->cpu = lsk_stamp_writer_find_cpu(writer);
	writer->fd = fd;
	lsk_stamp_writer_ring(writer)->nr_slots = nr_slots;
	lsk_stamp_ring_publish(lsk_stamp_writer_ring(writer), fd, config);
	return writer;
}

/* Gives back the ring. A recorder has its own mapping, and still takes what was stamped. */
static inline void lsk_stamper_release(struct lsk_stamper *stamper)
{
	struct lsk_stamp_writer *writer =
		__atomic_exchange_n(&stamper->writer, LSK_STAMP_NULL, __ATOMIC_ACQ_REL);

	if (!writer)
		return;
	if (writer->mask) {
		/* Release: the last head is there to be read. */
		__atomic_fetch_or(&lsk_stamp_writer_ring(writer)->state, LSK_STAMP_CLOSED,
				  __ATOMIC_RELEASE);
		/* Unlike close(), this is no cancellation point. */
		lsk_stamp_syscall(SYS_close, writer->fd, 0, 0);
	}
	lsk_stamper_unhold(stamper);
}

/* Each source file that opens stampers has one. */
struct lsk_stamp_threads {
	pthread_once_t once;
	int has_keys;
	pthread_key_t list_key;	   /* A thread's stampers. */
	pthread_key_t library_key; /* Its reference to this library, for libc to drop. */
	/* Those that no thread's list holds, so that a leak checker can reach them. */
	struct lsk_stamper *kept;
	long until_sweep;
};

static inline struct lsk_stamp_threads *lsk_stamp_threads_get(void)
{
	static struct lsk_stamp_threads threads = { PTHREAD_ONCE_INIT, 0, 0, 0, LSK_STAMP_NULL, 0 };

	return &threads;
}

/*
 * A library must stay loaded while an exiting thread runs its code, so each thread that opens a
 * stamper there holds a reference. Weak names spare a program that has no dlclose() from -ldl.
 */
#if defined(__PIC__) && !defined(__PIE__)
static int lsk_stamp_dladdr(const void *, const char **) __attribute__((weakref("dladdr")));
static void *lsk_stamp_dlopen(const char *, int) __attribute__((weakref("dlopen")));
static void lsk_stamp_dlclose(void *) __attribute__((weakref("dlclose")));
#define LSK_STAMP_DLCLOSE lsk_stamp_dlclose

static inline void *lsk_stamp_library_hold(void)
{
	const char *info[4]; /* Dl_info, which begins with the file's name. */

	if (!lsk_stamp_dladdr || !lsk_stamp_dladdr(lsk_stamp_threads_get(), info))
		return LSK_STAMP_NULL;
	return lsk_stamp_dlopen(info[0], LSK_STAMP_RTLD_FLAGS);
}
#else
#define LSK_STAMP_DLCLOSE LSK_STAMP_NULL

static inline void *lsk_stamp_library_hold(void)
{
	return LSK_STAMP_NULL;
}
#endif

static inline void **lsk_stamp_library_get(void)
{
	static __thread void *library;

	return &library;
}

/* Frees it if the application has closed it, so that only a list holds it. Returns whether it did. */
static inline int lsk_stamper_reap(struct lsk_stamper *stamper)
{
	if (__atomic_load_n(&stamper->owners, __ATOMIC_ACQUIRE) != 1)
		return 0;
	free(stamper);
	return 1;
}

static inline void lsk_stamper_keep(struct lsk_stamper *stamper)
{
	struct lsk_stamper **kept = &lsk_stamp_threads_get()->kept;

	stamper->next = __atomic_load_n(kept, __ATOMIC_RELAXED);
	while (!__atomic_compare_exchange_n(kept, &stamper->next, stamper, 0, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED))
		continue;
}

/* Frees the kept ones that have been closed since. The more stay, the rarer it looks. */
static inline void lsk_stamp_threads_sweep(struct lsk_stamp_threads *threads)
{
	struct lsk_stamper *stamper, *next;
	long stay = 0;

	if (__atomic_sub_fetch(&threads->until_sweep, 1, __ATOMIC_RELAXED) >= 0)
		return;
	stamper = __atomic_exchange_n(&threads->kept, LSK_STAMP_NULL, __ATOMIC_ACQUIRE);
	for (; stamper; stamper = next) {
		next = stamper->next;
		if (lsk_stamper_reap(stamper))
			continue;
		lsk_stamper_keep(stamper);
		stay++;
	}
	__atomic_store_n(&threads->until_sweep, stay, __ATOMIC_RELAXED);
}

static inline void lsk_stamp_thread_exit(void *list)
{
	struct lsk_stamp_threads *threads = lsk_stamp_threads_get();
	struct lsk_stamper *stamper = LSK_STAMP_CAST(struct lsk_stamper *, list), *next;
	static __thread int has_waited;

	/* Come back in the next round, since the application's own destructors may still stamp. */
	if (!has_waited++ && !pthread_setspecific(threads->list_key, list))
		return;
	lsk_stamp_threads_sweep(threads);
	for (; stamper; stamper = next) {
		next = stamper->next;
		lsk_stamper_release(stamper);
		if (!lsk_stamper_reap(stamper))
			lsk_stamper_keep(stamper);
	}
	if (*lsk_stamp_library_get())
		pthread_setspecific(threads->library_key, *lsk_stamp_library_get());
	*lsk_stamp_library_get() = LSK_STAMP_NULL;
}

/* atexit() also runs this when a library is unloaded, and a process has only so many keys. */
static inline void lsk_stamp_threads_stop(void)
{
	struct lsk_stamp_threads *threads = lsk_stamp_threads_get();

	__atomic_store_n(&threads->has_keys, 0, __ATOMIC_RELAXED);
	pthread_key_delete(threads->list_key);
	pthread_key_delete(threads->library_key);
}

static inline void lsk_stamp_threads_start(void)
{
	struct lsk_stamp_threads *threads = lsk_stamp_threads_get();

	threads->has_keys = !pthread_key_create(&threads->list_key, lsk_stamp_thread_exit) &&
			    !pthread_key_create(&threads->library_key, LSK_STAMP_DLCLOSE);
	if (threads->has_keys)
		atexit(lsk_stamp_threads_stop);
}

/* Has the calling thread's exit release @stamper. */
static inline void lsk_stamper_enlist(struct lsk_stamper *stamper)
{
	struct lsk_stamp_threads *threads = lsk_stamp_threads_get();
	struct lsk_stamper **link = &stamper->next, *other;

	pthread_once(&threads->once, lsk_stamp_threads_start);
	if (!__atomic_load_n(&threads->has_keys, __ATOMIC_RELAXED)) {
		lsk_stamper_keep(stamper);
		return;
	}
	stamper->next =
		LSK_STAMP_CAST(struct lsk_stamper *, pthread_getspecific(threads->list_key));
	if (pthread_setspecific(threads->list_key, stamper)) {
		lsk_stamper_keep(stamper);
		return;
	}
	if (!stamper->next)
		*lsk_stamp_library_get() = lsk_stamp_library_hold();

	/* A thread that opens and closes again and again must not pile them up. */
	while ((other = *link)) {
		struct lsk_stamper *next = other->next;

		if (lsk_stamper_reap(other))
			*link = next;
		else
			link = &other->next;
	}
}

/*
 * A ring for the calling thread, which holds one file descriptor. NULL with errno on failure:
 * EINVAL for too many names or a bad size.
 */
static inline struct lsk_stamper *lsk_stamper_open(const struct lsk_stamp_config *config)
{
	uint32_t nr_slots = config->slots ? config->slots : LSK_STAMP_DEFAULT_SLOTS;
	const struct lsk_stamp_ring *ring;
	struct lsk_stamper *stamper;
	int cancel_state;

	if (nr_slots < LSK_STAMP_MIN_SLOTS || nr_slots > LSK_STAMP_MAX_SLOTS ||
	    (nr_slots & (nr_slots - 1)) || (config->flags & ~LSK_STAMP_PAUSED) ||
	    !lsk_stamp_list_fits(config->stages, sizeof(ring->stages), LSK_STAMP_MAX_STAGES) ||
	    !lsk_stamp_list_fits(config->tags, sizeof(ring->tags), LSK_STAMP_MAX_TAGS)) {
		errno = EINVAL;
		return LSK_STAMP_NULL;
	}
	stamper = LSK_STAMP_CAST(struct lsk_stamper *, calloc(1, sizeof(*stamper)));
	if (!stamper)
		return LSK_STAMP_NULL;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	stamper->writer = stamper->mapping = lsk_stamp_writer_open(config, nr_slots);
	pthread_setcancelstate(cancel_state, &cancel_state);
	if (!stamper->writer) {
		free(stamper);
		return LSK_STAMP_NULL;
	}
	stamper->thread = lsk_stamp_thread_pointer();
	stamper->users = 1;
	stamper->owners = 2;
	lsk_stamper_enlist(stamper);
	return stamper;
}

/* What was stamped is still recorded, as it is when a thread or a process ends without this. */
static inline void lsk_stamper_close(struct lsk_stamper *stamper)
{
	if (!stamper)
		return;
	lsk_stamper_release(stamper);
	if (!__atomic_sub_fetch(&stamper->owners, 1, __ATOMIC_ACQ_REL))
		free(stamper);
}

#endif
