# Recorded by podium-actors
appId: dev.podium.demo
---
- launchApp
# GET /api/items → 200
- tapOn:
    id: count
