// SPDX-License-Identifier: GPL-2.0
#include "trace/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/progress.h"

#define SPOOL_BLOCK (1U << 16)

/* /var/tmp, because /tmp is often memory and a capture can be larger than that. */
static int spool_create(void)
{
	const char *directory = getenv("TMPDIR") ?: "/var/tmp";
	char *path = lsk_format("%s/lowskid-XXXXXX", directory);
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		fd = lsk_fail(LSK_ERR_SYSTEM, "cannot make a file in %s: %m; set TMPDIR",
			      directory);
	else
		unlink(path);
	free(path);
	return fd;
}

static int input_spool(struct lsk_input *input)
{
	int source = input->fd;
	char *block = lsk_alloc(SPOOL_BLOCK);
	int err = 0;

	input->fd = spool_create();
	if (input->fd < 0)
		err = input->fd;
	while (!err) {
		ssize_t size = read(source, block, SPOOL_BLOCK);

		if (size == 0)
			break;
		if (size < 0 && errno == EINTR)
			continue;
		if (size < 0)
			err = lsk_fail(LSK_ERR_SYSTEM, "cannot read %s: %m", input->name);
		else if (lsk_file_write_all(input->fd, block, size))
			err = lsk_fail(LSK_ERR_SYSTEM, "cannot keep a copy of %s: %m; set TMPDIR",
				       input->name);
		else
			input->size += size;
	}
	free(block);
	close(source);
	return err;
}

int lsk_input_open(struct lsk_input *input, const char *path)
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
		return input_spool(input);
	if (!S_ISREG(status.st_mode))
		return lsk_fail(LSK_ERR_DATA, "%s is neither a file nor a pipe", input->name);
	input->size = status.st_size;
	return 0;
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
