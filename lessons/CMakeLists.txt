find_package(CLI11 2 REQUIRED)
find_package(indicators REQUIRED)

add_subdirectory(lab)
add_subdirectory(exercises)
