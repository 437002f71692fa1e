"""What this process holds, and whether that stays flat. Linux with glibc only."""

import ctypes
import gc
import os
from contextlib import suppress
from pathlib import Path
from statistics import median

import pyarrow as pa

MEMORY = ("resident MiB", "allocated MiB")
# From the second quarter of a run to the last. Resident memory moves with what the allocators keep for later.
_ALLOWED_GROWTH = {"resident MiB": lambda before: 0.1 * before, "allocated MiB": lambda before: 0.5}


class _MallocInfo(ctypes.Structure):
    _fields_ = (("_", ctypes.c_size_t * 4), ("mapped", ctypes.c_size_t), ("_", ctypes.c_size_t * 2))
    _fields_ += (("in_use", ctypes.c_size_t), ("_", ctypes.c_size_t * 2))


_malloc_info = ctypes.CDLL(None).mallinfo2
_malloc_info.restype = _MallocInfo


def sample():
    gc.collect()
    # glibc keeps the most that each of its arenas has ever needed, and that maximum creeps up in a random run.
    ctypes.CDLL(None).malloc_trim(0)
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    targets = []
    for number in os.listdir("/proc/self/fd"):
        with suppress(FileNotFoundError):
            targets.append(os.readlink(f"/proc/self/fd/{number}"))
    sockets, heap = sum(target.startswith("socket:") for target in targets), _malloc_info()
    return {
        "resident MiB": int(status["VmRSS"].split()[0]) / 2**10,
        "allocated MiB": (heap.in_use + heap.mapped + pa.total_allocated_bytes()) / 2**20,
        "threads": int(status["Threads"]),
        "sockets": sockets,
        "other descriptors": len(targets) - sockets,
    }


def quarters(samples, gauge):
    """The median of each. The first quarter is the warm-up."""
    cuts = [len(samples) * quarter // 4 for quarter in range(5)]
    return [median(s[gauge] for s in samples[cuts[n] : max(cuts[n + 1], cuts[n] + 1)]) for n in range(4)]


def grown(samples):
    """The kinds of memory that have not stayed flat."""
    levels = {gauge: quarters(samples, gauge) for gauge in MEMORY}
    return [
        f"{gauge} grew from {before:.1f} to {after:.1f}"
        for gauge, (_, before, _, after) in levels.items()
        if after - before > _ALLOWED_GROWTH[gauge](before)
    ]
