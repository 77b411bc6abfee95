// SPDX-License-Identifier: GPL-2.0
/* Reads the registers of an IBS fetch and op as 'perf script -D' prints them, and decodes them. */

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "format/hardware/ibs.h"

static void field_print(void *unused, const char *name, uint64_t value, bool is_address)
{
	(void)unused;
	printf(is_address ? "%s %#" PRIx64 "\n" : "%s %" PRIu64 "\n", name, value);
}

int main(void)
{
	static const struct lsk_described_cpu zen2 = { .vendor = LSK_VENDOR_AMD, .family = 0x17 };
	struct lsk_ibs_fetch fetch = { 0 };
	struct lsk_sample sample = { 0 };
	struct lsk_ibs_op op = { 0 };
	const struct {
		const char *name;
		__u64 *value;
	} registers[] = {
		{ "ibs_fetch_ctl:", &fetch.control },	{ "IbsFetchLinAd:", &fetch.ip },
		{ "IbsFetchPhysAd:", &fetch.physical }, { "IbsOpRip:", &op.ip },
		{ "ibs_op_data:", &op.data },		{ "ibs_op_data2:", &op.data2 },
		{ "ibs_op_data3:", &op.data3 },		{ "IbsDCLinAd:", &op.address },
	};
	unsigned long long value;
	char name[32];

	while (scanf("%31s %llx%*[^\n]", name, &value) == 2) {
		for (size_t i = 0; i < LSK_ARRAY_SIZE(registers); i++) {
			if (strcmp(name, registers[i].name) == 0)
				*registers[i].value = value;
		}
	}
	lsk_ibs_fetch_decode(&zen2, &fetch, &sample);
	lsk_ibs_op_decode(&zen2, &op, &sample);
	lsk_ibs_visit(&sample, field_print, NULL);
	printf("op at %#" PRIx64 ": %s %#" PRIx64 ", %s\n", sample.ip,
	       sample.memory.access.store ? "store to" : "load from", sample.memory.address,
	       lsk_level_name(sample.memory.access.level));
	return 0;
}
