#include <catch2/catch_session.hpp>

#include "tests/ranks/support.hpp"

int main(int argc, char** argv) {
  ranks = join_ranks();
  require(ranks->size > 1, "start this with mpiexec");
  set_thread_count(1);
  Catch::Session session;
  session.configData().runOrder = Catch::TestRunOrder::Declared;  // the same on every rank
  const int status = session.run(argc, argv);
  ranks.reset();
  return status;
}
