// SPDX-License-Identifier: GPL-2.0
/*
 * The guest's TSC, which the plugin API does not give. It is the host's plus an offset that all
 * vCPUs share. A guest reading less the host's just afterwards is a little below that offset and
 * never above it, so the greatest such difference is the best estimate.
 */

#include <stdatomic.h>
#include <x86intrin.h>

#include "model.h"

#define EAGER_SAMPLES 10000
/* Sampling never ends, since QEMU raises the offset when the host's TSC seems to step back. */
#define SAMPLE_INTERVAL 16

static _Atomic int64_t offset = INT64_MIN;

static uint64_t host_now(void)
{
	_mm_lfence();
	return __rdtsc();
}

bool lsk_tsc_sample_wanted(struct lsk_cpu *cpu)
{
	return ++cpu->rdtscs < EAGER_SAMPLES || cpu->rdtscs % SAMPLE_INTERVAL == 0;
}

void lsk_tsc_sample(uint64_t guest)
{
	int64_t found = guest - host_now();
	int64_t known = offset;

	while (found > known && !atomic_compare_exchange_weak(&offset, &known, found))
		;
}

uint64_t lsk_tsc_now(void)
{
	return host_now() + offset;
}
