// SPDX-License-Identifier: GPL-2.0
#include "capture/sideband/jit.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/containers/search.h"
#include "base/files/file.h"
#include "capture/machine/clock.h"
#include "capture/workload/proc.h"
#include "symbols/jit/jit.h"

#define PIECE_BYTES   (1U << 20)
#define PROCESSES_MAX (1U << 16)
/* A process is seen this much after it has mapped its code, at most. */
#define SEEN_LATE_SECONDS 5

#define POLL_NS 20000000
#define PAIR_NS 500000000
/* Of so many processes, the growth of the map is watched. */
#define WATCHED_MAX 256

/* A map had @size bytes at @seen. Its last line was written at @written. */
struct growth {
	size_t size;
	uint64_t seen;
	uint64_t written;
};

struct jit {
	int directory; /* Its /tmp. */
	uint32_t own_pid;
	time_t started;
	bool borrows;
	bool has_ended;
	LSK_VEC(struct growth) growths;
};

/* In whole seconds, rounded down. */
static time_t start_time_read(uint32_t pid)
{
	g_autofree char *line = lsk_file_read_line("/proc/%u/stat", pid);
	char *field = line ? strrchr(line, ')') : NULL;
	time_t started = time(NULL) - SEEN_LATE_SECONDS;
	struct timespec uptime;

	/* The start, in ticks since the boot, is the 20th field after the name. */
	for (int i = 0; field && i < 20; i++)
		field = strchr(field + 1, ' ');
	if (field && !clock_gettime(CLOCK_BOOTTIME, &uptime))
		started = time(NULL) - 1 - uptime.tv_sec +
			  strtol(field, NULL, 10) / sysconf(_SC_CLK_TCK);
	return started;
}

void lsk_jits_see(struct lsk_jits *jits, uint32_t pid)
{
	struct jit *jit = lsk_map_pointer(&jits->by_pid, pid);
	g_autofree char *path = NULL;

	/* One that maps code itself may have entered a container since its fork. */
	if (jit && !jit->borrows)
		return;
	jit = lsk_map_object(&jits->by_pid, pid, sizeof(*jit));
	jit->borrows = false;
	path = lsk_format("/proc/%u/root/tmp", pid);
	jit->directory = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (jit->directory < 0)
		jit->directory = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
	jit->own_pid = lsk_thread_own_id(pid) ?: pid;
	jit->started = start_time_read(pid);
	lsk_vec_push(&jits->watched, pid);
}

void lsk_jits_see_dump(struct lsk_jits *jits, const struct lsk_seen_mapping *mapping)
{
	int fd = lsk_map_find(&jits->dumps, mapping->pid) ? -1 :
							    lsk_seen_mapping_open_inode(mapping);

	if (fd >= 0)
		lsk_map_insert(&jits->dumps, mapping->pid)->number = fd;
}

/* A server may fork without end, so a child borrows its parent's /tmp and keeps no descriptor. */
void lsk_jits_see_fork(struct lsk_jits *jits, uint32_t parent_pid, uint32_t pid)
{
	const struct jit *parent = lsk_map_pointer(&jits->by_pid, parent_pid);
	struct jit *jit;

	if (!parent || lsk_map_find(&jits->by_pid, pid) || jits->by_pid.count >= PROCESSES_MAX)
		return;
	jit = lsk_map_object(&jits->by_pid, pid, sizeof(*jit));
	*jit = (struct jit){ parent->directory, lsk_thread_own_id(pid) ?: pid, start_time_read(pid),
			     .borrows = true };
	lsk_vec_push(&jits->watched, pid);
}

void lsk_jits_see_exit(struct lsk_jits *jits, uint32_t pid)
{
	struct jit *jit = lsk_map_pointer(&jits->by_pid, pid);

	if (jit)
		jit->has_ended = true;
}

/* By the nearest two pairs. */
static uint64_t monotonic_to_tsc(void *context, uint64_t ns)
{
	const struct lsk_jits *jits = context;
	const struct lsk_clock_pair *pairs = jits->monotonic.items;
	size_t first = lsk_count_before(i, jits->monotonic.count - 2, pairs[i + 1].ns <= ns);

	return ns < pairs[0].ns ? 0 : lsk_clock_to_tsc(&pairs[first], &pairs[first + 1], ns);
}

/* Its times are CLOCK_MONOTONIC's until the end. */
static void growth_note(struct jit *jit, uint64_t now)
{
	g_autofree char *name = lsk_format(LSK_PERF_MAP_NAME, jit->own_pid);
	struct growth *last =
		jit->growths.count ? &jit->growths.items[jit->growths.count - 1] : NULL;
	struct timespec real;
	struct stat file;
	int64_t age;

	if (fstatat(jit->directory, name, &file, AT_SYMLINK_NOFOLLOW))
		return;
	clock_gettime(CLOCK_REALTIME, &real);
	age = lsk_timespec_ns(real) - lsk_timespec_ns(file.st_mtim);
	if (last && last->size == (size_t)file.st_size)
		last->seen = now;
	else
		lsk_vec_push(&jit->growths, (struct growth){ file.st_size, now,
							     now - LSK_MIN((uint64_t)age, now) });
}

