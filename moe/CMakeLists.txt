moegrad_library(moe USES nn
  SOURCES balance.cpp layer.cpp router.cpp dispatch/grouped.cpp dispatch/plan.cpp
          named/capacity.cpp named/groups.cpp named/router.cpp named/sequence_loss.cpp)

add_subdirectory(dispatch/ranks)
add_subdirectory(model)
add_subdirectory(dispatch/cuda)
