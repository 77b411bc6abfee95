/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel's code, which it patches, so that no file on disk can decode its trace. */
#ifndef LSK_CAPTURE_SIDEBAND_KERNEL_CODE_H
#define LSK_CAPTURE_SIDEBAND_KERNEL_CODE_H

#include "capture/spool.h"

/* Once the capture is configured, since its probes patch the code too. */
int lsk_kernel_spool_code(struct lsk_spool *spool);

#endif
