// SPDX-License-Identifier: GPL-2.0
#include "capture/stamps/listen.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/stat.h>

#include <lowskid/stamp.h>

#include "base/files/sudo.h"

/* So that a flood of announcements cannot keep the rings waiting. */
#define ANNOUNCEMENTS_AT_ONCE 64
/* Each one that waits holds its ring's memory. */
#define BACKLOG 512

/* Beyond this many, a process connects under an ancestor's id, or is found by a search. */
#define MOST_PROCESSES 1024

enum role {
	ROLE_TOKEN,	 /* Takes datagrams from the command, which knows the token. */
	ROLE_LISTENING,	 /* Takes connections. */
	ROLE_CONNECTION, /* Brings one ring. */
};

struct channel {
	enum role role;
	uint32_t pid; /* Of a listening one: the process that it stands for, */
	uid_t owner;  /* and whose that is. */
	int measured; /* Of a connection's writer. */
};

static void channel_add(struct lsk_stamp_listener *listener, int fd, struct channel channel)
{
	struct epoll_event event = { .events = EPOLLIN, .data.fd = fd };

	epoll_ctl(listener->epoll, EPOLL_CTL_ADD, fd, &event);
	lsk_map_insert(&listener->sockets, fd)->pointer = g_memdup2(&channel, sizeof(channel));
}

static void channel_remove(struct lsk_stamp_listener *listener, int fd)
{
	free(lsk_map_find(&listener->sockets, fd)->pointer);
	lsk_map_remove(&listener->sockets, fd);
	/* A command that is held before its exec shares the socket, so closing would not do. */
	epoll_ctl(listener->epoll, EPOLL_CTL_DEL, fd, NULL);
	close(fd);
}

/* In the abstract namespace. Negative if it fails. */
static int socket_bind(int type, const char *name)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t length = snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "%s", name);
	int fd = socket(AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	const int on = 1;

	if (fd < 0)
		return -1;
	if (setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &on, sizeof(on)) ||
	    bind(fd, (struct sockaddr *)&address,
		 offsetof(struct sockaddr_un, sun_path) + 1 + length)) {
		close(fd);
		return -1;
	}
	return fd;
}

void lsk_stamp_listener_open(struct lsk_stamp_listener *listener, bool for_command)
{
	char name[32], *variable;
	uint64_t secret[2];
	int fd;

	/* What we inherited names another recorder. */
	unsetenv(LSK_STAMP_ENV);
	listener->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (!for_command || getrandom(secret, sizeof(secret), GRND_INSECURE) != sizeof(secret))
		return;
	/* Anyone can list and reach an abstract socket. Only the command knows the token. */
	snprintf(name, sizeof(name), "lowskid-%016" PRIx64, secret[0]);
	snprintf(listener->token, sizeof(listener->token), "%016" PRIx64, secret[1]);
	fd = socket_bind(SOCK_DGRAM, name);
	if (fd < 0)
		return;
	channel_add(listener, fd, (struct channel){ .role = ROLE_TOKEN });
	variable = lsk_format("%s:%s", name, listener->token);
	setenv(LSK_STAMP_ENV, variable, 1);
	free(variable);
}

static uid_t process_owner(uint32_t pid)
{
	const struct lsk_sudo_user *user = lsk_sudo_user();
	struct stat status;
	char path[32];

	if (pid == (uint32_t)getpid())
		return user ? user->uid : geteuid();
	snprintf(path, sizeof(path), "/proc/%u", pid);
	return stat(path, &status) ? 0 : status.st_uid;
}

static void process_listen(struct lsk_stamp_listener *listener, uint32_t pid)
{
	char name[sizeof(LSK_STAMP_SOCKET) + 16];
	int fd;

	if (lsk_map_find(&listener->processes, pid) || listener->processes.count >= MOST_PROCESSES)
		return;
	lsk_map_insert(&listener->processes, pid);
	snprintf(name, sizeof(name), LSK_STAMP_SOCKET "%u", pid);
	fd = socket_bind(SOCK_SEQPACKET, name);
	if (fd < 0)
		return;
	listen(fd, BACKLOG);
	channel_add(listener, fd,
		    (struct channel){
			    .role = ROLE_LISTENING, .pid = pid, .owner = process_owner(pid) });
}

void lsk_stamp_listener_aim(struct lsk_stamp_listener *listener, struct lsk_scope *scope,
			    const struct lsk_config *config)
{
	listener->scope = scope;
	if (scope->all) {
		process_listen(listener, 0);
	} else if (config->flags & LSK_CAPTURE_ON_EXEC) {
		/* Our own id, since a daemon's parent is this process once the command has gone. */
		process_listen(listener, getpid());
	} else {
		lsk_vec_for_each(pid, &config->pids)
			process_listen(listener, lsk_thread_process(*pid));
		listener->follows = scope->inherits;
	}
}

