// SPDX-License-Identifier: GPL-2.0
#include "capture/workload/rerun_input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files/create.h"
#include "base/files/file.h"
#include "base/files/sudo.h"
#include "base/memory.h"

#define PAGE_BYTES  4096
#define BLOCK_BYTES 65536 /* What a pipe holds by default. */

struct lsk_rerun_input {
	off_t start; /* In a file that can seek; else negative. */
	bool is_pipe;
	bool is_socket;

	int copy; /* What has been read from the pipe or socket so far, or negative. */
	uint64_t copied;
	bool ended;
	char *failure; /* Why the copy is not whole. */

	/* For one run. Negative when closed. */
	int read_end;
	int write_end;
	int stop;
	pthread_t thread;
	bool feeding;
	char block[BLOCK_BYTES];
};

struct lsk_rerun_input *lsk_rerun_input_new(void)
{
	struct lsk_rerun_input *input = lsk_alloc(sizeof(*input));
	struct stat status;

	input->copy = input->read_end = input->write_end = input->stop = -1;
	input->start = -1;
	if (fstat(STDIN_FILENO, &status))
		return input;
	if (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode))
		input->start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	input->is_pipe = S_ISFIFO(status.st_mode);
	input->is_socket = S_ISSOCK(status.st_mode);
	return input;
}

static void descriptor_close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

void lsk_rerun_input_free(struct lsk_rerun_input *input)
{
	descriptor_close(&input->copy);
	free(input->failure);
	free(input);
}

/* False if the run is over first. */
static bool ready_await(const struct lsk_rerun_input *input, int fd, short events)
{
	struct pollfd watches[] = { { .fd = input->stop, .events = POLLIN },
				    { .fd = fd, .events = events } };

	return TEMP_FAILURE_RETRY(poll(watches, 2, -1)) > 0 && !watches[0].revents &&
	       !(watches[1].revents & POLLERR);
}

/* False if the command reads no more. */
static bool block_feed(const struct lsk_rerun_input *input, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written;

		if (!ready_await(input, input->write_end, POLLOUT))
			return false;
		written = write(input->write_end, input->block + done, size - done);
		if (written < 0 && errno != EAGAIN)
			return false;
		done += LSK_MAX(written, 0);
	}
	return true;
}

static int block_copy(struct lsk_rerun_input *input, size_t size)
{
	if (input->copied + size > LSK_RERUN_INPUT_MAX_BYTES)
		return lsk_fail(LSK_ERR_DATA, "it is over the limit of %llu GiB for a pipe",
				LSK_RERUN_INPUT_MAX_BYTES >> 30);
	if (input->copy < 0)
		input->copy = lsk_temp_file_create();
	if (input->copy < 0)
		return LSK_ERR_SYSTEM;
	if (lsk_file_write_all(input->copy, input->block, size))
		return lsk_fail(LSK_ERR_SYSTEM, "a copy of it could not be kept: %m");
	input->copied += size;
	return 0;
}

/* Reads up to @most bytes into the block, and copies them. This run goes on if the copy fails. */
static size_t block_read(struct lsk_rerun_input *input, size_t most)
{
	ssize_t size = read(STDIN_FILENO, input->block, most);

	if (size <= 0) {
		input->ended = !size || errno != EAGAIN;
		return 0;
	}
	if (!input->failure && block_copy(input, size)) {
		input->failure = lsk_strdup(lsk_error_message());
		descriptor_close(&input->copy);
	}
	return size;
}

/*
 * Most commands read no input, and then it belongs to whoever comes next, such as the shell loop
 * around us. So the first page is offered without being consumed, through a pipe that is writable
 * again when that page has been read. Returns whether it was.
 */
static bool first_page_offer(struct lsk_rerun_input *input)
{
	ssize_t size;

	fcntl(input->write_end, F_SETPIPE_SZ, PAGE_BYTES);
	if (!ready_await(input, STDIN_FILENO, POLLIN))
		return false;
	if (input->is_pipe) {
		size = tee(STDIN_FILENO, input->write_end, PAGE_BYTES, SPLICE_F_NONBLOCK);
	} else {
		size = recv(STDIN_FILENO, input->block, PAGE_BYTES, MSG_PEEK | MSG_DONTWAIT);
		if (size > 0 && !block_feed(input, size))
			return false;
	}
	if (size <= 0 || !ready_await(input, input->write_end, POLLOUT))
		return false;
	fcntl(input->write_end, F_SETPIPE_SZ, BLOCK_BYTES);
	block_read(input, size);
	return true;
}

static bool copy_feed(struct lsk_rerun_input *input)
{
	for (uint64_t at = 0; at < input->copied;) {
		ssize_t size = pread(input->copy, input->block, BLOCK_BYTES, at);

		if (size <= 0 || !block_feed(input, size))
			return false;
		at += size;
	}
	return true;
}

static void *feeder_run(void *data)
{
	struct lsk_rerun_input *input = data;
	sigset_t signals;
	bool wanted;

	/* A command that stops reading, or a file-size limit, must not end this process. */
	sigfillset(&signals);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);

	wanted = input->copied ? copy_feed(input) : first_page_offer(input);
	while (wanted && !input->ended && ready_await(input, STDIN_FILENO, POLLIN))
		wanted = block_feed(input, block_read(input, BLOCK_BYTES));
	descriptor_close(&input->write_end);
	return NULL;
}

int lsk_rerun_input_open(struct lsk_rerun_input *input)
{
	int ends[2], failed;

	if (input->start >= 0)
		lseek(STDIN_FILENO, input->start, SEEK_SET);
	if (!input->is_pipe && !input->is_socket)
		return STDIN_FILENO;
	if (input->failure)
		return lsk_fail(
			LSK_ERR_DATA,
			"the command cannot be given the same input again, because %s; save the input, and give it as '< FILE'",
			input->failure);

	/* Only a pipe's owner can open it again as /dev/stdin. */
	lsk_sudo_rights_enter();
	failed = pipe2(ends, O_CLOEXEC);
	lsk_sudo_rights_leave();
	if (failed)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot make a pipe: %m");
	input->read_end = ends[0];
	input->write_end = ends[1];
	fcntl(input->write_end, F_SETFL, O_NONBLOCK);
	return input->read_end;
}

int lsk_rerun_input_start(struct lsk_rerun_input *input)
{
	int error;

	if (input->write_end < 0)
		return 0;
	descriptor_close(&input->read_end);
	input->stop = eventfd(0, EFD_CLOEXEC);
	error = input->stop < 0 ? errno : pthread_create(&input->thread, NULL, feeder_run, input);
	if (error)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot pass on the input: %s", strerror(error));
	input->feeding = true;
	return 0;
}

void lsk_rerun_input_close(struct lsk_rerun_input *input)
{
	if (input->feeding) {
		eventfd_write(input->stop, 1);
		pthread_join(input->thread, NULL);
	}
	input->feeding = false;
	descriptor_close(&input->read_end);
	descriptor_close(&input->write_end);
	descriptor_close(&input->stop);
}
