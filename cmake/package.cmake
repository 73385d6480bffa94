# The .deb, which holds the server and its script worker.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/package")
set(CPACK_PACKAGE_CONTACT "The Sluice project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Data-transformation sidecar")
set(CPACK_PACKAGE_DESCRIPTION "A gRPC server that runs protobuf, JSON and CSV records through pipelines.")
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};sluice;server;/")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
# The program holds a copy of CodeMirror, whose licence asks for its notice.
install(FILES /usr/share/doc/libjs-codemirror/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR}
        RENAME copyright.codemirror COMPONENT server OPTIONAL)
include(CPack)
