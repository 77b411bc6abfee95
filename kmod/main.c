// SPDX-License-Identifier: GPL-2.0
/* Loading touches no MSR: the PMU is claimed by a capture, and only for its duration. */
#include <linux/module.h>
#include <net/genetlink.h>

#include "capture.h"
#include "device.h"
#include "netlink.h"

static int __init lsk_init(void)
{
	int err;

	err = lsk_captures_init();
	if (err)
		return err;
	err = lsk_netlink_init();
	if (err)
		goto err_captures;
	err = lsk_device_init();
	if (err)
		goto err_netlink;
	return 0;

err_netlink:
	lsk_netlink_exit();
err_captures:
	lsk_captures_exit();
	return err;
}

static void __exit lsk_exit(void)
{
	lsk_device_exit();
	lsk_netlink_exit();
	lsk_captures_exit();
}

module_init(lsk_init);
module_exit(lsk_exit);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("Low-overhead capture of PMU samples and kernel events");
MODULE_VERSION(LSK_VERSION);
