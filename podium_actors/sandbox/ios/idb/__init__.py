"""The idb companion. Only `service` needs fb-idb, and it is imported late."""
