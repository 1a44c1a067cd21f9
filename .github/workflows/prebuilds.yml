# Builds the binary on each platform, and packs them all into one tarball. It publishes nothing.
name: Prebuilds

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        image: [bookworm, alpine]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      # Not a job container, as JavaScript actions do not run in Alpine on Arm. Set-up installs the
      # compiler and the codecs, since it is root there.
      - name: Build, and produce with the result
        run: >-
          docker run --rm --volume "$PWD:/source" --workdir /source node:20-${{ matrix.image }}
          sh -c 'npm run build:prebuild && PREBUILDS_ONLY=1 node test/package/app.js'
      - uses: actions/upload-artifact@v4
        with:
          name: prebuild-${{ matrix.runner }}-${{ matrix.image }}
          path: prebuilds
          if-no-files-found: error

  desktop:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-14, macos-15-intel, windows-2022]
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - name: Install the codecs with Homebrew
        if: runner.os == 'macOS'
        run: brew install lz4 zstd snappy libdeflate
      - name: Install the codecs with vcpkg
        if: runner.os == 'Windows'
        run: |
          vcpkg install --triplet x64-windows-static lz4 zstd snappy libdeflate
          echo "RDKAFKA_SHIM_CODEC_PREFIX=$VCPKG_INSTALLATION_ROOT/installed/x64-windows-static" >> "$GITHUB_ENV"
      - name: Build, and produce with the result
        run: npm run build:prebuild && PREBUILDS_ONLY=1 node test/package/app.js
      - uses: actions/upload-artifact@v4
        with:
          name: prebuild-${{ matrix.runner }}
          path: prebuilds
          if-no-files-found: error

  pack:
    needs: [linux, desktop]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/download-artifact@v4
        with:
          pattern: prebuild-*
          path: prebuilds
          merge-multiple: true
      # Without scripts, or this runner's build would replace the one for an older glibc.
      - run: npm ci --ignore-scripts && npm run prepare && npm pack --ignore-scripts
      - uses: actions/upload-artifact@v4
        with:
          name: tarball
          path: rdkafka-shim-*.tgz
          if-no-files-found: error
