# A page's C++ blocks, one after another, become the body of a program.
foreach(page README.md docs/library.md)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${page})
  file(READ ${PROJECT_SOURCE_DIR}/${page} text)
  string(REGEX REPLACE "```cpp\n([^`]*)```" ")page\";\n\\1(void)R\"page(" body "${text}")
  if(body STREQUAL text)
    message(FATAL_ERROR "${page} has no C++ block to test")
  endif()
  cmake_path(GET page STEM name)
  file(CONFIGURE OUTPUT ${name}.cpp @ONLY CONTENT [[
#include "moe/moegrad.hpp"
using namespace moegrad;
int main() {
(void)R"page(@body@)page";
}
]])
  moegrad_program(example_${name} f64 ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  add_test(NAME example_${name} COMMAND example_${name})
  add_dependencies(quick_tests example_${name})
endforeach()
