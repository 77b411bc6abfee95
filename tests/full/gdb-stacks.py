# SPDX-License-Identifier: GPL-2.0
"""For gdb -batch -x: stops the program again and again, and writes its backtraces to $TRUTH.

At each stop the thread then spins on its instruction for a moment, so that a profiler's timer
samples exactly what gdb saw. The lines are those that stack-check reads.
"""

import ctypes
import os
import pathlib
import signal
import threading
import time

import gdb

STOPS = 1100
RUN_SECONDS = 0.001
SPIN_SECONDS = 0.0015
JUMP_TO_ITSELF = b"\xeb\xfe"
BY_TIME = 0xFFFF

libc = ctypes.CDLL(None)


def running_thread(pid):
    for stat in pathlib.Path(f"/proc/{pid}/task").glob("*/stat"):
        if stat.read_text().rpartition(") ")[2].startswith("R"):
            return int(stat.parent.name)
    return pid


def interrupt(pid, tid, done):
    while not done.wait(SPIN_SECONDS if tid else RUN_SECONDS):
        try:
            libc.tgkill(pid, tid or running_thread(pid), signal.SIGINT)
            done.wait(0.05)
        except OSError:
            pass


def resume(tid=0):
    done = threading.Event()
    timer = threading.Thread(target=interrupt, args=(gdb.selected_inferior().pid, tid, done))
    timer.start()
    try:
        gdb.execute("continue", to_string=True)
    finally:
        done.set()
        timer.join()


def is_of_v8(frame):
    """Generated code has no unwind table, and gdb's guesses beyond it are no truth."""
    if frame.name():
        return frame.name().startswith("Builtins_")
    return pathlib.Path(gdb.current_progspace().filename).name == "node"


def callers():
    addresses = []
    frame = gdb.newest_frame()
    try:
        while frame:
            if frame.type() not in (gdb.INLINE_FRAME, gdb.TAILCALL_FRAME):
                addresses.append(frame.pc())
            frame = None if is_of_v8(frame) else frame.older()
    except gdb.error:
        pass
    return addresses[1:]


def line_write(out, addresses):
    fields = [BY_TIME, time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW)] + addresses
    print(" ".join(f"{field:x}" for field in fields), file=out, flush=True)


def stop_write(out):
    inferior = gdb.selected_inferior()
    address = gdb.newest_frame().pc()
    code = bytes(inferior.read_memory(address, len(JUMP_TO_ITSELF)))
    line_write(out, [address] + callers())

    inferior.write_memory(address, JUMP_TO_ITSELF)
    gdb.execute("set scheduler-locking on")
    resume(gdb.selected_thread().ptid[1])
    gdb.execute("set scheduler-locking off")
    inferior.write_memory(address, code)
    # If the spin got no sample, a later one at this address may have other callers.
    line_write(out, [0])


def main():
    gdb.execute("set backtrace past-main on")
    gdb.execute("set print frame-info location")
    gdb.execute("set print frame-arguments none")
    gdb.execute("handle SIGUSR1 SIGURG SIGPIPE nostop noprint pass")
    gdb.execute("starti")
    with open(os.environ["TRUTH"], "w") as out:
        for _ in range(STOPS):
            resume()
            if not gdb.selected_inferior().pid:
                return
            stop_write(out)
    gdb.execute("kill")


main()
