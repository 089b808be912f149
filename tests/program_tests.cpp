// Runs the program as a user does: through the launcher, in a folder of its own.

#define BOOST_TEST_MODULE program
#include <fmt/format.h>
#include <sys/wait.h>

#include <boost/test/unit_test.hpp>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

namespace {

namespace fs = std::filesystem;

std::string read(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

struct Outcome {
  int code;
  std::string out;
  std::string err;
};

/// With 0 ranks there is no launcher.
Outcome run(int ranks, const std::string& arguments) {
  const std::string launcher = ranks > 0 ? fmt::format("{} {}", ROWFLOCK_LAUNCHER, ranks) : "";
  const std::string command = fmt::format("{} '{}' {} >out.txt 2>err.txt </dev/null", launcher,
                                          ROWFLOCK_PROGRAM, arguments);
  // NOLINTNEXTLINE(bugprone-command-processor): these tests are lines for a shell
  const int status = std::system(command.c_str());
  return {WEXITSTATUS(status), read("out.txt"), read("err.txt")};
}

nlohmann::json succeed(int ranks, const std::string& arguments) {
  const Outcome outcome = run(ranks, arguments + " --json");
  BOOST_REQUIRE_MESSAGE(outcome.code == 0, arguments << ": " << outcome.err);
  return nlohmann::json::parse(outcome.out);
}

void check_fails(int code, const std::string& arguments, const std::string& cause) {
  const Outcome outcome = run(3, arguments);
  BOOST_TEST_CONTEXT(arguments << ": " << outcome.err) {
    BOOST_CHECK_EQUAL(outcome.code, code);
    BOOST_CHECK(outcome.err.find(cause) != std::string::npos);
    BOOST_CHECK_EQUAL(outcome.err.find("rowflock: error"), outcome.err.rfind("rowflock: error"));
    BOOST_CHECK(!fs::exists("rowflock-run-1"));
  }
}

struct InScratchFolder {
  InScratchFolder() {
    BOOST_REQUIRE(mkdtemp(folder.data()) != nullptr);
    fs::current_path(folder);
    std::ofstream("six.csv") << "id,x,y\na,0,0.5\nb,0,1\nc,1,0\nd,9,9\ne,9,8\nf,8,9\n";
  }
  InScratchFolder(const InScratchFolder&) = delete;
  InScratchFolder& operator=(const InScratchFolder&) = delete;
  ~InScratchFolder() {
    std::error_code ignored;
    fs::current_path(fs::temp_directory_path(ignored), ignored);
    fs::remove_all(folder, ignored);
  }

  std::string folder = fs::temp_directory_path() / "rowflock-test-XXXXXX";
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(program_tests, InScratchFolder)

BOOST_AUTO_TEST_CASE(kmeans_writes_a_complete_run_folder) {
  std::ofstream("start.csv") << "0,0\n9,9\n";
  const auto summary = succeed(2, "kmeans six.csv -k 2 --init start.csv");
  BOOST_CHECK_EQUAL(read("rowflock-run-1/labels.csv"), "id,label\na,0\nb,0\nc,0\nd,1\ne,1\nf,1\n");
  BOOST_CHECK(read("rowflock-run-1/centers.csv").starts_with("x,y\n0.3333333333333333,0.5\n"));
  BOOST_CHECK(summary == nlohmann::json::parse(read("rowflock-run-1/summary.json")));
  BOOST_CHECK_CLOSE(summary["inertia"].get<double>(), 2.5, 1e-9);
  BOOST_CHECK_EQUAL(summary["ranks"], 2);
  BOOST_CHECK_GT(summary["peak_rss_bytes"], 1e6);
  BOOST_CHECK_GT(summary["seconds"]["total"], summary["seconds"]["read"]);
  BOOST_CHECK_EQUAL(run(0, "kmeans six.csv -k 2 --quiet").out, "");
  BOOST_CHECK(fs::exists("rowflock-run-2/summary.json"));
}

BOOST_AUTO_TEST_CASE(overwriting_replaces_the_earlier_run_and_nothing_else) {
  succeed(0, "kmeans six.csv -k 2 -o run");
  std::ofstream("run/fiedler.csv") << "mine";
  const std::string labels = read("run/labels.csv");
  check_fails(2, "kmeans six.csv -k 3 -o run", "--overwrite");
  check_fails(2, "kmeans six.csv -k 7 -o run --overwrite", "k = 7");
  BOOST_CHECK_EQUAL(read("run/labels.csv"), labels);
  succeed(2, "kmeans six.csv -k 3 -o run --overwrite --format npy");
  BOOST_CHECK(!fs::exists("run/labels.csv") && fs::exists("run/labels.npy") &&
              fs::exists("run/ids.npy"));
  BOOST_CHECK_EQUAL(read("run/fiedler.csv"), "mine");
}

BOOST_AUTO_TEST_CASE(a_saved_graph_gives_the_labels_that_its_points_give) {
  succeed(3, "generate moons -n 1500 -o moons.csv");
  succeed(0, "generate moons -n 1500 -o alone.csv");
  BOOST_CHECK(read("moons.csv") == read("alone.csv"));
  succeed(2, "graph moons.csv -o w");
  succeed(3, "spectral w/graph.mtx -k 2 -o a");
  succeed(2, "spectral moons.csv -k 2 -o b");
  BOOST_CHECK(read("a/labels.csv") == read("moons.labels.csv"));
  BOOST_CHECK(read("b/labels.csv") == read("moons.labels.csv"));
  succeed(0, "generate moons -n 400 --seed 1 -o new.csv");
  succeed(3, "predict b new.csv -o c");
  BOOST_CHECK(read("c/labels.csv") == read("new.labels.csv"));
  check_fails(2, "predict a new.csv", "on points");
}

BOOST_AUTO_TEST_CASE(bisect_halves_a_grid_and_passes_options_to_slepc) {
  succeed(2, "generate grid -n 200 -o grid.mtx");
  BOOST_CHECK_EQUAL(succeed(2, "bisect grid.mtx -o cut")["cut_size"], 20);
  BOOST_CHECK(read("cut/labels.csv") == read("grid.labels.csv"));
  BOOST_CHECK(run(2, "bisect grid.mtx -o view -- -eps_view").out.find("type: krylovschur") !=
              std::string::npos);
  check_fails(3, "bisect grid.mtx -- -eps_max_it 1 -eps_tol 1e-14", "eigensolver");
  check_fails(2, "bisect grid.mtx -- -eps_type nonsense", "nonsense");
  check_fails(2, "bisect grid.mtx --neighbors 3", "--neighbors");
}

BOOST_AUTO_TEST_CASE(a_metis_graph_gets_a_partition_file) {
  std::ofstream("path.graph") << "4 3 10\n3 2\n1 1 3\n1 2 4\n1 3\n";
  succeed(2, "bisect path.graph --balance 0 -o cut");
  BOOST_CHECK_EQUAL(read("cut/path.graph.part.2"), "0\n1\n1\n1\n");
  succeed(0, "kmeans six.csv -k 2 -o cut --overwrite");
  BOOST_CHECK(!fs::exists("cut/path.graph.part.2"));
}

BOOST_AUTO_TEST_CASE(partition_writes_what_gpmetis_would_and_score_reads_it) {
  std::ofstream("heavy.graph") << "5 4 10\n2 2\n1 1 3\n1 2 4\n1 3 5\n1 4\n";
  const auto summary = succeed(2, "partition heavy.graph -k 3 -o parts");
  BOOST_CHECK_EQUAL(summary["cut_weight"], 2);
  BOOST_CHECK_EQUAL("label\n" + read("parts/heavy.graph.part.3"), read("parts/labels.csv"));
  BOOST_CHECK(read("parts/report.html").contains("Part weights, and their limit"));
  const auto scores = succeed(3, "score parts/heavy.graph.part.3 --graph heavy.graph -o scored");
  BOOST_CHECK_EQUAL(scores["balance"], 0);
  BOOST_CHECK_EQUAL(scores["communication_volume"], 4);
  BOOST_CHECK(scores["part_weights"] == summary["part_weights"]);
  succeed(0, "partition six.csv -k 2 -o parts --overwrite");
  BOOST_CHECK(!fs::exists("parts/heavy.graph.part.3"));
  check_fails(2, "partition heavy.graph -k 5 --balance -1", "--balance must");
  std::ofstream("lopsided.graph") << "3 2 10\n9 2\n1 1 3\n1 2\n";
  check_fails(2, "partition lopsided.graph -k 3", "raise --balance, or lower -k");
  std::ofstream("several.graph") << "2 1 10 2\n1 1 2\n1 1 1\n";
  check_fails(2, "partition several.graph -k 2", "several weights");
}

BOOST_AUTO_TEST_CASE(bad_input_gets_one_message_and_leaves_nothing) {
  std::ofstream("nan.csv") << "1,2\n3,4\n5,6\n7,nan\n";
  std::ofstream("negative.edges") << "1 2 1\n2 3 -1\n";
  check_fails(2, "kmeans absent.npy -k 2", "absent.npy");
  check_fails(2, "kmeans nan.csv -k 2", "line 4, column 2");
  check_fails(2, "bisect negative.edges", "(2, 3)");
  check_fails(2, "kmeans six.csv -k 2 --colour red", "--colour");
  check_fails(2, "kmeans six.csv -k two", "'two'");
  check_fails(2, "kmeans six.csv -k 2 -o six.csv/run", "six.csv/run");
}

BOOST_AUTO_TEST_CASE(predict_and_score_work_from_a_run_folder) {
  std::ofstream("weights.txt") << "weight\n1\n1\n1\n2\n2\n2\n";
  std::ofstream("truth.txt")
      << "kind\nsmall one\nsmall one\nsmall one\nbig one\nbig one\nbig one\n";
  BOOST_CHECK_EQUAL(succeed(3, "kmeans six.csv -k 2:4 --weights weights.txt -o run")["k"], 2);
  succeed(2, "predict run six.csv -o again");
  BOOST_CHECK_EQUAL(read("again/labels.csv"), read("run/labels.csv"));
  const auto scores = succeed(3, "score run/labels.csv --truth truth.txt --points six.csv -o s");
  BOOST_CHECK_EQUAL(scores["ari"], 1);
  BOOST_CHECK_CLOSE(scores["inertia"].get<double>(), 2.5, 1e-9);

  std::ofstream("swapped.csv") << "y,x\n0.5,0\n";
  BOOST_CHECK_CLOSE(succeed(0, "predict run swapped.csv -o p")["inertia"].get<double>(), 1. / 9,
                    1e-9);
  std::ofstream("other.csv") << "x,z\n0.5,0\n";
  check_fails(2, "predict run other.csv", "x, z");
  check_fails(2, "predict run six.csv -o run --overwrite", "would replace");
  check_fails(2, "kmeans six.csv -k 2 --memberships", "--solver gd");
  check_fails(2, "kmeans six.csv -k 2 --weights weights.txt --max-size 4", "--weights");
}

BOOST_AUTO_TEST_CASE(nearest_centres_and_neighbours_come_with_their_distances) {
  std::ofstream("line.csv") << "x\n0\n2\nNA\n10\n14\n";
  std::ofstream("start.csv") << "x\n0\n10\n";
  const auto summary = succeed(3,
                               "kmeans line.csv -k 2 --init start.csv --missing drop --nearest 2 "
                               "--search approximate -o run");
  BOOST_CHECK_EQUAL(summary["recall"], 1);
  BOOST_CHECK_EQUAL(read("run/nearest.csv"), "nearest0,nearest1\n0,1\n0,1\n-1,-1\n1,0\n1,0\n");
  BOOST_CHECK(read("run/distances.csv").starts_with("distance0,distance1\n1,12\n1,10\n"));
  succeed(2, "predict run line.csv --nearest 2 -o again");
  BOOST_CHECK_EQUAL(read("again/distances.csv"), read("run/distances.csv"));
  check_fails(2, "predict run line.csv --nearest 3", "--nearest must be from 1 to k = 2");
  check_fails(2, "kmeans six.csv -k 2 --nearest 0", "--nearest");
  succeed(2, "graph line.csv --missing drop --neighbors 1 -o run --overwrite");
  BOOST_CHECK(read("run/distances.csv").ends_with("\n4\n4\n") && !fs::exists("run/nearest.csv"));
}

BOOST_AUTO_TEST_CASE(score_reads_an_edge_list_as_the_run_did) {
  std::ofstream("e.csv") << "count,a,b\n9,1,2\n0.5,2,3\n9,3,4\n";
  succeed(0, "bisect e.csv --as edges --columns a,b,count -o cut");
  const std::string score = "score cut/labels.csv --graph e.csv --as edges";
  BOOST_CHECK_EQUAL(succeed(2, score)["cut_weight"], 0.5);
  BOOST_CHECK_EQUAL(succeed(2, score + " --columns a,b")["cut_weight"], 1);
}

BOOST_AUTO_TEST_CASE(distances_are_not_similarities) {
  std::ofstream("d.csv") << ",a,b,c,d\na,0,1,9,10\nb,1,0,8,9\nc,9,8,0,1\nd,10,9,1,0\n";
  succeed(2, "spectral d.csv -k 2 --as distances --neighbors 1 -o run");
  BOOST_CHECK_EQUAL(read("run/labels.csv"), "id,label\na,0\nb,0\nc,1\nd,1\n");
  std::ofstream("d.mtx")
      << "%%MatrixMarket matrix coordinate real general\n5 5 4\n1 3 2\n3 1 2\n2 4 1\n5 4 1\n";
  succeed(3, "bisect d.mtx --as distances -o sparse");
  BOOST_CHECK_EQUAL(read("sparse/labels.csv"), "label\n0\n1\n0\n1\n1\n");
  const auto is_noted = [](const std::string& name) {
    return run(0, "bisect --as similarity -o s --overwrite " + name).err.find("--as distances") !=
           std::string::npos;
  };
  std::ofstream("w.csv") << "0,.9,.01,.01\n.9,0,.01,.9\n.01,.01,0,.01\n.01,.9,.01,0\n";
  BOOST_CHECK(is_noted("d.csv") && !is_noted("w.csv"));
  std::ofstream("full.mtx")
      << "%%MatrixMarket matrix array real symmetric\n4 4\n0\n1\n9\n10\n0\n8\n9\n0\n1\n0\n";
  BOOST_CHECK(is_noted("full.mtx") && !is_noted("d.mtx --symmetrize"));
  check_fails(2, "bisect d.csv --as distances --metric cosine", "--metric");
}

BOOST_AUTO_TEST_CASE(no_option_is_ignored) {
  succeed(0, "generate moons -n 20 -o x.npy");
  std::ofstream("g.edges") << "1 2\n2 3\n";
  check_fails(2, "kmeans x.npy -k 2 --solver gd --no-refine", "--no-refine");
  check_fails(2, "kmeans x.npy -k 2 --header yes", "--header");
  check_fails(2, "kmeans x.npy -k 2 --decimal ,", "--decimal");
  check_fails(2, "bisect g.edges --symmetrize", "--symmetrize");
  check_fails(2, "bisect x.npy --vertex-names", "--vertex-names");
}

BOOST_AUTO_TEST_CASE(rows_of_zeros_have_no_direction) {
  std::ofstream("t.csv") << "x,y\n1.5,0\n0,0\n0,2\n3,0.1\n";
  check_fails(2, "kmeans t.csv -k 2 --metric cosine", "--missing drop");
  std::ofstream("start.csv") << "1.5,0\n0,1\n";
  succeed(2, "kmeans t.csv -k 2 --metric cosine --missing drop --init start.csv -o run");
  succeed(3, "predict run t.csv -o again");
  BOOST_CHECK_EQUAL(read("run/labels.csv"), "label\n0\n-1\n1\n0\n");
  BOOST_CHECK_EQUAL(read("again/labels.csv"), read("run/labels.csv"));
}

BOOST_AUTO_TEST_CASE(help_and_version) {
  BOOST_CHECK(run(0, "spectral --help").out.find("Examples:") != std::string::npos);
  BOOST_CHECK(run(0, "--version").out.find("SLEPc 3.") != std::string::npos);
}

BOOST_AUTO_TEST_SUITE_END()
