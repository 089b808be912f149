cmake_minimum_required(VERSION 4.4)
project(two_teams LANGUAGES CXX)

find_package(rowflock REQUIRED)
add_executable(two_teams two_teams.cpp)
target_compile_features(two_teams PRIVATE cxx_std_23)
target_link_libraries(two_teams PRIVATE rowflock::rowflock)
