/* Makes the calls that its arguments name, as pairs of operation and bytes. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static int in[1 << 18], out[1 << 18];

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm all = MPI_COMM_WORLD;
  for (int i = 1; i + 1 < argc; i += 2) {
    const char *name = argv[i];
    int n = atoi(argv[i + 1]) / sizeof(int), counts[] = {n, n, n, n, n, n};
    if (!strcmp(name, "barrier")) MPI_Barrier(all);
    if (!strcmp(name, "bcast")) MPI_Bcast(in, n, MPI_INT, 0, all);
    if (!strcmp(name, "reduce")) MPI_Reduce(in, out, n, MPI_INT, MPI_SUM, 0, all);
    if (!strcmp(name, "allreduce")) MPI_Allreduce(in, out, n, MPI_INT, MPI_SUM, all);
    if (!strcmp(name, "reduce_scatter")) MPI_Reduce_scatter(in, out, counts, MPI_INT, MPI_SUM, all);
    if (!strcmp(name, "gather")) MPI_Gather(in, n, MPI_INT, out, n, MPI_INT, 0, all);
    if (!strcmp(name, "scatter")) MPI_Scatter(in, n, MPI_INT, out, n, MPI_INT, 0, all);
    if (!strcmp(name, "allgather")) MPI_Allgather(in, n, MPI_INT, out, n, MPI_INT, all);
    if (!strcmp(name, "alltoall")) MPI_Alltoall(in, n, MPI_INT, out, n, MPI_INT, all);
  }
  return MPI_Finalize();
}
