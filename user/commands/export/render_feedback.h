/* SPDX-License-Identifier: GPL-2.0 */
/* One program's branch records, as LLVM's optimisers read them. Addresses are the file's own. */
#ifndef LSK_COMMANDS_EXPORT_RENDER_FEEDBACK_H
#define LSK_COMMANDS_EXPORT_RENDER_FEEDBACK_H

#include <stdio.h>

#include "query/branches/branches.h"
#include "query/reader.h"

/* The pre-aggregated profile of llvm-bolt and perf2bolt. */
void lsk_bolt_print(const struct lsk_branches *branches, const struct lsk_object *program,
		    FILE *out);
/* What llvm-profgen expects from "perf script -F ip,brstack". It reads the stream again. */
void lsk_profgen_print(struct lsk_reader *reader, const struct lsk_object *program, FILE *out);

#endif
