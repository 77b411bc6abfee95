// SPDX-License-Identifier: GPL-2.0
/* Mangled names, and an exception that leaves calls behind in the LBRs. */

#include "../workload.h"

/* As rustc writes them, in its old and its new scheme. */
void rust_old(uint64_t work) asm("_ZN4book5Level6insert17h0123456789abcdefE");
void rust_new(uint64_t work) asm("_RNvNtCs1234_4book6orders6cancel");

static inline void spin(uint64_t work)
{
	for (; work; work--)
		asm volatile("nop; nop");
}

LSK_NAMED void rust_old(uint64_t work)
{
	spin(work);
}

LSK_NAMED void rust_new(uint64_t work)
{
	spin(work);
}

namespace market
{
template <typename Price> struct Book {
	LSK_NAMED static void match(uint64_t work)
	{
		spin(work);
	}
};

LSK_NAMED void reject(uint64_t work)
{
	if (work)
		throw work;
}

LSK_NAMED void submit(uint64_t work)
{
	reject(work);
	asm volatile("nop");
}

LSK_NAMED void recover(uint64_t work)
{
	spin(work);
}
} // namespace market

int main(int argc, char **argv)
{
	uint64_t work = lsk_amount_get(argc, argv, "WORK");

	market::Book<long>::match(work);
	rust_old(work);
	rust_new(work);
	try {
		market::submit(work);
	} catch (uint64_t) {
		market::recover(work);
	}
	return 0;
}
