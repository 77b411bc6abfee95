// SPDX-License-Identifier: GPL-2.0
#include "format/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/files/create.h"
#include "base/files/file.h"
#include "base/memory.h"
#include "base/progress.h"
#include "format/perf/layout.h"

#define SPOOL_BLOCK (1U << 16)
#define MAGIC_BYTES 8

struct spool {
	uint64_t room;
	const char *limit; /* What decides @room. */
};

static void spool_limit(struct spool *spool, uint64_t room, const char *limit)
{
	if (room >= spool->room)
		return;
	spool->room = room;
	spool->limit = limit;
}

static int spool_create(struct spool *spool)
{
	int fd = lsk_temp_file_create();
	struct statvfs disk;
	struct rlimit files;

	*spool = (struct spool){ LSK_INPUT_PIPE_MAX, "the most for a pipe" };
	if (fd >= 0 && !fstatvfs(fd, &disk) && disk.f_blocks)
		spool_limit(spool, disk.f_bavail * disk.f_frsize / 2,
			    "half of the free space in $TMPDIR or /var/tmp");
	if (!getrlimit(RLIMIT_FSIZE, &files))
		spool_limit(spool, files.rlim_cur, "the most that 'ulimit -f' allows");
	return fd;
}

/* 1 if there was more, 0 at the end, or an error. */
static int block_spool(struct lsk_input *input, const struct spool *spool, int source)
{
	char block[SPOOL_BLOCK];
	ssize_t size = TEMP_FAILURE_RETRY(read(source, block, sizeof(block)));

	if (size < 0)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot read %s: %m", input->name);
	if (input->size + size > spool->room)
		return lsk_fail(
			LSK_ERR_DATA,
			"%s has over %.1f MiB, which is %s, and must be copied to be read; save it to a file, and give that",
			input->name, (double)spool->room / (1 << 20), spool->limit);
	if (lsk_file_write_all(input->fd, block, size))
		return lsk_fail(LSK_ERR_SYSTEM, "cannot keep a copy of %s: %m; set TMPDIR",
				input->name);
	input->size += size;
	return size > 0;
}

static int input_spool(struct lsk_input *input, lsk_input_check *check)
{
	uint64_t next_check = MAGIC_BYTES;
	int source = input->fd, status;
	struct spool spool;

	input->fd = status = spool_create(&spool);
	while (status >= 0 && (status = block_spool(input, &spool, source)) > 0) {
		if (!check || input->size < next_check || next_check > LSK_INPUT_CHECKED_BYTES)
			continue;
		next_check = 2 * input->size;
		status = check(input);
	}
	close(source);
	return status;
}

static int directory_enter(struct lsk_input *input, struct stat *status)
{
	g_autofree char *path = lsk_format("%s/" LSK_PERF_DIRECTORY_DATA, input->name);
	size_t length = strlen(input->name);

	while (length > 1 && input->name[length - 1] == '/')
		input->name[--length] = '\0';
	close(input->fd);
	input->fd = lsk_file_open_regular(path);
	input->directory = true;
	if (input->fd >= 0 && !fstat(input->fd, status))
		return 0;
	return lsk_fail(
		LSK_ERR_DATA,
		"%s is a directory, and has no data of perf's that can be read; name the file in it",
		input->name);
}

int lsk_input_open_checked(struct lsk_input *input, const char *path, lsk_input_check *check)
{
	bool standard = strcmp(path, "-") == 0;
	struct stat status;

	*input = (struct lsk_input){ .name = lsk_strdup(standard ? "standard input" : path) };
	input->fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
			       open(path, O_RDONLY | O_CLOEXEC);
	if (input->fd < 0 || fstat(input->fd, &status))
		return lsk_fail(LSK_ERR_SYSTEM, "cannot open %s: %m%s", input->name,
				errno == ENOENT ? "; 'lowskid record' makes a capture" : "");
	if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
		return input_spool(input, check);
	if (S_ISDIR(status.st_mode) && !standard && directory_enter(input, &status))
		return LSK_ERR_DATA;
	if (!S_ISREG(status.st_mode))
		return lsk_fail(LSK_ERR_DATA, "%s is neither a file nor a pipe", input->name);
	input->size = status.st_size;
	return 0;
}

int lsk_input_open(struct lsk_input *input, const char *path)
{
	return lsk_input_open_checked(input, path, NULL);
}

void lsk_input_close(struct lsk_input *input)
{
	if (input->fd >= 0)
		close(input->fd);
	free(input->name);
	free(input->damage);
}

bool lsk_input_read(const struct lsk_input *input, uint64_t offset, void *buffer, size_t size)
{
	size_t done = 0;

	lsk_progress_show(input->name, offset + size, input->size);
	while (done < size) {
		ssize_t got = pread(input->fd, (char *)buffer + done, size - done, offset + done);

		if (got < 0 && errno == EINTR)
			continue;
		if (got <= 0)
			return false;
		done += got;
	}
	return true;
}

void lsk_input_damage(struct lsk_input *input, const char *format, ...)
{
	char text[256];
	va_list args;

	if (input->damage)
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	input->damage = lsk_format("%s %s", input->name, text);
	lsk_warn("%s", input->damage);
}
