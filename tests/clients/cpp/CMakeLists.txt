cmake_minimum_required(VERSION 3.25)
project(drivers LANGUAGES C CXX)

find_package(sluice REQUIRED)

foreach(name driver keep_calling)
  add_executable(${name} ${name}.cc)
  target_link_libraries(${name} PRIVATE sluice::client)
endforeach()

find_package(Protobuf REQUIRED)
set(invoices "${CMAKE_CURRENT_SOURCE_DIR}/../../../examples/invoices")
protobuf_generate_cpp(shop_sources shop_headers "${invoices}/shop.proto")
target_sources(driver PRIVATE ${shop_sources})
target_include_directories(driver PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
