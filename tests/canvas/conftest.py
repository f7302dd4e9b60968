from tests.web.fixtures import chromium, site, tab

__all__ = ["chromium", "site", "tab"]
