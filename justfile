# List the recipes.
default:
    @just --list

# Run the tests. They need no key and no network.
test *args:
    uv run pytest -n auto --dist worksteal -m "not slow" {{ args }}

# Run the tests that need a browser, a cluster, LangChain, a real shell or a long wait.
test-slow *args:
    uv run pytest -n auto --dist worksteal -m slow {{ args }}

# Compare our behaviour with that of skill-lens 0.25.0, which this installs in .cache/.
parity *args:
    uv run pytest -n auto tests/parity {{ args }}

# Install the pinned agent products in .cache/, and test against them with only loopback. Name some to run only those.
test-products *args:
    PYTHONPATH=tests uv run python -m products {{ args }}

# Run the main job on a small real model, which this builds in .cache/ from a 3.4 GB download.
test-real-model *args:
    uv run pytest tests/real_model {{ args }}

# Install the packages in clean environments, and run them there.
test-installs *args:
    uv run pytest tests/installs {{ args }}

# Lint the GitHub Action and the pipelines in docs/guides/ci.md, and run the action with a real install.
test-action *args:
    uv run pytest apps/github-action/tests/installs {{ args }}

# Lint, check formatting, types and the import rules.
check:
    uv run ruff check .
    uv run ruff format --check .
    uv run mypy
    uv run lint-imports

# Format, and fix what ruff can.
format:
    uv run ruff check --fix .
    uv run ruff format .

# Build the manual as a site in docs/.cache/site, and fail on a broken link. `just docs serve` shows it.
docs *action="build --clean --strict":
    uv run zensical {{ action }} --config-file docs/mkdocs.yml

# Renew the manual's generated tables, and the output that it shows. Name pages to renew only those.
renew-docs *pages:
    PYTHONPATH=tests uv run python -m manual {{ pages }}

# Simulate runs with a known truth, and check how often the verdicts are right.
calibrate:
    PYTHONPATH=tests uv run python -m calibration

# Measure speed beside skill-lens 0.25.0. Name benchmarks to run only those.
bench *names:
    PYTHONPATH=tests uv run python -m benchmarks {{ names }}

# Photograph the HTML report of the examples, and renew the README's picture. Needs Chromium and pngquant.
screenshots *folder:
    uv run python tests/screenshots.py {{ folder }}
