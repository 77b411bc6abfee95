// SPDX-License-Identifier: GPL-2.0
/* Code without unwind tables, which is assembled into this very program. */
#include "symbols/code/epilogue.h"

#include "support/c/own_code.h"
#include "support/c/unit.h"

#define CODE(name, text)                                               \
	__asm__(".text\n.globl " #name "\n" #name ": " text "\n ud2"); \
	extern const char(name)[]

CODE(frameless, "add $16, %rsp; pop %rbx; ret");
CODE(framed, "leave; ret");
/* V8 jumps to such code with the frame still up. */
CODE(drops_arguments, "mov %rbp, %rsp; pop %rbp; pop %r8; lea (%rsp,%rbx,8), %rsp; push %r8; ret");
CODE(drops_two, "pop %rcx; add $16, %rsp; push %rcx; ret");
CODE(has_it_in_a_register, "add $16, %rsp; push %rcx; ret");
CODE(changes_it, "pop %rcx; mov %rax, %rcx; push %rcx; ret");

static struct lsk_stack_place return_address_of(const char *label)
{
	struct lsk_image *image = own_image_open();
	struct lsk_epilogue epilogue;
	bool found = lsk_epilogue_find(&epilogue, image, own_address(label));

	lsk_image_close(image);
	return found ? epilogue.return_address : (struct lsk_stack_place){ LSK_PLACE_UNKNOWN, 0 };
}

static void assert_place(const char *label, unsigned int base, int offset)
{
	struct lsk_stack_place place = return_address_of(label);

	assert_int_equal(place.base, base);
	assert_int_equal(place.offset, offset);
}

static void the_return_address_is_where_the_return_finds_it(void **state)
{
	assert_place(frameless, LSK_PLACE_SP, 24);
	assert_place(framed, LSK_PLACE_BP, 8);
}

static void one_that_is_moved_is_where_it_was_popped(void **state)
{
	assert_place(drops_arguments, LSK_PLACE_BP, 8);
	assert_place(drops_two, LSK_PLACE_SP, 0);
}

static void one_that_is_not_on_the_stack_has_no_place(void **state)
{
	assert_place(has_it_in_a_register, LSK_PLACE_UNKNOWN, 0);
	assert_place(changes_it, LSK_PLACE_UNKNOWN, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_return_address_is_where_the_return_finds_it),
		cmocka_unit_test(one_that_is_moved_is_where_it_was_popped),
		cmocka_unit_test(one_that_is_not_on_the_stack_has_no_place),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
