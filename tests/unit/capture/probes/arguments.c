// SPDX-License-Identifier: GPL-2.0
/* From the operands that compilers write for USDT to what uprobe_events takes. */
#include "capture/probes/arguments.h"

#include "support/c/unit.h"

static void fetch_expect(const char *operand, const char *text, uint64_t mask)
{
	g_autofree char *arguments = lsk_format("8@%%rax %s", operand);
	struct lsk_fetch fetch = { 0 };
	int err = lsk_fetch_of_usdt(&fetch, (struct lsk_argument){ 2, 8 },
				    &(struct lsk_usdt){ .arguments = arguments });

	assert_int_equal(err != 0, text == NULL);
	assert_string_equal(fetch.text, text ?: "");
	assert_int_equal(fetch.mask, mask);
}

static void operands_are_read_or_refused(void **state)
{
	fetch_expect("8@%rdi", "%di", UINT64_MAX);
	fetch_expect("-4@%eax", "%ax", UINT32_MAX);
	fetch_expect("1@%sil", "%si", UINT8_MAX);
	fetch_expect("1@%dl", "%dx", UINT8_MAX);
	fetch_expect("2@%r12w", "%r12", UINT16_MAX);
	fetch_expect("8@-16(%rbp)", "-16(%bp)", UINT64_MAX);
	fetch_expect("4@(%rbx)", "+0(%bx)", UINT32_MAX);
	fetch_expect("-4@$-5", "\\-5", UINT32_MAX);
	fetch_expect("1@%ah", NULL, 0);
	fetch_expect("8@count(%rip)", NULL, 0);
	fetch_expect("8@16(%rip)", NULL, 0);
	fetch_expect("8@(%rax,%rbx,8)", NULL, 0);
	fetch_expect("8f@%xmm0", NULL, 0);
}

static void go_has_registers_of_its_own(void **state)
{
	struct lsk_argument argument;
	struct lsk_fetch fetch;

	assert_int_equal(lsk_argument_parse(&argument, "arg2:u16"), 0);
	assert_int_equal(lsk_fetch_of_function(&fetch, argument, false), 0);
	assert_string_equal(fetch.text, "%si");
	assert_int_equal(fetch.mask, UINT16_MAX);
	assert_int_equal(lsk_fetch_of_function(&fetch, argument, true), 0);
	assert_string_equal(fetch.text, "%bx");
	assert_int_not_equal(lsk_argument_parse(&argument, "arg0"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(operands_are_read_or_refused),
		cmocka_unit_test(go_has_registers_of_its_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
