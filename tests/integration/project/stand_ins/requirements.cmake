# ESP-IDF first reads a component as a script, where no target can be made, up to its registration.
set(ESP_PLATFORM 1)
macro(idf_component_register)
    message("registered")
    return()
endmacro()
include("${COMPONENT_DIR}/CMakeLists.txt")
