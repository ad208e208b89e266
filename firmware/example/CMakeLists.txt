# The application for a PC, as `listen`, and the shared library. Images for QEMU are made by make.
cmake_minimum_required(VERSION 3.16)
project(example LANGUAGES C)

add_subdirectory(.. library)

if(NOT ANDROID AND NOT IOS)
    find_package(Threads REQUIRED)
    add_executable(listen
        app/app.c app/app_audio.c app/app_dump.c app/app_line.c app/app_stack.c
        ports/host.c ports/wav.c)
    target_include_directories(listen PRIVATE app)
    target_link_libraries(listen PRIVATE kws Threads::Threads)
endif()

# The sources are built again, since those of the static library leave all their names visible.
file(GLOB library_sources CONFIGURE_DEPENDS ../src/*.c)
add_library(kws_shared SHARED ${library_sources} shared/queries.c)
target_include_directories(kws_shared PUBLIC ../include shared)
target_compile_features(kws_shared PUBLIC c_std_99)
set_target_properties(kws_shared PROPERTIES OUTPUT_NAME kws)
if(NOT MSVC)
    target_compile_options(kws_shared PRIVATE -O2)
endif()
if(WIN32)
    target_sources(kws_shared PRIVATE shared/visible.def)
    set_target_properties(kws_shared PROPERTIES PREFIX "")
else()
    target_compile_options(kws_shared PRIVATE
        -fvisibility=hidden -include "${CMAKE_CURRENT_SOURCE_DIR}/shared/visible.h")
    if(NOT APPLE)
        # Android 15 may have pages of 16 KiB, and then loads no library that is aligned to less.
        target_link_options(kws_shared PRIVATE LINKER:-z,max-page-size=16384)
    endif()
endif()
