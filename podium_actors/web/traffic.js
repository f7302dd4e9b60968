// What a page itself knows of its requests: Resource Timing, and fetch and XHR while they are watched.
(() => {
  const MAX_RECORDS = 300;
  const MAX_TEXT = 8192;
  const watches = new Map();
  let count = 0;
  let wrapped = false;

  const pairs = (headers) => Array.from(new Headers(headers), ([name, value]) => [name, value.slice(0, MAX_TEXT)]);

  function begin(resourceType, method, url, headers, body) {
    if (!watches.size) return {};
    try {
      const text = typeof body === "string" || body instanceof URLSearchParams ? String(body) : "";
      const record = {
        id: `${resourceType}.${++count}`, resource_type: resourceType, started_ms: Date.now(),
        method: String(method).toUpperCase(), request_headers: pairs(headers),
        url: new URL(url, document.baseURI).href.slice(0, MAX_TEXT),
        request_body: text ? { text: text.slice(0, MAX_TEXT), truncated: text.length > MAX_TEXT } : null,
      };
      for (const watch of watches.values()) {
        if (watch.records.push(record) > MAX_RECORDS) watch.dropped += Boolean(watch.records.shift());
      }
      return record;
    } catch {
      return {}; // the page's own call reports what is wrong with it
    }
  }

  function end(record, status, statusText, headers) {
    const mime = headers.find(([name]) => name.toLowerCase() === "content-type")?.[1] ?? "";
    Object.assign(record, {
      status, status_text: statusText, response_headers: headers, mime_type: mime.split(";")[0],
      duration_ms: Date.now() - record.started_ms,
    });
  }

  function wrap() {
    const { fetch } = window;
    window.fetch = function (input, init) {
      const record = begin("fetch", init?.method ?? input?.method ?? "GET", input?.url ?? input,
        init?.headers ?? input?.headers, init?.body);
      return fetch.apply(this, arguments).then((response) => {
        end(record, response.status, response.statusText, pairs(response.headers));
        return response;
      }, (error) => {
        record.error = String(error);
        throw error;
      });
    };
    const opened = new WeakMap();
    const { open, send, setRequestHeader } = XMLHttpRequest.prototype;
    Object.assign(XMLHttpRequest.prototype, {
      open(method, url) {
        opened.set(this, [method, url, []]);
        return open.apply(this, arguments);
      },
      setRequestHeader(name, value) {
        opened.get(this)?.[2].push([name, value]);
        return setRequestHeader.apply(this, arguments);
      },
      send(body) {
        const record = opened.has(this) ? begin("xhr", ...opened.get(this), body) : {};
        this.addEventListener("loadend", () => {
          const lines = this.getAllResponseHeaders().split("\r\n").filter(Boolean);
          if (!this.status) record.error = "failed";
          else end(record, this.status, this.statusText, lines.map((line) => line.split(/: (.*)/, 2)));
        }, { once: true });
        return send.apply(this, arguments);
      },
    });
  }

  return {
    watch(name) {
      if (!wrapped) wrap();
      wrapped = true;
      watches.set(name, { records: [], dropped: 0 });
    },

    // Null if the page has been replaced since.
    take(name) {
      const watch = watches.get(name) ?? null;
      watches.delete(name);
      return watch;
    },

    timed() {
      const entries = [...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")];
      const records = entries.slice(-MAX_RECORDS).map((entry, index) => ({
        id: `timing.${index}`, url: entry.name.slice(0, MAX_TEXT), resource_type: entry.initiatorType,
        started_ms: performance.timeOrigin + entry.startTime, duration_ms: entry.duration,
        status: entry.responseStatus || null, transferred: entry.transferSize || null,
        http_version: entry.nextHopProtocol || "",
      }));
      return { records, dropped: entries.length - records.length };
    },
  };
})()
