cmake_minimum_required(VERSION 3.25)
project(run_cases LANGUAGES C CXX)

find_package(sluice REQUIRED)

foreach(name run_cases keep_calling)
  add_executable(${name} ${name}.cc)
  target_link_libraries(${name} PRIVATE sluice::client)
endforeach()
