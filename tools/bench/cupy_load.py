"""Usage: cupy_load.py hit|miss FILE KERNEL.

Prints the milliseconds from a live context to a kernel that CuPy can launch.
"""

import importlib
import os
import shutil
import sys
import time
from pathlib import Path


def main(step: str, file: Path, kernel: str) -> None:
    cache = file.with_suffix(".cupy")
    if step == "miss":
        shutil.rmtree(cache, ignore_errors=True)
    os.environ["CUPY_CACHE_DIR"] = str(cache)
    os.environ["CUDA_CACHE_DISABLE"] = "1"  # or NVRTC's own cache would answer a miss
    cupy = importlib.import_module("cupy")  # after the variables are set
    cupy.cuda.Memory(1)

    start = time.perf_counter()
    # With C linkage, which spares CuPy a name expression.
    code = file.read_text().replace("__global__", 'extern "C" __global__')
    module = cupy.RawModule(code=code, options=("-std=c++17", f"-I{file.parent}"))
    module.get_function(kernel).compile()
    print((time.perf_counter() - start) * 1000)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3])
