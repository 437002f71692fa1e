"""A mock of the parts of Google Cloud Storage's XML API that `object_store` uses, on loopback and in memory.

As in Google's service, only a generation makes a write conditional. An ETag does not.
"""

import itertools
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

BUCKET, TOKEN = "lake", "token-only-for-tests"


class GcsMock:
    root = f"gs://{BUCKET}"
    secret, secret_option, secret_variable = TOKEN, "bearer_token", "GOOGLE_BEARER_TOKEN"

    def __init__(self, folder):
        self._objects, self._uploads, self._numbers = {}, {}, itertools.count(1)
        self._lock, self._port = threading.Lock(), 0
        # A request passes without a token, as in a public bucket, or with one that starts like `TOKEN`.
        self.tokens = []

    def start(self):
        mock = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                with mock._lock:
                    status, body, headers = mock._answer(self.command, self.path, self.headers, content)
                self.send_response_only(status)
                for name, value in {"Content-Length": len(body), "Connection": "close", **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(b"" if self.command == "HEAD" else body)

            do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = answer

        self._server = ThreadingHTTPServer(("127.0.0.1", self._port), Handler)
        self._port = self._server.server_port
        self.endpoint = f"http://127.0.0.1:{self._port}"
        no_key = dict.fromkeys(("private_key", "private_key_id", "client_email"), "") | {
            "disable_oauth": True
        }
        self.options = {"endpoint": self.endpoint, "service_account_key": json.dumps(no_key)}
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def list(self, prefix):
        files = sorted(self._objects.items())
        return {key: len(content) for key, (content, _) in files if key.startswith(f"{prefix}/")}

    def read(self, key):
        return self._objects[key][0]

    def write(self, key, content):
        self._objects[key] = content, next(self._numbers)

    def delete(self, key):
        del self._objects[key]

    def _answer(self, method, target, headers, content):
        url, token = urlsplit(target), headers.get("Authorization", "").removeprefix("Bearer").strip()
        bucket, _, key = unquote(url.path)[1:].partition("/")
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        self.tokens.append(token)
        if token and not token.startswith(TOKEN):
            return _error(401, "AuthenticationRequired", f"The token {token} is not valid.")
        if bucket != BUCKET:
            return _error(404, "NoSuchBucket")
        if not key:
            return self._listing(query)
        if "uploads" in query or "uploadId" in query:
            return self._multipart(method, key, query, content)
        if method == "PUT":
            return self._put(key, headers, content)
        if key not in self._objects:
            return _error(404, "NoSuchKey")
        if method == "DELETE":
            self.delete(key)
            return 204, b"", {}
        content = self.read(key)
        if span := re.fullmatch(r"bytes=(\d*)-(\d*)", headers.get("Range", "")):
            start = int(span[1]) if span[1] else max(0, len(content) - int(span[2]))
            part = content[start : int(span[2]) + 1 if span[1] and span[2] else None]
            sent = f"bytes {start}-{start + len(part) - 1}/{len(content)}"
            return 206, part, self._version(key) | {"Content-Range": sent}
        return 200, content, self._version(key)

    def _put(self, key, headers, content):
        generation = str(self._objects.get(key, (b"", 0))[1])
        if headers.get("x-goog-if-generation-match", generation) != generation:
            return _error(412, "PreconditionFailed")
        if source := headers.get("x-goog-copy-source"):
            content = self.read(unquote(source).partition("/")[2])
        self.write(key, content)
        return 200, b"", self._version(key)

    def _multipart(self, method, key, query, content):
        if "uploads" in query:
            self._uploads[upload := str(next(self._numbers))] = {}
            return 200, f"<Result><UploadId>{upload}</UploadId></Result>".encode(), {}
        if method == "PUT":
            self._uploads[query["uploadId"]][int(query["partNumber"])] = content
            return 200, b"", {"ETag": '"part"'}
        parts = self._uploads.pop(query["uploadId"])
        if method == "DELETE":
            return 204, b"", {}
        self.write(key, b"".join(parts[number] for number in sorted(parts)))
        return 200, b"<Result><ETag>same</ETag></Result>", self._version(key)

    def _listing(self, query):
        prefix, entries = query.get("prefix", ""), {}
        for key, (content, _) in sorted(self._objects.items()):
            if key.startswith(prefix) and key > query.get("start-after", ""):
                name, slash, _ = key.removeprefix(prefix).partition("/")
                if slash and "delimiter" in query:
                    entries[f"<CommonPrefixes><Prefix>{escape(prefix + name)}/</Prefix></CommonPrefixes>"] = 1
                else:
                    facts = f"<Size>{len(content)}</Size><LastModified>2026-01-01T00:00:00Z</LastModified>"
                    entries[f"<Contents><Key>{escape(key)}</Key>{facts}</Contents>"] = 0
        return (
            200,
            f"<ListBucketResult>{''.join(sorted(entries, key=entries.get))}</ListBucketResult>".encode(),
            {},
        )

    def _version(self, key):
        modified = "Thu, 01 Jan 2026 00:00:00 GMT"
        return {"ETag": '"same"', "x-goog-generation": self._objects[key][1], "Last-Modified": modified}


def _error(status, code, message="No."):
    return status, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode(), {}
