// SPDX-License-Identifier: GPL-2.0
#include "capture/stamps_find.h"

#include <ctype.h>
#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>

#include <lowskid/stamp.h>

#include "base/file.h"
#include "base/vec.h"

#define RING_LINK     "/memfd:" LSK_STAMP_FILE " (deleted)"
#define PROC_FILE_MAX (1 << 20)
/* So that a flood of announcements cannot keep the rings waiting. */
#define ANNOUNCEMENTS_AT_ONCE 64

#define FOLLOW_DESCENDANTS 0x01
#define FOLLOW_WARNED	   0x02

typedef LSK_VEC(pid_t) pid_vec;

void lsk_stamp_finder_listen(struct lsk_stamp_finder *finder)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const int on = 1;
	uint64_t secret[2];
	char *variable;
	int length;

	/* What we inherited names another recorder. */
	unsetenv(LSK_STAMP_ENV);
	if (getrandom(secret, sizeof(secret), GRND_INSECURE) != sizeof(secret))
		return;
	/* Anyone can list and reach an abstract socket. Only the command knows the token. */
	length = sprintf(address.sun_path + 1, "lowskid-%016" PRIx64, secret[0]);
	snprintf(finder->token, sizeof(finder->token), "%016" PRIx64, secret[1]);

	finder->socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (finder->socket < 0)
		return;
	if (setsockopt(finder->socket, SOL_SOCKET, SO_PASSCRED, &on, sizeof(on)) ||
	    bind(finder->socket, (struct sockaddr *)&address,
		 offsetof(struct sockaddr_un, sun_path) + 1 + length)) {
		close(finder->socket);
		return;
	}
	finder->listening = true;
	variable = lsk_format("%s:%s", address.sun_path + 1, finder->token);
	setenv(LSK_STAMP_ENV, variable, 1);
	free(variable);
}

static bool announcement_receive(struct lsk_stamp_finder *finder)
{
	_Alignas(struct cmsghdr) char
		control[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(sizeof(int))];
	char token[sizeof(finder->token) + 1] = "";
	struct iovec payload = { token, sizeof(token) - 1 };
	struct msghdr message = { .msg_iov = &payload,
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = sizeof(control) };
	struct ucred sender = { 0 };
	int fds[2] = { -1, -1 }; /* The padding has room for a second. */

	/* After a shutdown, an empty queue can read as a message without a sender. */
	if (recvmsg(finder->socket, &message, MSG_CMSG_CLOEXEC) < 0 || !message.msg_controllen)
		return false;
	for (struct cmsghdr *part = CMSG_FIRSTHDR(&message); part;
	     part = CMSG_NXTHDR(&message, part)) {
		size_t size = part->cmsg_len - CMSG_LEN(0);

		if (part->cmsg_type == SCM_CREDENTIALS)
			memcpy(&sender, CMSG_DATA(part), LSK_MIN(size, sizeof(sender)));
		else if (part->cmsg_type == SCM_RIGHTS)
			memcpy(fds, CMSG_DATA(part), LSK_MIN(size, sizeof(fds)));
	}

	if (fds[0] >= 0 && sender.pid > 0 && strcmp(token, finder->token) == 0)
		finder->found(finder->context, fds[0], sender.pid);
	for (size_t i = 0; i < LSK_ARRAY_SIZE(fds) && fds[i] >= 0; i++)
		close(fds[i]);
	return true;
}

void lsk_stamp_finder_receive(struct lsk_stamp_finder *finder)
{
	for (int i = 0; finder->listening && i < ANNOUNCEMENTS_AT_ONCE; i++) {
		if (!announcement_receive(finder))
			break;
	}
}

void lsk_stamp_finder_finish(struct lsk_stamp_finder *finder)
{
	if (!finder->listening)
		return;
	shutdown(finder->socket, SHUT_RD);
	while (announcement_receive(finder))
		;
}

void lsk_stamp_finder_follow(struct lsk_stamp_finder *finder, pid_t pid, bool descendants)
{
	lsk_map_insert(&finder->processes, pid)->number |= descendants ? FOLLOW_DESCENDANTS : 0;
}

static DIR *process_open(pid_t pid, const char *folder)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, folder);
	return opendir(path);
}

/* The next entry whose name is a number, or -1. */
static int number_next(DIR *folder)
{
	const struct dirent *entry;

	while ((entry = readdir(folder))) {
		if (isdigit((unsigned char)entry->d_name[0]))
			return strtol(entry->d_name, NULL, 10);
	}
	return -1;
}

