"""Running `imgconv live`, and asking it as its page does."""

import http.client
import json
import subprocess
from urllib.parse import urlsplit

from harness import COMMAND


class Served:
    def __init__(self, *arguments, **options):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen([*COMMAND, "live", *arguments], **streams, **options)
        self.address = self.process.stdout.readline().decode().strip()
        assert self.address, self.process.stderr.read()
        self.url = urlsplit(self.address)

    def request(self, path, body=None, **headers):
        """Return the status and body of an answer. A path that starts with a slash lacks the key."""
        connection = http.client.HTTPConnection("127.0.0.1", self.url.port, timeout=30)
        body = json.dumps(body).encode() if isinstance(body, dict) else body
        path = path if path.startswith("/") else self.url.path + path
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        answer = response.status, response.read()
        connection.close()
        return answer

    def ask(self, path, body, status=200):
        found, content = self.request(path, body)
        assert found == status, content
        return json.loads(content)

    def upload(self, content, name="upload", status=200):
        return self.ask(f"upload?name={name}", content, status)

    def end(self):
        self.process.terminate()
        errors = self.process.communicate()[1].decode()
        assert "Traceback" not in errors, errors
