/* SPDX-License-Identifier: GPL-2.0 */
/* What every unit test starts with. cmocka wants these headers before its own. */
#ifndef LSK_SUPPORT_UNIT_H
#define LSK_SUPPORT_UNIT_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/memory.h"

/* cmocka's own assert_float_equal() passes on a NaN. */
#define assert_within(value, expected, margin) assert_true(fabs((value) - (expected)) <= (margin))

/* cmocka hands each test a state, which few need. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#endif
