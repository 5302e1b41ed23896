moegrad_program(moegrad f32 main.cpp bench.cpp machine.cpp params.cpp progress.cpp train.cpp)
target_link_libraries(moegrad PRIVATE CLI11::CLI11 indicators::indicators nlohmann_json::nlohmann_json)

# Parsing flags needs no speed, and optimising CLI11 would be the longest part of the build.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
