"""Prints rowflock's time, memory and result quality beside its peers', as Markdown."""

import argparse
import re
from collections.abc import Callable
from functools import partial

import cut_suites
import feature_suites as features
import headline_suites
import kmeans_suites as kmeans
import large_k_suites as large_k
import memory_suites
import python_suites
import rank_suites
import reading_suites
import size_suites
import spectral_suites as spectral
import table
import untidy_suites
from manual import replace_table

SUITES: dict[str, Callable[[Callable[[str], bool]], None]] = {
    "iterations": partial(kmeans.iterations, kmeans.STANDARD),
    "iterations-further": partial(kmeans.iterations, [*kmeans.FURTHER, ("line", 4096)]),
    "fit": partial(kmeans.default_fit, kmeans.STANDARD),
    "fit-further": partial(kmeans.default_fit, kmeans.FURTHER),
    "large-k": large_k.default_fit,
    "large-k-curves": large_k.inertia_against_time,
    "large-k-options": large_k.options,
    "equal-inertia": kmeans.equal_inertia,
    "quality": kmeans.quality,
    "scaling": kmeans.scaling,
    "features": features.speed,
    "gd": features.gradient_descent,
    "scores": features.scores,
    "neighbors": spectral.neighbors,
    "fiedler": partial(spectral.eigenvectors, spectral.STANDARD, 2),
    "fiedler-further": partial(spectral.eigenvectors, spectral.FURTHER, 2),
    "eigenvectors": partial(spectral.eigenvectors, ["copter2", "fashion-10nn"], 32),
    "labelled-sets": spectral.labelled_sets,
    "untidy": untidy_suites.untidy,
    "spectral-scaling": spectral.scaling,
    "spectral": spectral.whole_job,
    "many-clusters": spectral.many_clusters,
    "bisection": cut_suites.bisection,
    "partition": partial(cut_suites.partition, cut_suites.STANDARD),
    "partition-further": partial(cut_suites.partition, cut_suites.FURTHER),
    "partition-ranks": cut_suites.on_ranks,
    "reading": partial(reading_suites.reading, reading_suites.files),
    "parquet": partial(reading_suites.reading, reading_suites.parquet_files),
    "narrow-rows": memory_suites.narrow_rows,
    "streaming": memory_suites.streaming,
    "traffic": rank_suites.traffic,
    "growth": rank_suites.growth,
    "python": python_suites.python,
    "python-predict": python_suites.predictions,
    "sizes": size_suites.sizes,
    "headlines": headline_suites.headlines,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"of {', '.join(SUITES)} (default: all)")
    parser.add_argument("--only", default="", help="a pattern for workloads, such as fashion-256")
    parser.add_argument("--update", action="store_true", help="put the tables into docs/")
    arguments = parser.parse_args()
    for name in set(arguments.suites) - set(SUITES):
        parser.error(f"there is no suite {name}")
    if arguments.update and arguments.only:
        parser.error("--update takes whole suites")
    for name in arguments.suites or SUITES:
        print(f"\n### {name}\n", flush=True)
        table.printed.clear()
        table.pictures.clear()
        try:
            SUITES[name](lambda workload: bool(re.search(arguments.only, workload)))
        except FileNotFoundError as error:
            print(f"\nSkipped the rest of {name}: {error}")
            continue
        if arguments.update:
            replace_table(name, "".join(table.printed))
            for draw in table.pictures:
                draw()


if __name__ == "__main__":
    main()
