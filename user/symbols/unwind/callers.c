// SPDX-License-Identifier: GPL-2.0
#include "symbols/unwind/callers.h"

#include <fnmatch.h>

#include "symbols/code/references.h"

/* How far a jump with a one-byte distance can reach, with its own length. */
#define SHORT_JUMP_REACH 132
/* Some linkers give a PLT no unwind tables. Up to here a stub has not moved the stack pointer. */
#define STUB_BYTES_BEFORE_PUSH 7

bool lsk_site_is_return(struct lsk_site *site)
{
	const struct lsk_image *image = site->function->binary->image;

	if (site->is_return == LSK_UNASKED)
		site->is_return =
			image && lsk_code_is_return(image, site->frame.address) ? LSK_YES : LSK_NO;
	return site->is_return == LSK_YES;
}

static bool site_is_in_go_runtime(const struct lsk_site *site, const char *const *names)
{
	const struct lsk_image *image = site->function->binary->image;
	const struct lsk_extent *extent = site->function->extent;

	if (!image || !image->is_go || !extent || !extent->name)
		return false;
	for (; *names; names++) {
		if (g_str_has_prefix(extent->name, *names) &&
		    (!extent->name[strlen(*names)] ||
		     !strcmp(extent->name + strlen(*names), ".abi0")))
			return true;
	}
	return false;
}

/* glibc's __start_context, to which makecontext() has its function return. It has no symbol. */
static bool code_starts_context(const struct lsk_image *image, uint64_t address)
{
	static const char endbr[] = "\xf3\x0f\x1e\xfa";
	static const char start[] = "\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff";
	size_t size;
	const uint8_t *code =
		image && image->makes_threads ? lsk_image_code(image, address, &size) : NULL;

	if (!code || size < sizeof(endbr) + sizeof(start))
		return false;
	if (memcmp(code, endbr, strlen(endbr)) == 0)
		code += strlen(endbr);
	return memcmp(code, start, strlen(start)) == 0;
}

bool lsk_site_precedes_context(struct lsk_site *site)
{
	if (site->precedes_context == LSK_UNASKED)
		site->precedes_context = code_starts_context(site->function->binary->image,
							     site->frame.address + 1) ?
						 LSK_YES :
						 LSK_NO;
	return site->precedes_context == LSK_YES;
}

bool lsk_site_starts_stack(const struct lsk_site *site)
{
	/* Of a goroutine, of a thread, of a signal's stack, and those that switch to the thread's. */
	static const char *const names[] = {
		"runtime.goexit",      "runtime.mstart",
		"runtime.rt0_go",      "runtime.clone",
		"runtime.sigtramp",    "runtime.sigreturn",
		"runtime.mcall",       "runtime.morestack",
		"runtime.systemstack", NULL,
	};

	return site_is_in_go_runtime(site, names) ||
	       (site->function->extent &&
		code_starts_context(site->function->binary->image, site->function->extent->start));
}

bool lsk_site_interrupts(struct lsk_site *site)
{
	/* Go's signal handler makes it look as if the interrupted code had called these. */
	static const char *const names[] = { "runtime.asyncPreempt", "runtime.sigpanic", NULL };
	const struct lsk_image *image = site->function->binary->image;

	/* Unwind tables are slow to search, and few files have a signal's trampoline. */
	if (image && !image->may_have_signal_frames && !image->is_go)
		return false;
	return lsk_cfi_is_signal(lsk_site_row(site)) || site_is_in_go_runtime(site, names);
}

static const struct lsk_cfi_row *row_find(struct lsk_site *site)
{
	const struct lsk_extent *extent = site->function->extent;
	struct lsk_binary *binary = site->function->binary;
	uint64_t address = site->frame.address;
	const struct lsk_cfi_row *row;

	/* Code made at run time has no tables, and most compilers of it keep frame pointers. */
	if (!binary->image)
		return binary->anonymous || lsk_jit_may_be_in(binary->object.path) ?
			       lsk_cfi_by_frame_pointer :
			       NULL;
	if (lsk_image_is_entry(binary->image, address) || lsk_site_starts_stack(site))
		return lsk_cfi_outermost;
	row = lsk_cfi_find(&binary->objects->rows, binary->image, address);
	if (row)
		return row;
	if (!site->frame.inexact &&
	    (lsk_site_is_return(site) ||
	     (extent && extent->stub && address - extent->start < STUB_BYTES_BEFORE_PUSH)))
		return lsk_cfi_at_entry;
	row = lsk_cfi_infer(&binary->objects->rows, binary->image, address + site->frame.inexact);
	if (row)
		return row;
	/* A JIT's built-in code jumps on through tables, and has a frame pointer like the rest. */
	return !site->frame.inexact && extent && address == extent->start ?
		       lsk_cfi_at_entry :
		       lsk_cfi_by_frame_pointer;
}

