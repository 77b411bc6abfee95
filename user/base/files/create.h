/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files and directories that lowskid creates. Each is private to its owner, and under sudo it
 * is made with the rights of the user who ran that.
 */
#ifndef LSK_BASE_FILES_CREATE_H
#define LSK_BASE_FILES_CREATE_H

#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"

/*
 * Returns a descriptor to write to. Links are followed. An earlier file moves to the first free
 * PATH.1, PATH.2 and so on. A device, a pipe or one of our descriptors (/dev/stdout, /dev/fd/3) is
 * written as it is, and "-" is standard output.
 */
int lsk_file_create(const char *path);
/* Closes it, and says where an earlier file went. -1 with errno if it fails. */
int lsk_file_close(int fd);
/* Closes it, removes it and puts an earlier file back. */
void lsk_file_discard(int fd);
bool lsk_path_is_stdout(const char *path);

/* The same for results, which a NULL @path also sends to standard output. NULL if it fails. */
FILE *lsk_output_open(const char *path);
/* Says which file it wrote, or discards one that could not be written whole. */
int lsk_output_close(FILE *out, const char *path);
/* For results that could not be made. */
void lsk_output_discard(FILE *out);

/* It must not exist yet. */
int lsk_directory_create(const char *path);
/* A new directory in $TMPDIR or /var/tmp. Newly allocated, or NULL. */
char *lsk_temp_directory_create(void);
/* The descriptor of a new file there that has no name. */
int lsk_temp_file_create(void);

#endif
