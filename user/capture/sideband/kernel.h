/* SPDX-License-Identifier: GPL-2.0 */
/* What a capture keeps of the running kernel, so that another machine can symbolise it. */
#ifndef LSK_CAPTURE_SIDEBAND_KERNEL_H
#define LSK_CAPTURE_SIDEBAND_KERNEL_H

#include "capture/spool.h"

/* The loaded modules' names, each between two newlines. */
char *lsk_kernel_modules(void);
/* All text symbols; or, given an earlier lsk_kernel_modules(), those of modules loaded since. */
void lsk_kernel_spool_symbols(struct lsk_spool *spool, const char *earlier_modules);
/* The kernel's, and those of lsk_kernel_modules(). */
void lsk_kernel_spool_build_ids(struct lsk_spool *spool, const char *modules);
void lsk_kernel_spool_vdso(struct lsk_spool *spool);

/* A new object of interrupt numbers and their devices' names. */
json_t *lsk_kernel_irq_names(void);

#endif
