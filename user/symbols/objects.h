/* SPDX-License-Identifier: GPL-2.0 */
/* The objects of a capture, each read when an address first falls into it, and their parts. */
#ifndef LSK_SYMBOLS_OBJECTS_H
#define LSK_SYMBOLS_OBJECTS_H

#include "base/containers/arena.h"
#include "base/containers/intern.h"
#include "format/stream.h"
#include "symbols/code/code.h"
#include "symbols/files/missing.h"
#include "symbols/files/provenance.h"
#include "symbols/jit/jit.h"
#include "symbols/kernel/kernel.h"
#include "symbols/names/names.h"
#include "symbols/names/source_paths.h"
#include "symbols/types.h"

/* A binary, a function and a site each begin with their public type, and are cast from it. */
struct lsk_binary {
	struct lsk_object object;
	struct lsk_objects *objects;
	struct lsk_build_id build_id;
	struct lsk_provenance provenance; /* As of its first mapping. */
	bool anonymous;
	bool loaded;
	bool was_replaced;		/* Several files ran under its path and build id. */
	struct lsk_image *image;	/* NULL if its code cannot be read. */
	struct lsk_namesakes namesakes; /* The kernel's serve its modules too. */
	struct lsk_source_paths sources;
	struct lsk_jit *jit;	       /* NULL unless it is a process's run-time code. */
	struct lsk_binary *jit_parent; /* That of the process which forked this one, or NULL. */
	uint64_t fork_time;
	struct lsk_function *rest; /* Stands for the addresses in no function. */
	const char *rest_label;
	struct lsk_map sites[2]; /* By address: the exact, then the inexact. */
	struct lsk_map inlined; /* The first function of each brief name, by that name's address. */
};

struct lsk_function {
	struct lsk_symbol symbol;
	struct lsk_binary *binary;
	const struct lsk_extent *extent; /* NULL in the binary's @rest, and if it is inlined. */
	/* NULL unless it has to be told from another, is inlined, or lsk_function_name() has been asked. */
	struct lsk_name *name;
	struct lsk_site
		*first_site; /* Most have few, and this one is not in the binary's tables. */
	struct lsk_function_extras *extras; /* NULL until one of them is needed. */
};

struct lsk_function_extras {
	struct lsk_function *next_namesake; /* Among those that are inlined. */
	bool flow_read;
	bool code_read;
	struct lsk_flow flow;
	struct lsk_image *code; /* Of one that is in no file of the binary's. */
};

enum __attribute__((packed)) lsk_answer {
	LSK_UNASKED,
	LSK_NO,
	LSK_YES
};

/* One address in a binary, with what has been found out about it. */
struct lsk_site {
	struct lsk_frame frame;
	struct lsk_function *function; /* The one in the symbol table, whatever is inlined here. */
	/* Once asked for, a site for each inlined function and then for @function, or none. */
	struct lsk_site *levels;
	const struct lsk_inlined *inlined_call; /* Of a level: the one that it has here, or NULL. */
	const struct lsk_cfi_row *row;
	/* Before a return address: the call that ends here, if any, and its target, if direct. */
	struct lsk_site *call;
	struct lsk_function *callee;

	uint16_t nr_levels;
	bool levels_read : 1;
	bool call_read : 1;
	bool follows_ordinary_call : 1; /* The stack neither ends nor changes its kind there. */
	enum lsk_answer is_own;
	enum lsk_answer is_return;
	enum lsk_answer starts_thread;
	enum lsk_answer precedes_context;
	enum lsk_answer has_row;
};

struct lsk_mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	struct lsk_binary *binary;
};

/* Gives a binary's code, or NULL. */
typedef struct lsk_image *lsk_image_opener(void *context, const struct lsk_binary *binary);

struct lsk_objects {
	/* A recorder has no stream, and no use for names. It opens the files itself. */
	struct lsk_stream *stream;
	lsk_image_opener *open;
	void *context;

