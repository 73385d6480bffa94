find_package(GTest CONFIG REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
find_program(SYSTEM_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH REQUIRED)
include(GoogleTest)

# Tests run once, so compiling them fast matters more than their speed.
add_compile_options(-O0)

function(sluice_test name)
  cmake_parse_arguments(test "" "" "FOLDERS;LIBRARIES" ${ARGN})
  list(TRANSFORM test_FOLDERS APPEND "/*.cc")
  file(GLOB sources CONFIGURE_DEPENDS ${test_FOLDERS})
  add_executable(${name} ${sources})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE ${test_LIBRARIES} GTest::gmock GTest::gtest_main)
  add_dependencies(${name} sluice-script)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300 LABELS ${name})
endfunction()

# Without gRPC, so that it can run under ThreadSanitizer.
sluice_test(engine_tests FOLDERS base record codec expr store pipeline engine script
            LIBRARIES sluice_engine sluice_confinement "${RAPIDCHECK_LIBRARY}")
sluice_test(message_tests FOLDERS messages LIBRARIES sluice_engine)
sluice_generated(invoices_shop "${PROJECT_SOURCE_DIR}/examples/invoices/shop.proto")
sluice_test(client_tests FOLDERS client rpc LIBRARIES sluice_rpc sluice_client invoices_shop)

file(GLOB end_to_end CONFIGURE_DEPENDS e2e/test_*.py)
foreach(file IN LISTS end_to_end)
  get_filename_component(name "${file}" NAME_WE)
  add_test(NAME e2e.${name} COMMAND "${SYSTEM_PYTHON}" -m unittest -v ${name}
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/e2e")
  set_tests_properties(
    e2e.${name} PROPERTIES TIMEOUT 600 ENVIRONMENT "SLUICE_BUILD=${PROJECT_BINARY_DIR}"
                           SKIP_REGULAR_EXPRESSION "Ran 0 tests[^\n]*\n\nOK .skipped")
endforeach()

if(SLUICE_FUZZ)
  foreach(name json csv expression json_path pipeline typed messages state)
    add_executable(fuzz_${name} fuzz/${name}.cc)
    target_include_directories(fuzz_${name} PRIVATE "${PROJECT_SOURCE_DIR}")
    target_link_libraries(fuzz_${name} PRIVATE sluice_engine)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  endforeach()
else()
  # So that they keep compiling, and the linter sees them.
  file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.cc)
  add_library(fuzzers OBJECT ${fuzzers})
  set_target_properties(fuzzers PROPERTIES UNITY_BUILD OFF)
  target_include_directories(fuzzers PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(fuzzers PRIVATE sluice_engine)
endif()
