moegrad_test(test_pictures f32 unit inspect_test.cpp plot_test.cpp report_test.cpp)
add_dependencies(test_pictures moegrad)
