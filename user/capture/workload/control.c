// SPDX-License-Identifier: GPL-2.0
#include "capture/workload/control.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

/* For reading and writing, so that it neither waits for the other end nor ends with it. */
static int fifo_open(const char *path)
{
	struct stat status;
	int fd = -1;

	if (!stat(path, &status) && S_ISFIFO(status.st_mode))
		fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (fd >= 0)
		return fd;
	lsk_error_set("--control cannot open '%s' as a FIFO; mkfifo makes one", path);
	return -1;
}

static int descriptor_find(const char *text)
{
	uint64_t fd;

	if (lsk_text_to_u64(text, &fd) && fd <= INT32_MAX && fcntl((int)fd, F_GETFD) >= 0)
		return (int)fd;
	lsk_error_set(
		"--control: '%s' is no open descriptor; sudo closes them, so use fifo: with it",
		text);
	return -1;
}

int lsk_control_open(struct lsk_control_channel *channel, const char *spec)
{
	g_auto(GStrv) names = NULL;
	int (*find)(const char *name);

	*channel = (struct lsk_control_channel){ .fd = -1, .ack_fd = -1 };
	if (!spec)
		return 0;
	channel->is_own = g_str_has_prefix(spec, "fifo:");
	if (channel->is_own || g_str_has_prefix(spec, "fd:"))
		names = g_strsplit(strchr(spec, ':') + 1, ",", 2);
	if (!names || !names[0])
		return lsk_fail(LSK_ERR_USAGE,
				"--control takes fifo:CONTROL[,ACK] or fd:CONTROL[,ACK], not '%s'",
				spec);
	find = channel->is_own ? fifo_open : descriptor_find;
	channel->fd = find(names[0]);
	if (channel->fd >= 0 && names[1])
		channel->ack_fd = find(names[1]);
	return channel->fd < 0 || (names[1] && channel->ack_fd < 0) ? LSK_ERR_USAGE : 0;
}

static enum lsk_control_command command_parse(const char *line)
{
	static const char *const names[] = {
		[LSK_CONTROL_ENABLE] = "enable",
		[LSK_CONTROL_DISABLE] = "disable",
		[LSK_CONTROL_STOP] = "stop",
		[LSK_CONTROL_OTHER] = "ping",
	};

	for (enum lsk_control_command command = LSK_CONTROL_ENABLE; command <= LSK_CONTROL_OTHER;
	     command++) {
		if (strcmp(line, names[command]) == 0)
			return command;
	}
	lsk_warn("--control takes enable, disable, stop and ping, and ignores '%s'", line);
	return LSK_CONTROL_OTHER;
}

/* A byte at a time, so that poll() goes on telling of the commands after this one. */
enum lsk_control_command lsk_control_read(struct lsk_control_channel *channel)
{
	char byte;

	while (poll(&(struct pollfd){ channel->fd, .events = POLLIN }, 1, 0) > 0) {
		if (read(channel->fd, &byte, 1) != 1) {
			channel->fd = channel->is_own ? channel->fd : -1;
			break;
		}
		if (byte && byte != '\n' && channel->length + 1 < sizeof(channel->line)) {
			channel->line[channel->length++] = byte;
		} else if (channel->length) {
			channel->line[channel->length] = '\0';
			channel->length = 0;
			return command_parse(g_strstrip(channel->line));
		}
	}
	return LSK_CONTROL_WAITING;
}

/* With its NUL, as perf sends it. One that nobody reads must neither hold up nor end the recording. */
void lsk_control_acknowledge(const struct lsk_control_channel *channel)
{
	struct pollfd watch = { channel->ack_fd, .events = POLLOUT };

	if (poll(&watch, 1, 0) > 0 && watch.revents == POLLOUT &&
	    write(channel->ack_fd, "ack\n", sizeof("ack\n")) < 0)
		lsk_warn("--control cannot acknowledge a command: %m");
}

void lsk_control_close(struct lsk_control_channel *channel)
{
	if (channel->is_own && channel->fd >= 0)
		close(channel->fd);
	if (channel->is_own && channel->ack_fd >= 0)
		close(channel->ack_fd);
}
