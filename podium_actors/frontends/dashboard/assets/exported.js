fill(document.querySelector("main"), traceViewer(JSON.parse(document.getElementById("trace").textContent)));
