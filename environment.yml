name: srpl-repro
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14 # as in .python-version
  - pip
  - pip:
      - --requirement requirements.lock
      - --constraint workflow/cuda.lock
      - ./workflow/metadrive
      - --editable .
