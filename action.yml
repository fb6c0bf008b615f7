name: twinrun explore
description: Finds where a BPMN model sticks or raises an incident, and annotates the pull request

inputs:
  paths:
    description: The files and folders to explore, one a line
    default: .
  flags:
    description: More flags for `twinrun explore`, such as `--strict`
    default: ""

runs:
  using: composite
  steps:
    - id: sources
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find . -type f -not -path './.git/*' -print0 | LC_ALL=C sort -z | xargs -0 shasum -a 256 | shasum -a 256)
        echo "hash=${hash%% *}" >> "$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/twinrun/bin
        key: twinrun-${{ runner.os }}-${{ runner.arch }}-${{ steps.sources.outputs.hash }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/twinrun"
        CARGO_TARGET_DIR="$RUNNER_TEMP/twinrun-build" "$RUNNER_TEMP/twinrun/bin/pip" install "$GITHUB_ACTION_PATH"
    # A finding fails the job, and the build must be kept all the same.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/twinrun/bin
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        FLAGS: ${{ inputs.flags }}
      run: |
        paths=()
        while IFS= read -r path; do [ -z "$path" ] || paths+=("$path"); done <<< "$PATHS"
        set -f
        "$RUNNER_TEMP/twinrun/bin/twinrun" explore --github --markdown "$GITHUB_STEP_SUMMARY" $FLAGS -- "${paths[@]}"
