cmake_minimum_required(VERSION 3.25)
project(my_moe CXX)

if(MOEGRAD_URL)
  include(FetchContent)
  FetchContent_Declare(moegrad GIT_REPOSITORY ${MOEGRAD_URL} GIT_TAG main)
  FetchContent_MakeAvailable(moegrad)
else()
  find_package(moegrad 0.1 REQUIRED)
endif()

add_executable(my_moe main.cpp)
target_link_libraries(my_moe PRIVATE moegrad::moegrad)
