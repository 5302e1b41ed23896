#pragma once

#include <filesystem>
#include <fstream>

#include "tensor/error.hpp"

namespace moegrad::inline MOEGRAD_PRECISION {

// Makes the file's folder if need be, and replaces the file.
inline void write_file(const std::filesystem::path& path, std::string_view bytes) {
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  file << bytes << std::flush;
  require(file.good(), "cannot write {}", path.string());
}

}  // namespace moegrad::inline MOEGRAD_PRECISION
