/* SPDX-License-Identifier: GPL-2.0 */
/* What every unit test starts with. cmocka wants these headers before its own. */
#ifndef LSK_SUPPORT_UNIT_H
#define LSK_SUPPORT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/memory.h"

/* cmocka hands each test a state, which few need. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#endif
