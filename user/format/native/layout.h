/* SPDX-License-Identifier: GPL-2.0 */
/* The capture file's layout. docs/format.md describes it, with the JSON fields. */
#ifndef LSK_FORMAT_NATIVE_LAYOUT_H
#define LSK_FORMAT_NATIVE_LAYOUT_H

#include <stdint.h>

#include <lowskid/record.h>

#define LSK_FILE_DEFAULT "lowskid.data"
#define LSK_FILE_MAGIC	 "LOWSKID\n"
#define LSK_FILE_VERSION 1

struct lsk_file_header {
	char magic[8];
	uint32_t version;
	uint32_t size; /* Of this header. The first chunk follows it. */
};

#define LSK_CHUNK_SYNC	   0x4b4e4843U /* "CHNK" */
#define LSK_CHUNK_MAX_SIZE (64U << 20) /* Before compression. */

enum lsk_chunk_kind {
	/* A JSON object. A later one's keys replace an earlier one's. */
	LSK_CHUNK_META = 1,
	/* Whole records from the ring of CPU @stream, or of CPU @stream - LSK_SECOND_RING. */
	LSK_CHUNK_RING = 2,
	/* Whole records of enum lsk_sideband_type, in time order across all such chunks. */
	LSK_CHUNK_SIDEBAND = 3,
	/* An array of struct lsk_clock_pair, in time order across all such chunks. */
	LSK_CHUNK_CLOCK = 4,
	/* The kernel's text symbols, as lines of /proc/kallsyms. */
	LSK_CHUNK_KSYMS = 5,
	/* The 64-bit vDSO's ELF image. */
	LSK_CHUNK_VDSO = 6,
	/* As META, and last in a capture that ended in good order. */
	LSK_CHUNK_END = 7,
	/* An application's stamps. */
	LSK_CHUNK_STAMPS = 8,
	/* A JSON object: a flight recording's counts of all its messages so far. */
	LSK_CHUNK_FLIGHT = 9,
	/* The next piece of the perf map file of process @stream. */
	LSK_CHUNK_JIT = 10,
	/* Segments of the Intel PT trace of CPU @stream, in time order across all such chunks. */
	LSK_CHUNK_TRACE = 11,
	/* A 64-bit address, and the kernel's code from there on. */
	LSK_CHUNK_CODE = 12,
	/* An array of struct lsk_file_hash. */
	LSK_CHUNK_HASHES = 13,
	/* The next piece of the jitdump file of process @stream, whose times are the TSC's. */
	LSK_CHUNK_JITDUMP = 14,
};

/* Beside the module's, a CPU may have a ring from perf_event, with samples of software events. */
#define LSK_SECOND_RING 0x10000

/* One zstd frame follows, with the checksum of its content. */
struct lsk_chunk_header {
	uint32_t sync;
	uint16_t kind;
	uint16_t flags; /* 0 */
	uint32_t stream;
	uint32_t size;
	uint32_t stored_size;
	uint32_t crc; /* zlib's CRC-32 of the fields above. */
};

#define LSK_SEGMENT_MAX_SIZE (4U << 20)

#define LSK_SEGMENT_FIRST    0x01 /* The thread has just come onto the CPU. */
#define LSK_SEGMENT_EXEC     0x02 /* It has just begun a new program. */
#define LSK_SEGMENT_LOST     0x04 /* It has no bytes: the trace of this time is gone. */
#define LSK_SEGMENT_UNSYNCED 0x08 /* It does not begin with a PSB, so it cannot be followed. */

/*
 * One thread's packets from one PSB to the next. They follow, padded to 8 bytes. After the first
 * @own_size comes a copy of the next segment's PSB to PSBEND, which says exactly where this ends.
 *
 * Linux's driver writes no PSB at a switch, so one of its segments may have several threads.
 * @nr_owners times struct lsk_owner then follow, and the header names the thread after those.
 */
struct lsk_segment_header {
	uint32_t size;
	uint32_t own_size;
	uint32_t flags;
	uint32_t nr_owners;
	uint32_t pid;
	uint32_t tid;
	uint64_t begin;
	uint64_t end;
	uint64_t program; /* As in struct lsk_record_trace. */
};

/* Who ran on a CPU, after the owner before and up to this time. */
struct lsk_owner {
	uint64_t until;
	uint32_t pid;
	uint32_t tid;
};

