#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/run.hpp"
#include "report/summary_keys.hpp"
#include "storage/staged_files.hpp"

namespace rowflock::cli {
namespace {

class Generate final : public Command {
 public:
  About about() const override {
    return {"generate", "Write test data, with its true labels beside it",
            "  rowflock generate moons -n 1000000 -o moons.npy\n"
            "  rowflock generate blobs -n 100000 -d 32 -k 20 -o blobs.csv\n"
            "  rowflock generate blockmodel -n 100000 -k 8 -o blocks.mtx"};
  }

  void declare(Options& options) override {
    options.choice<Kind>("kind", kind_,
                         {{"moons", Kind::moons},
                          {"circles", Kind::circles},
                          {"blobs", Kind::blobs},
                          {"blockmodel", Kind::block_model},
                          {"grid", Kind::grid}},
                         "Points (moons, circles, blobs) or a graph (blockmodel, grid)");
    options.value("-n", n_, "Number of points or vertices");
    options.value("-k", k_, "Number of blobs or blocks");
    options.value("-d", blobs_.dim, "Columns of blobs");
    options.value("--noise", noise_, "Standard deviation of points (default: 0.05; blobs 1)");
    options.value("--spread", blobs_.spread, "Standard deviation of the blobs' centres");
    options.value("--degree", blocks_.degree, "Mean degree of the block model");
    options.value("--mixing", blocks_.mixing, "Share of its edges that run between blocks");
    options.value("--width", width_, "Width of the grid (default: half its length)");
    output_.declare(options,
                    "File to write: .npy, .csv or .h5, or .mtx for a graph (default: KIND.*)");
  }

  void run(const Invocation& invocation) override {
    refuse_other_kinds_options(invocation.options);
    Summary summary(invocation, output_);
    const bool is_graph = kind_ == Kind::block_model || kind_ == Kind::grid;
    const std::filesystem::path path = choose_path(summary[key::options]["kind"], is_graph);
    const Format format = output_.format.value_or(format_of(path));
    const auto labels_path =
        std::filesystem::path(path).replace_extension(".labels" + extension_of(format));
    if (!output_.overwrite) refuse_to_replace(MPI_COMM_WORLD, {path, labels_path});

    StagedFiles files(MPI_COMM_WORLD, path.parent_path());
    const auto write_labels = [&](const ArrayView& labels) {
      write_array(files.add(labels_path.filename()), format, "labels", labels,
                  std::vector<std::string>{"label"});
    };
    summary.comm().report({"generating"});
    if (is_graph) {
      const LabelledGraph made = make_graph();
      summary.watch().lap("generate");
      write_matrix_market(MPI_COMM_WORLD, files.add(path.filename()), made.graph);
      write_labels(made.labels);
      summary["edges"] = summary.comm().sum(std::ssize(made.graph.neighbors)) / 2;
    } else {
      const LabelledPoints made = make_points();
      summary.watch().lap("generate");
      write_array(files.add(path.filename()), format, "points", made.points,
                  numbered("x", made.points.cols));
      write_labels(made.labels);
      summary[key::d] = made.points.cols;
    }
    files.publish();
    summary[key::n] = n_;
    summary.show("data", fmt::format("{}, {} rows", path.string(), n_));
    summary.show("true labels", labels_path.string());
    summary.conclude();
    summary.print();
  }

 private:
  enum class Kind { moons, circles, blobs, block_model, grid };

  void refuse_other_kinds_options(const Options& options) const {
    const std::string reason = "to this kind of data";
    if (kind_ != Kind::blobs) options.refuse_any({"-d", "--spread"}, reason);
    if (kind_ != Kind::block_model) options.refuse_any({"--degree", "--mixing"}, reason);
    if (kind_ != Kind::grid) options.refuse_any({"--width"}, reason);
    if (kind_ != Kind::blobs && kind_ != Kind::block_model) options.refuse_any({"-k"}, reason);
    if (kind_ == Kind::grid || kind_ == Kind::block_model) options.refuse_any({"--noise"}, reason);
  }

  std::filesystem::path choose_path(const std::string& kind, bool is_graph) const {
    const std::string usual =
        is_graph ? ".mtx" : extension_of(output_.format.value_or(Format::npy));
    std::filesystem::path path = output_.path.empty() ? kind + usual : output_.path;
    if (path.extension() == usual) return path;
    if (!is_graph && !output_.format && path.extension() == extension_of(format_of(path)))
      return path;
    throw InputError(fmt::format("-o {}: the name must end in {}{}", path.string(), usual,
                                 is_graph || output_.format ? "" : ", .csv, .h5 or .parquet"));
  }

  static Format format_of(const std::filesystem::path& path) {
    for (const Format format : {Format::npy, Format::h5, Format::parquet})
      if (path.extension() == extension_of(format)) return format;
    return Format::csv;
  }

  LabelledPoints make_points() const {
    if (kind_ == Kind::blobs) {
      return make_blobs(MPI_COMM_WORLD, {n_, blobs_.dim, k_, noise_.value_or(blobs_.noise),
                                         blobs_.spread, output_.seed});
    }
    const CurveOptions curves{n_, noise_.value_or(CurveOptions().noise), output_.seed};
    return (kind_ == Kind::moons ? make_moons : make_circles)(MPI_COMM_WORLD, curves);
  }

  LabelledGraph make_graph() const {
    if (kind_ == Kind::grid) return make_grid(MPI_COMM_WORLD, n_, width_);
    return make_block_model(MPI_COMM_WORLD, {n_, k_, blocks_.degree, blocks_.mixing, output_.seed});
  }

  std::optional<Kind> kind_;
  Index n_ = 1000;
  Label k_ = 3;
  std::optional<double> noise_;
  std::optional<Index> width_;
  BlobOptions blobs_;
  BlockModelOptions blocks_;
  OutputOptions output_;
};

}  // namespace

std::unique_ptr<Command> generate_command() {
  return std::make_unique<Generate>();
}

}  // namespace rowflock::cli
