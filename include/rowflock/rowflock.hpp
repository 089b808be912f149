#pragma once

#include "rowflock/error.hpp"
#include "rowflock/generate.hpp"
#include "rowflock/graph.hpp"
#include "rowflock/io.hpp"
#include "rowflock/kmeans.hpp"
#include "rowflock/progress.hpp"
#include "rowflock/report.hpp"
#include "rowflock/run_folder.hpp"
#include "rowflock/scaling.hpp"
#include "rowflock/score.hpp"
#include "rowflock/spectral.hpp"
#include "rowflock/version.hpp"
