# Builds wheels, the sdist, binaries and the page, and attaches them to a draft release of the tag. It publishes to no index.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2022, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      SUFFIX: ${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Binary
        run: |
          cargo build --release --locked -p smc-cli --target-dir "$RUNNER_TEMP/target"
          mkdir dist "smc-$TARGET"
          cp "$RUNNER_TEMP/target/release/smc$SUFFIX" LICENSE-* "smc-$TARGET"
          cp smc-cli/fonts/LICENSE "smc-$TARGET/LICENSE-FONT"
          "smc-$TARGET/smc" claims
          tar -czf "dist/smc-$TARGET.tar.gz" "smc-$TARGET"
      - name: Wheel
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: auto
          args: --release --locked --out dist
      - name: Test the wheel
        run: |
          python -m pip install dist/*.whl -r tests/requirements.txt
          python -m pytest bindings/python/tests/test_commands.py bindings/python/tests/test_estimator.py
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  sdist:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist

  page:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: "22"
      - run: make test-page
      - uses: actions/upload-artifact@v4
        with:
          name: page
          path: target/page/smc.html

  draft:
    if: github.ref_type == 'tag'
    needs: [build, sdist, page]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
