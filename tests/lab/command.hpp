// Runs the real `moegrad` command in a folder of its own.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/support.hpp"

struct Outcome {
  int status;
  std::string out, err;

  nlohmann::json json() const { return nlohmann::json::parse(out); }
};

struct Folder {
  std::filesystem::path path;

  Folder() {
    std::string name = std::filesystem::temp_directory_path() / "moegrad-test-XXXXXX";
    require(mkdtemp(name.data()) != nullptr, "cannot make {}", name);
    path = name;
  }
  Folder(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path); }

  void write(const std::string& name, std::string_view bytes) const {
    std::ofstream(path / name, std::ios::binary) << bytes;
  }
  std::string read(const std::string& name) const {
    std::ostringstream bytes;
    bytes << std::ifstream(path / name, std::ios::binary).rdbuf();
    return bytes.str();
  }

  Outcome moegrad(const std::string& arguments) const {
    const std::string line =
        fmt::format("cd '{}' && '{}' {} >.out 2>.err", path.string(), MOEGRAD_COMMAND, arguments);
    // NOLINTNEXTLINE(bugprone-command-processor): tests write their arguments as a shell takes them
    const int status = std::system(line.c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read(".out"), read(".err")};
  }

  // The command must end in an orderly way, with one line that holds `cause`.
  void check_refused(const std::string& arguments, const std::string& cause) const {
    const Outcome outcome = moegrad(arguments);
    CAPTURE(arguments, outcome.err);
    CHECK((outcome.status > 0 && outcome.status < 128));
    CHECK(outcome.out.empty());
    const std::string message =
        outcome.err.substr(std::min(outcome.err.size(), outcome.err.find("moegrad: ")));
    CHECK_THAT(message, ContainsSubstring(cause));
    CHECK(std::ranges::count(message, '\n') == 1);
  }
};

inline const std::string tiny_train =
    "train --n-embed 16 --n-head 2 --n-blocks 2 --context-length 8 --ffn-hidden 8 --n-experts 4 "
    "--batch-size 2 ";
