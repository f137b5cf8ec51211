#pragma once
#include <cuda_runtime.h>
#include <cuda_device_runtime_api.h>
