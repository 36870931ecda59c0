cmake_minimum_required(VERSION 3.25)
project(source_lines LANGUAGES CXX)

# Inside Culvert's own build the target is there already.
if(NOT TARGET culvert::sdk)
  find_package(Culvert REQUIRED)
endif()

add_executable(source-lines main.cpp)
target_compile_features(source-lines PRIVATE cxx_std_20)
target_link_libraries(source-lines PRIVATE culvert::sdk)
