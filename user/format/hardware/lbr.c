// SPDX-License-Identifier: GPL-2.0
#include "format/hardware/lbr.h"

#include <lowskid/netlink.h>

#include "base/memory.h"

/* As IA32_PERF_CAPABILITIES numbers them. */
enum {
	FORMAT_FLAGS = 3,
	FORMAT_FLAGS_TSX = 4,
	FORMAT_INFO = 5,
	FORMAT_TIME = 6,
	FORMAT_INFO_NO_TSX = 7,
};

#define INFO_TSX	       (LSK_BRANCH_INFO_ABORT | LSK_BRANCH_INFO_IN_TX)
#define INFO_PLAIN	       (LSK_BRANCH_INFO_MISPREDICT | LSK_BRANCH_INFO_CYCLES)
#define INFO_ARCH_CYCLES_VALID (1ULL << 60)

#define AMD_FLAG_BITS 6
#define AMD_TO_VALID  (1ULL << 63) /* Without it, the branch was on a wrong path. */
#define AMD_TO_BROKEN (1ULL << 61) /* Erratum 1452. */

static uint64_t flags_strip(uint64_t address, unsigned int bits)
{
	return (int64_t)(address << bits) >> bits;
}

static inline struct lsk_branch branch_decode(unsigned int format, struct lsk_branch raw)
{
	uint64_t mispredict = raw.from & LSK_BRANCH_INFO_MISPREDICT;
	struct lsk_branch branch = { raw.from, raw.to, 0 };

	switch (format) {
	case FORMAT_FLAGS:
		branch.from = flags_strip(raw.from, 1);
		branch.info = mispredict;
		break;
	case FORMAT_FLAGS_TSX:
		branch.from = flags_strip(raw.from, 3);
		/* With TSX off, its two bits are sign extension: set for kernel addresses. */
		branch.info =
			mispredict | (lsk_address_is_kernel(branch.from) ? 0 : raw.from & INFO_TSX);
		break;
	case FORMAT_TIME:
		branch.from = flags_strip(raw.from, 1);
		branch.to = flags_strip(raw.to, 16);
		branch.info = mispredict | raw.to >> 48;
		break;
	case FORMAT_INFO:
		branch.info = raw.info & (INFO_PLAIN | INFO_TSX);
		break;
	case FORMAT_INFO_NO_TSX:
		branch.info = raw.info & INFO_PLAIN;
		break;
	case LSK_LBR_FORMAT_AMD:
		branch.from = flags_strip(raw.from, AMD_FLAG_BITS);
		branch.to = flags_strip(raw.to, AMD_FLAG_BITS);
		branch.info = mispredict;
		break;
	case LSK_LBR_FORMAT_ARCH:
		branch.info = raw.info & (INFO_PLAIN | INFO_TSX);
		if (!(raw.info & INFO_ARCH_CYCLES_VALID))
			branch.info &= ~LSK_BRANCH_INFO_CYCLES;
		break;
	}
	return branch;
}

size_t lsk_lbr_decode(unsigned int format, bool user_only, const struct lsk_branch *raw,
		      size_t count, struct lsk_branch *branches)
{
	size_t kept = 0;

	for (size_t i = 0; i < LSK_MIN(count, LSK_LBR_MAX); i++) {
		struct lsk_branch branch = branch_decode(format, raw[i]);

		if (format == LSK_LBR_FORMAT_AMD &&
		    (raw[i].to & (AMD_TO_VALID | AMD_TO_BROKEN)) != AMD_TO_VALID)
			continue;
		if (!branch.from)
			break;
		if (!user_only || !lsk_address_is_kernel(branch.from))
			branches[kept++] = branch;
	}
	return kept;
}
