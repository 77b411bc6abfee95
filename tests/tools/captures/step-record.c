// SPDX-License-Identifier: GPL-2.0
/*
 * Single-steps a program's first thread and writes a capture with a sample at every instruction:
 * a PEBS record with a 32-entry LBR call stack, a frame-pointer stack or a snapshot. It also keeps
 * the true stack, and fails if reading the capture back shows any call that was not on it.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <Zydis/Zydis.h>

#include "base/files/file.h"
#include "support/c/capture.h"
#include "symbols/symbols.h"

#define DEPTH	       32
#define SNAPSHOT_BYTES 8192

/* Call 0 stands for none. */
struct call {
	uint64_t from;
	uint64_t sp;
	size_t outer;
};

struct tracee {
	pid_t pid;
	int memory;
	enum lsk_call_graph method;
	struct user_regs_struct regs;
	char *maps;
	struct lsk_fake *fake;

	struct lsk_branch lbr[DEPTH]; /* Newest first. */
	LSK_VEC(struct call) calls;
	size_t open_call;
	size_t signals;
	LSK_VEC(size_t) truth; /* The open call at each sample, whose time is its index. */
};

static void mappings_update(struct tracee *tracee)
{
	char *path = lsk_format("/proc/%d/maps", tracee->pid);
	size_t size;
	char *maps = lsk_file_read(path, 1 << 20, &size), *lines, *rest;

	if (!maps)
		errx(1, "%s", lsk_error_message());
	rest = lines = lsk_strdup(maps);
	while (rest && *rest) {
		char *line = strsep(&rest, "\n");

		if (!tracee->maps || !strstr(tracee->maps, line))
			lsk_fake_mmap_line(tracee->fake, tracee->truth.count, tracee->pid, line);
	}
	free(tracee->maps);
	tracee->maps = maps;
	free(lines);
	free(path);
}

static void program_begin(struct tracee *tracee)
{
	char *path = lsk_format("/proc/%d/mem", tracee->pid);
	char *name = lsk_file_read_line("/proc/%d/comm", tracee->pid);

	if (tracee->memory)
		close(tracee->memory);
	tracee->memory = open(path, O_RDONLY);
	if (tracee->memory < 0 || !name)
		err(1, "%s", path);
	lsk_fake_comm(tracee->fake, tracee->truth.count, tracee->pid, tracee->pid, name, true);
	memset(tracee->lbr, 0, sizeof(tracee->lbr));
	tracee->open_call = 0;
	free(tracee->maps);
	tracee->maps = NULL;
	mappings_update(tracee);
	free(name);
	free(path);
}

static void vdso_add(struct tracee *tracee)
{
	const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	if (image)
		lsk_fake_chunk(tracee->fake, LSK_CHUNK_VDSO, 0, image,
			       image->e_shoff + image->e_shnum * sizeof(Elf64_Shdr));
}

static struct lsk_fake_sample sample_begin(struct tracee *tracee, uint64_t ip)
{
	lsk_vec_push(&tracee->truth, tracee->open_call);
	return (struct lsk_fake_sample){
		.tsc = tracee->truth.count - 1, .pid = tracee->pid, .tid = tracee->pid, .ip = ip
	};
}

static void frame_pointers_sample(struct tracee *tracee)
{
	struct lsk_fake_sample sample = sample_begin(tracee, tracee->regs.rip);
	uint64_t stack[LSK_MAX_STACK_DEPTH] = { sample.ip };
	uint64_t frame[2] = { tracee->regs.rbp };

	sample.slot = LSK_SLOT_TIMER;
	sample.user_stack = stack;
	sample.nr_user_stack = 1;
	while (sample.nr_user_stack < LSK_MAX_STACK_DEPTH &&
	       pread(tracee->memory, frame, sizeof(frame), frame[0]) == sizeof(frame))
		stack[sample.nr_user_stack++] = frame[1];
	lsk_fake_sample(tracee->fake, &sample);
}

