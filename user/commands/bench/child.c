// SPDX-License-Identifier: GPL-2.0
#include "commands/bench/child.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cpuid.h"
#include "base/cpuset.h"
#include "base/files/sudo.h"
#include "base/memory.h"
#include "capture/workload/proc.h"

#define RUN_SECONDS_MAX 2
/* Filling a large scratch area takes a while, and so does anything under emulation. */
#define START_SECONDS_MAX 60
#define STACK_BYTES	  (64 << 10)

struct order {
	uint32_t variant;
	uint32_t calls;
	uint64_t iterations;
};

static void *memory_map(void *at, size_t size)
{
	void *memory = mmap(at, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED_NOREPLACE : 0), -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

/* Takes @code. */
static void *code_map(GBytes *code)
{
	size_t size = g_bytes_get_size(code);
	void *memory = memory_map(NULL, size);

	if (memory)
		memcpy(memory, g_bytes_get_data(code, NULL), size);
	g_bytes_unref(code);
	return memory && !mprotect(memory, size, PROT_READ | PROT_EXEC) ? memory : NULL;
}

static void *scratch_map(const struct lsk_experiment *experiment)
{
	size_t size = experiment->scratch_bytes;
	size_t whole = (size + LSK_HUGE_PAGE - 1) / LSK_HUGE_PAGE * LSK_HUGE_PAGE;
	char *scratch = memory_map(NULL, whole + LSK_HUGE_PAGE);

	if (!scratch)
		return NULL;
	scratch += -(uintptr_t)scratch % LSK_HUGE_PAGE;
	madvise(scratch, whole, experiment->has_small_pages ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
	memset(scratch, 0, size);
	if (experiment->fill)
		experiment->fill(scratch, experiment->value);
	return scratch;
}

/* Returns whether it could. Else errno says why. */
static bool child_prepare(const struct lsk_experiment *experiment, void *codes[LSK_VARIANTS])
{
	static const uint8_t xor_rax_rbx[] = { 0x48, 0x31, 0xd8 };
	const struct lsk_snippet chain = { .body = g_bytes_new_static(xor_rax_rbx,
								      sizeof(xor_rax_rbx)) };
	struct lsk_harness_variables *variables =
		memory_map((void *)LSK_HARNESS_ADDRESS, sizeof(*variables));
	char *stack = memory_map(NULL, STACK_BYTES);
	void *scratch;

	if (!variables || !stack || lsk_cpuset_pin(experiment->cpu, 0))
		return false;
	if (lsk_sudo_user() && lsk_sudo_become(lsk_sudo_user()))
		return false;
	scratch = scratch_map(experiment);
	memset(stack, 0, STACK_BYTES);
	variables->registers[experiment->scratch_register] = (uintptr_t)scratch;
	variables->registers[LSK_HARNESS_RSP] = (uintptr_t)(stack + STACK_BYTES / 2);

	for (size_t times = 1; times <= 2; times++) {
		codes[LSK_SNIPPET_SHORT + times - 1] = code_map(
			lsk_harness_build(&experiment->snippet, times * experiment->unroll));
		codes[LSK_CHAIN_SHORT + times - 1] =
			code_map(lsk_harness_build(&chain, times * LSK_CHAIN_COPIES));
	}
	return scratch && codes[0] && codes[1] && codes[2] && codes[3];
}

/* Every order takes the same instructions but for the harness's, so that the rest subtracts out. */
static _Noreturn void child_serve(const struct lsk_experiment *experiment, int socket)
{
	volatile struct lsk_harness_variables *variables = (void *)LSK_HARNESS_ADDRESS;
	void *codes[LSK_VARIANTS];
	struct order order;
	int failure;

	/* The signal that ends it tells what the snippet did. */
	for (int number = SIGILL; number <= SIGSEGV; number++)
		signal(number, SIG_DFL);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	failure = child_prepare(experiment, codes) ? 0 : errno ?: ENOMEM;
	/* A change of user would clear it. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (write(socket, &failure, sizeof(failure)) < 0 || failure)
		_exit(EXIT_FAILURE);
	while (read(socket, &order, sizeof(order)) == sizeof(order)) {
		struct lsk_timing timing;

		for (uint32_t i = 0; i < order.calls; i++) {
			variables->iterations = order.iterations;
			((void (*)(void))codes[order.variant])();
		}
		timing = (struct lsk_timing){ variables->begin, variables->end };
		if (write(socket, &timing, sizeof(timing)) < 0)
			break;
	}
	_exit(0);
}

static int death_explain(struct lsk_child *child)
{
	int status = 0;

	kill(child->pid, SIGKILL);
	waitpid(child->pid, &status, 0);
	child->pid = 0;
	if (!WIFSIGNALED(status))
		return lsk_fail(LSK_ERR_DATA, "the snippet ended its process, with status %d",
				WEXITSTATUS(status));
	switch (WTERMSIG(status)) {
	case SIGSEGV:
	case SIGBUS:
		return lsk_fail(
			LSK_ERR_DATA,
			"the snippet faulted (SIG%s): it used memory outside the scratch area, or an instruction that only the kernel may; --init sets registers, which begin as 0",
			sigabbrev_np(WTERMSIG(status)));
	case SIGILL:
		return lsk_fail(LSK_ERR_DATA,
				"the snippet has an instruction that this CPU lacks (SIGILL)");
	case SIGFPE:
		return lsk_fail(
			LSK_ERR_DATA,
			"the snippet divided by 0 or overflowed a quotient (SIGFPE); --init sets registers, which begin as 0");
	default:
		return lsk_fail(LSK_ERR_DATA, "the snippet was ended by a signal: %s",
				strsignal(WTERMSIG(status)));
	}
}

static int answer_read(struct lsk_child *child, void *answer, size_t size, int seconds)
{
	struct pollfd wanted = { child->socket, .events = POLLIN };
	int ready = TEMP_FAILURE_RETRY(poll(&wanted, 1, 1000 * seconds));

	if (!ready)
		return lsk_fail(
			LSK_ERR_DATA,
			"the snippet did not end within %d s; it may loop for ever, or else lower --unroll and --loop",
			seconds);
	if (read(child->socket, answer, size) != (ssize_t)size)
		return death_explain(child);
	return 0;
}

int lsk_child_start(struct lsk_child *child, const struct lsk_experiment *experiment)
{
	GBytes *body = experiment->snippet.body;
	int ends[2], failure, err;

	*child = (struct lsk_child){ .socket = -1 };
	if (!body || !g_bytes_get_size(body))
		return lsk_fail(LSK_ERR_DATA, "the snippet has no instruction");
	if (g_bytes_get_size(body) > LSK_BENCH_CODE_MAX / 2 / experiment->unroll)
		return lsk_fail(LSK_ERR_DATA, "the copies would take over %u MiB; lower --unroll",
				LSK_BENCH_CODE_MAX >> 20);
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return lsk_fail(LSK_ERR_SYSTEM, "cannot make a socket: %m");
	child->socket = ends[0];
	child->pid = fork();
	if (!child->pid) {
		close(ends[0]);
		child_serve(experiment, ends[1]);
	}
	close(ends[1]);
	if (child->pid < 0)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot start the snippet's process: %m");

	err = answer_read(child, &failure, sizeof(failure), START_SECONDS_MAX);
	if (!err && failure)
		return lsk_fail(LSK_ERR_SYSTEM,
				"cannot prepare the snippet's process on CPU %d: %s",
				experiment->cpu, strerror(failure));
	return err;
}

int lsk_child_run(struct lsk_child *child, enum lsk_variant variant, uint64_t iterations,
		  bool warms, struct lsk_timing *timing)
{
	const struct order order = { variant, 1 + warms, iterations };
	static int seconds;

	seconds = seconds ?: lsk_cpuid_is_emulated() ? START_SECONDS_MAX : RUN_SECONDS_MAX;
	if (send(child->socket, &order, sizeof(order), MSG_NOSIGNAL) < 0)
		return death_explain(child);
	return answer_read(child, timing, sizeof(*timing), seconds);
}

void lsk_child_await_sleep(const struct lsk_child *child)
{
	int64_t deadline = g_get_monotonic_time() + RUN_SECONDS_MAX * G_TIME_SPAN_SECOND;

	while (lsk_thread_running_cpu(child->pid, child->pid) >= 0 &&
	       g_get_monotonic_time() < deadline)
		usleep(1);
}

void lsk_child_stop(struct lsk_child *child)
{
	if (child->pid > 0) {
		kill(child->pid, SIGKILL);
		waitpid(child->pid, NULL, 0);
	}
	if (child->socket >= 0)
		close(child->socket);
	*child = (struct lsk_child){ .socket = -1 };
}
