moegrad_library(lab USES model
  SOURCES corpus.cpp history.cpp inference.cpp metrics.cpp plot.cpp terminal.cpp text.cpp
          trainer.cpp
  LINK nlohmann_json::nlohmann_json)

add_subdirectory(report)
add_subdirectory(cli)
