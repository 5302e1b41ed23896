moegrad_library(tensor
  SOURCES broadcast.cpp gemm.cpp memory.cpp random.cpp take.cpp tensor.cpp threads.cpp)

target_link_libraries(moegrad_tensor_f64 PRIVATE BLAS::BLAS)
if(dnnl_FOUND)
  target_link_libraries(moegrad_tensor_f32 PRIVATE DNNL::dnnl)
  target_compile_definitions(moegrad_tensor_f32 PRIVATE MOEGRAD_ONEDNN)
else()
  target_link_libraries(moegrad_tensor_f32 PRIVATE BLAS::BLAS)
endif()
