cmake_minimum_required(VERSION 3.18)
project(robopg_client CXX)

# By pkg-config, since the gRPC of Ubuntu 22.04, and so of ROS 2 Humble, has no files for find_package.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(ROBOPG_GRPC REQUIRED IMPORTED_TARGET grpc++ protobuf)
find_program(PROTOC protoc REQUIRED)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

get_filename_component(protos ../../protos ABSOLUTE)
set(sources ${protos}/robopg/v1/control.proto ${protos}/robopg/v1/policy.proto)
set(generated robopg/v1/control.pb.cc robopg/v1/policy.pb.cc robopg/v1/policy.grpc.pb.cc)
add_custom_command(
  OUTPUT ${generated}
  COMMAND ${PROTOC} -I${protos} --cpp_out=. --grpc_out=. --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} ${sources}
  DEPENDS ${sources}
  VERBATIM)

set(own channel.cpp connection.cpp follower.cpp messages.cpp motion.cpp)
add_library(robopg_client STATIC ${own} ${generated})
set_target_properties(robopg_client PROPERTIES POSITION_INDEPENDENT_CODE ON)  # ros2_control loads plugins
target_compile_features(robopg_client PUBLIC cxx_std_17)
target_include_directories(robopg_client PUBLIC .)
target_include_directories(robopg_client SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(robopg_client PRIVATE PkgConfig::ROBOPG_GRPC Threads::Threads)
# A parent project's -ffast-math would remove the checks for NaN.
set_source_files_properties(${own} PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra;-fno-fast-math")

add_executable(robopg_example example.cpp)
target_link_libraries(robopg_example PRIVATE robopg_client)
