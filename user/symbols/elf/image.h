/* SPDX-License-Identifier: GPL-2.0 */
/* An ELF file with its separate debug file. Addresses are the file's own, as objdump shows them. */
#ifndef LSK_SYMBOLS_ELF_IMAGE_H
#define LSK_SYMBOLS_ELF_IMAGE_H

#include "symbols/elf/compressed.h"
#include "symbols/elf/debug_info.h"
#include "symbols/elf/go_table.h"
#include "symbols/elf/symtab.h"
#include "symbols/files/build_id.h"

struct lsk_image {
	Elf *elf;
	Elf *debug; /* NULL if there is no separate file. */
	Elf *alt;   /* What dwz has taken out of the debug information, or NULL. */
	Elf *mini;  /* MiniDebugInfo, or NULL. */
	lsk_inflated inflated;
	LSK_VEC(GElf_Phdr) segments; /* The executable ones. */
	struct lsk_debug_info *debug_info;
	Dwarf_CFI *cfi;
	struct lsk_symtab symtab;
	bool is_loader;
	bool is_go;
	struct lsk_go_table go; /* Only if it has no debug information. */
	uint8_t *bytes;		/* In place of @elf: those of its one segment. */
	/* The code that starts a process, if this is a program or the dynamic loader. */
	uint64_t entry;
	uint64_t entry_end;
	bool makes_threads;	     /* It is a C library, or is linked without one. */
	bool may_have_signal_frames; /* By its unwind tables. */
	bool references_read;
	bool references_known;
};

/* Fails unless the file has the build id @id, if that is not empty. @root is "" or a --symfs. */
struct lsk_image *lsk_image_open(const char *root, const char *path, const struct lsk_build_id *id);
/* Opens @file, which was mapped as @path, and looks for no debug file. */
struct lsk_image *lsk_image_open_alone(const char *file, const char *path);
/* @bytes must outlast it. Without a @root, it looks for no debug file. */
struct lsk_image *lsk_image_open_memory(const char *root, char *bytes, size_t size);
/* These two have only code and debug information. Each takes what it is given. */
struct lsk_image *lsk_image_open_kernel(Elf *elf, const char *path);
struct lsk_image *lsk_image_of_code(uint64_t address, uint8_t *bytes, size_t size);
void lsk_image_close(struct lsk_image *image);

bool lsk_image_offset_to_address(const struct lsk_image *image, uint64_t offset, uint64_t *address);
/* UINT64_MAX if there is no code at @address. */
uint64_t lsk_image_address_to_offset(const struct lsk_image *image, uint64_t address);
/* Whether a segment has @address, and whether that one is writable once it is relocated. */
bool lsk_image_is_loaded(const struct lsk_image *image, uint64_t address);
bool lsk_image_is_writable(const struct lsk_image *image, uint64_t address);
/* The code from @address to the end of its segment, or NULL. */
const uint8_t *lsk_image_code(const struct lsk_image *image, uint64_t address, size_t *size);
/* What .eh_frame or else .debug_frame says of @address, newly allocated, or NULL. */
Dwarf_Frame *lsk_image_frame(struct lsk_image *image, uint64_t address);
/* The path of the source file, newly allocated, or NULL. */
char *lsk_image_source(const struct lsk_image *image, uint64_t address, unsigned int *number);
/* Whether the code at @address begins a process. */
bool lsk_image_is_entry(const struct lsk_image *image, uint64_t address);

/* Fills @symtab from the symbol tables, the PLT and the unwind tables. */
void lsk_image_read_functions(struct lsk_image *image);
/* The address of the plain function that the file exports as @name, or 0. */
uint64_t lsk_image_find_export(const struct lsk_image *image, const char *name);

#endif
