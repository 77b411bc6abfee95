// SPDX-License-Identifier: GPL-2.0
/* Only its name matters. */
#include <linux/module.h>

MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("Stands in for VirtualBox's driver");
