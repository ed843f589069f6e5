# For the test of the order of syncs, on a machine without it.
channels: [conda-forge]
dependencies:
  - strace
