# Defines the target sluice::client.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(Protobuf MODULE)
find_dependency(gRPC CONFIG)
find_dependency(absl CONFIG)
include("${CMAKE_CURRENT_LIST_DIR}/sluice-targets.cmake")
