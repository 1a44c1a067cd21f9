# Builds the tarballs, and tests them on every platform. It publishes nothing.
name: Release

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # The scripts install what they need from Debian, since they are root in the container.
  build:
    runs-on: ubuntu-24.04
    container: node:20-bookworm
    steps:
      - uses: actions/checkout@v4
      - run: npm run release
      - uses: actions/upload-artifact@v4
        with:
          name: tarball
          path: out/release/*.tgz
          if-no-files-found: error

  from-linux:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        platforms:
          - linux-x64-glibc
          - linux-arm64-glibc
          - linux-x64-musl
          - linux-arm64-musl
          - win32-x64
          - darwin-arm64 darwin-x64
    runs-on: ubuntu-24.04
    container: node:20-bookworm
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/download-artifact@v4
        with:
          name: tarball
          path: out/release
      - run: npm run test:platforms -- ${{ matrix.platforms }}

  bun-and-deno:
    needs: build
    runs-on: ubuntu-24.04
    container: node:20-bookworm
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/download-artifact@v4
        with:
          name: tarball
          path: out/release
      - run: npm run test:runtimes

  # The other steps need Debian's tools, or Kafka.
  real-machines:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        node: [20, 22, 24, 26]
        machine:
          - { runner: macos-14, platform: darwin-arm64 }
          - { runner: macos-15-intel, platform: darwin-x64 }
          - { runner: windows-2022, platform: win32-x64 }
          - { runner: ubuntu-24.04-arm, platform: linux-arm64-glibc }
    runs-on: ${{ matrix.machine.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - uses: actions/download-artifact@v4
        with:
          name: tarball
          path: out/release
      - run: npm run test:platforms -- ${{ matrix.machine.platform }} --step process --step suite
