moegrad_library(model USES moe
  SOURCES accounting.cpp architecture.cpp checkpoint.cpp config.cpp hf_config.cpp presets.cpp
          transformer.cpp)
