// SPDX-License-Identifier: GPL-2.0
// What servers do to their call stacks. Each case works for ROUNDS rounds in leaf(), and those that
// do something "now and then" do it in every PERIOD-th.
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <ctime>
#include <stdexcept>
#include <sys/mman.h>
#include <thread>
#include <ucontext.h>
#include <unistd.h>

#include "../workload.h"

#define ARGUMENTS                                                                            \
	"shallow|deep|signal|throw|longjmp|dive|alternate|fiber|assembly|thread|syscall|attach " \
	"ROUNDS [PERIOD]"

// Keeps the call before it from becoming a jump.
#define frame_keep() asm volatile("nop")

static const size_t fiber_bytes = 1 << 20;

static uint64_t rounds, period = 100;
static std::jmp_buf landing;
static ucontext_t scheduler, fibers[2];

extern "C" {

LSK_NAMED void leaf()
{
	for (int i = 0; i < 250; i++)
		asm volatile("nop; nop");
}

LSK_NAMED void middle()
{
	leaf();
	frame_keep();
}

LSK_NAMED void descend(int depth, void (*bottom)())
{
	if (depth > 1)
		descend(depth - 1, bottom);
	else
		bottom();
	frame_keep();
}

LSK_NAMED void serve(void (*now_and_then)())
{
	for (uint64_t round = 1; round <= rounds; round++) {
		middle();
		if (now_and_then && round % period == 0)
			now_and_then();
	}
}

LSK_NAMED void shallow()
{
	serve(nullptr);
	frame_keep();
}

LSK_NAMED void handler(int)
{
	for (int i = 0; i < 10; i++)
		middle();
}

LSK_NAMED void thrower()
{
	throw std::runtime_error("now and then");
}

LSK_NAMED void catcher()
{
	try {
		descend(3, thrower);
	} catch (const std::exception &) {
		middle();
	}
}

LSK_NAMED void jumper()
{
	std::longjmp(landing, 1);
}

LSK_NAMED void lander()
{
	if (!setjmp(landing))
		descend(3, jumper);
	middle();
	frame_keep();
}

LSK_NAMED void many()
{
	for (uint64_t i = 0; i < period; i++)
		middle();
}

LSK_NAMED void left()
{
	descend(40, many);
	frame_keep();
}

LSK_NAMED void right()
{
	descend(40, many);
	frame_keep();
}

LSK_NAMED void fiber(int index)
{
	for (;;) {
		many();
		swapcontext(&fibers[index], &scheduler);
	}
}

// It has no unwind table, and uses %rbp for a count.
void untabled();
asm(".pushsection .text; .type untabled, @function\n"
    "untabled: push %rbx; push %rbp; sub $24, %rsp; mov $250, %ebp\n"
    "1: nop; nop; dec %ebp; jnz 1b\n"
    "call middle; add $24, %rsp; pop %rbp; pop %rbx; ret\n"
    ".size untabled, . - untabled; .popsection");

LSK_NAMED void enter_kernel()
{
	static char page[4096];
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	if (getppid() < 0 || !getcwd(page, sizeof(page)))
		abort();
}
}

static void alternate()
{
	for (uint64_t round = 0; round < rounds; round += 2 * period) {
		left();
		right();
	}
}

static void fibers_run()
{
	for (int i = 0; i < 2; i++) {
		getcontext(&fibers[i]);
		fibers[i].uc_stack.ss_size = fiber_bytes;
		fibers[i].uc_stack.ss_sp = mmap(nullptr, fiber_bytes, PROT_READ | PROT_WRITE,
						MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		makecontext(&fibers[i], reinterpret_cast<void (*)()>(fiber), 1, i);
	}
	for (uint64_t round = 0; round < rounds; round += period)
		swapcontext(&scheduler, &fibers[round / period % 2]);
}

// Says when it is in its loop, which it never leaves.
static void attached()
{
	puts("ready");
	fflush(stdout);
	for (;;)
		shallow();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)();
	} cases[] = {
		{ "shallow", shallow },
		{ "deep", [] { descend(64, shallow); } },
		{ "signal", [] { serve([] { raise(SIGUSR1); }); } },
		{ "throw", [] { serve(catcher); } },
		{ "longjmp", [] { serve(lander); } },
		{ "dive", [] { serve([] { descend(50, middle); }); } },
		{ "alternate", alternate },
		{ "fiber", fibers_run },
		{ "assembly", [] { serve(untabled); } },
		{ "thread", [] { std::thread(shallow).join(); } },
		{ "syscall", [] { serve(enter_kernel); } },
		{ "attach", [] { descend(5, attached); } },
	};

	if (argc < 3 || argc > 4)
		lsk_usage_exit(ARGUMENTS);
	rounds = lsk_amount_parse(argv[2], ARGUMENTS);
	if (argc == 4)
		period = lsk_amount_parse(argv[3], ARGUMENTS);
	signal(SIGUSR1, handler);
	for (const auto &one : cases) {
		if (strcmp(argv[1], one.name) == 0) {
			one.run();
			return 0;
		}
	}
	lsk_usage_exit(ARGUMENTS);
}
