/* SPDX-License-Identifier: GPL-2.0 */
/* Build ids, and the directories that keep files by them. */
#ifndef LSK_SYMBOLS_FILES_BUILD_ID_H
#define LSK_SYMBOLS_FILES_BUILD_ID_H

#include <stdbool.h>

#include <gelf.h>

#include "format/native/layout.h"

#define LSK_BUILD_ID_HEX (2 * LSK_BUILD_ID_MAX + 1)

#define LSK_BUILD_ID_TREE ".build-id"
#define LSK_HASH_TREE	  ".sha1"

/* The bytes past @size are 0. */
struct lsk_build_id {
	size_t size;
	uint8_t bytes[LSK_BUILD_ID_MAX];
	bool is_hash; /* Of the whole of a file that has no build id. */
};

/* Empty if there is none. */
struct lsk_build_id lsk_build_id_read(Elf *elf);
struct lsk_build_id lsk_build_id_read_file(int fd);
/* Among ELF notes, as sysfs has the kernel's. */
struct lsk_build_id lsk_build_id_find_in_notes(const char *notes, size_t size);
struct lsk_build_id lsk_build_id_parse(const char *hex);
/* These read every byte. The second is empty if it cannot. */
struct lsk_build_id lsk_build_id_hash(Elf *elf);
struct lsk_build_id lsk_build_id_hash_file(int fd);
/* Returns @hex. */
const char *lsk_build_id_format(const struct lsk_build_id *id, char hex[LSK_BUILD_ID_HEX]);
/* "DIRECTORY/.build-id/ab/cdef" and @suffix, newly allocated. A hash is under .sha1. */
char *lsk_build_id_path(const char *directory, const struct lsk_build_id *id, const char *suffix);
/* Where record keeps binaries, for the user who ran sudo. Newly allocated, or NULL without a home. */
char *lsk_build_id_cache(void);

#endif
