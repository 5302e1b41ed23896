moegrad_library(lab USES model
  SOURCES corpus.cpp history.cpp inference.cpp metrics.cpp terminal.cpp text.cpp trainer.cpp
          plot/axes.cpp plot/heat_map.cpp plot/picture.cpp plot/series.cpp)

add_subdirectory(report)
add_subdirectory(cli)
