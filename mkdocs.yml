site_name: hm-envs
site_description: Two cooperative tabletop games as exactly solvable Gymnasium environments, with AI teammates
use_directory_urls: false # so that site/index.html works without a server

theme:
  name: material
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy]

nav:
  - index.md
  - Tutorials:
      - tutorial-training.md
      - tutorial-scoring.md
      - tutorial-playtest.md
      - adding-a-game.md
  - The games:
      - mountain.md
      - bridge.md
  - Training:
      - environments.md
      - training.md
      - libraries.md
      - jax.md
      - training-language-models.md
      - sweeps.md
      - datasets.md
  - Agents:
      - agents.md
      - search.md
      - advice.md
      - onnx.md
      - text-agents.md
  - Scoring:
      - benchmark.md
      - statistics.md
      - solver.md
      - leaderboard.md
  - Designing:
      - playtests.md
      - balance.md
      - fitting.md
      - findings.md
  - Reference:
      - speed.md
      - formats.md
      - python.md
  - Working on hm-envs:
      - architecture.md

exclude_docs: |
  *.py
  __pycache__/
not_in_nav: /project/
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

hooks: [docs/project_files.py]
markdown_extensions:
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } } # the anchors that GitHub makes
  - pymdownx.highlight
  - pymdownx.superfences
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_toc_entry: false
            show_signature_annotations: true
            show_source: false
