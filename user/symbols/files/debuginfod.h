/* SPDX-License-Identifier: GPL-2.0 */
/* Files from the servers in DEBUGINFOD_URLS. Without that variable no server is contacted. */
#ifndef LSK_SYMBOLS_FILES_DEBUGINFOD_H
#define LSK_SYMBOLS_FILES_DEBUGINFOD_H

#include <stdbool.h>

#include "symbols/files/build_id.h"

/* The path of a local copy of the binary or of its debug file, newly allocated, or NULL. */
char *lsk_debuginfod_fetch(const struct lsk_build_id *id, bool debug);

#endif
