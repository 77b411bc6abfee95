/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Names for addresses and threads. Feed it a stream's events in order, and ask about a sample
 * when the stream has reached it.
 *
 * Objects, symbols, frames and stacks are interned: equal ones have one address, and a small @id
 * that counts up from 0. They and every string last until lsk_symbols_free().
 */
#ifndef LSK_SYMBOLS_SYMBOLS_H
#define LSK_SYMBOLS_SYMBOLS_H

#include "format/stream.h"

/* A program, a library, "[kernel]", a "[module]", "[vdso]", "[anon]", "[jit PID]" or "[unknown]". */
struct lsk_object {
	uint32_t id;
	const char *path;
	const char *name;     /* Without the directory. */
	const char *build_id; /* In hexadecimal, or "". */
	bool kernel;
};

/*
 * One that is not @known is either a function of a stripped file, named like "libz.so.1+0x4a20",
 * or the "[unknown]" that each object has for the addresses in no function.
 */
struct lsk_symbol {
	uint32_t id;
	const struct lsk_object *object;
	const char *name; /* Demangled, and with what tells it from its object's other functions. */
	uint64_t start;
	bool known;
	bool inlined; /* It stands for every inlined copy of a function, and has no @start. */
};

/* One instruction: the sampled one or, in a caller, the call. */
struct lsk_frame {
	uint32_t id;
	const struct lsk_symbol *symbol;
	uint64_t address; /* As objdump has it, or the offset in a file that cannot be read. */
	/* @address is the call's last byte or, where only the function is known, its start. */
	bool inexact;
};

enum lsk_stack_state {
	LSK_STACK_WHOLE,     /* It reaches the thread's entry, or the C library's call there. */
	LSK_STACK_TRUNCATED, /* Its outer callers are missing. */
	LSK_STACK_STALE,     /* It was cut where its calls stopped fitting the code. */
	LSK_STACK_NONE,	     /* The capture has no user stacks. */
	LSK_STACK_STATES
};

struct lsk_stack {
	uint32_t id;
	enum lsk_stack_state state;
	/* So many of its outer frames, some the program's own, come from an earlier sample. */
	size_t stitched;
	size_t depth;			  /* At least 1. */
	const struct lsk_frame *frames[]; /* Innermost first. */
};

/* 128 bits of everything that a result depends on, so that a sample need not be kept to compare. */
struct lsk_digest {
	uint64_t low;
	uint64_t high;
};

static inline bool lsk_digest_equal(struct lsk_digest a, struct lsk_digest b)
{
	return a.low == b.low && a.high == b.high;
}

struct lsk_symbols;

/* A directory of the file's name and this is its @symfs, unless one is given. */
#define LSK_SYMFS_SUFFIX ".symfs"

/* @symfs, which may be NULL, is a directory to look for files under instead of /. */
struct lsk_symbols *lsk_symbols_new(struct lsk_stream *stream, const char *symfs);
void lsk_symbols_free(struct lsk_symbols *symbols);

/* It needs those of LSK_EVENTS_SIDEBAND, and ignores the rest. */
void lsk_symbols_feed(struct lsk_symbols *symbols, const struct lsk_event *event);
/* Forgets the tasks and their mappings, for a stream that was rewound. */
void lsk_symbols_rewind(struct lsk_symbols *symbols);

/* A process's mappings as they are now, or NULL. symbols/tasks.h has the type. */
const struct lsk_space *lsk_symbols_space(struct lsk_symbols *symbols, uint32_t pid);

/* None of these gives NULL. */
const char *lsk_symbols_thread_name(struct lsk_symbols *symbols, uint32_t tid);
const struct lsk_frame *lsk_symbols_frame(struct lsk_symbols *symbols, uint32_t pid,
					  uint64_t address);
/* The way back: where the process has that frame now, or 0. */
uint64_t lsk_symbols_address(struct lsk_symbols *symbols, uint32_t pid,
			     const struct lsk_frame *frame);
/* Of a LSK_EVENT_SAMPLE or a LSK_EVENT_BLOCK. */
const struct lsk_stack *lsk_symbols_stack(struct lsk_symbols *symbols,
					  const struct lsk_event *event);
/*
 * Samples with one digest have one event, thread, name and stack. Only a cut stack may differ, and
 * only once the number of stitch_version has. A sample with a snapshot has no digest.
 */
bool lsk_symbols_digest(struct lsk_symbols *symbols, const struct lsk_event *event,
			struct lsk_digest *digest);
uint64_t lsk_symbols_stitch_version(const struct lsk_symbols *symbols);

/*
 * The same stack with a frame for each inlined function too. The frames of one instruction share
 * its address, and each has its own source line: in an outer one, that of the inlined call.
 */
const struct lsk_stack *lsk_symbols_stack_inlined(struct lsk_symbols *symbols,
						  const struct lsk_stack *stack);
/*
 * For comparing two captures, once their stacks are read: gives a function the same name in both,
 * even if only one of them has its namesake. With @inlines, that goes for inlined ones too.
 */
void lsk_symbols_agree_on_names(struct lsk_symbols *a, struct lsk_symbols *b, bool inlines);
/* The function that has the frame's code: its symbol, unless that is inlined. */
const struct lsk_symbol *lsk_frame_host(const struct lsk_frame *frame);

/* Such as "book.c:42" and "mov (%rax), %rax", or NULL. Slow the first time for each frame. */
const char *lsk_frame_source_line(const struct lsk_frame *frame);
const char *lsk_frame_instruction(const struct lsk_frame *frame);
/* Such as "main+0x47", or "libc.so.6+0x27189" without a symbol. Newly allocated. */
char *lsk_frame_format(const struct lsk_frame *frame);

/* The name, but for "[unknown]" its object's in brackets: for where no object is shown. */
const char *lsk_symbol_label(const struct lsk_symbol *symbol);
/* The name as perf shows it, which overloads and other namesakes share. */
const char *lsk_symbol_brief_name(const struct lsk_symbol *symbol);
/* Whether a user means it by @text: its name, its label, or a shorter or longer form of its name. */
bool lsk_symbol_is_called(const struct lsk_symbol *symbol, const char *text);
/* The frame to show between the outer frames of a stack that are stitched and the rest. */
#define LSK_STACK_STITCHED "[mended]"
/* The root frame to show under a stack that is not whole, such as "[truncated]", or NULL. */
const char *lsk_stack_marker(const struct lsk_stack *stack);

#endif