struct lsk_clock_pair {
	uint64_t tsc;
	uint64_t ns; /* CLOCK_MONOTONIC_RAW */
};

/*
 * What user space saw of tasks and address spaces. What was there before the capture began has
 * a TSC of 0.
 */
enum lsk_sideband_type {
	/* struct lsk_sideband_mmap. It replaces whatever it overlaps. */
	LSK_SIDEBAND_MMAP = LSK_RECORD_USER_FIRST,
	/* struct lsk_sideband_comm. flags: LSK_COMM_EXEC. */
	LSK_SIDEBAND_COMM,
	/* struct lsk_sideband_fork. A new process starts with its parent's mappings and name. */
	LSK_SIDEBAND_FORK,
	/* struct lsk_record_task */
	LSK_SIDEBAND_EXIT,
	/* struct lsk_record_lost: this many sideband records are missing before here. */
	LSK_SIDEBAND_LOST,
};

/*
 * In a flight recording's rings, a struct lsk_record_timed that ends a window. Nothing is known of
 * any CPU from then until the next window, which begins with each CPU's LSK_RECORD_RUNNING.
 */
#define LSK_FILE_GAP 192

/* Linux's driver decodes the hardware's records, so its samples have these in their place. */
enum lsk_decoded_part {
	/* arg times struct lsk_branch, newest first, with LSK_BRANCH_INFO_* in @info. */
	LSK_PART_BRANCHES = LSK_RECORD_USER_FIRST,
	LSK_PART_MEMORY,	 /* struct lsk_part_memory */
	LSK_PART_REGISTERS,	 /* struct lsk_snapshot, as the instruction left them. */
	LSK_PART_RETIRE_LATENCY, /* arg: cycles. */
	LSK_PART_HOLDER,	 /* Of a wait. arg: the thread that had the mutex. */
};

#define LSK_SAMPLE_EXACT 0x80 /* In a sample's flags: @ip caused the event. */
#define LSK_PART_RETIRED 0x80 /* In the branches' flags: they are as that instruction left them. */
#define LSK_PART_I386	 0x80 /* In a snapshot's flags: the thread ran 32-bit code. */
/* In a user stack's flags: the first address only stands for its function. */
#define LSK_PART_FUNCTION 0x80

struct lsk_part_memory {
	uint64_t address;
	uint64_t source; /* union perf_mem_data_src */
	uint32_t latency;
	uint32_t instruction_latency;
};

/* As the arg of LSK_RECORD_FAULT_ENTRY: perf_event does not give the error code. */
#define LSK_FAULT_CODE_UNKNOWN UINT32_MAX

#define LSK_BUILD_ID_MAX 20

/* A file as stat() showed it. Nothing changes a file and leaves these as they were. */
struct lsk_file_state {
	uint64_t inode;
	int64_t ctime_ns;
	uint32_t size; /* Its low bits. */
} __attribute__((packed));

/* The contents of a mapped file that has no build id. */
struct lsk_file_hash {
	struct lsk_file_state state;
	uint8_t sha1[20];
};

/* Both are for a file without a build id. */
#define LSK_MMAP_STATE 0x01 /* @state stands in the id's place. */
#define LSK_MMAP_GONE  0x02 /* The file at its path was no longer the one. */

/* An executable mapping. arg: the build id's length, 0 if it has none or it is unknown. */
struct lsk_sideband_mmap {
	struct lsk_record head;
	uint64_t tsc;
	uint32_t pid;
	uint32_t tid;
	uint64_t start;
	uint64_t size;
	uint64_t offset;
	union {
		uint8_t build_id[LSK_BUILD_ID_MAX];
		struct lsk_file_state state;
	};
	uint32_t reserved;
	char path[]; /* Ends with a NUL. "[vdso]" and "//anon" are no files. */
};

#define LSK_COMM_EXEC 0x01 /* The process has a new, empty address space. */

struct lsk_sideband_comm {
	struct lsk_record head;
	uint64_t tsc;
	uint32_t pid;
	uint32_t tid;
	char name[]; /* Ends with a NUL. */
};

struct lsk_sideband_fork {
	struct lsk_record head;
	uint64_t tsc;
	uint32_t pid;
	uint32_t tid;
	uint32_t parent_pid;
	uint32_t parent_tid;
};

#endif
