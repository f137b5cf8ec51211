"""Runs the PyTorch example unedited on the fake driver, with a stand-in for torch.

Usage: ctypes_test.py FAKE_DRIVER LIBRARY EXAMPLE
"""

import ctypes as c
import runpy
import struct
import sys
from types import SimpleNamespace
from typing import Any, cast

fake_path, library, example = sys.argv[1:]
fake = c.CDLL(fake_path)  # which the library then finds under the driver's name
context, stream = c.c_void_p(), c.c_void_p()
assert fake.cuDevicePrimaryCtxRetain(c.byref(context), 0) == 0
assert fake.cuCtxSetCurrent(context) == 0
assert fake.cuStreamCreate(c.byref(stream), 0) == 0


class Tensor:
    def __init__(self, count: int, dtype: str, device: str) -> None:
        self.dtype = dtype
        self.is_cuda = device == "cuda"
        self.layout = struct.Struct(
            f"{count}{'e' if dtype == 'torch.float16' else 'f'}"
        )
        self.address = c.c_void_p()
        assert (
            fake.cuMemAlloc_v2(c.byref(self.address), c.c_size_t(self.layout.size)) == 0
        )
        c.memmove(self.address, self.layout.pack(*range(count)), self.layout.size)

    def data_ptr(self) -> int | None:
        return self.address.value

    def is_contiguous(self) -> bool:
        return True

    def numel(self) -> int:
        return len(self.tolist())

    def tolist(self) -> list[float]:
        return list(self.layout.unpack(c.string_at(self.address, self.layout.size)))


launches: list[tuple[int, int]] = []


def play_kernel(params: Any, threads: int, on: int) -> None:
    address = c.c_void_p.from_address(params[0])
    gain = c.c_float.from_address(params[1]).value
    halves = struct.Struct(f"{min(c.c_int.from_address(params[2]).value, threads)}e")
    scaled = [gain * x for x in halves.unpack(c.string_at(address, halves.size))]
    c.memmove(address, halves.pack(*scaled), halves.size)
    launches.append((threads, on))


hook = c.CFUNCTYPE(None, c.POINTER(c.c_void_p), c.c_uint, c.c_void_p)(play_kernel)
fake.fake_play_kernel(hook)
sys.modules["torch"] = cast(
    Any,
    SimpleNamespace(
        Tensor=Tensor,
        arange=Tensor,
        float16="torch.float16",
        float32="torch.float32",
        cuda=SimpleNamespace(
            current_stream=lambda: SimpleNamespace(cuda_stream=stream.value)
        ),
    ),
)
sys.argv = [example, library]
names = runpy.run_path(example)

assert launches == [(1024, stream.value)], launches
assert (
    b"argument 1 (x) is float*, but the kernel takes __half*"
    in names["lib"].cukiln_last_error()
)
try:
    names["scale"](Tensor(4, "torch.float16", "cpu"), 2)
    raise AssertionError("a tensor of the host was taken")
except ValueError:
    pass
# tests/launch/c_interface_test.cpp holds the header to the same sizes.
assert (c.sizeof(names["Arg"]), c.sizeof(names["Config"])) == (32, 104)
