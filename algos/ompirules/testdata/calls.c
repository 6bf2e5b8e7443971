/* Makes the calls that its arguments name, each by its operation, bytes and root. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static int in[1 << 18], out[1 << 18];

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm all = MPI_COMM_WORLD;
  for (int i = 1; i + 2 < argc; i += 3) {
    const char *name = argv[i];
    int n = atoi(argv[i + 1]) / sizeof(int), root = atoi(argv[i + 2]), counts[64];
    for (int rank = 0; rank < 64; rank++) counts[rank] = n;
    if (!strcmp(name, "barrier")) MPI_Barrier(all);
    if (!strcmp(name, "bcast")) MPI_Bcast(in, n, MPI_INT, root, all);
    if (!strcmp(name, "reduce")) MPI_Reduce(in, out, n, MPI_INT, MPI_SUM, root, all);
    if (!strcmp(name, "allreduce")) MPI_Allreduce(in, out, n, MPI_INT, MPI_SUM, all);
    if (!strcmp(name, "reduce_scatter")) MPI_Reduce_scatter(in, out, counts, MPI_INT, MPI_SUM, all);
    if (!strcmp(name, "gather")) MPI_Gather(in, n, MPI_INT, out, n, MPI_INT, root, all);
    if (!strcmp(name, "scatter")) MPI_Scatter(in, n, MPI_INT, out, n, MPI_INT, root, all);
    if (!strcmp(name, "allgather")) MPI_Allgather(in, n, MPI_INT, out, n, MPI_INT, all);
    if (!strcmp(name, "alltoall")) MPI_Alltoall(in, n, MPI_INT, out, n, MPI_INT, all);
  }
  return MPI_Finalize();
}
