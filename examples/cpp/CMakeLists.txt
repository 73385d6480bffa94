cmake_minimum_required(VERSION 3.25)
project(example LANGUAGES C CXX)

find_package(sluice REQUIRED)

add_executable(example example.cc)
target_link_libraries(example PRIVATE sluice::client)
