#pragma once

constexpr float gravity = 9.81f;
