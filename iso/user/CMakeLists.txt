# Builds the user programs, and packs them into build/ARCH/root.tar, which becomes the RAM file
# system. user_program(NAME) makes /bin/NAME from NAME.c. build/ARCH/user/NAME is the same program
# with all of its DWARF, for gdb.

darter_find_tool(DARTER_CLANG_C clang clang)
darter_find_tool(DARTER_TAR tar tar)
set(CMAKE_C_COMPILER "${DARTER_CLANG_C}")
set(CMAKE_C_COMPILER_LAUNCHER "${CMAKE_CXX_COMPILER_LAUNCHER}")
enable_language(C)
# Flags meant for the host must not reach the guest.
set(CMAKE_C_FLAGS "")
set(CMAKE_CXX_FLAGS "")
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
set(CMAKE_C_FLAGS_${build_type} "")
set(CMAKE_CXX_FLAGS_${build_type} "")

function(user_objects target arch)
  add_library(${target} OBJECT ${ARGN})
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/lib")
  # The compiler's own limits.h must come first.
  target_compile_options(${target} PRIVATE "-idirafter${CMAKE_CURRENT_FUNCTION_LIST_DIR}/include")
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:C>:-std=gnu17> ${DARTER_TARGET_${arch}}
                         ${DARTER_FREESTANDING_FLAGS} ${DARTER_FRAME_FLAGS} ${DARTER_USER_FLAGS})
endfunction()

function(user_program name)
  set(lib "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/lib")
  set(sources ${ARGN})
  if(NOT sources)
    set(sources ${name}.c)
  endif()
  foreach(arch IN LISTS DARTER_ARCHES)
    set(out "${PROJECT_BINARY_DIR}/${arch}")
    user_objects(user_${name}_${arch} ${arch} ${sources})
    set(own "$<TARGET_OBJECTS:user_${name}_${arch}>")
    set(library "$<TARGET_OBJECTS:user_lib_${arch}>")
    add_custom_command(
      OUTPUT "${out}/user/${name}" "${out}/root/bin/${name}"
      COMMAND "${DARTER_LLD}" ${DARTER_USER_LINK_FLAGS} -T "${lib}/user.ld"
              ${own} --start-lib ${library} --end-lib
              "--error-handling-script=${PROJECT_SOURCE_DIR}/kernel/explain-symbol" -o "${out}/user/${name}"
      # The kernel needs only the symbols and the line table, to say where a program faulted.
      COMMAND "${DARTER_OBJCOPY}" --strip-debug --keep-section=.debug_line
              "${out}/user/${name}" "${out}/root/bin/${name}"
      DEPENDS user_${name}_${arch} user_lib_${arch} ${own} ${library} "${lib}/user.ld"
      COMMENT "Linking ${arch}/user/${name}"
      COMMAND_EXPAND_LISTS VERBATIM)
  endforeach()
  set(programs ${programs} bin/${name} PARENT_SCOPE)
endfunction()

file(GLOB library CONFIGURE_DEPENDS lib/*.c lib/*.cpp lib/pthread/*.c)
file(GLOB checker CONFIGURE_DEPENDS lib/check/*.c) # `darter` links it into a checked program
foreach(arch IN LISTS DARTER_ARCHES)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${arch}/user" "${PROJECT_BINARY_DIR}/${arch}/root/bin")
  user_objects(user_lib_${arch} ${arch} ${library})
  user_objects(user_check_${arch} ${arch} ${checker})
endforeach()

user_program(cat)
user_program(crash)
user_program(echo)
user_program(files)
user_program(forks)
user_program(fuzz)
user_program(grep)
user_program(kill)
user_program(ls)
user_program(mkdir)
user_program(rm)
user_program(sh)
user_program(sleep)
user_program(usertests)
user_program(wc)

foreach(arch IN LISTS DARTER_ARCHES)
  set(out "${PROJECT_BINARY_DIR}/${arch}")
  list(TRANSFORM programs PREPEND "${out}/root/" OUTPUT_VARIABLE files)
  add_custom_command(
    OUTPUT "${out}/root.tar"
    COMMAND "${DARTER_TAR}" --create --format=ustar --blocking-factor=1 --mtime=@0 --mode=a=rx,u+w
            --owner=0 --group=0 --numeric-owner --no-recursion --file "${out}/root.tar"
            --directory "${out}/root" bin ${programs}
    DEPENDS ${files}
    COMMENT "Packing ${arch}/root.tar"
    VERBATIM)
  add_custom_target(root_${arch} ALL DEPENDS "${out}/root.tar")
endforeach()
