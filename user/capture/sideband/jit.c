// SPDX-License-Identifier: GPL-2.0
#include "capture/sideband/jit.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/files/file.h"
#include "capture/workload/proc.h"
#include "symbols/jit.h"

#define PIECE_BYTES   (1U << 20)
#define PROCESSES_MAX (1U << 16)
/* A process is seen this much after it has mapped its code, at most. */
#define SEEN_LATE_SECONDS 5

struct jit {
	int directory; /* Its /tmp. */
	uint32_t own_pid;
	time_t started;
	bool borrows;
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
	struct lsk_map_entry *entry = lsk_map_insert(&jits->by_pid, pid);
	struct jit *jit = entry->pointer;
	g_autofree char *path = NULL;

	/* One that maps code itself may have entered a container since its fork. */
	if (jit && !jit->borrows)
		return;
	free(jit);
	entry->pointer = jit = lsk_alloc(sizeof(*jit));
	path = lsk_format("/proc/%u/root/tmp", pid);
	jit->directory = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (jit->directory < 0)
		jit->directory = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
	jit->own_pid = lsk_thread_own_id(pid) ?: pid;
	jit->started = start_time_read(pid);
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
}

/* Any user can create a file of that name, and an earlier process of that id may have left one. */
static char *map_read(const struct jit *jit, size_t *size)
{
	g_autofree char *name = lsk_format(LSK_JIT_MAP_NAME, jit->own_pid);
	int fd = openat(jit->directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	g_autofree char *path = lsk_format("/proc/self/fd/%d", fd);
	char *text = NULL;
	struct stat file;

	if (!fstat(fd, &file) && S_ISREG(file.st_mode) && file.st_mtime >= jit->started) {
		text = lsk_file_read(path, LSK_JIT_MAP_BYTES_MAX, size);
		if (!text)
			lsk_warn("%s is left out: %s", name, lsk_error_message());
	}
	if (fd >= 0)
		close(fd);
	return text;
}

void lsk_jits_spool(struct lsk_jits *jits, struct lsk_spool *spool)
{
	lsk_map_for_each(entry, &jits->by_pid) {
		struct jit *jit = entry->pointer;
		size_t size = 0;
		g_autofree char *text = map_read(jit, &size);

		for (size_t at = 0; at < size; at += PIECE_BYTES)
			lsk_spool_add(spool, LSK_CHUNK_JIT, entry->key, text + at,
				      LSK_MIN(size - at, PIECE_BYTES));
	}
	lsk_map_for_each(entry, &jits->by_pid) {
		const struct jit *jit = entry->pointer;

		if (jit->directory >= 0 && !jit->borrows)
			close(jit->directory);
	}
	lsk_map_free_full(&jits->by_pid, free);
}
