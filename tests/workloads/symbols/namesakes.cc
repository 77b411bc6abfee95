// SPDX-License-Identifier: GPL-2.0
/*
 * Different functions of one name. The file is compiled twice, as two sources: "left" has main.
 * Each spins for another multiple of WORK rounds, which tells whose samples are whose. With ALONE,
 * it is an earlier build in which parse has no overload.
 */
#include "../workload.h"

#define INLINED inline __attribute__((always_inline))

/* Not a function, so that the code is its caller's own. */
#define SPIN(rounds)                                   \
	for (uint64_t left = (rounds); left; left--) { \
		asm volatile("nop; nop");              \
	}

void parse(int work);
void parse(const char *, int work);
void right(int work);

/* clang-format off */
#ifdef RIGHT
#line 1 "right.cc"
static LSK_NAMED void tidy(int work) { SPIN(work * 4) }
static INLINED void nudge(int work) { SPIN(work * 6) }
void right(int work) { tidy(work); nudge(work); }
#else
static LSK_NAMED void tidy(int work) { SPIN(work * 3) }
static INLINED void nudge(int work) { SPIN(work * 5) }

LSK_NAMED void parse(int work) { SPIN(work) }
#ifndef ALONE
LSK_NAMED void parse(const char *, int work) { SPIN(work * 2) }
#endif

struct Book {
	LSK_NAMED void top(int work) { SPIN(work * 7) }
	LSK_NAMED void top(int work) const { SPIN(work * 8) }
	INLINED void add(int work) { SPIN(work * 9) }
	INLINED void add(long work) { SPIN(work * 10) }
	LSK_NAMED void only(int work) { SPIN(work * 11) }
};

template <typename Price> LSK_NAMED void match(int work) { SPIN(work * (8 + sizeof(Price))) }

/* Two copies of a generic function, as rustc names them, and a clone as GCC does. */
void rust_one(int work) asm("_ZN4book3sum17h1f0c5a1b9e7d2468E");
void rust_two(int work) asm("_ZN4book3sum17h2b8e04c7d19a356fE");
void parse_clone(int work) asm("_Z5parsei.isra.0");
LSK_NAMED void rust_one(int work) { SPIN(work * 13) }
LSK_NAMED void rust_two(int work) { SPIN(work * 14) }
#ifndef ALONE
LSK_NAMED void parse_clone(int work) { SPIN(work * 15) }
#endif
/* clang-format on */

int main(int argc, char **argv)
{
	int work = (int)lsk_amount_get(argc, argv, "WORK");
	Book book;

	parse(work);
#ifndef ALONE
	parse("", work);
	parse_clone(work);
#endif
	tidy(work);
	nudge(work);
	right(work);
	book.top(work);
	static_cast<const Book &>(book).top(work);
	book.add(work);
	book.add((long)work);
	book.only(work);
	match<int>(work);
	match<long>(work);
	rust_one(work);
	rust_two(work);
	return 0;
}
#endif
