# Builds the console, and runs kinesalite and Azurite for tests. Installed when PATH has no Node that will do.
channels: [conda-forge]
dependencies:
  - nodejs=22
