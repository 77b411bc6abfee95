// SPDX-License-Identifier: GPL-2.0
#include "support/c/unit.h"

#include "base/statistics.h"

static void normal_quantiles_are_those_of_r(void **state)
{
	assert_within(lsk_normal_quantile(0.975), -1.959963984540054, 1e-12);
	assert_within(lsk_normal_quantile(0.5), 0, 1e-12);
	assert_within(lsk_normal_quantile(0.025), 1.959963984540054, 1e-12);
	assert_within(lsk_normal_quantile(1e-6), 4.753424308822899, 1e-12);
	assert_within(lsk_normal_quantile(1e-20), 9.262340089798405, 1e-12);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(normal_quantiles_are_those_of_r),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