static char *thread_file_read(pid_t pid, pid_t tid, const char *name)
{
	char path[64];
	size_t size;

	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", pid, tid, name);
	return lsk_file_read(path, PROC_FILE_MAX, &size);
}

/* Returns 0 or an errno. */
static int files_search(struct lsk_stamp_finder *finder, pid_t pid)
{
	DIR *files = process_open(pid, "fd");

	if (!files)
		return errno;
	for (int number; (number = number_next(files)) >= 0;) {
		char name[16], link[sizeof(RING_LINK) + 1] = "";
		int fd;

		finder->breathe(finder->context);
		snprintf(name, sizeof(name), "%d", number);
		if (readlinkat(dirfd(files), name, link, sizeof(link) - 1) < 0 ||
		    strcmp(link, RING_LINK) != 0)
			continue;
		/* By now it may be a device or a pipe, which O_PATH does not open. */
		fd = openat(dirfd(files), name, O_PATH | O_CLOEXEC);
		if (fd >= 0) {
			finder->found(finder->context, fd, 0);
			close(fd);
		}
	}
	closedir(files);
	return 0;
}

static void children_follow(struct lsk_stamp_finder *finder, pid_t pid, pid_vec *queue)
{
	DIR *threads = process_open(pid, "task");

	if (!threads)
		return;
	for (pid_t tid; (tid = number_next(threads)) >= 0;) {
		char *children = thread_file_read(pid, tid, "children");
		char *rest = children;

		for (pid_t child; rest && (child = strtol(rest, &rest, 10)) > 0;) {
			if (!lsk_map_find(&finder->processes, child))
				lsk_vec_push(queue, child);
			lsk_stamp_finder_follow(finder, child, true);
		}
		free(children);
		finder->breathe(finder->context);
	}
	closedir(threads);
}

static bool process_is_foreign(pid_t pid)
{
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d", pid);
	return stat(path, &status) == 0 && status.st_uid != geteuid();
}

static void process_search(struct lsk_stamp_finder *finder, pid_t pid, pid_vec *queue)
{
	struct lsk_map_entry *process = lsk_map_find(&finder->processes, pid);
	int failure = files_search(finder, pid);

	if (failure == ENOENT) {
		lsk_map_remove(&finder->processes, pid);
		return;
	}
	/* A process's files also become root's when it exits, but its own folder does not. */
	if (failure == EACCES && !(process->number & FOLLOW_WARNED) && process_is_foreign(pid)) {
		lsk_warn("cannot look for stamps in process %d; record as its user, or with sudo",
			 pid);
		process->number |= FOLLOW_WARNED;
	}
	if (process->number & FOLLOW_DESCENDANTS)
		children_follow(finder, pid, queue);
}

static void machine_search(struct lsk_stamp_finder *finder)
{
	DIR *processes = opendir("/proc");
	pid_t self = getpid();

	if (!processes)
		return;
	for (pid_t pid; (pid = number_next(processes)) >= 0;) {
		if (pid != self)
			files_search(finder, pid);
		finder->breathe(finder->context);
	}
	closedir(processes);
}

void lsk_stamp_finder_search(struct lsk_stamp_finder *finder)
{
	pid_vec queue = { 0 };

	if (finder->all) {
		machine_search(finder);
		return;
	}
	lsk_map_for_each(process, &finder->processes)
		lsk_vec_push(&queue, process->key);
	while (queue.count)
		process_search(finder, queue.items[--queue.count], &queue);
	lsk_vec_free(&queue);
}

void lsk_stamp_finder_free(struct lsk_stamp_finder *finder)
{
	if (finder->listening)
		close(finder->socket);
	finder->listening = false;
	lsk_map_free(&finder->processes);
}

/* The last number of its NSpid line, or 0. */
static uint32_t thread_own_id(pid_t pid, pid_t tid)
{
	char *status = thread_file_read(pid, tid, "status");
	char *line = status ? strstr(status, "\nNSpid:") : NULL;
	uint32_t id = 0;

	if (line) {
		*strchrnul(++line, '\n') = '\0';
		line = strrchr(line, '\t');
		id = line ? strtoul(line, NULL, 10) : 0;
	}
	free(status);
	return id;
}

pid_t lsk_stamp_thread_find(pid_t pid, uint32_t own_tid)
{
	DIR *threads = process_open(pid, "task");
	pid_t tid;

	if (!threads)
		return 0;
	do
		tid = number_next(threads);
	while (tid >= 0 && thread_own_id(pid, tid) != own_tid);
	closedir(threads);
	return LSK_MAX(tid, 0);
}