static void snapshot_sample(struct tracee *tracee)
{
	const struct user_regs_struct *r = &tracee->regs;
	struct {
		struct lsk_record_sample sample;
		struct lsk_record part;
		struct lsk_snapshot registers;
		char stack[SNAPSHOT_BYTES];
	} record = {
		.sample = { { .type = LSK_RECORD_SAMPLE, .arg = LSK_SLOT_TIMER },
			    sample_begin(tracee, r->rip).tsc,
			    tracee->pid,
			    tracee->pid,
			    r->rip },
		.registers = { r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp, r->rsi, r->rdi,
			       r->r8, r->r9, r->r10, r->r11, r->r12, r->r13, r->r14, r->r15,
			       r->eflags, r->rip },
	};
	ssize_t size = pread(tracee->memory, record.stack, sizeof(record.stack), r->rsp);

	if (size < 0)
		err(1, "cannot read the stack");
	record.part = (struct lsk_record){
		.type = LSK_PART_USER_SNAPSHOT,
		.words = (sizeof(record.part) + sizeof(record.registers) + size) / 8,
		.arg = size,
	};
	lsk_fake_record(tracee->fake, 0, &record, sizeof(record) - sizeof(record.stack) + size);
}

/* The instruction at @ip has just run. */
static void instruction_retire(struct tracee *tracee, uint64_t ip,
			       const ZydisDecodedInstruction *is)
{
	bool call = is->mnemonic == ZYDIS_MNEMONIC_CALL && tracee->regs.rip != ip + is->length;
	bool ret = is->mnemonic == ZYDIS_MNEMONIC_RET;
	struct lsk_branch *lbr = tracee->lbr;

	if (call) {
		memmove(lbr + 1, lbr, (DEPTH - 1) * sizeof(*lbr));
		lbr[0] = (struct lsk_branch){ ip, tracee->regs.rip, 0 };
	} else if (ret) {
		memmove(lbr, lbr + 1, (DEPTH - 1) * sizeof(*lbr));
		lbr[DEPTH - 1] = (struct lsk_branch){ 0 };
	}
	if (tracee->method == LSK_CALL_GRAPH_LBR) {
		struct lsk_fake_sample sample = sample_begin(tracee, ip);

		sample.branches = lbr;
		sample.nr_branches = DEPTH;
		lsk_fake_pebs(tracee->fake, &sample);
	}

	/* The stack pointer tells the truth, also after a longjmp. */
	if (call) {
		lsk_vec_push(&tracee->calls,
			     (struct call){ ip, tracee->regs.rsp, tracee->open_call });
		tracee->open_call = tracee->calls.count - 1;
	} else if (ret || is->mnemonic == ZYDIS_MNEMONIC_JMP) {
		while (tracee->calls.items[tracee->open_call].sp < tracee->regs.rsp)
			tracee->open_call = tracee->calls.items[tracee->open_call].outer;
	} else if (is->mnemonic == ZYDIS_MNEMONIC_SYSCALL) {
		mappings_update(tracee);
	}
}

static ZydisDecodedInstruction instruction_fetch(const struct tracee *tracee)
{
	uint8_t code[ZYDIS_MAX_INSTRUCTION_LENGTH];
	ssize_t size = pread(tracee->memory, code, sizeof(code), tracee->regs.rip);
	ZydisDecodedInstruction instruction;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (size <= 0 ||
	    !ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code, size, &instruction)))
		errx(1, "cannot decode the instruction at %#llx", tracee->regs.rip);
	return instruction;
}

static int tracee_step(struct tracee *tracee, long signal)
{
	int status;

	if (ptrace(PTRACE_SINGLESTEP, tracee->pid, NULL, signal) ||
	    waitpid(tracee->pid, &status, 0) < 0 ||
	    (WIFSTOPPED(status) && ptrace(PTRACE_GETREGS, tracee->pid, NULL, &tracee->regs)))
		err(1, "cannot step");
	return status;
}

static void tracee_run(struct tracee *tracee)
{
	for (;;) {
		ZydisDecodedInstruction instruction = instruction_fetch(tracee);
		uint64_t ip = tracee->regs.rip;
		int status;

		if (tracee->method == LSK_CALL_GRAPH_FP)
			frame_pointers_sample(tracee);
		else if (tracee->method == LSK_CALL_GRAPH_DWARF)
			snapshot_sample(tracee);
		status = tracee_step(tracee, 0);
		if (!WIFSTOPPED(status)) {
			if (status)
				errx(1, "the program failed");
			return;
		}
		/* Each of these takes one more step, which runs no instruction. */
		if (status >> 16 == PTRACE_EVENT_EXEC) {
			program_begin(tracee);
			tracee_step(tracee, 0);
		} else if (WSTOPSIG(status) != SIGTRAP) {
			tracee->signals++;
			tracee_step(tracee, WSTOPSIG(status));
		} else {
			instruction_retire(tracee, ip, &instruction);
		}
	}
}

