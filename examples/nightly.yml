# A nightly search of your own engine. Copy it to .github/workflows/, and see docs/nightly.md.
#
# It needs the repository variable TWINRUN_SOURCE, which is twinrun's git URL as pip takes it
# (git+https://...@TAG), and a twinrun.toml that names your engine.
name: twinrun

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - run: python3 -m venv venv && venv/bin/pip install "$SOURCE"
        env:
          SOURCE: ${{ vars.TWINRUN_SOURCE }}
      - uses: actions/upload-artifact@v4
        with:
          name: binary
          path: venv/bin/twinrun
          retention-days: 1

  search:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      # Build your engine here.
      - uses: actions/download-artifact@v4
        with:
          name: binary
          path: ${{ runner.temp }}/bin
      - run: chmod +x "$RUNNER_TEMP/bin/twinrun" && echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      # A failure is left for the merge to report, so that each shows once.
      - run: twinrun run --corpus corpus --time 2h --seed "$GITHUB_RUN_NUMBER" --shard "$SHARD" || [ $? -eq 1 ]
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: corpus
          include-hidden-files: true

  merge:
    needs: search
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: binary
          path: ${{ runner.temp }}/bin
      - run: chmod +x "$RUNNER_TEMP/bin/twinrun" && echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - run: twinrun triage --corpus corpus --merge shards/* --markdown "$GITHUB_STEP_SUMMARY"
      - if: always()
        run: twinrun report --corpus corpus --out corpus/report.html
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: corpus
          include-hidden-files: true
