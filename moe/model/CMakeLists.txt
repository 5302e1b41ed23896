moegrad_library(model USES ranks
  SOURCES accounting.cpp architecture.cpp checkpoint.cpp config.cpp hf_config.cpp presets.cpp
          transformer.cpp)
