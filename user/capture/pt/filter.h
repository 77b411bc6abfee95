/* SPDX-License-Identifier: GPL-2.0 */
/* From the text of a --pt-filter to a range of addresses. */
#ifndef LSK_CAPTURE_PT_FILTER_H
#define LSK_CAPTURE_PT_FILTER_H

#include "capture/target.h"

/*
 * @text is FIRST-LAST in hexadecimal, or [FUNCTION]@[FILE], or FUNCTION. With no file it means the
 * program, with "kernel" the kernel, and with no function all of the file's code.
 */
int lsk_trace_filter_resolve(struct lsk_trace_range *range, struct lsk_trace_file *place,
			     const char *text, const struct lsk_target *target);

#endif
