/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Names for addresses and threads. Feed it a stream's events in order, and ask about a sample
 * when the stream has reached it.
 */
#ifndef LSK_SYMBOLS_SYMBOLS_H
#define LSK_SYMBOLS_SYMBOLS_H

#include "format/stream.h"
#include "symbols/frames.h"
#include "symbols/names/search.h"

/* A 128-bit hash of all that a sample's stack depends on, to look results up by. */
struct lsk_digest {
	uint64_t low;
	uint64_t high;
};

static inline bool lsk_digest_equal(struct lsk_digest a, struct lsk_digest b)
{
	return a.low == b.low && a.high == b.high;
}

struct lsk_symbols;

/* @symfs, which may be NULL, is a directory to look for files under instead of /. */
struct lsk_symbols *lsk_symbols_new(struct lsk_stream *stream, const char *symfs);
void lsk_symbols_free(struct lsk_symbols *symbols);

/* Goes on with a later part of the same live capture, and keeps what it knows of the files. */
void lsk_symbols_set_stream(struct lsk_symbols *symbols, struct lsk_stream *stream);
/* Before anything is looked up. Fails unless it is the recorded kernel's. */
int lsk_symbols_set_vmlinux(struct lsk_symbols *symbols, const char *path);
/* For a bundle. symbols/objects.h has the type. */
struct lsk_objects *lsk_symbols_objects(struct lsk_symbols *symbols);

/* For an answer that needs no callers: from now on, samples with a snapshot have no user stack. */
void lsk_symbols_skip_snapshots(struct lsk_symbols *symbols);

/* It needs those of LSK_EVENTS_SIDEBAND, and ignores the rest. */
void lsk_symbols_feed(struct lsk_symbols *symbols, const struct lsk_event *event);
/* Before each event: addresses are looked up as of this time. */
void lsk_symbols_set_time(struct lsk_symbols *symbols, uint64_t time);
/* Forgets the tasks and their mappings, for a stream that was rewound. */
void lsk_symbols_rewind(struct lsk_symbols *symbols);

/* A process's mappings as they are now, or NULL. symbols/tasks.h has the type. */
const struct lsk_space *lsk_symbols_space(struct lsk_symbols *symbols, uint32_t pid);

/* None of these gives NULL. */
const char *lsk_symbols_thread_name(struct lsk_symbols *symbols, uint32_t tid);
const struct lsk_frame *lsk_symbols_frame(struct lsk_symbols *symbols, uint32_t pid,
					  uint64_t address);
/* The reverse: where the process has that frame now, or 0. */
uint64_t lsk_symbols_address(struct lsk_symbols *symbols, uint32_t pid,
			     const struct lsk_frame *frame);
/* Gives @sample the user stack that its snapshot holds, which lasts until the next call. */
void lsk_symbols_unwind(struct lsk_symbols *symbols, uint32_t pid, struct lsk_sample *sample);
/* Of a LSK_EVENT_SAMPLE or a LSK_EVENT_BLOCK. */
const struct lsk_stack *lsk_symbols_stack(struct lsk_symbols *symbols,
					  const struct lsk_event *event);
/* For an event that has only an address. */
const struct lsk_stack *lsk_symbols_stack_of_frame(struct lsk_symbols *symbols,
						   const struct lsk_frame *frame);
/*
 * Samples with one digest have one event, thread, name and stack. Only a truncated stack may
 * differ, and only after the stitch version has changed. A sample with a snapshot has no digest.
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
/* Among the functions that have been met. With @inlines, also those that are inlined in the stacks. */
void lsk_symbols_settle_search(struct lsk_symbols *symbols, struct lsk_name_search *search,
			       bool inlines);
/*
 * For comparing two captures, once their stacks are read: gives a function the same name in both,
 * even if only one of them has a second function of that name. With @inlines, that goes for inlined ones too.
 */
void lsk_symbols_agree_on_names(struct lsk_symbols *a, struct lsk_symbols *b, bool inlines);
#endif