void lsk_jits_poll(struct lsk_jits *jits)
{
	const struct lsk_clock_pair now = lsk_clock_pair_read(CLOCK_MONOTONIC);
	const size_t pairs = jits->monotonic.count;
	size_t kept = 0;

	if (!pairs ||
	    (jits->by_pid.count && now.ns - jits->monotonic.items[pairs - 1].ns > PAIR_NS))
		lsk_vec_push(&jits->monotonic, now);
	if (now.ns - jits->polled_ns < POLL_NS)
		return;
	jits->polled_ns = now.ns;
	lsk_vec_for_each(pid, &jits->watched) {
		struct jit *jit = lsk_map_pointer(&jits->by_pid, *pid);

		if (kept < WATCHED_MAX)
			growth_note(jit, now.ns);
		if (kept < WATCHED_MAX && !jit->has_ended)
			jits->watched.items[kept++] = *pid;
	}
	jits->watched.count = kept;
}

/* Any user can create a file of that name, and an earlier process of that id may have left one. */
static char *map_read(const struct jit *jit, size_t *size)
{
	g_autofree char *name = lsk_format(LSK_PERF_MAP_NAME, jit->own_pid);
	int fd = openat(jit->directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	g_autofree char *path = lsk_format("/proc/self/fd/%d", fd);
	char *text = NULL;
	struct stat file;

	if (!fstat(fd, &file) && S_ISREG(file.st_mode) && file.st_mtime >= jit->started) {
		text = lsk_file_read(path, LSK_JIT_BYTES_MAX, size);
		if (!text)
			lsk_warn("%s is left out: %s", name, lsk_error_message());
	}
	if (fd >= 0)
		close(fd);
	return text;
}

static void pieces_spool(struct lsk_spool *spool, enum lsk_chunk_kind kind, uint32_t pid,
			 const char *bytes, size_t size)
{
	for (size_t at = 0; at < size; at += PIECE_BYTES)
		lsk_spool_add(spool, kind, pid, bytes + at, LSK_MIN(size - at, PIECE_BYTES));
}

/* Adds the whole lines of @text up to @end that @timed lacks, as not being there before @ns. */
static void lines_add(GString *timed, struct lsk_jits *jits, const char **text, const char *end,
		      uint64_t ns)
{
	const char *last = end > *text ? memrchr(*text, '\n', end - *text) : NULL;

	if (!last)
		return;
	g_string_append_printf(timed, "# %" PRIx64 "\n", monotonic_to_tsc(jits, ns));
	g_string_append_len(timed, *text, last + 1 - *text);
	*text = last + 1;
}

/* Of the lines that came between two looks, only the last has a time of its own. */
static void map_spool(struct lsk_jits *jits, struct lsk_spool *spool, uint32_t pid, struct jit *jit)
{
	g_autoptr(GString) timed = g_string_new(NULL);
	size_t size = 0;
	g_autofree char *text = map_read(jit, &size);
	const char *rest = text;
	uint64_t seen = 0;

	if (!text)
		return;
	growth_note(jit, jits->monotonic.items[jits->monotonic.count - 1].ns);
	lsk_vec_for_each(growth, &jit->growths) {
		const char *end = text + LSK_MIN(growth->size, size);

		lines_add(timed, jits, &rest, end > text ? end - 1 : end, seen);
		lines_add(timed, jits, &rest, end, LSK_MAX(seen, growth->written));
		seen = growth->seen;
	}
	g_string_append_len(timed, rest, text + size - rest);
	pieces_spool(spool, LSK_CHUNK_JIT, pid, timed->str, timed->len);
}

static void dump_spool(struct lsk_jits *jits, struct lsk_spool *spool, uint32_t pid, int fd)
{
	g_autofree char *path = lsk_format("/proc/self/fd/%d", fd);
	size_t size = 0;
	g_autofree char *bytes = lsk_file_read(path, LSK_JIT_BYTES_MAX, &size);

	if (bytes)
		pieces_spool(spool, LSK_CHUNK_JITDUMP, pid, bytes,
			     lsk_jitdump_convert_times(bytes, size, monotonic_to_tsc, jits));
	else
		lsk_warn("the jitdump of process %u is left out: %s", pid, lsk_error_message());
	close(fd);
}

static void jit_free(void *pointer)
{
	struct jit *jit = pointer;

	if (jit->directory >= 0 && !jit->borrows)
		close(jit->directory);
	lsk_vec_free(&jit->growths);
	free(jit);
}

void lsk_jits_spool(struct lsk_jits *jits, struct lsk_spool *spool)
{
	lsk_vec_push(&jits->monotonic, lsk_clock_pair_read(CLOCK_MONOTONIC));
	lsk_map_for_each(entry, &jits->by_pid)
		map_spool(jits, spool, entry->key, entry->pointer);
	lsk_map_for_each(entry, &jits->dumps)
		dump_spool(jits, spool, entry->key, (int)entry->number);
	lsk_map_free_full(&jits->by_pid, jit_free);
	lsk_map_free(&jits->dumps);
	lsk_vec_free(&jits->watched);
	lsk_vec_free(&jits->monotonic);
}
