// SPDX-License-Identifier: GPL-2.0
/*
 * Single-steps a program from one SIGURG to the next, and writes a capture with a PEBS record for
 * each load and store that its instructions spell out.
 */
#include <err.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <Zydis/Zydis.h>

#include "base/files/file.h"
#include "base/memory.h"
#include "support/c/capture.h"
#include "workloads/workload.h"

#define SOURCE_L1 1

static struct lsk_fake *fake;
static pid_t pid;

static void context_fill(ZydisRegisterContext *context, const struct user_regs_struct *regs)
{
	const uint64_t values[] = { regs->rax, regs->rcx, regs->rdx, regs->rbx,
				    regs->rsp, regs->rbp, regs->rsi, regs->rdi,
				    regs->r8,  regs->r9,  regs->r10, regs->r11,
				    regs->r12, regs->r13, regs->r14, regs->r15 };

	for (size_t i = 0; i < LSK_ARRAY_SIZE(values); i++)
		context->values[ZYDIS_REGISTER_RAX + i] = values[i];
}

static void access_add(uint64_t ip, uint64_t address, bool store)
{
	static uint64_t now;
	struct {
		struct lsk_record_pebs batch;
		uint64_t words[8];
	} record = {
		{ { .type = LSK_RECORD_PEBS, .arg = 1 }, ++now, pid, pid },
		{ (uint64_t)sizeof(record.words) << 48 | 1, ip, 1 << store, now, address, SOURCE_L1,
		  store ? 0 : 5 },
	};

	lsk_fake_record(fake, 0, &record, sizeof(record));
}

static void instruction_sample(void)
{
	static ZydisRegisterContext context;
	ZydisDisassembledInstruction is;
	struct user_regs_struct regs;
	long code[2];

	if (ptrace(PTRACE_GETREGS, pid, NULL, &regs))
		err(1, "cannot read the registers");
	for (size_t i = 0; i < LSK_ARRAY_SIZE(code); i++)
		code[i] = ptrace(PTRACE_PEEKTEXT, pid, regs.rip + i * sizeof(*code), NULL);
	if (!ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, regs.rip, code,
						sizeof(code), &is)) ||
	    is.info.mnemonic == ZYDIS_MNEMONIC_NOP)
		return;
	context_fill(&context, &regs);
	for (int i = 0; i < is.info.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &is.operands[i];
		uint64_t address;

		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
		    operand->mem.type != ZYDIS_MEMOP_TYPE_MEM ||
		    operand->mem.segment == ZYDIS_REGISTER_FS ||
		    !ZYAN_SUCCESS(ZydisCalcAbsoluteAddressEx(&is.info, operand, regs.rip, &context,
							     &address)))
			continue;
		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
			access_add(regs.rip, address, false);
		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			access_add(regs.rip, address, true);
	}
}

/* Returns the signal that stopped it, or 0 once it has ended well. */
static int tracee_resume(enum __ptrace_request request)
{
	int status;

	if (ptrace(request, pid, NULL, NULL) || waitpid(pid, &status, 0) != pid)
		err(1, "cannot run the program");
	if (!WIFSTOPPED(status) && status)
		errx(1, "the program failed");
	return WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
}

static void mappings_add(void)
{
	g_autofree char *path = lsk_format("/proc/%d/maps", pid);
	g_autofree char *maps = lsk_file_read(path, 1 << 20, NULL);

	for (char *rest = maps; rest && *rest;)
		lsk_fake_mmap_line(fake, 0, pid, strsep(&rest, "\n"));
}

int main(int argc, char **argv)
{
	if (argc < 3)
		lsk_usage_exit("FILE PROGRAM [ARGUMENT]...");
	pid = fork();
	if (!pid) {
		if (!ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			execvp(argv[2], argv + 2);
		err(1, "cannot run %s", argv[2]);
	}
	if (waitpid(pid, NULL, 0) != pid || tracee_resume(PTRACE_CONT) != SIGURG)
		errx(1, "the program raised no SIGURG");
	fake = lsk_fake_new(argv[1], 1);
	lsk_fake_describe(
		fake,
		"{'events': [{'name': 'mem-loads', 'slot': 0, 'config': 461, 'precise': 2, 'period': 1, 'user': true},"
		"{'name': 'mem-stores', 'slot': 1, 'config': 33488, 'precise': 2, 'period': 1, 'user': true}]}");
	lsk_fake_comm(fake, 0, pid, pid, basename(argv[2]), true);
	mappings_add();
	while (tracee_resume(PTRACE_SINGLESTEP) == SIGTRAP)
		instruction_sample();
	lsk_fake_finish(fake, true);
	lsk_fake_free(fake);
	return tracee_resume(PTRACE_CONT) != 0;
}
