moegrad_library(lab USES model
  SOURCES corpus.cpp inference.cpp metrics.cpp terminal.cpp text.cpp trainer.cpp
  LINK nlohmann_json::nlohmann_json)

add_subdirectory(cli)
