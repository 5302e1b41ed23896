moegrad_library(nn USES autograd
  SOURCES attention.cpp causal_attention.cpp losses.cpp module.cpp optimisers.cpp rms_norm.cpp
          rope.cpp files.cpp json.cpp safetensors.cpp)
