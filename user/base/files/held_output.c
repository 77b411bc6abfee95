// SPDX-License-Identifier: GPL-2.0
#include "base/files/held_output.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/memory.h"

static void descriptor_replace(struct lsk_held_output *held, int fd, int by)
{
	if (by < 0 || !isatty(fd))
		return;
	held->saved[fd] = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (held->saved[fd] >= 0)
		dup2(by, fd);
}

/* A file and not a pipe, so that a busy display never makes the command wait. */
void lsk_held_output_begin(struct lsk_held_output *held, bool for_command)
{
	int nothing = for_command ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;

	*held = (struct lsk_held_output){ memfd_create("output", MFD_CLOEXEC), { -1, -1, -1 } };
	fcntl(held->file, F_SETFL, O_APPEND);
	descriptor_replace(held, STDIN_FILENO, nothing);
	descriptor_replace(held, STDOUT_FILENO, for_command ? held->file : -1);
	descriptor_replace(held, STDERR_FILENO, held->file);
	if (nothing >= 0)
		close(nothing);
}

off_t lsk_held_output_trim(const struct lsk_held_output *held)
{
	struct stat status;
	off_t start;

	if (fstat(held->file, &status) || status.st_size <= LSK_HELD_OUTPUT_BYTES)
		return 0;
	start = status.st_size - LSK_HELD_OUTPUT_BYTES;
	fallocate(held->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, start);
	return start;
}

char *lsk_held_output_read(const struct lsk_held_output *held)
{
	char *text = lsk_alloc(LSK_HELD_OUTPUT_BYTES + 1);

	if (pread(held->file, text, LSK_HELD_OUTPUT_BYTES, lsk_held_output_trim(held)) < 0)
		*text = '\0';
	return text;
}

void lsk_held_output_end(struct lsk_held_output *held)
{
	g_autofree char *text = lsk_held_output_read(held);

	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		if (held->saved[fd] < 0)
			continue;
		dup2(held->saved[fd], fd);
		close(held->saved[fd]);
	}
	if (strlen(text) == LSK_HELD_OUTPUT_BYTES)
		lsk_note("only the last %d KiB of the output were kept; send it to a file for all",
			 LSK_HELD_OUTPUT_BYTES >> 10);
	lsk_file_write_all(STDERR_FILENO, text, strlen(text));
	if (held->file >= 0)
		close(held->file);
}
