/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of compression in an ELF file that libelf leaves to its user. */
#ifndef LSK_SYMBOLS_ELF_COMPRESSED_H
#define LSK_SYMBOLS_ELF_COMPRESSED_H

#include <gelf.h>

#include "base/containers/vec.h"

/* What was inflated. It must outlast the Elf that it is for. All zeroes is empty. */
typedef LSK_VEC(void *) lsk_inflated;

/* Before elfutils 0.189, libdw skips the sections that zstd has compressed. @elf may be NULL. */
int lsk_elf_inflate_zstd(Elf *elf, lsk_inflated *inflated);
/* MiniDebugInfo: a file of symbols, in .gnu_debugdata. @symbols is NULL if there is none. */
int lsk_elf_open_debugdata(Elf **symbols, Elf *elf, lsk_inflated *inflated);
void lsk_inflated_free(lsk_inflated *inflated);

#endif
