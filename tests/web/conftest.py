from tests.web.fixtures import browser, chromium, page, site, tab

__all__ = ["browser", "chromium", "page", "site", "tab"]