static void tracee_start(struct tracee *tracee, char **argv)
{
	tracee->pid = fork();
	if (!tracee->pid) {
		if (!ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			execvp(argv[0], argv);
		err(1, "%s", argv[0]);
	}
	if (tracee->pid < 0 || waitpid(tracee->pid, NULL, 0) < 0 ||
	    ptrace(PTRACE_SETOPTIONS, tracee->pid, NULL, PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL) ||
	    ptrace(PTRACE_GETREGS, tracee->pid, NULL, &tracee->regs))
		err(1, "cannot trace %s", argv[0]);
	lsk_vec_push(&tracee->calls, (struct call){ .sp = UINT64_MAX });
	program_begin(tracee);
}

static bool frame_is(const struct lsk_frame *frame, const char *mnemonic)
{
	return strstr(lsk_frame_instruction(frame) ?: "", mnemonic);
}

/*
 * The calls shown must be the true ones, in order. LBR stacks may skip only the call that a return
 * has just closed, and those that a signal handler's return took with it. Frame pointers skip
 * every function that keeps none, and in the libraries %rbp can be anything. They are whole
 * two calls from the entry. Snapshots may skip nothing.
 */
static bool stack_is_true(const struct tracee *tracee, struct lsk_symbols *symbols,
			  const struct lsk_event *event, const struct lsk_stack *stack)
{
	size_t skips = frame_is(stack->frames[0], "ret") ? 1 + tracee->signals : 0;
	size_t open = tracee->truth.items[event->time];
	bool frame_pointers = tracee->method == LSK_CALL_GRAPH_FP;

	if (frame_pointers && strstr(stack->frames[0]->symbol->object->name, ".so"))
		return true;
	if (tracee->method != LSK_CALL_GRAPH_LBR)
		skips = frame_pointers ? SIZE_MAX : 0;

	for (size_t i = 1; i < stack->depth; i++) {
		if (!frame_is(stack->frames[i], "call"))
			continue;
		for (;; skips--) {
			const struct call *call = &tracee->calls.items[open];

			if (!open)
				return false;
			open = call->outer;
			if (lsk_symbols_frame(symbols, event->pid, call->from) == stack->frames[i])
				break;
			if (!skips)
				return false;
		}
	}
	if (frame_pointers)
		open = tracee->calls.items[open].outer;
	return stack->state != LSK_STACK_WHOLE || !open ||
	       (skips && !tracee->calls.items[open].outer);
}

static size_t capture_check(const struct tracee *tracee, const char *path)
{
	struct lsk_stream *stream = lsk_stream_open(path);
	struct lsk_symbols *symbols = lsk_symbols_new(stream, NULL);
	const struct lsk_event *event;
	size_t samples = 0, stitched = 0, wrong = 0;

	while ((event = lsk_stream_next(stream))) {
		const struct lsk_stack *stack;

		lsk_symbols_feed(symbols, event);
		if (event->type != LSK_EVENT_SAMPLE)
			continue;
		samples++;
		stack = lsk_symbols_stack(symbols, event);
		stitched += stack->stitched != 0;
		if (!stack_is_true(tracee, symbols, event, stack) && wrong++ < 100)
			warnx("a false caller at time %lu, in %s", event->time,
			      stack->frames[0]->symbol->name);
	}
	if (samples != tracee->truth.count)
		errx(1, "%zu of %zu samples were read back", samples, tracee->truth.count);
	printf("%zu samples, %zu mended, %zu with a false caller\n", samples, stitched, wrong);
	lsk_symbols_free(symbols);
	lsk_stream_close(stream);
	return wrong;
}

int main(int argc, char **argv)
{
	static struct tracee tracee;
	char *capture;

	for (int method = 0; argc > 3 && method < LSK_CALL_GRAPHS; method++) {
		if (strcmp(argv[1], lsk_call_graph_name(method)) == 0)
			tracee.method = method;
	}
	if (tracee.method == LSK_CALL_GRAPH_NONE)
		errx(2, "usage: step-record lbr|fp|dwarf FILE PROGRAM [ARGUMENT]...");
	tracee.fake = lsk_fake_new(argv[2], 1);
	capture = lsk_format("{'capture': {'call_graph': '%s', 'batched': %s}}", argv[1],
			     tracee.method == LSK_CALL_GRAPH_LBR ? "true" : "false");
	lsk_fake_describe(tracee.fake, capture);
	free(capture);
	vdso_add(&tracee);
	tracee_start(&tracee, argv + 3);
	tracee_run(&tracee);
	return capture_check(&tracee, lsk_fake_finish(tracee.fake, true)) != 0;
}
