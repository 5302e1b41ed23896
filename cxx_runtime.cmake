# conda's libraries need the C++ runtime that came with them, and a compiler from elsewhere may have
# an older one. The build and the installed package both include this, once they have found fmt.
block()
  get_filename_component(packages "${fmt_DIR}/../../.." ABSOLUTE)
  cmake_path(IS_PREFIX packages "${CMAKE_CXX_COMPILER}" compiler_is_theirs)
  set(runtime "${packages}/lib/libstdc++.so.6")
  if(NOT compiler_is_theirs AND EXISTS "${packages}/conda-meta" AND EXISTS "${runtime}")
    target_link_libraries(fmt::fmt INTERFACE "${runtime}")
  endif()
endblock()
