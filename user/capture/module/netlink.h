/* SPDX-License-Identifier: GPL-2.0 */
/* Requests to the module's netlink family, one at a time. */
#ifndef LSK_CAPTURE_MODULE_NETLINK_H
#define LSK_CAPTURE_MODULE_NETLINK_H

#include <libmnl/libmnl.h>

#include <lowskid/netlink.h>

struct lsk_netlink;

/* Fails with errno ENOENT if the module is not loaded. */
struct lsk_netlink *lsk_netlink_open(void);
void lsk_netlink_close(struct lsk_netlink *link);

/* An empty request, with room for the largest that the protocol allows. */
struct nlmsghdr *lsk_netlink_begin(struct lsk_netlink *link, enum lsk_command command);

/*
 * Sends it, and calls @visit, if given, for each attribute of the reply. A refusal leaves the
 * module's reason as the message, and its error in errno.
 */
int lsk_netlink_call(struct lsk_netlink *link, mnl_attr_cb_t visit, void *data);

/* 0 for an attribute of the wrong size. */
uint32_t lsk_netlink_u32(const struct nlattr *attr);
uint64_t lsk_netlink_u64(const struct nlattr *attr);
/* Copies as much as both sides have room for. */
void lsk_netlink_bytes(const struct nlattr *attr, void *bytes, size_t size);

#endif
