# Fails on an include that points up a layer, or sideways, and on code in the wrong layer.
# Run as: cmake -DSOURCE=src -P THIS

cmake_minimum_required(VERSION 4.4)

# From the bottom up. Folders on one level do not include each other.
set(levels core "comm,kernels,launch" "storage,points" "k_means,graph" "neighbors,cut,eigen" embedding
    "bisection,partitioning,spectral_clustering,score" jobs "io,generate" report calls "cli,python")
# These know nothing of files, clocks or progress.
set(algorithms "kernels|points|k_means|graph|neighbors|cut|eigen|embedding|bisection|partitioning|spectral_clustering|score")
# Libraries, each with the only folders that may include it.
set(confined "petsc|slepc=eigen" "hwy/=kernels|eigen" "hdf5|netcdf|arrow/|parquet/=io" "CLI/=cli" "nanobind/=python")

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
  string(REGEX MATCH "^[a-z_]+" own ${file})
  file(STRINGS ${SOURCE}/${file} plumbing REGEX "\"storage/|stopwatch|<chrono>|<csignal>|[.]report[(][{]")
  if(plumbing AND own MATCHES "^(${algorithms})$")
    message(SEND_ERROR "${file} is an algorithm, and must leave this to the driver: ${plumbing}")
  endif()
  file(STRINGS ${SOURCE}/${file} flags REGEX "\"([^\"]* )?--[a-z]")
  if(flags AND NOT file MATCHES "^(cli/|launch/|jobs/format_1)")
    message(SEND_ERROR "${file} names a flag, which only the command line has: ${flags}")
  endif()
  file(STRINGS ${SOURCE}/${file} includes REGEX "^#include")
  foreach(line ${includes})
    if(line MATCHES "\"([a-z_]+)/" AND NOT CMAKE_MATCH_1 MATCHES "^(${own}|rowflock)$")
      string(REGEX REPLACE ".*\"([a-z_]+)/.*" "\\1" other ${line})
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
