// Load a .cu file by name and launch its kernels with checked arguments.
#pragma once

#include <cukiln/version.h>
#include <cukiln/async.hpp>
#include <cukiln/buffer.hpp>
#include <cukiln/device.hpp>
#include <cukiln/error.hpp>
#include <cukiln/graph.hpp>
#include <cukiln/kernel.hpp>
#include <cukiln/loader.hpp>
#include <cukiln/log.hpp>
#include <cukiln/module.hpp>
#include <cukiln/stream.hpp>
#include <cukiln/tuner.hpp>
#include <cukiln/variant.hpp>
#include <cukiln/vector.hpp>
#include <cukiln/watch.hpp>
