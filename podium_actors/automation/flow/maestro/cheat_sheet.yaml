# Maestro flows, as run_flow runs them. dryRun: true checks one and touches nothing.
appId: com.example.app
name: Everything once
tags: [smoke]
env:
  USER: ${USER || "guest"}  # a default; a plain value would overrule the call's env
onFlowStart:
  - launchApp  # restarts the app, and grants it every permission
onFlowComplete:  # also after a failure
  - stopApp
---
# Any command takes label and optional: true. A lookup waits up to 17 s, or 7 s if optional.
- launchApp: {clearState: true, stopApp: false, permissions: {all: deny}, arguments: {debug: true}}
- openLink: myapp://cart

# text and id are regular expressions that match the whole value, in any case.
- tapOn: Sign in
- tapOn: {id: submit, enabled: true}  # also checked, focused, selected, width, height
- tapOn: {text: Delete, below: Invoice B}  # also above, leftOf, rightOf, childOf, containsChild
- tapOn: {text: "Item .*", index: 1}  # from the top; -1 is the last. Else the first match is taken
- tapOn: {point: "50%,80%"}  # with a selector, within that element
- tapOn: {text: Plus, repeat: 3, delay: 200}
- doubleTapOn: Photo
- longPressOn: Photo
- swipe: {direction: LEFT, from: {id: card}}
- swipe: {start: "90%,50%", end: "10%,50%", duration: 400}
- scroll
- scrollUntilVisible: {element: Total, direction: DOWN, timeout: 20000, centerElement: true}
- pressKey: Enter  # Backspace, Home, Lock, Tab, Volume Up, Remote Dpad Up, ...
- back  # Android only
- hideKeyboard

- inputText: ${USER}
- eraseText: 5  # 50 by default
- copyTextFrom: {id: code}  # now in ${maestro.copiedText}
- setClipboard: "1234"
- pasteText
- inputRandomText: {length: 8}  # inputRandomNumber is the same
- inputRandomEmail  # also inputRandomPersonName, inputRandomCityName, inputRandomCountryName, inputRandomColorName

- assertVisible: Welcome.*
- assertNotVisible: {id: spinner}
- extendedWaitUntil: {visible: Done, timeout: 30000}  # or notVisible
- waitForAnimationToEnd
- assertTrue: ${maestro.copiedText.length == 4}

- evalScript: ${output.count = 0}  # only output lasts from one script to the next
- repeat:
    times: 5
    while:
      true: ${output.count < 3}
    commands:
      - evalScript: ${output.count++}
- retry: {maxRetries: 2, commands: [{tapOn: Reload}]}
- runFlow:
    when: {platform: Android, visible: Allow}  # also notVisible and true
    commands: [{tapOn: Allow}]
# - runFlow: {file: login.yaml, env: {USER: ann}}  # from this file's folder
# - runScript: setup.js
# - addMedia: [photo.png]

- setPermissions: {permissions: {camera: allow, location: unset}}
- setLocation: {latitude: 52.37, longitude: 4.9}
- travel: {points: ["52.37, 4.9", "52.371, 4.9"], speed: 20}
- setOrientation: LANDSCAPE_LEFT
- setAirplaneMode: enabled  # or toggleAirplaneMode
- setDarkMode: enabled  # or toggleDarkMode
- assertDarkMode  # or assertLightMode
- startRecording: checkout  # checkout.mp4
- takeScreenshot: cart  # cart.png
- stopRecording
- killApp
- clearState
- clearKeychain

# Ours alone, through the proxy. The keys are those of network_mock's mock.
- mock: {matcher: {pathContains: /api/cart}, staticResponse: {status: 503}}
- clearMocks

# These send the whole flow to the Maestro program: assertScreenshot, assertWithAI,
# assertNoDefectsWithAI, extractTextWithAI, openBrowser, css selectors, http and faker in scripts.
