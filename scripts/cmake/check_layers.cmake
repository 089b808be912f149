# Fails on an include that points up a layer, or sideways. Run as: cmake -DSOURCE=src -P THIS

cmake_minimum_required(VERSION 3.21)

# From the bottom up. Folders on one level do not include each other.
set(levels core "comm,kernels" "storage,points" "kmeans,graph" "neighbors,cut,eigen"
    "spectral,score" "io,generate" report cli)
# Libraries, each with the only folders that may include it.
set(confined "petsc|slepc=eigen" "hwy/=kernels|eigen" "hdf5=io" "CLI/=cli")

set(height 0)
foreach(level ${levels})
  string(REPLACE "," ";" folders ${level})
  foreach(folder ${folders})
    set(height_${folder} ${height})
  endforeach()
  math(EXPR height "${height} + 1")
endforeach()

file(GLOB_RECURSE files RELATIVE ${SOURCE} ${SOURCE}/*pp)
if(NOT files)
  message(FATAL_ERROR "${SOURCE} holds no sources")
endif()
foreach(file ${files})
  string(REGEX MATCH "^[a-z]+" own ${file})
  file(STRINGS ${SOURCE}/${file} includes REGEX "^#include")
  foreach(line ${includes})
    if(line MATCHES "\"([a-z]+)/" AND NOT CMAKE_MATCH_1 MATCHES "^(${own}|rowflock)$")
      string(REGEX REPLACE ".*\"([a-z]+)/.*" "\\1" other ${line})
      if(NOT height_${other} LESS height_${own})
        message(SEND_ERROR "${file} is not above ${other}: ${line}")
      endif()
    endif()
    foreach(rule ${confined})
      string(REPLACE "=" ";" rule ${rule})
      list(POP_FRONT rule library)
      if(line MATCHES "<(${library})" AND NOT own MATCHES "^(${rule})$")
        message(SEND_ERROR "${file} is outside ${rule}: ${line}")
      endif()
    endforeach()
  endforeach()
endforeach()
