# Illustrative: every figure is assumed, and only the ranking of the three libraries is sourced.
description: Illustrative profile of FT-MPI on gigabit Ethernet
fabric:
  preset: lam
  host: {send_overhead: 16us, recv_overhead: 16us}
