"""Runs a kernel on a PyTorch tensor, through cukiln's C interface and ctypes.

Usage: python3 pytorch.py [PATH/libcukiln_c.so]
"""

import ctypes as c
import sys

import torch  # type: ignore[import-not-found, unused-ignore]

SOURCE = b"""
#include <cuda_fp16.h>
__global__ void scale(half* x, float gain, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = float(x[i]) * gain;
}"""


class Arg(c.Structure):
    _fields_ = [
        ("tag", c.c_int),
        ("type", c.c_char_p),
        ("size", c.c_size_t),
        ("value", c.c_uint64),
    ]


class Config(c.Structure):
    _fields_ = [
        ("grid", c.c_uint * 3),
        ("block", c.c_uint * 3),
        ("shared_bytes", c.c_size_t),
        ("stream", c.c_void_p),
        ("rest", c.c_uint64 * 8),
    ]


lib = c.CDLL(sys.argv[1] if len(sys.argv) > 1 else "libcukiln_c.so")
lib.cukiln_last_error.restype = c.c_char_p
lib.cukiln_int.restype = lib.cukiln_double.restype = lib.cukiln_pointer.restype = Arg


def check(status: int) -> None:
    if status != 0:
        raise RuntimeError(lib.cukiln_last_error().decode())


def scale(x: torch.Tensor, gain: float) -> None:
    """Queues the kernel on PyTorch's stream, in order with PyTorch's own work."""
    if not x.is_cuda or not x.is_contiguous():
        raise ValueError("the kernel takes a contiguous tensor on the GPU")
    element = (
        str(x.dtype).removeprefix("torch.").encode()
    )  # it must live until the launch
    args = (Arg * 3)(
        lib.cukiln_pointer(c.c_void_p(x.data_ptr()), element),
        lib.cukiln_double(c.c_double(gain)),
        lib.cukiln_int(c.c_longlong(x.numel())),
    )
    blocks = x.numel() // 256 + 1
    config = Config(
        (blocks, 1, 1), (256, 1, 1), 0, torch.cuda.current_stream().cuda_stream
    )
    check(lib.cukiln_launch(kernel, c.byref(config), args, c.c_size_t(len(args))))


x = torch.arange(1000, dtype=torch.float16, device="cuda")
loader, module, kernel = c.c_void_p(), c.c_void_p(), c.c_void_p()
check(lib.cukiln_create_loader(None, None, c.byref(loader)))
check(lib.cukiln_load_source(loader, b"scale.cu", SOURCE, None, None, c.byref(module)))
check(lib.cukiln_find_kernel(module, b"scale", c.byref(kernel)))

scale(x, 2)
assert x.tolist() == [2 * i for i in range(1000)]
try:
    scale(torch.arange(1000, dtype=torch.float32, device="cuda"), 2)
except RuntimeError as error:
    print(f"ok: the tensor was scaled, and one of another type is refused:\n{error}")
else:
    sys.exit("FAILED: a float32 tensor was taken for a half*")