void lsk_stamp_listener_follow(struct lsk_stamp_listener *listener)
{
	const struct lsk_map *processes = &listener->scope->processes;

	if (!listener->follows)
		return;
	/* It still hands out the connections that wait, and is removed after the last. */
	lsk_map_for_each(socket, &listener->sockets) {
		const struct channel *channel = socket->pointer;

		if (channel->role == ROLE_LISTENING && !lsk_map_find(processes, channel->pid)) {
			shutdown(socket->key, SHUT_RD);
			lsk_map_remove(&listener->processes, channel->pid);
		}
	}
	lsk_map_for_each(process, processes) {
		if (!process->number)
			process_listen(listener, process->key);
	}
}

static void connection_accept(struct lsk_stamp_listener *listener, int server, uid_t owner)
{
	int fd = accept4(server, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct ucred writer = { 0 };
	socklen_t size = sizeof(writer);
	int measured = 0;

	/*
	 * Also when we are out of descriptors: the socket would stay readable, and we would spin.
	 */
	if (fd < 0) {
		if (errno != EINTR && errno != ECONNABORTED)
			channel_remove(listener, server);
		return;
	}
	if (!getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &writer, &size) && writer.pid > 0)
		measured = lsk_scope_has_process(listener->scope, writer.pid);
	/*
	 * Anyone can connect. One that has exited is trusted if it was root or the target's user.
	 */
	if (measured < 0 && (!writer.uid || writer.uid == owner))
		measured = 1;
	channel_add(listener, fd,
		    (struct channel){ .role = ROLE_CONNECTION, .measured = measured });
}

/* False if there was no message. */
static bool message_receive(struct lsk_stamp_listener *listener, int socket,
			    const struct channel *channel)
{
	_Alignas(struct cmsghdr) char
		control[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(sizeof(int))];
	char token[sizeof(listener->token) + 1] = "";
	struct iovec payload = { token, sizeof(token) - 1 };
	struct msghdr message = { .msg_iov = &payload,
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = sizeof(control) };
	struct ucred sender = { 0 };
	int fds[2] = { -1, -1 }; /* The padding has room for a second. */

	/* After a shutdown, an empty queue can read as a message without a sender. */
	if (recvmsg(socket, &message, MSG_CMSG_CLOEXEC) < 0 || !message.msg_controllen)
		return false;
	for (struct cmsghdr *part = CMSG_FIRSTHDR(&message); part;
	     part = CMSG_NXTHDR(&message, part)) {
		size_t size = part->cmsg_len - CMSG_LEN(0);

		if (part->cmsg_type == SCM_CREDENTIALS)
			memcpy(&sender, CMSG_DATA(part), LSK_MIN(size, sizeof(sender)));
		else if (part->cmsg_type == SCM_RIGHTS)
			memcpy(fds, CMSG_DATA(part), LSK_MIN(size, sizeof(fds)));
	}

	if (fds[0] >= 0 && sender.pid > 0) {
		if (channel->role == ROLE_CONNECTION)
			listener->announced(listener->context, fds[0], sender.pid,
					    channel->measured);
		else if (strcmp(token, listener->token) == 0)
			listener->announced(listener->context, fds[0], sender.pid, 1);
	}
	for (size_t i = 0; i < LSK_ARRAY_SIZE(fds) && fds[i] >= 0; i++)
		close(fds[i]);
	return true;
}

/* False if nothing waits. */
static bool channel_serve(struct lsk_stamp_listener *listener)
{
	const struct channel *channel;
	struct epoll_event event;
	bool received;

	if (epoll_wait(listener->epoll, &event, 1, 0) != 1)
		return false;
	channel = lsk_map_find(&listener->sockets, event.data.fd)->pointer;
	if (channel->role == ROLE_LISTENING) {
		connection_accept(listener, event.data.fd, channel->owner);
		return true;
	}
	received = message_receive(listener, event.data.fd, channel);
	if (!received || channel->role == ROLE_CONNECTION)
		channel_remove(listener, event.data.fd);
	return true;
}

void lsk_stamp_listener_receive(struct lsk_stamp_listener *listener)
{
	for (int i = 0; i < ANNOUNCEMENTS_AT_ONCE && channel_serve(listener); i++)
		continue;
}

void lsk_stamp_listener_finish(struct lsk_stamp_listener *listener)
{
	lsk_map_for_each(socket, &listener->sockets)
		shutdown(socket->key, SHUT_RD);
	while (channel_serve(listener))
		continue;
}

void lsk_stamp_listener_close(struct lsk_stamp_listener *listener)
{
	lsk_map_for_each(socket, &listener->sockets)
		close(socket->key);
	lsk_map_free_full(&listener->sockets, free);
	lsk_map_free(&listener->processes);
	close(listener->epoll);
	unsetenv(LSK_STAMP_ENV);
}
