# The shells whose completions are tested.
channels: [conda-forge]
dependencies:
  - zsh=5.9
  - fish=4
