# Scrapes /metrics in tests.
channels: [conda-forge]
dependencies:
  - prometheus=2.34
