#pragma once

#include "nn/files.hpp"
