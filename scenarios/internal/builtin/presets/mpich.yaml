# Illustrative: every figure is assumed, and only the ranking of the three libraries is sourced.
description: Illustrative profile of MPICH, which connects on first use, on gigabit Ethernet
fabric:
  preset: lam
  host: {send_overhead: 22us, recv_overhead: 22us, connections: on_first_use}