	char *root;
	struct lsk_arena arena; /* Of functions, sites and stacks. */
	struct lsk_intern texts;
	struct lsk_source_paths named_sources;
	struct lsk_missing missing;
	struct lsk_intern by_identity;
	struct lsk_intern by_mapping; /* What each kind of mapping has been taken for. */
	const struct lsk_interned *last_mapping;
	struct lsk_file_hashes hashes;
	struct lsk_intern rows;
	struct lsk_map jits; /* By process: its binary of such code, or NULL without a map. */
	/* Addresses are looked up as of @now. The epoch changes whenever a JIT has reused one. */
	uint64_t now;
	uint64_t epoch;
	LSK_VEC(uint64_t) reuses; /* Their times, in order. */
	LSK_VEC(struct lsk_binary *) binaries;
	LSK_VEC(struct lsk_function *) functions;
	uint32_t nr_sites;
	/* By site, once asked for. Each is "" if there is none. */
	struct lsk_map source_lines;
	struct lsk_map instructions;

	struct lsk_binary *unknown;
	struct lsk_binary *guest;
	struct lsk_binary *kernel;
	struct lsk_kernel kernel_files;
	/* Where perf saw the modules, which names the object if there are no symbols. */
	LSK_VEC(struct lsk_mapping) modules;
	char *vdso;
};

void lsk_objects_init(struct lsk_objects *objects, struct lsk_stream *stream, const char *symfs);
void lsk_objects_init_recording(struct lsk_objects *objects, lsk_image_opener *open, void *context);
void lsk_objects_free(struct lsk_objects *objects);
struct lsk_binary *lsk_objects_mapped(struct lsk_objects *objects, const struct lsk_event *mmap);
/* The same if this is the plain file that it gave last, and much faster. Else NULL. */
struct lsk_binary *lsk_objects_mapped_again(const struct lsk_objects *objects,
					    const struct lsk_event *mmap);
/* For a forked process, whose parent had run-time code in @inherited: its own, or else that. */
struct lsk_binary *lsk_objects_forked(struct lsk_objects *objects, uint32_t pid,
				      struct lsk_binary *inherited);
/* For a mapping of a jitdump. NULL unless the process's run-time code has names only from now on. */
struct lsk_binary *lsk_objects_dumped(struct lsk_objects *objects, const struct lsk_event *mmap);
void lsk_objects_set_time(struct lsk_objects *objects, uint64_t time);
void lsk_objects_add_module(struct lsk_objects *objects, const struct lsk_event *mmap);
struct lsk_site *lsk_objects_kernel_site(struct lsk_objects *objects, uint64_t address,
					 bool inexact);

struct lsk_site *lsk_binary_site(struct lsk_binary *binary, uint64_t offset, bool inexact);
/* Opens it the first time. NULL if its code cannot be read. */
struct lsk_image *lsk_binary_image(struct lsk_binary *binary);
struct lsk_function *lsk_binary_function(struct lsk_binary *binary, uint64_t address);
struct lsk_namesakes *lsk_binary_namesakes(struct lsk_binary *binary);

/* @extent may be NULL. */
struct lsk_function *lsk_function_new(struct lsk_binary *binary, const struct lsk_extent *extent);
/* With all its details. NULL unless its symbol is known and no JIT's. */
struct lsk_name *lsk_function_name(struct lsk_function *function);
void lsk_function_set_name(struct lsk_function *function, struct lsk_name name);
struct lsk_function_extras *lsk_function_extras(struct lsk_function *function);
struct lsk_site *lsk_function_site(struct lsk_function *function, uint64_t address, bool inexact);
/* NULL if its code or its extent is unknown. */
const struct lsk_flow *lsk_function_flow(struct lsk_function *function);

/* NULL unless a JIT has named it. */
static inline const struct lsk_jit_function *lsk_function_jit(const struct lsk_function *function)
{
	return function->binary->jit ? (const struct lsk_jit_function *)function->extent : NULL;
}

static inline struct lsk_site *lsk_frame_site(const struct lsk_frame *frame)
{
	return (struct lsk_site *)frame;
}

/* A function that is known to be on the stack, but not where in it, stands at its start. */
static inline bool lsk_site_has_address(const struct lsk_site *site)
{
	return !site->frame.inexact || site->frame.address != site->function->symbol.start;
}

#endif
