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
 * that lsk_stamper_open() has faulted in. While nobody records they are a load and a branch. A
 * full ring drops and counts. They do nothing with a NULL stamper, and are not for signal handlers.
 *
 * A stamper belongs to the thread that opened it. In a forked child it does nothing, and the child
 * opens its own.
 */
#ifndef LOWSKID_STAMP_H
#define LOWSKID_STAMP_H

#if !defined(__x86_64__) || !defined(__linux__)
#error "lowskid's stamps need x86-64 Linux"
#endif

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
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
 */
#define LSK_STAMP_FILE	  "lowskid-stamps"
#define LSK_STAMP_ENV	  "LOWSKID_STAMPS"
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
struct lsk_stamper {
	uint64_t limit; /* Below this head a slot is known to be free, and no gap is owed. */
	uint64_t mask;
	const uint32_t *cpu;
	uint64_t missed; /* Drops that no LSK_STAMP_GAP has told of. */
	uint32_t no_cpu;
	int fd;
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

LSK_STAMP_INLINE struct lsk_stamp_ring *lsk_stamper_ring(struct lsk_stamper *stamper)
{
	return LSK_STAMP_CAST(struct lsk_stamp_ring *, lsk_stamp_offset(stamper, LSK_STAMP_PAGE));
}

LSK_STAMP_INLINE struct lsk_stamp_slot *lsk_stamper_slot(struct lsk_stamper *stamper, uint64_t n)
{
	void *slots = lsk_stamper_ring(stamper) + 1;

	return LSK_STAMP_CAST(struct lsk_stamp_slot *, slots) + (n & stamper->mask);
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

LSK_STAMP_INLINE void lsk_stamper_fill(struct lsk_stamper *stamper, uint64_t n, uint32_t what,
				       uint64_t id, uint64_t tsc, uint64_t value)
{
	struct lsk_stamp_slot *slot = lsk_stamper_slot(stamper, n);
	uint64_t cpu = __atomic_load_n(stamper->cpu, __ATOMIC_RELAXED);
	uint32_t kind = what & 0xff;

	slot->what = cpu << 32 | what;
	slot->id = id;
	slot->tsc = tsc;
	if (kind > LSK_STAMP_END)
		slot->value = value;
}

/* Writes a reading from slot @head on, and returns the slot after it. */
static inline uint64_t lsk_stamper_count(struct lsk_stamper *stamper, uint64_t head)
{
	struct lsk_stamp_ring *ring = lsk_stamper_ring(stamper);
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
		lsk_stamper_fill(stamper, head++, LSK_STAMP_COUNTERS | i / 3 << 8, words[i],
				 words[i + 1], words[i + 2]);
	return head;
}

/* A stamp that has to look at the tail, tell of a gap or read counters. */
static __attribute__((noinline, unused)) void lsk_stamper_put_slowly(struct lsk_stamper *stamper,
								     uint32_t what, uint64_t id,
								     uint64_t tsc, uint64_t value)
{
	const uint64_t most = 5; /* A gap, a reading and the stamp. */
	struct lsk_stamp_ring *ring = lsk_stamper_ring(stamper);
	/* Acquire: the counters' numbers were written before LSK_STAMP_COUNTING. */
	uint32_t state = __atomic_load_n(&ring->state, __ATOMIC_ACQUIRE);
	uint64_t head = __atomic_load_n(&ring->head, __ATOMIC_RELAXED);
	uint32_t kind = what & 0xff;

	if (!stamper->mask) {
		if (!(state & LSK_STAMP_INHERITED))
			__atomic_fetch_or(&ring->state, LSK_STAMP_INHERITED, __ATOMIC_RELAXED);
		return;
	}
	/* Acquire: the recorder has finished with the slots before its tail. */
	if (head + most > stamper->limit)
		stamper->limit = __atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE) + stamper->mask + 1;
	if (head + most > stamper->limit) {
		uint64_t dropped = __atomic_load_n(&ring->dropped, __ATOMIC_RELAXED);

		__atomic_store_n(&ring->dropped, dropped + 1, __ATOMIC_RELAXED);
		stamper->missed++;
		stamper->limit = 0;
		return;
	}

	if (stamper->missed)
		lsk_stamper_fill(stamper, head++, LSK_STAMP_GAP, 0, tsc, stamper->missed);
	stamper->missed = 0;
	if ((state & LSK_STAMP_COUNTING) && kind != LSK_STAMP_TAG && kind != LSK_STAMP_CANCEL)
		head = lsk_stamper_count(stamper, head);
	lsk_stamper_fill(stamper, head, what, id, tsc, value);
	__atomic_store_n(&ring->head, head + 1, __ATOMIC_RELEASE);
}

LSK_STAMP_INLINE void lsk_stamper_put(struct lsk_stamper *stamper, uint32_t kind, uint32_t index,
				      uint64_t id, uint64_t value, int fenced)
{
	uint32_t what = kind | (index < 0xff ? index : 0xff) << 8;
	struct lsk_stamp_ring *ring;
	uint64_t head, tsc;
	uint32_t state;

	if (!stamper)
		return;
	ring = lsk_stamper_ring(stamper);
	state = __atomic_load_n(&ring->state, __ATOMIC_RELAXED);
	if ((state & LSK_STAMP_ON) != LSK_STAMP_ON)
		return;

	tsc = fenced ? lsk_stamp_now_fenced() : lsk_stamp_now();
	head = __atomic_load_n(&ring->head, __ATOMIC_RELAXED);
	if (__builtin_expect(head >= stamper->limit || (state & LSK_STAMP_COUNTING), 0)) {
		lsk_stamper_put_slowly(stamper, what, id, tsc, value);
		return;
	}
	lsk_stamper_fill(stamper, head, what, id, tsc, value);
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

/* Whether stamps are being recorded now. */
LSK_STAMP_INLINE int lsk_stamper_is_recording(struct lsk_stamper *stamper)
{
	return stamper && stamper->mask &&
	       (__atomic_load_n(&lsk_stamper_ring(stamper)->state, __ATOMIC_RELAXED) &
		LSK_STAMP_ON) == LSK_STAMP_ON;
}

/* Lets stamps be recorded, after a warm-up, or stops that. Any thread may call it. */
static inline void lsk_stamper_enable(struct lsk_stamper *stamper, int on)
{
	uint32_t *state;

	if (!stamper || !stamper->mask)
		return;
	state = &lsk_stamper_ring(stamper)->state;
	if (on)
		__atomic_fetch_or(state, LSK_STAMP_ENABLED, __ATOMIC_RELAXED);
	else
		__atomic_fetch_and(state, ~LSK_STAMP_ENABLED, __ATOMIC_RELAXED);
}

/* Linux's own numbers and calls, which libc hides from a program built to a strict standard. */
enum {
	LSK_STAMP_MFD_FLAGS = 0x3, /* MFD_CLOEXEC | MFD_ALLOW_SEALING */
	LSK_STAMP_F_ADD_SEALS = 1033,
	LSK_STAMP_SEALS = 0x7, /* F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW */
	LSK_STAMP_MAP_ANONYMOUS = 0x20,
	LSK_STAMP_MADV_WIPEONFORK = 18,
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

static inline size_t lsk_stamp_ring_size(uint32_t nr_slots)
{
	return sizeof(struct lsk_stamp_ring) + nr_slots * sizeof(struct lsk_stamp_slot);
}

static inline int lsk_stamp_list_fits(const char *list, size_t room, unsigned int most)
{
	unsigned int names = 1;
	size_t i;

	for (i = 0; list && list[i]; i++)
		names += list[i] == ',';
	return i < room && names <= most;
}

/* Hands @fd to the recorder that launched this process. @address is LSK_STAMP_ENV's value. */
static inline int lsk_stamp_announce(const char *address, int fd)
{
	const char *token = strchr(address, ':');
	struct timeval patience = { 1, 0 };
	struct sockaddr_un name;
	uint64_t control[3] = { 0 }; /* @rights, then the descriptor. */
	struct cmsghdr rights;
	struct msghdr message;
	struct iovec payload;
	char text[64];
	size_t length;
	ssize_t sent;
	int sock;

	length = token ? LSK_STAMP_CAST(size_t, token - address) : 0;
	if (!length || length >= sizeof(name.sun_path) || strlen(token) > sizeof(text))
		return -1;
	memset(&name, 0, sizeof(name));
	name.sun_family = AF_UNIX;
	memcpy(name.sun_path + 1, address, length);
	payload.iov_len = strlen(token + 1);
	payload.iov_base = memcpy(text, token + 1, payload.iov_len);

	memset(&rights, 0, sizeof(rights));
	rights.cmsg_len = sizeof(rights) + sizeof(fd);
	rights.cmsg_level = SOL_SOCKET;
	rights.cmsg_type = SCM_RIGHTS;
	memcpy(control, &rights, sizeof(rights));
	memcpy(&control[2], &fd, sizeof(fd));

	memset(&message, 0, sizeof(message));
	message.msg_name = &name;
	message.msg_namelen = LSK_STAMP_CAST(socklen_t, sizeof(name.sun_family) + 1 + length);
	message.msg_iov = &payload;
	message.msg_iovlen = 1;
	message.msg_control = control;
	message.msg_controllen = rights.cmsg_len;

	sock = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (sock < 0)
		return -1;
	setsockopt(sock, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	do
		sent = sendmsg(sock, &message, MSG_NOSIGNAL);
	while (sent < 0 && errno == EINTR);
	close(sock);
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

static inline struct lsk_stamper *lsk_stamper_map(int fd, size_t size)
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
	return LSK_STAMP_CAST(struct lsk_stamper *, base);
}

/* Where the kernel keeps this thread's CPU number up to date, if libc has asked it to. */
static inline const uint32_t *lsk_stamper_find_cpu(struct lsk_stamper *stamper)
{
#ifdef LSK_STAMP_HAS_RSEQ
	void *thread;

	__asm__("mov {%%fs:0, %0|%0, qword ptr fs:0}" : "=r"(thread));
	if (__rseq_size)
		return &LSK_STAMP_CAST(struct rseq *, lsk_stamp_offset(thread, __rseq_offset))
				->cpu_id;
#endif
	stamper->no_cpu = UINT32_MAX;
	return &stamper->no_cpu;
}

/*
 * A ring for the calling thread, which holds one file descriptor. NULL with errno on failure:
 * EINVAL for too many names or a bad size.
 */
static inline struct lsk_stamper *lsk_stamper_open(const struct lsk_stamp_config *config)
{
	uint32_t nr_slots = config->slots ? config->slots : LSK_STAMP_DEFAULT_SLOTS;
	/* A set-user-ID program shows its memory to nobody that its caller names. */
	const char *recorder = getauxval(AT_SECURE) ? LSK_STAMP_NULL : getenv(LSK_STAMP_ENV);
	struct lsk_stamper *stamper;
	struct lsk_stamp_ring *ring;
	int fd;

	if (nr_slots < LSK_STAMP_MIN_SLOTS || nr_slots > LSK_STAMP_MAX_SLOTS ||
	    (nr_slots & (nr_slots - 1)) || (config->flags & ~LSK_STAMP_PAUSED) ||
	    !lsk_stamp_list_fits(config->stages, sizeof(ring->stages), LSK_STAMP_MAX_STAGES) ||
	    !lsk_stamp_list_fits(config->tags, sizeof(ring->tags), LSK_STAMP_MAX_TAGS)) {
		errno = EINVAL;
		return LSK_STAMP_NULL;
	}
	fd = lsk_stamp_file_create(lsk_stamp_ring_size(nr_slots));
	if (fd < 0)
		return LSK_STAMP_NULL;
	stamper = lsk_stamper_map(fd, lsk_stamp_ring_size(nr_slots));
	if (!stamper) {
		close(fd);
		return LSK_STAMP_NULL;
	}
	stamper->mask = nr_slots - 1;
	stamper->cpu = lsk_stamper_find_cpu(stamper);
	stamper->fd = fd;

	ring = lsk_stamper_ring(stamper);
	ring->version = LSK_STAMP_VERSION;
	ring->slots_offset = sizeof(*ring);
	ring->nr_slots = nr_slots;
	ring->pid = LSK_STAMP_CAST(uint32_t, getpid());
	ring->tid = LSK_STAMP_CAST(uint32_t, lsk_stamp_syscall(SYS_gettid, 0, 0, 0));
	ring->opened_tsc = lsk_stamp_now();
	lsk_stamp_syscall(SYS_prctl, LSK_STAMP_PR_GET_NAME, LSK_STAMP_ADDRESS(ring->thread_name),
			  0);
	if (config->stages)
		memcpy(ring->stages, config->stages, strlen(config->stages) + 1);
	if (config->tags)
		memcpy(ring->tags, config->tags, strlen(config->tags) + 1);
	ring->state = (config->flags & LSK_STAMP_PAUSED ? 0 : LSK_STAMP_ENABLED) |
		      (recorder ? LSK_STAMP_RECORDING : 0);
	/* Release: a recorder that sees the magic sees all of the above. */
	__atomic_store_n(&ring->magic, LSK_STAMP_MAGIC, __ATOMIC_RELEASE);

	if (recorder && lsk_stamp_announce(recorder, fd))
		__atomic_fetch_and(&ring->state, ~LSK_STAMP_RECORDING, __ATOMIC_RELAXED);
	return stamper;
}

/* What was stamped is still recorded, as it is when a process exits or crashes without this. */
static inline void lsk_stamper_close(struct lsk_stamper *stamper)
{
	struct lsk_stamp_ring *ring;

	if (!stamper)
		return;
	ring = lsk_stamper_ring(stamper);
	if (stamper->mask) {
		/* Release: the last head is there to be read. */
		__atomic_fetch_or(&ring->state, LSK_STAMP_CLOSED, __ATOMIC_RELEASE);
		close(stamper->fd);
	}
	munmap(stamper, LSK_STAMP_PAGE + lsk_stamp_ring_size(ring->nr_slots));
}

#endif
