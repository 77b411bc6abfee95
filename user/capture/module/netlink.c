// SPDX-License-Identifier: GPL-2.0
#include "capture/module/netlink.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <linux/genetlink.h>

#include "base/memory.h"

/* The largest message, either way, has LSK_MAX_COUNTERS nests of under 160 bytes. */
#define BUFFER_BYTES (1 << 16)

struct lsk_netlink {
	struct mnl_socket *socket;
	uint16_t family;
	uint32_t sequence;
	_Alignas(struct nlmsghdr) char buffer[BUFFER_BYTES];
};

uint32_t lsk_netlink_u32(const struct nlattr *attr)
{
	return mnl_attr_validate(attr, MNL_TYPE_U32) ? 0 : mnl_attr_get_u32(attr);
}

uint64_t lsk_netlink_u64(const struct nlattr *attr)
{
	return mnl_attr_validate(attr, MNL_TYPE_U64) ? 0 : mnl_attr_get_u64(attr);
}

void lsk_netlink_bytes(const struct nlattr *attr, void *bytes, size_t size)
{
	memcpy(bytes, mnl_attr_get_payload(attr), LSK_MIN(size, mnl_attr_get_payload_len(attr)));
}

static struct nlmsghdr *request_begin(struct lsk_netlink *link, uint16_t family, uint8_t command)
{
	struct nlmsghdr *message = mnl_nlmsg_put_header(link->buffer);
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(message, sizeof(*header));

	message->nlmsg_type = family;
	message->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK;
	message->nlmsg_seq = ++link->sequence;
	header->cmd = command;
	header->version = LSK_GENL_VERSION;
	return message;
}

struct nlmsghdr *lsk_netlink_begin(struct lsk_netlink *link, enum lsk_command command)
{
	return request_begin(link, link->family, command);
}

static int reason_find(const struct nlattr *attr, void *data)
{
	if (mnl_attr_get_type(attr) == NLMSGERR_ATTR_MSG &&
	    !mnl_attr_validate(attr, MNL_TYPE_NUL_STRING))
		*(const char **)data = mnl_attr_get_str(attr);
	return MNL_CB_OK;
}

static int acknowledgement_read(const struct nlmsghdr *message)
{
	const struct nlmsgerr *ack = mnl_nlmsg_get_payload(message);
	const char *reason = NULL;

	if (!ack->error)
		return 0;
	if (message->nlmsg_flags & NLM_F_ACK_TLVS)
		mnl_attr_parse(message, sizeof(*ack), reason_find, &reason);
	errno = -ack->error;
	if (!reason)
		return lsk_fail(LSK_ERR_SYSTEM, "the module refused: %m");
	return lsk_fail(errno == EOPNOTSUPP ? LSK_ERR_UNSUPPORTED : LSK_ERR_SYSTEM, "%s", reason);
}

int lsk_netlink_call(struct lsk_netlink *link, mnl_attr_cb_t visit, void *data)
{
	const struct nlmsghdr *message = (const struct nlmsghdr *)link->buffer;

	if (mnl_socket_sendto(link->socket, message, message->nlmsg_len) < 0)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot send to the module: %m");

	for (;;) {
		int left = TEMP_FAILURE_RETRY(
			mnl_socket_recvfrom(link->socket, link->buffer, sizeof(link->buffer)));

		if (left < 0)
			return lsk_fail(LSK_ERR_SYSTEM, "cannot receive from the module: %m");
		for (message = (const struct nlmsghdr *)link->buffer; mnl_nlmsg_ok(message, left);
		     message = mnl_nlmsg_next(message, &left)) {
			if (message->nlmsg_seq != link->sequence)
				continue;
			if (message->nlmsg_type == NLMSG_ERROR)
				return acknowledgement_read(message);
			if (visit)
				mnl_attr_parse(message, GENL_HDRLEN, visit, data);
		}
	}
}

static int family_visit(const struct nlattr *attr, void *data)
{
	struct lsk_netlink *link = data;

	if (mnl_attr_get_type(attr) == CTRL_ATTR_FAMILY_ID)
		link->family = mnl_attr_get_u16(attr);
	return MNL_CB_OK;
}

static int link_connect(struct lsk_netlink *link)
{
	int on = 1;

	link->socket = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC);
	if (!link->socket || mnl_socket_bind(link->socket, 0, MNL_SOCKET_AUTOPID) ||
	    mnl_socket_setsockopt(link->socket, NETLINK_EXT_ACK, &on, sizeof(on)) ||
	    mnl_socket_setsockopt(link->socket, NETLINK_CAP_ACK, &on, sizeof(on)))
		return lsk_fail(LSK_ERR_SYSTEM, "cannot open a netlink socket: %m");

	mnl_attr_put_strz(request_begin(link, GENL_ID_CTRL, CTRL_CMD_GETFAMILY),
			  CTRL_ATTR_FAMILY_NAME, LSK_GENL_NAME);
	if (lsk_netlink_call(link, family_visit, link))
		return lsk_fail(LSK_ERR_SYSTEM, "the module does not answer over netlink: %m");
	return 0;
}

struct lsk_netlink *lsk_netlink_open(void)
{
	struct lsk_netlink *link = lsk_alloc(sizeof(*link));

	if (link_connect(link)) {
		lsk_netlink_close(link);
		return NULL;
	}
	return link;
}

void lsk_netlink_close(struct lsk_netlink *link)
{
	if (link && link->socket)
		mnl_socket_close(link->socket);
	free(link);
}
