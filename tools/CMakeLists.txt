# These make the built-in weights. scripts/train-weights builds and runs them.
add_library(training_scenes STATIC EXCLUDE_FROM_ALL training_scenes.cpp)
target_link_libraries(training_scenes PUBLIC terracut::jobs)
foreach(tool train_ground train_classes)
  add_executable(${tool} EXCLUDE_FROM_ALL ${tool}.cpp)
  target_link_libraries(${tool} PRIVATE training_scenes)
endforeach()
