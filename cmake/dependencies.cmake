# Every library is a Debian 12 package; `./dev` has the list.
find_package(Threads REQUIRED)
# Debian's Protobuf has no CMake package, and gRPC's expects the module to have been found first.
find_package(Protobuf MODULE REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc i18n)
find_package(PkgConfig REQUIRED)
# Not under the name re2, which would confuse gRPC's own search for it.
pkg_check_modules(regex REQUIRED IMPORTED_TARGET re2)
# Intel's decimal library, in the build that takes values, the rounding mode and flags as arguments.
find_library(DECIMAL_LIBRARY bidgcc000 REQUIRED)
find_library(PHONE_LIBRARY phonenumber REQUIRED)
pkg_check_modules(javascript REQUIRED IMPORTED_TARGET javascriptcoregtk-4.1)
pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)
find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
find_package(prometheus-cpp CONFIG REQUIRED)
pkg_check_modules(http REQUIRED IMPORTED_TARGET cpp-httplib)
# The playground's editor, which is compiled into the program.
find_path(CODEMIRROR_DIR lib/codemirror.js PATHS /usr/share/javascript/codemirror REQUIRED)