const struct lsk_cfi_row *lsk_site_row(struct lsk_site *site)
{
	if (site->has_row == LSK_UNASKED) {
		site->row = row_find(site);
		site->has_row = site->row ? LSK_YES : LSK_NO;
	}
	return site->row;
}

bool lsk_site_is_outermost(struct lsk_site *site)
{
	const struct lsk_image *image = site->function->binary->image;

	/* Unwind tables are slow to search. */
	if (image && !image->makes_threads && !image->is_go)
		return lsk_image_is_entry(image, site->frame.address);
	return lsk_cfi_is_outermost(lsk_site_row(site));
}

bool lsk_site_branches_to(const struct lsk_site *site, const struct lsk_function *function)
{
	const struct lsk_flow *flow;

	if (site->frame.inexact || site->function->binary != function->binary || !function->extent)
		return false;
	flow = lsk_function_flow(site->function);
	if (!flow)
		return false;
	lsk_vec_for_each(call, &flow->calls) {
		if (call->from == site->frame.address)
			return call->to == function->symbol.start;
	}
	lsk_vec_for_each(jump, &flow->jumps) {
		if (jump->from == site->frame.address)
			return jump->to == function->symbol.start;
	}
	return false;
}

/*
 * Without symbols, glibc's callers of main() and of a thread's function can still be found: they
 * alone call its _setjmp(), for pthread_exit(), and their next indirect call starts the thread.
 */
static bool site_follows_setjmp(const struct lsk_site *site, bool named)
{
	const struct lsk_flow *flow = lsk_function_flow(site->function);
	uint64_t setjmp = 0;

	if (!flow)
		return false;
	if (!named)
		setjmp = lsk_image_find_export(site->function->binary->image, "_setjmp");
	lsk_vec_for_each(call, &flow->calls) {
		named |= call->to && call->to == setjmp;
		if (call->from == site->frame.address)
			return named && !call->to;
	}
	return false;
}

static bool site_starts_thread(const struct lsk_site *site)
{
	const struct lsk_symbol *symbol = &site->function->symbol;

	if (strcmp(symbol->name, "__libc_start_call_main") == 0 ||
	    strcmp(symbol->name, "start_thread") == 0)
		return site_follows_setjmp(site, true);
	/* Before glibc 2.34, __libc_start_main() made the call itself. */
	if (symbol->known && strcmp(symbol->name, "__libc_start_main") != 0)
		return false;
	return !fnmatch("libc[.-]*", symbol->object->name, 0) && site_follows_setjmp(site, false);
}

bool lsk_site_starts_thread(struct lsk_site *site)
{
	if (site->starts_thread == LSK_UNASKED)
		site->starts_thread = site_starts_thread(site) ? LSK_YES : LSK_NO;
	return site->starts_thread == LSK_YES;
}

/* Too many pairs of bytes look like a short jump, so the neighbouring functions are decoded. */
static unsigned int short_jumps_count(const struct lsk_function *function)
{
	uint64_t start = function->extent->start;
	const struct lsk_function *last = function;
	unsigned int count = 0;

	for (uint64_t at = start - LSK_MIN(start, SHORT_JUMP_REACH); at < start + SHORT_JUMP_REACH;
	     at++) {
		struct lsk_function *near = lsk_binary_function(function->binary, at);
		const struct lsk_flow *flow = near != last ? lsk_function_flow(near) : NULL;

		last = near;
		for (size_t i = 0; flow && i < flow->jumps.count; i++) {
			const struct lsk_transfer *jump = &flow->jumps.items[i];

			count += jump->to == start && jump->next - jump->from < 1 + sizeof(int32_t);
		}
	}
	return count;
}

static bool function_has_branches(struct lsk_function *function, unsigned int count)
{
	struct lsk_image *image = function->binary->image;

	if (!lsk_function_flow(function))
		return false;
	if (!image->references_read) {
		image->references_read = true;
		image->references_known = lsk_references_count(image);
	}
	return image->references_known &&
	       function->extent->branches_in + short_jumps_count(function) == count;
}

bool lsk_function_has_one_caller(struct lsk_function *function)
{
	return function_has_branches(function, 1) && !function->extent->address_taken;
}

bool lsk_function_is_reached_only_by_pointer(struct lsk_function *function)
{
	return function_has_branches(function, 0);
}
