/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The recorded kernel and its modules. Names are in the capture. Debug files and code are looked for
 * only when a line or an instruction is asked for, since they are large.
 */
#ifndef LSK_SYMBOLS_KERNEL_KERNEL_H
#define LSK_SYMBOLS_KERNEL_KERNEL_H

#include "base/containers/intern.h"
#include "format/stream.h"
#include "symbols/kernel/debug_file.h"
#include "symbols/kernel/kcore.h"

/* Zero it, then set the first two. Without a stream it knows nothing. */
struct lsk_kernel {
	struct lsk_stream *stream;
	const char *root;

	char *vmlinux; /* As the user has named it. */
	bool symbols_read;
	char *kallsyms;
	struct lsk_symtab symtab;
	struct lsk_intern objects; /* By name. */

	bool code_opened;
	LSK_VEC(struct lsk_kcore_piece) recorded_code;
	struct lsk_kcore kept_code;    /* A bundle's. */
	struct lsk_kcore running_code; /* Open only if that may be the kernel that was recorded. */
	char *running_kallsyms;
	struct lsk_symtab running_symtab;
};

/* Fails unless it is the recorded kernel's. It must come before any other call. */
int lsk_kernel_set_vmlinux(struct lsk_kernel *kernel, const char *path);
/* perf.data has a module's id in its mapping. */
void lsk_kernel_set_build_id(struct lsk_kernel *kernel, const char *name,
			     const struct lsk_build_id *id);
void lsk_kernel_free(struct lsk_kernel *kernel);

const struct lsk_symtab *lsk_kernel_symtab(struct lsk_kernel *kernel);
/* The file that describes one of its functions, and that one's @address there. NULL if none does. */
struct lsk_kernel_file *lsk_kernel_describe(struct lsk_kernel *kernel,
					    const struct lsk_extent *function, uint64_t *address);
/* All of its bytes, newly allocated, or NULL. The kernel patches its code, so a file's is the last resort. */
uint8_t *lsk_kernel_read_code(struct lsk_kernel *kernel, const struct lsk_extent *function);
/* Where a bundle keeps code, below its root. Each boot has another name. Newly allocated. */
char *lsk_kernel_kept_code_path(struct lsk_kernel *kernel);

/* Of the running kernel, or of one of its modules by its name in brackets. Empty if there is none. */
struct lsk_build_id lsk_running_kernel_build_id(const char *name);

#endif
