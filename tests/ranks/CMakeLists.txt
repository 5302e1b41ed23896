if(NOT TARGET moegrad_mpi)
  return()
endif()

moegrad_program(test_ranks f64 equality_test.cpp)
target_link_libraries(test_ranks PRIVATE Catch2::Catch2)
foreach(n 2 3)
  add_test(NAME test_ranks_${n} COMMAND ${MPIEXEC_EXECUTABLE} -n ${n} $<TARGET_FILE:test_ranks>)
endforeach()

moegrad_test(test_ranks_command f32 slow command_test.cpp)
target_compile_definitions(test_ranks_command PRIVATE MOEGRAD_MPIEXEC="${MPIEXEC_EXECUTABLE}")

add_test(NAME lesson_15_ranks COMMAND ${MPIEXEC_EXECUTABLE} -n 2 $<TARGET_FILE:lesson_15_ranks> --check)

# The ranks talk through shared memory and the loopback interface alone. A skipped exchange hangs.
set_tests_properties(test_ranks_2 test_ranks_3 test_ranks_command lesson_15_ranks PROPERTIES
  LABELS slow TIMEOUT 600 RUN_SERIAL ON
  ENVIRONMENT "UCX_TLS=self,sm;FI_TCP_IFACE=lo;HYDRA_IFACE=lo")
add_dependencies(slow_tests test_ranks moegrad moegrad_mpi)
