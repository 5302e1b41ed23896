// Catches what an answer prints. A gradient check calls it hundreds of times, so only the first
// lines for the input that failed are worth showing.
#pragma once

#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <string>

#include "tensor/error.hpp"

class Printed {
 public:
  std::FILE* const terminal = fdopen(dup(STDOUT_FILENO), "w");  // the real standard output

  Printed() {
    moegrad::require(terminal && file_, "cannot make a temporary file for the answer's output");
    dup2(fileno(file_), STDOUT_FILENO);
    const rlimit limit{1 << 26, 1 << 26};  // endless printing raises SIGXFSZ, and fills no disk
    setrlimit(RLIMIT_FSIZE, &limit);
  }

  void forget() {
    std::fflush(stdout);
    start_ = lseek(STDOUT_FILENO, 0, SEEK_CUR);
  }

  // The beginning of what was printed since forget().
  std::string text() const {
    std::fflush(stdout);
    std::string text(1500, '\0');
    text.resize(std::max<ssize_t>(0, pread(STDOUT_FILENO, text.data(), text.size(), start_)));
    if (text.size() == 1500) text += "...";
    return text;
  }

 private:
  std::FILE* file_ = std::tmpfile();
  off_t start_ = 0;
};
