moegrad_library(cuda USES moe SOURCES unavailable.cpp)
foreach(precision IN LISTS precisions)
  target_link_libraries(moegrad_model_${precision} PUBLIC moegrad_cuda_${precision})
endforeach()
