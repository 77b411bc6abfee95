/* SPDX-License-Identifier: GPL-2.0 */
/* The program that a target runs and its libraries, in which to look for what is to be probed. */
#ifndef LSK_CAPTURE_PROBES_FILES_H
#define LSK_CAPTURE_PROBES_FILES_H

#include "capture/target.h"
#include "symbols/elf/image.h"

struct lsk_probed_file {
	char *path;	 /* As the target maps it. */
	char *reachable; /* By this process. */
	bool was_opened;
	struct lsk_image *image;
};

/* Set the target and zero the rest. */
struct lsk_probed_files {
	const struct lsk_target *target;
	LSK_VEC(struct lsk_probed_file *) list; /* The program comes first. */
	bool has_libraries;
};

/* The @index-th, or NULL past the last. The libraries are listed only if one is asked for. */
struct lsk_probed_file *lsk_probed_files_at(struct lsk_probed_files *files, size_t index);
/* By its path, or by its name or the start of that, such as "libc". Fails with NULL. */
struct lsk_probed_file *lsk_probed_files_find(struct lsk_probed_files *files, const char *name);
/* NULL if it has no x86-64 code that can be read. */
struct lsk_image *lsk_probed_file_image(struct lsk_probed_file *file);
void lsk_probed_files_free(struct lsk_probed_files *files);

#endif
