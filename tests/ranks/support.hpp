// Every rank runs every test.
#pragma once

#include "tests/moe/support.hpp"

inline SharedRanks ranks;
