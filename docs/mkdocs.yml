# The site that `just docs` builds with Zensical. This file is not at the root, since Zensical empties the `.cache/` beside it.
site_name: skill-lens
site_description: The test runner for Agent Skills
docs_dir: .
site_dir: .cache/site

# This page is for people who work on the source, and links into it.
exclude_docs: |
  /architecture.md
  /mkdocs.yml
not_in_nav: |
  /examples/*/

theme:
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}

markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 2
            show_root_heading: true
            show_source: false
            show_if_no_docstring: true
            show_signature_annotations: true
            separate_signature: true
            members_order: source
            show_labels: false
            filters: ["!^_"]

nav:
  - README.md
  - install.md
  - tutorial.md
  - Guides:
      - guides/writing-evals.md
      - guides/authoring.md
      - guides/conversations.md
      - guides/real-work.md
      - guides/routing.md
      - guides/usage.md
      - guides/models.md
      - guides/improving.md
      - guides/judge.md
      - guides/daily-work.md
      - guides/ci.md
      - guides/python.md
      - guides/containers.md
      - guides/clusters.md
      - guides/traces.md
      - examples/README.md
  - Reference:
      - reference/commands.md
      - reference/settings.md
      - reference/eval-files.md
      - reference/other-formats.md
      - reference/finding-evals.md
      - reference/linting.md
      - reference/runners.md
      - reference/products.md
      - reference/gate.md
      - reference/statistics.md
      - reference/reports.md
      - reference/iterations.md
      - reference/store.md
      - reference/security.md
      - reference/limits.md
      - reference/python.md
      - performance.md
  - Help:
      - glossary.md
      - troubleshooting.md
      - other-tools.md
      - migration.md
