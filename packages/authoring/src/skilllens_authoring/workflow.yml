name: Skills
on: pull_request
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: skill-lens-${{ github.ref }}
  cancel-in-progress: true
jobs:
  evals:
    # A fork gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
${install}      - uses: ${repository}/apps/github-action@${ref}
        env:
          ${key}: ${{ secrets.${key} }}
        with:
          changed: origin/${{ github.base_ref }}
          baseline-ref: origin/${{ github.base_ref }}
          repeat: auto
          fail-on-regression: true
          max-spend: 5
          reuse: true
          comment: true
