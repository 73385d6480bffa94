cmake_minimum_required(VERSION 3.25)
project(run_cases LANGUAGES C CXX)

find_package(sluice REQUIRED)

add_executable(run_cases run_cases.cc)
target_link_libraries(run_cases PRIVATE sluice::client)
