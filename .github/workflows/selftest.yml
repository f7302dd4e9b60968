name: Selftest

on:
  push:
    branches: [main]
  schedule:
    - cron: "17 4 * * 1" # the runners' Xcode and system images change without us
  workflow_dispatch:

permissions:
  contents: read

env:
  PODIUM_TIMEOUT_MS: "180000" # a device that has just booted on a shared runner is slow

defaults:
  run:
    shell: bash

jobs:
  ios-simulator:
    runs-on: macos-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install -c constraints.txt '.[ios]'
      - run: brew install facebook/fb/idb-companion
      - name: Boot an iPhone simulator
        run: |
          udid=$(xcrun simctl list devices available --json |
            jq -er '[.devices[][] | select(.name | startswith("iPhone"))] | last | .udid')
          xcrun simctl bootstatus "$udid" -b
          echo "UDID=$udid" >> "$GITHUB_ENV"
      - run: podium-actors selftest "$UDID" --report selftest.json
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: selftest-ios-simulator
          path: selftest.json

  android-emulator:
    strategy:
      fail-fast: false
      matrix:
        api: [30, 35] # screenrecord has a time limit on one, and none on the other
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install -c constraints.txt .
      - name: Let the emulator use KVM
        run: sudo chmod a+rw /dev/kvm
      - uses: reactivecircus/android-emulator-runner@v2
        with:
          api-level: ${{ matrix.api }}
          arch: x86_64
          target: google_apis
          emulator-options: -no-window -no-metrics -no-snapshot -noaudio -no-boot-anim -gpu swiftshader_indirect
          script: podium-actors selftest emulator-5554 --report selftest.json
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: selftest-android-${{ matrix.api }}
          path: selftest.json
