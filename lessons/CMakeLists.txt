find_package(CLI11 2 REQUIRED)
find_package(indicators REQUIRED)

add_subdirectory(lab)
add_subdirectory(lab/course)
add_subdirectory(exercises)

function(course_program name precision source)
  moegrad_program(${name} ${precision} ${source})
  target_link_libraries(${name} PRIVATE moegrad_course_${precision})
endfunction()

# A lesson is a folder NN_name with a main.cpp. The line static_assert(is_float64) picks that build.
file(GLOB sources CONFIGURE_DEPENDS [0-9][0-9]_*/main.cpp)
foreach(source IN LISTS sources)
  string(REGEX REPLACE ".*/(.+)/main.cpp" "lesson_\\1" lesson ${source})
  file(STRINGS ${source} wants_float64 REGEX "^static_assert\\(is_float64")
  if(wants_float64)
    course_program(${lesson} f64 ${source})
  else()
    course_program(${lesson} f32 ${source})
  endif()
  set_property(GLOBAL APPEND PROPERTY moegrad_lessons ${lesson})
endforeach()

# The student's own program, and the one that it starts as.
course_program(scratch_starter f32 scratch.cpp)
file(GLOB scratch CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/my/scratch.cpp)
if(scratch)
  foreach(precision IN LISTS precisions)
    course_program(scratch_${precision} ${precision} ${scratch})
    set_target_properties(scratch_${precision} PROPERTIES EXCLUDE_FROM_ALL ON)
  endforeach()
endif()
