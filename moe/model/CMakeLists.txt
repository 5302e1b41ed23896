moegrad_library(model USES moe SOURCES accounting.cpp config.cpp transformer.cpp)
