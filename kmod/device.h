/* SPDX-License-Identifier: GPL-2.0 */
/* /dev/lowskid. <lowskid/ring.h> says what it offers. */
#ifndef LSK_DEVICE_H
#define LSK_DEVICE_H

int lsk_device_init(void);
void lsk_device_exit(void);

#endif
