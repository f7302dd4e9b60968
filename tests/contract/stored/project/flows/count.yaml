appId: dev.podium.demo
---
- tapOn: ${BUTTON}
