/* SPDX-License-Identifier: GPL-2.0 */
/* Perf map files, in which a process names the code that it makes: "START SIZE NAME" on each line. */
#ifndef LSK_SYMBOLS_JIT_H
#define LSK_SYMBOLS_JIT_H

#include "format/stream.h"
#include "symbols/elf/symtab.h"

#define LSK_JIT_MAP_NAME      "perf-%u.map"
#define LSK_JIT_MAP_BYTES_MAX (1U << 30)

struct lsk_jit_map {
	char *text;
	struct lsk_symtab symtab;
};

/* Whether a mapping of this name may hold such code. */
bool lsk_jit_may_be_in(const char *path);
/* From the capture or, for perf.data, from /tmp under @root. Newly allocated, or NULL. */
char *lsk_jit_text_find(struct lsk_stream *stream, const char *root, uint32_t pid);
/* Takes @text. Returns how many names were replaced by a later one at the same addresses. */
size_t lsk_jit_map_read(struct lsk_jit_map *map, char *text);
void lsk_jit_map_free(struct lsk_jit_map *map);

#endif
