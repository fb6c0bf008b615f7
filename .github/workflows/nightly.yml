# Searches and fuzzes overnight, and fails on a signature that is not a known bug. See docs/nightly.md.
name: nightly

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  SEED: ${{ github.run_number }}
  TWINRUN: ${{ github.workspace }}/twinrun

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: cargo build --release --locked -p twinrun-cli
      - uses: actions/upload-artifact@v4
        with:
          name: binary
          path: target/release/twinrun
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
      - uses: actions/download-artifact@v4
        with:
          name: binary
      - run: chmod +x twinrun
      - run: scripts/nightly search out ${{ matrix.shard }}/${{ strategy.job-total }}
        env:
          SECONDS_PER_PART: 7200
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: corpus-search-${{ matrix.shard }}
          path: out
          # A run's summary, and the case that an abort leaves behind, are in hidden folders.
          include-hidden-files: true

  fuzz:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        target: [case, bpmn, feel, timer, case_file, log, snapshot]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: binary
      - run: chmod +x twinrun
      - run: cargo install --locked cargo-fuzz@0.13.2
      - uses: actions/cache/restore@v4
        with:
          path: fuzz/corpus/${{ matrix.target }}
          key: fuzz-${{ matrix.target }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: fuzz-${{ matrix.target }}-
      - run: scripts/nightly fuzz out ${{ matrix.target }}
      - if: always()
        uses: actions/cache/save@v4
        with:
          path: fuzz/corpus/${{ matrix.target }}
          key: fuzz-${{ matrix.target }}-${{ github.run_id }}-${{ github.run_attempt }}
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: corpus-fuzz-${{ matrix.target }}
          path: out
          include-hidden-files: true

  # Zeebe is another subject, so its cases are not merged with the others. docs/zeebe.md explains the flags.
  zeebe:
    needs: build
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 21
      - uses: actions/download-artifact@v4
        with:
          name: binary
      - run: chmod +x twinrun
      - run: >
          ./twinrun run --seed "$SEED" --time 2h --markdown "$GITHUB_STEP_SUMMARY"
          --engine 'adapters/zeebe/run --ignore JOB_METRICS,JOB_METRICS_META,JOB_METRICS_STRING_ENCODING,MESSAGE_STATS'
          --without await-result,injected-error,unknown-target
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: zeebe
          path: corpus/pending

  # Zeebe's bugs on its own test engine, and its randomized tests beside twinrun.
  zeebe-standalone:
    needs: build
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 21
      - uses: actions/download-artifact@v4
        with:
          name: binary
      - run: chmod +x twinrun
      - run: adapters/zeebe/standalone/run 8.10.0 bugs
      - run: adapters/zeebe/standalone/run 8.2.0 bugs
      - run: python3 adapters/zeebe/compare.py ./twinrun --seed "$SEED" --cpu-seconds 300

  temporal:
    needs: build
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 21
      - uses: actions/download-artifact@v4
        with:
          name: binary
      - run: chmod +x twinrun
      - run: TWINRUN_SEEDS='1 2 3' TWINRUN_CASES=2000 python3 adapters/temporal/test.py twinrun

  # FEEL, timers, decisions and deployment rules, compared with Zeebe's. See docs/zeebe.md.
  zeebe-answers:
    needs: build
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 21
      - uses: actions/download-artifact@v4
        with:
          name: binary
      - run: chmod +x twinrun
      - run: ./twinrun generate --seed "$SEED" --count 1000 --out cases
      - run: tools/ask_zeebe/compare.py files --files cases
      - if: ${{ !cancelled() }}
        run: tools/ask_zeebe/compare.py deployments --seed "$SEED" --count 10000 --files cases
      - if: ${{ !cancelled() }}
        run: tools/ask_zeebe/compare.py decisions --seed "$SEED" --count 5000
      - if: ${{ !cancelled() }}
        run: tools/ask_zeebe/compare.py timers --count 6000
      - if: ${{ !cancelled() }}
        run: tools/ask_zeebe/compare.py feel --count 30000

  merge:
    needs: [search, fuzz]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: binary
      - run: chmod +x twinrun
      - uses: actions/download-artifact@v4
        with:
          pattern: corpus-*
          path: parts
      - run: scripts/nightly merge out parts/*
      - if: always()
        run: cat out/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: out
          include-hidden-files: true
