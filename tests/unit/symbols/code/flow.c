// SPDX-License-Identifier: GPL-2.0
/* The shortcuts in reading code, against a full decoding of every function of the C library. */
#include <dlfcn.h>

#include "support/c/own_code.h"
#include "support/c/unit.h"
#include "symbols/code/code.h"
#include "symbols/code/references.h"

static struct lsk_image *image;

static int library_open(void **state)
{
	Dl_info library;

	assert_true(dladdr(dlsym(RTLD_NEXT, "qsort_r"), &library));
	image = lsk_image_open_alone(library.dli_fname, library.dli_fname);
	return !image;
}

static int library_close(void **state)
{
	lsk_image_close(image);
	return 0;
}

static void transfer_check(const struct lsk_transfer *transfer, const struct lsk_instruction *truth)
{
	assert_int_equal(transfer->from, truth->address);
	assert_int_equal(transfer->next, truth->address + truth->length);
	assert_int_equal(transfer->to, truth->target);
}

static void the_flow_has_each_call_and_each_jump_out(void **state)
{
	size_t total = 0;

	lsk_vec_for_each(function, &image->symtab.extents) {
		struct lsk_instruction truth;
		struct lsk_flow flow = { 0 };
		size_t calls = 0, jumps = 0;

		assert_true(lsk_flow_read(&flow, image, function->start, function->end));
		for (uint64_t at = function->start;
		     at < function->end && lsk_code_decode(image, at, &truth); at += truth.length) {
			if (truth.control == LSK_CONTROL_CALL) {
				assert_true(calls < flow.calls.count);
				transfer_check(&flow.calls.items[calls++], &truth);
			} else if (truth.target && (truth.target < function->start ||
						    truth.target >= function->end)) {
				assert_true(jumps < flow.jumps.count);
				transfer_check(&flow.jumps.items[jumps++], &truth);
			}
		}
		assert_int_equal(calls, flow.calls.count);
		assert_int_equal(jumps, flow.jumps.count);
		total += calls + jumps;
		lsk_flow_free(&flow);
	}
	assert_true(total > 5000);
}

static void the_scan_misses_no_call_and_imagines_few(void **state)
{
	size_t count = image->symtab.extents.count, too_many = 0, once = 0;
	g_autofree size_t *truth = lsk_alloc_array(count, sizeof(*truth));
	const struct lsk_extent *first = image->symtab.extents.items;

	assert_true(lsk_references_count(image));
	lsk_vec_for_each(function, &image->symtab.extents) {
		struct lsk_instruction branch;

		for (uint64_t at = function->start;
		     at < function->end && lsk_code_decode(image, at, &branch);
		     at += branch.length) {
			const struct lsk_extent *to =
				lsk_symtab_find(&image->symtab, branch.target);

			if (to && to->start == branch.target && branch.length > sizeof(int32_t))
				truth[to - first]++;
		}
	}
	for (size_t i = 0; i < count; i++) {
		assert_true(first[i].branches_in >= LSK_MIN(truth[i], 2));
		too_many += first[i].branches_in > truth[i];
		once += first[i].branches_in == 1;
	}
	assert_true(once > 100);
	assert_true(too_many < count / 50);
}

#define CODE(name, text)                                       \
	__asm__(".text\n" #name ": " text "\n" #name "_end:"); \
	extern const char(name)[], name##_end[]

CODE(leaps, "mov (%rdi), %rsp; jmp *%rdx");
CODE(realigns, "mov (%rsp), %rsp; jmp *%rdx");

static bool code_jumps_anywhere(const char *start, const char *end)
{
	struct lsk_image *own = own_image_open();
	struct lsk_flow flow = { 0 };

	assert_true(lsk_flow_read(&flow, own, own_address(start), own_address(end)));
	lsk_flow_free(&flow);
	lsk_image_close(own);
	return flow.jumps_anywhere;
}

static void a_longjmp_is_no_tail_call_but_a_jump_after_realigning_is(void **state)
{
	assert_false(code_jumps_anywhere(leaps, leaps_end));
	assert_true(code_jumps_anywhere(realigns, realigns_end));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_flow_has_each_call_and_each_jump_out),
		cmocka_unit_test(a_longjmp_is_no_tail_call_but_a_jump_after_realigning_is),
		cmocka_unit_test(the_scan_misses_no_call_and_imagines_few),
	};

	return cmocka_run_group_tests(tests, library_open, library_close);
}
