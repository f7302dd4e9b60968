"""A stand-in for `proxyman-cli export-log`. Its session is the HAR file `session.har` beside it."""

import argparse
import json
import sys
from pathlib import Path
from urllib.parse import urlsplit

parser = argparse.ArgumentParser()
parser.add_argument("command", choices=["export-log"])
parser.add_argument("-m", choices=["all", "domains"], default="all")
parser.add_argument("--domains", action="append", default=[])
parser.add_argument("--format", choices=["har"], required=True)
parser.add_argument("-o", type=Path, required=True)
args, session = parser.parse_args(), Path(__file__).with_name("session.har")
if (args.m == "domains") != bool(args.domains):
    parser.error("--domains goes with -m domains")
if not session.exists():
    sys.exit("Proxyman is not running")
entries = [
    entry
    for entry in reversed(json.loads(session.read_text())["log"]["entries"])
    if not args.domains or urlsplit(entry["request"]["url"]).hostname in args.domains
]
args.o.write_text(json.dumps({"log": {"entries": entries}}))
