find_library(ELF_LIBRARY elf REQUIRED)
find_library(DW_LIBRARY dw REQUIRED)
find_library(MD_LIBRARY md REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

# The kernel's build waits for darter-symbols, which needs only this much.
set(elf_sources elf_file.cpp function.cpp)
add_library(darter_elf STATIC ${elf_sources})
target_link_libraries(darter_elf PUBLIC ${ELF_LIBRARY})

file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "*.cpp")
list(REMOVE_ITEM sources ${elf_sources})
add_library(darter_trace STATIC ${sources})
target_link_libraries(darter_trace PUBLIC darter_elf fmt::fmt nlohmann_json::nlohmann_json
                                   PRIVATE ${DW_LIBRARY} ${MD_LIBRARY} ZLIB::ZLIB)
