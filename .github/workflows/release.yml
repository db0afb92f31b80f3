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
          # In manylinux, so that the wheel and the binary need only glibc 2.28, which RHEL 8 has.
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, image: quay.io/pypa/manylinux_2_28_x86_64 }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, image: quay.io/pypa/manylinux_2_28_aarch64 }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.image }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      SUFFIX: ${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v7
      - uses: dtolnay/rust-toolchain@stable
      - if: ${{ !matrix.image }}
        uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - if: matrix.image
        run: echo /opt/python/cp312-cp312/bin >>"$GITHUB_PATH"
      - name: Binary
        run: |
          cargo build --release --locked -p smc-cli
          .ci/tarball "target/release/smc$SUFFIX" "$TARGET" dist
      - name: Wheel
        run: |
          python -m pip install maturin
          maturin build --release --locked --out dist ${{ matrix.image && '--compatibility manylinux_2_28' || '' }}
      - name: Test the wheel
        run: |
          python -m pip install --prefer-binary dist/*.whl -r tests/requirements.txt
          python -m pytest bindings/python/tests/test_{commands,estimator,released}.py
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist

  sdist:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: dtolnay/rust-toolchain@stable
      - run: .ci/notices
      - run: pipx run maturin sdist --out dist
      - uses: actions/upload-artifact@v7
        with:
          name: sdist
          path: dist

  page:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: "24"
      - uses: dtolnay/rust-toolchain@stable
      - run: make test-page
      - uses: actions/upload-artifact@v7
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
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
