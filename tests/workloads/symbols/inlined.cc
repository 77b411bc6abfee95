// SPDX-License-Identifier: GPL-2.0
/* Inlined calls of each kind: nested, in a class, in a lambda, and around a real call. */
#include <algorithm>
#include <vector>

#define INLINED inline __attribute__((always_inline))

static volatile int sink;

static INLINED void innermost(int turns)
{
	while (turns--)
		sink = turns;
}

static __attribute__((noinline)) void called(int turns)
{
	innermost(turns);
}

namespace book
{
struct Level {
	INLINED void middle(int turns)
	{
		called(turns);
		innermost(turns);
	}
};
}

int main(int argc, char **)
{
	auto apart = [](int turns) __attribute__((noinline))
	{
		book::Level().middle(turns);
	};
	std::vector<int> prices;

	for (int i = 0; i < 40 * argc; i++)
		prices.push_back(i * 7 % 31);
	std::sort(prices.begin(), prices.end(), [](int a, int b) { return (sink = a) > b; });
	apart(100 * argc);
	return prices.back();
}
