/* SPDX-License-Identifier: GPL-2.0 */
/* From NAME or NAME@FILE to code. A name that fits nothing, or several things, gets the candidates. */
#ifndef LSK_CAPTURE_PROBES_LOOKUP_H
#define LSK_CAPTURE_PROBES_LOOKUP_H

#include "capture/probes/files.h"
#include "symbols/elf/usdt.h"

/* One function or one USDT probe. All zeroes is empty. */
struct lsk_probed {
	char *name; /* Without its file. */
	struct lsk_probed_file *file;
	LSK_VEC(const struct lsk_extent *)
	functions; /* The compiler may have made several copies. */
	lsk_usdt_vec points;
};

/* A USDT probe is spelled as perf does: sdt_PROVIDER:NAME. */
int lsk_probed_find(struct lsk_probed *probed, struct lsk_probed_files *files, const char *text);
void lsk_probed_free(struct lsk_probed *probed);

#endif
