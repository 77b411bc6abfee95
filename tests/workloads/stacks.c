// SPDX-License-Identifier: GPL-2.0
/*
 * Call stacks that are hard to get right. Each case spends its time in spin(), which the names of
 * its callers then tell apart. WORK is spin()'s turns, of 4 instructions each.
 */

#include <err.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

#define ARGUMENTS "recursion|stitch|longjmp|signal|tail|library|fork|thread|exit|attach WORK"

/* Keeps the call before it from becoming a jump. */
#define frame_keep() asm volatile("nop")

static uint64_t work;
static jmp_buf landing;

static LSK_NAMED void spin(void)
{
	for (uint64_t i = work; i; i--)
		asm volatile("nop; nop");
}

#define SPINNER(name)                    \
	static LSK_NAMED void name(void) \
	{                                \
		spin();                  \
		frame_keep();            \
	}

SPINNER(going_down)
SPINNER(at_bottom)
SPINNER(back_up)
SPINNER(before_leaving)
SPINNER(after_landing)
SPINNER(in_child)
SPINNER(in_parent)
SPINNER(in_thread)
SPINNER(after_exit)
SPINNER(after_attach)
SPINNER(jumped_to)

static LSK_NAMED void descend(int depth)
{
	if (depth == 10)
		going_down();
	if (depth == 40)
		at_bottom();
	else
		descend(depth + 1);
	if (depth == 10)
		back_up();
	frame_keep();
}

static LSK_NAMED void case_recursion(void)
{
	descend(1);
	frame_keep();
}

/* Deep enough to push every outer call out of the LBRs. */
static LSK_NAMED void plunge(int depth)
{
	if (depth)
		plunge(depth - 1);
	frame_keep();
}

#define PLUNGER(name)                    \
	static LSK_NAMED void name(void) \
	{                                \
		plunge(40);              \
		spin();                  \
		frame_keep();            \
	}

PLUNGER(called_once)
PLUNGER(called_twice)

static LSK_NAMED void second_way(void)
{
	called_twice();
	frame_keep();
}

/* main() calls this by name, so the code shows every way to called_once(). */
static LSK_NAMED void case_stitch(void)
{
	called_once();
	called_twice();
	second_way();
	frame_keep();
}

static LSK_NAMED void abandoned_inner(void)
{
	before_leaving();
	longjmp(landing, 1);
}

static LSK_NAMED void abandoned_outer(void)
{
	abandoned_inner();
	frame_keep();
}

static LSK_NAMED void case_longjmp(void)
{
	if (!setjmp(landing))
		abandoned_outer();
	after_landing();
	frame_keep();
}

static LSK_NAMED void handler(int number)
{
	(void)number;
	spin();
	frame_keep();
}

static LSK_NAMED void case_signal(void)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	after_landing();
	frame_keep();
}

static LSK_NAMED void jumps_second(void)
{
	jumped_to();
}

static LSK_NAMED void jumps_first(void)
{
	jumps_second();
}

static LSK_NAMED void jumps_through(void (*target)(void))
{
	target();
}

static LSK_NAMED void case_tail(void)
{
	jumps_first();
	jumps_through(jumped_to);
	frame_keep();
}

static LSK_NAMED int compare(const void *a, const void *b)
{
	spin();
	return *(const char *)a - *(const char *)b;
}

static LSK_NAMED void case_library(void)
{
	char letters[] = "ba";

	qsort(letters, strlen(letters), 1, compare);
	frame_keep();
}

static LSK_NAMED void case_fork(void)
{
	pid_t child = fork();

	if (child < 0)
		err(1, "fork");
	if (!child) {
		in_child();
		_exit(0);
	}
	in_parent();
	waitpid(child, NULL, 0);
}

static LSK_NAMED void *thread_main(void *unused)
{
	in_thread();
	return unused;
}

static void thread_run(void *(*start)(void *))
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, start, NULL);
	if (errno)
		err(1, "pthread_create");
	pthread_join(thread, NULL);
}

static LSK_NAMED void case_thread(void)
{
	thread_run(thread_main);
}

static LSK_NAMED void exit_at_depth(int depth)
{
	if (depth)
		exit_at_depth(depth - 1);
	else
		syscall(SYS_exit, 0);
	frame_keep();
}

static void *exiting_main(void *unused)
{
	exit_at_depth(20);
	return unused;
}

/* Threads end with their calls in the LBRs, and this one is the next to run. */
static LSK_NAMED void case_exit(void)
{
	for (int i = 0; i < 20; i++)
		thread_run(exiting_main);
	after_exit();
	frame_keep();
}

/* Says when it is in its loop, which it never leaves. */
static LSK_NAMED void case_attach(void)
{
	puts("ready");
	fflush(stdout);
	for (;;)
		after_attach();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "recursion", case_recursion }, { "longjmp", case_longjmp },
		{ "signal", case_signal },	 { "tail", case_tail },
		{ "library", case_library },	 { "fork", case_fork },
		{ "thread", case_thread },	 { "exit", case_exit },
		{ "attach", case_attach },
	};

	if (argc != 3)
		lsk_usage_exit(ARGUMENTS);
	work = lsk_amount_parse(argv[2], ARGUMENTS);
	if (strcmp(argv[1], "stitch") == 0) {
		case_stitch();
		return 0;
	}
	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		if (strcmp(argv[1], cases[i].name) == 0) {
			cases[i].run();
			return 0;
		}
	}
	lsk_usage_exit(ARGUMENTS);
}
