add_executable(bench_calls EXCLUDE_FROM_ALL calls.cc)
target_link_libraries(bench_calls PRIVATE sluice_codec sluice_client sluice_service)

add_executable(bench_job EXCLUDE_FROM_ALL run_job.cc)
target_link_libraries(bench_job PRIVATE sluice_files sluice_client sluice_service)

sluice_generated(bench_shop protobuf/shop.proto)
add_executable(bench_messages EXCLUDE_FROM_ALL protobuf/main.cc protobuf/workloads.cc)
target_link_libraries(bench_messages PRIVATE bench_shop sluice_client absl::flat_hash_map)

sluice_generated(bench_orders callers/orders.proto)
add_executable(bench_caller EXCLUDE_FROM_ALL callers/in_cpp.cc)
target_link_libraries(bench_caller PRIVATE bench_orders sluice_client simdjson::simdjson)
# simdjson's On-Demand parser picks its instructions when it is compiled.
target_compile_options(bench_caller PRIVATE -march=native)
