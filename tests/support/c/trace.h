/* SPDX-License-Identifier: GPL-2.0 */
/* Made-up traces of made-up kernel code, for a capture from capture.h. */
#ifndef LSK_SUPPORT_TRACE_H
#define LSK_SUPPORT_TRACE_H

#include "pt/decoder.h"
#include "support/c/capture.h"

/* Says that the capture has a trace, and gives it the code. */
void lsk_fake_code(struct lsk_fake *fake, const void *code, size_t size);
/* One segment: a synchronisation point at the code's first byte, and then @packets. */
void lsk_fake_trace(struct lsk_fake *fake, const void *packets, size_t size);
/* Ends the file, and shows @visitor all of its trace. */
void lsk_fake_decode(struct lsk_fake *fake, const struct lsk_pt_visitor *visitor);

#endif
