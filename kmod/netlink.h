/* SPDX-License-Identifier: GPL-2.0 */
/* The generic netlink family. <lowskid/netlink.h> has the protocol. */
#ifndef LSK_NETLINK_H
#define LSK_NETLINK_H

int lsk_netlink_init(void);
void lsk_netlink_exit(void);

#endif
