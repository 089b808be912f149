// The program that the ranks of n_jobs run.

#include "calls/serve.hpp"

int main(int argc,
         char** argv) {  // NOLINT(bugprone-exception-escape): the caller shows the message
  if (argc == 2) rowflock::calls::serve(argv[1]);
  return 2;
}
