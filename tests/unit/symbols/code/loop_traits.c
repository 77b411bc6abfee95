// SPDX-License-Identifier: GPL-2.0
/* Loops that are assembled into this very program. Each label is on the instruction that is asked about. */
#include "symbols/code/loop_traits.h"

#include "support/c/own_code.h"
#include "support/c/unit.h"
#include "symbols/objects.h"

#define LOOP(name, before, rest)                                                               \
	__asm__(".text\n1: " before "\n.globl " #name "\n" #name ": " rest "\n jne 1b\n ret"); \
	extern const char(name)[]

LOOP(in_order, "", "add (%rdi), %eax; add $4, %rdi; cmp %rsi, %rdi");
LOOP(by_constant, "", "add (%rdi,%rcx,4), %eax; add $256, %rcx; cmp %rsi, %rcx");
LOOP(by_register, "", "add (%rdi), %eax; add %rdx, %rdi; cmp %rsi, %rdi");
LOOP(by_variable, "", "add (%rdi), %eax; add 8(%rbx), %rdi; cmp %rsi, %rdi");
LOOP(by_product, "mov %rcx, %r8; imul $1024, %r8, %r8",
     "add (%rdi,%r8), %eax; inc %rcx; cmp %rsi, %rcx");
LOOP(unoptimised, "mov -8(%rbp), %rcx; shl $10, %rcx; add -16(%rbp), %rcx",
     "add (%rcx), %eax; addq $1, -8(%rbp)");
LOOP(unrolled, "",
     "add (%rdi), %eax; add 64(%rdi), %eax; add 128(%rdi), %eax; add 192(%rdi), %eax; add $256, %rdi");
LOOP(list_item, "", "add 16(%rdi), %rax; mov (%rdi), %rdi; test %rdi, %rdi");
LOOP(by_index, "mov (%rsi), %ecx", "add (%rdi,%rcx,4), %eax; add $4, %rsi; cmp %rdx, %rsi");
LOOP(real_sum, "", "addsd (%rdi), %xmm0; add $8, %rdi; cmp %rsi, %rdi");
LOOP(real_copy, "",
     "movsd (%rdi), %xmm0; mulsd %xmm1, %xmm0; movsd %xmm0, (%rdi); add $8, %rdi; cmp %rsi, %rdi");
LOOP(vector_copy, "",
     "movupd (%rdi), %xmm0; mulpd %xmm1, %xmm0; movupd %xmm0, (%rdi); add $16, %rdi");
LOOP(one_divisor, "mov (%rdi), %eax; xor %edx, %edx; div %ecx", "add $4, %rdi; cmp %rsi, %rdi");
LOOP(many_divisors, "mov %ecx, %eax; xor %edx, %edx; divl (%rdi)", "add $4, %rdi; cmp %rsi, %rdi");

static struct lsk_loop_traits traits_of(const char *label, const uint64_t *registers)
{
	struct lsk_binary binary = { .image = own_image_open() };
	struct lsk_function function = { .binary = &binary };
	const struct lsk_site site = { .frame.address = own_address(label), .function = &function };
	struct lsk_loop_traits traits = lsk_loop_traits_read(&site.frame, registers);

	lsk_image_close(binary.image);
	return traits;
}

static void assert_stride(struct lsk_loop_traits traits, uint64_t stride)
{
	assert_int_equal(traits.pattern, LSK_PATTERN_STRIDED);
	assert_int_equal(traits.stride, stride);
}

static void strides_are_found_however_they_are_worked_out(void **state)
{
	const uint64_t registers[LSK_REGS] = { [LSK_REG_DX] = 4096, [LSK_REG_DI] = 1ULL << 40 };

	assert_stride(traits_of(by_constant, NULL), 1024);
	assert_stride(traits_of(by_product, NULL), 1024);
	assert_stride(traits_of(unoptimised, NULL), 1024);
	assert_stride(traits_of(by_register, registers), 4096);
}

static void no_stride_is_made_up(void **state)
{
	const uint64_t registers[LSK_REGS] = { 0 };

	assert_int_equal(traits_of(by_register, NULL).pattern, LSK_PATTERN_UNKNOWN);
	assert_int_equal(traits_of(by_variable, registers).pattern, LSK_PATTERN_UNKNOWN);
	assert_int_equal(traits_of(by_index, NULL).pattern, LSK_PATTERN_UNKNOWN);
	assert_int_equal(traits_of(unrolled, NULL).pattern, LSK_PATTERN_SEQUENTIAL);
	assert_int_equal(traits_of(in_order, NULL).pattern, LSK_PATTERN_SEQUENTIAL);
}

static void a_list_is_chased_and_is_no_chain_of_arithmetic(void **state)
{
	assert_int_equal(traits_of(list_item, NULL).pattern, LSK_PATTERN_CHASING);
	assert_int_equal(traits_of(list_item, NULL).chain_cycles, 0);
}

static void a_sum_of_reals_is_a_chain_and_a_copy_is_scalar(void **state)
{
	assert_string_equal(traits_of(real_sum, NULL).chain_mnemonic, "addsd");
	assert_false(traits_of(real_sum, NULL).is_scalar);
	assert_int_equal(traits_of(real_copy, NULL).chain_cycles, 0);
	assert_true(traits_of(real_copy, NULL).is_scalar);
	assert_false(traits_of(vector_copy, NULL).is_scalar);
}

static void a_divisor_is_fixed_only_if_no_pass_changes_it(void **state)
{
	assert_true(traits_of(one_divisor, NULL).divisor_is_fixed);
	assert_int_not_equal(traits_of(many_divisors, NULL).division, 0);
	assert_false(traits_of(many_divisors, NULL).divisor_is_fixed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(strides_are_found_however_they_are_worked_out),
		cmocka_unit_test(no_stride_is_made_up),
		cmocka_unit_test(a_list_is_chased_and_is_no_chain_of_arithmetic),
		cmocka_unit_test(a_sum_of_reals_is_a_chain_and_a_copy_is_scalar),
		cmocka_unit_test(a_divisor_is_fixed_only_if_no_pass_changes_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
